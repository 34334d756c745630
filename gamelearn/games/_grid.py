"""The ways to see some lines of a sheet as one grid of payoffs with its labels."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gamelearn._utils.numbers import is_amount, parse_amount
from gamelearn.games._cells import DATE, DATE_ADVICE, is_pair, is_payoff, is_series, is_word, stem

_CORNER = re.compile(
    r"(row|col|column|action|strateg(y|ie)|choice|index|payoff)s?|(row )?player ?\w?"
    r"|unnamed: 0|#|.+\\.+",
    re.I,
)
#: Words of a title or a player's name, which are no labels where spaces separate the cells.
CAPTION = re.compile(r"\b(player|firm|payoffs?|game|table|matrix|treatment)\b", re.I)
_UNIT = re.compile(r"(?<=\d)( ?%| [^\W\d]+)$")
_FIRST_ACTIONS = "top", "up", "left", "high", "low", "rock", "heads", "stag", "cooperate"


class Row(NamedTuple):
    """A line of a sheet from its first filled cell, at ``start``, to its last."""

    number: int
    start: int
    cells: list[str]

    @property
    def stop(self) -> int:
        return self.start + len(self.cells)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Grid(NamedTuple):
    """Lines that end in ``width`` payoff cells, and the line that labels their columns."""

    rows: list[Row]
    width: int
    row_labels: list[str] | None
    header: Row | None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.width

    @property
    def col_labels(self) -> list[str] | None:
        return None if self.header is None else self.header.cells[-self.width :]

    @property
    def cells(self) -> list[tuple[int, str]]:
        """The payoff cells row by row, each with its line's number."""
        return [(row.number, cell) for row in self.rows for cell in row.cells[-self.width :]]


class MisfitError(ValueError):
    """Some lines cannot be read in the way that was tried. The message starts with "line"."""


def find_grids(rows: list[Row], above: Row | None, width: int, is_spaced: bool) -> list[Grid]:
    """Return each way to label lines that end in payoffs, or raise the reason that there is none.

    The header may be the line ``above``, or the first line if the actions are numbered.
    """
    options: list[tuple[list[Row], Row | None]] = []
    if above is not None:
        options.append((rows, above))
    options.append((rows, None))
    if len(rows) > 1:
        options.append((rows[1:], rows[0]))
    grids = []
    misfits = []
    for body, header in options:
        try:
            grid = Grid(body, width, _row_labels(body, width, is_spaced), header)
            if header is None:
                _check_without_header(grid)
            if header is None or _is_header(header, grid, is_spaced):
                grids.append(grid)
        except MisfitError as misfit:
            misfits.append(misfit)
    if not grids:
        raise misfits[-1]
    return grids


def trend(labels: Sequence[str]) -> int:
    """Return 1 for numbers that rise, -1 for ones that fall as a scale of prices may, or else 0."""
    parsed = (parse_amount(_UNIT.sub("", label)) for label in labels)
    numbers = [number for number in parsed if number is not None]
    if len(numbers) < max(len(labels), 2):
        return 0
    if all(a < b for a, b in pairwise(numbers)):
        return 1
    falls = all(a > b for a, b in pairwise(numbers))
    ends_like_a_scale = numbers[-1] > 0 or (numbers[-1] == 0 and len(numbers) > 2)
    return -1 if falls and ends_like_a_scale else 0


def is_monotonic(labels: Sequence[str]) -> bool:
    """Say whether cells are numbers in the order in which actions are listed."""
    return trend(labels) != 0


def is_index(labels: Sequence[str]) -> bool:
    """Say whether cells count up from 0 or 1, as pandas and R number rows."""
    counted = [str(number) for number in range(len(labels) + 1)]
    return list(labels) in (counted[:-1], counted[1:])


def _row_labels(rows: list[Row], width: int, is_spaced: bool) -> list[str] | None:
    """Return the cell before each line's payoffs. Before that may stand the row player's name."""
    if not is_spaced:
        _check_aligned(rows)
    leads = [row.cells[:-width] for row in rows]
    if not any(leads):
        return None
    if is_spaced:  # a label of several words was split
        leads = [[" ".join(lead)] if lead and all(map(is_word, lead)) else lead for lead in leads]

    names = {name for lead in leads for name in lead[:-1] if name}
    line_of: dict[str, int] = {}
    for row, lead in zip(rows, leads):
        if not lead or not lead[-1]:
            raise MisfitError(
                f"line {row.number} has {width} payoff cells with no label right before them. "
                "Label every row or none, and leave no payoff empty."
            )
        label = lead[-1]
        if any(lead[:-1]) and (len(names) > 1 or not all(map(is_word, names))):
            raise MisfitError(
                f"line {row.number}: {label!r} is not a payoff like those after it, and the row "
                f"has its label before it. Write a number, or a pair, in each payoff cell."
            )
        if label in line_of:
            raise MisfitError(
                f"line {row.number} repeats the label {label!r} of line {line_of[label]}. Give "
                "each action a label of its own."
            )
        line_of[label] = row.number
    _check_no_strays(rows, list(line_of))
    return list(line_of)


def _check_aligned(rows: list[Row]) -> None:
    for row in rows:
        if row.stop != rows[0].stop:
            raise MisfitError(
                f"line {row.number} ends in column {row.stop}, and line {rows[0].number} in "
                f"column {rows[0].stop}. Give each row a payoff cell for each column."
            )


def _check_no_strays(rows: list[Row], labels: list[str]) -> None:
    """Refuse numbers that stand apart, below rows whose labels are words."""
    for place, label in enumerate(labels):
        if is_payoff(label):
            if place in gaps(rows):
                raise MisfitError(
                    f"line {rows[place].number}: {label!r} and the numbers after it stand apart "
                    "from the table. Delete them, or give the row a label like the others."
                )
            return


def gaps(rows: list[Row]) -> list[int]:
    """Return the places of the rows that have more empty lines before them than others have."""
    steps = [b.number - a.number for a, b in pairwise(rows)]
    usual = min(steps, default=1)
    return [place for place, step in enumerate(steps, start=1) if step > usual]


def _check_without_header(grid: Grid) -> None:
    """With no header to mark a column of labels, only words can be told from payoffs."""
    labels = grid.row_labels or []
    has_pairs = not all(is_amount(cell) for cell in grid.rows[0].cells[-grid.width :])
    if has_pairs and is_monotonic(labels) and not any(map(is_pair, labels)):
        return
    for row, label in zip(grid.rows, labels):
        if DATE.fullmatch(label):
            raise MisfitError(f"line {row.number}: {label!r} is a date. {DATE_ADVICE}")
        is_corner = _CORNER.fullmatch(label) and not any(map(_CORNER.fullmatch, labels[1:]))
        if is_corner or not is_word(label):
            raise MisfitError(
                f"line {row.number}: {label!r} is not a payoff like those after it. If it labels "
                "the row, put a line of column labels above, with an empty corner."
            )


def _is_header(header: Row, grid: Grid, is_spaced: bool) -> bool:
    """Say whether a line can label a grid's columns."""
    corner = header.cells[: -grid.width]
    labels = header.cells[-grid.width :]
    are_distinct = len(set(filter(None, labels))) == grid.width
    if not are_distinct or (is_spaced and CAPTION.search(" ".join(labels))):
        return False
    is_aligned = is_spaced or header.stop == grid.rows[0].stop
    if grid.row_labels is None:
        return is_aligned and not corner and _labels_bare_columns(labels, grid)
    if all(map(is_amount, labels + grid.row_labels)) and not _are_scales(labels, grid):
        return False

    if corner:  # "effort,1,2", perhaps after the row player's name
        are_names = all(is_word(cell) or _CORNER.fullmatch(cell) for cell in corner if cell)
        most_cells = 1 if is_spaced else 2
        if not (is_aligned and are_names and len(corner) <= most_cells):
            return False
        return not corner[-1] or _fits_filled_corner(corner[-1], labels, grid.row_labels)
    if is_aligned and header.start > min(row.start for row in grid.rows):  # ",1,2"
        # Among spaces, a short row of payoffs may be indented too.
        return not (is_spaced and any(map(is_amount, labels))) or is_monotonic(labels)
    if is_spaced or header.stop == grid.rows[0].stop - 1:  # "1,2", as R's write.table has it
        has_plain_rows = all(map(is_word, grid.row_labels)) or is_index(grid.row_labels)
        has_plain_columns = all(map(is_word, labels)) or is_monotonic(labels)
        return labels == grid.row_labels or (has_plain_rows and has_plain_columns)
    return False


def _are_scales(labels: list[str], grid: Grid) -> bool:
    """Tell numbered actions from the edge of a matrix whose first payoff is missing."""
    row_labels = grid.row_labels or []
    has_pairs = not is_amount(grid.rows[0].cells[-1])
    if has_pairs or set(labels) == set(row_labels) or min(grid.shape) == 1:
        return True
    if not (is_monotonic(labels) and is_monotonic(row_labels)):
        return False
    return trend(labels) == trend(row_labels) or min(grid.shape) > 2  # any two have a trend


def _labels_bare_columns(labels: list[str], grid: Grid) -> bool:
    """Say whether cells can label the columns of a grid whose rows have no labels."""
    if all(map(is_word, labels)):
        return not _CORNER.fullmatch(labels[0])
    if not is_amount(grid.rows[0].cells[0]):  # numbers above pairs
        return is_monotonic(labels) and not any(map(is_pair, labels))
    # pandas without its index. Other numbers, or these above an oblong, are a row of payoffs.
    return labels[0] == "0" and is_index(labels) and len(grid.rows) == grid.width


def _fits_filled_corner(corner: str, labels: list[str], row_labels: list[str]) -> bool:
    """Say whether a line that starts with a word can be a header, rather than a row or a title."""
    if _CORNER.fullmatch(corner) or set(labels) == set(row_labels):
        return True
    has_named_rows = all(map(is_word, row_labels))
    if all(map(is_word, labels)):
        labels_first_column = len(labels) == 1 or _is_first_action(corner, labels)
        return has_named_rows or (is_monotonic(row_labels) and not labels_first_column)
    if not is_monotonic(labels) or len(row_labels) < 2:
        return False
    if not has_named_rows:
        return is_monotonic(row_labels)
    return not _is_first_action(corner, row_labels) and not any(map(is_pair, labels))


def _is_first_action(corner: str, others: list[str]) -> bool:
    """Say whether the word in a corner seems to be one more action, of a kind with some others."""
    labels = [corner, *others]
    if is_series(labels) or corner.casefold() in _FIRST_ACTIONS:
        return True
    # No tidy table is in question here, so any letters of one case will do: u, m, d or a1, b1.
    stems = set(map(stem, labels))
    return all(len(letter) == 1 for letter in stems) and len(set(map(str.isupper, stems))) == 1
