"""Refusing lines that say the same thing twice."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.tidy import Tidy
from gamelearn.datasets._columns import SAMPLE
from gamelearn.datasets._grouping import group_by
from gamelearn.datasets._records import combine, first_members


def check_no_duplicates(table: Tidy, further: Sequence[Column]) -> None:
    """Refuse two counts of one thing, or two choices in one decision, unless ``further`` differ."""
    names = list(SAMPLE)
    if "count" in table:
        names += ["action", "opponent_action"]
    kinds = group_by(table, names)
    if kinds.max() + 1 == len(table):
        return
    kinds = combine([kinds, *(column.codes for column in further)])
    firsts = first_members(kinds)[kinds]
    is_duplicate = firsts != np.arange(len(table))
    if not is_duplicate.any():
        return

    record = int(is_duplicate.argmax())
    first = firsts[record]
    message = f"{table.where(record)} is a duplicate of line {table.line_of[first]}."
    differing = [
        each.header for each in table.others.values() if each.codes[record] != each.codes[first]
    ]
    if differing:
        message += (
            f" They differ in {', '.join(differing[:5])}. If one of these is the period, the "
            "session or the like, say so with columns=; to pool them, ignore it there."
        )
    raise ValueError(message)
