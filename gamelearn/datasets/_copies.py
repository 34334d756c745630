"""Finding the games that are copies of each other."""

import zlib
from collections.abc import Sequence
from functools import cache
from itertools import permutations
from math import factorial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import (
    holds_groups,
    payoffs_of,
    relabellings,
    split_any,
    split_games,
    unit_payoffs,
)

_RADIUS = np.sqrt(2 * (1 - 0.99))  # between unit vectors whose correlation is 0.99
_REACH = np.sqrt(2 * (1 - 0.98))  # from a group's centre; designers vary a game in several steps
_MAX_RELABELLINGS = 576  # up to 4x4, all are tried
_MAX_PERMUTED_ROWS = 6
_PRINT_SIZE = 8  # with more numbers in a fingerprint, the search for neighbours turns quadratic
_PRINT_DECIMALS = 9  # fingerprints that agree to these are of exact copies
_N_NEIGHBOURS = 10
_VALUES_PER_PASS = 2_000_000  # bounds the memory


def game_groups(games: GamesLike) -> Array:
    """Give the same number to a game's copies, relabellings, rescalings and two roles.

    Games are close if their payoffs, standardised for each player, correlate above 0.99 under some
    relabelling. That also catches copies whose payoffs were rounded. The closest games are joined
    first. All games of a group correlate above 0.98 with one of them, so no long chains form.

    Group games are copies only if they have one size, and the same payoffs in some unit.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or a list of mixed shapes

    Returns
    -------
    groups : ndarray of int of shape (n_games,)
        Numbered from 0, in the order in which they first appear.

    Examples
    --------
    >>> hunt = np.array([[[4, 0], [3, 2]], [[4, 3], [0, 2]]])
    >>> pennies = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    >>> game_groups([hunt, pennies, 10 * hunt[:, ::-1] + 5]).tolist()
    [0, 1, 0]
    """
    if holds_groups(games):
        keys = [_group_key(batch.games) for batch in split_any(games)]
        return pd.factorize(pd.Series(keys))[0]
    batches = split_games(games)
    by_shape: dict[tuple[int, ...], list[tuple[Array, Array]]] = {}
    for batch in batches:
        is_tall = batch.games.shape[2] > batch.games.shape[3]
        wide = _swapped(batch.games) if is_tall else batch.games
        by_shape.setdefault(wide.shape[2:], []).append((batch.places, _standardized(wide)))

    centre_of = np.empty(sum(len(batch.places) for batch in batches), dtype=int)
    for same_shape in by_shape.values():
        places, payoffs = map(np.concatenate, zip(*same_shape))
        prints = _fingerprints(payoffs)
        _, first, copy_of = np.unique(
            prints.round(_PRINT_DECIMALS), return_index=True, return_inverse=True, axis=0
        )
        centres = _centres(payoffs[first], prints[first])
        centre_of[places] = places[first][centres][copy_of.ravel()]
    return pd.factorize(centre_of)[0]


def _group_key(game: Any) -> tuple[object, ...]:
    """Name a group game by its size and its payoffs in any unit."""
    payoffs = unit_payoffs(payoffs_of(game)).round(_PRINT_DECIMALS)
    return game.n_players, payoffs.shape, zlib.crc32(payoffs.tobytes())


def _swapped(games: Array) -> Array:
    """Swap the players without validation, so that arrays of cell numbers stay integers."""
    return games[..., ::-1, :, :].mT


def _roles(games: Array) -> list[Array]:
    """Return the games as they are and, if that keeps their shape, with the players swapped."""
    is_square = games.shape[-2] == games.shape[-1]
    return [games, _swapped(games)] if is_square else [games]


def _standardized(games: Array) -> Array:
    """Centre each player's payoffs, and scale them alike so that a game is a unit vector."""
    centred = unit_payoffs(games)
    centred -= centred.mean(axis=(2, 3), keepdims=True)
    length = np.sqrt(2 * (centred**2).sum(axis=(2, 3), keepdims=True))
    return centred / np.where(length > 0, length, 1)


def _centres(games: Array, prints: Array) -> Array:
    """Return the game at the centre of each game's group."""
    centre_of = np.arange(len(games))
    members = {game: [game] for game in range(len(games))}
    while True:  # a clump of near-copies hides its neighbours until it has been joined
        centres = np.array(list(members))
        refused = set()
        close_pairs = centres[_close_pairs(games[centres], prints[centres])]
        for pair in close_pairs.tolist():
            small, large = sorted(centre_of[pair].tolist(), key=lambda game: len(members[game]))
            if small == large or (small, large) in refused:
                continue
            joining = members[small]
            is_known_close = len(joining) == 1 and large in pair
            if is_known_close or _distances(games[joining], games[[large]], _REACH).max() <= _REACH:
                centre_of[joining] = large
                members[large] += members.pop(small)
            else:
                refused.add((small, large))
        if len(members) == len(centres):
            return centre_of


def _close_pairs(games: Array, prints: Array) -> Array:
    """Return the pairs of close games among neighbouring fingerprints, closest first."""
    n_games = len(games)
    _, neighbours = KDTree(prints).query(prints, k=min(_N_NEIGHBOURS, n_games))
    neighbours = neighbours.reshape(n_games, -1)
    game = np.arange(n_games)[:, None]
    # Write each pair as one number, so that it is listed once.
    codes = np.minimum(game, neighbours) * n_games + np.maximum(game, neighbours)
    codes = np.unique(codes[game != neighbours])
    pairs = np.column_stack(np.divmod(codes, n_games))
    distances = np.empty(len(pairs))
    step = max(1, _VALUES_PER_PASS // games[0].size)
    for start in range(0, len(pairs), step):
        first, second = pairs[start : start + step].T
        distances[start : start + step] = _distances(games[first], games[second], _RADIUS)
    order = np.argsort(distances, kind="stable")
    return pairs[order[distances[order] <= _RADIUS]]


def _fingerprints(games: Array) -> Array:
    """Return a few numbers that no relabelling changes, and that are close for close games."""
    n_games, _, n_rows, n_cols = games.shape
    rng = np.random.default_rng(0)
    orders = _relabellings(n_rows, n_cols)
    if orders is not None:
        # Project on random directions, and keep the largest value under any relabelling.
        flat = games.reshape(n_games, -1)
        directions = rng.normal(size=(games[0].size, _PRINT_SIZE))
        prints = np.full((n_games, _PRINT_SIZE), -np.inf)
        for order in orders:
            np.maximum(prints, flat @ directions[order], out=prints)
        return prints

    summaries = [_summary(views) for views in _roles(games)]
    directions = rng.normal(size=(summaries[0].shape[1], _PRINT_SIZE))
    return np.max([summary @ directions for summary in summaries], axis=0)


def _summary(games: Array) -> Array:
    """Describe large games by their sorted payoffs, and by the singular values of both matrices."""
    matrices = [games[:, 0], games[:, 1]]
    one_above_the_other = np.linalg.svdvals(np.concatenate(matrices, axis=1))
    side_by_side = np.linalg.svdvals(np.concatenate(matrices, axis=2))
    return np.hstack([_sorted(games).reshape(len(games), -1), one_above_the_other, side_by_side])


@cache
def _relabellings(n_rows: int, n_cols: int) -> Array | None:
    """Return every order of a flat game's payoffs, in both roles, or None if there are too many."""
    if factorial(n_rows) * factorial(n_cols) > _MAX_RELABELLINGS:
        return None
    cells = np.arange(2 * n_rows * n_cols).reshape(2, n_rows, n_cols)
    orders = relabellings(n_rows, n_cols).reshape(-1, cells.size)
    return np.vstack([view.ravel()[orders] for view in _roles(cells)])


def _sorted(games: Array) -> Array:
    """Sorting brings two games at least as close as any relabelling does."""
    return np.sort(np.sort(games, axis=-1), axis=-2)


def _distances(first: Array, second: Array, limit: float) -> Array:
    """Return the distances between relabelled games. Beyond ``limit`` they may be infinite."""
    first, second = np.broadcast_arrays(first, second)
    n_pairs, _, n_rows, n_cols = first.shape
    orders = _relabellings(n_rows, n_cols)
    if orders is not None:
        return _least_distances(first.reshape(n_pairs, -1), second.reshape(n_pairs, -1), orders)

    distances = np.full(n_pairs, np.inf)
    for view in _roles(second):
        lower_bound = np.sqrt(((_sorted(first) - _sorted(view)) ** 2).sum(axis=(1, 2, 3)))
        for pair in np.flatnonzero(lower_bound <= limit):
            aligned = _aligned_distance(first[pair], view[pair], limit)
            distances[pair] = min(distances[pair], aligned)
    return distances


def _least_distances(first: Array, second: Array, orders: Array) -> Array:
    """Return the distances between flat games, under the best of all ``orders``."""
    # The product of two games is largest under the best relabelling.
    products = np.empty(len(first))
    step = max(1, _VALUES_PER_PASS // orders.size)
    for start in range(0, len(first), step):
        pairs = slice(start, start + step)
        products[pairs] = (first[pairs][:, orders] @ second[pairs, :, None]).max(axis=(1, 2))
    squares = (first**2 + second**2).sum(axis=1) - 2 * products
    return np.sqrt(np.maximum(squares, 0))


def _aligned_distance(target: Array, game: Array, limit: float) -> float:
    """Match the rows in every way if they are few, or else by their sorted payoffs.

    That can fail when many rows look alike. Exact copies are still caught by their fingerprints.
    """
    n_rows = target.shape[1]
    by_sorted_payoffs = _matching_rows(np.sort(target), np.sort(game))
    guesses: list[Array | Sequence[int]] = [by_sorted_payoffs, range(n_rows)]
    if n_rows <= _MAX_PERMUTED_ROWS:
        guesses += permutations(range(n_rows))
    for rows in guesses:
        # Given these rows, match the columns, and then the rows once more.
        moved = game[:, list(rows)]
        moved = moved[..., _matching_rows(target.mT, moved.mT)]
        moved = moved[:, _matching_rows(target, moved)]
        distance = np.linalg.norm(target - moved)
        if distance <= limit:
            return float(distance)
    return np.inf


def _matching_rows(target: Array, game: Array) -> Array:
    """Return the order of a game's rows that brings it closest to a target."""
    # A row holds both players' payoffs.
    costs = cdist(np.hstack(list(target)), np.hstack(list(game)), "sqeuclidean")
    _, order = linear_sum_assignment(costs)
    return order
