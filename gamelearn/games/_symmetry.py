"""Whether both players see a game alike."""

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._transform import unit_payoffs, with_both_players
from gamelearn.games._validation import as_batch

_SAME_PAYOFF = 1e-9  # relative; it allows for the rounding of another unit


def is_symmetric(games: GamesLike, *, any_unit: bool = False) -> Array:
    """Say whether the column player's payoffs are the transpose of the row player's.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or one game
    any_unit : bool, default=False
        Let each player's payoffs have their own unit and zero. Equilibria do not depend on those,
        but people respond to the stakes.

    Returns
    -------
    is_symmetric : ndarray of bool of shape (n_games,), or one truth value

    Examples
    --------
    >>> doubled = [[4, 0], [3, 2]], [[8, 6], [0, 4]]
    >>> bool(is_symmetric(doubled)), bool(is_symmetric(doubled, any_unit=True))
    (False, True)
    """
    batch, is_single = as_batch(with_both_players(games))
    is_alike = np.zeros(len(batch), dtype=bool)
    if batch.shape[2] == batch.shape[3]:
        is_alike = _rank_alike(batch[:, 0], batch[:, 1].mT) & _are_proportional(batch)
    if not any_unit:
        is_alike &= _have_one_range(batch)
    return is_alike[0] if is_single else is_alike


def _rank_alike(first: Array, second: Array) -> Array:
    """Mark the pairs of matrices that put their cells in one order, with the same ties."""
    first, second = first.reshape(len(first), -1), second.reshape(len(second), -1)
    order = first.argsort(axis=1)
    # The differences of halves cannot overflow.
    first_steps = np.diff(np.take_along_axis(first / 2, order, axis=1))
    second_steps = np.diff(np.take_along_axis(second / 2, order, axis=1))
    return (np.sign(first_steps) == np.sign(second_steps)).all(axis=1)


def _are_proportional(batch: Array) -> Array:
    # Payoffs are measured from the lowest and from the highest, since a huge one would hide all
    # differences among those far from it.
    are_close = np.ones(len(batch), dtype=bool)
    for sign in 1, -1:
        row_payoffs, col_payoffs = unit_payoffs(sign * batch).swapaxes(0, 1)
        cells = np.isclose(row_payoffs, col_payoffs.mT, rtol=_SAME_PAYOFF, atol=0)
        are_close &= cells.all(axis=(1, 2))
    return are_close


def _have_one_range(batch: Array) -> Array:
    """Mark the games whose players have the same lowest and the same highest payoff."""
    lowest, highest = batch.min(axis=(2, 3)) / 2, batch.max(axis=(2, 3)) / 2
    gap = np.maximum(np.ptp(lowest, axis=1), np.ptp(highest, axis=1))
    return gap <= _SAME_PAYOFF * (highest - lowest)[:, 0]
