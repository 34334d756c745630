"""A player's play on test games, computed once for any number of analyses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from gamelearn._utils.typing import Array, GamesLike
from gamelearn._utils.wrappers import last_step, winner
from gamelearn.games import Shape, check_games, is_ragged, swap_players
from gamelearn.heuristics import prescriptions
from gamelearn.population import PopulationLearner, others_play
from gamelearn.sampling import GameSampler, GameStream
from gamelearn.solvers import pure_nash

#: Stands for all games, in a column of their numbers of pure equilibria.
ANY = "any"
_USUAL_N_ACTIONS = 3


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
    _col: Array | Exception  # what the player raised, if it cannot play that role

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
        as_col = others_play(self.row)[..., :, None] * self.col[..., None, :]
        return (as_row + as_col) / 2

    def classes(self, low: int = 0, *, with_any: bool = True) -> Iterator[tuple[int | str, Array]]:
        """Yield each number of pure equilibria from ``low`` up, with a mask of its games."""
        if with_any:
            yield ANY, self.n_equilibria >= low
        n_rows, n_cols = self.games.shape[2:]
        most = max(n_rows, n_cols, self.n_equilibria.max())
        for count in range(low, most + 1):
            yield count, self.n_equilibria == count


def observe(player: Any, games: GameStream | GamesLike = None) -> Observation:
    """Record how a player plays some games, to share among several analyses.

    Every analysis takes the same two arguments, or the result of this function as its player.
    Both roles are played at once, so later changes to the player or the games leave it as it is.

    Parameters
    ----------
    player : object
        A fitted learner, a checkpoint, a choice model, a search or a pipeline of those, or a
        function from a batch of games to the row player's probabilities. One without agents plays
        against a copy of itself.
    games : array-like of shape (n_games, 2, n_rows, n_cols) or GameStream, optional
        They have one shape. A sampler or another stream gives 60,000 games, or fewer beyond 7x7.
        By default a population, or a model built on one, plays games like those that it grew on,
        as in :meth:`Population.test_games <gamelearn.population.Population.test_games>`. In a
        pipeline those have been through the earlier steps already. Any other player gets a fixed
        set of uniform games of its own shape, or 3x3.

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
    if games is None and isinstance(last_step(player), PopulationLearner):
        player = last_step(player).checkpoints_.last
    play = _way_to_play(player)
    if games is None:
        games = _usual_games(player)
    elif isinstance(games, GameStream):
        games = games.test_games()
    if is_ragged(games):
        raise ValueError(
            "An analysis takes games of one shape at a time, such as GameSampler((2, 4)); these "
            "have several."
        )

    batch = check_games(games, flat=True).copy()
    row = _checked_play(play, batch)
    try:
        return Observation(batch, row, _checked_play(play, swap_players(batch)))
    except Exception as error:  # a player of one role can still be analysed in that role
        return Observation(batch, row, error)


def uniform_games(shape: Shape) -> Array:
    """Return the fixed set of test games of one shape."""
    return np.asarray(GameSampler(shape).test_games())


def _way_to_play(player: Any) -> Callable[[Array], ArrayLike]:
    """Return the function from games to each agent's probabilities, or else to the player's."""
    player = winner(player)
    if isinstance(player, Pipeline) and hasattr(last_step(player), "agent_proba"):
        play = _way_to_play(player[-1])
        if len(player) == 1:
            return play
        earlier_steps = player[:-1]
        return lambda games: play(earlier_steps.transform(games))
    if hasattr(player, "agent_proba"):
        return player.agent_proba
    if hasattr(player, "predict_proba"):
        return player.predict_proba
    if callable(player):
        return player
    raise TypeError(f"player must have predict_proba or be a function; got {player!r}.")


def _checked_play(play: Callable[[Array], ArrayLike], games: Array) -> Array:
    """Return the row player's probabilities, of shape (n_agents, n_games, n_rows)."""
    proba = np.array(play(games), dtype=np.float64, ndmin=3)
    expected = len(games), games.shape[2]
    if proba.shape[1:] != expected or proba.min() < 0 or not np.allclose(proba.sum(axis=2), 1):
        raise ValueError(f"The player must return probabilities of shape {expected}.")
    return proba


def _usual_games(player: Any) -> Array:
    player = winner(player)
    if hasattr(player, "test_games"):
        return player.test_games()
    if hasattr(player, "shape"):
        return uniform_games(player.shape)
    n_actions = getattr(player, "n_actions_", getattr(player, "n_actions", _USUAL_N_ACTIONS))
    return uniform_games((n_actions, n_actions))
