"""The quick way through a long file of text, in which pandas parses the numbers itself."""

import io
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.tables import Line, Sheet
from gamelearn._utils.tidy import Tidy, make_table

_SAMPLE_LINES = 2000  # these decide how each column is parsed
_FEW_VALUES = 200  # among those lines


def parse_long_text(sheet: Sheet, text: str, header: Line, exact: Collection[int]) -> Tidy | None:
    """Return the table below a header. The columns at the ``exact`` places get no floats.

    Return None for a short file, and for one that has a longer line or a quote that spans lines,
    since pandas cannot say where those are.
    """
    width = len(header.cells)
    first_line = "x" + sheet.separator * (width - 1)  # it sets pandas' width
    body = text.rstrip("\n").split("\n", header.number)[header.number :]
    data = "\n".join([first_line, *body]).encode()
    n_lines = np.count_nonzero(np.frombuffer(data, dtype=np.uint8) == ord("\n"))
    if n_lines < _SAMPLE_LINES or width * n_lines > 2 * len(data):  # or mostly padding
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
        numbers = [place for place in sample if as_typed(sample[place]).dtype.kind in kinds[place]]
        texts = {place: as_text[place] for place in sample if place not in numbers}
        gaps = {place: ["", "NA", "NaN", "."] for place in numbers}
        cells = parse(dtype=texts, na_values=gaps, decimal="," if sheet.separator == ";" else ".")
    except pd.errors.ParserError:
        return None
    if len(cells) != n_lines or not isinstance(cells.index, pd.RangeIndex):
        return None
    if misread := [place for place in numbers if cells[place].dtype.kind not in kinds[place]]:
        cells[misread] = parse(dtype=as_text, usecols=misread)
    return make_table(sheet, header.number + 1 + np.arange(n_lines), header.cells, cells)
