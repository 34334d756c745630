"""Cells that are filled and yet hold nothing: what programs write after a timeout, or for a gap."""

import re
from collections.abc import Collection

import numpy as np

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import Naming, places_called, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import LABELS, SAMPLE, is_ignored
from gamelearn.datasets._counts import FLAGS

_TIMEOUT = re.compile(r"timed?_?out|^player_.*drop(ped)?_?out")
_LEFT_FOR_GOOD = re.compile(r"participant_.*drop(ped)?_?out")
_FLAG_NAME = re.compile(r"(player_)?(is_|has_|had_)?timed?_?out(_happened)?")
_SOMEBODY_ELSE = re.compile(
    r"partner|opponent|other|^(group|subsession|session|participant)_|_\d+_player_"
)
_ERROR_VALUE = re.compile(r"#[A-Z/0]+[!?]|-?inf", re.I)
_NOT_IN_A_CODE = re.compile(r"[^\w.,-]")
# These may be real labels, depending on whether a column's other labels are numbers or words.
_NAMES_AMONG_NUMBERS = {"none"}
_NAMES_AMONG_WORDS = {"none", "null", "na", "-"}
_INITIAL_VALUES = frozenset({"0", "-1"})
_NEVER_CLICKED = "99999"  # z-Tree's time for a button that was not pressed


def without_late_choices(table: Tidy, naming: Naming) -> Tidy:
    """Blank what a program filled in for a subject who ran out of time."""
    return table.assign(action=table["action"].blanked(_mark_timeouts(table, naming)))


def without_initial_values(table: Tidy, actions: Collection[str]) -> Tidy:
    """Blank the 0 or -1 that an export's field has until somebody chooses, if it is no action."""
    if not all(action.isdecimal() for action in actions):
        return table
    column = table["action"]
    if max(actions, key=int) not in column.keys:  # then the field may just count from 0
        return table
    initial = _INITIAL_VALUES.difference(actions)
    return table.assign(action=column.blanked(column.mark(lambda text: label_key(text) in initial)))


def without_missing_labels(table: Tidy, titles: Collection[str]) -> Tidy:
    """Blank what stands for a missing label. Among words, ``NA`` may be a label like any other."""
    for name in SAMPLE:
        if name not in table or table[name].integers is not None:
            continue
        column = table[name]
        marks = {text for text in column.texts if text and _is_stand_in(text)}
        if name == "game":
            marks = {text for text in marks if label_key(text) not in titles}
        elif name in LABELS and marks:
            is_numbered = all(text[0].isdigit() for text in set(column.texts) - marks - {""})
            names = _NAMES_AMONG_NUMBERS if is_numbered else _NAMES_AMONG_WORDS
            marks = {text for text in marks if text.lower() not in names}
        if marks:
            is_marked = np.array([text in marks for text in column.texts])[column.codes]
            table = table.assign(**{name: column.blanked(is_marked)})
    return table


def check_no_notes(table: Tidy, is_blank: Array) -> None:
    """Refuse a note below a table, which would pass for a subject who made no choice."""
    if "subject" not in table or not is_blank.any() or table["subject"].integers is not None:
        return
    is_prose = table["subject"].mark(_NOT_IN_A_CODE.search)
    if is_prose.any() and is_blank[is_prose].all():
        raise ValueError(
            f"{table.where(int(is_prose.argmax()))} seems to be a note, not a subject. Delete it, "
            "or start it with #."
        )


def _is_stand_in(text: str) -> bool:
    return is_missing(text) or _ERROR_VALUE.fullmatch(text) is not None


def _mark_timeouts(table: Tidy, naming: Naming) -> Array:
    """Mark the records whose choice the program made."""
    is_late = np.zeros(len(table), dtype=bool)
    columns = list(table.others.values())
    if "timeout" in naming.mapped:
        for place in places_called([column.header for column in columns], naming.mapped["timeout"]):
            is_late |= _mapped_timeouts(table, columns[place])
        return is_late

    for column in columns:
        name = spelled(column.header)
        if is_ignored(column.header, naming):
            continue
        if _is_time_of_choice(column, table["action"]):
            is_late |= column.mark(lambda text: text == _NEVER_CLICKED)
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


def doubt_about_dropouts(table: Tidy, has_chosen: Array, naming: Naming) -> str:
    """Name a flag of subjects who left, if none of their choices is missing."""
    for column in table.others.values():
        if is_ignored(column.header, naming):
            continue
        if _LEFT_FOR_GOOD.match(spelled(column.header)) and _is_flag(column):
            has_left = _is_set(column)
            if has_left.any() and has_chosen[has_left].all():
                return (
                    f"{column.header} marks subjects who have a choice in every round, so oTree "
                    "may have filled some in. Name a flag of those with columns={'timeout': ...} "
                    f"or, if it did not, pass columns={{'ignore': {column.header!r}}}."
                )
    return ""


def _mapped_timeouts(table: Tidy, column: Column) -> Array:
    if column.header.startswith("Time") and not _TIMEOUT.search(spelled(column.header)):
        return column.mark(lambda text: text == _NEVER_CLICKED)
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
