"""How well predictions match each period of some runs."""

from functools import partial

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, first_members
from gamelearn.dynamics._filter import Forecasts
from gamelearn.dynamics._following import Following
from gamelearn.estimation import Batched, Likelihood, LikelihoodModel, predict_rows


def predict_periods(
    model: LikelihoodModel,
    play: RepeatedPlay,
    following: Following,
    forecasts: Forecasts,
    *,
    vectorized: bool,
) -> tuple[Array, Array]:
    """Return the mean probability of each of the play's cells, and each record's fit."""
    n_records = len(play.records)
    n_actions = play.n_actions[play.record_places, play.record_sides]
    firsts = n_records + np.r_[0, np.cumsum(n_actions)]
    records = np.repeat(np.arange(n_records), n_actions)  # of each action's row
    size = following.n_abreast if vectorized else 1
    rows = Likelihood(
        {},
        Batched(partial(following.predict, forecasts, firsts=firsts), size),
        play.records,
        terms=np.arange(firsts[-1]),
        weights=np.r_[play.weights, np.ones(len(records))],
        n_choices=play.weights.sum(),
    )
    log_proba = predict_rows(model, play, rows, records=np.r_[np.arange(n_records), records])

    starts, n_cells = play.lay_out_cells()
    cells = starts[records] + np.arange(n_records, firsts[-1]) - firsts[records]
    sums = np.bincount(cells, play.weights[records] * np.exp(log_proba[n_records:]), n_cells)
    totals = np.bincount(cells, play.weights[records], n_cells)
    proba = np.divide(sums, totals, out=np.full(n_cells, np.nan), where=totals > 0)
    return proba, log_proba[:n_records]


def measure_periods(
    play: RepeatedPlay, proba: Array, log_likelihoods: Array, labels: list[str] | None = None
) -> pd.DataFrame:
    """Return the fit of each period in which anybody chose, with some or all ``labels`` of its run.

    ``proba`` holds the predicted share of each of the play's cells, as ``lay_out_cells`` has them.
    """
    starts, n_cells = play.lay_out_cells()
    counts = np.bincount(starts + play.record_actions, play.weights, n_cells)
    # One record stands for each population that chose in a period, and is spread over its actions.
    chose = np.flatnonzero(play.weights > 0)
    _, firsts, population_of = np.unique(starts[chose], return_index=True, return_inverse=True)
    records = chose[firsts]
    n_actions = play.n_actions[play.record_places[records], play.record_sides[records]]
    owners = np.repeat(np.arange(len(records)), n_actions)
    cells = starts[records][owners] + np.arange(len(owners)) - first_members(owners)[owners]
    sizes = np.bincount(population_of, play.weights[chose])
    squares = (counts[cells] / sizes[owners] - proba[cells]) ** 2
    with np.errstate(divide="ignore", over="ignore"):  # a choice may have been called impossible
        ratios = np.divide(squares, proba[cells], out=np.zeros_like(squares), where=squares > 0)
        chi_square = sizes * np.bincount(owners, ratios)

    places = play.record_places[records]
    by_population = {
        "place": places,
        "period": play.n_earlier[places] + play.record_periods[records] + 1,
        "n_choices": sizes.astype(int),
        "log_likelihood": np.bincount(population_of, log_likelihoods[chose]),
        "mse": np.bincount(owners, squares),
        "chi_square": chi_square,
        "n_actions": n_actions,
    }
    table = pd.DataFrame(by_population).groupby(["place", "period"], as_index=False).sum()
    table["mse"] /= table.pop("n_actions")
    runs = play.runs.drop(columns="n_periods") if labels is None else play.runs[labels]
    return runs.take(table.pop("place")).reset_index(drop=True).join(table)
