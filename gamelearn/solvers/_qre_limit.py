"""One equilibrium of a large game, as the limit of its quantal response equilibria.

Their branch is smooth and short in auctions and contests, where pivoting takes exponentially long.
"""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import unit_payoffs
from gamelearn.solvers._qre import MAX_PRECISION, logit_qre
from gamelearn.solvers._replies import regret

_PRECISIONS = 1e3, 1e4, 1e5, MAX_PRECISION / 2  # per payoff range; the lower come sooner
_SMALLEST_SHARES = 1e-3, 1e-5, 1e-8  # of an action that is taken to be played in the limit
_MAX_REGRET = 1e-11  # as a share of the payoff range


def limit_equilibrium(game: Array) -> tuple[Array, Array] | None:
    """Return an equilibrium that has been checked against the payoffs, or None."""
    own, other = unit_payoffs(game[None])[0]
    for precision in _PRECISIONS:
        try:
            near_row, near_col = logit_qre((own, other), precision)
        except ArithmeticError:
            return None
        for smallest in _SMALLEST_SHARES:
            rows, cols = near_row > smallest, near_col > smallest
            row = _equalising(other.T[cols], near_row, rows)
            col = _equalising(own[rows], near_col, cols)
            if regret((own, other), row, col).max() < _MAX_REGRET:
                return row, col
    return None


def _equalising(payoffs: Array, near: Array, is_played: Array) -> Array:
    """Return the mixture of the played columns, closest to ``near``, at which all rows tie."""
    played = payoffs[:, is_played]
    equations = np.vstack([played[1:] - played[:1], np.ones(is_played.sum())])
    misses = equations @ near[is_played]
    misses[-1] -= 1
    mixture = np.zeros(len(near))
    mixture[is_played] = near[is_played] - np.linalg.lstsq(equations, misses)[0]
    mixture[mixture < _MAX_REGRET] = 0
    return mixture / mixture.sum()
