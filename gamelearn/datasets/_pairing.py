"""What a reader saw of who met whom, for the dynamics to ask about."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array

# Three standard errors, doubled since up to four subjects keep their partners by one draw.
_BEYOND_CHANCE = 6


class Meetings(NamedTuple):
    """For each line with a partner, its period and both people, who are numbered anew in a run."""

    period: Array
    person: Array
    partner: Array


@dataclass(frozen=True, eq=False)
class Pairing:
    """What the input showed of who met whom, beyond what the records keep."""

    is_named: bool = False  # whether a column joins the two lines of each meeting
    meetings: Meetings | None = None  # if named subjects may change partners within a run
    crowded: str = ""  # names a line in a group of more than two, for error messages

    @cached_property
    def has_stretches(self) -> bool:
        """Whether subjects who change partners keep them far more often than by chance."""
        if self.meetings is None:
            return False
        meetings = pd.DataFrame(self.meetings._asdict())
        by_person = meetings.sort_values("period").groupby("person")["partner"]
        n_partners = by_person.transform("nunique")
        change = by_person.diff()
        could_stay = change.notna() & (n_partners > 1)
        by_chance = (1 / n_partners[could_stay]).sum()
        n_stays = (change[could_stay] == 0).sum()
        return bool(n_stays - by_chance > _BEYOND_CHANCE * np.sqrt(by_chance))
