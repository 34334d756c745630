"""What both compiled loops compute for a seat: its view of a game, its target and its error."""

import numpy as np

from gamelearn._utils.compile import inline
from gamelearn._utils.typing import Array
from gamelearn.population._seats import payoff
from gamelearn.population._simd import ONE, ZERO, Pointer, keep_rolled

LOWEST_LOGIT = np.float32(-30)  # keeps products of probabilities clear of slow subnormals


@inline
def write_view(games: Array, t: int, role: int, n_rows: int, n_cols: int, view: Pointer) -> None:
    """Write the flat payoffs of game ``t``, with the one in ``role`` as the row player."""
    for i in range(n_rows):
        for j in range(n_cols):
            keep_rolled()
            view[i * n_cols + j] = payoff(games, t, role, 0, i, j)
            view[(n_rows + i) * n_cols + j] = payoff(games, t, role, 1, i, j)


@inline
def write_target(
    games: Array, t: int, role: int, n_actions: int, other_action: int, target: Pointer
) -> None:
    """Share the target among the best replies to the other's action."""
    best = -np.inf
    for i in range(n_actions):
        keep_rolled()
        best = max(best, payoff(games, t, role, 0, i, other_action))
    n_best = ZERO
    for i in range(n_actions):
        keep_rolled()
        target[i] = ONE if payoff(games, t, role, 0, i, other_action) == best else ZERO
        n_best += target[i]
    if n_best > 1:
        for i in range(n_actions):
            keep_rolled()
            target[i] /= n_best


@inline
def write_errors(
    proba: Pointer, target: Pointer, n_actions: int, exact: bool, factor: float, errors: Pointer
) -> None:
    """Write ``factor`` times ``logit_error``. The errors may overwrite the target."""
    mean_miss = ZERO
    for i in range(n_actions):
        keep_rolled()
        mean_miss += (proba[i] - target[i]) * proba[i]
    for i in range(n_actions):
        keep_rolled()
        miss = proba[i] - target[i]
        slope = miss - mean_miss if exact else miss * (ONE - proba[i])
        errors[i] = factor * proba[i] * slope
