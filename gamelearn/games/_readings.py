"""Every reading of a sheet that accounts for all of its filled cells.

A cell is a payoff, a label, a player's name, part of a title or note, or part of a size line.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, product, takewhile
from typing import NamedTuple

from gamelearn._utils.labels import label_key
from gamelearn._utils.numbers import is_amount
from gamelearn._utils.tables import Line, Sheet
from gamelearn.games._cells import is_pair, is_payoff, is_word, label_keys
from gamelearn.games._grid import Grid, MisfitError, Row, find_grids, gaps
from gamelearn.games._notes import is_like_a_header, is_note, objection
from gamelearn.games._shapes import Shape, shape_name

_MAX_NOTES = 200  # lines
_SHOWN_TABLES = 5  # in an error message
_SHORTEST_RULE = 3  # characters, as in Markdown's ---
_COMMENT = re.compile(r"#+\s(?!of )")  # "#1" and "# of firms" are labels
_SIZE = re.compile(r"([1-9]\d{0,5})\s+([1-9]\d{0,5})")


class Reading(NamedTuple):
    """One grid of pairs, one of the row player's payoffs, or one for each player."""

    sheet: Sheet
    grids: tuple[Grid, ...]
    has_pairs: bool
    n_notes: int

    @property
    def has_both_players(self) -> bool:
        return self.has_pairs or len(self.grids) == 2

    @property
    def strain(self) -> tuple[int, int]:
        """How much is passed over: gaps within a grid, and then lines that are taken for notes."""
        return sum(len(gaps(grid.rows)) for grid in self.grids), self.n_notes


class Failure(NamedTuple):
    """Why an attempt failed. The greatest is the attempt that came closest."""

    n_payoffs: int
    n_lines_read: int
    message: str


def find_readings(sheet: Sheet) -> Iterator[Reading | Failure]:
    """Try a sheet's cells as pairs and as single payoffs, with and without numbered rows."""
    rows = [_as_row(line) for line in sheet.lines if not _is_decoration(line, sheet)]
    for row in rows:
        if any(map(is_payoff, row.cells)) and not is_payoff(row.cells[-1]):
            problem = f"{row.cells[-1]!r} stands after the payoffs. Correct it, or delete it."
            message = f"{sheet.name}, line {row.number}: {problem}"
            yield Failure(n_payoffs=0, n_lines_read=0, message=message)
            break
    yield from _readings_of(sheet, rows, is_pair, payoffs_per_cell=2)
    yield from _readings_of(sheet, rows, is_amount, payoffs_per_cell=1)


def _readings_of(
    sheet: Sheet, rows: list[Row], is_cell: Callable[[str], bool], *, payoffs_per_cell: int
) -> Iterator[Reading | Failure]:
    """Try a sheet with one kind of payoff cell."""
    # A line's tail is the number of payoff cells that it ends in.
    tail_of = {row.number: len(list(takewhile(is_cell, reversed(row.cells)))) for row in rows}
    n_payoffs = payoffs_per_cell * sum(tail_of.values())
    for size, table in _with_and_without_size(rows, sheet):
        tails = [tail_of[row.number] for row in table]
        usual = _usual_tail(tails)
        attempt = _Attempt(sheet, table, is_cell, size, n_payoffs)
        for width in usual, usual - 1:  # a numbered row's label passes for a payoff
            if width > 0:
                yield from attempt.outcomes([tail >= width for tail in tails], width)


def _usual_tail(tails: list[int]) -> int:
    """Return the length of the tails that hold most cells between them; the longer, in a tie."""
    n_lines = Counter(tails)
    return max(n_lines, key=lambda tail: (tail * n_lines[tail], tail), default=0)


def _is_decoration(line: Line, sheet: Sheet) -> bool:
    """Say whether a line is a comment, or is drawn across the table."""
    filled = [cell for cell in line.cells if cell]
    start = " ".join(filled[:2]) if sheet.is_spaced else filled[0]
    return bool(_COMMENT.match(start)) or filled == ["#"] or all(map(_is_rule, filled))


def _is_rule(cell: str) -> bool:
    """Say whether a cell is part of a line that is drawn across a table."""
    return len(cell) >= _SHORTEST_RULE and not cell.strip("-=_*:+|` ")


def _as_row(line: Line) -> Row:
    """Trim a line, and mend pairs such as (3, 1) that were typed without quotes."""
    cells: list[str] = []
    for cell in line.cells:
        previous = cells[-1] if cells else ""
        if previous.startswith(("(", "[")) and is_pair(f"{previous}, {cell}"):
            cells[-1] = f"{previous}, {cell}"
        else:
            cells.append(cell)
    places = [place for place, cell in enumerate(cells) if cell]
    return Row(line.number, places[0], cells[places[0] : places[-1] + 1])


def _with_and_without_size(
    rows: list[Row], sheet: Sheet
) -> Iterator[tuple[Shape | None, list[Row]]]:
    """Yield the rows as they are and, if the first numbers may be lrsnash's size line, without."""
    yield None, rows
    for place, row in enumerate(rows[:-1]):
        if all(map(is_payoff, row.cells)):
            size = _SIZE.fullmatch(" ".join(row.cells))
            stands_apart = rows[place + 1].number > row.number + 1 or len(row.cells) == 1
            is_narrower = len(rows[place + 1].cells) > len(row.cells)
            if size and (sheet.separator in (" ", "\t") or stands_apart or is_narrower):
                yield (int(size[1]), int(size[2])), rows[:place] + rows[place + 1 :]
            return


class _Attempt(NamedTuple):
    """An attempt to read a sheet with one kind of payoff cell."""

    sheet: Sheet
    rows: list[Row]
    is_cell: Callable[[str], bool]
    size: Shape | None
    n_payoffs: int

    def outcomes(self, is_full: list[bool], width: int) -> Iterator[Reading | Failure]:
        """Read the lines that end in ``width`` payoff cells as grids, and the rest as notes."""
        if is_full.count(False) > _MAX_NOTES:
            yield self._failure(f"more than {_MAX_NOTES} lines are not rows of {width} payoffs.")
            return
        stretches = groupby(range(len(self.rows)), key=lambda place: is_full[place])
        runs = [list(places) for are_full, places in stretches if are_full]
        for blocks in self._cuts(runs):
            try:
                options = [self._grids(block, width, is_full) for block in blocks]
            except MisfitError as misfit:
                yield self._failure(str(misfit))
                continue
            if len(blocks) > 2:  # it fails in any case; look for the reason once
                options = [grids[-1:] for grids in options]
            for grids in product(*options):
                yield self._outcome(grids)

    def _cuts(self, runs: list[list[int]]) -> Iterator[list[list[int]]]:
        """Yield the runs of payoff lines, and the ways to cut a lone one into two matrices."""
        yield runs
        if len(runs) == 1 and self.is_cell is is_amount:
            (run,) = runs
            rows = [self.rows[place] for place in run]
            middles = {len(run) // 2, (len(run) + 1) // 2}
            for cut in middles - {0, len(run)}:
                if self.size or cut in gaps(rows) or _shares_labels(rows[0], rows[cut]):
                    yield [run[:cut], run[cut:]]

    def _grids(self, block: list[int], width: int, is_full: list[bool]) -> list[Grid]:
        before = block[0] - 1
        above = self.rows[before] if before >= 0 and not is_full[before] else None
        return find_grids([self.rows[place] for place in block], above, width, self.sheet.is_spaced)

    def _failure(self, message: str, *, n_lines_read: int = 0) -> Failure:
        return Failure(self.n_payoffs, n_lines_read, f"{self.sheet.name}, {message}")

    def _outcome(self, grids: tuple[Grid, ...]) -> Reading | Failure:
        used = {row.number for grid in grids for row in (*grid.rows, grid.header) if row}
        others = [row for row in self.rows if row.number not in used]
        misfits = []
        for row in others:
            grids_below = [grid for grid in grids if row.number < grid.rows[0].number]
            grid = grids_below[0] if grids_below else grids[-1]
            if not is_note(row, grid, self.sheet.is_spaced):
                misfits.append((row, grid))
        if misfits:
            # A header may be at fault only because a row below it is, so blame such a row first.
            no_headers = (misfit for misfit in misfits if not self._may_be_header(*misfit))
            row, grid = next(no_headers, misfits[0])
            problem = objection(row, grid, self.is_cell, self.sheet.is_spaced)
            return self._failure(problem, n_lines_read=max(len(used) - len(misfits), 0))
        if problem := self._flaw(grids, others):
            return self._failure(problem, n_lines_read=len(used))
        n_notes = len(others) + sum(map(self._may_head_by_chance, grids))
        return Reading(self.sheet, grids, has_pairs=self.is_cell is is_pair, n_notes=n_notes)

    def _may_head_by_chance(self, grid: Grid) -> bool:
        """Say whether a header may as well be a title that has a word for each column."""
        if not (self.sheet.is_spaced and grid.header and grid.row_labels):
            return False
        is_flush = grid.header.start <= grid.rows[0].start and len(grid.header.cells) == grid.width
        return is_flush and all(map(is_word, grid.row_labels))

    def _may_be_header(self, row: Row, grid: Grid) -> bool:
        """Say whether a line that fits nowhere seems meant to label a grid's columns."""
        is_numbered = row.number < grid.rows[0].number and all(map(is_amount, row.cells))
        return is_numbered or is_like_a_header(row, grid, self.sheet.is_spaced)

    def _flaw(self, grids: tuple[Grid, ...], notes: list[Row]) -> str:
        """Say why grids that account for all cells still make no game, if so."""
        first = grids[0]
        where = f"line {first.rows[0].number}"
        if first.width == 1 and not self._is_one_column(first):
            return f"{where} has one payoff cell. In a game with one column, label all actions."
        if self.size is not None and self.size != first.shape:
            stated = shape_name(self.size)
            found = shape_name(first.shape)
            return f"{where} starts a {found} matrix, but the size line says {stated}."
        return self._mismatch(grids, notes) if len(grids) > 1 else ""

    def _is_one_column(self, grid: Grid) -> bool:
        """Tell a game with one column from lines that the separator did not split."""
        if self.size:
            return True
        if grid.row_labels and grid.col_labels:
            return not self.sheet.is_spaced or all(map(is_word, grid.row_labels + grid.col_labels))
        was_quoted = self.sheet.separator in grid.rows[0].cells[-1] and not self.sheet.is_spaced
        return self.is_cell is is_pair and was_quoted

    def _mismatch(self, grids: tuple[Grid, ...], notes: list[Row]) -> str:
        """Say why several grids are not one matrix for each player, if so."""
        first, second = grids[:2]
        where = f"line {second.rows[0].number}"
        gap = range(first.rows[-1].number + 1, second.rows[0].number)
        between = [row for row in notes if row.number in gap]
        is_labelled = first.row_labels and second.row_labels
        is_parted = between or len(first.rows) in gaps(first.rows + second.rows)
        is_announced = self.size or (first.header and second.header)
        are_two = is_announced or ((is_labelled or is_parted) and len(first.rows) > 1)

        problem = ""
        if len(grids) > 2 or self.is_cell is is_pair or first.shape != second.shape or not are_two:
            sizes = ", ".join(shape_name(grid.shape) for grid in grids[:_SHOWN_TABLES])
            problem = (
                f"{where} starts the second of {len(grids)} tables ({sizes}); expected one, or one "
                "of the same shape for each player."
            )
        elif _have_other_labels(first, second):
            problem = f"{where}: the second matrix must have the first one's labels, in its order."
        if problem and between and second.header is None and len(between[0].filled) == 1:
            problem = f"line {between[0].number} has no payoffs, so {problem}"
        return problem


def _shares_labels(row: Row, other: Row) -> bool:
    """Say whether two lines have the same row label, or the same column labels."""
    return label_key(row.cells[0]) == label_key(other.cells[0]) or row.cells[1:] == other.cells[1:]


def _have_other_labels(first: Grid, second: Grid) -> bool:
    """Say whether two grids both label their rows, or their columns, and do so differently."""
    sides = (first.row_labels, second.row_labels), (first.col_labels, second.col_labels)
    for in_first, in_second in sides:
        if in_first and in_second and label_keys(in_first) != label_keys(in_second):
            return True
    return False
