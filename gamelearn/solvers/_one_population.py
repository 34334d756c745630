"""Games that one population can play among itself."""

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, exact_payoffs, shape_name, unit_payoffs, with_both_players

_SAME_PAYOFF = 1e-9  # relative; it allows for the rounding of another unit


def are_symmetric(batch: Array) -> Array:
    """Mark the games that both players see alike, in whatever unit each is paid."""
    if batch.shape[2] != batch.shape[3]:
        return np.zeros(len(batch), dtype=bool)
    is_symmetric = _rank_alike(batch[:, 0], batch[:, 1].mT)
    # Payoffs are measured from the lowest and from the highest, since a huge one would hide all
    # differences among those far from it.
    for sign in 1, -1:
        row_payoffs, col_payoffs = unit_payoffs(sign * batch).swapaxes(0, 1)
        are_close = np.isclose(row_payoffs, col_payoffs.mT, rtol=_SAME_PAYOFF, atol=0)
        is_symmetric &= are_close.all(axis=(1, 2))
    return is_symmetric


def _rank_alike(first: Array, second: Array) -> Array:
    """Mark the pairs of matrices that put their cells in one order, with the same ties."""
    first, second = first.reshape(len(first), -1), second.reshape(len(second), -1)
    order = first.argsort(axis=1)
    # The differences of halves cannot overflow.
    first_steps = np.diff(np.take_along_axis(first / 2, order, axis=1))
    second_steps = np.diff(np.take_along_axis(second / 2, order, axis=1))
    return (np.sign(first_steps) == np.sign(second_steps)).all(axis=1)


def symmetric_batch(games: GamesLike, advice: str = "") -> tuple[Array, Array, bool]:
    """Return the row player's matrices as floats and exactly, and whether there was one game."""
    games = with_both_players(games)
    batch, is_single = as_batch(games)
    is_symmetric = are_symmetric(batch)
    if not is_symmetric.all():
        which = "The game" if is_single else f"Game {is_symmetric.argmin()}"
        raise ValueError(
            f"{which} ({shape_name(batch.shape[2:])}) is not symmetric, so one population cannot "
            "play it: the column player's payoffs must be the transpose of the row player's. "
            f"{advice}".rstrip()
        )
    return batch[:, 0], exact_payoffs(games, batch)[:, 0], is_single
