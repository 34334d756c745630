"""Shapes of games, and lists of games that differ in shape."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._validation import check_games, payoff_array

#: The numbers of rows and of columns.
Shape: TypeAlias = tuple[int, int]


class Batch(NamedTuple):
    """The games of one shape, and their places among all games."""

    places: Array
    games: Array

    @property
    def shape(self) -> Shape:
        """The games' numbers of rows and of columns."""
        return self.games.shape[2], self.games.shape[3]


def shape_name(shape: tuple[int, ...]) -> str:
    """Write a shape as in "2x3"."""
    return "x".join(map(str, shape))


def is_ragged(X: GamesLike) -> bool:
    """Say whether ``X`` is a list, or an array of objects, that holds games of several shapes."""
    if isinstance(X, np.ndarray):
        return X.dtype == object and X.ndim == 1
    if not isinstance(X, list | tuple):
        return False
    shapes = {payoff_array(game).shape for game in X}
    return len(shapes) > 1 and all(len(shape) == 3 for shape in shapes)


def split_games(X: GamesLike, *, flat: bool = True) -> list[Batch]:
    """Check games, and sort them by shape."""
    if not is_ragged(X):
        games = check_games(X, flat=flat)
        return [Batch(np.arange(len(games)), games)]
    if len(X) == 0:
        raise ValueError("The list of games is empty.")
    batches = []
    for shape, places in places_by_shape(map(payoff_array, X)).items():
        try:
            games = check_games([X[place] for place in places])
        except ValueError as error:
            raise ValueError(f"Among the {shape_name(shape[-2:])} games: {error}") from None
        if len(games) != len(places):  # two lone matrices would pass for one game
            raise ValueError(f"Each game must have shape (2, n_rows, n_cols); got {shape}.")
        batches.append(Batch(np.array(places), games))
    return batches


def places_by_shape(games: Iterable[Array]) -> dict[tuple[int, ...], list[int]]:
    """Return the places of the games of each shape, with the shapes in order of appearance."""
    places_of: dict[tuple[int, ...], list[int]] = {}
    for place, game in enumerate(games):
        places_of.setdefault(game.shape, []).append(place)
    return places_of
