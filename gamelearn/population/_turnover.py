"""Birth and death."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_real
from gamelearn._utils.typing import Array
from gamelearn.population._society import Society


class Turnover(ABC):
    """A rule of death and birth. Subclass it, and write :meth:`deaths`, to make your own.

    After each generation, newborns take the places of those who die, so the population keeps its
    size. Rely on the arguments alone, and keep no state: a run can then be split or saved anywhere.

    Attributes
    ----------
    inherit : bool
        Whether a newborn starts with the weights of a random survivor of its own topology. Without
        that, or without such a survivor, it starts untrained.
    """

    inherit: bool = False

    @abstractmethod
    def deaths(self, society: Society, rng: np.random.Generator) -> ArrayLike:
        """Return who dies now: a truth value for each agent, or a list of places."""

    def parent(self, candidates: Array, society: Society, rng: np.random.Generator) -> int | None:
        """Return the one of ``candidates`` whose weights a newborn inherits, or None.

        They are the places of the survivors of its topology, and there is at least one.
        """
        return int(rng.choice(candidates)) if self.inherit else None


@dataclass(frozen=True)
class RandomDeath(Turnover):
    """Each agent dies with the same chance in each generation.

    Parameters
    ----------
    lifespan : float, default=100_000
        The mean length of a life, in generations.
    inherit : bool, default=False
        Whether a newborn copies the weights of a random survivor of its own topology.
    """

    lifespan: float = 100_000
    inherit: bool = False

    def __post_init__(self) -> None:
        check_real(self.lifespan, "lifespan", 1)
        _check_inherit(self.inherit)

    def deaths(self, society: Society, rng: np.random.Generator) -> Array:
        """Draw the deaths."""
        return rng.random(society.n_agents) < 1 / self.lifespan


@dataclass(frozen=True)
class PovertyDeath(Turnover):
    """An agent dies when its endowment and its payoffs no longer cover its upkeep.

    On uniform games an untrained agent earns about 0 a generation, and an experienced one about
    0.4. So with no upkeep only the young are at risk, and an upkeep above 0.1 or so kills nearly
    every newborn that inherits nothing.

    Parameters
    ----------
    endowment : float, default=10
        What an agent is born with, in the unit of the payoffs.
    upkeep : float, default=0
        What each generation of life costs.
    inherit : bool, default=False
        Whether a newborn copies the weights of a random survivor of its own topology.
    """

    endowment: float = 10.0
    upkeep: float = 0.0
    inherit: bool = False

    def __post_init__(self) -> None:
        check_real(self.endowment, "endowment", 0)
        check_real(self.upkeep, "upkeep", 0)
        _check_inherit(self.inherit)

    def deaths(self, society: Society, rng: np.random.Generator) -> Array:
        """Mark the agents who are in debt."""
        return self.endowment + society.wealth < self.upkeep * society.ages


def successions(
    turnover: Turnover, society: Society, rng: np.random.Generator
) -> list[tuple[int, int | None]]:
    """Return the place of each agent who dies now, with that of the newborn's parent, if any."""
    dies = _check_deaths(turnover.deaths(society, rng), turnover, society)
    if not np.count_nonzero(dies):
        return []
    found: list[tuple[int, int | None]] = []
    for place in np.flatnonzero(dies):
        candidates = np.flatnonzero(~dies & (society.kinds == society.kinds[place]))
        parent = turnover.parent(candidates, society, rng) if len(candidates) else None
        if parent is not None and not (isinstance(parent, Integral) and parent in candidates):
            raise ValueError(
                f"{type(turnover).__name__}.parent must return None or one of the candidates "
                f"{candidates}; got {parent!r}."
            )
        found.append((int(place), parent))
    return found


def _check_inherit(inherit: object) -> None:
    if not isinstance(inherit, bool | np.bool_):
        raise ValueError(f"inherit must be True or False; got {inherit!r}.")


def _check_deaths(deaths: ArrayLike, turnover: Turnover, society: Society) -> Array:
    """Return a truth value for each agent."""
    marked = np.asarray(deaths)
    n_agents = society.n_agents
    if marked.dtype == bool and marked.shape == (n_agents,):
        return marked
    dies = np.zeros(n_agents, dtype=bool)
    if marked.size == 0:
        return dies
    if marked.dtype.kind in "iu" and marked.ndim <= 1:
        dies[marked[(marked >= 0) & (marked < n_agents)]] = True
    if np.count_nonzero(dies) != marked.size:
        raise ValueError(
            f"In generation {society.generation:,}, {type(turnover).__name__}.deaths must return "
            f"{n_agents} truth values, or distinct places from 0 to {n_agents - 1}; got {deaths!r}."
        )
    return dies
