"""What play does in the long run, and what the rules leave out of it."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.dynamics._regions import region_weights
from gamelearn.solvers import lemke_howson, pure_nash

_LAST_PERIODS = 20
_SETTLED_SHARE = 0.8  # a run has settled if it spends this share of its last periods in one region
_SWING = -0.25  # the autocorrelation of a cycle at half its length; noise alone gives about 0
_LONGEST_LAG = 15
_TIE = 1e-9  # of the payoff range


def has_resting_place(game: Array, *, must_agree: bool) -> bool:
    """Say whether there is a pure equilibrium; one on the diagonal, if all ``must_agree``."""
    is_nash = pure_nash(game[None])[0]
    return bool((is_nash.diagonal() if must_agree else is_nash).any())


def has_settled(sides: Sequence[Array]) -> Array:
    """Mark the runs in which every population keeps to one action's region."""
    is_settled = np.ones(len(sides[0]), dtype=bool)
    for runs in sides:
        last = runs[:, -_LAST_PERIODS:]
        n_runs, n_periods, n_actions = last.shape
        regions = region_weights(last.reshape(-1, n_actions)).reshape(n_runs, n_periods, -1)
        time_spent = regions[:, :, :n_actions].mean(axis=1)  # the central region does not count
        is_settled &= time_spent.max(axis=1) >= _SETTLED_SHARE
    return is_settled


def is_cycling(sides: Sequence[Array]) -> bool:
    """Say whether a high share of an action foretells a low one, some periods later."""
    counts = np.concatenate(sides, axis=2)
    swings = counts - counts.mean(axis=1, keepdims=True)
    n_periods = swings.shape[1]

    def covariance(lag: int) -> float:
        later, earlier = swings[:, lag:], swings[:, : n_periods - lag]
        return np.einsum("rta,rta->", later, earlier) / later.size

    limit = _SWING * covariance(0)
    return any(covariance(lag) < limit for lag in range(1, min(_LONGEST_LAG, n_periods // 2)))


def rewards_reciprocity(game: Array) -> bool:
    """Say whether partners could both gain on an equilibrium, or would want to take turns."""
    cells = game.reshape(2, -1).T  # the two payoffs of each cell
    is_nash = pure_nash(game[None])[0].ravel()
    if is_nash.any():
        equilibria = cells[is_nash]
    else:
        row, col = lemke_howson(game)
        expected = np.asarray(row, dtype=float) @ game @ np.asarray(col, dtype=float)
        equilibria = expected[None]
    margin = _TIE * np.ptp(game)
    for payoffs in np.unique(equilibria, axis=0):
        if (cells[~is_nash] > payoffs + margin).all(axis=1).any():
            return True
    best = equilibria.max(axis=0)
    suits_both = (equilibria >= best - margin).all(axis=1)
    return not suits_both.any() or _do_turns_beat(cells, best + margin)


def _do_turns_beat(cells: Array, payoffs: Array) -> bool:
    """Say whether two cells, played in turn, give both players more than ``payoffs``."""
    best_for_row_first = cells[np.argsort(-cells[:, 0])]
    row_gains, col_gains = (best_for_row_first - payoffs).T
    # The cells that make up for one cell's loss to the row player come first in this order.
    n_making_up = np.searchsorted(-row_gains, row_gains)
    best_col_gains = np.concatenate([[-np.inf], np.maximum.accumulate(col_gains)])
    return bool((col_gains + best_col_gains[n_making_up] > 0).any())
