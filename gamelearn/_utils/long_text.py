"""The quick way through a long file of text, in which pandas parses the numbers itself."""

import io
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.tables import Line, Sheet, check_closed
from gamelearn._utils.tidy import Tidy, make_table
from gamelearn._utils.typing import Array

_SAMPLE_LINES = 2000  # these decide how each column is parsed
_FEW_VALUES = 200  # among those lines


def parse_long_text(sheet: Sheet, text: str, header: Line, exact: Collection[int]) -> Tidy | None:
    """Return the table below a header. The columns at the ``exact`` places get no floats.

    Return None for a short file, and for one with a fault that pandas cannot place.
    """
    width = len(header.cells)
    first_line = "x" + sheet.separator * (width - 1)  # it sets pandas' width
    body = text.rstrip("\n").split("\n", header.number)[header.number :]
    data = "\n".join([first_line, *body]).encode()
    line_ends = _places_of("\n", data)
    if not _SAMPLE_LINES <= len(line_ends) <= 2 * len(data) / width:  # or it is mostly padding
        return None

    def parse(**options: object) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(data),
                sep=sheet.separator,
                names=range(width),
                header=0,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                **options,
            )

    try:
        sample = parse(dtype=object, nrows=_SAMPLE_LINES)
        as_text = {
            place: "category" if column.nunique() <= _FEW_VALUES else "object"
            for place, column in sample.items()
        }
        kinds = {place: _kinds_of_number(as_text[place], place in exact) for place in sample}
        numbers = [place for place in sample if as_typed(sample[place]).dtype.kind in kinds[place]]
        texts = {place: as_text[place] for place in sample if place not in numbers}
        gaps = {place: ["", "NA", "NaN", "."] for place in numbers}
        cells = parse(dtype=texts, na_values=gaps, decimal="," if sheet.separator == ";" else ".")
    except ValueError:
        return None
    starts = np.arange(len(line_ends))  # the lines on which the rows start, from 0
    if len(cells) < len(starts):  # so some quotes span lines
        starts = _starts_outside_quotes(sheet, header, data, line_ends)
    if len(cells) != len(starts) or not isinstance(cells.index, pd.RangeIndex):
        return None
    if misread := [place for place in numbers if cells[place].dtype.kind not in kinds[place]]:
        cells[misread] = parse(dtype=as_text, usecols=misread)
    return make_table(sheet, header.number + 1 + starts, header.cells, cells)


def _kinds_of_number(text_type: str, is_exact: bool) -> tuple[str, ...]:
    """Return numpy's kinds, "i" for integers and "f" for floats, that a column may be parsed as."""
    if text_type == "category":  # a few decimals may be labels, such as 0.10
        return () if is_exact else ("i",)
    return ("i",) if is_exact else ("i", "f")


def _starts_outside_quotes(sheet: Sheet, header: Line, data: bytes, line_ends: Array) -> Array:
    """Return the lines on which the rows start, and check the quotes of rows that span several."""
    n_quotes = np.searchsorted(_places_of('"', data), line_ends)
    starts = np.flatnonzero(n_quotes % 2 == 0)
    next_starts = np.append(starts[1:], len(line_ends))
    bounds = np.append(line_ends, len(data))
    is_long = next_starts - starts > 1
    for start, next_start in zip(starts[is_long], next_starts[is_long]):
        lines = data[bounds[start] + 1 : bounds[next_start]].decode().splitlines(keepends=True)
        check_closed(lines, sheet.separator, sheet.name, header.number + 1 + start)
    return starts


def _places_of(character: str, data: bytes) -> Array:
    return np.flatnonzero(np.frombuffer(data, dtype=np.uint8) == ord(character))
