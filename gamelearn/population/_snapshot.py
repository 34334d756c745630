"""Populations that no longer learn."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import Shape, as_batch, is_ragged, shape_name, split_games
from gamelearn.population._agent import NO_ACTION, Network, think
from gamelearn.population._own_games import OwnGames
from gamelearn.population._topologies import Blueprint, Topology
from gamelearn.population._trial import logits_of_many

SCALING_ADVICE = (
    "Such payoffs saturate the networks. Scale them with gamelearn.games.normalize(games) or "
    "GameSampler().transform(games)."
)
_MOST_BEYOND_TRAINING = 2  # times the largest payoff that the networks have met
_CELLS_PER_PASS = 18_432  # 2,048 3x3 games
_MIN_COMPILED_CELLS = 20_000  # fewer take numpy less than a tenth of a second an agent


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """A population at one generation: a read-only entry of :class:`Checkpoints`.

    Attributes
    ----------
    generation : int
    payoff_bound : float
        The largest absolute payoff met in training, and at least 1. The paper's networks refuse
        games that go beyond twice this bound.
    weights : ndarray of float32
        All weights in one vector; see :attr:`networks`.
    ids, ages : ndarray of shape (n_agents,)
        The identity of the agent in each place, and the generations that it has lived.
    """

    blueprint: Blueprint
    generation: int
    payoff_bound: float
    weights: Array
    ids: Array
    ages: Array
    own_games: OwnGames | None = None  # those of its learner; by default uniform ones

    def __post_init__(self) -> None:
        for array in self.weights, self.ids, self.ages:
            array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())  # so that copies are read-only too

    def __repr__(self) -> str:
        return f"Population(shape={self.shape}, generation={self.generation})"

    @property
    def topologies(self) -> tuple[Topology, ...]:
        """Each agent's hidden layer sizes, or its :class:`Agent`."""
        return self.blueprint.topologies

    @property
    def shape(self) -> Shape:
        """The shape of the games that the population grew on; of several, the first."""
        return self.blueprint.shape

    @property
    def n_actions(self) -> int:
        """The row player's number of actions in that shape."""
        return self.shape[0]

    @property
    def memory(self) -> int:
        """How many rounds the agents remember."""
        return self.blueprint.memory

    @property
    def networks(self) -> list[Network]:
        """Each agent's layers; the paper's have shape (n_inputs + 1, n_units), biases last."""
        return self.blueprint.networks(self.weights)

    def plays(self, shape: tuple[int, ...]) -> bool:
        """Say whether all agents play games of this shape, (n_rows, n_cols)."""
        return self.blueprint.plays(shape)

    def check_shape(self, shape: tuple[int, ...]) -> None:
        """Refuse a shape that one of the agents cannot play."""
        self.blueprint.check_shape(shape)

    def test_games(self, shape: Shape | None = None) -> Array:
        """Return games like those that its learner last grew on, which analyses use by default.

        A :class:`~gamelearn.sampling.GameSampler` gives fresh ones, until 500 other games have
        followed it. Of any other source they are the latest that were played, up to 10,000, and so
        in-sample. They have the given ``shape``, or else the first; a shape that the learner has
        not just played gets uniform games.
        """
        own = self.own_games or OwnGames.uniform([self.shape])
        if shape is None:
            shape = self.shape if self.shape in own.shapes else own.shapes[0]
        if shape not in own.shapes:
            own = OwnGames.uniform([shape])
        games = own.of_shape(shape)
        if self.blueprint.plays_any_game:
            return games
        # A long tail can reach further than this population has learned to play.
        largest = np.abs(games).max(axis=(1, 2, 3))
        is_in_range = largest <= _MOST_BEYOND_TRAINING * self.payoff_bound
        return games[is_in_range] if is_in_range.any() else games

    def agent_proba(self, X: GamesLike, *, last_actions: ArrayLike | None = None) -> Any:
        """Return each agent's play as the row player, of shape (n_agents, n_games, n_rows).

        A list of games of several shapes gives a list, with (n_agents, n_rows) for each.

        Agents with a memory play a first round, unless given ``last_actions``: their own action
        and the opponent's, of shape (2,), (n_rounds, 2) from the latest round back, or
        (n_games, n_rounds, 2).
        """
        if not is_ragged(X):
            games, is_single = as_batch(X, flat=self.blueprint.is_square)
            proba = self._batch_proba(games, last_actions)
            return proba[:, 0] if is_single else proba
        if last_actions is not None:
            raise ValueError("last_actions needs games of one shape.")
        by_place: dict[int, Array] = {}
        for places, games in split_games(X):
            by_game = self._batch_proba(games, last_actions=None).swapaxes(0, 1)
            by_place.update(zip(places, by_game))
        return [by_place[place] for place in range(len(X))]

    def predict_proba(self, X: GamesLike, *, last_actions: ArrayLike | None = None) -> Any:
        """Return the mean of :meth:`agent_proba` over the agents, of shape (n_games, n_rows)."""
        return mean_play(self.agent_proba(X, last_actions=last_actions))

    def _batch_proba(self, games: Array, last_actions: ArrayLike | None) -> Array:
        blueprint = self.blueprint
        blueprint.check_shape(games.shape[2:])
        if not blueprint.plays_any_game:
            check_range(games, self.payoff_bound)
        remembered = _check_last_actions(last_actions, games, blueprint.memory)
        n_cells = prod(games.shape[2:])
        is_large = len(games) * n_cells >= _MIN_COMPILED_CELLS
        games_per_pass = max(1, _CELLS_PER_PASS // n_cells)
        proba = np.empty((len(blueprint.agents), len(games), games.shape[2]))
        for place, agent in enumerate(blueprint.agents):
            weights = self.weights[blueprint.spans[place]]
            network = blueprint.network(place, weights.astype(np.float64))
            for start in range(0, len(games), games_per_pass):
                span = slice(start, start + games_per_pass)
                if is_large:
                    logits = logits_of_many(agent, weights, network, games[span], remembered[span])
                else:
                    logits, _ = think(agent, network, games[span], remembered[span])
                proba[place, span] = softmax(logits.astype(np.float64))
        return proba


class Checkpoints(Mapping[int, Population]):
    """A read-only mapping from generations to :class:`Population` snapshots.

    ``sklearn.clone`` returns it as it is, so a search over generations trains nothing. It does
    not change when its learner trains on.

    Parameters
    ----------
    populations : iterable of Population
    """

    def __init__(self, populations: Iterable[Population]) -> None:
        ordered = sorted(populations, key=lambda population: population.generation)
        self._populations = {population.generation: population for population in ordered}

    @property
    def generations(self) -> tuple[int, ...]:
        """The generations held, in ascending order."""
        return tuple(self)

    @property
    def last(self) -> Population:
        """The population at the latest generation."""
        return self[max(self)]

    def __getitem__(self, generation: int) -> Population:
        if generation not in self._populations:
            raise KeyError(f"No checkpoint at generation {generation}; there are {list(self)}.")
        return self._populations[generation]

    def __iter__(self) -> Iterator[int]:
        return iter(self._populations)

    def __len__(self) -> int:
        return len(self._populations)

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return (
            f"<Checkpoints: {len(self)} up to generation {max(self):,}, "
            f"{len(self.last.topologies)} agents, {shape_name(self.last.shape)} games>"
        )


def mean_play(proba: Array | list[Array]) -> Any:
    """Average what ``agent_proba`` returned over the agents."""
    if isinstance(proba, list):
        return [in_game.mean(axis=0) for in_game in proba]
    return proba.mean(axis=0)


def others_play(proba: Array) -> Array:
    """Return, for each agent, the mean play of all others. A lone agent meets its own copy."""
    if len(proba) == 1:
        return proba
    return (proba.sum(axis=0) - proba) / (len(proba) - 1)


def check_size(shape: tuple[int, ...], n_actions: int) -> None:
    """Refuse games of ``shape`` (n_rows, n_cols) unless the networks play that size."""
    if shape != (n_actions, n_actions):
        raise ValueError(
            f"These networks play {n_actions}x{n_actions} games; got {shape_name(shape)}."
        )


def check_range(games: Array, bound: float) -> None:
    """Refuse payoffs far outside the trained range."""
    largest = np.abs(games).max()
    if largest > _MOST_BEYOND_TRAINING * bound:
        raise ValueError(
            f"Payoffs reach {largest:g}, far outside the trained range of -{bound:.3g} to "
            f"{bound:.3g}. {SCALING_ADVICE}"
        )


def _check_last_actions(last_actions: ArrayLike | None, games: Array, memory: int) -> Array:
    """Return the remembered actions, of shape (n_games, memory, 2)."""
    remembered = np.full((len(games), memory, 2), NO_ACTION)
    if last_actions is None:
        return remembered
    given = np.array(last_actions, ndmin=3)
    has_shape = given.ndim == 3 and len(given) in (1, len(games)) and given.shape[2] == 2
    if not has_shape or given.dtype.kind not in "iu":
        raise ValueError(
            "last_actions must be integers of shape (2,), (n_rounds, 2) or "
            f"({len(games)}, n_rounds, 2); got {given.dtype} of shape {np.shape(last_actions)}."
        )
    if given.shape[1] > memory:
        raise ValueError(
            f"These agents have memory={memory}, and last_actions holds {given.shape[1]} rounds."
        )
    if (given < 0).any() or (given >= games.shape[2:]).any():
        raise ValueError(
            f"last_actions must be rows and columns of {shape_name(games.shape[2:])} games, "
            "counted from 0."
        )
    remembered[:, : given.shape[1]] = given
    return remembered
