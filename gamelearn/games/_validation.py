"""Turning what users pass into checked arrays of games and choices."""

import math
from os import PathLike
from typing import Any

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._exact import to_fractions
from gamelearn.games._group import GroupGame
from gamelearn.games._rounding import DOUBLE, settle

_SHAPES = "(n_games, 2, n_rows, n_cols), or (2, n_rows, n_cols) for one game"
_WHOLE_TOLERANCE = 1e-6  # a count may be this far from a whole number


def check_pair(n_players: int, what: str) -> None:
    """Refuse a larger group, for something that needs the payoff matrix."""
    if n_players > 2:
        raise ValueError(
            f"{what} needs the payoff matrix of two players, and the game is for a group of "
            f"{n_players:,}."
        )


def _unwrap(games: GamesLike) -> Any:
    """Take the payoffs out of our own, Nashpy's, QuantEcon's and pygambit's game objects."""
    is_flat = isinstance(games, np.ndarray) and games.ndim == 1 and games.size > 0
    if is_flat and isinstance(games[0], GroupGame):
        games = list(games)  # an experiment's
    if isinstance(games, list | tuple):
        is_plain = not games or isinstance(games[0], list | tuple | np.ndarray)
        return games if is_plain else [_unwrap(game) for game in games]
    if isinstance(games, GroupGame):
        check_pair(games.n_players, "This")
        return games.payoffs
    if hasattr(games, "fractions"):
        return games.fractions
    if hasattr(games, "payoff_matrices"):  # Nashpy
        return games.payoff_matrices
    if hasattr(games, "payoff_profile_array"):  # QuantEcon
        return np.moveaxis(games.payoff_profile_array, -1, 0)
    if hasattr(games, "to_arrays"):  # pygambit
        return games.to_arrays()
    return games


def payoff_array(games: GamesLike) -> Array:
    """Return the payoffs as an array that keeps their number type."""
    if isinstance(games, str | PathLike):
        raise TypeError(
            f"Got the name {games!r}; read a game with read_table, read_nfg or load_game."
        )
    if hasattr(games, "get_params"):
        raise TypeError(
            f"Got a {type(games).__name__} in place of games. To find the heuristics that a "
            "learner follows, use analysis.extract_rules."
        )
    payoffs = _unwrap(games)
    if hasattr(payoffs, "toarray"):
        raise TypeError("Sparse payoffs are not supported; pass a dense array.")
    try:
        array = np.asarray(payoffs)
    except ValueError:
        raise ValueError(
            f"The payoffs are ragged: their rows, players or games differ in size. Pass {_SHAPES}."
        ) from None
    if array.dtype.kind not in "biufO":
        raise ValueError(f"Payoffs must be real numbers; got values of type {array.dtype}.")
    if isinstance(payoffs, list | tuple):
        has_mixed_types = any(
            getattr(item, "dtype", array.dtype) != array.dtype for item in payoffs
        )
        if has_mixed_types:
            return np.asarray([_ready_to_stack(np.asarray(item)) for item in payoffs])
    return array


def _ready_to_stack(payoffs: Array) -> Array:
    """Prepare a game or a matrix for being cast to the number type of others.

    Floats are settled while their precision is still known, and huge integers are kept exact.
    """
    if payoffs.ndim < 2 or payoffs.size == 0 or payoffs.dtype == object:
        return payoffs
    if payoffs.dtype.kind == "f":
        return settle(payoffs) if np.isfinite(payoffs).all() else payoffs
    is_huge = np.abs(payoffs.astype(float)).max() >= DOUBLE.max_whole
    return payoffs.astype(object) if is_huge else payoffs


def as_batch(
    games: GamesLike, *, flat: bool = False, settle_doubles: bool = True
) -> tuple[Array, bool]:
    """Return :func:`check_games` of the input, and whether that was one game with no batch axis.

    A solver that finds close calls by itself, and settles only those, saves time without
    ``settle_doubles``.
    """
    given, is_single = _with_four_axes(payoff_array(games), flat=flat)
    batch = _finite_doubles(given)
    if given.dtype.kind == "f" and (settle_doubles or given.dtype != np.float64):
        batch = settle(given)
    elif _holds_floats(given):
        batch = _as_fractions(given).astype(np.float64)
    return batch, is_single


def as_exact_batch(games: GamesLike) -> tuple[Array, Array, bool]:
    """Return the batch of :func:`as_batch`, its :func:`exact_payoffs`, and whether it was one game.

    Calling those two in turn would read the input twice, and find its fractions twice.
    """
    given, is_single = _with_four_axes(payoff_array(games), flat=False)
    batch = _finite_doubles(given)
    if given.dtype.kind == "f":
        batch = settle(given)
        return batch, batch, is_single
    if _holds_floats(given):
        fractions = _as_fractions(given)
        return fractions.astype(np.float64), fractions, is_single
    return batch, given, is_single


def _with_four_axes(array: Array, *, flat: bool) -> tuple[Array, bool]:
    """Return payoffs in the shape of a batch, and whether they were one game with no batch axis."""
    shape = array.shape
    if array.size == 0:
        raise ValueError(f"The payoffs are empty: got shape {shape}. Pass {_SHAPES}.")
    if flat and array.ndim == 2:
        n_actions = math.isqrt(shape[1] // 2)
        if n_actions < 2 or 2 * n_actions**2 != shape[1]:
            raise ValueError(
                f"Flat games need 2*n*n columns (8, 18, 32, ...); got shape {shape}. "
                f"Other games have shape {_SHAPES}. One player's matrix is not a game: "
                "pass make_symmetric(A), or a pair (A, B)."
            )
        array = array.reshape(-1, 2, n_actions, n_actions)
    if array.ndim not in (3, 4) or array.shape[-3] != 2:
        raise ValueError(f"Two-player games have shape {_SHAPES}; got shape {shape}.")
    if array.ndim == 3:
        return array[None], True
    return array, False


def _finite_doubles(given: Array) -> Array:
    """Return a batch as doubles, and refuse payoffs that are no finite numbers."""
    try:
        batch = given.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"Payoffs must be real numbers within a float's range: {error}") from None
    if not np.isfinite(batch).all():
        game, player, row, col = np.argwhere(~np.isfinite(batch))[0]
        value = "NaN" if np.isnan(batch[game, player, row, col]) else "infinite"
        raise ValueError(
            f"Payoffs must be finite; the payoff of game {game}, player {player}, "
            f"row {row}, column {col} is {value}."
        )
    return batch


def exact_payoffs(games: GamesLike, batch: Array) -> Array:
    """Return integers and fractions as given, in the shape of ``batch``; for floats, ``batch``."""
    given = payoff_array(games).reshape(batch.shape)
    if _holds_floats(given):
        return _as_fractions(given)
    return batch if given.dtype.kind == "f" else given


def _as_fractions(given: Array) -> Array:
    return np.array([[to_fractions(matrix) for matrix in game] for game in given])


def _holds_floats(array: Array) -> bool:
    """Say whether an array of objects has floats among them."""
    if array.dtype != object:
        return False
    return any(isinstance(value, float | np.floating) for value in array.flat)


def comparable(games: GamesLike, batch: Array) -> Array:
    """Return ``batch``, or the exact payoffs in its shape if floats merge some that differ."""
    exact = exact_payoffs(games, batch)
    is_huge = exact.dtype.kind in "iu" and np.abs(batch).max() >= DOUBLE.max_whole
    if not (exact.dtype == object or is_huge):
        return batch
    are_merged = len(set(exact.flat)) > len(set(batch.flat)) or settle(batch) is not batch
    return exact.astype(object) if are_merged else batch


def check_games(games: GamesLike, *, flat: bool = False) -> Array:
    """Validate games and return them as a batch of floats.

    Payoffs that differ only by the rounding of their float type become equal; see :ref:`rounding`.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        Or one game: an array, a pair ``(A, B)``, a :class:`Game`, or a Nashpy, QuantEcon or
        pygambit game.
    flat : bool, default=False
        Also accept square games as rows of shape (n_games, 2 * n * n).

    Returns
    -------
    games : ndarray of shape (n_games, 2, n_rows, n_cols)

    Examples
    --------
    >>> check_games(([[1, 0]], [[0, 1]])).shape
    (1, 2, 1, 2)
    """
    return as_batch(games, flat=flat)[0]


def check_game(game: GamesLike) -> Array:
    """Validate exactly one game, and return it with shape (2, n_rows, n_cols)."""
    return only_game(check_games(game))


def only_game(batch: Array) -> Array:
    """Return the game of a batch that must hold exactly one."""
    if len(batch) != 1:
        raise ValueError(f"Expected one game; got {len(batch)}.")
    return batch[0]


def check_counts(counts: object, shape: tuple[int, ...], *, whole: bool = True) -> Array:
    """Validate counts of choices, and return them as floats."""
    try:
        array = np.asarray(counts, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"counts must be numbers of shape {shape}.") from None
    if array.shape != shape:
        raise ValueError(f"counts must have shape {shape}, one per action; got {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError("counts must be finite; got NaN or infinity.")
    if (array < 0).any():
        raise ValueError(f"counts must not be negative; got {array.min():g}.")
    if whole:
        fractional = array[np.abs(array - array.round()) > _WHOLE_TOLERANCE]
        if fractional.size:
            raise ValueError(
                f"counts must be whole numbers of choices; got {fractional[0]:g}. "
                "If these are shares, multiply them by the number of subjects."
            )
    return array
