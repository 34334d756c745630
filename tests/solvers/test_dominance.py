import numpy as np
import pytest
from helpers import integer_games
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from gamelearn.solvers import (
    dominant_actions,
    dominated_actions,
    iterated_dominance,
    nash_equilibria,
    pure_nash,
)


def beats(a, b, weak):
    return (a >= b).all() and (a > b).any() if weak else (a > b).all()


def by_linear_programming(payoffs, row, weak):
    gains, (m, n) = payoffs - payoffs[row], payoffs.shape
    objective = np.r_[-gains.sum(axis=1), 0] if weak else np.r_[np.zeros(m), -1]
    best = linprog(objective, np.c_[-gains.T, np.ones(n)], np.zeros(n), [[1] * m + [0]], [1])
    return -best.fun > 1e-9


@given(integer_games(largest=5), st.booleans())
def test_matches_the_definitions(game, weak):
    own = game[0]
    wins = np.array([[beats(a, b, weak) for b in own] for a in own])
    assert dominated_actions(game, weak=weak).tolist() == wins.any(axis=0).tolist()
    assert dominant_actions(game, weak=weak).tolist() == (wins.sum(axis=1) == len(own) - 1).tolist()
    expected = [by_linear_programming(own, row, weak) for row in range(len(own))]
    assert dominated_actions(game, weak=weak, mixed=True).tolist() == expected
    assert dominated_actions(game / 10, weak=weak, mixed=True).tolist() == expected


@pytest.mark.parametrize("weak", [False, True])
@pytest.mark.parametrize("mixed", [False, True])
def test_elimination_in_a_batch_matches_cutting_each_game_down(weak, mixed):
    games = np.random.default_rng(0).integers(0, 6, (150, 2, 4, 3))
    found = iterated_dominance(games, weak=weak, mixed=mixed)
    for index, game in enumerate(games):
        rows, cols = np.arange(4), np.arange(3)
        n_rounds = 0
        while True:
            cut = game[:, rows][:, :, cols]
            lost_rows = dominated_actions(cut, weak=weak, mixed=mixed)
            lost_cols = dominated_actions(cut[::-1].mT, weak=weak, mixed=mixed)
            if not (lost_rows.any() or lost_cols.any()):
                break
            rows, cols = rows[~lost_rows], cols[~lost_cols]
            n_rounds += 1
        np.testing.assert_array_equal(np.flatnonzero(found.rows[index]), rows)
        np.testing.assert_array_equal(np.flatnonzero(found.cols[index]), cols)
        assert found.n_rounds[index] == n_rounds


@given(integer_games())
def test_strict_elimination_keeps_every_equilibrium(game):
    rows, cols, _ = iterated_dominance(game, mixed=True)
    found = nash_equilibria(game)
    assert not found.row[:, ~rows].any()
    assert not found.col[:, ~cols].any()


def test_strict_and_tolerant_pure_equilibria():
    game = [[[1, 0], [1, 100]], [[1, 0], [0, 1]]]
    assert pure_nash(game).tolist() == [[True, False], [False, True]]
    assert pure_nash(game, strict=True).tolist() == [[False, False], [False, True]]
    near = [[[99, 0], [100, 1]], [[1, 0], [0, 1]]]
    assert [pure_nash(near, tol=tol)[0, 0] for tol in (0, 0.02)] == [False, True]
