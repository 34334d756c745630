"""Payoff tables as people keep them in spreadsheets."""

import re
from collections import Counter
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn._utils.tables import Line, Sheet, parse_number, parse_numbers, read_sheets
from gamelearn._utils.tidy import find_tables, header_merit
from gamelearn._utils.typing import Array, FilePath
from gamelearn.games._game import Game
from gamelearn.games._tidy import PAYOFF_COLUMNS, games_from_tidy
from gamelearn.games._transform import make_symmetric

_PAIR_MARKS = (r"\s*[;|]\s*", r"\s*,\s+", r"\s*,\s*", r"\s+")


class _Block(NamedTuple):
    cells: list[list[tuple[int, str]]]  # (line number, text)
    row_labels: list[str] | None
    col_labels: list[str] | None


def read_table(path: FilePath, *, matrix: str | None = None) -> Game:
    """Read one game from a CSV or Excel payoff table.

    Three layouts are understood (see :ref:`payoff-tables`): a grid with both payoffs in each
    cell, one matrix for each player under each other, and a tidy table with the columns
    ``row, col, row_payoff, col_payoff``. Labels, a title and empty lines are optional.

    Parameters
    ----------
    path : path-like
    matrix : {"symmetric", "zero_sum"}, optional
        What a table that holds the row player's payoffs alone stands for.

    Returns
    -------
    Game
    """
    if matrix is not None:
        check_option(matrix, "matrix", ("symmetric", "zero_sum"))
    sheets = read_sheets(path, _merit)
    if not any(sheet.lines for sheet in sheets):
        raise ValueError(f"{path} is empty.")
    if len(sheets) > 1:
        raise ValueError(
            f"{path} has {len(sheets)} filled sheets; keep only the one with the game."
        )
    for table in find_tables(sheets, PAYOFF_COLUMNS):
        games = list(games_from_tidy(table).values())
        if len(games) > 1:
            raise ValueError(f"{path} holds {len(games):,} games; expected one.")
        return games[0]
    if header_merit(sheets[0].lines, PAYOFF_COLUMNS[2:]):
        raise ValueError(f"{path}: a tidy table needs the columns {', '.join(PAYOFF_COLUMNS)}.")

    blocks = _blocks(sheets[0])
    first = blocks[0]
    payoffs = _payoffs(blocks, sheets[0], matrix)
    return Game(
        payoffs, row_labels=first.row_labels, col_labels=first.col_labels, title=Path(path).stem
    )


def _pair(text: str) -> list[str] | None:
    inner = text.strip("()[] ")
    for mark in _PAIR_MARKS:
        if len(parts := re.split(mark, inner)) == 2 and all(map(_is_number, parts)):
            return parts
    return None


def _is_number(text: str) -> bool:
    return parse_number(text.replace(",", ".", 1)) is not None


def _is_payoff(text: str) -> bool:
    return _is_number(text) or _pair(text) is not None


def _merit(lines: list[Line]) -> float:
    """Prefer the separator that finds a tidy header, then the one that leaves no cell torn."""
    cells = [cell for line in lines for cell in line.cells if cell]
    torn = sum(bool(re.search(r"[\t;|]", cell)) and not _is_payoff(cell) for cell in cells)
    n_payoffs = sum(map(_is_payoff, cells))
    return 1e9 * (header_merit(lines, PAYOFF_COLUMNS) > 1) + n_payoffs - 1e3 * torn


def _blocks(sheet: Sheet) -> list[_Block]:
    """Cut the sheet into runs of payoff lines, each with the line of labels above it."""

    def holds_payoffs(line: Line) -> bool:
        filled = [cell for cell in line.cells if cell]
        return any(map(_is_payoff, filled[1:] or filled)) and not filled[0].startswith("#")

    blocks, above = [], None
    for is_payoffs, group in groupby(sheet.lines, holds_payoffs):
        lines = list(group)
        if is_payoffs:
            blocks.append(_block(lines, above, sheet))
        above = lines[-1]
    if not blocks:
        raise ValueError(f"{sheet.name} holds no payoffs.")
    return blocks


def _block(lines: list[Line], above: Line | None, sheet: Sheet) -> _Block:
    def span(line: Line) -> tuple[int, int]:
        filled = [place for place, cell in enumerate(line.cells) if cell]
        return filled[0], filled[-1] + 1

    has_pairs = any(_pair(cell) and not _is_number(cell) for cell in lines[-1].cells)
    top, rest = lines[0], lines[1:]
    # Numbers label the columns when the corner is empty or the cells below hold pairs.
    if rest and (
        span(top)[0] > span(rest[0])[0]
        or (has_pairs and not any(map(_pair, top.cells)))
        or (
            all(map(_is_payoff, filter(None, rest[0].cells)))
            and not _is_payoff(top.cells[0] or "0")
        )
    ):
        above, lines = top, rest
        start = span(lines[-1])[0] + 1
    else:
        start = min(span(line)[0] for line in lines)
    stop = Counter(span(line)[1] for line in lines).most_common(1)[0][0]
    is_cell = _pair if has_pairs else _is_payoff
    while start < stop - 1 and not any(is_cell("".join(x.cells[start : start + 1])) for x in lines):
        start += 1

    for line in lines:
        if span(line)[1] != stop:
            raise ValueError(
                f"{sheet.name}, line {line.number} has {span(line)[1] - start} payoff cells "
                f"where other lines have {stop - start}."
            )
    row_labels = [line.cells[start - 1] for line in lines] if start else [""]
    col_labels = [cell for cell in above.cells if cell][-(stop - start) :] if above else []
    is_labelled = len(col_labels) == stop - start and (len(col_labels) > 1 or all(row_labels))
    if above and not is_labelled and len(col_labels) > 1 and all(row_labels):
        raise ValueError(
            f"{sheet.name}, line {above.number} names {len(col_labels)} columns, but line "
            f"{lines[0].number} has {stop - start} payoff cells. Put quotes around a pair "
            'such as "3, 1".'
        )
    return _Block(
        [[(line.number, cell) for cell in line.cells[start:stop]] for line in lines],
        row_labels if all(row_labels) else None,
        col_labels if is_labelled else None,
    )


def _payoffs(blocks: list[_Block], sheet: Sheet, matrix: str | None) -> Array:
    def numbers(cells: list[tuple[int, str]], *shape: int) -> Array:
        values: list[Fraction] = parse_numbers(cells, sheet, "payoff")
        return np.array(values, dtype=object).reshape(shape)

    shapes = [(len(block.cells), len(block.cells[0])) for block in blocks]
    cells = [cell for block in blocks for line in block.cells for cell in line]
    if len(blocks) > 1:
        first, second = blocks[:2]
        if shapes != [shapes[0]] * 2 or matrix is not None:
            sizes = ", ".join(f"{rows}x{cols}" for rows, cols in shapes[:5])
            raise ValueError(
                f"{sheet.name} holds {len(blocks)} tables ({sizes}), the second from line "
                f"{second.cells[0][0][0]}; expected one, or one of the same shape for each player."
            )
        if second.row_labels not in (None, first.row_labels):
            raise ValueError(
                f"{sheet.name}, line {second.cells[0][0][0]}: the second matrix must have the "
                "same rows as the first, in the same order."
            )
        return numbers(cells, 2, *shapes[0])
    if matrix is not None and not any(_pair(t) and not _is_number(t) for _, t in cells):
        own = numbers(cells, *shapes[0])
        return make_symmetric(own) if matrix == "symmetric" else np.stack([own, -own])
    if not any(_pair(text) for _, text in cells):
        numbers(cells, -1)
        raise ValueError(
            f"{sheet.name} holds one {shapes[0][0]}x{shapes[0][1]} matrix. Say what it stands for "
            "with matrix='symmetric' or 'zero_sum' (--matrix on the command line), or write both "
            'payoffs in each cell, as in "3, 1".'
        )
    halves = []
    for line, text in cells:
        if (pair := _pair(text)) is None:
            raise ValueError(f"{sheet.name}, line {line}: {text!r} is not a pair of payoffs.")
        halves += [(line, half) for half in pair]
    return np.moveaxis(numbers(halves, *shapes[0], 2), -1, 0)
