"""Getting tidy tables out of text files, workbooks, Stata files and DataFrames.

Reading one game needs only the headers, so pandas is imported when a table is made.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.headers import Naming
from gamelearn._utils.tables import (
    SEPARATORS,
    Line,
    Sheet,
    cell_text,
    checked_size,
    is_workbook,
    read_text,
    split_lines,
    workbook_sheets,
)
from gamelearn._utils.typing import FilePath

if TYPE_CHECKING:
    import pandas as pd

    from gamelearn._utils.tidy import Tidy

_HEADER_LINES = 50  # a header is among the first so many that are filled
_HEAD_LINES = 200  # these decide the separator
_MAX_BYTES = 1_000_000_000  # a million rows, with a hundred columns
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
        claims = {line.number: naming.claims(line.cells).keys() for line in self.head}
        headers = [
            line
            for line in self.head
            if any(claims[line.number] >= set(layout) for layout in layouts)
        ]
        return max(headers, key=lambda line: len(claims[line.number]), default=None)

    def table_below(self, header: Line, naming: Naming) -> "Tidy":
        """Return the table below one of the ``head`` lines. Its columns are not yet ``named``."""
        lines = [line for line in self.all_lines() if line.number > header.number]
        return table_of_lines(self.sheet, header.cells, lines)


@dataclass(frozen=True)
class TextSource(Source):
    """A text file. Only its first lines are split here; pandas parses the rest."""

    text: str

    def all_lines(self) -> list[Line]:
        return list(split_lines(self.text, self.sheet.separator, self.sheet.name))

    def table_below(self, header: Line, naming: Naming) -> "Tidy":
        from gamelearn._utils.long_text import parse_long_text

        known = [place for places in naming.claims(header.cells).values() for place in places]
        table = parse_long_text(self.sheet, self.text, header, known)
        return super().table_below(header, naming) if table is None else table


@dataclass(frozen=True)
class FrameSource(Source):
    """A DataFrame. Its only line of text is its header."""

    frame: "pd.DataFrame"
    unlabelled: "pd.DataFrame | None" = None  # the same, without Stata's value labels

    def table_below(self, header: Line, naming: Naming) -> "Tidy":
        from gamelearn._utils.tidy import make_table

        cells = self.frame.copy(deep=False)
        if self.unlabelled is not None:
            claims = naming.claims(header.cells)
            names = {place: name for name, places in claims.items() for place in places}
            for place in np.flatnonzero(cells.dtypes == "category").tolist():
                labels, numbers = cells.iloc[:, place], self.unlabelled.iloc[:, place]
                better = _labels_or_numbers(labels, numbers, names.get(place, ""), naming)
                cells.isetitem(place, better)
        line_of = header.number + 1 + np.arange(len(cells))
        return replace(make_table(self.sheet, line_of, header.cells, cells), is_text=False)


def _labels_or_numbers(
    labels: "pd.Series", numbers: "pd.Series", name: str, naming: Naming
) -> "pd.Series":
    """Take Stata's value labels for a column, unless the numbers behind them serve it better."""
    from gamelearn._utils.cells import as_plain, keys_of, respelled

    keys, number_keys = keys_of(labels) - {""}, keys_of(numbers) - {""}
    if name in naming.vocabulary:
        words = set(naming.vocabulary[name])
        are_numbers_better = keys.isdisjoint(words) or (number_keys <= words and not keys <= words)
    else:  # two sessions or treatments may share a label
        are_numbers_better = name != "" and len(keys) < len(number_keys)
    return numbers if are_numbers_better else as_plain(respelled(labels, str))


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

    text = read_text(path, _MAX_BYTES)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
    separator = max(SEPARATORS, key=lambda separator: _merit_of(separator, head, merit))

    def first_lines(text: str) -> list[Line]:
        return list(islice(split_lines(text, separator, str(path)), _HEADER_LINES))

    try:
        lines = first_lines("\n".join(head))
    except ValueError:  # the head may end within quotes
        lines = first_lines(text)
    return [TextSource(Sheet(str(path), lines, separator), text)]


def is_binary_workbook(path: FilePath) -> bool:
    """Say whether a file starts as Excel's own formats do."""
    with Path(path).open("rb") as file:
        return file.read(4) in _BINARY_WORKBOOKS


def header_merit(lines: list[Line], names: Collection[str]) -> int:
    """Count the ``names`` in the line that is most like a header."""
    return max((len(Naming(names).claims(line.cells)) for line in lines[:_HEADER_LINES]), default=0)


def table_of_lines(sheet: Sheet, headers: list[str], lines: list[Line]) -> "Tidy":
    """Make a table of lines that are split into cells."""
    import pandas as pd

    from gamelearn._utils.tidy import make_table

    for number, cells in lines:
        if any(cells[len(headers) :]):
            raise ValueError(
                f"{sheet.name}, line {number} has more cells than the header. "
                "Put quotes around a cell that holds the separator."
            )
    width = len(headers)
    rows = [[*line.cells[:width], *[None] * (width - len(line.cells))] for line in lines]
    line_of = np.array([line.number for line in lines], dtype=int)
    frame = pd.DataFrame(rows, columns=range(width), dtype=object)
    return make_table(sheet, line_of, headers, frame)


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

    checked_size(path, _MAX_BYTES)
    try:
        unlabelled = pd.read_stata(path, convert_categoricals=False)
        with pd.read_stata(path, iterator=True, order_categoricals=False) as reader:
            for labels in reader.value_labels().values():
                # pandas refuses a label that stands for two numbers, so spaces tell those apart.
                n_seen: Counter[str] = Counter()
                for number, label in labels.items():
                    labels[number] += " " * n_seen[label]
                    n_seen[label] += 1
            frame = reader.read()
    except MemoryError:
        raise
    except Exception as error:  # pandas has no one error type for a damaged file
        raise ValueError(f"{path} cannot be read as a Stata file: {error}") from None
    return FrameSource(Sheet(str(path), [Line(0, list(frame.columns))]), frame, unlabelled)
