"""Games computed in floats give the answers of their exact versions."""

from fractions import Fraction as F

import numpy as np
import pytest
from grids import FAMILIES, all_pay, computed, cournot, exact, tullock
from helpers import exact_profiles, integer_games
from hypothesis import given
from hypothesis import strategies as st

from gamelearn import solvers
from gamelearn.choice import HaruvyStahl
from gamelearn.games import Game, check_games, make_symmetric, swap_players
from gamelearn.heuristics import prescriptions

UNITS = 1, 0.1, 7.3, np.pi, 1e-6, 1e9
FLOATS = np.float64, np.float32


def equilibria(game):
    found = solvers.nash_equilibria(game)
    lines = np.column_stack([found.row, found.col, found.degenerate[found.game]])
    return lines[np.lexsort(lines.round(4).T)]


def answers(game):
    found = {
        "pure": solvers.pure_nash(game),
        "strict": solvers.pure_nash(game, strict=True),
        "dominant": solvers.dominant_actions(game, weak=True),
        "survivors": solvers.iterated_dominance(game, weak=True).cols,
        "payoff dominant": solvers.payoff_dominant(game).cells,
        **prescriptions(game),
    }
    if max(found["pure"].shape) <= 9:
        found["equilibria"] = equilibria(game)
        found["by mixtures"] = solvers.dominated_actions(game, weak=True, mixed=True)
        found["path"] = np.concatenate(solvers.lemke_howson(game))
        found["HS99"] = HaruvyStahl().predict_proba(game)
    if max(found["pure"].shape) <= 5:
        found["risk dominant"] = solvers.risk_dominant(game).cells
    return found


def assert_same_answers(game, expected):
    for name, answer in answers(game).items():
        np.testing.assert_allclose(answer, expected[name], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("n", [3, 4, 5, 6, 7, 8, 9, 16, 31])
@pytest.mark.parametrize("family", FAMILIES)
def test_grids_match_their_exact_versions(family, n):
    expected = answers(exact(family, n))
    for dtype in FLOATS:
        for unit in UNITS:
            assert_same_answers(computed(family, n, unit, dtype), expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_game_recovers_the_exact_payoffs(family):
    for n in 7, 12, 31:
        np.testing.assert_array_equal(Game(computed(family, n)).fractions, exact(family, n))


def test_cournot_on_seven_quantities_has_three_equilibria():
    game = computed(cournot, 7)
    assert len(solvers.nash_equilibria(game)) == 3
    assert exact_profiles(solvers.nash_equilibria(game)) == exact_profiles(
        solvers.nash_equilibria(exact(cournot, 7))
    )


@given(integer_games(), st.sampled_from(UNITS), st.sampled_from(FLOATS), st.integers(0, 99))
def test_rounding_changes_no_answer(game, unit, dtype, seed):
    game[:, 0, 0] = 31  # rounding is judged by the payoffs' size, so they must have one
    detour = np.random.default_rng(seed).uniform(0, 20 * unit, game.shape).astype(dtype)
    rounded = ((game / 3).astype(dtype) * dtype(unit) + detour) - detour / 2 - detour / 2
    assert_same_answers(rounded, answers(game))


@pytest.mark.parametrize(
    ("low", "high", "other"),
    [
        (1e9, 1e9 + 1, 0.1 + 0.2),
        (1e15, 1e15 + 1, 0.0),
        (np.pi, np.pi + 1e-12, 0.0),
        (0.0, 1e-20, 1.0),
        (np.pi, np.pi + 1e-9, -1e18),
        (np.float32(1e6), np.float32(1e6 + 1), np.float32(0)),
        (np.float32(16e6), np.float32(16e6 + 1), np.float32(0)),
        (np.float32(1 / 3), np.float32(0.34), np.float32(-1e9)),
        (2**60, 2**60 + 1, 0),
        (2**52, 2**52 + 1, 0),
        (F(1), 1 + F(1, 10**15), F(0)),
        (F(1), 1 + F(1, 10**30), 0.1 + 0.2),
    ],
)
def test_real_differences_survive(low, high, other):
    own = np.array([[low, other], [high, other]])
    game = own, np.full((2, 2), 0.5)
    assert solvers.pure_nash(game)[:, 0].tolist() == [False, True]
    assert solvers.dominated_actions(game, weak=True).tolist() == [True, False]
    assert solvers.pure_nash(swap_players(game))[0].tolist() == [False, True]
    assert not solvers.nash_equilibria(game).row[:, 0] @ solvers.nash_equilibria(game).col[:, 0]
    assert prescriptions((own[:, :1], np.ones((2, 1))))["minimax"].tolist() == [0, 1]
    assert Game(game).fractions[0, 0, 0] < Game(game).fractions[0, 1, 0]


def test_a_penalty_hides_no_tie_and_makes_none():
    game, truth = computed(cournot, 7), exact(cournot, 7)
    game[0, -1], truth[0, -1] = -1e18, -(10**18)
    np.testing.assert_array_equal(Game(game).fractions, truth)
    best = solvers.best_replies(game, np.eye(7)[1])  # to 1/6, the quantity 5/12 would be best
    assert np.flatnonzero(best).tolist() == [2, 3]


def test_each_player_is_judged_by_its_own_float_type():
    own, other = computed(cournot, 7, dtype=np.float32)[0], computed(cournot, 7)[1]
    for game in (own, other), np.array([other.T, other], dtype=object):
        np.testing.assert_allclose(equilibria(game), equilibria(exact(cournot, 7)), atol=1e-6)


def test_random_payoffs_and_the_callers_array_stay_as_they_are():
    games = np.random.default_rng(0).uniform(-1, 1, (3000, 2, 3, 3))
    np.testing.assert_array_equal(check_games(games), games)
    narrow = games.astype(np.float32)
    np.testing.assert_allclose(check_games(narrow), narrow, rtol=0, atol=1e-6)
    game = computed(cournot, 7)
    assert (check_games(game)[0] != game).any()
    np.testing.assert_array_equal(game, computed(cournot, 7))


def risk_averse_all_pay(own, other, unit):
    return -np.exp(-all_pay(own, other, unit))


@pytest.mark.parametrize(
    ("family", "n"), [(all_pay, 40), (all_pay, 81), (tullock, 121), (risk_averse_all_pay, 61)]
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_one_equilibrium_of_a_large_contest(family, n, dtype):
    game = computed(family, n, dtype=dtype)
    assert solvers.regret(game, *solvers.lemke_howson(game)).max() < 1e-10


def test_a_player_who_is_indifferent_up_to_rounding():
    game = [[0.1 + 0.2, 0.3], [0.3, 0.1 * 3]], [[1, 0], [0, 1]]
    assert solvers.pure_nash(game).tolist() == [[True, False], [False, True]]
    assert solvers.nash_equilibria(game).degenerate.all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("aversion", [0.1, 0.3, 0.5])
def test_exponential_utility_keeps_the_order_of_payoffs(dtype, aversion):
    effort = np.arange(1, 8)
    weakest = 60 + 20 * np.minimum(effort[:, None], effort) - 10 * effort[:, None]
    for money in np.array([[80, 0], [100, 70]]), weakest:
        game = make_symmetric(-np.exp(-aversion * money).astype(dtype))
        expected = solvers.pure_nash(make_symmetric(money))
        np.testing.assert_array_equal(solvers.pure_nash(game), expected)
        np.testing.assert_array_equal(solvers.pure_nash(Game(game)), expected)
