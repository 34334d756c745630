"""Saying what was read: a row for each treatment."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets._batches import by_shape
from gamelearn.datasets._grouping import (
    count_within,
    first_members,
    largest_within,
    number_groups,
    tally,
)
from gamelearn.datasets._omissions import list_omissions
from gamelearn.games import holds_groups, is_symmetric

if TYPE_CHECKING:
    from gamelearn.datasets._records import Data


def describe(data: "Data") -> pd.DataFrame:
    """See :meth:`Data.describe`."""
    records = data.records
    labels = [name for name in ("study", "treatment") if name in records]
    treatments = number_groups(
        [np.zeros(len(records), dtype=int), *(records[name] for name in labels)]
    )
    table = records[labels].take(first_members(treatments)).reset_index(drop=True)
    table["treatment"] = table.get("treatment", "all")
    table["games"] = count_within(treatments, data.column("game"))
    for unit in "session", "subject":
        counts = (
            count_within(treatments, data.units.number(records, unit)) if unit in records else None
        )
        table[f"{unit}s"] = pd.Series(counts, table.index, dtype="Int64")
    if "player" in records:
        table["roles"] = listed(treatments, records["player"], order=["row", "col"])
    elif holds_groups(data.games):
        table["roles"] = "alike"
    else:
        batches = by_shape([np.asarray(game) for game in data.games])
        table["roles"] = "alike" if all(is_symmetric(b.games).all() for b in batches) else "row"
    if holds_groups(data.games):
        table["group_size"] = _ranges(treatments, data.group_sizes[data.record_places])
    play, unknown = data.describe_play(treatments)
    table = table.assign(**play, choices=tally(treatments, data.weights, len(table)))

    keys = [name for name in labels if name in data.left_out]
    table["left_out"] = [
        list_omissions(data.left_out[(data.left_out[keys] == row[keys]).all(axis=1)])
        for _, row in table.iterrows()
    ]
    is_unknown = table[["sessions", "subjects", "matches"]].isna()
    is_unknown["roles"] = "player" not in records and table["roles"] == "row"
    table["not_recorded"] = [
        ", ".join([*is_unknown.columns[marks], *more])
        for marks, more in zip(is_unknown.to_numpy(), unknown)
    ]
    return table


def _ranges(treatments: Array, sizes: Array) -> list[str]:
    """Write each treatment's sizes, as in "4" or "2-12"."""
    ends = zip(-largest_within(treatments, -sizes), largest_within(treatments, sizes))
    return [str(low) if low == high else f"{low}-{high}" for low, high in ends]


def listed(treatments: Array, values: pd.Series | Array, order: list[str]) -> list[str]:
    """Name the values that occur in each treatment, as in "fixed and random"."""
    occurs = [np.bincount(treatments, values == value) > 0 for value in order]
    return [" and ".join(np.array(order)[marks]) for marks in np.transpose(occurs)]
