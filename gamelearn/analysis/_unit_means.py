"""An outcome's mean in each independent unit: at the start, at the end, and throughout."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.datasets import (
    Data,
    RepeatedPlay,
    first_members,
    largest_within,
    number_groups,
    number_matches,
)

WINDOWS = "first", "last", "all"
_LAST_PART = 4  # by default the last periods are a quarter of them


class Window(NamedTuple):
    """Some periods, by their name in a table, and the records that lie in them."""

    title: str
    holds: Array


def find_windows(data: Data, last: int | None) -> dict[str, Window]:
    """Return those of ``WINDOWS`` that the data have. One period has only "all"."""
    last = None if last is None else check_integer(last, "last", 1)
    everything = np.ones(len(data.records), dtype=bool)
    times = find_times(data)
    if not times:
        return {"all": Window("Mean", everything)}
    assert isinstance(data, RepeatedPlay)
    # Each session ends in its own time. With several matches, it is the last ones that count.
    clock, steps = list(times.items())[-1]
    labels = [
        data.records[name] for name in ("study", "treatment", "session") if name in data.records
    ]
    sessions = number_groups([data.game_numbers[data.record_places], *labels])
    starts = -largest_within(sessions, -steps)[sessions]
    ends = largest_within(sessions, steps)[sessions]
    n_last = np.ceil((ends - starts + 1) / _LAST_PART) if last is None else np.array([last])
    if n_last.min() < n_last.max():
        title = "Last quarter"
    elif n_last.max() == 1:
        title = f"Last {clock}"
    else:
        title = f"Last {n_last.max():.0f} {'matches' if clock == 'match' else 'periods'}"
    is_first = (steps == starts) & (data.record_periods == 0)
    return {
        "first": Window("First period", is_first),
        "last": Window(title, steps > ends - n_last),
        "all": Window("All periods", everything),
    }


def find_times(data: Data) -> dict[str, Array]:
    """Return each record's ``period`` and ``match`` from 1, as far as there are several."""
    if not isinstance(data, RepeatedPlay):
        return {}
    periods = data.record_periods + data.n_earlier[data.record_places]
    times = {"period": periods + 1, "match": number_matches(data) + 1}
    return {name: steps for name, steps in times.items() if steps.min() < steps.max()}


def means_by(
    keys: Mapping[str, Array], values: Mapping[str, Array], weights: Array
) -> pd.DataFrame:
    """Return a row for each combination of the keys, with the mean of any values that it has."""
    groups = number_groups(list(keys.values()))
    firsts = first_members(groups)
    table = {name: numbers[firsts] for name, numbers in keys.items()}
    for name, numbers in values.items():
        counted = np.where(np.isnan(numbers), 0, weights)
        n_choices = np.bincount(groups, counted)
        totals = np.bincount(groups, counted * np.nan_to_num(numbers))
        table[name] = totals / np.where(n_choices > 0, n_choices, np.nan)
    return pd.DataFrame(table).dropna(subset=list(values), how="all").reset_index(drop=True)
