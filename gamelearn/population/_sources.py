"""The games of one call to ``fit`` or ``partial_fit``, checked and padded for the engines."""

from abc import ABC, abstractmethod
from math import prod
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import Batch, Shape, check_game, shape_name, split_games
from gamelearn.population._own_games import OwnGames
from gamelearn.population._snapshot import SCALING_ADVICE, Population, check_range
from gamelearn.population._topologies import Blueprint
from gamelearn.sampling import GameSampler, GameStream

# Beyond these, payoffs saturate the paper's networks.
_MAX_PAYOFF = 10
_MAX_TYPICAL_PAYOFF = 2  # as a root mean square
_MAX_OUTLIER = 1e6  # in a stream, whose distribution may have long tails

_MAX_UNSCALED_PAYOFF = 1e100  # whose sums over any run are still floats
_PROBE = 4096  # cells of a stream that show the scale of its payoffs


class Stretch(NamedTuple):
    """Consecutive games."""

    games: Array  # (n_games, 2, most rows, most columns), padded with zeros
    shapes: Array  # (n_games, 2)


class Source(ABC):
    """Games that count from 0, whose ``shapes`` are known as far as they can be beforehand."""

    shapes: list[Shape]

    @abstractmethod
    def check(self, blueprint: Blueprint, earlier: Population | None) -> None:
        """Refuse at once what these agents will not be able to learn from."""

    @abstractmethod
    def read(self, span: range, blueprint: Blueprint) -> list[Batch]:
        """Return some of the games, with their places in ``span``."""

    @abstractmethod
    def remember(self, known: OwnGames, span: range, batches: list[Batch]) -> OwnGames:
        """Return what a population knows of its games, once it has played what was read."""


class ListSource(Source):
    """An array or a list of games, which starts again after its last one."""

    def __init__(self, games: GamesLike, *, flat: bool) -> None:
        self._batches = split_games(games, flat=flat)
        self.shapes = [batch.shape for batch in self._batches]
        self.n_games = sum(len(batch.games) for batch in self._batches)

    def check(self, blueprint: Blueprint, earlier: Population | None) -> None:
        for batch in self._batches:
            _check_playable(batch, blueprint)
            if blueprint.plays_any_game:
                continue
            if earlier is None:
                check_payoffs(batch.games)
            else:
                check_range(batch.games, earlier.payoff_bound)

    def read(self, span: range, blueprint: Blueprint) -> list[Batch]:
        played = np.arange(span.start, span.stop) % self.n_games
        parts = []
        for places, games in self._batches:
            nearest = np.searchsorted(places, played).clip(max=len(places) - 1)
            is_in_batch = places[nearest] == played
            if is_in_batch.any():
                parts.append(Batch(np.flatnonzero(is_in_batch), games[nearest[is_in_batch]]))
        return parts

    def remember(self, known: OwnGames, span: range, batches: list[Batch]) -> OwnGames:
        if span.start >= self.n_games:  # a game that is played again counts once
            return known
        new = [games[span.start + places < self.n_games] for places, games in batches]
        return known.after(games for games in new if len(games))


class StreamSource(Source):
    """Some positions of a stream."""

    def __init__(self, stream: GameStream, seed: int, positions: range) -> None:
        self._stream = stream
        self._seed = seed
        self._positions = positions
        self._is_sampler = type(stream) is GameSampler  # whose games are alike at all positions
        if type(stream) is GameSampler:
            self.shapes = list(stream.shapes)
        else:
            self.shapes = [self._draw(positions[:1])[0].shape]

    def check(self, blueprint: Blueprint, earlier: Population | None) -> None:
        for shape in self.shapes:
            _check_shape(shape, blueprint)
        if blueprint.plays_any_game:
            return
        if earlier is not None and not self._is_sampler:
            return  # a user's stream is probed once, so that it does not matter how a run is split
        n_probed = _PROBE // prod(self.shapes[0]) + 1
        probed = range(n_probed) if self._is_sampler else self._positions[:n_probed]
        for batch in self._draw(probed):
            check_payoffs(batch.games, is_stream=True)

    def read(self, span: range, blueprint: Blueprint) -> list[Batch]:
        batches = self._draw(self._positions[span.start : span.stop])
        for batch in batches:
            _check_playable(batch, blueprint)
            if not (self._is_sampler or blueprint.plays_any_game):
                _check_each_scale(batch.games)
        return batches

    def remember(self, known: OwnGames, span: range, batches: list[Batch]) -> OwnGames:
        return OwnGames.of_sampler(self._stream) or known.after(games for _, games in batches)

    def _draw(self, positions: range) -> list[Batch]:
        games = self._stream.training_games(positions, self._seed)
        if self._is_sampler and isinstance(games, np.ndarray):
            return [Batch(np.arange(len(games)), games)]  # it has checked them
        name = type(self._stream).__name__
        try:
            batches = split_games(games)
        except ValueError:
            for position, game in zip(positions, games):
                _check_game(game, f"The stream {name} gave a bad game at position {position:,}.")
            raise
        n_games = sum(len(batch.games) for batch in batches)
        if n_games != len(positions):
            raise ValueError(f"The stream {name} gave {n_games:,} games for {len(positions):,}.")
        return batches


def check_payoffs(games: Array, *, is_stream: bool = False) -> None:
    """Refuse games that the paper's networks cannot learn from. A stream may have rare outliers."""
    largest = largest_payoff(games)
    limit = _MAX_OUTLIER if is_stream else _MAX_PAYOFF
    if largest > limit or _mean_squares(games).mean() > _MAX_TYPICAL_PAYOFF**2:
        raise ValueError(
            f"Training payoffs reach {largest:g}; they should lie roughly in -1 to 1 (at most "
            f"{_MAX_PAYOFF}, with a root mean square of at most {_MAX_TYPICAL_PAYOFF}). "
            f"{SCALING_ADVICE} For a sampler, narrow its distribution."
        )


def largest_payoff(games: Array) -> float:
    """Return the largest absolute payoff."""
    return float(max(games.max(), -games.min()))


def _mean_squares(games: Array) -> Array:
    """Return the mean squared payoff of each game, without a copy of the games."""
    return np.einsum("gpij,gpij->g", games, games) / games[0].size


def _check_each_scale(games: Array) -> None:
    """Judge a stream's games one by one, so that it does not matter how they are cut."""
    if _mean_squares(games).max() > _MAX_PAYOFF**2:
        raise ValueError(
            f"The stream's payoffs reach {largest_payoff(games):g}; they should lie roughly in -1 "
            f"to 1, and no game's root mean square may pass {_MAX_PAYOFF}. {SCALING_ADVICE}"
        )


def _check_game(game: GamesLike, context: str) -> None:
    try:
        check_game(game)
    except ValueError as error:
        raise ValueError(f"{context} {error}") from None


def _check_shape(shape: Shape, blueprint: Blueprint) -> None:
    if min(shape) < 2:
        raise ValueError(f"A population grows on games from 2x2 up; got {shape_name(shape)}.")
    blueprint.check_shape(shape)


def _check_playable(batch: Batch, blueprint: Blueprint) -> None:
    _check_shape(batch.shape, blueprint)
    if blueprint.plays_any_game and largest_payoff(batch.games) > _MAX_UNSCALED_PAYOFF:
        raise ValueError(
            f"Training payoffs reach {largest_payoff(batch.games):g}; the limit is "
            f"{_MAX_UNSCALED_PAYOFF:g}."
        )


def as_stretch(batches: list[Batch]) -> Stretch:
    """Put games of any shapes in one array, in the order of their places."""
    distinct = [batch.shape for batch in batches]
    n_games = sum(len(batch.games) for batch in batches)
    if len(batches) == 1:
        games = np.require(batches[0].games, requirements=["C", "W"])
        return Stretch(games, np.tile(distinct[0], (n_games, 1)))
    games = np.zeros((n_games, 2, *np.max(distinct, axis=0)))
    shapes = np.empty((n_games, 2), dtype=np.int64)
    for batch in batches:
        n_rows, n_cols = batch.shape
        shapes[batch.places] = batch.shape
        games[batch.places, :, :n_rows, :n_cols] = batch.games
    return Stretch(games, shapes)
