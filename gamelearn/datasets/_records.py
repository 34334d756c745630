"""What one-shot and repeated experiments share: a table of records."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from gamelearn._utils.labels import label_key
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import MISSING_CHOICE
from gamelearn.datasets._description import describe
from gamelearn.datasets._units import Units
from gamelearn.games import AnyGame, group_size

_LABELS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Data(ABC):
    """The base of :class:`Experiment` and :class:`RepeatedPlay`.

    Attributes
    ----------
    records : DataFrame
        A row for each decision, or counted group of decisions, with all the columns that were
        read; see :ref:`records`. You may add columns.
    record_places : ndarray of int of shape (n_records,)
        The view, or the run, that each record belongs to.
    record_actions : ndarray of int of shape (n_records,)
        The place of each record's action among that player's actions.
    record_opponent_actions : ndarray of int of shape (n_records,)
        Likewise for the action that it met, or -1. In a group game, that is the place of the
        others' statistic among the game's outcomes.
    """

    games: Array | list[AnyGame]
    records: pd.DataFrame
    record_places: Array
    record_actions: Array
    record_opponent_actions: Array
    units: Units = field(default_factory=Units)
    left_out: pd.DataFrame = field(
        default_factory=partial(pd.DataFrame, columns=["reason", "count"])
    )

    @property
    def n_missing(self) -> int:
        """How many missing choices the reader left out."""
        return round(self.left_out["count"][self.left_out["reason"] == MISSING_CHOICE].sum())

    @property
    def weights(self) -> Array:
        """The number of choices that each record stands for."""
        if "count" in self.records:
            return self.records["count"].to_numpy()
        return np.ones(len(self.records), dtype=np.int64)

    @cached_property
    def group_sizes(self) -> Array:
        """The number of players in the game of each view, or of each run."""
        return np.array([group_size(game) for game in self.games])

    @property
    def is_of_groups(self) -> bool:
        """Whether some game has more than two players."""
        return bool((self.group_sizes > 2).any())

    @property
    @abstractmethod
    def places(self) -> pd.DataFrame:
        """A row for each view, or for each run."""

    @property
    @abstractmethod
    def copies(self) -> Array:
        """The :func:`~gamelearn.choice.game_groups` of the views, or of the runs."""

    @property
    @abstractmethod
    def counts(self) -> Any:
        """How often each action was chosen in each view, or in each period of each run."""

    @property
    @abstractmethod
    def payoffs(self) -> list[Array]:
        """The payoffs of the games, alone or in batches."""

    @abstractmethod
    def with_payoffs_times(self, rate: float) -> Self:
        """Return the same choices, with the payoffs in another unit."""

    @abstractmethod
    def take(self, keep: Array) -> Self:
        """Keep the records that a mask, or ascending indices, pick."""

    def describe(self) -> pd.DataFrame:
        """Say what was read, with a row for each treatment.

        Returns
        -------
        DataFrame
            The ``treatment``, and any ``study``. Its ``games``, ``sessions`` and ``subjects``, the
            ``roles`` that chose, the :ref:`matching <matching>`, a subject's mean number of
            ``matches`` in a game, the ``periods`` of the longest and the ``mean_periods``, and the
            ``choices``. ``left_out`` says what the reader dropped, and ``not_recorded`` what the
            records cannot show; such a number is missing. Group games add their ``group_size``.

        Examples
        --------
        >>> from gamelearn.dynamics import EWA
        >>> play = EWA(matching="random").simulate_play([[90, 0], [60, 60]], n_runs=3)
        >>> play.describe()[["sessions", "subjects", "matching", "matches", "periods"]]
           sessions  subjects matching  matches  periods
        0         3        72   random        1       12
        """
        return describe(self)

    @abstractmethod
    def describe_play(self, treatments: Array) -> tuple[dict[str, object], list[list[str]]]:
        """Return the columns of :meth:`describe` that depend on the kind, and what is unknown."""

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
        """Return a column of the records, or of their views or runs, with a row per record."""
        if name in self.records:
            return self.records[name]
        if name in self.places:
            return self.places[name].take(self.record_places).reset_index(drop=True)
        known = ", ".join(map(str, dict.fromkeys([*self.records, *self.places])))
        raise ValueError(f"These data have no column {name!r}; they have {known}.")

    def __len__(self) -> int:
        return len(self.places)


def _has_value(column: pd.Series, name: str, wanted: object) -> Array:
    """Mark the rows that hold a wanted value. Letter case does not matter, and 1 is "1"."""
    values = [wanted]
    if isinstance(wanted, Iterable) and not isinstance(wanted, str):
        values = list(wanted)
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


def is_column_player(records: pd.DataFrame) -> Array:
    """Mark the records of column players."""
    if "player" not in records:
        return np.zeros(len(records), dtype=bool)
    return (records["player"] == "col").to_numpy(dtype=bool)
