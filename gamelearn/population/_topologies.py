"""The agents of a population, and where their weights lie."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from math import prod
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array
from gamelearn.games import Shape, shape_name
from gamelearn.population._agent import Agent, Network
from gamelearn.population._equivariant import Equivariant
from gamelearn.population._network import Perceptron, check_widths

#: The hidden layer sizes of one of the paper's networks, or another kind of agent.
Topology: TypeAlias = tuple[int, ...] | Agent

MAX_AGENTS = 10_000
MAX_WEIGHTS = 20_000_000
MAX_CELL_UNITS = 100_000_000  # of one Equivariant agent in one game; about 2 GB

POPULATIONS: dict[str, tuple[Topology, ...]] = {
    "homogeneous": ((50, 50, 50),) * 10,
    "heterogeneous": (
        (),
        (5,),
        (5, 5),
        (5, 5, 5),
        (20,),
        (20, 20),
        (20, 20, 20),
        (50,),
        (50, 50),
        (50, 50, 50),
    ),
    "equivariant": (Equivariant(),) * 10,
}


@dataclass(frozen=True)
class Blueprint:
    """All that fixes the arrangement of a population's flat weights.

    Agents that play one shape are built for ``shape``.
    """

    topologies: tuple[Topology, ...]
    shape: Shape
    memory: int = 0

    def __post_init__(self) -> None:
        if self.n_weights > MAX_WEIGHTS:
            raise ValueError(
                f"These topologies have {self.n_weights:,} weights on {shape_name(self.shape)} "
                f"games; the limit is {MAX_WEIGHTS:,}."
            )

    @cached_property
    def agents(self) -> list[Agent]:
        """The kind of each agent."""
        return [t if isinstance(t, Agent) else Perceptron(t) for t in self.topologies]

    @cached_property
    def kinds(self) -> Array:
        """A number for each agent, which agents of equal topologies share."""
        distinct: list[Topology] = []  # a user's dataclass may have no hash
        for topology in self.topologies:
            if topology not in distinct:
                distinct.append(topology)
        return np.array([distinct.index(topology) for topology in self.topologies])

    @cached_property
    def layer_shapes(self) -> list[list[tuple[int, ...]]]:
        """The shapes of each agent's layers."""
        return [agent.layer_shapes(self.shape, self.memory) for agent in self.agents]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each agent's weights lie."""
        return _spans(sum(map(prod, shapes)) for shapes in self.layer_shapes)

    @property
    def n_weights(self) -> int:
        """The number of weights and biases of all agents."""
        return self.spans[-1].stop

    @property
    def is_square(self) -> bool:
        """Whether ``shape`` is. Flat games are square, so other populations take none."""
        return self.shape[0] == self.shape[1]

    @cached_property
    def plays_any_game(self) -> bool:
        """Whether all agents take every shape and unit."""
        return all(agent.plays_any_game for agent in self.agents)

    def network(self, place: int, weights: Array) -> Network:
        """View one agent's own flat weights as layers. Leading axes stack agents like it."""
        shapes = self.layer_shapes[place]
        spans = _spans(map(prod, shapes))
        stacked = weights.shape[:-1]
        return [
            weights[..., span].reshape((*stacked, *shape)) for span, shape in zip(spans, shapes)
        ]

    def networks(self, weights: Array) -> list[Network]:
        """View the population's flat weights as each agent's layers."""
        return [self.network(place, weights[span]) for place, span in enumerate(self.spans)]

    def newborn(self, place: int, rng: np.random.Generator) -> Array:
        """Draw the flat weights of an untrained agent."""
        span = self.spans[place]
        weights = np.zeros(span.stop - span.start, dtype=np.float32)
        agent = self.agents[place]
        network = self.network(place, weights)
        filled = list(network)
        if agent.initialize(filled, rng) is not None:  # type: ignore[func-returns-value]
            raise ValueError(
                f"{type(agent).__name__}.initialize must fill the arrays that it is given, as in "
                "network[0][:] = ..., and return nothing."
            )
        for layer, values in zip(network, filled):
            layer[...] = values  # it may have put arrays of its own in the list
        return weights

    def plays(self, shape: tuple[int, ...]) -> bool:
        """Say whether all agents play games of this shape."""
        return self.plays_any_game or shape in (self.shape, self.shape[::-1])

    def check_shape(self, shape: tuple[int, ...]) -> None:
        """Refuse a shape (n_rows, n_cols) that one of the agents cannot play."""
        if not self.plays(shape):
            place = next(p for p, agent in enumerate(self.agents) if not agent.plays_any_game)
            raise ValueError(
                f"These networks play {shape_name(self.shape)} games; got {shape_name(shape)}. "
                f"Agent {place}, {self.topologies[place]!r}, is built for one shape; Equivariant "
                "agents play any."
            )
        if prod(shape) * self._most_cell_units > MAX_CELL_UNITS:
            raise ValueError(
                f"Equivariant agents of {self._most_cell_units:,} units play games of up to "
                f"{MAX_CELL_UNITS // self._most_cell_units:,} cells; got {shape_name(shape)}."
            )

    @cached_property
    def _most_cell_units(self) -> int:
        units = [sum(agent.widths) for agent in self.agents if isinstance(agent, Equivariant)]
        return max(units, default=0)


def check_topologies(topologies: Any) -> tuple[Topology, ...]:
    """Return a topology for each agent."""
    if isinstance(topologies, str):
        check_option(topologies, "topologies", POPULATIONS)
        topologies = POPULATIONS[topologies]
    if not hasattr(topologies, "__len__") or not 2 <= len(topologies) <= MAX_AGENTS:
        size = f"{len(topologies):,}" if hasattr(topologies, "__len__") else repr(topologies)
        raise ValueError(
            f"topologies must list from 2 to {MAX_AGENTS:,} agents, such as "
            f"[(50, 50, 50)] * 10 or [Equivariant()] * 10; got {size}."
        )
    return tuple(t if isinstance(t, Agent) else check_topology(t) for t in topologies)


def check_topology(topology: object) -> tuple[int, ...]:
    """Return the hidden layer sizes of one of the paper's networks."""
    if isinstance(topology, str | Integral) or not isinstance(topology, Iterable):
        raise ValueError(
            "topologies must hold one topology per agent: a tuple of hidden layer sizes, such as "
            f"(50, 50), (20,) or () for a linear agent, or Equivariant(); got {topology!r}."
        )
    return check_widths(topology)


def _spans(sizes: Iterable[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
