"""Refusing lines that add up other lines."""

import re
from collections.abc import Collection

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import LABELS, RUN_LABELS
from gamelearn.datasets._grouping import group_by
from gamelearn.datasets._records import CONDITIONS

_TOTALS = "total", "totals", "grand total", "subtotal", "totale", "gesamt", "summe"
_TOTAL_PHRASE = re.compile(rf"\W*({'|'.join(_TOTALS)}|sum|overall|mean|average)\b.*|.* totals?")
_MAY_BE_A_TOTAL = re.compile(r"(all|both|pooled|combined|aggregated?|together)\b.*")
_MOST_LABELS = 10_000  # a column with more is not one that people add up over
_CELL = *CONDITIONS, "period", "game", "player", "action"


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
    spellings = {spell(word) for word in _TOTALS for spell in (str.lower, str.title, str.upper)}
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
        if _is_numbered(column) or not 1 < len(column.values) <= _MOST_LABELS:
            continue
        rest = [name for name in _CELL if name in table and table[name] is not column]
        named = [code for code, text in enumerate(column.texts) if _is_like_a_total(text)]
        blank = [code for code, text in enumerate(column.texts) if not text]
        for code in [*named, *blank, *_odd_ends(column.texts)]:
            is_suspect = column.codes == code
            n_lines = _n_lines_added(group_by(table, rest), counts, is_suspect)
            if n_lines > 1 or (code in named and n_lines == 1):
                raise _total_line(table, column, int(is_suspect.argmax()))


def _is_numbered(column: Column) -> bool:
    """Say whether every line has a number, so that none can be labelled as a total."""
    return column.integers is not None or (column.is_numeric and not column.values.hasnans)


def _is_like_a_total(text: str) -> bool:
    return any(form.fullmatch(text.lower()) for form in (_TOTAL_PHRASE, _MAY_BE_A_TOTAL))


def _n_lines_added(cells: Array, counts: Array, is_suspect: Array) -> int:
    """Return the most lines that a suspect line is the sum of, or 0 unless all of them are sums."""
    is_touched = np.bincount(cells, is_suspect) > 0
    suspect = np.bincount(cells, counts * is_suspect)[is_touched]
    rest = np.bincount(cells, counts * ~is_suspect)[is_touched]
    if not suspect.any() or not np.allclose(suspect, rest):
        return 0
    return int(np.bincount(cells, ~is_suspect)[is_touched].max())


def _total_line(table: Tidy, column: Column, record: int) -> ValueError:
    return ValueError(
        f"{table.where(record)} seems to be a total of other lines: its {column.header} is "
        f"{column.text(record)!r}. Delete such lines or, if it is no total, rename it."
    )


def _odd_ends(texts: list[str]) -> list[int]:
    """Return the first and the last label, if no other has its form, as "1+2" has beside "1"."""
    forms = [_form(text) for text in texts]
    return [end for end in (0, len(texts) - 1) if forms.count(forms[end]) == 1]


def _form(text: str) -> str:
    """Write each number as 0, and each letter as a."""
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d+", "0", text))
