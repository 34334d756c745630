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
    count_within,
    first_members,
    largest_within,
    number_conditions,
    number_groups,
    number_matches,
)

WINDOWS = "first", "last", "all"
_LAST_PART = 4  # by default the last periods are a quarter of them


class Window(NamedTuple):
    """Some periods, by their name in a table, and the records that lie in them."""

    title: str
    holds: Array


def find_times(data: Data) -> dict[str, Array]:
    """Return each record's ``period`` within its match, and its ``match``, if there are several."""
    if not isinstance(data, RepeatedPlay):
        return {}
    periods = data.record_periods + data.n_earlier[data.record_places]
    times = {"period": periods + 1, "match": _match_numbers(data)}
    return {name: steps for name, steps in times.items() if steps.min() < steps.max()}


def find_windows(
    data: Data, times: Mapping[str, Array], units: Array, last: int | None
) -> dict[str, Window]:
    """Return those of ``WINDOWS`` that the data have. One period has only "all"."""
    last = None if last is None else check_integer(last, "last", 1)
    everything = np.ones(len(data.records), dtype=bool)
    if not times or not isinstance(data, RepeatedPlay):
        return {"all": Window("Mean", everything)}
    conditions = number_conditions(data)
    periods, matches = (times.get(name, np.ones_like(units)) for name in ("period", "match"))
    # A unit has its own last matches. The last periods are its session's, so a dropout has none.
    first_match, last_match = _ends(number_groups([conditions, units]), matches)
    sessions = number_groups([conditions, data.records.get("session", units)])
    first_period, last_period = _ends(sessions, periods)
    is_by_match = first_match < last_match
    n_steps = np.where(is_by_match, last_match - first_match, last_period - first_period) + 1
    n_left = np.where(is_by_match, last_match - matches, last_period - periods)
    n_last = np.ceil(n_steps / _LAST_PART) if last is None else np.array([last])
    return {
        "first": Window("First period", (matches == first_match) & (periods == first_period)),
        "last": Window(_title(n_last, is_by_match, last), n_left < n_last),
        "all": Window("All periods", everything),
    }


def _match_numbers(play: RepeatedPlay) -> Array:
    """Take the records' own numbers. Other names, and those of single pairs, are counted."""
    matches = play.records.get("match")
    if matches is None or matches.dtype.kind != "i":
        return number_matches(play) + 1
    if "subject" in play.records:
        sessions = play.records.get("session", matches)
        n_subjects = count_within(number_groups([sessions, matches]), play.records["subject"])
        if n_subjects.max() <= play.group_sizes.max():
            return number_matches(play) + 1
    return matches.to_numpy()


def _ends(groups: Array, steps: Array) -> tuple[Array, Array]:
    return -largest_within(groups, -steps)[groups], largest_within(groups, steps)[groups]


def _title(n_last: Array, is_by_match: Array, last: int | None) -> str:
    if is_by_match.any() and not is_by_match.all():
        return "Last quarter" if last is None else f"Last {last} periods or matches"
    if n_last.min() < n_last.max():
        return "Last quarter"
    one, several = ("match", "matches") if is_by_match.all() else ("period", "periods")
    return f"Last {one}" if n_last.max() == 1 else f"Last {n_last.max():.0f} {several}"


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
