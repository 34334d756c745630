"""Games and choices of mixed shapes, as one batch per shape."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._validation import as_batch, check_counts, check_game, payoff_array


class Batch(NamedTuple):
    """The games of one shape, their places among all games, and the row player's choices."""

    places: Array
    games: Array
    counts: Array
    copies: Array | None = None  # the games' groups, if they are known


def is_ragged(X: GamesLike) -> bool:
    """Say whether ``X`` is a list, or an array of objects, that holds games of several shapes."""
    if isinstance(X, np.ndarray):
        return X.dtype == object and X.ndim == 1
    if not isinstance(X, list | tuple):
        return False
    shapes = {payoff_array(game).shape for game in X}
    return len(shapes) > 1 and all(len(shape) == 3 for shape in shapes)


def split_games(X: GamesLike) -> list[Batch]:
    """Sort games by shape. Their counts are all zero."""
    if not is_ragged(X):
        games = as_batch(X, flat=True)[0]
        return [Batch(np.arange(len(games)), games, np.zeros_like(games[:, 0, :, 0]))]
    if len(X) == 0:
        raise ValueError("The list of games is empty.")
    singles = [check_game(game) for game in X]
    places: dict[tuple[int, ...], list[int]] = {}
    for place, game in enumerate(singles):
        places.setdefault(game.shape, []).append(place)
    return [
        Batch(np.array(own), np.array([singles[i] for i in own]), np.zeros((len(own), shape[1])))
        for shape, own in places.items()
    ]


def split_choices(X: GamesLike, y: Any, copies: ArrayLike | None = None) -> list[Batch]:
    """Sort games and their counts by shape. At least one choice must have been made."""
    batches = split_games(X)
    if y is None:
        raise ValueError("A choice model requires y to be passed, but the target y is None.")
    if not is_ragged(X):
        (batch,) = batches
        is_one = len(batch.places) == 1 and np.ndim(y) == 1 and not is_ragged(y)
        lines = [y] if is_one else list(y) if is_ragged(y) else y
        batches = [batch._replace(counts=check_counts(lines, batch.counts.shape))]
    elif len(y) != len(X):
        raise ValueError(f"There are {len(X)} games, but counts for {len(y)}.")
    else:
        y = list(y)  # a Series would be indexed by label
        batches = [
            b._replace(counts=check_counts([y[i] for i in b.places], b.counts.shape))
            for b in batches
        ]
    if not any(batch.counts.any() for batch in batches):
        raise ValueError("There are no choices: all counts are zero.")
    if copies is None:
        return batches
    n_games = sum(len(batch.places) for batch in batches)
    if np.shape(copies) != (n_games,):
        raise ValueError(f"copies must have shape ({n_games},); got {np.shape(copies)}.")
    return [batch._replace(copies=np.asarray(copies)[batch.places]) for batch in batches]


def played(batches: Iterable[Batch]) -> list[Batch]:
    """Leave out the games in which nobody chose."""
    kept = []
    for batch in batches:
        if (is_played := batch.counts.any(axis=1)).any():
            kept.append(Batch._make(None if part is None else part[is_played] for part in batch))
    return kept


def as_objects(items: Iterable[Array]) -> Array:
    """Return a flat array of arrays, which can be indexed like a batch whatever their shapes."""
    return np.fromiter(items, dtype=object)


def gather(batches: list[Batch], values: list[Array]) -> Array:
    """Put one array per batch back in the order of the games, as an array of arrays."""
    order = np.argsort(np.concatenate([batch.places for batch in batches]))
    return as_objects(line for part in values for line in part)[order]


def joined(batches: list[Batch]) -> tuple[Array, Array]:
    """Return all games and all counts, in their order, as arrays that folds can index."""
    if len(batches) == 1:
        return batches[0].games, batches[0].counts
    return gather(batches, [b.games for b in batches]), gather(batches, [b.counts for b in batches])


def joined_copies(batches: list[Batch]) -> Array | None:
    """Return the groups of the games that :func:`joined` returns, if they are known."""
    known = [batch.copies for batch in batches if batch.copies is not None]
    return gather(batches, known).astype(known[0].dtype) if known else None
