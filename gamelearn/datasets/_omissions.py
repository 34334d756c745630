"""Rows that hold no real choice: leaving them out, and keeping count."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_labels, as_plain, keys_of, mark
from gamelearn._utils.labels import is_missing, label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import (
    LEFT_OUT,
    MISSING_CHOICE,
    PAIR_ACTIONS,
    PERIOD_GROUP,
    PRACTICE,
    SAMPLE,
    SEAT,
)

_INITIAL_VALUES = "0", "-1"  # of an export's field, until somebody chooses
_NOT_IN_A_CODE = re.compile(r"[^\w.,-]")


def mark_chosen(table: Tidy, actions: Collection[str]) -> Array:
    """Mark the rows that hold a choice, given the keys of all games' actions."""
    names = PAIR_ACTIONS if "row_action" in table else ["action"]
    marks = [
        mark(table[name], lambda text: not is_missing(text) or label_key(text) in actions)
        for name in names
    ]
    return np.any(marks, axis=0)


def without_filled_in(table: Tidy, name: str, is_late: Array, actions: Collection[str]) -> Tidy:
    """Blank what a program filled in for a subject who was late, or has not chosen yet."""
    is_numbered = PERIOD_GROUP in table and all(action.isdecimal() for action in actions)
    # If nobody chose the last action, the field may just count from 0.
    if is_numbered and max(actions, key=int) in keys_of(table[name]):
        initial = set(_INITIAL_VALUES).difference(actions)
        is_late = is_late | mark(table[name], lambda text: label_key(text) in initial)
    return table.assign(**{name: as_labels(table[name]).mask(is_late)}) if is_late.any() else table


def split_off_no_data(table: Tidy, is_practice: Array, has_chosen: Array) -> tuple[Tidy, Tidy]:
    """Separate tests, practice, and the rows without choice or labels of those who have left.

    On any other row, a missing label is an error.
    """
    labels = [name for name in SAMPLE if name in table]
    if SEAT in table and "player" in table:  # a role may follow from the seat
        labels.remove("player")
    if "subject" in table and not has_chosen.all():
        is_prose = mark(table["subject"], _NOT_IN_A_CODE.search)
        if is_prose.any() and not has_chosen[is_prose].any():
            raise ValueError(
                f"{table.where(int(is_prose.argmax()))} seems to be a note, not a subject. Delete "
                "it, or start it with #."
            )
    is_unplaced = ~has_chosen & np.any([table[name].isna() for name in labels], axis=0)
    is_unplaced &= table["subject"].notna().to_numpy() if "subject" in table else False
    is_test = table[LEFT_OUT].notna().to_numpy() if LEFT_OUT in table else False
    is_out = is_test | is_practice | is_unplaced
    if is_out.all():
        raise ValueError(f"{table.name} has no choices: all rows are tests or practice, or unused.")

    dropped = table.take(np.flatnonzero(is_out))
    reasons = pd.Series(np.where(is_practice[is_out], PRACTICE, MISSING_CHOICE), dtype=object)
    if LEFT_OUT in table:
        reasons = reasons.mask(dropped[LEFT_OUT].notna(), as_plain(dropped[LEFT_OUT]))
    table = table.assign(left_out=None).take(~is_out)
    for name in labels:
        table.check_filled(name, table[name].isna().to_numpy())
    return table, dropped.assign(left_out=reasons)


def tally_omissions(rows: pd.DataFrame, kept: pd.DataFrame) -> pd.DataFrame:
    """Add up the ``count`` of some rows, by their treatment and their ``reason``.

    Those of a treatment that has no ``kept`` record go with the first that has.
    """
    keys = [name for name in ("study", "treatment") if name in rows and name in kept]
    rows = rows[[*keys, "reason", "count"]].astype(dict.fromkeys(keys, object))
    if keys and len(rows):
        is_stray = ~pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(kept[keys]))
        rows.loc[is_stray, keys] = kept[keys].iloc[0].to_numpy()
        rows.loc[is_stray & (rows["reason"] != MISSING_CHOICE), "reason"] += (
            ", outside these treatments"
        )
    return rows.groupby([*keys, "reason"], as_index=False, sort=False)["count"].sum()


def list_omissions(left_out: pd.DataFrame, first_missing: str = "") -> str:
    """Write, for example, "1 missing choice; 8 rows of bots"."""
    parts = []
    for reason, total in left_out.groupby("reason", sort=False)["count"].sum().round().items():
        plural = "" if total == 1 else "s"
        if reason != MISSING_CHOICE:
            parts.append(f"{total:,.0f} row{plural} {reason}")
        elif total:
            parts.insert(0, f"{total:,.0f} {reason}{plural}{first_missing}")
    return "; ".join(parts)
