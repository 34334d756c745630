"""What users can say of their tables."""

import numpy as np
import pandas as pd
import pytest
from helpers import write
from labs import HUNT, PENNIES, as_lists, frame, lab_play

from gamelearn.datasets import read_experiment, read_repeated_play
from gamelearn.dynamics import make_strategies

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_spellings_serve_every_column_of_actions():
    table = frame("subject,period,action,opponent_action|1,1,1,0|2,1,0,1|1,2,-9,|2,2,1,-9")
    with pytest.raises(ValueError, match="unknown action '1'.*values="):
        read_repeated_play(HUNT, table)
    with pytest.warns(UserWarning, match="1 missing choice"):
        play = read_repeated_play(
            HUNT, table, values={"action": {1: "Stag", "0": "hare", -9: None}}
        )
    assert play.records["action"].tolist() == ["Stag", "Hare", "Stag"]
    assert play.record_opponent_actions.tolist() == [1, 0, -1]


def test_spellings_overrule_what_numbers_would_mean(tmp_path):
    table = frame("subject,player,action|1,1,Heads|2,2,Tails")
    table.to_stata(tmp_path / "c.dta", write_index=False, value_labels={"player": {1: "V", 2: "K"}})
    for source, spellings in (table, "12"), (tmp_path, "12"), (tmp_path, "VK"):
        data = read_experiment(
            PENNIES, source, values={"player": dict(zip(spellings, ["col", "row"]))}
        )
        assert data.records["player"].tolist() == ["col", "row"]


@pytest.mark.parametrize(
    ("values", "message"),
    [({"Stag": 1}, "must be a dict"), ({"player": {"a": "row"}}, "no column is that")],
)
def test_bad_spellings(values, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read_experiment(HUNT, frame("subject,action|1,Stag"), values=values)


def test_practice_is_left_out_even_in_some_sessions_and_in_another_game():
    table = lab_play().eval("practice = session == 1 and period < 3")
    table["game"] = np.where(table["practice"], "quiz", "hunt")
    with pytest.warns(UserWarning, match="Left out: 16 rows of practice"):
        play = read_repeated_play(HUNT, table)
    assert play.runs["n_periods"].tolist() == [10, 12, 12, 12]


def test_subjects_are_scored_on_what_they_chose_and_learn_from_what_was_carried_out():
    table = frame(
        "pair,subject,period,action,played|1,1,1,Stag,Hare|1,2,1,Stag,Stag|"
        "1,1,2,Hare,Hare|1,2,2,Hare,"
    )
    play = read_repeated_play(HUNT, table, columns={"executed": "played"})
    assert play.records["opponent_action"].tolist() == ["Stag", "Hare", "Hare", "Hare"]
    grim = make_strategies("Stag")["grim"].set_params(eps=0.1)
    np.testing.assert_allclose(np.exp(grim.log_likelihoods(play)), 0.9)
    with pytest.raises(ValueError, match="columns={'executed': 'played'}"):
        read_repeated_play(HUNT, table.assign(opponent_action=play.records["opponent_action"]))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("n_matrices", [1, 2])
def test_a_row_of_payoffs_for_each_game(first, size, n_matrices):
    payoffs = np.random.default_rng(0).integers(99, size=(3, n_matrices, size, size))
    cells = pd.DataFrame(payoffs.reshape(3, -1)).add_prefix("u")
    columns = {"payoffs": list(cells)}
    games = cells.iloc[:, ::-1].assign(game=list("abc"))
    choices = pd.DataFrame(
        {"game": list("aabbcc"), "subject": [1, 2] * 3, "action": [first, first + size - 1] * 3}
    )
    expected = payoffs if n_matrices == 2 else np.concatenate([payoffs, payoffs.mT], axis=1)
    for sources in [games, choices], [choices.merge(games)]:
        data = read_experiment(*sources, columns=columns, ignore_rest=True)
        np.testing.assert_array_equal(data.games, expected)
        assert data.counts[:, [0, -1]].tolist() == [[1, 1]] * 3


def test_rows_of_payoffs_that_leave_a_doubt():
    games = frame("game,a,b,c,d,e,f|g,1,2,3,4,5,6")
    choices = frame("game,subject,action|g,1,1")
    with pytest.raises(ValueError, match=r"'payoffs': \['a', 'b', 'c', 'd', 'e', 'f'\]"):
        read_experiment(games, choices)
    with pytest.raises(ValueError, match="got 6"):
        read_experiment(games, choices, columns={"payoffs": list("abcdef")})
    columns = {"payoffs": list("abcd")}
    with pytest.raises(ValueError, match="count from 0 or from 1"):
        read_experiment(games, choices, columns=columns)
    data = read_experiment(games, choices, columns=columns, values={"action": {"0": "0"}})
    assert as_lists(data) == [[0, 1]]


def test_grids_stand_for_the_table_of_payoffs(tmp_path):
    write(tmp_path, "hunt.csv", ",Stag,Hare\nStag,4,0\nHare,3,2")
    play = lab_play()
    with pytest.raises(ValueError, match="no table of payoffs.*As a grid: .*matrix='symmetric'"):
        read_repeated_play(tmp_path, play)
    for table in play, play.assign(game="any name"):
        games = read_repeated_play(tmp_path, table, matrix="symmetric").games
        np.testing.assert_array_equal(games[0].payoffs, HUNT.payoffs)
    write(tmp_path, "safe.csv", ',Stag,Hare\nStag,"4, 4","0, 4"\nHare,"4, 0","3, 3"')
    table = play.assign(game=np.where(play["session"] < 3, "hunt", "safe"))
    games = read_repeated_play(tmp_path, table, matrix="symmetric").games
    assert [game.payoffs[0, 1, 1] for game in games] == [2, 2, 3, 3]


def test_each_role_may_have_its_own_column_of_actions():
    table = frame("subject,player,offer,reply|1,row,Heads,|2,col,,Tails")
    for columns in {"action": ["offer", "reply"]}, {"row_action": "offer", "col_action": "reply"}:
        assert as_lists(read_experiment(PENNIES, table, columns=columns)) == [[1, 0], [0, 1]]


@pytest.mark.parametrize("meanings", [{"late": "timeout"}, {"slow": 1}])
def test_spellings_of_a_flag_that_would_mark_nothing_are_refused(meanings):
    table = frame("subject,action,x|1,Stag,ok|2,Hare,ok|3,Hare,late")
    with pytest.raises(ValueError, match="values={'timeout': {'late': 1}}"):
        read_experiment(HUNT, table, columns={"timeout": "x"}, values={"timeout": meanings})
