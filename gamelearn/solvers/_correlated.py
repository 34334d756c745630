"""The best correlated equilibrium, by linear programming."""

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, settle, shape_name
from gamelearn.solvers._correlated_program import MAX_TIED_CELLS, solve_programs
from gamelearn.solvers._dominance import iterated_dominance
from gamelearn.solvers._lemke_howson import lemke_howson
from gamelearn.solvers._replies import is_best, pure_nash

MAX_COEFFICIENTS = 64 * 64 * 128  # cells times actions, as in a 64x64 game
_COEFFICIENTS_PER_CALL = 10_000  # small games share a call, whose overhead is most of their cost
_WEIGHTS = {"total": (1, 1), "row": (1, 0), "col": (0, 1)}


def correlated_equilibrium(games: GamesLike, objective: str | ArrayLike = "total") -> Array:
    """Find the best correlated equilibrium (Aumann 1974) of each game.

    A device draws a cell, and tells each player only their own action. In equilibrium, neither
    gains by doing otherwise. Of several that are equally good, the most even is returned: the one
    with the least sum of squared chances. So the order of the actions does not matter, unless the
    tie spans over 400 cells or a huge penalty, when any one of the best is returned.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        Up to 64x64, 10x224 or 2x511. A large game whose equilibria mix most of its actions takes
        minutes. Beyond 36 cells, no difference in payoffs may be 20,000 times the usual one.
    objective : {"total", "row", "col"} or array-like, default="total"
        What to maximise in expectation: both payoffs added up, one player's, or a value for each
        cell, of shape (n_rows, n_cols) or (n_games, n_rows, n_cols). Negate it to find the worst.

    Returns
    -------
    proba : ndarray of shape (n_games, n_rows, n_cols)
        The chance of each cell.

    Examples
    --------
    >>> chicken = [[6, 2], [7, 0]], [[6, 7], [2, 0]]
    >>> correlated_equilibrium(chicken).round(3)
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """
    batch, is_single = as_batch(games)
    _, _, n_rows, n_cols = batch.shape
    n_coefficients = n_rows * n_cols * (n_rows + n_cols)
    if n_coefficients > MAX_COEFFICIENTS:
        raise ValueError(
            f"A game of {shape_name((n_rows, n_cols))} is too large for a correlated equilibrium; "
            "the limit is 64x64, 10x224 or 2x511."
        )
    values = _cell_values(batch, objective)

    # A cell that beats all others, and is an equilibrium, needs no program.
    is_top = is_best(values.reshape(len(batch), -1)).reshape(values.shape)
    proba = (is_top & pure_nash(batch)).astype(np.float64)
    is_solved = (is_top.sum(axis=(1, 2)) == 1) & proba.any(axis=(1, 2))
    if n_rows * n_cols > MAX_TIED_CELLS:
        # If all cells tie, as in a zero-sum game, any equilibrium will do, and programs are slow.
        for game in np.flatnonzero(is_top.all(axis=(1, 2))):
            proba[game] = np.outer(*lemke_howson(batch[game]))
            is_solved[game] = True

    left = np.flatnonzero(~is_solved)
    games_per_call = max(1, _COEFFICIENTS_PER_CALL // n_coefficients)
    for start in range(0, len(left), games_per_call):
        block = left[start : start + games_per_call]
        rows, cols, _ = iterated_dominance(batch[block])  # no device recommends any other action
        is_open = rows[:, :, None] & cols[:, None]
        proba[block] = solve_programs(batch[block], values[block], is_open)
    return proba[0] if is_single else proba


def _cell_values(batch: Array, objective: str | ArrayLike) -> Array:
    """Return the objective of each game, with values that differ only by rounding made equal."""
    shape = batch[:, 0].shape
    if isinstance(objective, str):
        check_option(objective, "objective", _WEIGHTS)
        row_weight, col_weight = _WEIGHTS[objective]
        return settle(row_weight * batch[:, 0] / 2 + col_weight * batch[:, 1] / 2)
    values = np.asarray(objective, dtype=np.float64)
    if values.shape not in (shape, shape[1:]):
        raise ValueError(
            f"objective must have a value for each cell, in shape {shape[1:]} or {shape}; got "
            f"shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("objective must be finite; got NaN or infinity.")
    return np.broadcast_to(settle(values), shape)
