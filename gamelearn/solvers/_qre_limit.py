"""The equilibrium to which a branch of logit equilibria tends."""

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.typing import Array
from gamelearn.games import unit_payoffs
from gamelearn.solvers._checks import MAX_PRECISION
from gamelearn.solvers._qre import logit_qre
from gamelearn.solvers._replies import BestReplies, regret
from gamelearn.solvers._tracing_kernel import Places

_PRECISIONS = 1e3, 1e4, 1e5, MAX_PRECISION / 2  # per payoff range; the lower come sooner
_SMALLEST_SHARES = 1e-3, 1e-5, 1e-8  # of an action that is taken to be played in the limit
_MAX_REGRET = 1e-11  # as a share of the payoff range
_LOOK_BACK = 10  # the end of a branch is compared with the place at a tenth of its precision
_TIED_POWER = 0.8  # of the precision; a worse action's log falls with the power 1
_LARGEST_FALLS = 0.2, 0.02, 1.0  # of a played action's log over that stretch, tried in turn
_FARTHEST_LIMIT = 0.02  # from the last place, in any probability


def limit_equilibrium(game: Array) -> tuple[Array, Array] | None:
    """Return one equilibrium of a large game, which has been checked against the payoffs, or None.

    The branch is short in auctions and contests, where pivoting takes exponentially long.
    """
    scaled = unit_payoffs(game[None])[0]
    row_payoffs, col_payoffs = scaled[0], scaled[1].T
    for precision in _PRECISIONS:
        try:
            near_row, near_col = logit_qre(scaled, precision)
        except ArithmeticError:
            return None
        for smallest in _SMALLEST_SHARES:
            rows, cols = near_row > smallest, near_col > smallest
            row = _equalising(col_payoffs[cols], near_row, rows)
            col = _equalising(row_payoffs[rows], near_col, cols)
            if regret(scaled, row, col).max() < _MAX_REGRET:
                return row, col
    return None


def limit_of(game: Array, places: Places) -> tuple[Array, Array] | None:
    """Read the limit off the end of a branch, or return None if it has not settled.

    As the precision grows, an action that is played in the limit keeps its probability. The log of
    a worse action's falls in proportion, and that of an action which comes to tie more slowly.
    """
    last = places.point[-1]
    earlier = _point_to_compare(places)
    if earlier is None:
        return None
    of_rows, of_cols = slice(game.shape[1]), slice(game.shape[1], None)
    logs, earlier_logs = last[:-1], earlier[:-1]
    growth = (1 - logs) / (1 - earlier_logs)  # the 1 keeps a log near 0 from seeming to grow
    is_tied = np.log(growth) / np.log(last[-1] / earlier[-1]) < _TIED_POWER
    near = np.exp(logs)
    row_payoffs, col_payoffs = game[0], game[1].T
    for fall in _LARGEST_FALLS:
        is_played = earlier_logs - logs < fall
        if not (is_played[of_rows].any() and is_played[of_cols].any()):
            continue
        row = _equalising(col_payoffs[is_tied[of_cols]], near[of_rows], is_played[of_rows])
        col = _equalising(row_payoffs[is_tied[of_rows]], near[of_cols], is_played[of_cols])
        is_near = np.abs(np.concatenate([row, col]) - near).max() < _FARTHEST_LIMIT
        if not is_near:
            continue
        if _is_best_reply(row_payoffs, row, col) and _is_best_reply(col_payoffs, col, row):
            return row, col
    return None


def _point_to_compare(places: Places) -> Array | None:
    """Look back from the end for a much lower precision, but not past a turn."""
    precision = places.point[:, -1]
    is_turning_or_falling = places.is_turn | (places.heading[:, -1] <= 0)
    lower = np.flatnonzero((precision > 0) & (precision < precision[-1] / _LOOK_BACK))
    if not lower.size or is_turning_or_falling[lower[-1] :].any():
        return None
    return places.point[lower[-1]]


def _is_best_reply(payoffs: Array, strategy: Array, belief: Array) -> bool:
    (is_best,) = BestReplies(payoffs[None]).against(belief[None])
    return bool(is_best[strategy > 0].all())


def _equalising(payoffs: Array, near: Array, is_played: Array) -> Array:
    """Return the mixture of the played columns, closest to ``near``, at which all rows tie."""
    if is_played.sum() == 1:
        return is_played.astype(float)
    played = payoffs[:, is_played]
    equations = np.vstack([played[1:] - played[:1], np.ones(is_played.sum())])
    equations = over_largest(equations, axis=1)
    misses = equations @ near[is_played]
    misses[-1] -= 1
    mixture = np.zeros(len(near))
    mixture[is_played] = near[is_played] - np.linalg.lstsq(equations, misses)[0]
    mixture[mixture < _MAX_REGRET] = 0
    return mixture / mixture.sum()
