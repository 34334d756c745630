"""Getting tidy tables out of text files, workbooks, Stata files and DataFrames."""

import io
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.headers import Naming
from gamelearn._utils.tables import (
    SEPARATORS,
    Line,
    Sheet,
    cell_text,
    check_closed,
    checked_size,
    is_workbook,
    read_text,
    split_lines,
    workbook_sheets,
)
from gamelearn._utils.tidy import Tidy, make_table
from gamelearn._utils.typing import Array, FilePath

if TYPE_CHECKING:
    import pandas as pd

_HEADER_LINES = 50  # a header is among the first so many that are filled
_HEAD_LINES = 200  # these decide the separator
_SAMPLE_LINES = 2000  # these decide how each column of a longer file is parsed
_FEW_VALUES = 200  # among those lines
_MAX_RECORDS_BYTES = 1_000_000_000  # a million rows, with a hundred columns
_BINARY_WORKBOOKS = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"  # how .xls and .xlsx files start


@dataclass(frozen=True)
class Source:
    """A sheet that may hold a tidy table. This kind has all its lines split into cells."""

    sheet: Sheet

    @property
    def head(self) -> list[Line]:
        """The lines that may be the header."""
        return self.sheet.lines[:_HEADER_LINES]

    def all_lines(self) -> list[Line]:
        """Return every filled line."""
        return self.sheet.lines

    def find_header(self, naming: Naming, *layouts: Collection[str]) -> Line | None:
        """Among the lines with all columns of some layout, return the one with the most names."""
        n_names = {}
        for place, line in enumerate(self.head):
            claims = naming.claims(line.cells)
            if any(claims.keys() >= set(layout) for layout in layouts):
                n_names[place] = len(claims)
        return self.head[max(n_names, key=lambda place: n_names[place])] if n_names else None

    def table_below(self, header: Line, exact: Collection[int] = ()) -> Tidy:
        """Return the table that one of the ``head`` lines is the header of.

        A long file's decimals may come as floats, except in the columns at the ``exact`` places.
        """
        lines = [line for line in self.all_lines() if line.number > header.number]
        return table_of_lines(self.sheet, header, lines)

    def named_table(self, header: Line, naming: Naming) -> Tidy:
        """Return that table, with its known columns identified."""
        known = [place for places in naming.claims(header.cells).values() for place in places]
        return self.table_below(header, exact=known).named(naming)


@dataclass(frozen=True)
class TextSource(Source):
    """A text file. Only its first lines are split here; pandas parses the rest."""

    text: str

    def all_lines(self) -> list[Line]:
        return list(split_lines(self.text, self.sheet.separator, self.sheet.name))

    def table_below(self, header: Line, exact: Collection[int] = ()) -> Tidy:
        import pandas as pd

        width = max(len(line.cells) for line in self.head if line.number >= header.number)
        first_line = "x" + self.sheet.separator * (width - 1)  # it sets pandas' width
        body = "\n".join([first_line, *self.text.split("\n", header.number)[header.number :]])
        data = body.encode()
        n_lines = np.count_nonzero(np.frombuffer(data, dtype=np.uint8) == ord("\n")) - 1
        if width * n_lines > 2 * len(body):  # nearly all cells would be padding
            return super().table_below(header)
        try:
            columns = _parse_columns(data, self.sheet.separator, width, exact)
        except pd.errors.ParserError:  # a longer line, or an open quote, which pandas cannot place
            return super().table_below(header)

        headers = header.cells + [""] * (width - len(header.cells))
        line_of = header.number + 1 + np.arange(n_lines)
        if len(columns[0]) < n_lines:
            line_of = self._first_lines(columns, body.split("\n")[1:], header.number + 1)
        named = [Column.from_parsed(name, cells) for name, cells in zip(headers, columns)]
        for column in named[len(header.cells) :]:
            is_empty = column.is_empty()
            if not is_empty.all():
                raise _too_many_cells(self.sheet, line_of[is_empty.argmin()])
        return make_table(self.sheet, line_of, named)

    def _first_lines(self, columns: "list[pd.Series]", lines: list[str], first: int) -> Array:
        """Return the line that each record starts on, and check the quotes that span lines."""
        n_lines = np.ones(len(columns[0]), dtype=np.int64)
        for cells in columns:
            if cells.dtype.kind == "O":
                n_lines += cells.str.count("\n").to_numpy(dtype=np.int64)
        starts = np.cumsum(n_lines) - n_lines
        for start, length in zip(starts[n_lines > 1], n_lines[n_lines > 1]):
            record = [f"{line}\n" for line in lines[start : start + length]]
            check_closed(record, self.sheet.separator, self.sheet.name, first + start)
        return first + starts


def _parse_columns(
    data: bytes, separator: str, width: int, exact: Collection[int]
) -> "list[pd.Series]":
    """Parse the lines below the first as text, but for a long file's columns of many numbers."""
    import pandas as pd

    def parse(**options: object) -> "pd.DataFrame":
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(data),
                sep=separator,
                names=range(width),
                header=0,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                **options,
            )
        if not isinstance(cells.index, pd.RangeIndex):  # what pandas makes of a longer first line
            raise pd.errors.ParserError
        return cells

    sample = parse(dtype=object, nrows=_SAMPLE_LINES)
    if len(sample) < _SAMPLE_LINES:
        return [cells for _, cells in sample.items()]
    texts = {}
    for place, cells in sample.items():
        column = Column.from_parsed("", cells)
        if len(column.values) <= _FEW_VALUES:
            texts[place] = "category"
        elif not column.as_typed().is_numeric:
            texts[place] = "object"
    numbers = [place for place in range(width) if place not in texts]
    table = parse(
        dtype=texts,
        na_values={place: ["", "NA", "NaN", "."] for place in numbers},
        decimal="," if separator == ";" else ".",
    )
    kinds = {place: "i" if place in exact else "if" for place in numbers}
    if misread := [place for place in numbers if table[place].dtype.kind not in kinds[place]]:
        table[misread] = parse(dtype=object, usecols=misread)
    return [cells for _, cells in table.items()]


@dataclass(frozen=True)
class FrameSource(Source):
    """A DataFrame. Its only line of text is its header."""

    frame: "pd.DataFrame"
    unlabelled: "pd.DataFrame | None" = None  # the same, without Stata's value labels

    def table_below(self, header: Line, exact: Collection[int] = ()) -> Tidy:
        columns = []
        for place, name in enumerate(header.cells):
            column = Column.from_series(name, self.frame.iloc[:, place])
            if self.unlabelled is not None and column.values.dtype == "category":
                numbers = Column.from_series(name, self.unlabelled.iloc[:, place])
                column = replace(column.trimmed(), unlabelled=numbers)
            columns.append(column)
        return make_table(self.sheet, header.number + 1 + np.arange(len(self.frame)), columns)


def frame_source(frame: "pd.DataFrame") -> Source:
    """Open a DataFrame. Its lines are numbered as they would be in a CSV file."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(level=levels)
    header = Line(1, [cell_text(name) for name in frame.columns])
    return FrameSource(Sheet("the DataFrame", [header] if any(header.cells) else []), frame)


def file_sources(path: FilePath, merit: Callable[[list[str]], int]) -> Sequence[Source]:
    """Open a file. Text is split by the separator that gives the header of most ``merit``."""
    suffix = Path(path).suffix.lower()
    if suffix == ".dta":
        return [_stata_source(path)]
    is_text_called_xls = suffix == ".xls" and not is_binary_workbook(path)  # as z-Tree's are
    if not is_text_called_xls and is_workbook(path):
        return [Source(sheet) for sheet in workbook_sheets(path)]
    return [_text_source(path, merit)]


def _text_source(path: FilePath, merit: Callable[[list[str]], int]) -> Source:
    text = read_text(path, _MAX_RECORDS_BYTES)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.endswith("\n"):
        text += "\n"
    head = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
    separator = max(SEPARATORS, key=lambda separator: _merit_of(separator, head, merit))

    def first_lines(text: str) -> list[Line]:
        return list(islice(split_lines(text, separator, str(path)), _HEADER_LINES))

    try:
        lines = first_lines("\n".join(head))
    except ValueError:  # the head may end within quotes
        lines = first_lines(text)
    return TextSource(Sheet(str(path), lines, separator), text)


def is_binary_workbook(path: FilePath) -> bool:
    """Say whether a file starts as Excel's own formats do."""
    with Path(path).open("rb") as file:
        return file.read(4) in _BINARY_WORKBOOKS


def find_tables(sheets: list[Sheet], naming: Naming, required: Collection[str]) -> Iterator[Tidy]:
    """Yield the table of each sheet that has a header with the ``required`` columns."""
    for source in map(Source, sheets):
        if header := source.find_header(naming, required):
            yield source.named_table(header, naming)


def header_merit(lines: list[Line], names: Collection[str]) -> int:
    """Count the ``names`` in the line that is most like a header."""
    return max((len(Naming(names).claims(line.cells)) for line in lines[:_HEADER_LINES]), default=0)


def table_of_lines(sheet: Sheet, header: Line, lines: list[Line]) -> Tidy:
    """Make a table of lines that are split into cells."""
    for number, cells in lines:
        if any(cells[len(header.cells) :]):
            raise _too_many_cells(sheet, number)
    longest = max((len(line.cells) for line in lines), default=0)
    columns = []
    for place, name in enumerate(header.cells):
        if name or place < longest:
            texts = [cells[place] if place < len(cells) else "" for _, cells in lines]
            columns.append(Column.from_text(name, texts))
    return make_table(sheet, np.array([line.number for line in lines]), columns)


def _merit_of(
    separator: str, head: list[str], merit: Callable[[list[str]], int]
) -> tuple[int, float]:
    """Rank a separator by the best header that it gives, and then by the usual number of cells."""
    lines = [line.replace('"', "").split(separator) for line in head if line.strip()] or [[]]
    best = max(merit([cell.strip() for cell in cells]) for cells in lines[:_HEADER_LINES])
    return best, median(map(len, lines))


def _stata_source(path: FilePath) -> Source:
    """Open a Stata file. Its lines are numbered as Stata numbers observations."""
    import pandas as pd

    checked_size(path, _MAX_RECORDS_BYTES)
    try:
        unlabelled = pd.read_stata(path, convert_categoricals=False)
        with pd.read_stata(path, iterator=True, order_categoricals=False) as reader:
            for labels in reader.value_labels().values():
                _pad_repeated(labels)
            frame = reader.read()
    except MemoryError:
        raise
    except Exception as error:  # pandas has no one error type for a damaged file
        raise ValueError(f"{path} cannot be read as a Stata file: {error}") from None
    return FrameSource(Sheet(str(path), [Line(0, list(frame.columns))]), frame, unlabelled)


def _pad_repeated(labels: dict[int, str]) -> None:
    """Add spaces to a label that stands for a second number, which pandas would refuse."""
    seen: set[str] = set()
    for number in labels:
        while labels[number] in seen:
            labels[number] += " "
        seen.add(labels[number])


def _too_many_cells(sheet: Sheet, number: int) -> ValueError:
    return ValueError(
        f"{sheet.name}, line {number} has more cells than the header. "
        "Put quotes around a cell that holds the separator."
    )
