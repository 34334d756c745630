"""How well predictions match each period of some runs."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay


class Predictions(NamedTuple):
    """What a dynamic says of some runs, one period ahead."""

    proba: list[tuple[Array, ...]]  # in the form of each run's counts
    log_likelihoods: Array  # of each record


def measure_periods(play: RepeatedPlay, predictions: Predictions) -> pd.DataFrame:
    """Return the fit of each predicted period of each run, whose number is its ``place``."""
    ends = np.cumsum(play.runs["n_periods"].to_numpy())
    lines = np.r_[0, ends][play.record_places] + play.record_periods
    fits = np.split(np.bincount(lines, predictions.log_likelihoods, ends[-1]), ends[:-1])
    tables = []
    for place, (run, proba, fit) in enumerate(zip(play.observed, predictions.proba, fits)):
        counts, predicted = np.hstack(run.counts), np.hstack(proba)
        kept = np.flatnonzero(counts.any(axis=1) & ~np.isnan(predicted[:, 0]))
        sizes = [side.sum(axis=1, keepdims=True).repeat(side.shape[1], 1) for side in run.counts]
        counts, predicted, size = counts[kept], predicted[kept], np.hstack(sizes)[kept]
        squares = np.where(size > 0, counts / np.maximum(size, 1) - predicted, 0) ** 2
        with np.errstate(divide="ignore", over="ignore"):
            ratios = np.divide(squares, predicted, np.zeros_like(squares), where=squares > 0)
            chi_square = (size * ratios).sum(axis=1)
        measures = {
            "period": play.n_earlier[place] + kept + 1,
            "n_choices": counts.sum(axis=1).astype(int),
            "log_likelihood": fit[kept],
            "mse": squares.sum(axis=1) / np.count_nonzero(size, axis=1),
            "chi_square": chi_square,
        }
        tables.append(pd.DataFrame({"place": place, **measures}))
    return pd.concat(tables, ignore_index=True)
