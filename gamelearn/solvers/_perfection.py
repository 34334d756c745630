"""Trembling-hand perfection.

With two players, an equilibrium is perfect just if no mixture weakly dominates either strategy
(van Damme 1991). That depends only on the actions which the strategy plays.
"""

from itertools import groupby

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import to_integers
from gamelearn.solvers._mixed_dominance import is_first_row_dominated
from gamelearn.solvers._replies import action_values, clear_margin, is_best

_TREMBLES = 0.0, 1e-4, 1.0  # each is tried as a quick proof; none needs to succeed
_SETS_PER_CALL = 2**14


def are_undominated(payoffs: Array, game: Array, is_played: Array, belief: Array) -> Array:
    """Say of each set of rows whether its mixtures are undominated. The answer is exact.

    ``payoffs`` holds one player's matrices. Line ``i`` of ``is_played`` marks some rows of matrix
    ``game[i]``, which are best replies to ``belief[i]``.
    """
    undominated = belief.min(axis=1) > 0  # such a belief is its own tremble
    for start in range(0, len(game), _SETS_PER_CALL):
        block = slice(start, start + _SETS_PER_CALL)
        floats = payoffs[game[block]].astype(np.float64)
        undominated[block] |= _is_sole_best_reply(floats, is_played[block], belief[block])

    for matrix, lines in groupby(np.flatnonzero(~undominated), key=lambda line: game[line]):
        integers = to_integers(payoffs[matrix])
        verdicts: dict[bytes, bool] = {}  # many equilibria of a game play the same rows
        for line in lines:
            rows = is_played[line].tobytes()
            if rows not in verdicts:
                verdicts[rows] = not _is_mixture_dominated(integers, is_played[line])
            undominated[line] = verdicts[rows]
    return undominated


def _is_sole_best_reply(payoffs: Array, is_played: Array, belief: Array) -> Array:
    """Mark the pure strategies that clearly beat all others, against some trembling belief."""
    margin = clear_margin(payoffs)
    is_sole_best = np.zeros(len(payoffs), dtype=bool)
    for tremble in _TREMBLES:
        values = action_values(payoffs, (1 - tremble) * belief + tremble / belief.shape[1])
        is_sole_best |= (is_best(values, margin) == is_played).all(axis=1)
    return is_sole_best & (is_played.sum(axis=1) == 1)


def _is_mixture_dominated(integers: Array, rows: Array) -> bool:
    # Both are multiplied by the number of rows in the mixture, so that they stay whole.
    even_mixture = integers[rows].sum(axis=0)
    rivals = integers * int(rows.sum())
    return is_first_row_dominated(np.vstack([even_mixture, rivals]), weak=True)
