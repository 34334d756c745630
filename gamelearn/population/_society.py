"""Who is alive, and what each agent has earned."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gamelearn._utils.arrays import read_only
from gamelearn._utils.compile import kernel
from gamelearn._utils.typing import Array
from gamelearn.population._seats import opposite
from gamelearn.population._topologies import Blueprint

#: An empty seat, no parent, or a death that is still to come.
NOBODY = -1
MAX_ACQUAINTED = 1_000  # the record of meetings grows with the square of the agents

LIFE = np.dtype(
    [
        ("id", np.int64),
        ("place", np.int64),
        ("parent", np.int64),
        ("born", np.int64),
        ("died", np.int64),
        ("n_plays", np.int64),
        ("wealth", np.float64),
    ]
)


@dataclass(frozen=True)
class Ledger:
    """The record of all agents. Training writes to a copy."""

    living: Array  # a LIFE for each place
    dead: tuple[Array, ...]  # batches of LIFE
    meetings: Array  # (2, n_agents, n_agents): plays together and their payoffs; or empty
    is_mortal: bool = False  # whether there has been a rule of turnover

    @classmethod
    def of_founders(cls, n_agents: int) -> Self:
        """Return the record of a population that has not played."""
        living = np.zeros(n_agents, dtype=LIFE)
        living["id"] = living["place"] = np.arange(n_agents)
        living["parent"] = living["died"] = NOBODY
        return cls(living, dead=(), meetings=np.zeros((2, 0, 0)))

    def copy(self, *, with_meetings: bool) -> Self:
        """Return a record to write to, which starts to count meetings if they are wanted."""
        n_agents = len(self.living)
        meetings = self.meetings.copy()
        if with_meetings and not meetings.size and n_agents <= MAX_ACQUAINTED:
            meetings = np.zeros((2, n_agents, n_agents))
        return replace(self, living=self.living.copy(), meetings=meetings)

    def succeed(self, place: int, parent: int | None, generation: int) -> Array:
        """Put a newborn in a place, and return the life that ended there."""
        ended = self.living[[place]]
        ended["died"] = generation
        parent_id = NOBODY if parent is None else self.living["id"][parent]
        newborn = self.living[place]
        newborn["id"] = self.living["id"].max() + 1
        newborn["parent"] = parent_id
        newborn["born"] = generation
        newborn["n_plays"] = 0
        newborn["wealth"] = 0.0
        if self.meetings.size:
            self.meetings[:, place, :] = 0
            self.meetings[:, :, place] = 0
        return ended

    def with_dead(self, ended: list[Array]) -> Self:
        """Return the record with the lives, if any, that a rule of turnover has ended."""
        dead = (*self.dead, np.concatenate(ended)) if ended else self.dead
        return replace(self, dead=dead, is_mortal=True)

    def ids_and_ages(self, generation: int) -> tuple[Array, Array]:
        """Return the identity and the age of the agent in each place."""
        return self.living["id"].copy(), generation - self.living["born"]

    def occupants(self, generations: Array, n_places: int) -> dict[str, Array]:
        """Return the deaths up to each generation since the last, and who lived after them."""
        lives = self.lives()
        n_births = np.searchsorted(lives["born"], generations, side="right")
        columns = {"deaths": np.diff(n_births, prepend=len(self.living))}
        for place in range(min(n_places, len(self.living))):
            in_place = lives[lives["place"] == place]
            n_born = np.searchsorted(in_place["born"], generations, side="right")
            alive = in_place[n_born - 1]
            columns[f"id_{place}"] = alive["id"]
            columns[f"age_{place}"] = generations - alive["born"]
        return columns

    def lives(self) -> Array:
        """Return every life, in the order of birth."""
        lives = np.concatenate([*self.dead, self.living])
        return lives[lives["id"].argsort()]

    def to_frame(self, generation: int) -> pd.DataFrame:
        """Return a row for each agent that has lived."""
        table = pd.DataFrame(self.lives()).set_index("id")
        for column in "parent", "died":
            table[column] = table[column].astype("Int64").replace(NOBODY, pd.NA)
        age = table["died"].fillna(generation) - table["born"]
        table.insert(table.columns.get_loc("n_plays"), "age", age.astype(np.int64))
        return table


class Society:
    """The living agents, as a :class:`Matching` or a :class:`Turnover` sees them.

    An agent has a *place*, from 0 to ``n_agents - 1``, which indexes all these arrays. A newborn
    takes over the place and the topology of one who died. The arrays are read-only, and change as
    play goes on.

    Attributes
    ----------
    generation : int
        The generations played so far.
    n_agents : int
    topologies : tuple
    kinds : ndarray of shape (n_agents,)
        Agents of one topology share a number.
    ids : ndarray of shape (n_agents,)
        Agents are numbered in the order of birth.
    wealth : ndarray of shape (n_agents,)
        The sum of each agent's payoffs.
    n_plays : ndarray of shape (n_agents,)
    """

    def __init__(self, blueprint: Blueprint, ledger: Ledger, generation: int) -> None:
        living = read_only(ledger.living)
        self.generation = generation
        self.n_agents = len(blueprint.topologies)
        self.topologies = blueprint.topologies
        self.kinds = read_only(blueprint.kinds)
        self.ids = living["id"]
        self.wealth = living["wealth"]
        self.n_plays = living["n_plays"]
        self._born = living["born"]
        self._meetings = read_only(ledger.meetings)

    @property
    def ages(self) -> Array:
        """The generations that each agent has lived."""
        return self.generation - self._born

    @property
    def n_meetings(self) -> Array:
        """How often each two agents have played each other, of shape (n_agents, n_agents)."""
        return self._checked_meetings()[0]

    @property
    def earned_from(self) -> Array:
        """The sum of the payoffs of the agent in each row against the agent in each column."""
        return self._checked_meetings()[1]

    def _checked_meetings(self) -> Array:
        if not self._meetings.size:
            raise ValueError(
                f"Who met whom is recorded for up to {MAX_ACQUAINTED:,} agents; "
                f"got {self.n_agents:,}."
            )
        return self._meetings


@kernel
def credit(
    living: Array,
    meetings: Array,
    games: Array,
    seating: Array,
    actions: Array,
    start: int,
    stop: int,
) -> None:
    """Enter the payoffs of the generations from ``start`` to ``stop`` in a ledger's arrays."""
    _, n_rounds, n_seats = actions.shape
    for t in range(start, stop):
        for seat in range(n_seats):
            agent, other = seating[t, seat], seating[t, opposite(seat)]
            if agent == NOBODY:
                break
            role = seat % 2
            earned = 0.0
            for turn in range(n_rounds):
                row, col = actions[t, turn, seat - role], actions[t, turn, seat - role + 1]
                earned += games[t, role, row, col]
            living[agent]["n_plays"] += n_rounds
            living[agent]["wealth"] += earned
            if meetings.size:
                meetings[0, agent, other] += n_rounds
                meetings[1, agent, other] += earned
