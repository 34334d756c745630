"""Logit quantal response equilibria at given precisions, on the principal branch."""

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import GroupGame, as_batch
from gamelearn.solvers._checks import check_levels, check_reach
from gamelearn.solvers._group_qre import SymmetricBranch
from gamelearn.solvers._qre_kernel import (
    STUCK,
    WORK_PER_CALL,
    advance,
    start_at,
    work_of_correction,
)
from gamelearn.solvers._symmetry import class_means, equal_earners, joint_matrix

_SAME_PAYOFF = 1e-12  # of the payoff range
CELLS_PER_BLOCK = 1_000_000
_USUAL_TRIES = 30  # steps that are tried along one branch


def logit_qre(games: GamesLike, precision: ArrayLike) -> tuple[Array, Array]:
    """Return the logit quantal response equilibrium (McKelvey and Palfrey, 1995).

    Each player picks an action with probability proportional to ``exp(precision * payoff)``.
    The principal branch starts from uniform play at precision 0, and is followed through
    its turning points and straight through bifurcations. Where it passes a precision more than
    once, the first passage is returned. A symmetric game has a symmetric answer.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or a GroupGame
        In a group, ``row`` and ``col`` are both the mix that everyone plays.
    precision : float or array-like of shape (n_precisions,)
        In the inverse of the payoffs' unit; at most a million over the payoff range.

    Returns
    -------
    row : ndarray of shape (n_games, n_rows) or (n_games, n_precisions, n_rows)
    col : ndarray of shape (n_games, n_cols) or (n_games, n_precisions, n_cols)

    Raises
    ------
    ArithmeticError
        If floats cannot follow the branch that far. That happens in rare games with ties, at
        precisions above 10,000 over the payoff range.

    Examples
    --------
    >>> row, col = logit_qre(([[9, 0], [0, 1]], [[0, 1], [1, 0]]), [0, 2, 1000])
    >>> row.round(2)
    array([[0.5 , 0.5 ],
           [0.86, 0.14],
           [0.5 , 0.5 ]])
    """
    wanted = check_levels(precision, "precision")
    if isinstance(games, GroupGame) and games.n_players > 2:
        mix = SymmetricBranch(games).at(wanted)
        return mix, mix.copy()
    batch, is_single = as_batch(games)
    n_games, _, n_rows, n_cols = batch.shape
    levels, level_of = np.unique(wanted, return_inverse=True)
    shifted = batch - batch.min(axis=(2, 3), keepdims=True)
    span = shifted.max(axis=(1, 2, 3))
    check_reach(span.max() * levels[-1])

    n_actions = n_rows + n_cols
    proba = np.empty((n_games, len(levels), n_actions))
    games_per_block = max(1, CELLS_PER_BLOCK // n_actions**2)
    for start in range(0, n_games, games_per_block):
        block = slice(start, start + games_per_block)
        payoffs, places = unlabelled(over_largest(shifted[block], axis=(1, 2, 3)))
        followed = _follow_all(payoffs, n_rows, np.outer(span[block], levels))
        proba[block] = np.take_along_axis(followed, places[:, None, :], axis=2)
    proba = proba[:, level_of.reshape(wanted.shape)]
    if is_single:
        proba = proba[0]
    return proba[..., :n_rows], proba[..., n_rows:]


def unlabelled(games: Array) -> tuple[Array, Array]:
    """Return joint matrices in which the actions' order cannot decide where rounding leads.

    They have the same principal branch as the games. The second array holds each action's place.
    """
    n_games, _, n_rows, n_cols = games.shape
    # What an action of the opponent adds to all of a player's payoffs changes no reply.
    row_gains = games[:, 0] - games[:, 0].mean(axis=1, keepdims=True)
    col_gains = games[:, 1] - games[:, 1].mean(axis=2, keepdims=True)
    classes = equal_earners(np.stack([row_gains, col_gains], axis=1), _SAME_PAYOFF)

    order = np.hstack([classes[:, :n_rows].argsort(), n_rows + classes[:, n_rows:].argsort()])
    game = np.arange(n_games)[:, None, None]
    payoffs = joint_matrix(games)[game, order[:, :, None], order[:, None, :]]
    classes = np.take_along_axis(classes, order, axis=1)

    # Alike actions are played alike all along the principal branch. Replying to their mean play
    # leaves that branch as it is, and removes those that would break the symmetry.
    n_classes = classes.max(axis=1) + 1
    has_alike = n_classes < n_rows + n_cols
    payoffs[has_alike] @= class_means(classes[has_alike])
    return payoffs, order.argsort()


def uniform_point(n_rows: int, n_cols: int) -> Array:
    """Return the start of the principal branch."""
    return np.r_[np.full(n_rows, -np.log(n_rows)), np.full(n_cols, -np.log(n_cols)), 0]


def _follow_all(payoffs: Array, n_rows: int, precisions: Array) -> Array:
    """Return the probabilities, of shape (n_games, n_precisions, n_actions)."""
    n_games, n_actions, _ = payoffs.shape
    n_precisions = precisions.shape[1]
    progress = start_at(uniform_point(n_rows, n_actions - n_rows), n_games, n_precisions)
    usual_work = n_games * (_USUAL_TRIES + n_precisions) * work_of_correction(n_actions + 1)
    max_work = min(usual_work, WORK_PER_CALL)
    game = 0
    while game < n_games:
        game = advance.for_work(max_work)(payoffs, n_rows, precisions, progress, game, max_work)
        if game == STUCK:
            raise ArithmeticError(
                "The branch of a game could not be followed to this precision. Ask for a lower "
                "one, or use principal_branch for the limit."
            )
    return np.exp(progress.logs)
