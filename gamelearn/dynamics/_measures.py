"""How well predictions match each period of some runs."""

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, first_members


def measure_periods(play: RepeatedPlay, proba: Array, log_likelihoods: Array) -> pd.DataFrame:
    """Return the fit of each period in which anybody chose. Its run is given by its ``place``.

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
    return table
