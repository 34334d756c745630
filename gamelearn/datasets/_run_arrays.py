"""Arrays of runs, turned into repeated play and back.

This is the only place where a list stands for several runs, and a tuple for two populations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.datasets._lookup import has_large_groups
from gamelearn.datasets._play import RepeatedPlay
from gamelearn.datasets._resolving import make_play
from gamelearn.games import Game, as_game, check_counts, holds_groups, payoff_array

#: Counts by period and action, in arrays or lists of runs, or in a tuple of two populations.
Runs: TypeAlias = Array | Sequence["Runs"]


class _Labelled(NamedTuple):
    payoffs: Array
    row_labels: tuple[str, ...] | None = None
    col_labels: tuple[str, ...] | None = None


def as_play(X: RepeatedPlay | GamesLike, y: Runs | None = None) -> RepeatedPlay:
    """Return repeated play as it is, or make it of games and counts.

    Parameters
    ----------
    X : RepeatedPlay, a game, or a list with a game for each item of ``y``
    y : array-like of shape (n_runs, n_periods, n_actions)
        Runs of unequal length go in a list, and two populations in a tuple
        ``(row_counts, col_counts)``. A group's size may change between periods.

    Returns
    -------
    RepeatedPlay
        Runs are numbered from 0, and distinct games, periods and actions from 1.

    Examples
    --------
    >>> as_play([[90, 0], [60, 60]], [[3, 5], [0, 8]]).records
       run  period player  action  count
    0    0       1    row       1    3.0
    1    0       1    row       2    5.0
    2    0       2    row       2    8.0
    """
    if isinstance(X, RepeatedPlay):
        if y is not None:
            raise ValueError("RepeatedPlay holds its own runs, so y must be left out.")
        return X
    if holds_groups(X) and has_large_groups(np.ravel(X)):
        raise ValueError(
            "Counts do not show who played together in a group game. Pass what read_repeated_play "
            "or simulate_play returns."
        )
    if y is None:
        raise ValueError(
            "A dynamic needs the runs y: counts of shape (n_runs, n_periods, n_actions)."
        )
    runs = _paired(_games(X), y)
    games, game_of_run = _distinct_games([game for game, _ in runs])
    rows = []
    for place, (_, counts) in enumerate(runs):
        for population, table in enumerate(counts):
            period, action = np.nonzero(table)
            run = np.full_like(period, place)
            side = np.full_like(period, population)
            rows.append((run, side, period, action, table[period, action]))
    run, side, period, action, count = map(np.concatenate, zip(*rows))
    player = pd.Categorical.from_codes(side, ["row", "col"])
    records = pd.DataFrame(
        {"run": run, "period": period + 1, "player": player, "action": action + 1, "count": count}
    )
    play = make_play(records, games, game_of_run[run], action)
    return replace(play, runs=play.runs.assign(run=range(len(runs))))


def shaped_like(y: Runs, values: list[tuple[Array, ...]]) -> Runs:
    """Arrange each run's arrays, one for each population, as ``y`` arranges its counts."""
    return _arranged(y, iter(values))


def _arranged(y: Runs, runs: Iterator[tuple[Array, ...]]) -> Runs:
    """Take as many of ``runs`` as ``y`` holds, and nest them as it does."""
    if isinstance(y, tuple):
        pairs = [next(runs) for _ in _flattened(y)]
        rows = iter([(row,) for row, _ in pairs])
        cols = iter([(col,) for _, col in pairs])
        return _arranged(y[0], rows), _arranged(y[1], cols)
    if _is_one_run(y):
        return next(runs)[0]
    items = [_arranged(item, runs) for item in y]
    is_plain_array = isinstance(y, np.ndarray) and y.dtype != object
    return np.array(items) if is_plain_array else items


def _distinct_games(of_runs: list[_Labelled]) -> tuple[list[Game], Array]:
    """Return the distinct games, with the titles 1, 2, 3 ..., and each run's place among them."""
    games: list[Game] = []
    place_of: dict[tuple[object, ...], int] = {}
    places = []
    for payoffs, row_labels, col_labels in of_runs:
        key = payoffs.shape, payoffs.tobytes(), row_labels, col_labels
        if key not in place_of:
            place_of[key] = len(games)
            title = str(len(games) + 1)
            games.append(Game(payoffs, row_labels=row_labels, col_labels=col_labels, title=title))
        places.append(place_of[key])
    return games, np.array(places)


def _games(X: GamesLike) -> list[_Labelled]:
    if isinstance(X, list) and X and all(payoff_array(game).ndim == 3 for game in X):
        return [_labelled(game) for game in X]
    array = payoff_array(X)
    return [_labelled(game) for game in array] if array.ndim == 4 else [_labelled(X)]


def _labelled(game: GamesLike) -> _Labelled:
    if isinstance(game, Game):
        return _Labelled(as_game(game), game.row_labels, game.col_labels)
    return _Labelled(as_game(game))


def _paired(games: list[_Labelled], y: Runs) -> list[tuple[_Labelled, tuple[Array, ...]]]:
    """Pair runs with one game for all, a game for each run, or a game for each list of runs."""
    if len(games) > 1 and not isinstance(y, tuple) and len(y) == len(games):
        pairs = [(game, run) for game, runs in zip(games, y) for run in _flattened(runs)]
    else:
        runs = _flattened(y)
        if len(games) not in (1, len(runs)):
            raise ValueError(f"There are {len(games)} games for {len(runs)} runs.")
        pairs = list(zip(cycle(games), runs))
    if not pairs:
        raise ValueError("There are no runs.")
    return [(game, _checked(place, game.payoffs, run)) for place, (game, run) in enumerate(pairs)]


def _depth(y: Runs) -> int:
    """Count the levels of nesting, along the first items."""
    if isinstance(y, str) or not hasattr(y, "__len__") or len(y) == 0:
        return 0
    return 1 + _depth(y[0])


def _is_one_run(y: Runs) -> bool:
    return _depth(y) <= 2  # periods and actions


def _flattened(y: Runs) -> list[tuple[Runs, ...]]:
    """List the runs, each with its populations."""
    if isinstance(y, tuple):
        sides = [_flattened(side) for side in y]
        if len(sides) != 2 or len(sides[0]) != len(sides[1]):
            raise ValueError(
                "A tuple of runs must be (row_counts, col_counts), with as many of each."
            )
        return [row + col for row, col in zip(*sides)]
    if _is_one_run(y):
        return [(y,)]
    return [run for item in y for run in _flattened(item)]


def _checked(place: int, game: Array, counts: tuple[Runs, ...]) -> tuple[Array, ...]:
    n_periods = len(counts[0]) if _depth(counts[0]) else 0
    try:
        checked = tuple(
            check_counts(side, (n_periods, n_actions))
            for side, n_actions in zip(counts, game.shape[1:])
        )
    except ValueError as error:
        raise ValueError(f"Run {place}, of shape (n_periods, n_actions): {error}") from None
    sizes = np.min([side.sum(axis=1) for side in checked], axis=0)
    if not n_periods or not sizes.all():
        first_empty = np.argmin(sizes) if n_periods else 0
        raise ValueError(
            f"Run {place} has a missing period: nobody chose at index {first_empty}. "
            "Pass runs of unequal length as a list."
        )
    if len(checked) == 1 and sizes.min() < 2:
        raise ValueError(
            f"Run {place} has a period with one player, who has nobody to meet. For fixed pairs, "
            "pass a tuple (row_counts, col_counts)."
        )
    return checked
