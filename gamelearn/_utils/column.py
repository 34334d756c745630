"""A table's column, held as its distinct cells, so that work is done once for each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from gamelearn._utils.labels import label_key
from gamelearn._utils.tables import cell_text
from gamelearn._utils.typing import Array

if TYPE_CHECKING:
    import pandas as pd

# How programs and people write a missing value, in lower case. Stata also has .a to .z.
_MISSING = re.compile(r"|-|\.[a-z]?|#?n/?a|<na>|nan|null|none")
_PLAIN_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,17})\n)*+")  # not 007, and within 64 bits
# A character that no number has, or the start of a code: 007, or more digits than 64 bits hold.
_NOT_IN_A_NUMBER = re.compile(r"[^0-9eE.,+\n-]|\n[+-]?(0[0-9]|[0-9]{19})")
_MAY_BE_THOUSANDS = re.compile(r"[^,]*|[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_LONGEST_MISSING = len("<NA>")


@dataclass(frozen=True, eq=False)
class Column:
    """The cell of record ``i`` is ``values[codes[i]]``. Every value occurs."""

    header: str
    codes: Array
    values: "pd.Index"
    is_text: bool = True  # as in a text file or a workbook; a DataFrame's values have their types
    unlabelled: "Column | None" = None  # the numbers behind Stata's value labels

    @classmethod
    def from_text(cls, header: str, cells: Sequence[str] | Array) -> Self:
        """Make a column of text, and trim its cells."""
        import pandas as pd

        codes, texts = pd.factorize(np.asarray(cells, dtype=object))
        untrimmed = texts.tolist()
        trimmed = list(map(str.strip, untrimmed))
        if trimmed != untrimmed:
            merged, texts = pd.factorize(np.array(trimmed, dtype=object))
            codes = merged[codes]
        return cls(header, codes, pd.Index(texts, dtype=object))

    @classmethod
    def from_parsed(cls, header: str, cells: "pd.Series") -> "Column":
        """Make a column of what pandas read from a text file: text, categories or numbers."""
        if cells.dtype == object:
            return cls.from_text(header, cells.to_numpy())
        column = cls.from_series(header, cells)
        return column if column.is_numeric else column.trimmed()

    @classmethod
    def from_series(cls, header: str, cells: "pd.Series") -> Self:
        """Make a column that keeps the type of its cells."""
        import pandas as pd

        if cells.dtype == np.float16:  # which an Index cannot hold
            cells = cells.astype(np.float32)
        array = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array
        try:
            codes, values = pd.factorize(array, use_na_sentinel=False)
        except TypeError:  # cells such as lists cannot be compared
            codes = np.arange(len(cells))
            values = array
        dtype = object if cells.dtype == object else None
        return cls(header, codes, pd.Index(values, dtype=dtype, tupleize_cols=False), is_text=False)

    @classmethod
    def constant(cls, header: str, text: str, n_records: int) -> Self:
        """Make a column with one text throughout."""
        return replace(cls.from_text(header, [text]), codes=np.zeros(n_records, dtype=np.intp))

    @classmethod
    def stack(cls, columns: Sequence["Column"]) -> "Column":
        """Put columns under each other."""
        import pandas as pd

        header = columns[0].header
        if any(column.is_text for column in columns):
            distinct = cls.from_text(header, [text for column in columns for text in column.texts])
        else:
            values = pd.concat([column.values.to_series() for column in columns])
            distinct = cls.from_series(header, values)
        starts = np.cumsum([0, *(len(column.values) for column in columns)])
        places = np.concatenate([column.codes + start for column, start in zip(columns, starts)])
        stacked = replace(distinct, codes=distinct.codes[places])
        if any(column.unlabelled for column in columns):
            numbers = cls.stack([column.unlabelled or column for column in columns])
            return replace(stacked, unlabelled=numbers)
        return stacked

    @property
    def is_numeric(self) -> bool:
        """Whether the values are typed as numbers, truth values or dates."""
        return self.values.dtype.kind in "biufM"

    @property
    def is_float32(self) -> bool:
        return str(self.values.dtype).lower() == "float32"

    @cached_property
    def texts(self) -> list[str]:
        """The values as text. A missing one is empty."""
        if self.is_text:
            return self.values.tolist()
        values = self.values.tolist()
        if self.is_float32:  # with the digits that were typed, and not those of a float64
            singles = self.values.to_numpy(np.float32, na_value=np.nan)
            values = [float(str(value)) for value in singles]
        return [
            "" if is_missing else cell_text(value)
            for value, is_missing in zip(values, self.values.isna())
        ]

    @cached_property
    def keys(self) -> list[str]:
        """The values as labels are compared."""
        return [label_key(text) for text in self.texts]

    def text(self, record: int) -> str:
        """Return one record's cell."""
        return self.texts[self.codes[record]]

    def cells(self) -> list[str]:
        """Return every record's cell."""
        return np.array(self.texts, dtype=object)[self.codes].tolist()

    def mark(self, test: Callable[[str], object]) -> Array:
        """Mark the records whose text passes a test."""
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    def is_empty(self) -> Array:
        """Mark the records that have nothing in this column."""
        if self.is_text:
            return (self.values.to_numpy() == "")[self.codes]
        if self.is_numeric:
            return self.values.isna()[self.codes]
        return self.mark(lambda text: not text)

    def take(self, records: Array) -> "Column":
        """Keep the records that a mask or indices pick."""
        import pandas as pd

        codes, kept = pd.factorize(self.codes[records])
        unlabelled = self.unlabelled.take(records) if self.unlabelled else None
        return replace(self, codes=codes, values=self.values.take(kept), unlabelled=unlabelled)

    def respelled(self, texts: Sequence[str]) -> "Column":
        """Give each value a new text. Those that become equal are merged."""
        distinct = Column.from_text(self.header, texts)
        is_unmerged = len(distinct.values) == len(self.values)
        return replace(distinct, codes=self.codes if is_unmerged else distinct.codes[self.codes])

    def trimmed(self) -> "Column":
        """Turn the values into text, with no spaces around it."""
        return self.respelled(self.texts)

    def blanked(self, is_blank: Array) -> "Column":
        """Empty the cells of some records."""
        if not is_blank.any():
            return self
        with_blank = Column.stack([self, Column.constant(self.header, "", 1)])
        blank_record = len(self.codes)
        return with_blank.take(np.where(is_blank, blank_record, np.arange(len(self.codes))))

    @cached_property
    def integers(self) -> Array | None:
        """The values as integers, if all are plain whole numbers."""
        if self.values.dtype.kind == "i" and not self.values.hasnans:
            return self.values.to_numpy(np.int64)
        if _are_plain_integers(self.texts):
            return np.array(self.texts, dtype=object).astype(np.int64)
        return None

    def as_labels(self) -> "Column":
        """Give each label the spelling that it first has. Plain whole numbers become integers."""
        import pandas as pd

        if self.integers is not None:
            merged, labels = pd.factorize(self.integers)
        else:
            merged, keys = pd.factorize(np.array(self.keys, dtype=object))
            if _are_plain_integers(self.keys):
                labels = keys.astype(np.int64)
            else:
                _, firsts = np.unique(merged, return_index=True)
                labels = np.array(self.texts, dtype=object)[firsts]
        return replace(self, codes=merged[self.codes], values=pd.Index(labels), is_text=False)

    def as_typed(self) -> "Column":
        """Turn text into numbers, if all of it is numbers. An empty cell is then missing."""
        import pandas as pd

        if not self.is_text:
            return self
        values = self.integers
        if values is None:
            values = _floats(self.texts)
        if values is None:
            values = np.array([text or None for text in self.texts], dtype=object)
        return replace(self, values=pd.Index(values), is_text=False)

    def to_series(self) -> "pd.Series":
        """Return every record's value."""
        import pandas as pd

        return pd.Series(self.values.array.take(self.codes), dtype=self.values.dtype, copy=False)


def is_missing(text: str) -> bool:
    """Say whether a cell is empty, or holds what programs write for a missing value."""
    return len(text) <= _LONGEST_MISSING and _MISSING.fullmatch(text.lower()) is not None


def _are_plain_integers(texts: list[str]) -> bool:
    """Match all texts in one go, a line each, which is quicker than one by one."""
    lines = "\n".join([*texts, ""])
    return lines.count("\n") == len(texts) and _PLAIN_INTEGERS.fullmatch(lines) is not None


def _floats(texts: list[str]) -> Array | None:
    """Read numbers with decimal points, or with decimal commas; return None for anything else."""
    is_there = np.array([not is_missing(text) for text in texts], dtype=bool)
    numbers = np.array(texts, dtype=object)[is_there]
    joined = "\n" + "\n".join(numbers)
    has_only_missing_marks = any(texts) and not is_there.any()
    if _NOT_IN_A_NUMBER.search(joined) or has_only_missing_marks:
        return None
    if "," in joined:
        if "." in joined or all(map(_MAY_BE_THOUSANDS.fullmatch, numbers)):
            return None
        numbers = np.array([number.replace(",", ".") for number in numbers], dtype=object)
    floats = np.full(len(texts), np.nan)
    try:
        floats[is_there] = numbers.astype(np.float64)
    except ValueError:  # such as a date
        return None
    return floats
