"""A table's counts, and what may be mistaken for them: shares, sample sizes and totals."""

import re
from collections.abc import Collection

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import LABELS, RUN_LABELS, is_ignored
from gamelearn.datasets._grouping import combine, group_by
from gamelearn.datasets._records import CONDITIONS, first_members

FLAGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
_SHARE = re.compile(
    r"%|(^|_)(shares?|prop|proportions?|prob|probability|pct|perc|percent|percentage|fraction|"
    r"frequency)($|_)"
)
_LARGEST_COUNT = 10**12
_ROUNDING = 0.02  # published shares, each rounded to two digits, add up to 1 within this
_TOTALS = "total", "totals", "grand total", "subtotal", "totale", "gesamt", "summe"
_TOTAL_PHRASE = re.compile(rf"\W*({'|'.join(_TOTALS)}|sum|overall|mean|average)\b.*|.* totals?")
_MAY_BE_A_TOTAL = re.compile(r"(all|both|pooled|combined|aggregated?|together)\b.*")
_CELL = "study", "treatment", "match", "period", "game", "player"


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
    samples = group_by(table, [*LABELS, *_CELL])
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


def check_no_total_lines(table: Tidy, names: Collection[str]) -> None:
    """Refuse a line that is called a total. ``names`` are those of the games and actions."""
    for name in ("subject", *RUN_LABELS, "period", "game", "player", "action"):
        if name in table and table[name].integers is None:
            column = table[name]
            is_total = column.mark(
                lambda text: _TOTAL_PHRASE.fullmatch(text.lower()) and label_key(text) not in names
            )
            if is_total.any():
                raise _total_line(table, column, int(is_total.argmax()))

    # Free text, and a treatment's name, may well start with such a word.
    spellings = {spell(word) for word in _TOTALS for spell in (str, str.title, str.upper)}
    columns = list(table.others.values())
    if "count" in table:
        columns += [table[name] for name in CONDITIONS if name in table]
    for column in columns:
        if len(column.values) > 1 and not column.is_numeric:
            is_total = column.values.isin(spellings)[column.codes]
            is_a_trait = "count" not in table and is_total.sum() > 1
            if is_total.any() and not is_a_trait:
                raise _total_line(table, column, int(is_total.argmax()))


def check_no_sums(table: Tidy, counts: Array) -> None:
    """Refuse counts that add up those of other lines, under a label such as "all", or none."""
    if "count" not in table:
        return
    for column in [*(table[name] for name in LABELS if name in table), *table.others.values()]:
        if len(column.values) < 2 or (column.is_numeric and not column.values.hasnans):
            continue
        rest = [name for name in _CELL if name in table and table[name] is not column]
        words = {code: text for code, text in enumerate(column.texts) if not text[:1].isdigit()}
        for code, text in words.items():
            is_named = _TOTAL_PHRASE.fullmatch(text.lower()) or _MAY_BE_A_TOTAL.fullmatch(
                text.lower()
            )
            if is_named or not text or len(words) == 1:
                is_suspect = column.codes == code
                n_lines = _n_lines_added(group_by(table, [*rest, "action"]), counts, is_suspect)
                if n_lines > 1 or (is_named and n_lines == 1):
                    raise _total_line(table, column, int(is_suspect.argmax()))


def is_sample_size(table: Tidy) -> bool:
    """Say whether the counts mostly don't vary with the action, as a sample's size does not."""
    samples = group_by(table, [*LABELS, *_CELL])
    alike = combine([samples, table["count"].codes])
    actions = table["action"].codes
    is_alone = np.bincount(samples)[samples] == 1
    n_actions = np.bincount(alike[first_members(combine([alike, actions]))])
    return bool(np.mean(is_alone | (n_actions[alike] > 1)) > 0.5)


def _n_lines_added(cells: Array, counts: Array, is_suspect: Array) -> int:
    """Return the most lines that a suspect line is the sum of, or 0 unless all of them are sums."""
    is_touched = np.bincount(cells, is_suspect) > 0
    own = np.bincount(cells, counts * is_suspect)[is_touched]
    rest = np.bincount(cells, counts * ~is_suspect)[is_touched]
    if not own.any() or not np.allclose(own, rest):
        return 0
    return int(np.bincount(cells, ~is_suspect)[is_touched].max())


def _total_line(table: Tidy, column: Column, record: int) -> ValueError:
    return ValueError(
        f"{table.where(record)} seems to be a total of other lines: its {column.header} is "
        f"{column.text(record)!r}. Delete such lines or, if it is no total, rename it."
    )
