"""Choices that were not made, although the table has a value: the subject ran out of time."""

import re

import numpy as np

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import Naming, places_called, spelled
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import is_ignored
from gamelearn.datasets._counts import FLAGS

_TIMEOUT = re.compile(r"timed?_?out|^player_.*drop(ped)?_?out")
_LEFT_FOR_GOOD = re.compile(r"participant_.*drop(ped)?_?out")
_FLAG_NAME = re.compile(r"(player_)?(is_|has_|had_)?timed?_?out(_happened)?")
_SOMEBODY_ELSE = re.compile(
    r"partner|opponent|other|^(group|subsession|session|participant)_|_\d+_player_"
)
_NEVER_CLICKED = "99999"  # z-Tree's time for a button that was not pressed


def without_late_choices(table: Tidy, naming: Naming) -> Tidy:
    """Blank what a program filled in for a subject who ran out of time."""
    is_late = _mark_timeouts(table, naming)
    if not is_late.any():
        return table
    with_blank = Column.stack([table["action"], Column.constant("", "", 1)])
    blank = len(table)
    return table.assign(action=with_blank.take(np.where(is_late, blank, np.arange(len(table)))))


def _mark_timeouts(table: Tidy, naming: Naming) -> Array:
    """Mark the records whose choice the program made."""
    is_late = np.zeros(len(table), dtype=bool)
    columns = list(table.others.values())
    if "timeout" in naming.mapped:
        for place in places_called([each.header for each in columns], naming.mapped["timeout"]):
            is_late |= _mapped_timeouts(table, columns[place])
        return is_late

    for column in columns:
        name = spelled(column.header)
        if is_ignored(column.header, naming):
            continue
        if _is_time_of_choice(column, table["action"]):
            is_late |= column.mark(_NEVER_CLICKED.__eq__)
        elif _TIMEOUT.search(name) and not _SOMEBODY_ELSE.search(name) and _is_flag(column):
            is_set = _is_set(column)
            has_choices = np.any(is_set & ~table["action"].mark(is_missing))
            if has_choices and not _FLAG_NAME.fullmatch(name):
                raise ValueError(
                    f"{table.name}: the column {column.header!r} could mark choices that were not "
                    f"made in time. If it does, pass columns={{'timeout': {column.header!r}}}; if "
                    f"not, columns={{'ignore': {column.header!r}}}."
                )
            is_late |= is_set
    return is_late


def doubt_about_dropouts(table: Tidy, has_chosen: Array) -> str:
    """Name a flag of subjects who left, if none of their choices is missing."""
    for column in table.others.values():
        if _LEFT_FOR_GOOD.match(spelled(column.header)) and _is_flag(column):
            has_left = _is_set(column)
            if has_left.any() and has_chosen[has_left].all():
                return (
                    f"{column.header} marks subjects who have a choice in every round, so oTree "
                    "may have filled some in. Name a flag of those with columns={'timeout': ...}."
                )
    return ""


def _mapped_timeouts(table: Tidy, column: Column) -> Array:
    if column.header.startswith("Time") and not _TIMEOUT.search(spelled(column.header)):
        return column.mark(_NEVER_CLICKED.__eq__)
    if not _is_flag(column):
        raise ValueError(
            f"{table.name}: the timeout, {column.header!r}, must be 1 or 0 throughout."
        )
    return _is_set(column)


def _is_time_of_choice(column: Column, action: Column) -> bool:
    """z-Tree names a button's time after its stage, which is mostly named after the variable."""
    is_button = column.header.startswith("Time") and column.header.endswith("OK")
    return is_button and action.header.lower() in column.header.lower()


def _is_flag(column: Column) -> bool:
    return all(key in FLAGS or is_missing(key) for key in column.keys)


def _is_set(column: Column) -> Array:
    return np.array([FLAGS.get(key) == 1 for key in column.keys])[column.codes]
