"""Games of mixed shapes, as one batch per shape."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, check_game, payoff_array


class Batch(NamedTuple):
    """The games of one shape, and their places among all games."""

    places: Array
    games: Array


def is_ragged(X: GamesLike) -> bool:
    """Say whether ``X`` is a list, or an array of objects, that holds games of several shapes."""
    if isinstance(X, np.ndarray):
        return X.dtype == object and X.ndim == 1
    if not isinstance(X, list | tuple):
        return False
    shapes = {payoff_array(game).shape for game in X}
    return len(shapes) > 1 and all(len(shape) == 3 for shape in shapes)


def split_games(X: GamesLike) -> list[Batch]:
    """Check games, and sort them by shape."""
    if not is_ragged(X):
        games = as_batch(X, flat=True)[0]
        return [Batch(np.arange(len(games)), games)]
    if len(X) == 0:
        raise ValueError("The list of games is empty.")
    return by_shape([check_game(game) for game in X])


def by_shape(games: list[Array]) -> list[Batch]:
    """Sort games that have been checked."""
    places_of: dict[tuple[int, ...], list[int]] = {}
    for place, game in enumerate(games):
        places_of.setdefault(game.shape, []).append(place)
    return [
        Batch(np.array(places), np.array([games[place] for place in places]))
        for places in places_of.values()
    ]


def stacked(items: Iterable[Array]) -> Array:
    """Stack arrays or, if their shapes differ, return a flat array of them."""
    items = list(items)
    if len({item.shape for item in items}) == 1:
        return np.array(items)
    return np.fromiter(items, dtype=object)


def gather(batches: list[Batch], values: list[Array]) -> Array:
    """Put one array per batch back in the order of the games, as an array of arrays."""
    order = np.argsort(np.concatenate([batch.places for batch in batches]))
    return np.fromiter((line for part in values for line in part), dtype=object)[order]
