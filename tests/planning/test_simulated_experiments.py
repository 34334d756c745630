"""Whole experiments, under every kind of model."""

import numpy as np
import pandas as pd
import pytest
from labs import HUNT, PENNIES

from gamelearn.analysis import treatment_table
from gamelearn.choice import LogitQRE, make_types
from gamelearn.datasets import Design, read_games, read_repeated_play
from gamelearn.dynamics import EWA, make_strategies
from gamelearn.estimation import Mixture
from gamelearn.games import Game, make_symmetric
from gamelearn.planning import simulate_experiment

DILEMMA = Game(make_symmetric([[3, 0], [4, 1]]), row_labels="CD", col_labels="CD")


@pytest.mark.parametrize(
    "other",
    [
        Design(n_players=4, n_sessions=3, n_periods=5),
        Design(n_players=6, n_sessions=3, n_matches=3, continuation=0.7, noise=0.1),
    ],
)
def test_its_records_read_back_as_the_same_experiment(other):
    designs = {"x": Design("fixed", n_players=4, n_sessions=2, n_periods=6), "y": other}
    games = {"x": HUNT, "y": HUNT}
    play = simulate_experiment(games, None, designs, random_state=0)
    assert play.designs == designs
    again = read_repeated_play(games, play.records)
    for outcome in "Stag", "payoff":
        ours, theirs = treatment_table(play, outcome), treatment_table(again, outcome)
        pd.testing.assert_frame_equal(ours.means, theirs.means)
    rule = EWA(payoff_range="own", initial="uniform")
    np.testing.assert_allclose(rule.log_likelihoods(play), rule.log_likelihoods(again))


def test_mean_matching_does_not_mix_with_the_others():
    designs = {"x": Design("mean"), "y": Design("random")}
    with pytest.raises(ValueError, match="all treatments have mean matching, or none"):
        simulate_experiment({"x": HUNT, "y": HUNT}, EWA(payoff_range="own"), designs)


def test_a_mixture_of_strategies_is_recovered_from_its_own_simulation():
    strategies = make_strategies(names=["always_defect", "grim", "tit_for_tat"])
    shares = {"share[always_defect]": 0.5, "share[grim]": 0.2, "share[tit_for_tat]": 0.3}
    truth = Mixture(strategies, shared=["eps"]).with_values({**shares, "eps": 0.1})
    design = Design(n_players=12, n_sessions=50, n_matches=6, continuation=0.8)
    play = simulate_experiment({"x": DILEMMA}, truth, design, random_state=0)
    fit = Mixture(strategies, shared=["eps"]).fit(play)
    assert fit.params_ == pytest.approx({**shares, "eps": 0.1}, abs=0.05)


def test_each_type_of_a_mixture_has_its_own_first_period_in_each_role():
    starts = {"heads": ([1, 0], [1, 0]), "other": ([0, 1], [1, 0])}
    types = {name: EWA(initial=start, payoff_range="own") for name, start in starts.items()}
    values = {f"{p}[{name}]": v for name, rule in types.items() for p, v in rule.values().items()}
    truth = Mixture(types).with_values({"share[heads]": 0.8, "share[other]": 0.2, **values})
    design = Design(n_players=20, n_sessions=200, n_periods=2)
    play = simulate_experiment({"x": PENNIES}, truth, design, random_state=0)
    for player, share in {"row": 0.8, "col": 1}.items():
        means = treatment_table(play, "Heads", player=player).means
        assert means["first_mean"].iloc[0] == pytest.approx(share, abs=0.03)


def one_shot_models():
    types = make_types(["uniform", "level 1"])
    values = {"share[uniform]": 0.4, "share[level 1]": 0.6, "precision[level 1]": 30}
    qre = LogitQRE().with_values({"precision": 1, "sd(precision)": 1.5})
    return [qre, Mixture(types).with_values(values)]


@pytest.mark.parametrize("model", one_shot_models())
def test_one_shot_subjects_have_their_models_shares_and_keep_their_kind(model):
    design = Design(n_players=20, n_sessions=200, n_periods=10)
    records = simulate_experiment({"x": DILEMMA}, model, design, random_state=0).records
    cooperates = records["action"] == "C"
    share = model.predict_proba(DILEMMA.payoffs[None])[0, 0]
    assert cooperates.mean() == pytest.approx(share, abs=0.015)
    by_subject = cooperates.groupby([records["session"], records["subject"]]).mean()
    assert by_subject.var() > 1.5 * share * (1 - share) / 10


def test_games_are_read_from_a_table_of_several_and_from_grids(tmp_path):
    cells = [
        f"{g};{r};{c};{n},5;{n}" for g in "ab" for n, (r, c) in enumerate(["UL", "UR", "DL", "DR"])
    ]
    (tmp_path / "t.csv").write_text(
        "\n".join(["Plan", "Game;Row;Col;Row_payoff;Col_payoff", *cells])
    )
    (tmp_path / "hunt.csv").write_text(",Stag,Hare\nStag,4,0\nHare,3,2\n")
    games = read_games(tmp_path / "t.csv", tmp_path / "hunt.csv", matrix="symmetric")
    assert list(games) == ["a", "b", "hunt"]
    assert games["b"].payoffs.tolist() == [[[0.5, 1.5], [2.5, 3.5]], [[0, 1], [2, 3]]]
    assert games["hunt"] == HUNT
    with pytest.raises(ValueError, match="a second game is called 'a'"):
        read_games(tmp_path / "t.csv", tmp_path / "t.csv")


def test_a_workbook_may_have_a_game_on_each_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "games.xlsx") as workbook:
        for game in HUNT, PENNIES:
            game.to_frame().to_excel(workbook, sheet_name=game.title)
    assert read_games(tmp_path / "games.xlsx") == {"hunt": HUNT, "pennies": PENNIES}
    play = simulate_experiment({"hunt": HUNT}, None, Design(), random_state=0)
    assert read_repeated_play(tmp_path / "games.xlsx", play.records).games[0] == HUNT
