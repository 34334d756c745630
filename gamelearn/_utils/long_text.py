"""The quick way through a long file of text, in which pandas parses the numbers itself."""

import io
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.tables import Line, Sheet, check_closed
from gamelearn._utils.tidy import Tidy, make_table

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
    characters = np.frombuffer(data, dtype=np.uint8)
    line_ends = np.flatnonzero(characters == ord("\n"))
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
            p: "category" if sample[p].nunique() <= _FEW_VALUES else "object" for p in sample
        }
        # The kinds of number that a column may come as. Few decimals may be labels, such as 0.10.
        kinds = {p: "i" if p in exact or as_text[p] == "category" else "if" for p in sample}
        kinds |= {place: "" for place in exact if as_text[place] == "category"}
        numbers = [place for place in sample if as_typed(sample[place]).dtype.kind in kinds[place]]
        texts = {place: as_text[place] for place in sample if place not in numbers}
        gaps = {place: ["", "NA", "NaN", "."] for place in numbers}
        cells = parse(dtype=texts, na_values=gaps, decimal="," if sheet.separator == ";" else ".")
    except ValueError:
        return None
    starts = np.arange(len(line_ends))  # the lines on which the rows start, from 0
    if len(cells) < len(starts):  # so some quotes span lines
        n_quotes = np.searchsorted(np.flatnonzero(characters == ord('"')), line_ends)
        starts = np.flatnonzero(n_quotes % 2 == 0)
        ends = np.append(line_ends, len(data))[np.append(starts[1:], len(line_ends))]
        for row in np.flatnonzero(np.diff(starts, append=len(line_ends)) > 1):
            lines = data[line_ends[starts[row]] + 1 : ends[row]].decode().splitlines(keepends=True)
            check_closed(lines, sheet.separator, sheet.name, header.number + 1 + starts[row])
    if len(cells) != len(starts) or not isinstance(cells.index, pd.RangeIndex):
        return None
    if misread := [place for place in numbers if cells[place].dtype.kind not in kinds[place]]:
        cells[misread] = parse(dtype=as_text, usecols=misread)
    return make_table(sheet, header.number + 1 + starts, header.cells, cells)
