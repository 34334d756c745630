"""Averaging over games, and laying the results out as tidy tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array


def weighted_means(values: Array, weights: Array) -> Array:
    """Return each agent's mean of ``values`` where ``weights`` is set; NaN if that is nowhere."""
    total = weights.sum()
    sums = values.reshape(len(values), -1) @ weights.ravel().astype(float)
    return sums / total if total else np.full(len(values), np.nan)


def tabulate(records: Sequence[Mapping[str, object]], *, by_agent: bool) -> pd.DataFrame:
    """Make a tidy table of records whose arrays hold a value per agent; pooling takes means."""
    if not by_agent:
        return pd.DataFrame([_pooled(record) for record in records])
    table = pd.concat(map(pd.DataFrame, records)).rename_axis("agent")
    return table.sort_index(kind="stable").reset_index()


def stack(tables: Mapping[Any, pd.DataFrame], name: str) -> pd.DataFrame:
    """Put tables under each other, with their keys in a first column called ``name``."""
    keyed = []
    for key, table in tables.items():
        with_key = table.copy()
        with_key.insert(0, name, key)
        keyed.append(with_key)
    return pd.concat(keyed, ignore_index=True)


def _pooled(record: Mapping[str, object]) -> dict[str, object]:
    return {
        name: value.mean() if isinstance(value, np.ndarray) else value
        for name, value in record.items()
    }
