"""Sorting a table's lines into groups, fast."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array

_LARGEST_KEY = 2**62
_KEYS_PER_LINE = 4  # up to this, an array with a place for each key beats a hash table


def group_by(table: Tidy, names: Sequence[str], *more: Array) -> Array:
    """Number the combinations of those of some known columns that a table has, and of ``more``."""
    columns = [table[name].codes for name in names if name in table]
    return combine([*columns, *more] or [np.zeros(len(table), dtype=np.int64)])


def combine(codes: Sequence[Array]) -> Array:
    """Number the combinations of some arrays of integers from 0, as they first appear."""
    keys = np.zeros(len(codes[0]), dtype=np.int64)
    n_keys = 1
    for column in codes:
        lowest = int(column.min())
        n_values = int(column.max()) - lowest + 1
        if n_keys * n_values > _LARGEST_KEY:
            keys = pd.factorize(keys)[0]
            column = pd.factorize(column)[0]
            lowest = 0
            n_keys = n_values = len(keys)
        if n_values > 1:
            keys *= n_values
            keys += column - lowest
            n_keys *= n_values
    if n_keys > _KEYS_PER_LINE * len(keys):
        return pd.factorize(keys)[0]

    firsts = np.full(n_keys, len(keys))
    np.minimum.at(firsts, keys, np.arange(len(keys)))
    present = np.flatnonzero(firsts < len(keys))
    numbers = np.empty(n_keys, dtype=np.int64)
    numbers[present[np.argsort(firsts[present], kind="stable")]] = np.arange(len(present))
    return numbers[keys]
