"""Actions that the payoffs cannot tell apart, whatever their order.

Actions are numbered rows first, and then columns. They start in one class, which is split until
all actions of a class earn the same against each class. In a symmetric game, each row then shares
a class with its column, wherever that stands. Classes are numbered by their payoffs alone.
"""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import unit_payoffs

_SAME_PAYOFF = 1e-6  # of the payoff range; it allows for the rounding of float32
_SLANT, _TWIST = 0.3719, 0.6113  # any numbers that are in no simple ratio


def joint_matrix(games: Array) -> Array:
    """Return matrices that, times both strategies end to end, give each action's payoff."""
    n_games, _, n_rows, n_cols = games.shape
    joint = np.zeros((n_games, n_rows + n_cols, n_rows + n_cols))
    joint[:, :n_rows, n_rows:] = games[:, 0]
    joint[:, n_rows:, :n_rows] = games[:, 1].mT
    return joint


def action_classes(games: Array) -> Array:
    """Class the actions that meet the same pairs of payoffs, in whatever unit each player's are."""
    row_payoffs, col_payoffs = unit_payoffs(games).swapaxes(0, 1)
    marks = _mark(row_payoffs, col_payoffs), _mark(col_payoffs, row_payoffs)
    return equal_earners(np.stack(marks, axis=1), _SAME_PAYOFF)


def _mark(payoffs: Array, opponents_payoffs: Array) -> Array:
    """Turn each pair of payoffs into one number, so that sums agree only where the pairs do.

    That holds because the function is curved in no special way.
    """
    return np.exp(payoffs + _SLANT * opponents_payoffs + _TWIST * payoffs * opponents_payoffs)


def equal_earners(games: Array, tolerance: float, coarsest: Array | None = None) -> Array:
    """Class the actions that earn the same against any play that treats a class's actions alike.

    Rows share classes with columns only if every class then has as many of each. Actions that
    ``coarsest`` classes apart stay apart.
    """
    n_games, _, n_rows, n_cols = games.shape
    joint = joint_matrix(games)
    if coarsest is None:
        coarsest = np.zeros((n_games, n_rows + n_cols), dtype=int)
    classes = _refined(joint, coarsest, tolerance)
    lopsided = ~is_mirrored(classes, n_rows)
    by_side = classes[lopsided]
    by_side[:, n_rows:] += n_rows + n_cols
    classes[lopsided] = _refined(joint[lopsided], by_side, tolerance)
    return classes


def is_mirrored(classes: Array, n_rows: int) -> Array:
    """Mark the games whose rows and columns fall into the same classes."""
    rows, cols = np.sort(classes[:, :n_rows]), np.sort(classes[:, n_rows:])
    if rows.shape != cols.shape:
        return np.zeros(len(classes), dtype=bool)
    return (rows == cols).all(axis=1)


def class_means(classes: Array) -> Array:
    """Return symmetric matrices that give each action the mean of its class."""
    are_alike = classes[..., :, None] == classes[..., None, :]
    return are_alike / are_alike.sum(axis=-1, keepdims=True)


def _refined(joint: Array, classes: Array, tolerance: float) -> Array:
    """Split classes by their payoffs against a play with an unrelated weight on each class."""
    n_actions = classes.shape[1]
    weights = np.random.default_rng(0).uniform(1, 2, 2 * n_actions) / n_actions
    classes = classes.copy()
    live = np.arange(len(classes))
    while live.size:
        old = classes[live]
        payoffs = np.einsum("gij,gj->gi", joint[live], weights[old])
        order = np.lexsort((payoffs, old))
        is_new_class = np.diff(np.take_along_axis(old, order, axis=1)) > 0
        is_new_payoff = np.diff(np.take_along_axis(payoffs, order, axis=1)) > tolerance
        ranks = np.zeros_like(old)
        ranks[:, 1:] = (is_new_class | is_new_payoff).cumsum(axis=1)
        classes[live[:, None], order] = ranks
        was_split = (is_new_payoff & ~is_new_class).any(axis=1)
        live = live[was_split & (ranks[:, -1] < n_actions - 1)]
    return classes
