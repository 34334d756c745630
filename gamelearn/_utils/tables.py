"""Reading tables as people save them, and writing tables that spreadsheets leave alone."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from gamelearn._utils.files import write_text
from gamelearn._utils.typing import FilePath

MAX_FILE_BYTES = 200_000_000
_SEPARATORS = "\t;,|"
_NUMBER = re.compile(r"[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})(e[+-]?\d{1,3})?", re.I | re.A)
_RATIO = re.compile(r"[+-]?\d{1,400}/\d{1,400}", re.A)
_CURRENCY = re.compile(r"\s*[$€£¥]\s*")
_DECIMAL_COMMA = re.compile(r"[+\N{MINUS SIGN}-]?\d+,\d+(e[+-]?\d+)?", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Line(NamedTuple):
    """The trimmed cells of a line that is not empty, with its number from 1."""

    number: int
    cells: list[str]


class Sheet(NamedTuple):
    """A table of text."""

    name: str
    lines: list[Line]
    separator: str = ""


def read_text(path: FilePath) -> str:
    """Return the text of a file."""
    from bs4 import UnicodeDammit

    with Path(path).open("rb") as file:
        data = file.read(_checked_size(path) or MAX_FILE_BYTES)  # a pipe has no size
    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise ValueError(f"{path} is not a text file; save it as UTF-8.")
    return text


def read_sheets(path: FilePath, merit: Callable[[list[Line]], Any]) -> list[Sheet]:
    """Return the sheets of a workbook, or a text file split by the separator of most ``merit``."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(path)
    if suffix in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv.")
    text = read_text(path)
    head = "".join(islice(io.StringIO(text, newline=""), 200))
    try:
        separator = max(_SEPARATORS, key=lambda s: merit(list(_split(head, s))))
        return [Sheet(str(path), list(_split(text, separator)), separator)]
    except csv.Error as error:
        raise ValueError(f"{path} is not a readable table: {error}.") from None


def cell_text(value: Any) -> str:
    """Return a cell of a workbook or DataFrame as text; a missing value is empty."""
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value).strip()


def parse_number(text: str) -> Fraction | None:
    """Read an integer, decimal or ratio exactly; return None if it is not one that floats hold."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if _NUMBER.fullmatch(text) or (_RATIO.fullmatch(text) and int(text.split("/")[1])):
        number = Fraction(text)
        return number if not number or 1e-323 < abs(number) < 1.7e308 else None
    return None


def parse_amount(text: str) -> Fraction | None:
    """Read a table's number, which may have a decimal comma or a currency sign."""
    text = _CURRENCY.sub("", text)
    return parse_number(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)


def parse_numbers(
    cells: list[tuple[int, str]], sheet: Sheet, what: str, *, are_whole: bool = False
) -> list[Fraction]:
    """Read (line, text) cells that must all be numbers, with decimal points or decimal commas."""
    bare = {text: _CURRENCY.sub("", text) for _, text in cells}
    cells = [(line, bare[text]) for line, text in cells]
    first_line = {text: line for line, text in reversed(cells)}
    marks = {
        mark
        for text in first_line
        for mark in ".,"
        if mark in text and not _GROUPED.fullmatch(text)
    }
    values = {}
    for text, line in reversed(first_line.items()):
        where = f"{sheet.name}, line {line}: the {what}"
        if _GROUPED.fullmatch(text):
            mark = text[-4]
            is_usual = mark == "." and sheet.separator != ";" and "," not in marks
            if marks != {mark} and (not is_usual or (are_whole and text.endswith("000"))):
                raise ValueError(
                    f"{where} {text!r} is ambiguous. Write {text.replace(mark, '')} for "
                    f"thousands, or {text}0 for a decimal."
                )
        value = parse_amount(text)
        if value is None:
            raise ValueError(
                f"{where} {text!r} is not a number." if text else f"{where} is missing."
            )
        values[text] = value
    return [values[text] for _, text in cells]


def format_cell(value: Any) -> str:
    """Write a cell for people to read; a missing value is a dash."""
    if value is None or value != value:
        return "-"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        number = float(value)
        return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:z.3f}"
    return str(value)


def write_csv(frame: Any, path: FilePath) -> None:
    """Write a DataFrame atomically. Text that a spreadsheet would run gets a leading apostrophe."""

    def as_text(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        return f"'{value}" if is_formula else value

    frame = frame.rename(columns=as_text)
    texts = {name: frame[name].map(as_text) for name in frame.select_dtypes(exclude="number")}
    write_text(path, frame.assign(**texts).to_csv(index=False, lineterminator="\n"))


def _checked_size(path: FilePath) -> int:
    if (size := Path(path).stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(
            f"{path} has {size / 1e6:,.0f} MB; the limit is {MAX_FILE_BYTES / 1e6:g} MB."
        )
    return size


def _split(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(trimmed := [cell.strip() for cell in cells]):
            yield Line(reader.line_num, trimmed)


def _read_workbook(path: FilePath) -> list[Sheet]:
    import openpyxl

    _checked_size(path)
    sheets = []
    try:
        with Path(path).open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                rows = enumerate(sheet.iter_rows(values_only=True), start=1)
                lines = (Line(number, [*map(cell_text, cells)]) for number, cells in rows)
                filled = [line for line in lines if any(line.cells)]
                sheets.append(Sheet(f"{path}, sheet {sheet.title!r}", filled))
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise ValueError(f"{path} is not a readable Excel workbook: {error}") from None
    return [sheet for sheet in sheets if sheet.lines]
