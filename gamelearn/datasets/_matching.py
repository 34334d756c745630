"""Who met whom: opponents, and whether groups stay together."""

import numpy as np
import pandas as pd

from gamelearn._utils.column import Column
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import PERIOD_GROUP
from gamelearn.datasets._lookup import group_by
from gamelearn.datasets._records import first_members, number_groups

#: Stands for the partner of a subject who is not in a group of two.
NOBODY = -1
_WHOLE_SESSION = "everyone"
_WITHIN_A_SESSION = "match", "run", "group"


def find_partners(table: Tidy) -> Array:
    """Return, for each record of an export, that of the other subject in a group of two."""
    groups = _groups_of_a_period(table, table[PERIOD_GROUP])
    records = np.arange(len(table))
    sums = np.bincount(groups, records).astype(np.int64)
    is_paired = (np.bincount(groups)[groups] == 2) & ~table[PERIOD_GROUP].is_empty()
    return np.where(is_paired, sums[groups] - records, NOBODY)


def with_lasting_groups(table: Tidy, has_chosen: Array, *, by_game: bool) -> Tidy:
    """Keep ``pair`` and ``group`` for subjects who stay together, ``by_game`` or in all games."""
    scope = ["study", "treatment", "session", "match", "run"]
    if by_game:
        scope.append("game")
    if PERIOD_GROUP in table:
        return _groups_of_export(table, scope, has_chosen)

    name = "pair" if "pair" in table else "group"
    if not all(each in table for each in (name, "subject", "period")):
        return table
    if name == "pair":
        scope.append("group")
    people = group_by(table, [*scope, "subject"])
    if not _changes(table[name].codes, people, has_chosen).any():
        return table
    # Subjects may be numbered within their pair, or play in several whose periods all start at 1.
    is_in_one_at_a_time = number_groups([people, table["period"].codes]).max() + 1 == len(table)
    groups = group_by(table, [*scope, "period", name])
    if not is_in_one_at_a_time or np.bincount(groups).max() > 2:
        return table
    numbers = table[name]
    table = table.set_aside(name, f"period_{name}")
    return _with_fixed_groups(table, numbers, groups, scope, has_chosen)


def _groups_of_export(table: Tidy, scope: list[str], has_chosen: Array) -> Tidy:
    numbers = table[PERIOD_GROUP]
    table = table.set_aside(PERIOD_GROUP, numbers.header if "." in numbers.header else PERIOD_GROUP)
    mapped = {
        name: column
        for name, column in table.known.items()
        if name not in ("pair", "group") or column.header != numbers.header
    }
    table = Tidy(table.sheets, table.sheet_of, table.line_of, table.others, mapped)
    if "pair" in table or numbers.is_empty()[has_chosen].any():
        return table
    groups = _groups_of_a_period(table, numbers)
    return _with_fixed_groups(table, numbers, groups, [*scope, "group"], has_chosen)


def _with_fixed_groups(
    table: Tidy, numbers: Column, groups: Array, scope: list[str], has_chosen: Array
) -> Tidy:
    """Add a column for the ``groups`` of each period, where they keep their members."""
    largest = np.bincount(groups)[groups[has_chosen]].max()
    name = "pair" if largest == 2 else "group"
    if largest == 1 or name in table:
        return table

    people = group_by(table, [*scope, "subject"])
    is_moved = _changes(numbers.codes, people, has_chosen)
    labels = numbers
    sessions = group_by(table, [name for name in scope if name not in _WITHIN_A_SESSION])
    is_rematched = np.isin(sessions, sessions[is_moved])
    if is_moved.any():  # the same groups may just be numbered anew: call each by its first member
        leaders = pd.Series(table["subject"].codes).groupby(groups).transform("min").to_numpy()
        is_renumbered = is_rematched & ~np.isin(
            sessions, sessions[_changes(leaders, people, has_chosen)]
        )
        is_rematched &= ~is_renumbered
        texts = np.array(numbers.texts, dtype=object)[numbers.codes]
        texts[is_renumbered] = np.array(table["subject"].texts, dtype=object)[
            leaders[is_renumbered]
        ]
        texts[is_rematched] = _WHOLE_SESSION
        labels = Column.from_text(name, texts)

    # A line without a choice may hold a group that was never formed.
    home = np.arange(len(table))
    chosen = np.flatnonzero(has_chosen)
    last_choice = np.full(people.max() + 1, NOBODY)
    last_choice[people[chosen]] = chosen
    home = np.where(last_choice[people] == NOBODY, home, last_choice[people])
    labels = labels.take(home).as_labels()
    if not is_rematched.any():
        return table.assign(**{name: labels})
    if is_rematched.all() or "run" in table:
        return table
    return table.assign(run=labels)


def _groups_of_a_period(table: Tidy, numbers: Column) -> Array:
    """Number the groups of all periods. Partners may differ in treatment, if it is their own."""
    period = group_by(table, ["study", "session", "match", "game", "period"])
    if group_by(table, ["subject"], period).max() + 1 < len(table):
        period = group_by(table, ["treatment"], period)
    return number_groups([period, numbers.codes])


def _changes(values: Array, people: Array, has_chosen: Array) -> Array:
    """Mark the choices at which a person's value is not the one at their first choice."""
    is_changed = np.zeros(len(values), dtype=bool)
    choosers = number_groups([people[has_chosen]])
    own = values[has_chosen]
    is_changed[has_chosen] = own != own[first_members(choosers)][choosers]
    return is_changed
