"""Games from a tidy table with one cell of a payoff table on each line."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import product

import numpy as np

from gamelearn._utils.labels import label_key
from gamelearn._utils.numbers import parse_number
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.games._cells import as_payoffs
from gamelearn.games._game import Game

NUMBER_COLUMNS = "row_payoff", "col_payoff"
PAYOFF_COLUMNS = "row", "col", *NUMBER_COLUMNS
PAYOFF_TABLE = "study", "game", *PAYOFF_COLUMNS


def games_from_tidy(table: Tidy) -> dict[tuple[str, str], Game]:
    """Return the games by study and game. A game's title is its name, its description its study."""
    rows, cols = table.labels("row"), table.labels("col")
    payoffs = {column: table.numbers(column) for column in NUMBER_COLUMNS}
    studies, names = table.labels("study"), table.labels("game")
    records_of: dict[tuple[str, str], list[int]] = {}
    for record, (study, name) in enumerate(zip(studies, names)):
        records_of.setdefault((label_key(study), label_key(name)), []).append(record)

    games = {}
    for key, records in records_of.items():
        name = names[records[0]]
        row_labels = _in_order(rows[record] for record in records)
        col_labels = _in_order(cols[record] for record in records)
        if set(row_labels) == set(col_labels):
            col_labels = {action: col_labels[action] for action in row_labels}
        cell_of = {record: (rows[record], cols[record]) for record in records}
        in_order = _row_by_row(table, name, cell_of, row_labels, col_labels)
        matrices = [_player(table, column, payoffs[column], in_order) for column in NUMBER_COLUMNS]
        games[key] = Game(
            [matrix.reshape(len(row_labels), -1) for matrix in matrices],
            row_labels=list(row_labels.values()),
            col_labels=list(col_labels.values()),
            title=name,
            description=studies[records[0]],
        )
    return games


def _row_by_row(
    table: Tidy,
    name: str,
    cell_of: dict[int, tuple[str, str]],
    row_labels: dict[str, str],
    col_labels: dict[str, str],
) -> list[int]:
    """Order one game's records as its cells are. Each cell must have exactly one."""
    called = f"game {name!r}" if name else "the game"
    record_of: dict[tuple[str, str], int] = {}
    for record, (row, col) in cell_of.items():
        cell = label_key(row), label_key(col)
        if cell in record_of:
            raise ValueError(
                f"{table.where(record)} is a duplicate: {called} already has the cell in "
                f"row {row!r}, column {col!r}."
            )
        record_of[cell] = record
    for row, col in product(row_labels, col_labels):
        if (row, col) not in record_of:
            raise ValueError(
                f"{table.name}: {called} is missing the payoff cell in "
                f"row {row_labels[row]!r}, column {col_labels[col]!r}."
            )
    return [record_of[cell] for cell in product(row_labels, col_labels)]


def _player(table: Tidy, column: str, values: list[Fraction], records: list[int]) -> Array:
    """Return one player's payoffs in some records, in the number type that they came from."""
    codes = table[column].codes[records]
    numbers = [values[code] for code in codes]
    if table[column].is_float32:
        return np.array(numbers, dtype=np.float32)
    return as_payoffs(numbers, [table[column].texts[code] for code in codes])


def _in_order(labels: Iterable[str]) -> dict[str, str]:
    """Map keys to labels: numbers in ascending order, and other labels as they first appear."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        found.setdefault(label_key(label), label)
    numbers = {key: parse_number(key) for key in found}
    if None in numbers.values():
        return found
    return {key: found[key] for key in sorted(found, key=lambda key: numbers[key] or 0)}
