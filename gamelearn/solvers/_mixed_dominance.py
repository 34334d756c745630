"""Dominance by mixed strategies."""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import to_integers
from gamelearn.solvers._float_pivoting import SOLVED, follow_in_floats
from gamelearn.solvers._replies import action_values, clear_margin, is_best
from gamelearn.solvers._tableau import is_improvable


def dominated_by_mixture(
    payoffs: Array, exact: Array, rows: Array, cols: Array, *, weak: bool
) -> Array:
    """Mark the ``rows`` that a mixture of other ``rows`` dominates on ``cols``."""
    slack = clear_margin(payoffs)
    # A row that is clearly the best reply to some column is safe. So is any row, unless two
    # others are left to mix.
    live = np.where(rows[:, :, None], payoffs, -np.inf)
    near_best = is_best(live, slack[:, :, None])
    sole_best = near_best & (near_best.sum(axis=1, keepdims=True) == 1) & cols[:, None]
    suspects = rows & ~sole_best.any(axis=2) & (rows.sum(axis=1, keepdims=True) > 2)

    dominated = np.zeros_like(rows)
    games = np.flatnonzero(suspects.any(axis=1))
    # Games that keep the same rows and columns are judged together.
    patterns, pattern_of = np.unique(np.hstack([rows, cols])[games], axis=0, return_inverse=True)
    for index, pattern in enumerate(patterns):
        kept_rows, kept_cols = map(np.flatnonzero, np.split(pattern, [rows.shape[1]]))
        alike = games[pattern_of.ravel() == index]
        for row in kept_rows:
            chosen = alike[suspects[alike, row]]
            order = np.r_[row, kept_rows[kept_rows != row]]
            cut = np.ix_(chosen, order, kept_cols)
            verdict, is_sure = _first_row_in_floats(payoffs[cut], slack[chosen, 0])
            for unsure in np.flatnonzero(~is_sure):
                integers = to_integers(exact[chosen[unsure]])[np.ix_(order, kept_cols)]
                verdict[unsure] = is_first_row_dominated(integers, weak=weak)
            dominated[chosen, row] = verdict
    return dominated


def _first_row_in_floats(payoffs: Array, slack: Array) -> tuple[Array, Array]:
    """Solve the zero-sum game of gains over the first row: either side's strategy is a proof."""
    gains = payoffs[:, 1:] - payoffs[:, :1]
    mixture, belief, status = follow_in_floats(np.stack([gains, -gains], axis=1))
    dominated = action_values(gains.mT, mixture).min(axis=1) > slack
    best_reply = action_values(gains, belief).max(axis=1) < -slack
    return dominated, (status == SOLVED) & (dominated | best_reply)


def is_first_row_dominated(payoffs: Array, *, weak: bool) -> bool:
    """Ask for weights whose gain over the first row is nowhere negative, and is positive."""
    losses = (payoffs[0] - payoffs[1:]).T
    if weak:
        return is_improvable(-losses.sum(axis=0), losses)
    # One more variable stands for the smallest gain.
    objective = np.array([0] * losses.shape[1] + [1], dtype=object)
    return is_improvable(objective, np.column_stack([losses, np.ones(len(losses), dtype=object)]))
