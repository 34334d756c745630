"""What one-shot and repeated experiments share: a table of records."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gamelearn._utils.labels import label_key
from gamelearn._utils.typing import Array

#: Choices that differ in one of these are never pooled.
CONDITIONS = "study", "treatment", "match"
_LABELS_SHOWN = 20
_LARGEST_KEY = 2**62
_KEYS_PER_LINE = 4  # up to this, an array with a place for each key beats a hash table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Data(ABC):
    """The base of :class:`Experiment` and :class:`RepeatedPlay`.

    Attributes
    ----------
    records : DataFrame
        A line for each decision, or counted group of decisions, with all the columns that were
        read; see :ref:`records`. You may add columns.
    record_places : ndarray of int of shape (n_records,)
        The view, or the run, that each record belongs to.
    record_actions : ndarray of int of shape (n_records,)
        The place of each record's action among that player's actions.
    n_missing : int
        How many missing choices the reader left out.
    """

    records: pd.DataFrame
    record_places: Array
    record_actions: Array
    n_missing: int = 0

    @property
    def weights(self) -> Array:
        """The number of choices that each record stands for."""
        if "count" in self.records:
            return self.records["count"].to_numpy()
        return np.ones(len(self.records), dtype=np.int64)

    @property
    @abstractmethod
    def places(self) -> pd.DataFrame:
        """A line for each view, or for each run."""

    @property
    @abstractmethod
    def copies(self) -> Array:
        """The :func:`~gamelearn.choice.game_groups` of the views, or of the runs."""

    @abstractmethod
    def take(self, keep: Array) -> Self:
        """Keep the records that a mask, or ascending indices, pick."""

    def select(self, **conditions: object) -> Self:
        """Keep the records that have the given value, or one of a list, in each named column.

        The columns of ``views`` or ``runs``, such as ``shape``, serve too. None keeps all. For any
        other condition, pass a mask to :meth:`take`.

        Examples
        --------
        >>> from gamelearn.datasets import load_haruvy_stahl
        >>> load_haruvy_stahl().select(game=[1, 13], shape="3x3")
        <Experiment: 2 views (3x3), ... choices>
        """
        keep = np.ones(len(self.records), dtype=bool)
        for name, wanted in conditions.items():
            if wanted is not None:
                keep[keep] = _has_value(self.column(name)[keep], name, wanted)
        return self if keep.all() else self.take(keep)

    def column(self, name: str) -> pd.Series:
        """Return a column of the records, or of their views or runs, with a line per record."""
        if name in self.records:
            return self.records[name]
        if name in self.places:
            return self.places[name].take(self.record_places).reset_index(drop=True)
        known = ", ".join(map(str, dict.fromkeys([*self.records, *self.places])))
        raise ValueError(f"These data have no column {name!r}; they have {known}.")

    def __len__(self) -> int:
        return len(self.places)


def _has_value(column: pd.Series, name: str, wanted: object) -> Array:
    """Mark the lines that hold a wanted value. Letter case does not matter, and 1 is "1"."""
    is_many = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    values = list(wanted) if is_many else [wanted]  # type: ignore[call-overload]
    codes, labels = pd.factorize(column, use_na_sentinel=False)
    keys = pd.Index([label_key(str(label)) for label in labels])
    is_wanted = np.zeros(len(labels), dtype=bool)
    for value in values:
        is_value = keys == label_key(str(value))
        if not is_value.any() and not isinstance(wanted, range):
            there = ", ".join(filter(None, map(str, labels[:_LABELS_SHOWN]))) or "none"
            raise ValueError(f"These data have no {name} {value!r}; they have {there}.")
        is_wanted |= is_value
    return is_wanted[codes]


def number_groups(columns: Sequence[pd.Series | Array]) -> Array:
    """Number the combinations of values in some columns from 0, as they first appear."""
    return combine([pd.factorize(column, use_na_sentinel=False)[0] for column in columns])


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


def is_column_player(records: pd.DataFrame) -> Array:
    """Mark the records of column players."""
    if "player" not in records:
        return np.zeros(len(records), dtype=bool)
    return (records["player"] == "col").to_numpy(dtype=bool)
