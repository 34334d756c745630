"""A table's counts, and what may be mistaken for them: shares, totals and the sample's size."""

import re

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed, distinct, keys_of, mark
from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import CONDITIONS, LABELS, SAMPLE, TRUTHS
from gamelearn.datasets._grouping import count_within, group_by, number_groups

#: Published shares, each rounded to two digits, add up to 1 within this.
SHARES_ROUNDING = 0.02
ABOUT_SHARES = "counts are needed, not shares. Multiply them by the number of subjects"
_LARGEST_COUNT = 10**12
_CELL = *CONDITIONS, "period", "game", "player", "action"


def holds_numbers(cells: pd.Series) -> bool:
    """Say whether a column could be read as counts, or as shares."""
    is_number = re.compile(r"[\d.,]+ ?%").fullmatch
    return as_typed(cells).dtype.kind in "biuf" or all(
        k in TRUTHS or is_number(k) for k in keys_of(cells)
    )


def with_count_column(table: Tidy, naming: Naming) -> Tidy:
    """Take ``n`` for the count, unless it is the size of a sample that other numbers divide."""
    headers = [header for header in table.others if not naming.ignores(header)]
    named_n = [header for header in headers if spelled(header) == "n"]
    if "count" in table or "subject" in table or len(named_n) != 1:
        return table
    if is_sample_size(table, table.others[named_n[0]]):
        columns = [table.others[header] for header in headers]
        if any(holds_numbers(cells) and not is_sample_size(table, cells) for cells in columns):
            return table
    return table.identify(count=named_n[0])


def is_sample_size(table: Tidy, cells: pd.Series) -> bool:
    """Say whether some numbers are mostly the same for several actions, as a sample's size is."""
    samples = group_by(table, SAMPLE)
    same_number = number_groups([samples, cells])
    is_shared = count_within(same_number, table["action"])[same_number] > 1
    return bool(np.mean(is_shared | (np.bincount(samples)[samples] == 1)) > 0.5)


def read_counts(table: Tidy, *, must_be_whole: bool) -> Array:
    """Return each row's count: integers, unless some are not whole."""
    if "count" not in table:
        return np.ones(len(table), dtype=np.int64)
    if keys_of(table["count"]) <= TRUTHS.keys():
        return mark(table["count"], lambda text: TRUTHS[label_key(text)]).astype(np.int64)
    codes, numbers = table.numbers("count", are_counts=table.is_text)
    counts = numbers.astype(float)[codes]
    is_fraction = counts % 1 > 0
    problems = {
        "is negative": counts < 0,
        "is too large": counts > _LARGEST_COUNT,
        f"seems to be a share, but {ABOUT_SHARES}": is_fraction & mark_shares(table, counts),
        "is not a whole number of choices": is_fraction & must_be_whole,
    }
    for problem, is_wrong in problems.items():
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise ValueError(f"{table.where(row)}: the count {table.text('count', row)} {problem}.")
    _check_no_totals(table, counts)
    return counts if is_fraction.any() else counts.astype(np.int64)


def mark_shares(table: Tidy, numbers: Array) -> Array:
    """Mark the samples whose numbers are at most 1, or all if every sample adds up to 100.

    A further column, such as the lab, may tell several samples apart. Their rows then add up to
    several hundreds, but to no more than an action has rows.
    """
    samples = group_by(table, SAMPLE)
    hundreds = np.bincount(samples, numbers)[samples] / 100
    most_samples = np.bincount(group_by(table, [*SAMPLE, "action"])).max()
    are_percentages = np.all(
        np.abs(hundreds - hundreds.round().clip(1, most_samples)) <= SHARES_ROUNDING
    )
    return are_percentages | (numbers.max() <= 1) | (100 * hundreds <= 1 + SHARES_ROUNDING)


def _check_no_totals(table: Tidy, counts: Array) -> None:
    """Refuse a first or last label that stands out, and whose counts add up those of the others."""
    for cells in table.columns(LABELS):
        codes, texts = distinct(cells)
        # With each number as 0 and each letter as a, "1+2" stands out beside "1".
        forms = [re.sub(r"[^\W\d]", "a", re.sub(r"\d+", "0", text)) for text in texts]
        for code in codes[0], codes[-1]:
            if len(texts) == 1 or forms.count(forms[code]) > 1:
                continue
            is_suspect = codes == code
            rest = group_by(table, [name for name in _CELL if table.known.get(name) is not cells])
            is_touched = np.bincount(rest, is_suspect) > 0
            balance = np.bincount(rest, np.where(is_suspect, -counts, counts))[is_touched]
            n_added = np.bincount(rest, ~is_suspect)[is_touched].max()
            is_called_total = spelled(texts[code]).strip("_0123456789") == "total"
            if is_called_total or (n_added > 1 and np.allclose(balance, 0)):
                raise ValueError(
                    f"{table.where(int(is_suspect.argmax()))} seems to be a total of other rows: "
                    f"its {cells.name} is {texts[code]!r}. Delete such rows or, if it is no "
                    "total, rename it."
                )
