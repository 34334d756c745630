"""Shapes of games, and lists of games that differ in shape."""

from typing import NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._validation import check_games, payoff_array

#: The numbers of rows and of columns.
Shape: TypeAlias = tuple[int, int]


class ShapeGroup(NamedTuple):
    """The games of one shape in a list."""

    places: Array
    games: Array

    @property
    def shape(self) -> Shape:
        """The games' numbers of rows and of columns."""
        return self.games.shape[2], self.games.shape[3]


def shape_name(shape: tuple[int, ...]) -> str:
    """Write a shape as in "2x3"."""
    return "x".join(map(str, shape))


def has_several_shapes(games: GamesLike) -> bool:
    """Say whether this is a list of games that do not fit in one array."""
    if not isinstance(games, list | tuple) or not games or payoff_array(games[0]).ndim != 3:
        return False
    first = payoff_array(games[0]).shape
    return any(payoff_array(game).shape != first for game in games)


def group_by_shape(games: GamesLike, *, flat: bool = True) -> list[ShapeGroup]:
    """Validate games, which may be flat or a list of several shapes, as a batch for each shape."""
    if not has_several_shapes(games):
        batch = check_games(games, flat=flat)
        return [ShapeGroup(np.arange(len(batch)), batch)]
    places_of: dict[tuple[int, ...], list[int]] = {}
    for place, game in enumerate(games):
        shape = payoff_array(game).shape
        if len(shape) != 3:
            raise ValueError(f"Game {place} must have shape (2, n_rows, n_cols); got {shape}.")
        places_of.setdefault(shape, []).append(place)
    groups = []
    for shape, places in places_of.items():
        try:
            batch = check_games([games[place] for place in places])
        except ValueError as error:
            raise ValueError(f"Among the {shape_name(shape[1:])} games: {error}") from None
        groups.append(ShapeGroup(np.array(places), batch))
    return groups
