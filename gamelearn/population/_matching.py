"""Who plays whom."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_real
from gamelearn._utils.compile import kernel
from gamelearn._utils.typing import Array
from gamelearn.population._society import NOBODY, Society


class Matching(ABC):
    """A rule that pairs the agents in each generation. Subclass it to pair them your own way."""

    @abstractmethod
    def pair(self, society: Society, rng: np.random.Generator) -> ArrayLike:
        """Return pairs of places, of shape (n_pairs, 2), each with its row player first.

        An agent may be in one pair at most, and sits out if it is in none. Rely on the two
        arguments alone, and keep no state: a run can then be split or saved anywhere.
        """


@dataclass(frozen=True, repr=False)
class NetworkMatching(Matching):
    """Agents play only their neighbours in a fixed network.

    The edges are tried in a random order, and one is used if both of its ends are still free. An
    agent whose neighbours are all taken sits out. Roles are random.

    Parameters
    ----------
    edges : list of pairs of int, or a networkx graph
        Pairs of places, from 0. A newborn takes over the neighbours of its place.

    Examples
    --------
    >>> NetworkMatching([(place, (place + 1) % 10) for place in range(10)])  # a ring
    NetworkMatching(10 edges)
    """

    edges: Any

    def __post_init__(self) -> None:
        edges = _check_edges(self.edges)
        object.__setattr__(self, "edges", tuple(map(tuple, edges.tolist())))

    def __repr__(self) -> str:
        return f"NetworkMatching({len(self.edges):,} edges)"

    def pair(self, society: Society, rng: np.random.Generator) -> Array:
        """Draw edges that share no agent."""
        if self._last_place >= society.n_agents:
            raise ValueError(
                f"The network has an edge to place {self._last_place}, but the places of "
                f"{society.n_agents} agents run from 0 to {society.n_agents - 1}."
            )
        order = rng.permutation(len(self._both_ways))
        return _free_edges(self._both_ways, order, society.n_agents)

    @cached_property
    def _both_ways(self) -> Array:
        edges = np.array(self.edges, dtype=np.int64)
        return np.concatenate([edges, edges[:, ::-1]])

    @cached_property
    def _last_place(self) -> int:
        return int(self._both_ways.max())


@dataclass(frozen=True)
class WealthMatching(Matching):
    """The rich play the rich, and the poor the poor.

    Agents are ranked by wealth, the ranks are blurred, and neighbours in that order are paired.
    Roles are random, and so is the one who sits out of an odd number.

    Parameters
    ----------
    noise : float, default=1.0
        The standard deviation of the blur, in ranks. With 0, the two richest always meet.
    """

    noise: float = 1.0

    def __post_init__(self) -> None:
        check_real(self.noise, "noise", 0)

    def pair(self, society: Society, rng: np.random.Generator) -> Array:
        """Pair agents of nearly equal rank."""
        n_playing = society.n_agents // 2 * 2
        players = rng.permutation(society.n_agents)[:n_playing]  # this order also breaks ties
        ranked = players[society.wealth[players].argsort(kind="stable")]
        blurred = np.arange(n_playing) + rng.normal(0, self.noise, n_playing)
        return rng.permuted(ranked[blurred.argsort()].reshape(-1, 2), axis=1)


@dataclass(frozen=True)
class PartnerChoice(Matching):
    """Agents choose the partners against whom they have earned most.

    In a random order, each free agent takes the free one against whom its mean payoff is highest,
    or one that it has never met. Nobody can refuse. Roles are random.

    Parameters
    ----------
    exploration : float, default=0.1
        The chance that an agent takes a random free partner instead.
    """

    exploration: float = 0.1

    def __post_init__(self) -> None:
        check_real(self.exploration, "exploration", 0, 1)

    def pair(self, society: Society, rng: np.random.Generator) -> Array:
        """Let the agents choose in turn."""
        order = rng.permutation(society.n_agents)
        explores = rng.random(society.n_agents) < self.exploration
        pairs = _chosen_pairs(order, explores, society.n_meetings, society.earned_from)
        return rng.permuted(pairs, axis=1)


def seat(pairs: ArrayLike, seating: Array, matching: Matching, generation: int) -> None:
    """Write the pairs that a matching made into one generation's seats, if they are sound."""
    n_agents = len(seating)
    try:
        places = np.asarray(pairs)
    except ValueError:  # its pairs differ in length
        places = np.asarray(None)
    is_table = places.shape[1:] == (2,) and places.dtype.kind in "iu"
    if not is_table and places.size:
        fault = f"must return pairs of places, as integers of shape (n_pairs, 2); got {pairs!r}"
    else:
        seats = places.ravel().astype(np.int64)
        n_seated = _fill_seats(seats, seating)
        if n_seated == len(seats):
            return
        misfit = seats[n_seated]
        if 0 <= misfit < n_agents:
            fault = f"seats agent {misfit} twice"
        else:
            fault = f"seats agent {misfit}, but the places run from 0 to {n_agents - 1}"
    raise ValueError(
        f"In generation {generation:,}, the matching {type(matching).__name__} {fault}."
    )


def _check_edges(network: Any) -> Array:
    """Return each edge once, with its lower end first."""
    listed = network.edges() if hasattr(network, "edges") else network
    try:
        edges = np.array(list(listed))
    except (TypeError, ValueError):
        edges = np.array([])
    if edges.shape[1:] != (2,) or edges.dtype.kind not in "iu" or edges.min(initial=0) < 0:
        raise ValueError(
            "edges must list pairs of places from 0 up, such as [(0, 1), (1, 2)]. For an adjacency "
            "matrix, pass np.argwhere(matrix)."
        )
    if not len(edges):
        raise ValueError("edges is empty, so nobody would ever play.")
    loops = edges[edges[:, 0] == edges[:, 1]]
    if loops.size:
        raise ValueError(f"edges joins place {loops[0, 0]} to itself; no agent can play itself.")
    return np.unique(np.sort(edges, axis=1), axis=0)


@kernel
def _fill_seats(agents: Array, seating: Array) -> int:
    """Seat agents until one does not exist or sits already, and return how many were seated."""
    is_seated = np.zeros(len(seating), dtype=np.bool_)
    seating[:] = NOBODY
    for index, agent in enumerate(agents):
        if not 0 <= agent < len(seating) or is_seated[agent]:
            return index
        is_seated[agent] = True
        seating[index] = agent
    return len(agents)


@kernel
def _free_edges(edges: Array, order: Array, n_agents: int) -> Array:
    """Take the edges in this order, and keep those whose ends are both still free."""
    pairs: Array = np.empty((n_agents // 2, 2), dtype=np.int64)
    is_free = np.ones(n_agents, dtype=np.bool_)
    n_pairs = 0
    for edge in order:
        row, col = edges[edge, 0], edges[edge, 1]
        if is_free[row] and is_free[col]:
            is_free[row] = is_free[col] = False
            pairs[n_pairs, 0], pairs[n_pairs, 1] = row, col
            n_pairs += 1
    return pairs[:n_pairs]


@kernel
def _chosen_pairs(order: Array, explores: Array, n_meetings: Array, earned_from: Array) -> Array:
    """Since ``order`` is random, the next free agent in it is a random one, and breaks ties."""
    pairs: Array = np.empty((len(order) // 2, 2), dtype=np.int64)
    is_free = np.ones(len(order), dtype=np.bool_)
    n_pairs = 0
    for turn, chooser in enumerate(order):
        if not is_free[chooser]:
            continue
        partner = NOBODY
        best = -np.inf
        for other in order[turn + 1 :]:
            if not is_free[other]:
                continue
            if explores[chooser] or n_meetings[chooser, other] == 0:
                partner = other
                break
            mean_payoff = earned_from[chooser, other] / n_meetings[chooser, other]
            if mean_payoff > best:
                partner = other
                best = mean_payoff
        if partner != NOBODY:
            is_free[partner] = False
            pairs[n_pairs, 0], pairs[n_pairs, 1] = chooser, partner
            n_pairs += 1
    return pairs[:n_pairs]
