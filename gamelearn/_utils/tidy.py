"""Tidy tables: a header that names the columns, then one record a row."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Self

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_plain, as_typed, distinct, is_empty, joined, mark
from gamelearn._utils.headers import Naming
from gamelearn._utils.numbers import parse_numbers
from gamelearn._utils.tables import Sheet
from gamelearn._utils.typing import Array

_EMPTY_OR_COMMENT = re.compile(r"$|#")


@dataclass(frozen=True, eq=False)
class Tidy:
    """Records, as columns. The ``known`` ones go by our names, and keep their headers as theirs."""

    sheets: Sequence[Sheet]  # that the records come from
    sheet_of: Array
    line_of: Array
    others: pd.DataFrame
    known: Mapping[str, pd.Series] = field(default_factory=dict)
    is_text: bool = True  # as in a file of text; a DataFrame's columns have their types
    #: The rows' groups by some known columns, as far as they have been asked for.
    groupings: dict[tuple[str, ...], Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.line_of)

    def __contains__(self, name: str) -> bool:
        return name in self.known

    def __getitem__(self, name: str) -> pd.Series:
        return self.known[name]

    @property
    def name(self) -> str:
        """Name the table, for an error message."""
        first, *more = dict.fromkeys(sheet.name for sheet in self.sheets)
        return f"{first} (with {len(more)} more)" if more else first

    @property
    def headers(self) -> list[str]:
        """The user's names for all columns."""
        return list(dict.fromkeys([*(cells.name for cells in self.known.values()), *self.others]))

    def columns(self, names: Collection[str]) -> list[pd.Series]:
        """Return some of the known columns, and all the others."""
        known = [cells for name, cells in self.known.items() if name in names]
        return [*known, *(cells for _, cells in self.others.items())]

    def where(self, row: int) -> str:
        """Name the place of a row, for an error message."""
        return f"{self.sheets[self.sheet_of[row]].name}, line {self.line_of[row]}"

    def text(self, name: str, row: int) -> str:
        """Return one cell of a known column."""
        return distinct(self[name].iloc[[row]])[1][0]

    def take(self, rows: Array) -> Self:
        """Keep the rows that a mask or indices pick."""
        if rows.dtype == bool:
            return self if rows.all() else self.take(np.flatnonzero(rows))
        return replace(
            self,
            sheet_of=self.sheet_of[rows],
            line_of=self.line_of[rows],
            others=self.others.take(rows).reset_index(drop=True),
            known={
                name: pd.Series(cells.array.take(rows), name=cells.name)
                for name, cells in self.known.items()
            },
            groupings={},
        )

    def assign(self, **columns: pd.Series | None) -> Self:
        """Add or replace known columns, and drop those that are None."""
        known = {
            name: cells for name, cells in {**self.known, **columns}.items() if cells is not None
        }
        kept = {
            names: rows
            for names, rows in self.groupings.items()
            if columns.keys().isdisjoint(names)
        }
        return replace(self, known=known, groupings=kept)

    def identify(self, **headers: str) -> Self:
        """Give our names to some of the other columns."""
        rest = replace(self, others=self.others.drop(columns=list(headers.values())))
        return rest.assign(**{name: self.others[header] for name, header in headers.items()})

    def set_aside(self, name: str, header: str = "") -> Self:
        """Put a known column among the others, under its own header or a new one."""
        header = unused_name(header or self[name].name, self.others)
        others = self.others.assign(**{header: as_plain(self[name])})
        return replace(self, others=others).assign(**{name: None})

    def named(self, naming: Naming) -> Self:
        """Identify the columns that have our names, or that the user has mapped to them.

        Several that the user has mapped to one name are joined, and kept as well.
        """
        single = {}
        several = {}
        for name, places in naming.claims(list(self.others)).items():
            first, *more = self.others.columns[places]
            if not more:
                single[name] = first
            elif name in naming.joinable and len(naming.mapped.get(name, ())) > 1:
                several[name] = joined([self.others[header] for header in (first, *more)])
            else:
                raise ValueError(
                    f"{self.name}: {first!r} and {more[0]!r} are both read as {name!r}; rename "
                    f"one, or say which it is, as in columns={{{name!r}: {first!r}}}."
                )
        return self.identify(**single).assign(**several)

    def check_filled(self, name: str, is_gap: Array) -> None:
        """Refuse a known column that has an empty cell."""
        if is_gap.any():
            raise ValueError(
                f"{self.where(int(is_gap.argmax()))}: the {name} is missing. Fill it in on every "
                "line, with no merged cells, or delete the line."
            )

    def texts(self, name: str) -> list[str]:
        """Return the cells of a column, which must all be filled. An absent one gives blanks."""
        if name not in self:
            return [""] * len(self)
        codes, texts = distinct(self[name])
        cells = np.array(texts, dtype=object)[codes]
        self.check_filled(name, cells == "")
        return cells.tolist()

    def numbers(self, name: str, *, are_counts: bool = False) -> tuple[Array, Array]:
        """Return each cell's place among a column's distinct numbers, and those as fractions."""
        codes, texts = distinct(self[name])
        firsts = np.unique(codes, return_index=True)[1]
        numbers = np.empty(len(texts), dtype=object)
        for place, sheet in enumerate(self.sheets):
            ours = np.flatnonzero(self.sheet_of[firsts] == place)
            cells = [(int(self.line_of[firsts[code]]), texts[code]) for code in ours]
            numbers[ours] = parse_numbers(cells, sheet, name, are_counts=are_counts)
        return codes, numbers


def make_table(sheet: Sheet, line_of: Array, headers: Sequence[str], cells: pd.DataFrame) -> Tidy:
    """Collect the cells below a header, without empty lines, comments and repeated headers."""
    cells = cells.reset_index(drop=True).set_axis(range(len(headers)), axis=1)
    table = Tidy([sheet], np.zeros(len(cells), dtype=np.intp), line_of, cells)
    table = table.take(~_mark_asides(headers, cells))
    if not len(table):
        raise ValueError(f"{sheet.name} has a header and no data.")
    kept: dict[str, pd.Series] = {}
    for place, column in table.others.items():
        if headers[place] or not _is_margin(column):
            header = headers[place] or f"unnamed_{place + 1}"
            while header in kept:  # it stays spelled alike, so a known name is refused twice
                header += "_"
            kept[header] = column
    return replace(table, others=pd.DataFrame(kept, table.others.index, copy=False))


def stack_tables(tables: Sequence[Tidy]) -> Tidy:
    """Put tables under each other. A column that one of them lacks is empty there."""
    if len(tables) == 1:
        return tables[0]
    starts = np.cumsum([0, *(len(table.sheets) for table in tables)])
    headers = {name: cells.name for table in tables for name, cells in table.known.items()}
    known = pd.concat(
        [pd.DataFrame(table.known, table.others.index) for table in tables], ignore_index=True
    )
    return Tidy(
        sheets=[sheet for table in tables for sheet in table.sheets],
        sheet_of=np.concatenate([table.sheet_of + start for table, start in zip(tables, starts)]),
        line_of=np.concatenate([table.line_of for table in tables]),
        others=pd.concat([table.others for table in tables], ignore_index=True),
        known={name: known[name].rename(header) for name, header in headers.items()},
        is_text=any(table.is_text for table in tables),
    )


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return a name, with a number after it if it is taken."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(unused for unused in chain([name], numbered) if unused not in taken)


def _mark_asides(headers: Sequence[str], cells: pd.DataFrame) -> Array:
    """Mark the empty rows, the comments, and the headers of tables that were pasted below."""
    is_blank = np.ones(len(cells), dtype=bool)
    is_header = np.ones(len(cells), dtype=bool)
    for place in reversed(range(len(headers))):
        header, column = headers[place], cells[place]
        if column.dtype.kind != "O":
            is_blank &= column.isna().to_numpy()
            is_header &= not header
            continue
        if is_blank.any():
            says_nothing = _EMPTY_OR_COMMENT.match if place == 0 else is_empty
            is_blank[is_blank] = mark(column[is_blank], says_nothing)
        if is_header.any() and header:
            spellings = {header, header.lower(), header.upper(), header.title()}
            spellings.add(f"\N{BYTE ORDER MARK}{header}")
            is_header &= column.isin(spellings).to_numpy()
    return is_blank | is_header


def _is_margin(column: pd.Series) -> bool:
    """Say whether a column without a header is empty, or the index that pandas or R wrote."""
    numbers = as_typed(column)
    return numbers.isna().all() or (numbers.dtype.kind == "i" and numbers.is_unique)
