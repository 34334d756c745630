import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import write

from gamelearn.datasets import read_repeated_play
from gamelearn.games import load_game

HUNT, PENNIES = load_game("stag_hunt"), load_game("matching_pennies")


def session(game=HUNT, rematched=True, n_pairs=4, n_periods=5):
    """Subjects 1 to n are rows and the others columns. Line 2 of the file is record 0."""
    rng, lines = np.random.default_rng(0), []
    for period in range(1, n_periods + 1):
        rows, cols = (
            rng.permutation(n_pairs) if rematched else np.arange(n_pairs) for _ in range(2)
        )
        for pair, (row, col) in enumerate(zip(rows, cols), 1):
            ours, theirs = rng.choice(game.row_labels, 2)
            lines.append((period, pair, row + 1, "row", ours, theirs))
            lines.append((period, pair, n_pairs + col + 1, "col", theirs, ours))
    columns = ["period", "pair", "subject", "player", "action", "opponent_action"]
    return pd.DataFrame(lines, columns=columns)


def as_otree(table):
    names = {
        "period": "subsession.round_number",
        "pair": "group.id_in_subsession",
        "subject": "participant.id_in_session",
        "action": "player.choice",
    }
    export = table[list(names)].rename(columns=names)
    return export.assign(**{"session.code": "abc", "participant.code": table["subject"] + 100})


@pytest.fixture
def read(tmp_path):
    return lambda table, game=HUNT: read_repeated_play(
        game, write(tmp_path, "play.csv", table.to_csv(index=False))
    )


@pytest.mark.parametrize("name", ["pair", "group"])
@pytest.mark.parametrize("rematched", [True, False])
@pytest.mark.parametrize("by_role", [True, False], ids=["numbered by role", "numbered through"])
def test_the_opponents_follow_from_the_pairs(read, name, rematched, by_role):
    table = session(PENNIES, rematched)
    if by_role:
        table["subject"] = (table["subject"] - 1) % 4
    play = read(table.drop(columns="opponent_action").rename(columns={"pair": name}), PENNIES)
    assert play.records["opponent_action"].tolist() == table["opponent_action"].tolist()
    assert len(play) == (1 if rematched else 4)


@pytest.mark.parametrize("rematched", [True, False])
def test_a_contradiction_names_both_lines(read, rematched):
    table = session(rematched=rematched)
    table.loc[12, "opponent_action"] = "Stag" if table["action"][13] == "Hare" else "Hare"
    with pytest.raises(ValueError, match=r"line 14: the opponent's action is .* on line 15"):
        read(table)


def test_two_subjects_alone_are_partners_too(read):
    table = session(n_pairs=1).drop(columns="pair")
    table.loc[4, "opponent_action"] = "Stag" if table["action"][5] == "Hare" else "Hare"
    with pytest.warns(UserWarning, match="line 6: the opponents' actions are not"):
        read(table)


@pytest.mark.parametrize("game", [HUNT, PENNIES])
def test_without_pairs_the_opponents_must_still_add_up(read, game, recwarn):
    table = session(game).drop(columns="pair")
    read(table, game)
    read(table.drop(index=9), game)
    assert not recwarn
    (table.loc[12, "opponent_action"],) = set(game.row_labels) - {table["action"][13]}
    with pytest.warns(UserWarning, match="not the other subjects' own, first in period 2"):
        read(table, game)


@pytest.mark.parametrize(
    ("layout", "rematched"),
    [
        (lambda table: table, True),
        (lambda table: table, False),
        (lambda table: table.drop(columns=["opponent_action", "player"]), True),
        (lambda table: table.drop(columns=["opponent_action", "player"]), False),
        (
            lambda table: table.drop(columns="opponent_action").rename(columns={"pair": "group"}),
            True,
        ),
        (as_otree, True),
        (as_otree, False),
    ],
)
def test_a_group_of_three_names_its_lines(read, layout, rematched):
    table = session(rematched=rematched)
    table.loc[10, "pair"] = 1
    with pytest.raises(ValueError, match="line 12 is in a group of three in period 2.*10 and 11"):
        read(layout(table))


@pytest.mark.parametrize("rematched", [True, False])
@pytest.mark.parametrize("columns", [["pair"], ["player"], ["opponent_action", "player"]])
def test_two_choices_in_a_period_name_the_line(read, rematched, columns):
    table = session(rematched=rematched)
    table.loc[40] = table.loc[10]
    with pytest.raises(ValueError, match="line 42"):
        read(table.drop(columns=columns))


@pytest.mark.parametrize("change", [{"pair": 9}, {"player": "col"}, {"pair": 3, "player": "col"}])
def test_a_second_choice_in_another_pair_or_role(read, change):
    table = session()
    table.loc[40] = table.loc[10].to_dict() | change
    with pytest.raises(
        ValueError, match=r"line 42 is .*(line 12.*two choices|group of three) in period 2"
    ):
        read(table)


@pytest.mark.parametrize(("record", "subject"), [(16, 2), (18, 1)])
def test_a_mistyped_subject_in_fixed_pairs(read, record, subject):
    table = session(rematched=False)
    table.loc[record, "subject"] = subject
    with pytest.raises(ValueError, match="line 20 .* line 18.* two choices in period 3"):
        read(table)


@pytest.mark.parametrize("offset", [0, 10], ids=["recurring", "unique"])
def test_the_numbers_of_pairs_are_no_matches(offset):
    table = session()
    table["match"] = table.pop("pair") + offset * table["period"]
    with pytest.raises(ValueError, match="columns={'pair': 'match'}"):
        read_repeated_play(HUNT, table)
    assert len(read_repeated_play(HUNT, table, columns={"pair": "match"})) == 1
    assert len(read_repeated_play(HUNT, table.assign(match=table["period"] // 2))) == 3


@pytest.mark.parametrize("rematched", [True, False])
def test_partners_may_differ_in_treatment(read, rematched):
    table = session(rematched=rematched)
    table["treatment"] = table["subject"] % 3
    play = read(table.drop(columns="opponent_action"))
    assert play.records["opponent_action"].tolist() == table["opponent_action"].tolist()


def test_a_copy_of_the_own_action_is_doubted(read):
    table = session().drop(columns="pair")
    with pytest.warns(UserWarning, match="not the other subjects' own"):
        read(table.assign(opponent_action=table["action"]))


def test_a_lasting_group_of_four_may_lose_members(read):
    table = session(n_pairs=2).drop(columns=["pair", "player"]).assign(group=1)
    with warnings.catch_warnings(action="ignore"):
        assert len(read(table[table["subject"] + table["period"] < 8])) == 1


@pytest.mark.parametrize("absent", [8, 9])
def test_pairs_that_are_numbered_anew_last_although_a_row_is_absent(read, absent):
    table = session(rematched=False).eval("pair = (pair + period) % 4").drop(index=absent)
    assert read(table).matchings.tolist() == ["fixed"] * 4


def test_two_players_of_one_role_are_no_partners(read):
    table = session(PENNIES, n_pairs=2).query("player == 'row'")
    play = read(table.drop(columns=["pair", "opponent_action"]), PENNIES)
    assert (play.matchings.tolist(), play.record_opponent_actions.max()) == (["unknown"], -1)


def test_a_pair_needs_both_roles(read):
    table = session(PENNIES, rematched=False)
    table.loc[table["subject"] == 5, "player"] = "row"
    with pytest.raises(ValueError, match="line 2: the game has two roles.*line 3"):
        read(table, PENNIES)


def test_larger_groups_that_are_drawn_anew_are_no_runs(read):
    table = session()
    table["group"] = (table.pop("pair") + 1) // 2
    assert len(read(table)) == 1


def test_partners_who_stay_for_a_while_are_told_from_random_ones(read):
    draws = session(n_periods=8)
    stretches = pd.concat(draws.assign(period=10 * draws["period"] + step) for step in range(10))
    with pytest.warns(UserWarning, match="no column names the matches"):
        assert set(read(stretches).matchings) == {"changing at times"}
    assert set(read(session(n_periods=80)).matchings) == {"random"}
    assert set(read(session(rematched=False)).matchings) == {"fixed"}


@pytest.mark.parametrize("study", ["rps", "coordination", "dilemma"])
def test_real_studies_raise_no_doubt(reference, study, recwarn):
    assert (
        read_repeated_play(reference / "repeated" / study).records["opponent_action"].notna().all()
    )
    assert not [str(warning.message) for warning in recwarn if "opponent" in str(warning.message)]
