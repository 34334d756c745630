"""Payoff tables as people keep them in spreadsheets and text files."""

from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn._utils.headers import Naming
from gamelearn._utils.numbers import is_amount, parse_numbers
from gamelearn._utils.parsing import Source, header_merit
from gamelearn._utils.tables import Sheet, is_workbook, workbook_sheets
from gamelearn._utils.typing import Array, FilePath
from gamelearn.games._cells import as_payoffs, label_keys, split_pair
from gamelearn.games._doubts import (
    TIDY_ADVICE,
    check_no_totals,
    check_not_slashed_pairs,
    check_not_tidy,
    check_order_of_players,
    doubt_about_pairs,
    doubt_about_slashes,
)
from gamelearn.games._game import Game
from gamelearn.games._readings import Failure, Reading, find_readings
from gamelearn.games._shapes import shape_name
from gamelearn.games._splitting import as_columns, splittings
from gamelearn.games._tidy import NUMBER_COLUMNS, PAYOFF_COLUMNS, PAYOFF_TABLE, games_from_tidy

_MATRICES = "symmetric", "zero_sum"


def read_table(path: FilePath, *, matrix: str | None = None) -> Game:
    """Read one game from a payoff table in a text file or an Excel workbook.

    Three layouts are understood (see :ref:`payoff-tables`): a grid with both payoffs in each
    cell, one matrix for each player under each other, and a tidy table with the columns
    ``row, col, row_payoff, col_payoff``. Labels, players' names, a title and empty lines are
    optional. A table is refused unless exactly one reading accounts for all of its cells.

    Parameters
    ----------
    path : path-like
    matrix : {"symmetric", "zero_sum"}, optional
        What a table that holds the row player's payoffs alone stands for.

    Returns
    -------
    Game
    """
    return _read(splittings(path), matrix, str(path), Path(path).stem)


def read_tables(path: FilePath, *, matrix: str | None = None) -> list[Game]:
    """Read one game, or a workbook with a game on each sheet, which gives it its name."""
    sheets = workbook_sheets(path) if is_workbook(path) else []
    if len(sheets) < 2:
        return [read_table(path, matrix=matrix)]
    return [_read([[sheet]], matrix, sheet.name, sheet.title) for sheet in sheets]


def _read(ways: Iterable[list[Sheet]], matrix: str | None, name: str, title: str) -> Game:
    """Read a game from the first of some ways to split it into cells that gives any."""
    if matrix is not None:
        check_option(matrix, "matrix", _MATRICES)
    failures = []
    unread = []
    for sheets in ways:
        if game := _tidy_game(sheets):
            return game
        outcomes = [outcome for sheet in sheets for outcome in find_readings(sheet)]
        readings = [outcome for outcome in outcomes if isinstance(outcome, Reading)]
        if readings:
            return _one_game(readings, matrix, title)
        failures += [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        unread += sheets
    if doubt := doubt_about_slashes(unread):
        raise ValueError(doubt)
    if not failures:
        raise ValueError(f"{name} holds no payoffs: no cell is a number, or a pair of them.")
    closest = max(failures, key=attrgetter("n_payoffs", "n_lines_read"))
    raise ValueError(closest.message)


def _tidy_game(sheets: list[Sheet]) -> Game | None:
    """Return the game of a tidy table, and refuse a table that is tidy under other names."""
    sheets = [as_columns(sheet) if sheet.is_spaced else sheet for sheet in sheets]
    naming = Naming(PAYOFF_TABLE)
    for source in map(Source, sheets):
        if (header := source.find_header(naming, PAYOFF_COLUMNS)) is None:
            continue
        table = source.table_below(header, naming).named(naming)
        games = list(games_from_tidy(table).values())
        if len(games) > 1:
            raise ValueError(f"{table.name} holds {len(games):,} games; expected one.")
        return games[0]
    for sheet in sheets:
        n_tidy_names = header_merit(sheet.lines, PAYOFF_COLUMNS)
        if n_tidy_names > 1 and header_merit(sheet.lines, NUMBER_COLUMNS) > 0:
            raise ValueError(f"{sheet.name}: {TIDY_ADVICE}.")
        check_not_tidy(sheet)
    return None


def _one_game(readings: list[Reading], matrix: str | None, title: str) -> Game:
    """Return the game of the readings that pass over least, if they agree on it."""
    if matrix == "symmetric":
        readings = [reading for reading in readings if _is_square(reading)] or readings
    if matrix is not None and not all(reading.has_pairs for reading in readings):
        readings = [
            reading
            for reading in readings
            if not reading.has_pairs or _may_be_pairs(reading, matrix)
        ]
    least = min(reading.strain for reading in readings)
    readings = [reading for reading in readings if reading.strain == least]
    if matrix is None:
        readings = [reading for reading in readings if reading.has_both_players] or readings

    first, *others = readings
    game = _game(first, matrix, title)
    for other in others:
        if not np.array_equal(_game(other, matrix, title).fractions, game.fractions):
            raise ValueError(
                f"{first.sheet.name} can be read as {_describe(first)} or as {_describe(other)}. "
                "To settle it, label the rows and the columns and leave the corner cell empty, "
                'or write pairs as "(3, 1)" and decimals as 3.1.'
            )
    return game


def _may_be_pairs(reading: Reading, matrix: str) -> bool:
    """Say whether cells may be pairs although ``matrix`` announces one payoff in each."""
    are_decimals = all(is_amount(text) for _, text in reading.grids[0].cells)
    expects_decimal_commas = reading.sheet.separator in (";", "\t")
    return (are_decimals and not expects_decimal_commas) or _is_of_kind(reading, matrix)


def _game(reading: Reading, matrix: str | None, title: str) -> Game:
    _check_doubts(reading, matrix)
    payoffs = _payoffs(reading)
    row_labels = reading.grids[0].row_labels or reading.grids[-1].row_labels
    col_labels = reading.grids[0].col_labels or reading.grids[-1].col_labels
    if not reading.has_both_players:
        _check_one_matrix(reading, matrix)
        (row_payoffs,) = payoffs
        order = _like_rows(col_labels, row_labels)
        if matrix == "symmetric" and order:
            row_payoffs = row_payoffs[:, order]
            col_labels = row_labels
        payoffs = [row_payoffs, _implied_col_payoffs(row_payoffs, matrix)]
    return Game(payoffs, row_labels=row_labels, col_labels=col_labels, title=title)


def _check_doubts(reading: Reading, matrix: str | None) -> None:
    """Refuse a reading that accounts for all cells, but seems not to be what was meant."""
    check_no_totals(reading)
    if reading.has_pairs:
        _check_pairs(reading)
    elif reading.has_both_players:
        check_order_of_players(reading)
    else:
        check_not_slashed_pairs(reading)
    # Pairs say all there is to say, unless they are one line of a matrix, as in "[3, 0]".
    is_plain = reading.has_pairs and min(reading.grids[0].shape) > 1
    if reading.has_both_players and matrix and not is_plain and not _is_of_kind(reading, matrix):
        raise ValueError(
            f"{reading.sheet.name} seems to hold {_describe(reading)}, and their game is not "
            f"{matrix}. Leave out matrix= (--matrix) or, if it is one matrix, label its rows."
        )


def _payoffs(reading: Reading) -> list[Array]:
    """Return the matrix of each player that a reading has."""
    cells_by_player = [grid.cells for grid in reading.grids]
    if reading.has_pairs:
        pairs = [(line, split_pair(text) or []) for line, text in reading.grids[0].cells]
        cells_by_player = [[(line, pair[player]) for line, pair in pairs] for player in (0, 1)]
    # Read together, since one player's decimals show how the other's are meant.
    all_cells = [cell for cells in cells_by_player for cell in cells]
    all_numbers = parse_numbers(all_cells, reading.sheet, "payoff")
    matrices = []
    for player, cells in enumerate(cells_by_player):
        numbers = all_numbers[player * len(cells) : (player + 1) * len(cells)]
        texts = [text for _, text in cells]
        matrices.append(as_payoffs(numbers, texts).reshape(reading.grids[0].shape))
    return matrices


def _implied_col_payoffs(row_payoffs: Array, matrix: str | None) -> Array:
    """Return the column player's payoffs in the symmetric game, or else in the zero-sum one."""
    return row_payoffs.T if matrix == "symmetric" else -row_payoffs


def _like_rows(col_labels: list[str] | None, row_labels: list[str] | None) -> list[int]:
    """Return the columns in the order of the rows, if both name the same actions."""
    rows = label_keys(row_labels or [])
    cols = label_keys(col_labels or [])
    if sorted(rows) != sorted(set(cols)):
        return []
    return [cols.index(action) for action in rows]


def _is_square(reading: Reading) -> bool:
    n_rows, n_cols = reading.grids[0].shape
    return n_rows == n_cols


def _is_of_kind(reading: Reading, matrix: str) -> bool:
    row_payoffs, col_payoffs = _payoffs(reading)
    return np.array_equal(col_payoffs, _implied_col_payoffs(row_payoffs, matrix))


def _check_pairs(reading: Reading) -> None:
    """Refuse pairs that may be something else. A symmetric or zero-sum game is no accident."""
    doubt = doubt_about_pairs(reading)
    if doubt and not any(_is_of_kind(reading, matrix) for matrix in _MATRICES):
        line, text = reading.grids[0].cells[0]
        pair = ", ".join(split_pair(text) or [])
        raise ValueError(
            f"{reading.sheet.name}, line {line}: {text!r} is ambiguous. It may be {doubt}. If it "
            f"is a pair of payoffs, write {pair!r}."
        )


def _check_one_matrix(reading: Reading, matrix: str | None) -> None:
    found = f"{reading.sheet.name} holds {_describe(reading)}"
    if matrix is None:
        message = (
            f"{found}. Say what it stands for with matrix='symmetric' or 'zero_sum' (--matrix on "
            'the command line), or write both payoffs in each cell, as in "3, 1".'
        )
        if reading.grids[0].header is not None:
            message += f" If each line is one cell of a game, {TIDY_ADVICE}."
        raise ValueError(message)
    if matrix == "symmetric" and not _is_square(reading):
        raise ValueError(f"{found}, and a symmetric game needs a square matrix.")


def _describe(reading: Reading) -> str:
    grid = reading.grids[0]
    line, text = grid.cells[0]
    shape = shape_name(grid.shape)
    if reading.has_pairs:
        kind = f"{shape} pairs"
    elif reading.has_both_players:
        kind = f"two {shape} matrices"
    else:
        kind = f"one {shape} matrix"
    return f"{kind} (from {text!r} in line {line})"
