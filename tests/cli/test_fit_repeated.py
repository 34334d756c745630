import json

import numpy as np
import pandas as pd
import pytest

from gamelearn.datasets import read_repeated_play
from gamelearn.dynamics import EWA, Reinforcement, fit_play, make_strategies
from gamelearn.games import load_game

HUNT = load_game("stag_hunt")
GRID = ',Stag,Hare\nStag,"4,4","0,3"\nHare,"3,0","2,2"\n'
ARMS = {"<script>50%_": 0.1, "=1+1": 0.9}
OPTIONS = "--column", "action=player.pick", "--jobs", 1
# The ranking takes most of a fit's time. These studies have one game, which cannot be held out.
NO_RANKING = "--hold-out", "game"


def export(n_sessions=4):
    """An app's export, with a treatment for each value of delta."""
    tables = []
    for seed, (arm, delta) in enumerate(ARMS.items()):
        truth = EWA(matching="random", initial="uniform", lam=1, phi=0.8, delta=delta, eps=0)
        play = truth.simulate_play(HUNT, n_sessions, n_players=(4, 4), random_state=seed)
        for (session, _), lines in play.records.groupby(["session", "period"]):
            rows, cols = lines[:4], lines[4:]
            # Any rows and columns that met the same actions may as well have met each other.
            rows = rows.sort_values(["action", "opponent_action"], kind="stable")
            cols = cols.sort_values(["opponent_action", "action"], kind="stable")
            lines = pd.concat([rows, cols]).assign(group=[1, 2, 3, 4] * 2, seat=[1] * 4 + [2] * 4)
            tables.append(lines.assign(arm=arm, code=f"s{seed}{session}"))
    table = pd.concat(tables)
    columns = {
        "participant.id_in_session": table["subject"],
        "participant.code": table["code"] + table["subject"].astype(str),
        "player.id_in_group": table["seat"],
        "player.pick": table["action"],
        "player.treatment": table["arm"],
        "group.id_in_subsession": table["group"],
        "subsession.round_number": table["period"],
        "session.code": table["code"],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "payoffs.csv").write_text(GRID)
    export().to_csv(folder / "hunt_2026-01-01.csv", index=False)
    return folder / "payoffs.csv", folder / "hunt_2026-01-01.csv"


def test_from_an_export_and_a_payoff_table_to_a_paper(run, files, tmp_path):
    result = json.loads(run("fit", *files, *OPTIONS, "--out", tmp_path, "--json"))
    assert result["matching"] == "random"
    play = read_repeated_play(HUNT, files[1], columns={"action": "player.pick"})
    expected = EWA().fit(play).summary_
    found = pd.DataFrame(result["estimates"]).query("model == 'EWA'")
    np.testing.assert_allclose(found[["estimate", "std_err"]], expected[["estimate", "std_err"]])
    assert [(test["hypothesis"][:10], test["df"]) for test in result["tests"]] == [
        ("reinforcem", 2),
        ("fictitious", 2),
        ("as near th", 1),
    ]
    ranking = pd.read_csv(tmp_path / "ranking.csv").set_index("model")
    assert ranking["completeness"]["EWA"] > ranking["completeness"]["impulse matching"]

    periods = pd.read_csv(tmp_path / "periods.csv").query("model == 'EWA' and action == 'Stag'")
    is_stag = play.records["action"] == "Stag"
    observed = is_stag.groupby([play.records["treatment"], play.records["period"]]).mean()
    np.testing.assert_allclose(periods["observed"], observed)
    assert periods["treatment"].iloc[-1] == "'=1+1"
    assert "Matching & random" in (tmp_path / "table.tex").read_text()
    assert "<script>" not in (tmp_path / "report.html").read_text()


def test_each_treatment_is_simulated_with_its_own_estimates(run, files, tmp_path):
    options = "--model", "fictitious-play", "--by", "treatment", "--out", tmp_path
    text = run("fit", "stag_hunt", files[1], *OPTIONS, *NO_RANKING, *options)
    assert "The fit uses random matching" in text
    assert "only one game to hold out" in text
    assert "all parameters equal in each treatment" in text
    assert (
        r"$\lambda$ [\ensuremath{<}script\ensuremath{>}50\%\_]"
        in (tmp_path / "table.tex").read_text()
    )
    last = pd.read_csv(tmp_path / "periods.csv").query("period == 12 and action == 'Stag'")
    assert last["simulated"].nunique() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--utility", "crra"], "--utility does not apply"),
        (["--model", "strategies"], "names the action 'C', but the game has Stag, Hare"),
    ],
)
def test_options_of_the_wrong_kind(run, files, options, message):
    run("fit", *files, *OPTIONS, *options, error=message)


def test_the_command_offers_the_rules_that_the_library_does(run, files):
    play = read_repeated_play(HUNT, files[1], columns={"action": "player.pick"})
    with pytest.raises(ValueError, match="must be one of") as refusal:
        fit_play(play, ["level-k"])
    advice = "The data were taken as repeated play; --one-shot"
    run("fit", *files, *OPTIONS, "--model", "level-k", error=f"{refusal.value} {advice}")


def test_one_shot_choices_have_no_matching(run):
    run("fit", "haruvy-stahl", "--matching", "random", error="--matching does not apply")


def test_larger_groups_need_the_matching_named(run, files, tmp_path):
    table = export(n_sessions=1).assign(**{"group.id_in_subsession": 1})
    table.drop(columns="player.id_in_group").to_csv(tmp_path / "crowd.csv", index=False)
    arguments = "fit", files[0], tmp_path / "crowd.csv", *OPTIONS, "--model", "reinforcement"
    run(*arguments, error="has no opponent_action, and 8 subjects")
    assert "The fit uses mean matching" in run(*arguments, *NO_RANKING, "--matching", "mean")


def test_the_bands_hold_what_the_fitted_rule_plays():
    truth = Reinforcement(matching="fixed", initial="uniform", lam=0.5, eps=0)
    records = truth.simulate_play(HUNT, 200, n_players=2, n_periods=20, random_state=0).records
    unequal = records[records["period"] <= 1 + records["session"] % 20]
    fit = fit_play(read_repeated_play(HUNT, unequal), ["reinforcement"], hold_out="game")
    periods = fit.by_period().query("action == 'Stag'")
    assert periods["n_choices"].tolist() == list(range(400, 0, -20))
    assert periods.eval("low <= observed <= high").mean() > 0.5
    widths = (periods["high"] - periods["low"]).to_numpy()
    assert widths[-1] > 3 * widths[0]


def test_one_session_holds_out_subjects_and_one_table_of_counts_nothing():
    truth = make_strategies("Stag")["tit_for_tat"].set_params(matching="random", eps=0.2)
    play = truth.simulate_play(HUNT, 1, random_state=0)
    fit = fit_play(play, ["strategies", "impulse matching"], cooperate="Stag")
    assert (fit.hold_out, fit.ranking["model"][0]) == ("subject", "strategies")
    counts = truth.set_params(matching="mean").simulate_play(HUNT, 1, random_state=0)
    assert fit_play(counts, ["self-tuning EWA"]).ranking is None


def test_a_completeness_above_one_is_explained(run, tmp_path):
    truth = Reinforcement(matching="random", initial="uniform", lam=1, eps=0)
    records = truth.simulate_play(HUNT, 5, n_players=6, random_state=0).records
    records.to_csv(tmp_path / "play.csv", index=False)
    arguments = "fit", "stag_hunt", tmp_path / "play.csv", "--jobs", 1, "--model"
    caution = "A rule beats the history model"
    assert caution in " ".join(run(*arguments, "reinforcement").split())
    assert caution not in " ".join(run(*arguments, "impulse-matching").split())


def test_a_rule_without_parameters_shows_no_clusters(run, files, tmp_path):
    options = "--model", "impulse-matching", "--model", "reinforcement", "--out", tmp_path
    result = json.loads(run("fit", *files, *OPTIONS, *NO_RANKING, *options, "--json"))
    assert [model["n_clusters"] for model in result["models"]] == [None, 8]
    assert "Clusters &  & 8 by session" in (tmp_path / "table.tex").read_text()


@pytest.mark.filterwarnings("error:The records show partners")
def test_fixed_matching_on_rematched_pairs_warns(files):
    play = read_repeated_play(HUNT, files[1], columns={"action": "player.pick"})
    with pytest.warns(UserWarning, match="show partners who change"):
        fit_play(play, ["impulse matching"], matching="fixed", hold_out="game")
    pairs = Reinforcement(matching="fixed", lam=1).simulate_play(HUNT, 1, random_state=0)
    assert fit_play(pairs, ["impulse matching"], matching="fixed").hold_out == "run"


def test_the_ranking_can_be_skipped(run, files, tmp_path):
    options = "--model", "reinforcement", "--hold-out", "none", "--out", tmp_path / "fit"
    printed = run("fit", *files, *OPTIONS, *options)
    assert "reinforcement" in printed
    assert "ranking" not in printed.replace(str(tmp_path), "")
