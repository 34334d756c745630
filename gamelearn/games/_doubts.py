"""Tables whose cells are all accounted for, and that still seem to hold something else."""

import re
from collections import Counter
from itertools import pairwise
from math import gcd
from statistics import mode

import numpy as np

from gamelearn._utils.numbers import is_amount, parse_amount, without_currency
from gamelearn._utils.tables import Sheet
from gamelearn._utils.typing import Array
from gamelearn.games._cells import THOUSANDS, is_series, is_word, split_at_slash
from gamelearn.games._grid import Grid
from gamelearn.games._readings import Reading
from gamelearn.games._tidy import PAYOFF_COLUMNS

TIDY_ADVICE = f"a tidy table needs the columns {', '.join(PAYOFF_COLUMNS)}"
_TOTAL = re.compile(
    r"(grand |sub)?total[es]?|sum(me|a)?|somme|gesamt"
    r"|(row|col|column)[ _]?(total|sum|min|max|mean)\w*",
    re.I,
)
# These may also name an action.
_MAYBE_TOTAL = re.compile(r"all|mean|average|avg|(min|max)(imum)?", re.I)
_ROW_PLAYER = re.compile(r"\brow\b|\bplayer (1|i|one)\b", re.I)
_COL_PLAYER = re.compile(r"\bcol(umn)?\b|\bplayer (2|ii|two)\b", re.I)
_WHOLE_RATIO = re.compile(r"(-?[0-9]{1,18}) ?/ ?([0-9]{1,18})")
_TOTAL_TOLERANCE = 0.01  # as a share; a printed mean is rounded
_TITLE_LINES = 10  # a header is sought among the first so many
_FEWEST_TIDY_COLUMNS = 3  # two actions and a payoff
_SHOWN_NAMES = 12  # in an error message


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
    """Say whether the last line is the sum, mean, least or greatest of those before it."""
    numbers = [[parse_amount(text) or 0 for text in line] for line in lines]
    *others, last = np.array(numbers, dtype=float)
    if len(others) < 2:
        return False
    summaries = (summary(others, axis=0) for summary in (np.sum, np.mean, np.min, np.max))
    return any(np.allclose(last, summary, rtol=_TOTAL_TOLERANCE) for summary in summaries)


def check_order_of_players(reading: Reading) -> None:
    """Refuse two matrices whose captions give the first to the column player."""
    first, second = reading.grids
    above_first = _caption(reading.sheet, first, after=0)
    above_second = _caption(reading.sheet, second, after=first.rows[-1].number)
    starts_with_col = _COL_PLAYER.search(above_first) and not _ROW_PLAYER.search(above_first)
    ends_with_row = _ROW_PLAYER.search(above_second) and not _COL_PLAYER.search(above_second)
    if starts_with_col and ends_with_row:
        raise ValueError(
            f"{reading.sheet.name}, line {second.rows[0].number}: this seems to be the row "
            "player's matrix. Put it first."
        )


def _caption(sheet: Sheet, grid: Grid, after: int) -> str:
    """Return the text above a grid and below line ``after``, but for the column labels."""
    words = []
    for line in sheet.lines:
        if grid.header is not None and line.number == grid.header.number:
            words += grid.header.cells[: -grid.width]
        elif after < line.number < grid.rows[0].number:
            words += line.cells
    return " ".join(words)


def doubt_about_pairs(reading: Reading) -> str:
    """Say how else every pair of a reading could be meant, if it could."""
    (grid,) = reading.grids
    texts = [text for _, text in grid.cells]
    if all(map(THOUSANDS.fullmatch, texts)):
        return "one number with a thousands separator, which must be left out"
    if reading.sheet.separator == ";" and all(map(is_amount, texts)):
        return "one number with a decimal comma, which needs matrix='symmetric' or 'zero_sum'"
    are_parted_by_spaces = all(" " in text and "," not in text for text in texts)
    if reading.sheet.is_spaced and grid.header is None and are_parted_by_spaces:
        return "two cells of one matrix, which needs matrix='symmetric' or 'zero_sum'"
    return ""


def check_not_slashed_pairs(reading: Reading) -> None:
    """Refuse ratios such as 45/45, which nobody would write for one payoff."""
    cells = reading.grids[0].cells
    ratios = [_WHOLE_RATIO.fullmatch(without_currency(text)) for _, text in cells]
    if not all(ratios):
        return
    pairs = [(int(ratio[1]), int(ratio[2])) for ratio in ratios if ratio]
    has_common_denominator = len({below for _, below in pairs}) == 1
    are_in_lowest_terms = all(gcd(above, below) == 1 and below > 1 for above, below in pairs)
    if not (has_common_denominator or are_in_lowest_terms):
        line, text = cells[0]
        above, below = pairs[0]
        raise ValueError(
            f"{reading.sheet.name}, line {line}: {text!r} is ambiguous. If it is a pair of "
            f'payoffs, write "{above}, {below}". If the cells are ratios, put them in lowest terms.'
        )


def doubt_about_slashes(sheets: list[Sheet]) -> str:
    """Point to a cell such as 4.5/3, which is no ratio of whole numbers, and may be a pair."""
    for sheet in sheets:
        for line_number, text in _split_cells(sheet):
            pair = split_at_slash(text)
            if pair and not is_amount(text):
                return (
                    f"{sheet.name}, line {line_number}: {text!r} is not a number. If it is a "
                    f'pair of payoffs, write "{pair[0]}, {pair[1]}".'
                )
    return ""


def _split_cells(sheet: Sheet) -> list[tuple[int, str]]:
    """Return the cells of the lines that the separator split, each with its line's number."""
    # Left whole, the line "1/3,5" would pass for the pair 1 and 3,5.
    split_lines = [line for line in sheet.lines if len(line.cells) > 1]
    return [(line.number, text) for line in split_lines for text in line.cells]


def check_not_tidy(sheet: Sheet) -> None:
    """Refuse a table in which two columns list each pair of actions, as a tidy one does."""
    for place, header in enumerate(sheet.lines[:_TITLE_LINES]):
        names = [cell for cell in header.cells if cell]
        if len(names) < _FEWEST_TIDY_COLUMNS or is_series(names) or not all(map(is_word, names)):
            continue
        below = [line.cells for line in sheet.lines[place + 1 :]]
        if header.cells in below:
            continue  # it heads a matrix for each player
        width = mode(map(len, below)) if below else 0
        columns = list(zip(*(cells for cells in below if len(cells) == width)))
        if columns and _are_distinct_words(columns[0]):
            continue  # its rows have labels
        if any(_lists_all_pairs(*neighbours) for neighbours in pairwise(columns)):
            raise ValueError(
                f"{sheet.name} seems to have a line for each cell of a game, but {TIDY_ADVICE}; it "
                f"has {', '.join(names[:_SHOWN_NAMES])}. Rename them or, if it is a matrix, label "
                "its rows."
            )


def _are_distinct_words(cells: tuple[str, ...]) -> bool:
    return all(map(is_word, cells)) and len(set(cells)) == len(cells)


def _lists_all_pairs(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Say whether two columns hold each of their combinations equally often."""
    n_first = len(set(first))
    n_second = len(set(second))
    times = Counter(zip(first, second))
    is_complete = min(n_first, n_second) > 1 and len(times) == n_first * n_second
    return is_complete and len(set(times.values())) == 1
