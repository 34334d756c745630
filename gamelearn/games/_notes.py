"""Telling titles, names and notes around a grid from rows whose payoffs cannot be read."""

import re
from collections.abc import Callable

from gamelearn.games._cells import (
    DATE,
    DATE_ADVICE,
    THOUSANDS,
    count_words,
    is_pair,
    is_payoff,
    is_word,
)
from gamelearn.games._grid import CAPTION, Grid, Row, is_monotonic

_SENTENCE = 3  # words; an action's label has fewer
_NUMBER_START = re.compile(r"(?<![\w.])\d+")


def is_note(row: Row, grid: Grid, is_spaced: bool) -> bool:
    """Say whether a line above or below a grid is a title, a player's name or a note."""
    text = " ".join(row.filled)
    is_above_header = grid.header is not None and row.number < grid.header.number
    if DATE.fullmatch(text):
        return is_above_header
    undated = DATE.sub(" ", text)
    n_words = count_words(undated)
    n_numbers = len(_NUMBER_START.findall(undated))
    is_mostly_text = n_words >= _SENTENCE or n_words >= max(n_numbers, 1)
    if not is_mostly_text:
        return False
    if is_like_a_header(row, grid, is_spaced):
        return False
    if not is_spaced and sum(map(is_payoff, row.cells)) > 1:
        return False
    return is_above_header or not _is_like_a_row(row, grid, n_words, is_spaced)


def is_like_a_header(row: Row, grid: Grid, is_spaced: bool) -> bool:
    """Say whether a line above a grid seems to label columns, although it fits none."""
    filled = row.filled
    top = grid.rows[0]
    if row.number > top.number or len(set(filled)) < 2:
        return False
    if is_spaced:  # it might head numbered rows
        first_column = [line.cells[0] for line in grid.rows]
        is_near = grid.header is None and row.number >= top.number - 2
        has_a_label_each = len(filled) in (grid.width - 1, grid.width) and grid.width > 2
        is_caption = CAPTION.search(" ".join(filled))
        return is_near and has_a_label_each and not is_caption and is_monotonic(first_column)
    is_nearest = grid.header is None and row.number == top.number - 1
    has_empty_corner = row.start > min(line.start for line in grid.rows)
    are_labels = all(is_word(cell) and count_words(cell) < _SENTENCE for cell in filled)
    return are_labels and (has_empty_corner or (is_nearest and len(filled) != _cells_per_row(grid)))


def objection(row: Row, grid: Grid, is_cell: Callable[[str], bool], is_spaced: bool) -> str:
    """Say what is wrong with a line that is neither a row of the grid nor a note."""
    where = f"line {row.number}"
    top = grid.rows[0]
    if is_like_a_header(row, grid, is_spaced):
        return (
            f"{where} names {len(row.filled)} columns, but line {top.number} has {grid.width} "
            'payoff cells. Write both payoffs in one cell. Put quotes around a pair such as "3, 1" '
            "in a CSV file. If the first cell of each row is its label, leave the corner above it "
            "empty."
        )
    has_label = grid.row_labels is not None and not is_payoff(row.cells[0])
    cells = row.cells[1:] if has_label else row.cells
    wanted = "a pair of payoffs" if is_cell is is_pair else "a number"
    wrong = next((cell for cell in cells if not is_cell(cell)), None)
    if wrong is not None and DATE.fullmatch(wrong):
        return f"{where}: {wrong!r} is a date. {DATE_ADVICE}"
    if not any(map(is_payoff, row.cells)):
        return (
            f"{where} has no payoffs: {wrong or row.cells[0]!r} is not {wanted}. Fill them in or, "
            "if the line is a note, start it with '# '."
        )
    if wrong == "":
        return f"{where}, column {row.start + row.cells.index('') + 1} is empty. Fill it in."
    if wrong is not None and THOUSANDS.fullmatch(wrong):
        return f"{where}: {wrong!r} is not {wanted}. Write thousands with no separator."
    if wrong is not None:
        return f"{where}: {wrong!r} is not {wanted}. Correct it, or delete it if it is no payoff."
    if row.number < top.number and row.stop == top.stop and not is_spaced:
        return (
            f"{where} starts with an empty cell. If a payoff is missing there, fill it in. If the "
            "line labels the columns, number both players' actions in rising order, or name them."
        )
    if is_spaced:
        found = f"has {len(row.cells)} cells, and line {top.number} has {len(top.cells)}"
    else:
        found = f"ends in column {row.stop}, and other lines in {top.stop}"
    return f"{where} {found}. Complete the row, or delete {cells[-1]!r} and the rest of it."


def _cells_per_row(grid: Grid) -> int:
    return grid.width if grid.row_labels is None else grid.width + 1


def _is_like_a_row(row: Row, grid: Grid, n_words: int, is_spaced: bool) -> bool:
    """Say whether a line of text beside a grid may be one of its rows, cut short or mistyped."""
    filled = row.filled
    n_payoffs = sum(map(is_payoff, filled))
    is_below = row.number > grid.rows[-1].number
    is_touching = row.number in (grid.rows[0].number - 1, grid.rows[-1].number + 1)

    if re.search(r":(\s|$)", filled[0]) and (is_spaced or n_payoffs == 0):  # "Source: my notes"
        return False
    if is_touching and n_payoffs > 1:  # "Down 3 2 best"
        return True
    if is_touching and is_below and len(filled) == 1:  # "Down", with its payoffs left empty
        return grid.row_labels is not None and n_words < _SENTENCE
    if is_touching and is_below:  # anything but a sentence that was split at its spaces
        return not is_spaced or n_payoffs > 0 or len(filled) <= _cells_per_row(grid)
    if len(set(filled)) == 1:  # "Player 2", in one cell or in each
        return False
    if is_spaced:  # "Down 3", but not "Player 2" or "This is game 2"
        is_caption = not is_below and CAPTION.search(" ".join(filled))
        return n_payoffs > 0 and n_words < _SENTENCE and not is_caption
    # "Down,x,y" or "Down,3", but not the title "My study, 2026"
    may_be_title = not is_below and n_words > 1 and not (grid.row_labels and is_touching)
    return len(filled) == _cells_per_row(grid) or (n_payoffs > 0 and not may_be_title)
