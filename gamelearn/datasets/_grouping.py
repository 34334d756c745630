"""Sorting lines into groups, fast. An array of groups holds each line's number, from 0."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array

_LARGEST_KEY = 2**62
_KEYS_PER_LINE = 4  # up to this, an array with a place for each key beats a hash table


def group_by(table: Tidy, names: Sequence[str], *more: Array) -> Array:
    """Group the lines by some known columns, and by ``more``. An absent column is passed over."""
    columns = [table[name].codes for name in names if name in table]
    columns += more
    if not columns:
        columns.append(np.zeros(len(table), dtype=np.int64))
    return combine(columns)


def number_groups(columns: Sequence[pd.Series | Array]) -> Array:
    """Number the combinations of values in some columns from 0, as they first appear."""
    return combine([pd.factorize(column, use_na_sentinel=False)[0] for column in columns])


def combine(codes: Sequence[Array]) -> Array:
    """Number the combinations of some arrays of integers from 0, as they first appear."""
    # Each line gets one key, whose digits are its values in the columns.
    keys = np.zeros(len(codes[0]), dtype=np.int64)
    n_keys = 1
    for column in codes:
        lowest = int(column.min())
        n_values = int(column.max()) - lowest + 1
        if n_keys * n_values > _LARGEST_KEY:  # number both afresh, lest the keys overflow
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

    firsts = first_members(keys)
    present = np.flatnonzero(firsts < len(keys))
    numbers = np.empty(len(firsts), dtype=np.int64)
    numbers[present[np.argsort(firsts[present], kind="stable")]] = np.arange(len(present))
    return numbers[keys]


def first_members(groups: Array) -> Array:
    """Return the first place of each group, for groups that are numbered from 0."""
    firsts = np.full(groups.max() + 1, len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return firsts


def count_groups(groups: Array) -> int:
    """Return the number of groups, which are numbered from 0."""
    return int(groups.max()) + 1


def count_within(groups: Array, values: Array) -> Array:
    """Return the number of distinct values, which are integers, in each group."""
    return np.bincount(groups[first_members(combine([groups, values]))])


def group_sizes(groups: Array) -> Array:
    """Return, for each line, the number of lines in its group."""
    return np.bincount(groups)[groups]


def tally(cells: Array, weights: Array, n_cells: int) -> Array:
    """Add up the records' weights in each cell. Integers stay integers."""
    totals = np.bincount(cells, weights, n_cells)
    return totals.astype(np.int64) if weights.dtype.kind in "iu" else totals
