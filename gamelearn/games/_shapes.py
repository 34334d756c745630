"""Shapes of games, and lists of games that differ in shape."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._group import GroupGame
from gamelearn.games._validation import check_games, check_pair, payoff_array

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


#: What a model is asked about at once: checked games of one shape, or one group game.
Games: TypeAlias = Array | GroupGame


class AnyBatch(NamedTuple):
    """Like a :class:`Batch`, but each group game is a batch of its own."""

    places: Array
    games: Games


def payoffs_of(games: Games) -> Array:
    """Return the payoffs by game, player, action, and the opponent's action or the outcome."""
    return games.payoffs[None] if isinstance(games, GroupGame) else games


def as_matrices(games: Games, what: str = "This") -> Array:
    """Return a batch of two-player games, and refuse a larger group."""
    if not isinstance(games, GroupGame):
        return games
    check_pair(games.n_players, what)
    return check_games(games)


def holds_groups(X: GamesLike) -> bool:
    """Say whether ``X`` is a group game, or lists some."""
    is_listed = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 1)
    return any(isinstance(game, GroupGame) for game in (X if is_listed else [X]))


def split_any(X: GamesLike) -> list[AnyBatch]:
    """Return :func:`split_games` or, if there are group games, a batch for each game."""
    if not holds_groups(X):
        return [AnyBatch(*batch) for batch in split_games(X)]
    games = [X] if isinstance(X, GroupGame) else list(X)
    check_one_kind(games)
    return [AnyBatch(np.array([place]), game) for place, game in enumerate(games)]


def check_one_kind(games: Sequence[object]) -> None:
    """Refuse group games beside others."""
    if len({isinstance(game, GroupGame) for game in games}) > 1:
        raise ValueError(
            "Group games cannot be taken together with matrix games. Make those group games too, "
            "with n_players=2, or take them apart."
        )


def size_name(games: Games) -> str:
    """Write the size of some games, as in "2x3" or "6 players"."""
    if isinstance(games, GroupGame):
        return f"{games.n_players} players"
    return shape_name(games.shape[-2:])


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
