"""Populations that no longer learn."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch
from gamelearn.population._network import Network, Topology, as_networks, forward

SCALING_ADVICE = (
    "Such payoffs saturate the networks. Scale them with gamelearn.games.normalize(games) or "
    "GameSampler().transform(games)."
)
_GAMES_PER_PASS = 2048


@dataclass(frozen=True, eq=False)
class Population:
    """A population at one generation: a read-only entry of :class:`Checkpoints`.

    Attributes
    ----------
    topologies : tuple of tuple of int
    n_actions : int
    generation : int
    payoff_bound : float
        The largest absolute payoff met in training, and at least 1. Games that go beyond twice
        this bound are refused.
    weights : ndarray of float32
        All weights in one vector; see :attr:`networks`.
    """

    topologies: tuple[Topology, ...] = field(repr=False)
    n_actions: int
    generation: int
    payoff_bound: float = field(repr=False)
    weights: Array = field(repr=False)

    def __post_init__(self) -> None:
        self.weights.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())  # so that copies are read-only too

    @property
    def networks(self) -> list[Network]:
        """Each agent's layers, of shape (n_inputs + 1, n_units) with the biases last."""
        return as_networks(self.weights, self.topologies, self.n_actions)

    def agent_proba(self, X: GamesLike) -> Array:
        """Return each agent's play as the row player, of shape (n_agents, n_games, n_actions)."""
        games, is_single = as_batch(X, flat=True)
        check_size(games.shape[2:], self.n_actions)
        check_range(games, self.payoff_bound)
        inputs = games.reshape(len(games), -1)
        proba = np.empty((len(self.topologies), len(games), self.n_actions))
        for agent, network in enumerate(self.networks):
            for start in range(0, len(games), _GAMES_PER_PASS):
                part = slice(start, start + _GAMES_PER_PASS)
                logits = forward(network, inputs[part])[1]
                proba[agent, part] = softmax(logits)
        return proba[:, 0] if is_single else proba

    def predict_proba(self, X: GamesLike) -> Array:
        """Return the mean play of the agents, of shape (n_games, n_actions)."""
        return self.agent_proba(X).mean(axis=0)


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
        n = self.last.n_actions
        return (
            f"<Checkpoints: {len(self)} up to generation {max(self):,}, "
            f"{len(self.last.topologies)} agents, {n}x{n} games>"
        )


def others_play(proba: Array) -> Array:
    """Return, for each agent, the mean play of all others. A lone agent meets its own copy."""
    return (proba.sum(axis=0) - proba) / (len(proba) - 1) if len(proba) > 1 else proba


def check_size(shape: tuple[int, ...], n_actions: int) -> None:
    """Refuse games of ``shape`` (n_rows, n_cols) unless the networks play that size."""
    if shape != (n_actions, n_actions):
        raise ValueError(
            f"These networks play {n_actions}x{n_actions} games; got {shape[0]}x{shape[1]}."
        )


def check_range(games: Array, bound: float) -> None:
    """Refuse payoffs far outside the trained range."""
    if (largest := np.abs(games).max()) > 2 * bound:
        raise ValueError(
            f"Payoffs reach {largest:g}, far outside the trained range of -{bound:.3g} to "
            f"{bound:.3g}. {SCALING_ADVICE}"
        )
