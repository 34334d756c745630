"""Dominant and dominated actions, and their iterated elimination."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import GroupGame, as_batch, comparable, exact_payoffs, settle
from gamelearn.solvers._mixed_dominance import dominated_by_mixture


class Elimination(NamedTuple):
    """What survives the iterated elimination of dominated actions.

    Attributes
    ----------
    rows : ndarray of bool of shape (n_games, n_rows)
    cols : ndarray of bool of shape (n_games, n_cols)
    n_rounds : ndarray of int of shape (n_games,)
        The number of rounds in which an action was removed.
    """

    rows: Array
    cols: Array
    n_rounds: Array


def dominant_actions(games: GamesLike, *, weak: bool = False) -> Array:
    """Mark the row player's action that dominates all others, where there is one.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or a GroupGame
    weak : bool, default=False
        Ask only that the action is never worse, and sometimes better, than each other one.

    Returns
    -------
    is_dominant : ndarray of bool of shape (n_games, n_rows)

    Examples
    --------
    >>> dominant_actions(([[3, 0], [5, 1]], [[3, 5], [0, 1]]))
    array([False,  True])
    """
    if isinstance(games, GroupGame):
        payoffs, is_single = _table_of(games), True
    else:
        batch, is_single = as_batch(games)
        payoffs = np.asfortranarray(comparable(games, batch)[:, 0])
    is_best = payoffs == payoffs.max(axis=1, keepdims=True)
    is_always_best = is_best.all(axis=2)
    contenders = is_always_best if weak else is_best.any(axis=2)
    dominant = is_always_best & (contenders.sum(axis=1, keepdims=True) == 1)
    return dominant[0] if is_single else dominant


def dominated_actions(games: GamesLike, *, weak: bool = False, mixed: bool = False) -> Array:
    """Mark the row player's dominated actions.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or a GroupGame
    weak : bool, default=False
        Count a rival that is never worse and sometimes better, not only one always better.
    mixed : bool, default=False
        Let mixtures of actions dominate too. The answer is exact.

    Returns
    -------
    is_dominated : ndarray of bool of shape (n_games, n_rows)

    Examples
    --------
    >>> game = [[3, 0], [0, 3], [1, 1]], [[0, 0]] * 3
    >>> dominated_actions(game), dominated_actions(game, mixed=True)
    (array([False, False, False]), array([False, False,  True]))
    """
    if isinstance(games, GroupGame):
        return _dominated_in(_table_of(games), weak=weak, mixed=mixed)
    batch, is_single = as_batch(games)
    exact = exact_payoffs(games, batch)
    rows, cols = _all_actions(batch)
    dominated = _dominated(batch[:, 0], exact[:, 0], rows, cols, weak=weak, mixed=mixed)
    return dominated[0] if is_single else dominated


def iterated_dominance(games: GamesLike, *, weak: bool = False, mixed: bool = False) -> Elimination:
    """Remove dominated actions, round by round, until none is left.

    Each round removes all dominated actions of both players at once. That matters for weak
    dominance, whose outcome depends on the order of removal.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or a GroupGame
    weak, mixed : bool, default=False
        As in :func:`dominated_actions`.

    Returns
    -------
    Elimination

    Examples
    --------
    >>> rows, cols, n_rounds = iterated_dominance(([[2, 2], [1, 1]], [[1, 0], [0, 1]]))
    >>> rows, cols, int(n_rounds)
    (array([ True, False]), array([ True, False]), 2)
    """
    if isinstance(games, GroupGame):
        return _iterated_in_group(games, weak=weak, mixed=mixed)
    batch, is_single = as_batch(games)
    exact = exact_payoffs(games, batch)
    rows, cols = _all_actions(batch)
    n_rounds = np.zeros(len(batch), dtype=int)
    live = np.arange(len(batch))
    find_dominated = partial(_dominated, weak=weak, mixed=mixed)
    while live.size:
        lost_rows = find_dominated(batch[live, 0], exact[live, 0], rows[live], cols[live])
        lost_cols = find_dominated(batch[live, 1].mT, exact[live, 1].mT, cols[live], rows[live])
        rows[live] &= ~lost_rows
        cols[live] &= ~lost_cols
        live = live[lost_rows.any(axis=1) | lost_cols.any(axis=1)]
        n_rounds[live] += 1
    if is_single:
        return Elimination(rows[0], cols[0], n_rounds[0])
    return Elimination(rows, cols, n_rounds)


def _iterated_in_group(game: GroupGame, *, weak: bool, mixed: bool) -> Elimination:
    """An action that goes is gone for all, and with it the outcomes that needed it."""
    is_left = np.ones(len(game.actions), dtype=bool)
    n_rounds = 0
    while True:
        is_lost = _dominated_in(_table_of(game, is_left), weak=weak, mixed=mixed)
        if not is_lost.any():
            return Elimination(is_left, is_left.copy(), np.array(n_rounds)[()])
        is_left[is_left] = ~is_lost
        n_rounds += 1


def _table_of(game: GroupGame, is_left: Array | None = None) -> Array:
    """Return the payoffs of some actions against each other, as a batch of one table."""
    if is_left is None:
        is_left = np.ones(len(game.actions), dtype=bool)
    outcomes = np.flatnonzero(game.outcomes.possible(is_left))
    if game.has_linear_gains:  # then the two extreme outcomes decide every comparison
        outcomes = outcomes[[0, -1]]
    return settle(game.payoffs[0][np.ix_(is_left, outcomes)])[None]


def _dominated_in(table: Array, *, weak: bool, mixed: bool) -> Array:
    rows, cols = _all_actions(table[None])
    return _dominated(table, table, rows, cols, weak=weak, mixed=mixed)[0]


def _all_actions(batch: Array) -> tuple[Array, Array]:
    n_games, _, n_rows, n_cols = batch.shape
    return np.ones((n_games, n_rows), dtype=bool), np.ones((n_games, n_cols), dtype=bool)


def _dominated(
    payoffs: Array, exact: Array, rows: Array, cols: Array, *, weak: bool, mixed: bool
) -> Array:
    """Mark the dominated rows of the games cut down to ``rows`` and ``cols``."""
    # Floats may merge fractions or large integers that differ.
    values = np.asfortranarray(payoffs if exact.dtype.kind == "f" else exact)
    gone = np.asfortranarray(~cols[:, None, :])
    dominated = np.zeros_like(rows)
    for rival in range(payoffs.shape[1]):
        better = values[:, [rival]] > values
        if weak:
            never_worse = ((values[:, [rival]] >= values) | gone).all(axis=2)
            beats = never_worse & (better & ~gone).any(axis=2)
        else:
            beats = (better | gone).all(axis=2)
        dominated |= beats & rows[:, [rival]]
    dominated &= rows
    if mixed:
        dominated |= dominated_by_mixture(payoffs, exact, rows & ~dominated, cols, weak=weak)
    return dominated
