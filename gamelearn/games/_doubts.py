"""Tables whose cells are all accounted for, and that still seem to hold something else."""

import re
from itertools import pairwise, product

import numpy as np

from gamelearn._utils.numbers import is_amount, parse_amount
from gamelearn._utils.tables import Sheet
from gamelearn._utils.typing import Array
from gamelearn.games._cells import THOUSANDS, is_word
from gamelearn.games._grid import is_series
from gamelearn.games._readings import Reading
from gamelearn.games._tidy import PAYOFF_COLUMNS

TIDY_ADVICE = f"a tidy table needs the columns {', '.join(PAYOFF_COLUMNS)}"
_TOTAL = re.compile(
    r"(grand |sub)?total[es]?|sum(me|a)?|somme|gesamt"
    r"|(row|col|column)[ _]?(total|sum|min|max|mean)s?",
    re.I,
)
_MAYBE_TOTAL = re.compile(r"all|mean|average|avg", re.I)  # these may also name an action
_TITLE_LINES = 10


def check_no_totals(reading: Reading) -> None:
    """Refuse a last row or column that sums up the others."""
    for grid in reading.grids:
        texts = np.array([text for _, text in grid.cells], dtype=object).reshape(grid.shape)
        sides = ("row", grid.row_labels, texts), ("column", grid.col_labels, texts.T)
        for side, labels, lines in sides:
            if not labels:
                continue
            is_maybe = _MAYBE_TOTAL.fullmatch(labels[-1]) and not reading.has_pairs
            if _TOTAL.fullmatch(labels[-1]) or (is_maybe and _sums_up(lines)):
                raise ValueError(
                    f"{reading.sheet.name}: the {side} {labels[-1]!r} seems to hold totals. Delete "
                    "it or, if it is an action, rename it."
                )


def _sums_up(lines: Array) -> bool:
    *others, last = np.array([[parse_amount(text) or 0 for text in line] for line in lines], float)
    total = np.sum(others, axis=0)
    return len(others) > 1 and any(np.allclose(last, total / n, 0.01) for n in (1, len(others)))


def doubt_about_pairs(reading: Reading) -> str:
    """Say how else every pair of a reading could be meant, if it could."""
    (grid,), separator = reading.grids, reading.sheet.separator
    texts = [text for _, text in grid.cells]
    if all(map(THOUSANDS.fullmatch, texts)):
        return "one number with a thousands separator, which must be left out"
    if separator == ";" and all(map(is_amount, texts)):
        return "one number with a decimal comma, which needs matrix='symmetric' or 'zero_sum'"
    if separator == " " and grid.header is None and all(" " in t and "," not in t for t in texts):
        return "two cells of one matrix, which needs matrix='symmetric' or 'zero_sum'"
    return ""


def check_not_tidy(sheet: Sheet) -> None:
    """Refuse a table in which two columns list each pair of actions, as a tidy one does."""
    for place, header in enumerate(sheet.lines[:_TITLE_LINES]):
        names = [cell for cell in header.cells if cell]
        if len(names) < 3 or is_series(names) or not all(map(is_word, names)):
            continue
        columns = list(zip(*(line.cells for line in sheet.lines[place + 1 :])))
        if columns and _are_distinct_words(columns[0]):
            continue  # its rows have labels
        if any(_lists_all_pairs(*neighbours) for neighbours in pairwise(columns)):
            raise ValueError(
                f"{sheet.name} seems to have a line for each cell of a game, but {TIDY_ADVICE}; it "
                f"has {', '.join(names[:12])}. Rename them or, if it is a matrix, label its rows."
            )


def _are_distinct_words(cells: tuple[str, ...]) -> bool:
    return all(map(is_word, cells)) and len(set(cells)) == len(cells)


def _lists_all_pairs(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Say whether two columns run through all their combinations in order, once or more."""
    for slow, fast in (first, second), (second, first):
        outer, inner = dict.fromkeys(slow), dict.fromkeys(fast)
        n_pairs = len(outer) * len(inner)
        if min(len(outer), len(inner)) > 1 and len(slow) % n_pairs == 0:
            in_order = list(product(outer, inner)) * (len(slow) // n_pairs)
            if list(zip(slow, fast)) == in_order:
                return True
    return False
