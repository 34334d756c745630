"""An experiment as its tests see it: one observation for each unit in each treatment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.checks import as_names
from gamelearn._utils.typing import Array
from gamelearn.analysis._outcomes import Outcome, measure
from gamelearn.analysis._unit_means import Window, find_windows, means_by
from gamelearn.datasets import (
    CHOICE,
    Data,
    IndependentUnits,
    RepeatedPlay,
    first_members,
    independent_units,
    number_groups,
)

MAX_TREATMENTS = 50
_MOST_GAMES = 8  # that stand for the treatments of one-shot choices; more are a set of games
_MAX_CHOICES = 10_000_000  # that are each a unit


class Sample(NamedTuple):
    """The records' treatments, units and outcome, and the ``means`` of the units.

    Those have the numbers of the ``treatment`` and the ``unit``, and a column for each window.
    """

    by: list[str]
    names: list[object]
    treatments: Array
    units: IndependentUnits
    outcome: Outcome
    windows: dict[str, Window]
    means: pd.DataFrame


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
    windows = find_windows(data, last)
    apart = [] if paired else by
    if unit == "auto":
        is_own = measured.kind in ("share", "action")
        units = independent_units(data, treatments, is_own_choice=is_own, apart=apart)
    elif unit == CHOICE:
        units = IndependentUnits(CHOICE, np.arange(len(treatments)))
    else:
        numbers = [data.units.number(data.records, unit), *map(data.column, apart)]
        units = IndependentUnits(unit, number_groups(numbers))
    values = {name: np.where(w.holds, measured.values, np.nan) for name, w in windows.items()}
    means = means_by({"treatment": treatments, "unit": units.numbers}, values, data.weights)
    if units.name == CHOICE:
        means = _a_row_for_each_choice(means, data.weights[means["unit"]])
    return Sample(by, names, treatments, units, measured, windows, means)


def _usual_columns(data: Data) -> list[str]:
    """Name the columns of the treatments. Where there are none, a few games stand for them."""
    n_values = data.places.filter(["study", "treatment", "game"]).nunique().to_dict()
    n_values |= data.records.filter(["study", "treatment"]).nunique().to_dict()
    columns = [name for name in ("study", "treatment") if n_values.get(name, 1) > 1]
    most_games = MAX_TREATMENTS if isinstance(data, RepeatedPlay) else _MOST_GAMES
    if not columns and 1 < n_values["game"] <= most_games:
        return ["game"]
    return columns or [name for name in ["treatment"] if name in data.records]


def _treatments(data: Data, by: list[str]) -> tuple[list[object], Array]:
    """Return the names in the order of their first records, and each record's number."""
    if not by:
        return ["all"], np.zeros(len(data.records), dtype=int)
    columns = [data.column(name) for name in by]
    for name, cells in zip(by, columns):
        if cells.hasnans:
            raise ValueError(f"The {name} is missing in {cells.isna().sum():,} records.")
    treatments = number_groups(columns)
    firsts = first_members(treatments)
    if len(firsts) > MAX_TREATMENTS:
        raise ValueError(
            f"{' and '.join(by)} make {len(firsts):,} treatments; the limit is {MAX_TREATMENTS}."
        )
    labels = zip(*(cells.take(firsts).tolist() for cells in columns))
    return [row[0] if len(by) == 1 else ", ".join(map(str, row)) for row in labels], treatments


def _a_row_for_each_choice(means: pd.DataFrame, counts: Array) -> pd.DataFrame:
    if (counts % 1).any() or counts.sum() > _MAX_CHOICES:
        raise ValueError(
            f"To take each choice as a unit, the counts must be whole, and at most "
            f"{_MAX_CHOICES:,} in all."
        )
    rows = means.loc[means.index.repeat(counts.astype(int))].reset_index(drop=True)
    return rows.assign(unit=rows.index)
