"""Tidy tables: a header that names the columns, then one record a line."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.headers import Naming
from gamelearn._utils.numbers import parse_numbers
from gamelearn._utils.tables import Sheet
from gamelearn._utils.typing import Array


@dataclass(frozen=True, eq=False)
class Tidy:
    """Records, as columns. ``known`` columns go by our names, and ``others`` by their headers."""

    sheets: Sequence[Sheet]  # that the records come from
    sheet_of: Array
    line_of: Array
    others: Mapping[str, Column]
    known: Mapping[str, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.line_of)

    def __contains__(self, name: str) -> bool:
        return name in self.known

    def __getitem__(self, name: str) -> Column:
        return self.known[name]

    @property
    def name(self) -> str:
        """Name the table, for an error message."""
        first, *more = dict.fromkeys(sheet.name for sheet in self.sheets)
        return f"{first} (with {len(more)} more)" if more else first

    @property
    def headers(self) -> list[str]:
        """The user's names for all columns."""
        columns = [*self.known.values(), *self.others.values()]
        return list(dict.fromkeys(column.header for column in columns))

    def where(self, record: int) -> str:
        """Name the place of a record, for an error message."""
        return f"{self.sheets[self.sheet_of[record]].name}, line {self.line_of[record]}"

    def take(self, records: Array) -> Self:
        """Keep the records that a mask or indices pick."""
        if records.dtype == bool and records.all():
            return self
        return replace(
            self,
            sheet_of=self.sheet_of[records],
            line_of=self.line_of[records],
            others={header: column.take(records) for header, column in self.others.items()},
            known={name: column.take(records) for name, column in self.known.items()},
        )

    def assign(self, **known: Column) -> Self:
        """Add known columns, or replace them."""
        return replace(self, known={**self.known, **known})

    def identify(self, **headers: str) -> Self:
        """Give our names to some of the other columns."""
        known = {name: self.others[header] for name, header in headers.items()}
        return self.without(headers.values()).assign(**known)

    def set_aside(self, name: str, header: str) -> Self:
        """Put a known column among the others."""
        known = {kept: column for kept, column in self.known.items() if kept != name}
        others = {**self.others, unused_name(header, self.others): self.known[name]}
        return replace(self, known=known, others=others)

    def without(self, headers: Collection[str]) -> Self:
        """Drop some of the other columns."""
        kept = {header: column for header, column in self.others.items() if header not in headers}
        return replace(self, others=kept)

    def named(self, naming: Naming) -> Self:
        """Identify the columns that have our names, or that the user has mapped to them."""
        keys = list(self.others)
        headers = [column.header for column in self.others.values()]
        claims = naming.claims(headers)
        for name, places in claims.items():
            if len(places) > 1:
                first, second = (headers[place] for place in places[:2])
                raise ValueError(
                    f"{self.name}: {first!r} and {second!r} are both read as {name!r}; rename one, "
                    f"or say which it is, as in columns={{{name!r}: {first!r}}}."
                )
        in_order = sorted(claims, key=lambda name: claims[name])
        return self.identify(**{name: keys[claims[name][0]] for name in in_order})

    def check_filled(self, name: str) -> None:
        """Refuse a known column that has an empty cell."""
        if name not in self:
            return
        is_empty = self[name].is_empty()
        if is_empty.any():
            raise ValueError(
                f"{self.where(int(is_empty.argmax()))}: the {name} is missing. Fill it in on every "
                "line, with no merged cells, or delete the line."
            )

    def labels(self, name: str) -> list[str]:
        """Return the cells of a column, which must all be filled. An absent one gives blanks."""
        self.check_filled(name)
        return self[name].cells() if name in self else [""] * len(self)

    def numbers(self, name: str, *, are_counts: bool = False) -> list[Fraction]:
        """Return the number that each of a column's distinct values stands for."""
        column = self[name]
        numbers = [Fraction(0)] * len(column.values)
        for place, sheet in enumerate(self.sheets):
            records = np.flatnonzero(self.sheet_of == place)
            _, firsts = np.unique(column.codes[records], return_index=True)
            records = records[np.sort(firsts)]
            cells = [
                (int(self.line_of[record]), column.text(record)) for record in records.tolist()
            ]
            parsed = parse_numbers(cells, sheet, name, are_counts=are_counts)
            for code, number in zip(column.codes[records], parsed):
                numbers[code] = number
        return numbers


def make_table(sheet: Sheet, line_of: Array, columns: Iterable[Column]) -> Tidy:
    """Collect the columns below a header, without empty lines, comments and repeated headers."""
    columns = list(columns)
    is_record = ~(_is_comment_or_empty(columns) | _is_header(columns))
    if not is_record.any():
        raise ValueError(f"{sheet.name} has a header and no data.")
    if not is_record.all():
        columns = [column.take(is_record) for column in columns]
        line_of = line_of[is_record]

    others: dict[str, Column] = {}
    for place, column in enumerate(columns, start=1):
        if column.header:
            others[unused_name(column.header, others)] = column
        elif not column.is_empty().all() and not _numbers_the_lines(column):
            header = unused_name(f"unnamed_{place}", others)
            others[header] = replace(column, header=header)
    return Tidy([sheet], np.zeros(len(line_of), dtype=np.intp), line_of, others)


def stack_tables(tables: Sequence[Tidy]) -> Tidy:
    """Put tables under each other. A column that one of them lacks is empty there."""
    if len(tables) == 1:
        return tables[0]
    sheets = {sheet.name: sheet for table in tables for sheet in table.sheets}
    places = {name: place for place, name in enumerate(sheets)}
    sheet_of = [
        np.array([places[sheet.name] for sheet in table.sheets])[table.sheet_of] for table in tables
    ]
    lengths = [len(table) for table in tables]
    return Tidy(
        sheets=list(sheets.values()),
        sheet_of=np.concatenate(sheet_of),
        line_of=np.concatenate([table.line_of for table in tables]),
        others=_stack_columns([table.others for table in tables], lengths),
        known=_stack_columns([table.known for table in tables], lengths),
    )


def _stack_columns(tables: list[Mapping[str, Column]], lengths: list[int]) -> dict[str, Column]:
    headers = {key: column.header for table in tables for key, column in table.items()}
    stacked = {}
    for key, header in headers.items():
        columns = [
            table[key] if key in table else Column.constant(header, "", length)
            for table, length in zip(tables, lengths)
        ]
        stacked[key] = Column.stack(columns)
    return stacked


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return a name, with a number after it if it is taken."""
    unused = name
    number = 1
    while unused in taken:
        number += 1
        unused = f"{name}_{number}"
    return unused


def _is_comment_or_empty(columns: list[Column]) -> Array:
    first, *rest = columns
    is_skipped = np.ones(len(first.codes), dtype=bool)
    for column in rest:
        is_skipped &= column.is_empty()
        if not is_skipped.any():
            return is_skipped
    return is_skipped & first.mark(lambda text: not text or text.startswith("#"))


def _is_header(columns: list[Column]) -> Array:
    """Mark the headers that are repeated where tables were pasted under each other."""
    is_header = np.ones(len(columns[0].codes), dtype=bool)
    for column in columns:
        if column.header and is_header.any():
            if column.is_numeric:
                return np.zeros_like(is_header)
            spellings = {column.header, column.header.lower(), column.header.title()}
            spellings |= {column.header.upper(), f"\N{BYTE ORDER MARK}{column.header}"}
            is_header &= column.values.isin(spellings)[column.codes]
    return is_header


def _numbers_the_lines(column: Column) -> bool:
    """Say whether a column without a header is the index that pandas or R wrote."""
    return len(column.values) == len(column.codes) and column.integers is not None
