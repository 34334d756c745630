"""A table's counts, and what may be mistaken for them: shares, and the sample's size."""

import re

import numpy as np

from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import SAMPLE, is_ignored
from gamelearn.datasets._grouping import combine, count_within, group_by, group_sizes

FLAGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
_SHARE = re.compile(
    r"%|(^|_)(shares?|prop|proportions?|prob|probability|pct|perc|percent|percentage|fraction|"
    r"frequency)($|_)"
)
_LARGEST_COUNT = 10**12
#: Published shares, each rounded to two digits, add up to 1 within this.
SHARES_ROUNDING = 0.02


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
    is_fraction = counts % 1 > 0
    is_announced = is_share_name(table["count"].header)
    if not is_fraction.any() and not is_announced:
        return
    samples = group_by(table, SAMPLE)
    totals = np.bincount(samples, counts)[samples]
    if _are_percentages(table, samples, totals):
        is_share = np.ones(len(table), dtype=bool)
    elif counts.max() <= 1:
        is_share = is_fraction
    else:
        is_share = is_fraction & (totals <= 1 + SHARES_ROUNDING)
    if is_share.any():
        record = int(is_share.argmax())
        raise ValueError(
            f"{table.where(record)}: the count {table['count'].text(record)} is one of some shares "
            "or percentages, but counts are needed. Multiply the shares by the number of subjects."
        )


def _are_percentages(table: Tidy, samples: Array, totals: Array) -> bool:
    """Say whether every sample adds up to 100.

    A further column, such as the lab, may tell several samples apart. Their lines then add up to
    several hundreds, but to no more than an action has lines.
    """
    most_samples = np.bincount(combine([samples, table["action"].codes])).max()
    hundreds = totals / 100
    is_whole = np.abs(hundreds - np.round(hundreds)) <= SHARES_ROUNDING
    is_in_range = (hundreds > 1 - SHARES_ROUNDING) & (hundreds <= most_samples + SHARES_ROUNDING)
    return bool(np.all(is_whole & is_in_range))


def is_sample_size(table: Tidy) -> bool:
    """Say whether the counts are mostly the same for several actions, as a sample's size is."""
    samples = group_by(table, SAMPLE)
    same_count = combine([samples, table["count"].codes])
    n_actions = count_within(same_count, table["action"].codes)
    is_alone = group_sizes(samples) == 1
    return bool(np.mean(is_alone | (n_actions[same_count] > 1)) > 0.5)
