"""Evolutionarily stable strategies."""

from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from helpers import symmetric_matrices
from hypothesis import given
from hypothesis import strategies as st

from gamelearn.games import load_game, make_symmetric
from gamelearn.solvers import evolutionarily_stable, nash_equilibria


def stable(games):
    return sorted(map(tuple, evolutionarily_stable(games, fractions=True).strategy))


def resists(matrix, strategy, mutants):
    """Maynard Smith's two conditions, in exact arithmetic."""
    for mutant in mutants:
        lead = (strategy - mutant) @ matrix
        if (mutant != strategy).any() and (lead @ strategy, lead @ mutant) <= (0, 0):
            return False
    return True


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        (load_game("hawk_dove"), [(F(2, 3), F(1, 3))]),
        (load_game("chicken"), [(F(9, 10), F(1, 10))]),
        (load_game("stag_hunt"), [(0, 1), (1, 0)]),
        (load_game("prisoners_dilemma"), [(0, 1)]),
        (load_game("rock_paper_scissors"), []),
        ([[0, -1, 2], [2, 0, -1], [-1, 2, 0]], [(F(1, 3),) * 3]),  # a win outweighs a loss
        ([[0, -2, 1], [1, 0, -2], [-2, 1, 0]], []),
        ([[1, 1], [1, 0]], [(1, 0)]),  # stable by the second condition alone
        ([[1, 1], [1, 1]], []),
        ([[1, 1, 1], [1, 0, 3], [1, 3, 0]], [(0, F(1, 2), F(1, 2))]),  # only a mixture invades 1
        ([[0, 0, 0], [0, -1, -5], [0, -5, -1]], [(1, 0, 0)]),  # copositive, and not definite
        ([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]], [(1, 0, 0)]),  # Zeeman's attractor is no ESS
        ([[7]], [(1,)]),
    ],
)
def test_textbook_games(game, expected):
    assert stable(game) == expected
    floats = sorted(map(tuple, evolutionarily_stable(game).strategy))
    np.testing.assert_allclose(floats, np.array(expected, float))


@given(symmetric_matrices())
def test_a_strict_symmetric_equilibrium_is_stable(matrix):
    found = stable(matrix)
    for action, payoffs in enumerate(matrix.T):
        if (payoffs >= payoffs[action]).sum() == 1:
            assert tuple(np.eye(len(matrix))[action]) in found


def test_matches_the_definition_on_a_grid_of_mutants():
    matrices = np.random.default_rng(0).integers(0, 3, (150, 3, 3))
    points = [p for p in product(range(13), repeat=3) if sum(p) == 12]
    grid = np.array(points, dtype=object) * F(1, 12)
    for matrix in matrices:
        rows, cols = nash_equilibria(make_symmetric(matrix)).to_fractions()
        symmetric = rows[(rows == cols).all(axis=1)]
        expected = [tuple(x) for x in symmetric if resists(matrix, x, [*grid, *rows])]
        assert stable(matrix) == sorted(expected), matrix


@given(symmetric_matrices(), st.randoms(), st.sampled_from([1 / 7, 1e-200, 1e200]))
def test_labels_and_units_change_nothing(matrix, random, unit):
    order = random.sample(range(len(matrix)), len(matrix))
    moved = matrix[order][:, order]
    expected = sorted(tuple(strategy[i] for i in order) for strategy in stable(matrix))
    assert stable(((moved + 5) * unit, 3.0 * moved.T)) == expected


def test_a_lead_too_small_for_floats_counts():
    big = 10**30
    matrix = np.array([[big, big], [big, big - 1]], dtype=object)
    assert stable(matrix) == [(1, 0)]
    assert stable([[0, -1, 1, 0], [1, 0, -1, 0], [-1, 1, F(-1, big), 0], [-big] * 4]) == []


def test_a_batch_agrees_with_single_games():
    games = make_symmetric(np.random.default_rng(0).integers(0, 5, (100, 4, 4)))
    found = evolutionarily_stable(games)
    singly = [evolutionarily_stable(game).strategy for game in games]
    assert found.counts.tolist() == [len(strategies) for strategies in singly]
    np.testing.assert_allclose(found.to_frame().iloc[:, 1:], np.vstack(singly))


def test_what_is_refused():
    with pytest.raises(ValueError, match="The game .2x2. is not symmetric"):
        evolutionarily_stable(load_game("battle_of_the_sexes"))
    with pytest.raises(ValueError, match="not symmetric"):  # a penalty hides no difference
        evolutionarily_stable(([[-1e12, 1], [2, 5]], [[-1e12, 3], [1, 5]]))
    big = 10**14
    with pytest.raises(ValueError, match="not symmetric"):
        evolutionarily_stable(([[big, 0], [big - 1, 2 * big]], [[big, big + 1], [0, 2 * big]]))
    with pytest.raises(ValueError, match="Game 1 "):
        evolutionarily_stable([load_game("chicken"), load_game("entry")])
    with pytest.raises(ValueError, match="limit is 15"):
        evolutionarily_stable(np.eye(16))
