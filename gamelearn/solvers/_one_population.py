"""Games that one population can play among itself."""

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import (
    as_batch,
    exact_payoffs,
    make_symmetric,
    payoff_array,
    shape_name,
    unit_payoffs,
)

_SAME_PAYOFF = 1e-9  # of the payoff range


def are_symmetric(batch: Array) -> Array:
    """Mark the games that both players see alike, in whatever unit each is paid."""
    if batch.shape[2] != batch.shape[3]:
        return np.zeros(len(batch), dtype=bool)
    own, other = unit_payoffs(batch).swapaxes(0, 1)
    return (np.abs(own - other.mT) <= _SAME_PAYOFF).all(axis=(1, 2))


def with_both_players(games: GamesLike) -> GamesLike:
    """Take a lone square matrix for a symmetric game, and leave all else as it is."""
    array = payoff_array(games)
    return make_symmetric(array) if array.ndim == 2 else array


def symmetric_batch(games: GamesLike, advice: str = "") -> tuple[Array, Array, bool]:
    """Return the row player's matrices as floats and exactly, and whether there was one game."""
    games = with_both_players(games)
    batch, is_single = as_batch(games)
    if not (is_symmetric := are_symmetric(batch)).all():
        which = "The game" if is_single else f"Game {is_symmetric.argmin()}"
        raise ValueError(
            f"{which} ({shape_name(batch.shape[2:])}) is not symmetric, so one population cannot "
            "play it: the column player's payoffs must be the transpose of the row player's. "
            f"{advice}".rstrip()
        )
    return batch[:, 0], exact_payoffs(games, batch)[:, 0], is_single
