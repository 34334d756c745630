"""Working on a column's cells, once for each distinct value."""

import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.labels import is_missing, label_key
from gamelearn._utils.tables import cell_text
from gamelearn._utils.typing import Array

_PLAIN_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,17})\n)*+")  # not 007, and within 64 bits
# A character that no number has, or the start of a code: 007, or more digits than 64 bits hold.
_NOT_IN_A_NUMBER = re.compile(r"[^0-9eE.,+\n-]|\n[+-]?(0[0-9]|[0-9]{19})")
_MAY_BE_THOUSANDS = re.compile(r"[^,]*|[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def factorized(cells: pd.Series) -> tuple[Array, pd.Index]:
    """Return each cell's place among the distinct values, and those values."""
    try:
        return pd.factorize(cells, use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # lists cannot be compared, nor float16 indexed
        return factorized(cells.astype(str))


def distinct(cells: pd.Series) -> tuple[Array, list[str]]:
    """Likewise, with the values as trimmed text. A missing one is empty."""
    codes, values = factorized(cells)
    listed = values.tolist()
    if str(values.dtype).lower() == "float32":  # with the digits that were typed
        listed = [float(str(value)) for value in values.to_numpy(np.float32, na_value=np.nan)]
    return codes, ["" if is_na else cell_text(v) for v, is_na in zip(listed, values.isna())]


def keys_of(cells: pd.Series) -> set[str]:
    """Return a column's values, as labels are compared."""
    return set(map(label_key, distinct(cells)[1]))


def mark(cells: pd.Series, test: Callable[[str], object]) -> Array:
    """Mark the cells whose text passes a test."""
    codes, texts = distinct(cells)
    return np.array([bool(test(text)) for text in texts], dtype=bool)[codes]


def from_codes(codes: Array, values: Sequence[object] | Array, header: Hashable) -> pd.Series:
    """Make a column of categories from each cell's place among some values. None is missing."""
    merged, labels = pd.factorize(pd.Series(values))
    return pd.Series(pd.Categorical.from_codes(merged[codes], labels, validate=False), name=header)


def respelled(cells: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    """Give each cell a new text. An empty one is missing."""
    codes, texts = distinct(cells)
    return from_codes(codes, [spell(text) or None for text in texts], cells.name)


def is_empty(text: str) -> bool:
    """Say whether a cell has no text."""
    return text == ""


def as_labels(cells: pd.Series, is_gap: Callable[[str], bool] = is_empty) -> pd.Series:
    """Give each label the spelling that it first has. Plain whole numbers become integers."""
    if cells.dtype == np.int64:
        codes, numbers = pd.factorize(cells)
        return from_codes(codes, numbers, cells.name)
    codes, texts = distinct(cells)
    if _are_plain_integers(texts):
        return from_codes(codes, _integers(texts), cells.name)
    keys = [None if is_gap(text) else label_key(text) for text in texts]
    labels: dict[str | None, object] = dict(zip(reversed(keys), reversed(texts)))
    filled = [key for key in labels if key is not None]
    if _are_plain_integers(filled):
        labels = {key: int(key) for key in filled}
    # Unlike from_codes, this keeps integers as they are beside a gap.
    values = pd.array([None if key is None else labels[key] for key in keys], dtype=object)
    merged, distinct_labels = pd.factorize(values)
    categories = pd.Categorical.from_codes(merged[codes], distinct_labels.tolist(), validate=False)
    return pd.Series(categories, name=cells.name)


def as_plain(cells: pd.Series) -> pd.Series:
    """Turn categories into a column of their own type."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    values = cells.cat.categories.array.take(cells.array.codes, allow_fill=True)
    return pd.Series(values, name=cells.name, copy=False)


def as_typed(cells: pd.Series) -> pd.Series:
    """Turn text into numbers, if all of it is numbers. An empty cell is missing."""
    if cells.dtype.kind != "O":
        return cells
    codes, texts = distinct(cells)
    values = _integers(texts) if _are_plain_integers(texts) else _floats(texts)
    if values is None:
        values = np.array([text or None for text in texts], dtype=object)
    return pd.Series(pd.Index(values).array.take(codes), name=cells.name, copy=False)


def interleaved(columns: Sequence[pd.Series]) -> pd.Series:
    """Put the first cells of some columns under each other, then the second, and so on."""
    stacked = pd.concat(columns, ignore_index=True).rename(columns[0].name)
    order = np.arange(len(stacked)).reshape(len(columns), -1).T.ravel()
    return stacked.take(order).reset_index(drop=True)


def joined(columns: Sequence[pd.Series]) -> pd.Series:
    """Make one label of each row's filled cells in some columns, as in "high, 2"."""
    parts = [distinct(as_labels(cells)) for cells in columns]
    codes, combinations = pd.MultiIndex.from_arrays([codes for codes, _ in parts]).factorize()
    labels = [
        ", ".join(texts[code] for (_, texts), code in zip(parts, combination) if texts[code])
        or None
        for combination in combinations
    ]
    return from_codes(codes, labels, ", ".join(str(cells.name) for cells in columns))


def _are_plain_integers(texts: list[str]) -> bool:
    """Match all texts in one go, a line each, which is quicker than one by one."""
    lines = "\n".join([*texts, ""])
    return lines.count("\n") == len(texts) and _PLAIN_INTEGERS.fullmatch(lines) is not None


def _integers(texts: list[str]) -> Array:
    return np.array(texts, dtype=object).astype(np.int64)


def _floats(texts: list[str]) -> Array | None:
    """Read numbers with decimal points, or with decimal commas; return None for anything else."""
    is_there = np.array([not is_missing(text) for text in texts], dtype=bool)
    numbers = np.array(texts, dtype=object)[is_there]
    lines = "\n" + "\n".join(numbers)
    has_only_missing_marks = any(texts) and not is_there.any()
    if _NOT_IN_A_NUMBER.search(lines) or has_only_missing_marks:
        return None
    if "," in lines:
        if "." in lines or all(map(_MAY_BE_THOUSANDS.fullmatch, numbers)):
            return None
        numbers = np.array([number.replace(",", ".") for number in numbers], dtype=object)
    floats = np.full(len(texts), np.nan)
    try:
        floats[is_there] = numbers.astype(np.float64)
    except ValueError:  # such as a date
        return None
    return floats
