"""A table's counts, and what may be mistaken for them: shares, and the sample's size."""

import re

import numpy as np

from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import SAMPLE, is_ignored
from gamelearn.datasets._grouping import group_by
from gamelearn.datasets._records import combine, first_members

FLAGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
_SHARE = re.compile(
    r"%|(^|_)(shares?|prop|proportions?|prob|probability|pct|perc|percent|percentage|fraction|"
    r"frequency)($|_)"
)
_LARGEST_COUNT = 10**12
_ROUNDING = 0.02  # published shares, each rounded to two digits, add up to 1 within this


def is_share_name(header: str) -> bool:
    """Say whether a header announces shares."""
    return "%" in header or _SHARE.search(spelled(header)) is not None


def with_count_column(table: Tidy, naming: Naming) -> Tidy:
    """Take ``n`` for the count. Beside counts, shares or subjects, it is the sample's size."""
    if "count" in table or "subject" in table:
        return table
    headers = [key for key in table.others if not is_ignored(key, naming)]
    named_n = [header for header in headers if spelled(header) == "n"]
    if len(named_n) != 1 or any(map(is_share_name, headers)):
        return table
    return table.identify(count=named_n[0])


def read_counts(table: Tidy, *, must_be_whole: bool) -> Array:
    """Return each record's count: integers, unless some are not whole."""
    if "count" not in table:
        return np.ones(len(table), dtype=np.int64)
    column = table["count"].unlabelled or table["count"]
    values = column.integers
    if values is None and FLAGS.keys() >= set(column.keys):
        values = np.array([FLAGS[key] for key in column.keys])
    if values is None:
        numbers = table.assign(count=column).numbers("count", are_counts=column.is_text)
        values = np.array(numbers, dtype=float)
    counts = values[column.codes]

    problems = {"is negative": counts < 0, "is too large": counts > _LARGEST_COUNT}
    if must_be_whole:
        advice = "For shares, multiply by the number of subjects"
        problems[f"is not a whole number of choices. {advice}"] = counts % 1 > 0
    for problem, is_wrong in problems.items():
        if is_wrong.any():
            record = int(is_wrong.argmax())
            raise ValueError(f"{table.where(record)}: the count {column.text(record)} {problem}.")
    return counts if np.any(counts % 1) else counts.astype(np.int64)


def check_not_shares(table: Tidy, counts: Array) -> None:
    """Refuse counts that are evidently shares or percentages."""
    if "count" not in table:
        return
    is_broken = counts % 1 > 0
    is_announced = is_share_name(table["count"].header)
    if not is_broken.any() and not is_announced:
        return
    samples = group_by(table, SAMPLE)
    totals = np.bincount(samples, counts)[samples]
    is_share = is_broken & (totals <= 1 + _ROUNDING)
    if counts.max() <= 1:
        is_share = is_broken
    # A further column, such as the lab, may tell several samples of 100 apart.
    n_samples = np.bincount(combine([samples, table["action"].codes]))
    hundreds = totals / 100
    is_hundreds = np.abs(hundreds - np.round(hundreds)) <= _ROUNDING
    if np.all(is_hundreds & (hundreds > 1 - _ROUNDING) & (hundreds <= n_samples.max() + _ROUNDING)):
        is_share = np.ones(len(table), dtype=bool)
    if is_share.any():
        record = int(is_share.argmax())
        raise ValueError(
            f"{table.where(record)}: the count {table['count'].text(record)} is one of some shares "
            "or percentages, but counts are needed. Multiply the shares by the number of subjects."
        )


def is_sample_size(table: Tidy) -> bool:
    """Say whether the counts mostly don't vary with the action, as a sample's size does not."""
    samples = group_by(table, SAMPLE)
    alike = combine([samples, table["count"].codes])
    actions = table["action"].codes
    is_alone = np.bincount(samples)[samples] == 1
    n_actions = np.bincount(alike[first_members(combine([alike, actions]))])
    return bool(np.mean(is_alone | (n_actions[alike] > 1)) > 0.5)
