"""How well predictions match each period of some runs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay
from gamelearn.dynamics._following import Predicted


class Predictions(NamedTuple):
    """What a dynamic says of some runs, one period ahead."""

    proba: list[tuple[Array, ...]]  # in the form of each run's counts; NaN where nobody chose
    log_likelihoods: Array  # of each record


def gather_predictions(play: RepeatedPlay, parts: Iterable[Predicted]) -> Predictions:
    """Average the predictions for single records over each period of each population."""
    starts, n_cells = play.lay_out_cells()
    sums = np.zeros(n_cells)
    totals = np.zeros(n_cells)
    log_likelihoods = np.empty(len(play.records))
    for records, proba, log_proba in parts:
        weights = play.weights[records, None]
        cells = starts[records, None] + np.arange(proba.shape[1])
        np.add.at(sums, cells, weights * proba)
        np.add.at(totals, cells, np.broadcast_to(weights, proba.shape))
        log_likelihoods[records] = weights[:, 0] * log_proba
    means = np.divide(sums, totals, out=np.full_like(sums, np.nan), where=totals > 0)
    return Predictions(play.split_cells(means), log_likelihoods)


def measure_periods(play: RepeatedPlay, predictions: Predictions) -> pd.DataFrame:
    """Return the fit of each period of each run, whose number is its ``place``."""
    fits = _sum_by_period(play, predictions.log_likelihoods)
    by_run = []
    for place, (run, proba, fit) in enumerate(zip(play.observed, predictions.proba, fits)):
        # The actions of all populations lie side by side, each with its population's size.
        counts = np.hstack(run.counts)
        sizes = np.hstack([_sizes_by_action(side) for side in run.counts])
        periods = np.flatnonzero(counts.any(axis=1))  # in which anybody chose
        mse, chi_square = _errors(counts[periods], sizes[periods], np.hstack(proba)[periods])
        by_run.append(
            {
                "place": np.full(len(periods), place),
                "period": play.n_earlier[place] + periods + 1,
                "n_choices": counts[periods].sum(axis=1).astype(int),
                "log_likelihood": fit[periods],
                "mse": mse,
                "chi_square": chi_square,
            }
        )
    return pd.DataFrame({name: np.concatenate([run[name] for run in by_run]) for name in by_run[0]})


def _sum_by_period(play: RepeatedPlay, values: Array) -> list[Array]:
    """Sum a value of the records over each period, and return an array for each run."""
    n_periods = play.runs["n_periods"].to_numpy()
    ends = np.cumsum(n_periods)
    starts = ends - n_periods
    moments = starts[play.record_places] + play.record_periods
    sums = np.bincount(moments, weights=values, minlength=ends[-1])
    return np.split(sums, ends[:-1])


def _sizes_by_action(counts: Array) -> Array:
    return counts.sum(axis=1, keepdims=True).repeat(counts.shape[1], axis=1)


def _errors(counts: Array, sizes: Array, predicted: Array) -> tuple[Array, Array]:
    """Return each period's mean squared error and chi-square, over the populations that chose."""
    shares = counts / np.maximum(sizes, 1)
    squares = np.where(sizes > 0, shares - predicted, 0) ** 2
    mse = squares.sum(axis=1) / np.count_nonzero(sizes, axis=1)
    with np.errstate(divide="ignore", over="ignore"):  # a choice may have been called impossible
        ratios = np.divide(squares, predicted, out=np.zeros_like(squares), where=squares > 0)
        chi_square = (sizes * ratios).sum(axis=1)
    return mse, chi_square
