"""Tidy tables: a header that names the columns, then one record a line."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from gamelearn._utils.numbers import parse_numbers
from gamelearn._utils.tables import Line, Sheet, cell_text, read_sheets

_HEADER_LINES = 50
_SYNONYMS = {
    "column": "col",
    "column_payoff": "col_payoff",
    "column_action": "col_action",
    "payoff_row": "row_payoff",
    "payoff_col": "col_payoff",
    "choice": "action",
    "counts": "count",
    "n_choices": "count",
    "game_id": "game",
    "subject_id": "subject",
    "participant_id": "subject",
    "role": "player",
    "round": "period",
    "participant": "subject",
}


@dataclass(frozen=True)
class Tidy:
    """The records of a sheet, as columns of text."""

    sheet: Sheet
    numbers: list[int]  # of the lines
    columns: Mapping[str, list[str]]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def where(self, record: int) -> str:
        """Name the place of a record, for an error message."""
        return f"{self.sheet.name}, line {self.numbers[record]}"

    def labels(self, name: str, default: str = "") -> list[str]:
        """Return a column with no empty cell, or ``default`` throughout if it is absent."""
        cells = self.columns.get(name, [default] * len(self.numbers))
        if name in self and "" in cells:
            raise ValueError(
                f"{self.where(cells.index(''))}: the {name} is missing. Fill it in on every line, "
                "with no merged cells, or delete the line."
            )
        return cells

    def values(self, name: str) -> list[Fraction]:
        """Return a column of numbers."""
        return parse_numbers(list(zip(self.numbers, self.columns[name])), self.sheet, name)

    def counts(self, name: str) -> list[int]:
        """Return a column of counts."""
        cells = list(zip(self.numbers, self.columns[name]))
        values = parse_numbers(cells, self.sheet, name, are_whole=True)
        for record, value in enumerate(values):
            if value < 0 or value.denominator > 1 or value > 10**12:
                problem = "is negative" if value < 0 else "is not a whole number of choices"
                advice = " For shares, multiply by the number of subjects." * (0 < value < 100)
                text = self.columns[name][record]
                raise ValueError(f"{self.where(record)}: the {name} {text} {problem}.{advice}")
        return [int(value) for value in values]


def column_name(cell: str) -> str:
    """Return the standard spelling of a header cell."""
    name = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cell).lower()).strip("_")
    return _SYNONYMS.get(name, name)


def header_names(line: Line) -> list[str]:
    """Return the standard names of a header's columns."""
    names = [*map(column_name, line.cells)]
    if "row_payoff" in names and not {"row", "col", "period"} & set(names):
        return [name.removesuffix("_action") for name in names]
    return names


def load_sheets(source: Any, names: Collection[str]) -> list[Sheet]:
    """Return the sheets of a file or DataFrame whose headers draw on ``names``."""
    if not hasattr(source, "columns"):
        return read_sheets(source, lambda lines: header_merit(lines, names))
    if any(source.index.names):
        source = source.reset_index(drop=bool(set(source.index.names) & set(source.columns)))
    cells = source.astype(object).where(source.notna(), None)
    rows = enumerate([source.columns, *cells.itertuples(index=False)], start=1)
    lines = (Line(number, [*map(cell_text, row)]) for number, row in rows)
    narrow = (column_name(str(name)) for name, kind in source.dtypes.items() if kind == "float32")
    filled = [line for line in lines if any(line.cells)]
    return [Sheet("the DataFrame", filled, narrow_columns=frozenset(narrow))]


def header_merit(lines: list[Line], names: Collection[str]) -> int:
    """Count the ``names`` in the line that is most like a header."""
    heads = (set(header_names(line)) for line in lines[:_HEADER_LINES])
    return max((len(head.intersection(names)) for head in heads), default=0)


def find_tables(sheets: list[Sheet], required: Collection[str]) -> Iterator[Tidy]:
    """Yield the table of each sheet that has a header with the ``required`` columns."""
    for sheet in sheets:
        for at, header in enumerate(sheet.lines[:_HEADER_LINES]):
            names = header_names(header)
            if set(required) <= set(names):
                yield _table(sheet, header, sheet.lines[at + 1 :])
                break


def _table(sheet: Sheet, header: Line, lines: list[Line]) -> Tidy:
    names = header_names(header)
    if repeated := [name for name in names if name and names.count(name) > 1]:
        both = " and ".join(repr(c) for c, name in zip(header.cells, names) if name == repeated[0])
        raise ValueError(f"{sheet.name}: {both} are both read as {repeated[0]!r}; rename one.")
    first = next(place for place, name in enumerate(names) if name)
    records = []
    for number, cells in lines:
        cells = cells + [""] * (len(names) - len(cells))
        if cells[0].startswith("#") and not any(cells[1:]):
            continue
        if cells[first] == header.cells[first] and header_names(Line(number, cells)) == names:
            continue  # tables pasted under each other repeat their header
        if any(cells[len(names) :]):
            raise ValueError(
                f"{sheet.name}, line {number} has more cells than the header. "
                "Put quotes around a cell that holds the separator."
            )
        records.append(Line(number, cells))
    if not records:
        raise ValueError(f"{sheet.name} has a header and no data.")
    columns = {name: [cells[at] for _, cells in records] for at, name in enumerate(names) if name}
    return Tidy(sheet, [number for number, _ in records], columns)
