"""The ways to split the file of a payoff table into cells."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gamelearn._utils.tables import (
    SEPARATORS,
    Line,
    Sheet,
    is_workbook,
    read_text,
    split_at_spaces,
    split_text,
    workbook_sheets,
)
from gamelearn._utils.typing import FilePath
from gamelearn.games._grid import is_index

_ROW_AXIS_NAME = re.compile(r"\S+( \S+)* {3,}")  # some words, and then only padding
_COL_AXIS_NAME = re.compile(r"^\S+( \S+)*(?=  )")  # the words before the first wide space


def splittings(path: FilePath) -> Iterator[list[Sheet]]:
    """Yield the ways to split a file into cells: first at separators, and then at spaces."""
    if is_workbook(path):
        sheets = workbook_sheets(path)
        if len(sheets) > 1:
            raise ValueError(f"{path} has {len(sheets)} filled sheets; keep only the game's.")
    else:
        text = read_text(path)
        separators = [separator for separator in SEPARATORS if separator in text] or [","]
        sheets = _split_at_each(text, separators, str(path))
    if not any(sheet.lines for sheet in sheets):
        raise ValueError(f"{path} is empty.")
    yield sheets
    # In a table of tabs, an empty cell must not vanish among the spaces.
    if not is_workbook(path) and not any(map(_is_table_of_tabs, sheets)):
        text = _without_axis_names(text)
        spaced = [split_at_spaces(text, str(path))]
        with suppress(ValueError):  # a quote may open in one phrase and close in the next
            spaced.append(split_at_spaces(text, str(path), only_wide=True))
        yield spaced


def _without_axis_names(text: str) -> str:
    """Blank the names that pandas prints before the column labels, and on a line below them."""
    lines = ["", *text.splitlines(), ""]
    for place in range(2, len(lines) - 1):
        before, header, name, first_row = lines[place - 2 : place + 2]
        # pandas pads all lines of a table to one length.
        is_padded = len(header) == len(name) == len(first_row)
        starts_table = len(before) != len(header)
        if is_padded and starts_table and _ROW_AXIS_NAME.fullmatch(name):
            lines[place - 1] = _COL_AXIS_NAME.sub(lambda match: " " * len(match[0]), header)
            lines[place] = ""
    return "\n".join(lines[1:])


def _split_at_each(text: str, separators: list[str], name: str) -> list[Sheet]:
    """Split text at each separator that can split it.

    Under a wrong separator a quote may seem to be left open, so only the commonest one may fail.
    """
    commonest = max(separators, key=text.count)
    sheets = []
    for separator in separators:
        try:
            sheets.append(split_text(text, separator, name))
        except ValueError:
            if separator == commonest:
                raise
    return sheets


def _is_table_of_tabs(sheet: Sheet) -> bool:
    widths = [len(line.cells) for line in sheet.lines if len(line.cells) > 1]
    return sheet.separator == "\t" and len(widths) > 1 and len(set(widths)) == 1


def as_columns(sheet: Sheet) -> Sheet:
    """Line up cells that spaces separate, and drop the row numbers that R and pandas print."""
    lines = [Line(number, list(filter(None, cells))) for number, cells in sheet.lines]
    widest = max((len(line.cells) for line in lines), default=0)
    if is_index([line.cells[0] for line in lines if len(line.cells) == widest]):
        lines = [Line(number, cells[-(widest - 1) :]) for number, cells in lines]
    return sheet._replace(lines=lines)
