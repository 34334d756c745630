"""An experiment as its tests see it: one observation for each unit in each treatment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.checks import as_names
from gamelearn._utils.typing import Array
from gamelearn.datasets import (
    CHOICE,
    Data,
    IndependentUnits,
    RepeatedPlay,
    first_members,
    independent_units,
    number_groups,
)
from gamelearn.treatments._outcomes import Outcome, measure
from gamelearn.treatments._unit_means import Window, find_times, find_windows, means_by

MAX_TREATMENTS = 50
PREFIXES = {"all": "", "first": "first_", "last": "last_"}
_MOST_GAMES = 8  # that stand for the treatments of one-shot choices; more are a set of games
_MAX_CHOICES = 10_000_000  # that are each a unit


class Sample(NamedTuple):
    """The records' treatments, units and outcome, and the ``means`` of the units.

    Those have the numbers of the ``treatment`` and the ``unit``, and a column for each window.
    """

    names: list[object]
    treatments: Array
    units: IndependentUnits
    outcome: Outcome
    times: dict[str, Array]
    windows: dict[str, Window]
    means: pd.DataFrame

    @property
    def n_units(self) -> Array:
        """The number in each treatment."""
        return np.bincount(self.means["treatment"], minlength=len(self.names))

    @property
    def prefixes(self) -> dict[str, str]:
        """What each of the windows puts before the name of a column."""
        return {window: prefix for window, prefix in PREFIXES.items() if window in self.windows}


def take_sample(
    data: Data,
    outcome: object,
    *,
    by: str | Sequence[str] | None = None,
    player: str | None = None,
    last: int | None = None,
    unit: str = "auto",
    paired: bool = True,
) -> Sample:
    """See :func:`treatment_table`."""
    by = _usual_columns(data) if by is None else as_names(by)
    names, treatments = _treatments(data, by)
    measured = measure(data, outcome, player)
    apart: list[str] = []  # the columns in whose values nobody is the same person
    if not paired:
        apart = _several(data, ["study", "treatment"]) or by
    is_own = measured.kind in ("share", "action")
    units = independent_units(data, treatments, is_own_choice=is_own, apart=apart)
    times = find_times(data)
    windows = find_windows(data, times, units.numbers, last)
    if unit == "auto":
        if units.name == CHOICE and measured.kind == "payoff":
            raise ValueError(
                "Partners' payoffs depend on each other, but the records name no pairs or "
                "sessions. Declare such a column, or take each as independent with unit='choice'."
            )
    elif unit == CHOICE:
        units = IndependentUnits(CHOICE, np.arange(len(treatments)))
    else:
        numbers = [data.units.number(data.records, unit), *map(data.column, apart)]
        units = IndependentUnits(unit, number_groups(numbers))
    values = {name: np.where(w.holds, measured.values, np.nan) for name, w in windows.items()}
    means = means_by({"treatment": treatments, "unit": units.numbers}, values, data.weights)
    if units.name == CHOICE:
        means = _a_row_for_each_choice(means, data.weights[means["unit"]])
    return Sample(names, treatments, units, measured, times, windows, means)


def _usual_columns(data: Data) -> list[str]:
    """Name the columns of the treatments, and the game unless those tell the games apart.

    One-shot choices in a treatment's several games, or in many, are one set and are pooled.
    """
    columns = _several(data, ["study", "treatment"])
    is_repeated = isinstance(data, RepeatedPlay)
    if columns and not is_repeated:
        return columns
    labels = [data.column(name) for name in columns]
    n_treatments = number_groups(labels).max() + 1 if columns else 1
    n_with_games = number_groups([*labels, data.column("game")]).max() + 1
    if n_treatments < n_with_games <= (MAX_TREATMENTS if is_repeated else _MOST_GAMES):
        return [*columns, "game"]
    return columns or [name for name in ["treatment"] if name in data.records]


def _several(data: Data, names: Sequence[str]) -> list[str]:
    """Keep the columns that have several values."""
    known = [name for name in names if name in data.records or name in data.places]
    return [name for name in known if data.column(name).nunique() > 1]


def _treatments(data: Data, by: list[str]) -> tuple[list[object], Array]:
    """Return the names in the order of their first records, and each record's number."""
    if not by:
        return ["all"], np.zeros(len(data.records), dtype=int)
    columns = [_for_all_of_a_subject(data, data.column(name)) for name in by]
    for name, cells in zip(by, columns):
        if cells.hasnans:
            raise ValueError(
                f"The {name} is missing in {cells.isna().sum():,} records; select the others."
            )
    treatments = number_groups(columns)
    firsts = first_members(treatments)
    if len(firsts) > MAX_TREATMENTS:
        raise ValueError(
            f"{' and '.join(by)} make {len(firsts):,} treatments; the limit is {MAX_TREATMENTS}."
        )
    labels = zip(*(cells.take(firsts).tolist() for cells in columns))
    return [row[0] if len(by) == 1 else ", ".join(map(str, row)) for row in labels], treatments


def _for_all_of_a_subject(data: Data, cells: pd.Series) -> pd.Series:
    """An answer that each subject gave once, as in a questionnaire, holds for all their rows."""
    if not cells.hasnans or "subject" not in data.records:
        return cells
    answers = cells.groupby(data.units.number(data.records, "subject"))
    return answers.transform("first") if answers.nunique().max() == 1 else cells


def _a_row_for_each_choice(means: pd.DataFrame, counts: Array) -> pd.DataFrame:
    if (counts % 1).any() or counts.sum() > _MAX_CHOICES:
        raise ValueError(
            f"To take each choice as a unit, the counts must be whole, and at most "
            f"{_MAX_CHOICES:,} in all."
        )
    rows = means.loc[means.index.repeat(counts.astype(int))].reset_index(drop=True)
    return rows.assign(unit=rows.index)
