"""A player's play on test games, computed once for any number of analyses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import Shape, check_games, is_ragged, swap_players
from gamelearn.heuristics import prescriptions
from gamelearn.population import PopulationLearner, others_play
from gamelearn.sampling import GameSampler, GameStream
from gamelearn.solvers import pure_nash

N_TEST_GAMES = 60_000
_MAX_TEST_CELLS = 3_000_000
ANY = "any"
_TEST_SEED = 815_204_337  # not one that a user would also sample training games from


@dataclass(frozen=True, eq=False, repr=False)
class Observation:
    """Games and a player's strategies in them; made by :func:`observe`.

    Attributes
    ----------
    games : ndarray of shape (n_games, 2, n_rows, n_cols)
    row : ndarray of shape (n_agents, n_games, n_rows)
    col : ndarray of shape (n_agents, n_games, n_cols)
    """

    games: Array
    row: Array
    _col: Array | Exception

    @property
    def col(self) -> Array:
        if isinstance(self._col, Exception):
            raise self._col
        return self._col

    @cached_property
    def is_nash(self) -> Array:
        """Marks the pure equilibria of each game."""
        return pure_nash(self.games)

    @cached_property
    def n_equilibria(self) -> Array:
        """The number of pure equilibria of each game."""
        return self.is_nash.sum(axis=(1, 2))

    @cached_property
    def heuristics(self) -> dict[str, Array]:
        """The :func:`~gamelearn.heuristics.prescriptions` in each game."""
        return prescriptions(self.games)

    @cached_property
    def joint(self) -> Array:
        """The chance of each cell when an agent meets a random other one in a random role."""
        as_row = self.row[..., :, None] * others_play(self.col)[..., None, :]
        return (as_row + others_play(self.row)[..., :, None] * self.col[..., None, :]) / 2

    def classes(self, low: int = 0, *, with_any: bool = True) -> Iterator[tuple[int | str, Array]]:
        """Yield each number of pure equilibria from ``low`` up, with a mask of its games."""
        if with_any:
            yield ANY, self.n_equilibria >= low
        for count in range(low, max(*self.games.shape[2:], self.n_equilibria.max()) + 1):
            yield count, self.n_equilibria == count


def observe(player: Any, games: GameStream | GamesLike = None) -> Observation:
    """Record how a player plays some games, to share among several analyses.

    Every analysis takes the same two arguments, or the result of this function as its player.
    Both roles are played at once, so later changes to the player or the games leave it as it is.

    Parameters
    ----------
    player : object
        A fitted learner, a checkpoint, a choice model, or a function from a batch of games to
        the row player's probabilities. One without agents plays against a copy of itself.
    games : array-like of shape (n_games, 2, n_rows, n_cols) or GameStream, optional
        They have one shape. A sampler or another stream gives 60,000 games, or fewer beyond 7x7.
        By default, a fixed set of uniform games of the first shape that the player grew on, or 3x3.

    Returns
    -------
    Observation

    Examples
    --------
    >>> import numpy as np
    >>> observe(lambda games: np.full((len(games), 3), 1 / 3)).row.shape
    (1, 60000, 3)
    """
    if isinstance(player, Observation):
        if games is not None:
            raise ValueError("An observation has its own games; pass games to observe instead.")
        return player
    play = getattr(player, "agent_proba", getattr(player, "predict_proba", player))
    if not callable(play):
        raise TypeError(f"player must have predict_proba or be a function; got {player!r}.")
    if games is None:
        games = uniform_games(_usual_shape(player))
    elif isinstance(games, GameStream):
        games = _fresh_games(games)
    if is_ragged(games):
        raise ValueError(
            "An analysis takes games of one shape at a time, such as GameSampler((2, 4)); these "
            "have several."
        )

    def checked_play(batch: Array) -> Array:
        proba = np.array(play(batch), dtype=np.float64, ndmin=3)
        expected = len(batch), batch.shape[2]
        if proba.shape[1:] != expected or proba.min() < 0 or not np.allclose(proba.sum(axis=2), 1):
            raise ValueError(f"The player must return probabilities of shape {expected}.")
        return proba

    batch = check_games(games, flat=True).copy()
    row = checked_play(batch)
    try:
        return Observation(batch, row, checked_play(swap_players(batch)))
    except Exception as error:  # a player of one role can still be analysed in that role
        return Observation(batch, row, error)


def uniform_games(shape: Shape) -> Array:
    """Return the fixed set of test games of one shape."""
    return _fresh_games(GameSampler(shape, random_state=_TEST_SEED))


def _usual_shape(player: Any) -> Shape:
    if isinstance(player, PopulationLearner) and hasattr(player, "shapes_"):
        return player.shapes_[0]
    n_actions = getattr(player, "n_actions_", getattr(player, "n_actions", 3))
    return getattr(player, "shape", (n_actions, n_actions))


def _fresh_games(stream: GameStream) -> GamesLike:
    def count(shape: tuple[int, ...]) -> int:
        return min(N_TEST_GAMES, _MAX_TEST_CELLS // prod(shape))

    if isinstance(stream, GameSampler):
        return stream.sample(count(max(stream.shapes, key=prod)))
    first = check_games(stream.training_games(range(1), _TEST_SEED))
    return stream.training_games(range(count(first.shape[2:])), _TEST_SEED)


def weighted_means(values: Array, weights: Array) -> Array:
    """Return each agent's mean of ``values`` where ``weights`` is set; NaN if that is nowhere."""
    total = weights.sum()
    sums = values.reshape(len(values), -1) @ weights.ravel().astype(float)
    return sums / total if total else np.full(len(values), np.nan)


def tabulate(records: list[dict[str, Any]], by_agent: bool) -> pd.DataFrame:
    """Make a tidy table of records whose arrays hold a value per agent; pooling takes means."""
    if not by_agent:
        return pd.DataFrame(
            {key: v.mean() if isinstance(v, np.ndarray) else v for key, v in record.items()}
            for record in records
        )
    table = pd.concat(map(pd.DataFrame, records)).rename_axis("agent")
    return table.sort_index(kind="stable").reset_index()
