"""Correlated equilibria."""

import numpy as np
import pytest
from helpers import integer_games, relabelled_games
from hypothesis import given
from scipy.optimize import linprog

from gamelearn.games import load_game, make_symmetric, swap_players
from gamelearn.solvers import correlated_equilibrium, expected_payoffs, nash_equilibria

CHICKEN = make_symmetric([[6, 2], [7, 0]])


def incentives(game):
    """A line for each recommendation and each action: the gain from playing that, cell by cell."""
    lines = []
    for player, axis in (0, 0), (1, 1):
        for told, played in np.ndindex((game.shape[1 + axis],) * 2):
            is_told = np.indices(game.shape[1:])[axis] == told
            lines.append(is_told * (game[player].take([played], axis) - game[player]))
    return np.reshape(lines, (len(lines), -1))


def assert_correlated(game, proba):
    assert proba.min() >= 0
    assert proba.sum() == pytest.approx(1)
    assert (incentives(game) @ proba.ravel()).max() < 1e-7


def test_chicken():
    np.testing.assert_allclose(correlated_equilibrium(CHICKEN), [[0.5, 0.25], [0.25, 0]])
    worst = correlated_equilibrium(CHICKEN, -CHICKEN.sum(axis=0))
    np.testing.assert_allclose(worst, [[0, 0.4], [0.4, 0.2]], atol=1e-12)
    np.testing.assert_array_equal(correlated_equilibrium(CHICKEN, "row"), [[0, 0], [1, 0]])
    np.testing.assert_array_equal(correlated_equilibrium(CHICKEN, "col"), [[0, 1], [0, 0]])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("battle_of_the_sexes", [[0.5, 0], [0, 0.5]]),
        ("prisoners_dilemma", [[0, 0], [0, 1]]),
        ("matching_pennies", np.full((2, 2), 1 / 4)),
        ("rock_paper_scissors", np.full((3, 3), 1 / 9)),
    ],
)
def test_textbook_games(name, expected):
    np.testing.assert_allclose(correlated_equilibrium(load_game(name)), expected, atol=1e-12)


@given(integer_games())
def test_matches_a_plain_program(game):
    proba = correlated_equilibrium(game)
    assert_correlated(game, proba)
    lines, total = incentives(game), game.sum(axis=0).ravel()
    plain = linprog(-total, lines, np.zeros(len(lines)), [np.ones(total.size)], [1])
    assert total @ proba.ravel() == pytest.approx(-plain.fun, abs=1e-7)


@given(integer_games())
def test_every_nash_equilibrium_is_correlated_and_no_better(game):
    objective = np.random.default_rng(0).normal(size=game.shape[1:])
    best = (objective * correlated_equilibrium(game, objective)).sum()
    found = nash_equilibria(game)
    for row, col in zip(found.row, found.col):
        assert_correlated(game, np.outer(row, col))
        assert row @ objective @ col <= best + 1e-9


@given(relabelled_games())
def test_labels_and_units_change_nothing(case):
    game, moved, rows, cols = case
    proba = correlated_equilibrium(game)
    for unit in 1 / 7, 1e-12, 1e12:
        again = correlated_equilibrium((moved + 3) * unit)
        np.testing.assert_allclose(again, proba[rows][:, cols], atol=1e-6)
    np.testing.assert_allclose(correlated_equilibrium(swap_players(game)), proba.T, atol=1e-6)


def test_a_batch_agrees_with_single_games():
    rng = np.random.default_rng(0)
    games, objectives = rng.integers(0, 4, (400, 2, 3, 4)), rng.integers(0, 3, (400, 3, 4))
    together = correlated_equilibrium(games, objectives)
    for index in range(0, 400, 7):
        alone = correlated_equilibrium(games[index], objectives[index])
        np.testing.assert_allclose(together[index], alone, atol=1e-6)


@pytest.mark.parametrize("penalty", [1e3, 1e6, 1e12, 1e18])
def test_a_huge_penalty_hides_no_gain(penalty):
    # A third action pays well against itself, and ruins both players against any other.
    game = np.full((3, 3), -penalty)
    game[:2, :2], game[2, 2] = CHICKEN[0], 5
    expected = [[0.5, 0.25, 0], [0.25, 0, 0], [0, 0, 0]]
    np.testing.assert_allclose(correlated_equilibrium(make_symmetric(game)), expected, atol=1e-9)


def test_games_that_are_half_penalties():
    rng = np.random.default_rng(0)
    games = rng.integers(0, 10, (300, 2, 3, 3))
    games[rng.random(games.shape) < 0.45] = -(10**6)
    for game, proba in zip(games, correlated_equilibrium(games)):
        assert_correlated(game, proba)


def test_a_large_zero_sum_game_gets_its_value():
    matrix = np.random.default_rng(0).random((30, 30))
    game = np.stack([matrix, -matrix])
    proba = correlated_equilibrium(game)
    assert_correlated(game, proba)
    value = expected_payoffs(game, proba.sum(axis=1), proba.sum(axis=0))[0]
    assert (matrix @ proba.sum(axis=0)).max() == pytest.approx(value)


def test_what_is_refused():
    with pytest.raises(ValueError, match="65x65 is too large"):
        correlated_equilibrium(np.zeros((2, 65, 65)))
    with pytest.raises(ValueError, match="objective must be one of"):
        correlated_equilibrium(CHICKEN, "welfare")
    with pytest.raises(ValueError, match="a value for each cell"):
        correlated_equilibrium(CHICKEN, [1, 1])
    with pytest.raises(ValueError, match="finite"):
        correlated_equilibrium(CHICKEN, [[1, np.nan], [0, 0]])
    game = np.random.default_rng(0).random((2, 11, 11))
    game[:, 0, 0] = 9, -1e12
    game[0, 1, 1] = 99
    game[1, 1, 1] = -1
    with pytest.raises(ValueError, match="smaller penalty"):
        correlated_equilibrium(game)
