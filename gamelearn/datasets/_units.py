"""Who is one subject: the columns that together name a subject, a pair, a group or a session."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import SAMPLE, STAGE, TEAMS
from gamelearn.datasets._grouping import (
    count_groups,
    count_within,
    first_members,
    group_by,
    largest_within,
    lie_within,
    number_groups,
)

UNITS = "session", "group", "pair", "run", "subject"  # the widest first
_HEADERS_SHOWN = 5


@dataclass(frozen=True)
class Units:
    """How the records number their subjects. Numbers may always start afresh in each session."""

    #: The further columns in whose values the subjects' numbers start afresh.
    within: tuple[str, ...] = ()
    #: Those in whose values the numbers recur, so that the records cannot show if it is one person.
    recurring: tuple[str, ...] = ()

    def columns(self, records: pd.DataFrame, unit: str) -> list[str]:
        """Return the columns that together name a unit."""
        of_teams = ["study", "session"] + ([] if "treatment" in self.recurring else ["treatment"])
        wider = dict.fromkeys(TEAMS, of_teams)
        wider["pair"] = [*of_teams, "run", "group"]
        wider |= {"session": ["study"], "subject": ["study", "session", *self.within]}
        return [*(name for name in wider.get(unit, []) if name in records), unit]

    def number(self, records: pd.DataFrame, unit: str) -> Array:
        """Number each record's subject, session or other unit from 0."""
        if unit not in records:
            known = ", ".join(map(str, records))
            raise ValueError(f"These data have no column {unit!r}; they have {known}.")
        if (n_empty := records[unit].isna().sum()) > 0:
            raise ValueError(f"The {unit} is missing in {n_empty:,} records.")
        return number_groups([records[name] for name in self.columns(records, unit)])


def find_units(table: Tidy, *, is_repeated: bool) -> Units:
    """Say who is one subject, where a number comes twice in a period or in several treatments."""
    if "subject" not in table:
        return Units()
    within = _teams_that_number(table)
    recurring = []
    n_twins = count_twins(table, within)
    n_in_a_role = count_twins(table, [*within, "player"]) if n_twins else 0
    if n_in_a_role < n_twins and not is_repeated:  # people may play both roles of a one-shot game
        recurring.append("player")
    elif n_twins and is_repeated and "count" not in table:
        if not n_in_a_role and n_twins >= table["player"].value_counts().min() / 2:
            within.append("player")
        elif not _play_in_turn(table):
            _refuse_twins(table, group_by(table, [*STAGE, *within, "subject", "period"]))
    subjects = group_by(table, ["study", "session", *within, "subject"])
    if "treatment" in table and not lie_within(subjects, table["treatment"]):
        recurring.insert(0, "treatment")
    return Units(tuple(within), tuple(recurring))


def count_twins(table: Tidy, within: Sequence[str]) -> int:
    """Count the rows that are their subject's second in a period, and agree in ``within``."""
    return len(table) - count_groups(group_by(table, [*STAGE, *within, "subject", "period"]))


def _play_in_turn(table: Tidy) -> bool:
    """Say whether subjects meet several partners in turn, in pairs that keep their members."""
    teams = group_by(table, [*STAGE, *TEAMS])
    moments = group_by(table, [*STAGE, *TEAMS, "period"])
    most_at_once = largest_within(teams, np.bincount(moments)[moments])
    return np.array_equal(count_within(teams, table["subject"]), most_at_once)


def _teams_that_number(table: Tidy) -> list[str]:
    """Return the run, group or pair within which subjects are numbered, so that one holds all."""
    n_twins = count_twins(table, [])
    if not n_twins:
        return []
    names = [name for name in TEAMS if name in table]
    for length in range(1, len(names) + 1):
        teams = names[:length]
        largest = count_within(group_by(table, [*STAGE, *teams, "period"]), table["subject"]).max()
        if largest == table["subject"].nunique() and count_twins(table, teams) < n_twins:
            return teams
    return []


def number_decisions(table: Tidy, *, across_pairs: bool = False) -> Array:
    """Group the rows that count the same thing, or are one decision of a subject."""
    if "subject" in table and not count_twins(table, []):  # which is quicker to find
        return np.arange(len(table))
    if across_pairs and "subject" in table and "count" not in table:
        return group_by(table, [*STAGE, *_teams_that_number(table), "subject", "player", "period"])
    return group_by(table, [*SAMPLE, "action", "opponent_action"] if "count" in table else SAMPLE)


def check_no_duplicates(table: Tidy, covariates: Iterable[pd.Series]) -> None:
    """Refuse two counts of one thing, or two choices in one decision, unless covariates differ."""
    decisions = number_decisions(table)
    if count_groups(decisions) < len(table):
        _refuse_twins(table, number_groups([decisions, *covariates]))


def _refuse_twins(table: Tidy, decisions: Array) -> None:
    originals = first_members(decisions)[decisions]
    row = int(np.argmax(originals != np.arange(len(table))))
    first = originals[row]
    if row == first:
        return
    is_one_file = table.sheet_of[first] == table.sheet_of[row]
    original = f"line {table.line_of[first]}" if is_one_file else table.where(first)
    message = f"{table.where(row)} is a duplicate of {original}."
    if "subject" in table and "period" in table and "count" not in table:
        subject, period = table.text("subject", row), table.text("period", row)
        message += f" So subject {subject} has two choices in period {period}."
    both = table.others.iloc[[first, row]].astype(str)
    if differing := [header for header, cells in both.items() if cells.nunique(dropna=False) > 1]:
        message += (
            f" They differ in {', '.join(differing[:_HEADERS_SHOWN])}. If one of these is the "
            "period, the session or the like, say so with columns=. Only one-shot choices and "
            "counts can be pooled over it, by ignoring it."
        )
    raise ValueError(message)
