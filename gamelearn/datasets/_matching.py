"""Who met whom: opponents, and whether groups stay together."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.column import Column
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import PERIOD_GROUP
from gamelearn.datasets._grouping import combine, count_groups, first_members, group_by, group_sizes

#: Stands for the partner of a subject who is not in a group of two.
NOBODY = -1
_WHOLE_SESSION = "everyone"
_WITHIN_A_SESSION = "match", "run", "group"


class PeriodGroups(NamedTuple):
    """Each line's group, numbered through all periods, and the other line of a group of two."""

    group_of: Array
    partner_of: Array  # or NOBODY


def find_export_groups(table: Tidy) -> PeriodGroups | None:
    """Return the groups that oTree or z-Tree formed in each period, or None for another table."""
    if PERIOD_GROUP not in table:
        return None
    numbers = table[PERIOD_GROUP]
    # Partners may differ in treatment, if it is their own. So treatments are kept apart only if
    # a subject would otherwise have two lines in a period.
    periods = group_by(table, ["study", "session", "match", "game", "period"])
    if count_groups(group_by(table, ["subject"], periods)) < len(table):
        periods = group_by(table, ["treatment"], periods)
    groups = combine([periods, numbers.codes])
    return PeriodGroups(groups, np.where(numbers.is_empty(), NOBODY, partners_in(groups)))


def partners_in(groups: Array) -> Array:
    """Return the other member of each record's group, or ``NOBODY`` unless it has two."""
    records = np.arange(len(groups))
    # In a group of two, the sum of both places less one's own is the other's.
    sums = np.bincount(groups, records).astype(np.int64)
    return np.where(group_sizes(groups) == 2, sums[groups] - records, NOBODY)


def with_lasting_groups(
    table: Tidy, export_groups: PeriodGroups | None, has_chosen: Array, *, by_game: bool
) -> Tidy:
    """Keep ``pair`` and ``group`` for subjects who stay together, ``by_game`` or in all games."""
    scope = ["study", "treatment", "session", "match", "run"]
    if by_game:
        scope.append("game")
    if export_groups is not None:
        return _groups_of_export(table, export_groups.group_of, scope, has_chosen)

    name = "pair" if "pair" in table else "group"
    if not (name in table and "subject" in table and "period" in table):
        return table
    if name == "pair":
        scope.append("group")
    # Subjects may be numbered within their role or their pair, or play in several pairs whose
    # periods all start at 1.
    people = group_by(table, [*scope, "subject"])
    if not have_one_line_a_period(table, people):
        people = group_by(table, ["player"], people)
    is_rematched = _changes(table[name].codes, people, has_chosen).any()
    if not is_rematched or not have_one_line_a_period(table, people):
        return table
    groups = group_by(table, [*scope, "period", name])
    if not _are_meetings(table, groups, by_game=by_game):
        return table
    numbers = table[name]
    table = table.set_aside(name, f"period_{name}")
    return _with_fixed_groups(table, numbers, groups, scope, people, has_chosen)


def _are_meetings(table: Tidy, groups: Array, *, by_game: bool) -> bool:
    """Say whether groups whose members change only tell who met in a period, and are no runs."""
    sizes = group_sizes(groups)
    if not by_game:
        return bool(sizes.max() <= 2)
    are_mostly_pairs = np.mean(sizes == 2) > np.mean(sizes > 2)
    return bool(are_mostly_pairs or "opponent_action" in table or sizes.max() == 1)


def have_one_line_a_period(table: Tidy, people: Array) -> bool:
    """Say whether none of some people has two lines in one period."""
    return count_groups(combine([people, table["period"].codes])) == len(table)


def _groups_of_export(table: Tidy, groups: Array, scope: list[str], has_chosen: Array) -> Tidy:
    """Set an export's numbers of the groups aside, and name the groups that last."""
    numbers = table[PERIOD_GROUP]
    is_otree_field = "." in numbers.header
    table = table.set_aside(PERIOD_GROUP, numbers.header if is_otree_field else PERIOD_GROUP)
    for name in ("pair", "group"):
        if name in table and table[name].header == numbers.header:  # as the user has mapped it
            table = replace(table, known={key: table[key] for key in table.known if key != name})
    if "pair" in table or numbers.is_empty()[has_chosen].any():
        return table
    scope = [*scope, "group"]
    people = group_by(table, [*scope, "subject"])
    return _with_fixed_groups(table, numbers, groups, scope, people, has_chosen)


def _with_fixed_groups(
    table: Tidy, numbers: Column, groups: Array, scope: list[str], people: Array, has_chosen: Array
) -> Tidy:
    """Add a column for the ``groups`` of each period, where they keep their members.

    If they do in some sessions only, the column is ``run``, with one value for each other session.
    """
    largest = np.bincount(groups)[groups[has_chosen]].max()
    name = "pair" if largest == 2 else "group"
    if largest == 1 or name in table:
        return table

    sessions = group_by(table, [label for label in scope if label not in _WITHIN_A_SESSION])

    def changes_in_session(values: Array) -> Array:
        return np.isin(sessions, sessions[_changes(values, people, has_chosen)])

    is_renumbered = changes_in_session(numbers.codes)
    is_rematched = np.zeros(len(table), dtype=bool)
    labels = numbers
    if is_renumbered.any():  # the groups may still be the same: call each after its first member
        leaders = pd.Series(table["subject"].codes).groupby(groups).transform("min").to_numpy()
        first_people = pd.Series(people).groupby(groups).transform("min").to_numpy()
        is_rematched = is_renumbered & changes_in_session(first_people)
        texts = np.array(numbers.cells(), dtype=object)
        texts[is_renumbered] = np.array(table["subject"].texts)[leaders[is_renumbered]]
        texts[is_rematched] = _WHOLE_SESSION
        labels = Column.from_text(name, texts)
    labels = labels.take(_a_choice_of_each(people, has_chosen)).as_labels()

    if not is_rematched.any():
        return table.assign(**{name: labels})
    if is_rematched.all() or "run" in table:
        return table
    return table.assign(run=labels)


def _a_choice_of_each(people: Array, has_chosen: Array) -> Array:
    """For each line, find one on which its person chose, and so was in a group that formed."""
    choices = np.full(people.max() + 1, NOBODY)
    choices[people[has_chosen]] = np.flatnonzero(has_chosen)
    return np.where(choices[people] == NOBODY, np.arange(len(people)), choices[people])


def _changes(values: Array, people: Array, has_chosen: Array) -> Array:
    """Mark the choices at which a person's value is not the one at their first choice."""
    is_changed = np.zeros(len(values), dtype=bool)
    choosers = combine([people[has_chosen]])
    at_choices = values[has_chosen]
    is_changed[has_chosen] = at_choices != at_choices[first_members(choosers)][choosers]
    return is_changed
