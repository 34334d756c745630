"""Group games, against the enumeration of their profiles."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from small_groups import Listed, listed_games, random_mix

from gamelearn import games
from gamelearn.games import GroupGame, read_group_table
from gamelearn.solvers import nash_equilibria


@given(listed_games(), st.integers(0, 99))
def test_values_equal_the_enumeration(listed, seed):
    mixes = np.array([random_mix(len(listed.tensor), seed + n) for n in range(3)])
    assert_allclose(listed.game.values(mixes), [listed.values(mix) for mix in mixes], atol=1e-9)


@given(listed_games())
def test_each_member_earns_what_the_enumeration_says(listed):
    game = listed.game
    profiles = np.array(list(itertools.product(range(len(game.actions)), repeat=game.n_players)))
    earned = game.realized(game.actions[profiles])
    for member in range(game.n_players):
        expected = listed.tensor[tuple(np.roll(profiles, -member, axis=1).T)]
        assert_allclose(earned[:, member], expected, atol=1e-9)


@given(listed_games(), st.integers(0, 99))
def test_the_possible_outcomes_are_those_with_a_chance(listed, seed):
    is_played = random_mix(len(listed.tensor), seed) > 0
    outcomes = listed.game.outcomes
    has_chance = outcomes.chances(is_played / is_played.sum()) > 1e-9
    assert_array_equal(outcomes.possible(is_played), has_chance)


@given(listed_games(n_players=(2, 2)))
def test_a_group_of_two_is_its_matrix_game(listed):
    assert_allclose(games.check_game(listed.game), games.make_symmetric(listed.tensor), atol=1e-9)


def test_a_larger_group_has_no_matrix():
    with pytest.raises(ValueError, match="matrix of two players.*group of 7"):
        nash_equilibria(games.make_minimum_effort(7))


def test_the_published_tables():
    minimum = games.make_minimum_effort(14)
    assert minimum.realized([7] * 14)[0] == 130
    assert minimum.realized([7] + [1] * 13)[:2].tolist() == [10, 70]
    median = games.make_median_effort(9)
    assert median.realized([7] + [1] * 8)[:2].tolist() == [-110, 70]
    assert median.realized([1] + [7] * 8)[:2].tolist() == [-50, 130]


def test_large_groups_follow_their_formulas():
    volunteer = games.make_volunteer(500, benefit=1, cost=0.2, nobody=0.2)
    assert_allclose(volunteer.values([0.999, 0.001]), [1 - 0.8 * 0.999**499, 0.8])
    mix = random_mix(101, 0)
    mean = mix @ np.arange(101)
    variance = mix @ np.arange(101) ** 2 - mean**2
    targets = (np.arange(101) + 299 * mean) / 300 * 2 / 3
    expected = -((np.arange(101) - targets) ** 2) - 299 * variance * (2 / 900) ** 2
    assert_allclose(games.make_beauty_contest(300).values(mix), expected)
    median = games.make_median_effort(999)
    assert_allclose(median.values(np.full(7, 1 / 7)), 100 - 5 * (4 - np.arange(1, 8)) ** 2, 1e-4)


def test_entry_with_a_slope():
    game = games.make_market_entry(5, capacity=3, outside=1, slope=2)
    assert game.realized([1, 1, 0, 0, 0]).tolist() == [3, 3, 1, 1, 1]


@pytest.mark.parametrize(
    "payoff",
    [
        lambda own, low: 2 * min(own, low) - own,
        lambda own, low: 2 * np.min([own, low]) - own,  # on arrays, this is wrong and no error
        lambda own, low: own if own < low else 2 * low - own,
        lambda own, low: [0, 2, 4, 6, 8, 10, 12, 14][low if low < own else own] - own,
    ],
)
def test_a_function_need_not_take_arrays(payoff):
    game = GroupGame(payoff, n_players=3, actions=range(1, 8), statistic="others_min")
    expected = games.make_minimum_effort(3, benefit=2, cost=1, base=0)
    assert_array_equal(game.payoffs, expected.payoffs)


def test_decimal_actions_add_up_as_on_paper():
    actions = np.arange(4) * 0.1
    game = GroupGame(
        lambda own, total: total > 0.3, n_players=3, actions=actions, statistic="group_sum"
    )
    assert game.row_labels == ("0", "0.1", "0.2", "0.3")
    assert not game.realized([0.1, 0.2, 0]).any()


@pytest.mark.parametrize("statistic", ["group_mean", "others_mean", "others_median"])
@pytest.mark.parametrize("n_players", [3, 4, 7])
def test_the_mean_of_equal_decimals_is_that_decimal(statistic, n_players):
    game = GroupGame(np.equal, n_players=n_players, actions=np.arange(11) / 10, statistic=statistic)
    assert game.realized(np.repeat(game.actions[:, None], n_players, axis=1)).all()


def test_a_game_keeps_no_code():
    game = games.make_cournot(3)
    assert pickle.loads(pickle.dumps(game)) == game != game.scaled(2)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"n_players": 1}, "n_players must be"),
        ({"actions": [1, 1, 2]}, "different finite numbers"),
        ({"actions": ["low", "high"]}, "sequence of numbers"),
        ({"actions": range(10**12)}, "limit is 1,001"),
        ({"statistic": "min"}, "others_min"),
        ({"statistic": "group_median"}, "odd number"),
        ({"n_players": 6000, "actions": range(101)}, "limit is 50,000,000"),
        ({"payoff": lambda own, total: own / total}, "action 0, at a statistic of 0.*ZeroDiv"),
        ({"payoff": min, "n_players": 3000, "actions": range(101)}, "Write it for arrays"),
        ({"actions": [0, 1, np.pi * 1000]}, "even steps"),
        ({"payoff": lambda own, total: np.where(total == 3, np.nan, 1)}, "statistic of 3"),
    ],
)
def test_bad_games_are_refused(changed, message):
    usual = {"payoff": np.add, "n_players": 4, "actions": [0, 1], "statistic": "others_sum"}
    with pytest.raises(ValueError, match=message):
        GroupGame(**usual | changed)


@pytest.mark.parametrize("others", [[0.5, 0.6], [1.5, -0.5], [1, 0, 0], [np.nan, 1]])
def test_values_need_a_mix(others):
    with pytest.raises(ValueError, match="others must"):
        games.make_volunteer().values(others)


INSTRUCTIONS = """\
Payoff table 1
,,Smallest number chosen,,
,,3,2,1
Your choice,3,90,70,50
,2,,80,60
,1,-,-,70
Payoffs are in cents.
"""


@pytest.mark.parametrize(
    "text",
    [
        INSTRUCTIONS,
        INSTRUCTIONS.replace(",", ";").replace("70", "70,0"),
        "own\t1\t2\t3\n\n1\t70\n2\t60\t80\n3\t50\t70\t90\n",
        "    3   2   1\n3  90  70  50\n2  --  80  60\n1  --  --  70\n",
    ],
)
def test_a_table_as_instructions_print_it(tmp_path, text):
    (tmp_path / "effort.csv").write_text(text)
    game = read_group_table(tmp_path / "effort.csv", n_players=5, statistic="group_min")
    assert_array_equal(game.payoffs, games.make_minimum_effort(5, efforts=[1, 2, 3]).payoffs)
    assert game.title == "effort"


@pytest.mark.parametrize("head", ["1+", "1 or more"])
def test_the_last_column_may_serve_all_higher_values(tmp_path, head):
    (tmp_path / "game.csv").write_text(f"own,0,{head}\n0,0,1\n1,0.8,0.8\n")
    game = read_group_table(tmp_path / "game.csv", n_players=6, statistic="others_sum")
    assert_array_equal(game.payoffs, games.make_volunteer(6).payoffs)


def test_a_table_of_means_in_a_workbook(tmp_path):
    listed = Listed(lambda own, mean: round(30 * mean) - 20 * own, 3, [0, 1], "group_mean")
    table = pd.DataFrame([[0, 10, 20, None], [None, -10, 0, 10]], columns=[0, 0.3, 0.7, 1])
    table.to_excel(tmp_path / "game.xlsx")
    game = read_group_table(tmp_path / "game.xlsx", n_players=3, statistic="group_mean")
    assert_array_equal(game.payoffs, listed.game.payoffs)


@pytest.mark.parametrize(
    ("text", "statistic", "message"),
    [
        (INSTRUCTIONS, "others_min", "no payoff for the action 1 where the others_min is 2"),
        (INSTRUCTIONS, "group_sum", "no payoff"),
        (INSTRUCTIONS.replace("80", "8O"), "group_min", "line 5.*'8O' is not a number"),
        (INSTRUCTIONS.replace(",,3,2,1\n", ""), "group_min", "must list each value"),
        (INSTRUCTIONS.replace("60", "60,5"), "group_min", "line 5 must have"),
        (INSTRUCTIONS.replace("3,2,1", "3,two,1"), "group_min", "line 3.*'two' is not a number"),
        (INSTRUCTIONS.replace("3,2,1", "3,2+,1"), "group_min", "must list each value"),
        (INSTRUCTIONS.replace(",2,,", ",2 (mid),,"), "group_min", "'2 .mid.' is not a number"),
        (INSTRUCTIONS + ",3,9,7,5\n", "group_min", "two rows for one action"),
        (",0,1,2,3,4,5\n0,5,5,5,5,5,5\n1,9,9,4,1,0,0\n", "others_sum", "column for 5"),
        ("1 2\n1 70\n2 60 80\n", "group_min", "Write a dash"),
        ("low,high\nwork,shirk\n", "group_min", "needs a header"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(tmp_path, text, statistic, message):
    (tmp_path / "effort.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_group_table(tmp_path / "effort.csv", n_players=5, statistic=statistic)
