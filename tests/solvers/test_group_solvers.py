"""Symmetric equilibria, dominance and logit equilibria of group games."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.special import expit, softmax
from small_groups import Listed, listed_games

from gamelearn import games, solvers
from gamelearn.games import GroupGame, make_symmetric
from gamelearn.solvers import SymmetricBranch, find_symmetric, logit_qre, symmetric_equilibria


def binary_game(leads):
    """Action 1 pays so much more than action 0, by the number of others who choose it."""
    return GroupGame(
        lambda own, n: own * leads[int(n)],
        n_players=len(leads),
        actions=[0, 1],
        statistic="others_sum",
    )


@given(listed_games())
def test_no_deviation_pays_and_no_pure_equilibrium_is_missed(listed):
    mixes = find_symmetric(listed.game).mixes
    assert len(mixes)
    for mix in mixes:
        assert listed.values(mix).max() <= listed.values(mix) @ mix + 1e-7
    for pure in np.eye(len(listed.tensor)):
        if listed.values(pure).max() <= listed.values(pure) @ pure + 1e-12:
            assert (mixes == pure).all(axis=1).any()


@given(listed_games(n_players=(3, 5), most_actions=2))
def test_every_crossing_of_two_actions_is_found(listed):
    chances = np.linspace(0, 1, 400)[1:-1] + 1e-4
    leads = np.array([np.diff(listed.values(np.array([1 - p, p])))[0] for p in chances]).round(12)
    found = find_symmetric(listed.game).mixes[:, 1]
    for place in np.flatnonzero(leads[:-1] * leads[1:] < 0):
        assert ((chances[place] < found) & (found < chances[place + 1])).any()


@pytest.mark.parametrize("n", [2, 3, 6, 9, 12, 2000])
@pytest.mark.filterwarnings("error")
def test_the_volunteers_dilemma(n):
    game = games.make_volunteer(n, benefit=1, cost=0.2, nobody=0.2)
    share = 1 - 0.25 ** (1 / (n - 1))
    assert_allclose(symmetric_equilibria(game), [[1 - share, share]])

    def miss(p):
        return p - expit(11.02 * (0.8 * (1 - p) ** (n - 1) - 0.2))

    assert logit_qre(game, 11.02)[0][1] == pytest.approx(brentq(miss, 0, 1), abs=1e-9)


@pytest.mark.parametrize(
    ("leads", "chances"),
    [
        ([1, -1, 1], [1, 0.5]),  # (1 - 2p)^2 touches 0
        ([1, -2, 4], [1, 1 / 3]),  # and so does (1 - 3p)^2
        ([3, -5, 3], [1, 0.25, 0.75]),
        ([-1, 0, 0, 0], [0, 1]),
        ([-3, 13 / 3, -13 / 3, 3], [0, 1, 0.25, 0.5, 0.75]),
    ],
)
def test_roots_that_touch_or_lie_at_a_cut(leads, chances):
    assert_allclose(symmetric_equilibria(binary_game(leads))[:, 1], chances, atol=1e-6)


def test_a_continuum_is_announced():
    with pytest.warns(UserWarning, match="Every mix"):
        assert_array_equal(symmetric_equilibria(binary_game([0, 0, 0])), np.eye(2))


def test_minimum_effort_has_an_equilibrium_on_each_action_and_each_pair():
    with pytest.warns(UserWarning, match="may be incomplete"):
        mixes = symmetric_equilibria(games.make_minimum_effort(4))
    assert_array_equal(mixes[:7], np.eye(7))
    assert len(mixes) == 7 + 21
    assert_allclose(mixes[7:].max(axis=1), 0.5 ** (1 / 3))


def test_an_equilibrium_on_three_actions():
    def payoff(own, lowest):  # rock, paper and scissors against the others' lowest
        return [0, 1, -1][int(own - lowest) % 3]

    game = GroupGame(payoff, n_players=3, actions=range(3), statistic="others_min")
    at_least = np.sqrt([1, 2 / 3, 1 / 3, 0])
    assert_allclose(find_symmetric(game).mixes, [-np.diff(at_least)])


@pytest.mark.filterwarnings("error")
def test_dominance_solves_public_goods_and_the_contest():
    assert_array_equal(symmetric_equilibria(games.make_public_goods(19)), np.eye(21)[:1])
    contest = games.make_beauty_contest(200)
    assert solvers.dominated_actions(contest).tolist() == [guess > 67 for guess in range(101)]
    assert_array_equal(symmetric_equilibria(contest)[:2], np.eye(101)[:2])


def test_cournot():
    mixes = find_symmetric(games.make_cournot(3, intercept=81, quantities=range(60))).mixes
    assert mixes[0].argmax() == 20
    assert_allclose(mixes @ np.arange(60), 20, atol=0.3)


@given(listed_games(), st.booleans())
def test_dominance_equals_that_of_the_enumeration(listed, weak):
    n_actions, n_players = len(listed.tensor), listed.tensor.ndim
    left, rounds = np.arange(n_actions), []
    while not rounds or len(rounds[-1]):
        table = listed.tensor[np.ix_(*[left] * n_players)].reshape(len(left), -1).round(10)
        leads = table[:, None] - table
        beats = (leads >= 0).all(2) & (leads > 0).any(2) if weak else (leads > 0).all(2)
        if not rounds:
            dominant = beats.sum(axis=1) == n_actions - 1
        rounds.append(left[beats.any(axis=0)])
        left = left[~beats.any(axis=0)]
    found = solvers.iterated_dominance(listed.game, weak=weak)
    assert_array_equal(np.flatnonzero(found.rows), left)
    assert found.n_rounds == len(rounds) - 1
    assert_array_equal(np.flatnonzero(solvers.dominated_actions(listed.game, weak=weak)), rounds[0])
    assert_array_equal(solvers.dominant_actions(listed.game, weak=weak), dominant)


def test_a_mixture_can_dominate_in_a_group():
    def payoff(own, highest):
        return 0.4 if own == 1 else float((own == 2) == (highest == 2))

    game = GroupGame(payoff, n_players=4, actions=range(3), statistic="others_max")
    assert not solvers.dominated_actions(game).any()
    assert solvers.dominated_actions(game, mixed=True).tolist() == [False, True, False]


@given(listed_games(n_players=(3, 5)), st.floats(0, 300))
def test_a_logit_equilibrium_replies_to_itself(listed, sharpness):
    precision = sharpness / (np.ptp(listed.tensor) or 1)
    mix, _ = logit_qre(listed.game, precision)
    assert_allclose(mix, softmax(precision * listed.values(mix)), atol=1e-7)


@given(st.integers(0, 10_000), st.integers(2, 5))
@settings(max_examples=60)
def test_with_two_players_the_branch_is_that_of_the_matrix(seed, n_actions):
    matrix = np.random.default_rng(seed).random((n_actions, n_actions))
    blank = GroupGame(np.add, n_players=2, actions=range(n_actions), statistic="others_sum")
    precisions = np.geomspace(0.1, 3000, 25)
    on_branch = SymmetricBranch(blank.with_table(matrix)).at(precisions)
    assert_allclose(on_branch, logit_qre(make_symmetric(matrix), precisions)[0], atol=1e-6)


@pytest.mark.parametrize(("edge", "limit"), [(0, 0.5), (1e-3, 1), (-1e-3, 0)])
def test_the_branch_goes_straight_through_a_bifurcation_only(edge, limit):
    game = binary_game(np.array([-1, 0, 0, 1]) + edge)
    assert logit_qre(game, 200)[0][1] == pytest.approx(limit, abs=1e-6)


@pytest.mark.parametrize(
    "game",
    [
        games.make_beauty_contest(15, factor=1),
        games.make_median_effort(9, efforts=range(1, 22), benefit=0),
        games.make_minimum_effort(3, efforts=range(110, 171), benefit=3, cost=1),
    ],
)
def test_the_branch_is_followed_where_actions_are_alike_or_a_shift_is_free(game):
    precisions = np.geomspace(1, 3000, 12) / np.ptp(game.payoffs)
    mixes, _ = logit_qre(game, precisions)
    assert_allclose(mixes, softmax(precisions[:, None] * game.values(mixes), axis=1), atol=1e-6)


@given(st.integers(0, 10_000), st.integers(2, 4), st.sampled_from([3, 1000]))
def test_two_players_have_all_their_symmetric_equilibria(seed, n_actions, n_values):
    matrix = np.random.default_rng(seed).integers(n_values, size=(n_actions, n_actions))
    mixes = symmetric_equilibria(matrix)
    assert max(solvers.regret(make_symmetric(matrix), mix, mix).max() for mix in mixes) < 1e-9
    found = solvers.nash_equilibria(make_symmetric(matrix))
    for mix in found.row[np.isclose(found.row, found.col).all(axis=1)]:
        assert np.isclose(mixes, mix).all(axis=1).any()


def test_a_large_game_of_two_is_searched():
    matrix = np.random.default_rng(1).random((30, 30))
    with pytest.warns(UserWarning, match="may be incomplete"):
        mixes = symmetric_equilibria(matrix)
    assert max(solvers.regret(make_symmetric(matrix), mix, mix).max() for mix in mixes) < 1e-9


def test_an_asymmetric_game_is_refused():
    with pytest.raises(ValueError, match="not symmetric.*nash_equilibria"):
        symmetric_equilibria(games.load_game("matching_pennies"))


PYGAMBIT = json.loads((Path(__file__).parents[1] / "data" / "pygambit_groups.json").read_text())


@pytest.mark.parametrize("peer", PYGAMBIT)
def test_pygambit_agrees(peer):
    """These are the symmetric answers of its logit_solve_lambda and enumpoly_solve, in 16.7."""
    settings = {name: peer[name] for name in ("n_players", "actions", "statistic")}
    listed = Listed(lambda own, x: np.round(np.sin(1 + own * (2 - 3 * x)), 3), **settings)
    for precision, mix in peer["qre"]:
        assert_allclose(logit_qre(listed.game, precision)[0], mix, atol=1e-6)
    ours = find_symmetric(listed.game).mixes
    for mix in peer["equilibria"]:
        assert np.isclose(ours, mix, atol=1e-5).all(axis=1).any()
    for mix in ours:  # it misses one in the game of means
        assert listed.values(mix).max() <= listed.values(mix) @ mix + 1e-9
