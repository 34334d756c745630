"""Refusing lines that say the same thing twice."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import RUN_LABELS, SAMPLE
from gamelearn.datasets._grouping import combine, count_groups, first_members, group_by, group_sizes
from gamelearn.datasets._records import CONDITIONS

_HEADERS_SHOWN = 5


def check_no_duplicates(table: Tidy, further: Sequence[Column]) -> None:
    """Refuse two counts of one thing, or two choices in one decision, unless ``further`` differ."""
    names = list(SAMPLE)
    if "count" in table:
        names += ["action", "opponent_action"]
    kinds = group_by(table, names)
    if count_groups(kinds) == len(table):
        return
    kinds = combine([kinds, *(column.codes for column in further)])
    is_duplicate = _is_later(kinds)
    if not is_duplicate.any():
        return

    record = int(is_duplicate.argmax())
    first = first_members(kinds)[kinds[record]]
    message = f"{table.where(record)} is a duplicate of line {table.line_of[first]}."
    if "subject" in table and "period" in table and "count" not in table:
        message += f" So {_two_choices(table, record)}."
    differing = [
        column.header
        for column in table.others.values()
        if column.codes[record] != column.codes[first]
    ]
    if differing:
        message += (
            f" They differ in {', '.join(differing[:_HEADERS_SHOWN])}. If one of these is the "
            "period, the session or the like, say so with columns=; to pool them, ignore it there."
        )
    raise ValueError(message)


def check_one_choice_a_period(table: Tidy, roles: Array) -> None:
    """Refuse a subject's second choice in a period, in another role or another pair.

    Subjects may be numbered within their role or their pair, and may play in several pairs whose
    periods all start at 1. So such a line is refused only where it is the exception.
    """
    runs = group_by(table, [*CONDITIONS, *RUN_LABELS, "game"])
    _check_one_role(table, runs, roles)
    if "pair" in table:
        _check_one_group(table, runs, "pair")
    elif "group" in table:
        _check_one_group(table, runs, "group")


def _check_one_role(table: Tidy, runs: Array, roles: Array) -> None:
    decisions = group_by(table, [name for name in SAMPLE if name != "player"])
    is_second = _is_later(decisions)
    smaller_role = np.minimum(np.bincount(runs, roles), np.bincount(runs, 1 - roles))
    is_numbered_by_role = np.bincount(runs, is_second) >= smaller_role / 2
    _refuse(table, is_second & ~is_numbered_by_role[runs], decisions)


def _check_one_group(table: Tidy, runs: Array, joined_by: str) -> None:
    of_a_person = [name for name in SAMPLE if name not in (joined_by, "period", "player")]
    people = group_by(table, of_a_person)
    decisions = group_by(table, ["period"], people)
    is_second = _is_later(decisions)
    if not is_second.any():
        return
    seats = combine([people, runs])
    # With rematching, people change pairs far more often than they are in two at once.
    n_changes = len(np.unique(seats[~is_second])) - count_groups(people)
    if n_changes > is_second.sum():
        _refuse(table, is_second, decisions)
    _refuse(table, _is_intruder(table, runs, seats, decisions), decisions)


def _is_intruder(table: Tidy, runs: Array, seats: Array, decisions: Array) -> Array:
    """Mark a subject who briefly takes a member's place in a pair, while playing in another."""
    periods = group_by(table, ["period"], runs)
    n_periods = np.bincount(runs[first_members(periods)])
    n_members = np.bincount(runs[first_members(seats)])
    most_at_once = np.zeros_like(n_members)
    np.maximum.at(most_at_once, runs, group_sizes(periods))
    is_brief = group_sizes(seats) < n_periods[runs] / 2
    has_changed_members = n_members > most_at_once
    return is_brief & has_changed_members[runs] & (group_sizes(decisions) > 1)


def _is_later(kinds: Array) -> Array:
    """Mark all but the first line of each kind."""
    return first_members(kinds)[kinds] != np.arange(len(kinds))


def _refuse(table: Tidy, is_wrong: Array, decisions: Array) -> None:
    if is_wrong.any():
        record = int(is_wrong.argmax())
        same_decision = np.flatnonzero(decisions == decisions[record])
        other = same_decision[same_decision != record][0]
        raise ValueError(
            f"{table.where(record)}: {_two_choices(table, record)}; the other is on line "
            f"{table.line_of[other]}."
        )


def _two_choices(table: Tidy, record: int) -> str:
    subject, period = table["subject"].text(record), table["period"].text(record)
    return f"subject {subject} has two choices in period {period}"
