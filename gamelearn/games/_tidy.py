"""Games from a tidy table with one cell of a payoff table on each line."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.labels import label_key
from gamelearn._utils.numbers import parse_number
from gamelearn._utils.typing import Array
from gamelearn.games._cells import as_payoffs
from gamelearn.games._game import Game

if TYPE_CHECKING:
    from gamelearn._utils.tidy import Tidy

NUMBER_COLUMNS = "row_payoff", "col_payoff"
PAYOFF_COLUMNS = "row", "col", *NUMBER_COLUMNS
PAYOFF_TABLE = "study", "game", *PAYOFF_COLUMNS


def games_from_tidy(table: "Tidy") -> dict[tuple[str, str], Game]:
    """Return the games by study and game. A game's title is its name, its description its study."""
    rows, cols = table.texts("row"), table.texts("col")
    players = [_payoffs(table, column) for column in NUMBER_COLUMNS]
    studies, names = table.texts("study"), table.texts("game")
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
        matrices = [payoffs_of(in_order) for payoffs_of in players]
        games[key] = Game(
            [matrix.reshape(len(row_labels), -1) for matrix in matrices],
            row_labels=list(row_labels.values()),
            col_labels=list(col_labels.values()),
            title=name,
            description=studies[records[0]],
        )
    return games


def _row_by_row(
    table: "Tidy",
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


def _payoffs(table: "Tidy", column: str) -> Callable[[list[int]], Array]:
    """Return the function that gives a player's payoffs in some records, in their number type."""
    codes, numbers = table.numbers(column)
    texts = table.texts(column)

    def of_records(records: list[int]) -> Array:
        if str(table[column].dtype).lower() == "float32":
            return numbers[codes[records]].astype(np.float32)
        return as_payoffs(numbers[codes[records]].tolist(), [texts[record] for record in records])

    return of_records


def _in_order(labels: Iterable[str]) -> dict[str, str]:
    """Map keys to labels: numbers in ascending order, and other labels as they first appear."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        found.setdefault(label_key(label), label)
    numbers = {key: parse_number(key) for key in found}
    if None in numbers.values():
        return found
    return {key: found[key] for key in sorted(found, key=lambda key: numbers[key] or 0)}
