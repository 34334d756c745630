"""Exports of oTree and z-Tree."""

import json
import re
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from labs import HUNT, PENNIES, as_lists, frame, otree_app, otree_wide, ztree_text

from gamelearn import datasets
from gamelearn.datasets import read_experiment, read_repeated_play
from gamelearn.games import Game

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PICK = {"action": "player.pick"}
FIXED = [[1, 1, 2, 2], [1, 1, 2, 2]]
REMATCHED = [[1, 1, 2, 2], [1, 2, 2, 1]]
HUNTS = [["Stag", "Hare", "Stag", "Stag"], ["Hare", "Hare", "Stag", "Hare"]]
TOSSES = [["Heads", "Tails", "Heads", "Heads"], ["Tails", "Tails", "Heads", "Tails"]]


@pytest.fixture(params=["app.csv", "wide.csv", "app.xlsx", "wide.xlsx", "wide DataFrame"])
def export(request, tmp_path):
    """Saves one app's lines in one of the ways that they reach a user."""

    def save(lines):
        if request.param.startswith("wide"):
            lines = otree_wide(main=lines)
        path = tmp_path / request.param
        if path.suffix == ".csv":
            lines.to_csv(path, index=False, encoding="utf-8-sig")
        elif path.suffix == ".xlsx":
            lines.to_excel(path, index=False)
        return path if path.suffix else lines

    return save


def test_fixed_pairs_in_a_symmetric_game_are_runs_of_one_population(export):
    play = read_repeated_play(HUNT, export(otree_app(HUNTS, FIXED)), columns=PICK)
    assert as_lists(play) == [[[1, 1], [0, 2]], [[2, 0], [1, 1]]]
    assert play.runs["run"].tolist() == ["k3x9 1", "k3x9 2"]
    assert play.records["opponent_action"].tolist()[:4] == ["Hare", "Stag", "Stag", "Stag"]
    assert {"pair", "participant.code", "player.id_in_group"} < set(play.records)


def test_rematched_subjects_are_one_run(export):
    play = read_repeated_play(PENNIES, export(otree_app(TOSSES, REMATCHED)), columns=PICK)
    assert as_lists(play) == [[[[2, 0], [0, 2]], [[1, 1], [1, 1]]]]
    assert play.records["opponent_action"].tolist()[4:] == ["Tails", "Heads", "Tails", "Tails"]
    assert not {"pair", "group"} & set(play.records)


def test_pairs_that_are_only_numbered_anew_are_fixed(export):
    lines = otree_app(HUNTS, [[1, 1, 2, 2], [2, 2, 1, 1]])
    play = read_repeated_play(HUNT, export(lines), columns=PICK)
    assert as_lists(play) == [[[1, 1], [0, 2]], [[2, 0], [1, 1]]]


def test_sessions_may_differ_in_matching(export):
    lines = pd.concat([otree_app(HUNTS, FIXED), otree_app(HUNTS, REMATCHED, session="z")])
    play = read_repeated_play(HUNT, export(lines), columns=PICK)
    assert play.runs["run"].tolist() == ["k3x9 1", "k3x9 2", "z everyone"]


def test_pairs_may_change_with_the_match(export):
    lines = otree_app(HUNTS * 2, [*FIXED, REMATCHED[1], REMATCHED[1]])
    lines["subsession.supergame"] = np.repeat([1, 2], 8)
    play = read_repeated_play(HUNT, export(lines), columns=PICK)
    assert play.runs[["match", "n_periods"]].to_numpy().tolist() == [[1, 2], [1, 2], [2, 2], [2, 2]]


def test_tests_unused_slots_and_dropouts_are_left_out(export):
    real = otree_app([["Stag", "Hare", "Stag", "Hare"], ["Hare", None, "Hare", "Hare"]], FIXED)
    real["participant.visited"] = [1, 1, 1, 0] * 2
    demo = otree_app(HUNTS, FIXED, session="demo", **{"session.is_demo": 1})
    bots = otree_app(HUNTS, FIXED, session="bots", **{"participant._is_bot": 1})
    message = "1 missing choice.*8 rows of demo sessions; 2 rows of slots.*; 8 rows of bots"
    with pytest.warns(UserWarning, match=message):
        play = read_repeated_play(HUNT, export(pd.concat([demo, real, bots])), columns=PICK)
    assert as_lists(play) == [[[1, 1], [0, 1]], [[1, 0], [0, 1]]]
    assert play.records["opponent_action"].notna().tolist() == [True, True, False, False, False]
    assert len(read_repeated_play(HUNT, export(demo), columns=PICK)) == 2


def test_subjects_who_never_arrived_do_not_undo_the_pairs(export):
    lines = otree_app([["Heads", "Tails", None, None, None]] * 2, [[2, 2, 1, 1, 1]] * 2)
    with pytest.warns(UserWarning, match="6 missing choices"):
        play = read_repeated_play(PENNIES, export(lines), columns=PICK)
    assert as_lists(play) == [[[[1, 0], [1, 0]], [[0, 1], [0, 1]]]]
    assert "pair" in play.records


def test_a_boolean_field_and_its_value_after_a_timeout(export):
    lines = otree_app([[1, 0, 0, 1]], FIXED, field="stag", **{"player.timed_out": [0, 0, 1, 0]})
    truth = Game(HUNT.payoffs, row_labels=["True", "False"], col_labels=["True", "False"])
    for game in HUNT, truth:
        with pytest.warns(UserWarning, match="1 missing choice"):
            data = read_experiment(game, export(lines), columns={"action": "stag"})
        assert as_lists(data) == [[2, 1]]


def test_a_seat_is_the_role_only_if_no_field_names_one(export):
    def read(roles, **options):
        lines = otree_app(TOSSES[:1], FIXED, **{"player.role": roles * 2})
        return as_lists(read_experiment(PENNIES, export(lines), columns=PICK, **options))

    assert read([None, None]) == [[2, 0], [1, 1]]
    assert read(["Column", "Row"]) == [[1, 1], [2, 0]]
    with pytest.raises(ValueError, match="values={'player': {'Even': 'row', 'Odd': 'col'}}"):
        read(["Odd", "Even"])
    assert read(["Odd", "Even"], values={"player": {"even": "row", "odd": "col"}}) == read(
        ["C", "R"]
    )


@pytest.mark.parametrize(
    ("groups", "fields", "message"),
    [
        (FIXED, {"player.type": [2, 1, 1, 2]}, "'player.type' splits the players in two"),
        (FIXED, {"player.role": ["A", "B", "B", "A"]}, "must be row or col"),
        (FIXED, {"player.role": ["row", "row", "col", "col"]}, "has the same one"),
        ([[1, 1, 1, 1]], {}, "two roles, but player.id_in_group is '3'"),
    ],
)
def test_unclear_roles_are_refused(export, groups, fields, message):
    with pytest.raises(ValueError, match=message):
        read_experiment(PENNIES, export(otree_app(TOSSES[:1], groups, **fields)), columns=PICK)


def test_a_game_is_named_by_a_field_or_by_the_round(export):
    lines = otree_app([HUNTS[0], TOSSES[0]], REMATCHED)
    numbered = [
        Game(game.payoffs, row_labels=game.row_labels, col_labels=game.col_labels, title=title)
        for game, title in [(HUNT, "1"), (PENNIES, "2")]
    ]
    by_round = read_experiment(
        *numbered, export(lines), columns=PICK | {"game": "subsession.round_number"}
    )
    lines["group.game"] = np.repeat(["hunt", "pennies"], 4)
    by_field = read_experiment(HUNT, PENNIES, export(lines), columns=PICK)
    assert as_lists(by_round) == as_lists(by_field) == [[3, 1], [1, 1], [2, 0]]
    assert "pair" not in by_round.records


def test_a_field_for_each_game(export):
    lines = otree_app(HUNTS[:1], FIXED, field="hunt", **{"player.pennies": TOSSES[0]})
    assert as_lists(read_experiment(HUNT, PENNIES, export(lines))) == [[3, 1], [2, 0], [1, 1]]


def test_an_unnamed_choice_lists_the_fields(export):
    with pytest.raises(ValueError, match=r"columns=.* has (main\.)?player.pick\."):
        read_experiment(HUNT, export(otree_app(HUNTS, FIXED)))


def test_several_apps(tmp_path):
    apps = {"hunt": otree_app(HUNTS, FIXED), "pennies": otree_app(TOSSES, REMATCHED)}
    survey = otree_app([[20, 21, 22, 23]], [[1, 1, 1, 1]], field="age")
    for app, lines in {**apps, "survey": survey}.items():
        lines.to_csv(tmp_path / f"{app}_2026-01-05.csv", index=False)
    wide = otree_wide(**apps, survey=survey)
    for source in tmp_path, wide:
        play = read_repeated_play(HUNT, PENNIES, source, columns=PICK)
        assert play.runs["game"].tolist() == ["hunt", "hunt", "pennies"]
    assert play.records["survey.1.player.age"].tolist() == [20, 21, 22, 23] * 4

    wide = otree_wide(trial=apps["hunt"], main=otree_app(HUNTS[:1], FIXED))
    with pytest.raises(ValueError, match="choices in several apps"):
        read_experiment(HUNT, wide, columns=PICK)
    assert as_lists(read_experiment(HUNT, wide, columns={"action": "main.player.pick"})) == [[3, 1]]


def test_columns_that_the_user_adds_to_an_export_are_known():
    lines = otree_app(HUNTS, FIXED, treatment=["x", "x", "y", "y"] * 2)
    lines = lines.rename(columns={"subsession.round_number": "round", "player.pick": "choice"})
    assert read_repeated_play(HUNT, lines).runs["treatment"].tolist() == ["x", "y"]
    with pytest.raises(ValueError, match="needs a period column"):
        read_repeated_play(HUNT, lines.drop(columns="round"))


def test_the_winner_of_each_round_is_no_role(export):
    tosses = np.random.default_rng(0).choice(["Heads", "Tails"], (8, 4))
    lines = otree_app(tosses, [FIXED[0]] * 8)
    is_match = np.repeat(tosses[:, ::2] == tosses[:, 1::2], 2)
    lines["player.is_winner"] = (is_match == (lines["player.id_in_group"] == 1)).astype(int)
    assert len(read_repeated_play(PENNIES, export(lines), columns=PICK)) == 2


def test_a_field_of_the_group_is_the_action_of_one_role(export):
    lines = otree_app(TOSSES[:1], FIXED)
    picks = lines.pop("player.pick").to_numpy()
    lines["group.first"], lines["group.second"] = (
        np.repeat(picks[::2], 2),
        np.repeat(picks[1::2], 2),
    )
    with pytest.raises(
        ValueError, match="'row_action': 'group.first', 'col_action': 'group.second'"
    ):
        read_experiment(PENNIES, export(lines), columns={"action": "group.first"})
    columns = {"row_action": "group.first", "col_action": "group.second"}
    records = read_experiment(PENNIES, export(lines), columns=columns).records
    assert records["action"].tolist() == TOSSES[0]
    assert records["subject"].tolist() == [1, 2, 3, 4]


def test_a_flag_called_match_is_no_supergame(export):
    lines = otree_app(HUNTS, FIXED, **{"group.match": [0, 0, 1, 1, 1, 1, 0, 0]})
    play = read_repeated_play(HUNT, export(lines), columns=PICK)
    assert len(play) == 2
    assert "group.match" in play.records


def test_headers_in_upper_case():
    lines = pd.concat(
        [otree_app(HUNTS, FIXED), otree_app(HUNTS, FIXED, session="d", **{"session.is_demo": 1})]
    )
    for source in lines, otree_wide(main=lines):
        with pytest.warns(UserWarning, match="8 rows of demo"):
            play = read_repeated_play(HUNT, source.rename(columns=str.upper), columns=PICK)
        assert as_lists(play) == [[[1, 1], [0, 2]], [[2, 0], [1, 1]]]


def test_the_header_of_one_round_does_not_stand_for_the_app():
    wide = otree_wide(main=otree_app(HUNTS, FIXED))
    with pytest.raises(ValueError, match="round 1 alone.*'action': 'main.player.pick'"):
        read_repeated_play(HUNT, wide, columns={"action": "main.1.player.pick"})


def test_an_app_for_each_supergame_in_either_download_or_both(tmp_path):
    apps = {"one": otree_app(HUNTS, FIXED), "two": otree_app(HUNTS, [REMATCHED[1]] * 2)}
    for app, lines in apps.items():
        lines.to_csv(tmp_path / f"{app}_2026-01-05.csv", index=False)
    wide = otree_wide(**apps)
    for sources in [tmp_path], [wide], [tmp_path, wide]:
        with pytest.raises(ValueError, match="several apps: one, two.*'match': 'app'"):
            read_repeated_play(HUNT, *sources, columns=PICK)
        play = read_repeated_play(HUNT, *sources, columns=PICK | {"match": "app"})
        assert play.runs["match"].tolist() == ["one", "one", "two", "two"]
        assert len(read_repeated_play(HUNT, *sources, columns={"action": "two.player.pick"})) == 2
    wide.loc[0, "one.1.player.pick"] = "Hare"
    with pytest.raises(ValueError, match="is a duplicate of"):
        read_repeated_play(HUNT, tmp_path, wide, columns=PICK | {"match": "app"})


def test_qualtrics_headers(tmp_path):
    text = 'ResponseId,Q1,Q2\nResponse ID,"Stag, or hare?",Age\n'
    text += '"{""ImportId"":""_recordId""}",{},{}\nR_1,Stag,20\nR_2,Hare,31'
    (tmp_path / "survey.csv").write_text(text)
    records = read_experiment(HUNT, tmp_path, columns={"action": "Q1"}).records
    assert records[["subject", "Q2"]].to_numpy().tolist() == [["R_1", 20], ["R_2", 31]]


def test_sessions_of_other_configs_are_other_treatments():
    long = otree_app(HUNTS, FIXED, **{"session.config.name": "long"})
    short = otree_app(HUNTS[:1], FIXED, session="z", **{"session.config.name": "short"})
    play = read_repeated_play(HUNT, otree_wide(main=pd.concat([long, short])), columns=PICK)
    assert play.runs["treatment"].tolist() == ["long", "long", "short", "short"]


NUMBERED = Game(HUNT.payoffs)
PARTNERS = frame(
    "Period,Subject,Group,Choice,N|1,1,1,1,2|1,2,1,2,2|1,3,2,1,2|1,4,2,1,2|"
    "2,1,1,2,2|2,2,1,2,2|2,3,2,1,2|2,4,2,2,2"
)


def write_session(folder, session, *treatments):
    path = folder / f"{session}.xls"
    path.write_bytes(ztree_text(session, *treatments).encode())
    return path


def test_ztree_sessions_and_treatments_with_different_variables(tmp_path):
    quiz = frame("Period,Subject,Group,Answer|1,1,1,7")
    strangers = PARTNERS.drop(columns="N").assign(Group=[1, 1, 2, 2, 1, 2, 2, 1], Belief=0.5)
    write_session(tmp_path, "260105_0900", quiz, PARTNERS, strangers)
    write_session(tmp_path, "260105_1400", PARTNERS)
    play = read_repeated_play(NUMBERED, tmp_path)
    pairs = [[[1, 1], [0, 2]], [[2, 0], [1, 1]]]
    assert as_lists(play) == [*pairs, [[3, 1], [1, 3]], *pairs]
    assert play.runs["treatment"].tolist() == [2, 2, 3, 1, 1]
    assert play.records["Belief"].count() == 8
    assert play.select(treatment=3).records["opponent_action"].tolist()[4:] == ["2", "1", "2", "2"]


def test_ztree_practice_periods_and_timeouts(tmp_path):
    subjects = PARTNERS.assign(Period=PARTNERS["Period"] - 1, TimeOKChoiceOK=[9] * 7 + [99999])
    subjects["Choice"] = [1, 1, 1, 1, "-", 2, 1, 0]
    with pytest.warns(UserWarning, match="2 missing choices.*4 rows of practice periods"):
        data = read_experiment(NUMBERED, write_session(tmp_path, "260105_0900", subjects))
    assert as_lists(data) == [[1, 1]]


def test_a_quiz_in_some_sessions_makes_no_treatments(tmp_path):
    write_session(tmp_path, "a", frame("Period,Subject,Group,Answer|1,1,1,7"), PARTNERS)
    write_session(tmp_path, "b", PARTNERS)
    assert read_repeated_play(NUMBERED, tmp_path).describe()["sessions"].tolist() == [2]


def test_no_time_of_a_button_makes_a_choice_missing(tmp_path):
    path = write_session(tmp_path, "a", PARTNERS.assign(TimeOKChoiceOK=[99999, 99998] * 4))
    assert read_repeated_play(NUMBERED, path).weights.sum() == 8


def test_the_globals_and_the_session_table_belong_to_the_records(tmp_path):
    for session, treatment in ("a", 7), ("b", 8):
        text = ztree_text(session, PARTNERS).replace("NumPeriods", "NumPeriods\tTreatment\tN")
        text = re.sub(r"(globals\t\d\t2)", rf"\1\t{treatment}\t4", text).replace(
            "FinalProfit", "Age"
        )
        text += "".join(
            f"{session}\t1\tsession\t{subject}\t{20 + subject}\n" for subject in (4, 3, 2, 1)
        )
        (tmp_path / f"{session}.xls").write_text(text)
    records = read_repeated_play(NUMBERED, tmp_path).records
    assert records["treatment"].tolist() == [7] * 8 + [8] * 8
    assert (records["Age"] == 20 + records["subject"]).all()
    assert records[["N", "N.globals"]].drop_duplicates().to_numpy().tolist() == [[2, 4]]


def test_the_initial_zero_is_missing_unless_choices_count_from_it(tmp_path):
    path = write_session(tmp_path, "a", PARTNERS.assign(Choice=[1, 2, 1, 1, 2, 2, 1, 0]))
    with pytest.warns(UserWarning, match="1 missing choice"):
        assert read_repeated_play(NUMBERED, path).weights.sum() == 7
    path = write_session(tmp_path, "a", PARTNERS.assign(Choice=PARTNERS["Choice"] - 1))
    with pytest.raises(ValueError, match="line 4: unknown action '0'"):
        read_repeated_play(NUMBERED, path)


def test_ztree_roles_must_be_named(tmp_path):
    game = Game(PENNIES.payoffs)
    with pytest.raises(ValueError, match="line 4: the game has two roles"):
        read_repeated_play(game, write_session(tmp_path, "a", PARTNERS))
    path = write_session(tmp_path, "a", PARTNERS.assign(Type=[2, 1] * 4))
    with pytest.raises(ValueError, match="'Type' splits.*columns={'player': 'Type'}"):
        read_repeated_play(game, path)
    play = read_repeated_play(game, path, columns={"player": "Type"})
    assert as_lists(play)[0] == [[[0, 1], [0, 1]], [[1, 0], [0, 1]]]


def test_a_real_ztree_file(reference):
    given = np.arange(21)
    own = 20 - given[:, None] + 0.8 * (given[:, None] + given)
    game = Game([own, own.T], row_labels=given, col_labels=given)
    records = read_repeated_play(
        game, reference / "ztree", columns={"action": "Contribution"}
    ).records
    profits = own[records["action"].astype(int), records["opponent_action"].astype(int)]
    assert len(records) == 20
    np.testing.assert_allclose(profits, records["Profit"])


def test_the_exports_that_were_misread(reference):
    warnings.filterwarnings("ignore", "Left out")
    folder = reference / "exports"
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) == 24
    for name, case in cases.items():
        read = partial(
            getattr(datasets, case["reader"]), folder / case["games"], folder / case["choices"]
        )
        try:
            data = read(**case["options"])
        except ValueError:
            assert case["may_refuse"], name
            options, remedy = case["options"], case["remedy"]
            data = read(
                **{key: options.get(key, {}) | remedy.get(key, {}) for key in ("columns", "values")}
            )
        labels = data.records.reindex(columns=["treatment", "player", "action"], fill_value="")
        tally = {"|".join(key): n for key, n in labels.astype(str).value_counts().items()}
        assert tally == case["right"]["tally"], name
        assert case["right"]["n_runs"] in (None, len(data)), name
        if "payoffs" in case["right"]:
            games = {game.title: game.payoffs.tolist() for game in data.games}
            assert list(games.values()) == case["right"]["payoffs"], name


def inspection_export():
    """Workers keep their group's number, and the employers move on in each round."""
    groups = [[1, 2, 3, *np.roll([1, 2, 3], number)] for number in range(4)]
    export = otree_app([[None] * 6] * 4, groups).drop(columns="player.pick")
    is_worker = export["player.id_in_group"] == 1
    flags = pd.Series(np.random.default_rng(0).integers(2, size=len(export)))
    fields = {"player.shirk": flags.where(is_worker), "player.inspect": flags.where(~is_worker)}
    labels = {"row_labels": ["Work", "Shirk"], "col_labels": ["Inspect", "Trust"]}
    return Game(PENNIES, **labels), export.assign(**fields), flags.tolist()


def test_each_role_may_have_a_field_that_is_named_after_its_action():
    game, export, flags = inspection_export()
    columns = {"row_action": "player.shirk", "col_action": "player.inspect"}
    play = read_repeated_play(game, export, columns=columns)
    assert play.records["action"].isin(["Shirk", "Inspect"]).tolist() == flags


def test_strangers_are_not_taken_for_partners_when_one_role_is_not_read():
    game, export, _ = inspection_export()
    with pytest.warns(UserWarning, match="One role has no choices"):
        play = read_repeated_play(game, export, columns={"action": "player.shirk"})
    assert play.matchings.tolist() == ["random"]


def test_the_order_of_counterbalanced_games_is_no_treatment(tmp_path):
    for session, order in {"s1": "ab", "s2": "ba"}.items():
        rows = {"Period": [1, 1, 2, 2], "Subject": [1, 2, 1, 2], "Group": 1, "Pick": "Stag"}
        parts = [pd.DataFrame(rows).assign(Game=game) for game in order]
        (tmp_path / f"{session}.xls").write_text(ztree_text(session, *parts))
    play = read_repeated_play({"a": HUNT, "b": HUNT}, tmp_path, columns={"action": "Pick"})
    assert list(play.designs) == ["a", "b"]
    assert play.records["ztree_treatment"].nunique() == 2
