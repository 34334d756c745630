"""Whose choices may depend on each other: the units that a test may take as independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import TEAMS
from gamelearn.datasets._grouping import (
    count_groups,
    count_within,
    join_groups,
    lie_within,
    number_groups,
)
from gamelearn.datasets._play import RepeatedPlay
from gamelearn.datasets._recorded_design import number_conditions
from gamelearn.datasets._records import Data
from gamelearn.datasets._units import UNITS

#: The unit of one-shot counts, which name nobody.
CHOICE = "choice"


class IndependentUnits(NamedTuple):
    """What the units are called, and each record's."""

    name: str
    numbers: Array


def independent_units(
    data: Data, treatments: Array, *, is_own_choice: bool, apart: Sequence[str] = ()
) -> IndependentUnits:
    """Return the narrowest unit that holds all who learned from each other, and all their choices.

    A payoff, unlike a subject's own choice, also ties them to whom they met for the first time.
    Nobody is in two values of the columns ``apart``, whatever the subjects' numbers say.
    """
    whole, kept = data, np.arange(len(data.records))
    if isinstance(data, RepeatedPlay) and data.origin is not None:
        whole, kept = data.origin  # subjects who were not selected still link the others
    named = [unit for unit in UNITS if unit in whole.records]
    if not named and not isinstance(data, RepeatedPlay):
        return IndependentUnits(CHOICE, kept)

    known = [name for name in apart if name in whole.records or name in whole.places]
    people = number_groups([_people(whole), *map(whole.column, known)])
    meetings = _meetings(whole, people, is_own_choice)
    linked = (people if meetings is None else join_groups(people, meetings))[kept]
    linked = number_groups([linked, *map(data.column, apart)])

    candidates = {unit: whole.units.number(whole.records, unit)[kept] for unit in named}
    holding = {unit: own for unit, own in candidates.items() if lie_within(linked, own)}
    if not holding:
        return IndependentUnits("group", linked)
    # One column may name the pairs of one treatment, and another the groups of the next. Different
    # people in two treatments are two units, even under one session's number.
    numbers = number_groups([*holding.values(), treatments, *map(data.column, apart)])
    if not lie_within(linked, numbers):
        numbers = join_groups(numbers, linked)
    narrowest = max(holding, key=lambda unit: count_groups(number_groups([holding[unit]])))
    return IndependentUnits(_name(narrowest, data), numbers)


def _name(column: str, data: Data) -> str:
    matchings = set(data.matchings) if isinstance(data, RepeatedPlay) else set()
    if column in TEAMS and {"fixed", "random"} <= matchings:
        return f"fixed {'group' if data.is_of_groups else 'pair'} or matching group"
    return "group" if column == "run" else column


def _people(data: Data) -> Array:
    """Number the subjects. Where none are named, join the records that may be one person's."""
    records = data.records
    if "subject" in records:
        return data.units.number(records, "subject")
    if not isinstance(data, RepeatedPlay):
        return data.units.number(records, next(unit for unit in UNITS if unit in records))
    conditions = number_conditions(data)
    sessions = data.units.number(records, "session") if "session" in records else conditions
    stages = number_groups([conditions, records.get("match", conditions)])
    may_have_moved = count_within(sessions, stages)[sessions] > 1
    return number_groups([np.where(may_have_moved, -1 - sessions, data.record_places)])


def _meetings(data: Data, people: Array, is_own_choice: bool) -> Array | None:
    """Group the records of those who affected each other; None if nobody did."""
    records = data.records
    plays_on = "period" in records and count_groups(people) < len(records)
    if is_own_choice and not plays_on:
        return None
    if isinstance(data, RepeatedPlay):
        return data.record_places
    teams = [unit for unit in reversed(TEAMS) if unit in records]
    if teams:
        return data.units.number(records, teams[0])
    if "opponent_action" not in records:
        return None
    labels = [records[name] for name in ("study", "session", "treatment") if name in records]
    return number_groups([np.zeros_like(people), *labels])
