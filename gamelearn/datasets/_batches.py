"""Games of mixed shapes, as one batch per shape."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import AnyBatch, Batch, GroupGame, holds_groups, places_by_shape


def by_shape(games: list[Array]) -> list[Batch]:
    """Sort games that have been checked into a batch for each shape."""
    return [
        Batch(np.array(places), np.array([games[place] for place in places]))
        for places in places_by_shape(games).values()
    ]


def stacked(items: Iterable[Array]) -> Array:
    """Stack arrays or, if their shapes differ, return a flat array of them."""
    items = list(items)
    if len({item.shape for item in items}) == 1:
        return np.array(items)
    return np.fromiter(items, dtype=object)


def as_views(games: Sequence[Array | GroupGame]) -> Array:
    """Return an experiment's ``games``. Group games stay as they are, in a flat array."""
    if holds_groups(games):
        return np.fromiter(games, dtype=object)
    return stacked(map(np.asarray, games))


def gather(batches: Sequence[Batch | AnyBatch], values: list[Array]) -> Array:
    """Put one array per batch back in the order of the games, as an array of arrays."""
    order = np.argsort(np.concatenate([batch.places for batch in batches]))
    return np.fromiter(chain.from_iterable(values), dtype=object)[order]
