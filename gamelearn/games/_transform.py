"""Other views of the same games."""

from itertools import permutations

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._validation import (
    as_batch,
    as_exact_batch,
    check_game,
    comparable,
    payoff_array,
)


def swap_players(games: GamesLike) -> Array:
    """Return the games as the column player sees them.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)

    Returns
    -------
    swapped : ndarray of shape (n_games, 2, n_cols, n_rows)
        Floats, unless those would merge payoffs that differ.

    Examples
    --------
    >>> swap_players(([[1, 2]], [[3, 4]])).tolist()
    [[[3.0], [4.0]], [[1.0], [2.0]]]
    """
    batch, exact, is_single = as_exact_batch(games)
    swapped = comparable(exact, batch)[:, ::-1].swapaxes(2, 3).copy(order="K")
    return swapped[0] if is_single else swapped


def normalize(games: GamesLike) -> Array:
    """Divide each game by its largest absolute payoff, as Spiliopoulos (2008) does.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)

    Returns
    -------
    normalized : ndarray of the same shape
        Payoffs in [-1, 1]. A game of zeros stays as it is.

    Examples
    --------
    >>> normalize(([[10, -40]], [[20, 0]])).tolist()
    [[[0.25, -1.0]], [[0.5, 0.0]]]
    """
    batch, is_single = as_batch(games)
    scaled = over_largest(batch, axis=(1, 2, 3))
    return scaled[0] if is_single else scaled


def make_symmetric(matrix: GamesLike) -> Array:
    """Build symmetric games from the row player's payoffs.

    Parameters
    ----------
    matrix : array-like of shape (n, n) or (n_games, n, n)

    Returns
    -------
    games : ndarray of shape (2, n, n) or (n_games, 2, n, n)

    Examples
    --------
    >>> make_symmetric([[4, 0], [3, 2]])[1].tolist()
    [[4, 3], [0, 2]]
    """
    matrix = np.asarray(matrix)
    if matrix.ndim not in (2, 3) or matrix.shape[-1] != matrix.shape[-2]:
        raise ValueError(f"A symmetric game needs a square matrix; got shape {matrix.shape}.")
    return np.stack([matrix, matrix.swapaxes(-1, -2)], axis=-3)


def unit_payoffs(games: Array) -> Array:
    """Rescale each player's payoffs to run from 0 to 1. Constant payoffs become 0."""
    shifted = games / 2 - games.min(axis=(2, 3), keepdims=True) / 2  # halves cannot overflow
    return over_largest(shifted, axis=(2, 3))


def action_orders(n_actions: int) -> Array:
    """Return every order of a player's actions, one to a row."""
    return np.array(list(permutations(range(n_actions))))


def relabellings(n_rows: int, n_cols: int) -> Array:
    """Return the places in a flat game, by order of the rows and by order of the columns."""
    places = np.arange(2 * n_rows * n_cols).reshape(2, n_rows, n_cols)
    rows = action_orders(n_rows)[:, None, :, None]
    cols = action_orders(n_cols)[None, :, None, :]
    by_player = [of_player[rows, cols] for of_player in places]
    return np.stack(by_player, axis=2).reshape(len(rows), -1, places.size)


def with_both_players(games: GamesLike) -> Array:
    """Take a lone square matrix for a symmetric game, and leave all else as it is."""
    array = payoff_array(games)
    return make_symmetric(array) if array.ndim == 2 else array


def as_game(game: GamesLike) -> Array:
    """Check one game; a lone square matrix stands for a symmetric one."""
    return check_game(with_both_players(game))
