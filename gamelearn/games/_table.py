"""Payoff tables as people keep them in spreadsheets."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn._utils.tables import Line, Sheet, parse_numbers, read_sheets
from gamelearn._utils.tidy import find_tables, header_merit
from gamelearn._utils.typing import Array, FilePath
from gamelearn.games._game import Game
from gamelearn.games._grid import Grid, find_grids, is_payoff, is_surely_pair, split_pair
from gamelearn.games._tidy import PAYOFF_COLUMNS, games_from_tidy, label_key
from gamelearn.games._transform import make_symmetric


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
    sheets = read_sheets(path, partial(_merit, matrix))
    if not any(sheet.lines for sheet in sheets):
        raise ValueError(f"{path} is empty.")
    if len(sheets) > 1:
        raise ValueError(f"{path} has {len(sheets)} filled sheets; keep only the game's.")
    for table in find_tables(sheets, PAYOFF_COLUMNS):
        games = list(games_from_tidy(table).values())
        if len(games) > 1:
            raise ValueError(f"{path} holds {len(games):,} games; expected one.")
        return games[0]
    if header_merit(sheets[0].lines, PAYOFF_COLUMNS) > 1 and header_merit(
        sheets[0].lines, PAYOFF_COLUMNS[2:]
    ):
        raise ValueError(f"{path}: a tidy table needs the columns {', '.join(PAYOFF_COLUMNS)}.")
    grids = find_grids(sheets[0], expect_two=matrix is None)
    if matrix == "symmetric":
        grids = [_columns_like_rows(grid) for grid in grids]
    return Game(
        _payoffs(grids, sheets[0], matrix),
        row_labels=grids[0].row_labels,
        col_labels=grids[0].col_labels,
        title=Path(path).stem,
    )


def _columns_like_rows(grid: Grid) -> Grid:
    """Put the columns in the order of the rows, if both name the same actions."""
    rows, cols = ([*map(label_key, labels or [])] for labels in (grid.row_labels, grid.col_labels))
    if not cols or sorted(rows) != sorted(set(cols)):
        return grid
    cells = [[line[cols.index(action)] for action in rows] for line in grid.cells]
    return Grid(cells, grid.row_labels, grid.row_labels)


def _merit(matrix: str | None, lines: list[Line]) -> tuple[bool, bool, int]:
    """Prefer the separator that finds a tidy header, then a game, then the fewest torn cells."""
    sheet = Sheet("", lines)
    try:
        is_game = _payoffs(find_grids(sheet, expect_two=matrix is None), sheet, matrix).shape[2] > 1
    except ValueError:
        is_game = False
    cells = [cell for line in sheet.lines for cell in line.cells if cell]
    n_torn = sum(
        bool(re.search(r"\d\s*[\t;|,]|[\t;|,]\s*\d", c)) and not is_payoff(c) for c in cells
    )
    return (
        header_merit(lines, PAYOFF_COLUMNS) > 1,
        is_game and not n_torn,
        sum(map(is_payoff, cells)) - 1000 * n_torn,
    )


def _payoffs(grids: list[Grid], sheet: Sheet, matrix: str | None) -> Array:
    def numbers(cells: list[tuple[int, str]], *shape: int) -> Array:
        return np.array(parse_numbers(cells, sheet, "payoff"), dtype=object).reshape(shape)

    shapes = [(len(grid.cells), len(grid.cells[0])) for grid in grids]
    cells = [cell for grid in grids for line in grid.cells for cell in line]
    if len(grids) > 1:
        first, second = grids[:2]
        where = f"{sheet.name}, line {second.cells[0][0][0]}"
        if shapes != [shapes[0]] * 2 or matrix is not None:
            sizes = ", ".join(f"{rows}x{cols}" for rows, cols in shapes[:5])
            raise ValueError(
                f"{where} starts the second of {len(grids)} tables ({sizes}); expected one, or one "
                "of the same shape for each player."
            )
        for labels, again in zip(first[1:], second[1:]):
            if labels and again and [*map(label_key, labels)] != [*map(label_key, again)]:
                raise ValueError(f"{where}: the second matrix must have the first one's labels.")
        return numbers(cells, 2, *shapes[0])
    if matrix is not None and not any(is_surely_pair(text) for _, text in cells):
        own = numbers(cells, *shapes[0])
        return make_symmetric(own) if matrix == "symmetric" else np.stack([own, -own])
    pairs = [split_pair(text) for _, text in cells]
    if not any(pairs):
        numbers(cells, -1)
        raise ValueError(
            f"{sheet.name} holds one {shapes[0][0]}x{shapes[0][1]} matrix. Say what it stands for "
            "with matrix='symmetric' or 'zero_sum' (--matrix on the command line), or write both "
            'payoffs in each cell, as in "3, 1".'
        )
    halves = []
    for (line, text), pair in zip(cells, pairs):
        if pair is None:
            raise ValueError(f"{sheet.name}, line {line}: {text!r} is not a pair of payoffs.")
        halves += [(line, half) for half in pair]
    return np.moveaxis(numbers(halves, *shapes[0], 2), -1, 0)
