"""Observed runs, from the forms in which users pass them to padded blocks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.dynamics._arena import as_game
from gamelearn.games._validation import check_counts, payoff_array

_BLOCK = 500  # runs followed together; it bounds the memory of a sampled period 0


class Run(NamedTuple):
    """A game, and each population's counts, of shape (n_periods, n_actions)."""

    game: Array
    counts: tuple[Array, ...]


class Block(NamedTuple):
    """Runs that share a game and their first period's sizes. Short runs end in zeros."""

    places: list[int]
    game: Array
    counts: list[Array]  # for each population, (n_runs, n_periods, n_actions)


def as_runs(X: GamesLike, y: Any) -> list[Run]:
    """Pair runs with one game for all, a game for each run, or a game for each list of runs."""
    if y is None:
        raise ValueError(
            "A dynamic needs the runs y: counts of shape (n_runs, n_periods, n_actions)."
        )
    games = _games(X)
    if len(games) > 1 and not isinstance(y, tuple) and len(y) == len(games):
        pairs = [(game, run) for game, own in zip(games, y) for run in _flattened(own)]
    else:
        runs = _flattened(y)
        if len(games) not in (1, len(runs)):
            raise ValueError(f"There are {len(games)} games for {len(runs)} runs.")
        pairs = list(zip(games * len(runs), runs))
    if not pairs:
        raise ValueError("There are no runs.")
    return [_checked(place, *pair) for place, pair in enumerate(pairs)]


def as_arguments(runs: list[Run]) -> tuple[list[Array], list[Any]]:
    """Undo :func:`as_runs`."""
    return [run.game for run in runs], [c if len(c) == 2 else c[0] for _, c in runs]


def as_blocks(runs: list[Run]) -> list[Block]:
    """Stack the runs that can be followed together."""
    alike: dict[Any, list[int]] = {}
    for place, (game, counts) in enumerate(runs):
        key = game.shape, game.tobytes(), *(own[0].sum() for own in counts)
        alike.setdefault(key, []).append(place)
    blocks = []
    for places in (p[i : i + _BLOCK] for p in alike.values() for i in range(0, len(p), _BLOCK)):
        sides = zip(*(runs[place].counts for place in places))
        longest = max(len(runs[place].counts[0]) for place in places)
        padded = [np.array([np.pad(c, ((0, longest - len(c)), (0, 0))) for c in s]) for s in sides]
        blocks.append(Block(places, runs[places[0]].game, padded))
    return blocks


def shaped_like(y: Any, values: list[tuple[Array, ...]]) -> Any:
    """Arrange each run's arrays, one for each population, as ``y`` arranges its counts."""

    def arranged(y: Any, runs: Iterator[Any]) -> Any:
        if isinstance(y, tuple):
            own = [next(runs) for _ in _flattened(y)]
            return tuple(arranged(y[side], ((run[side],) for run in own)) for side in (0, 1))
        if _depth(y) <= 2:
            return next(runs)[0]
        parts = [arranged(part, runs) for part in y]
        return np.array(parts) if isinstance(y, np.ndarray) and y.dtype != object else parts

    return arranged(y, iter(values))


def _games(X: GamesLike) -> list[Array]:
    if isinstance(X, list) and X and all(payoff_array(game).ndim == 3 for game in X):
        return [as_game(game) for game in X]
    array = payoff_array(X)
    return [as_game(game) for game in array] if array.ndim == 4 else [as_game(array)]


def _depth(y: Any) -> int:
    return 1 + _depth(y[0]) if hasattr(y, "__len__") and not isinstance(y, str) and len(y) else 0


def _flattened(y: Any) -> list[tuple[Any, ...]]:
    """List the runs. A tuple always stands for a row and a column population."""
    if isinstance(y, tuple):
        sides = [_flattened(side) for side in y]
        if len(sides) != 2 or len(sides[0]) != len(sides[1]):
            raise ValueError(
                "A tuple of runs must be (row_counts, col_counts), with as many of each."
            )
        return [row + col for row, col in zip(*sides)]
    return [(y,)] if _depth(y) <= 2 else [run for part in y for run in _flattened(part)]


def _checked(place: int, game: Array, counts: tuple[Any, ...]) -> Run:
    n_periods = np.shape(counts[0])[0] if np.ndim(counts[0]) else 0
    try:
        checked = tuple(check_counts(c, (n_periods, n)) for c, n in zip(counts, game.shape[1:]))
    except ValueError as error:
        raise ValueError(f"Run {place}, of shape (n_periods, n_actions): {error}") from None
    sizes = np.min([own.sum(axis=1) for own in checked], axis=0)
    if not n_periods or not sizes.all():
        raise ValueError(
            f"Run {place} has a missing period: nobody chose at index {np.argmin([*sizes, 0])}. "
            "Pass runs of unequal length as a list."
        )
    if len(checked) == 1 and sizes.min() < 2:
        raise ValueError(
            f"Run {place} has a period with one player, who has nobody to meet. For fixed pairs, "
            "pass a tuple (row_counts, col_counts)."
        )
    return Run(game, checked)
