"""Reading tables as people save them, and writing tables that spreadsheets leave alone."""

import csv
import io
import math
import re
from collections.abc import Iterator
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gamelearn._utils.files import write_text
from gamelearn._utils.typing import FilePath
from gamelearn._utils.workbook import read_workbook

if TYPE_CHECKING:
    import pandas as pd

MAX_FILE_BYTES = 200_000_000
SEPARATORS = "\t;,|"
# A cell between spaces: in quotes, in brackets, or a word, which may go on as in "3, 1".
_WORD = re.compile(r'"[^"]*"|\([^()]*\)(?!\S)|\[[^][]*\](?!\S)|(?:[,;] (?=\S)|\S)+')
_PHRASE = re.compile(r"\S+(?: \S+)*")


class Line(NamedTuple):
    """The trimmed cells of a line that is not empty, with its number from 1."""

    number: int
    cells: list[str]


class Sheet(NamedTuple):
    """A table of text."""

    name: str
    lines: list[Line]
    separator: str = ""  # a space stands for any run of them, and nothing for a workbook
    title: str = ""  # of a workbook's sheet

    @property
    def is_spaced(self) -> bool:
        return self.separator == " "


def read_text(path: FilePath, max_bytes: int | None = None) -> str:
    """Return the text of a file."""
    from bs4 import UnicodeDammit

    limit = max_bytes or MAX_FILE_BYTES
    with Path(path).open("rb") as file:
        data = file.read(checked_size(path, limit) or limit + 1)  # a pipe has no size
    if len(data) > limit:
        raise ValueError(f"{path} has more than the limit of {limit / 1e6:,g} MB.")
    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise ValueError(f"{path} is not a text file; save it as UTF-8.")
    return text


def is_workbook(path: FilePath) -> bool:
    """Say whether a file is a workbook rather than text, and refuse kinds that cannot be read."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv.")
    return suffix in (".xlsx", ".xlsm")


def workbook_sheets(path: FilePath) -> list[Sheet]:
    """Return the filled sheets of a workbook."""
    checked_size(path, MAX_FILE_BYTES)
    sheets = []
    for title, rows in read_workbook(path).items():
        lines = [Line(number, list(map(cell_text, values))) for number, values in rows.items()]
        filled = [line for line in lines if any(line.cells)]
        if filled:
            sheets.append(Sheet(f"{path}, sheet {title!r}", filled, title=title))
    return sheets


def split_text(text: str, separator: str, name: str) -> Sheet:
    """Split text into cells at one of ``SEPARATORS``."""
    return Sheet(name, list(split_lines(text, separator, name)), separator)


def split_at_spaces(text: str, name: str, *, only_wide: bool = False) -> Sheet:
    """Split text into cells at spaces or, with ``only_wide``, at two or more.

    A line starts with an empty cell for each space that it is indented by.
    """
    cell_pattern = _PHRASE if only_wide else _WORD
    lines = []
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        cells = cell_pattern.findall(line)
        if any(cell.startswith('"') and cell.count('"') == 1 for cell in cells):
            raise _open_quote(name, number)
        cells = [cell.strip('" ') for cell in cells]
        if any(cells):
            indent = len(line) - len(line.lstrip())
            lines.append(Line(number, [""] * indent + cells))
    return Sheet(name, lines, " ")


def cell_text(value: object) -> str:
    """Return a cell of a workbook or DataFrame as text; a missing value is empty."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value).strip()


def format_pvalue(pvalue: float) -> str:
    """Write a p-value to three decimals, or as below the smallest of those."""
    return f"{pvalue:.3f}" if pvalue >= 0.001 else "<0.001"


def format_cell(value: Any) -> str:
    """Write a cell for people to read; a missing value is a dash."""
    if value is None or value != value:  # NaN and NaT differ from themselves
        return "-"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        number = float(value)
        return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:z.3f}"
    return str(value)


def write_csv(frame: "pd.DataFrame", path: FilePath) -> None:
    """Write a DataFrame atomically. Text that a spreadsheet would run gets a leading apostrophe."""

    def as_text(value: object) -> object:
        is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        return f"'{value}" if is_formula else value

    frame = frame.rename(columns=as_text)
    texts = {name: frame[name].map(as_text) for name in frame.select_dtypes(exclude="number")}
    write_text(path, frame.assign(**texts).to_csv(index=False, lineterminator="\n"))


def checked_size(path: FilePath, limit: int) -> int:
    """Return the size of a file, and refuse one that is past a limit."""
    size = Path(path).stat().st_size
    if size > limit:
        raise ValueError(f"{path} has {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,g} MB.")
    return size


def split_lines(text: str, separator: str, name: str) -> Iterator[Line]:
    """Yield the filled lines of some text, split at one of ``SEPARATORS``."""
    # With two more line ends, a quote that is left open always spans several lines.
    source = io.StringIO(text + "\n\n", newline="").readlines()
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    start = 0  # the lines before the record that is being read
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                check_closed(source[start : reader.line_num], separator, name, start + 1)
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed):
                yield Line(reader.line_num, trimmed)
            start = reader.line_num
    except csv.Error as error:
        if reader.line_num > start + 1:  # the open quote has swallowed more than a cell holds
            raise _open_quote(name, start + 1) from None
        raise ValueError(f"{name}, line {start + 1} is not part of a table: {error}.") from None


def check_closed(lines: list[str], separator: str, name: str, number: int) -> None:
    """Refuse a record of several lines whose quote runs to the end, or into another stray one."""
    record = [re.sub(r'" +', '"', line) for line in lines]
    try:
        next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise _open_quote(name, number) from None


def _open_quote(name: str, number: int) -> ValueError:
    return ValueError(
        f"{name}, line {number} has a quote that is never closed. Close or delete it."
    )
