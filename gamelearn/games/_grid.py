"""Finding grids of payoffs, and their labels, among the lines of a sheet."""

import re
from itertools import groupby, pairwise
from statistics import multimode
from typing import NamedTuple

from gamelearn._utils.tables import Line, Sheet, parse_amount

_PAIR_MARKS = r"\s*[;|]\s*", r"\s*,\s+", r"\s*,\s*", r"\s+"


class Grid(NamedTuple):
    """A block of payoff cells, each as (line number, text)."""

    cells: list[list[tuple[int, str]]]
    row_labels: list[str] | None
    col_labels: list[str] | None


def split_pair(text: str) -> list[str] | None:
    """Return the two numbers of a cell such as "(3, 1)"."""
    for mark in _PAIR_MARKS:
        if len(parts := re.split(mark, text.strip("()[] "))) == 2 and all(map(_is_number, parts)):
            return parts
    return None


def is_surely_pair(text: str) -> bool:
    """Say whether a cell is a pair that cannot be one number with a decimal comma."""
    return not _is_number(text) and split_pair(text) is not None


def is_payoff(text: str) -> bool:
    """Say whether a cell holds one payoff or two."""
    return _is_number(text) or split_pair(text) is not None


def find_grids(sheet: Sheet, *, expect_two: bool) -> list[Grid]:
    """Return each run of payoff lines. With ``expect_two``, a run of matrices may be cut in two."""
    lines = [_with_brackets_joined(line) for line in sheet.lines if line.cells[0][:1] != "#"]
    runs = [(is_grid, list(run)) for is_grid, run in groupby(lines, _holds_payoffs)]
    grids = []
    for place, (is_grid, run) in enumerate(runs):
        if is_grid:
            above = runs[place - 1][1] if place else []
            for part in _halves(run) if expect_two else [run]:
                grids.append(_grid(part, above, sheet))
                above = []
        elif grids:
            _check_not_a_row(run[0], grids[-1], sheet, is_last=place == len(runs) - 1)
    if not grids:
        raise ValueError(
            f"{sheet.name} holds no payoffs: no cell is a number, or a pair, of ordinary size."
        )
    return grids


def _is_number(text: str) -> bool:
    return parse_amount(text) is not None


def _filled(line: Line) -> list[str]:
    return [cell for cell in line.cells if cell]


def _span(line: Line) -> tuple[int, int]:
    places = [place for place, cell in enumerate(line.cells) if cell]
    return places[0], places[-1] + 1


def _with_brackets_joined(line: Line) -> Line:
    """Mend pairs such as (3, 1) that were typed without quotes."""
    cells: list[str] = []
    for cell in line.cells:
        if cells and cells[-1][:1] in ("(", "[") and split_pair(joined := f"{cells[-1]}, {cell}"):
            cells[-1] = joined
        else:
            cells.append(cell)
    return Line(line.number, cells)


def _holds_payoffs(line: Line) -> bool:
    return any(map(is_payoff, _filled(line)[1:] or _filled(line)))


def _halves(run: list[Line]) -> list[list[Line]]:
    """Cut two matrices apart at the one empty line, or at a repeated line of numbered labels."""
    half = len(run) // 2
    if len(run) % 2 or half < 2 or any(split_pair(cell) for line in run for cell in line.cells[1:]):
        return [run]
    gaps = [place for place, (a, b) in enumerate(pairwise(run), 1) if b.number > a.number + 1]
    has_two_headers = run[0].cells == run[half].cells and _span(run[0])[0] > _span(run[1])[0]
    return [run[:half], run[half:]] if gaps == [half] or has_two_headers else [run]


def _grid(lines: list[Line], above: list[Line], sheet: Sheet) -> Grid:
    has_pairs = any(is_surely_pair(cell) for line in lines for cell in line.cells)
    top, rest = lines[0], lines[1:]
    start = min(_span(line)[0] for line in lines)
    if rest and _is_numbered_header(top, rest, has_pairs):
        above, lines = [top], rest
        start = min(_span(line)[0] for line in lines)
        start += _span(top)[0] > start or not is_payoff(_filled(top)[0])
    stop = max(multimode(_span(line)[1] for line in lines))
    for line in lines:
        if (end := _span(line)[1]) != stop:
            raise ValueError(
                f"{sheet.name}, line {line.number} ends in column {end}, and other lines in {stop}."
            )

    # Labels come first; before them may stand the row player's name, on one line.
    is_cell = split_pair if has_pairs else is_payoff
    while start < stop - 1 and not any(is_cell(line.cells[start]) for line in lines):
        if start and all(line.cells[start - 1] for line in lines):
            break
        start += 1
    row_labels = [line.cells[start - 1] for line in lines] if start else [""]
    col_labels = _filled(above[-1])[-(stop - start) :] if above else []
    is_labelled = len(col_labels) == stop - start and (len(col_labels) > 1 or all(row_labels))
    if not is_labelled and len(col_labels) > 1 and all(row_labels) and not above[-1].cells[0]:
        raise ValueError(
            f"{sheet.name}, line {above[-1].number} names {len(col_labels)} columns, but line "
            f"{lines[0].number} has {stop - start} payoff cells. Put quotes around a pair such "
            'as "3, 1".'
        )
    if [_span(line) for line in above[-2:]] == [
        (start, stop),
        (start - 1, stop),
    ] and stop > start + 1:
        raise ValueError(f"{sheet.name}, line {above[-1].number} has no payoffs.")
    return Grid(
        [[(line.number, cell) for cell in line.cells[start:stop]] for line in lines],
        row_labels if all(row_labels) else None,
        col_labels if is_labelled else None,
    )


def _is_numbered_header(top: Line, rest: list[Line], has_pairs: bool) -> bool:
    """Numbers label the columns if pairs stand below them, or the corner is empty or a name."""
    if has_pairs:
        return not any(map(split_pair, top.cells))
    starts = [_filled(line)[0] for line in rest]
    if _span(top)[0] > _span(rest[0])[0]:
        return not any(map(split_pair, top.cells))
    return not is_payoff(_filled(top)[0]) and all(map(is_payoff, starts))


def _check_not_a_row(line: Line, grid: Grid, sheet: Sheet, is_last: bool) -> None:
    """Refuse a line right under a grid that looks like a row whose payoffs cannot be read."""
    first, *others = _filled(line)
    has_pairs = split_pair(grid.cells[0][0][1]) is not None
    is_wide = len(others) >= len(grid.cells[0]) - (grid.row_labels is None) and bool(others)
    is_label = grid.row_labels and not others and len(first.split()) <= 2 and ":" not in first
    if line.number == grid.cells[-1][0][0] + 1 and (is_last or has_pairs) and (is_wide or is_label):
        raise ValueError(f"{sheet.name}, line {line.number} has no payoffs.")
