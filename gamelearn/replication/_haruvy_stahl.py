"""Our side of Tables 2 and 4 of Haruvy and Stahl (2000)."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.stats import log_likelihood
from gamelearn._utils.typing import Seed
from gamelearn.choice import FineTunedPopulation, PopulationChoiceModel, game_groups
from gamelearn.datasets import Experiment, load_haruvy_stahl
from gamelearn.dynamics import (
    FORECASTING_INITIALS,
    Dynamic,
    make_dynamics,
    outcome_log_likelihood,
    region_probabilities,
)
from gamelearn.population import Checkpoints

REGIONS = "A", "B", "C", "central"
_N_PLAYERS, _N_PERIODS = 25, 12


def first_period_models(
    checkpoints: Checkpoints, one_shot: Experiment | None, seed: Seed
) -> dict[str, Any]:
    """Return the initial conditions by name. None of ours sees the paper's games or copies."""
    models: dict[str, Any] = {name: name for name in FORECASTING_INITIALS}
    models["population"] = PopulationChoiceModel(checkpoints)
    if one_shot is not None:
        lab, own = one_shot.select(shape="3x3"), load_haruvy_stahl().games
        groups = game_groups(np.concatenate([own, lab.games]))
        is_other = ~np.isin(groups[len(own) :], groups[: len(own)])
        if not is_other.any():
            raise ValueError("The one-shot data hold no 3x3 game but the paper's own.")
        tuned = FineTunedPopulation(checkpoints, random_state=seed)
        models["fine_tuned"] = tuned.fit(lab.games[is_other], lab.counts[is_other])
    return models


def our_figures(initials: Mapping[str, Any], n_paths: int, seed: int) -> pd.DataFrame:
    """Return each cell with its 95% Monte Carlo interval, which is NaN for an exact figure."""
    study, models = load_haruvy_stahl(), make_dynamics(initials)
    cells = [*_table_2(models, study), *_table_4(models, study, n_paths, seed)]
    table = pd.DataFrame(cells, columns=["table", "row", "column", "variant", "ours", "error"])
    margin = 1.96 * table.pop("error").replace(np.inf, np.nan)
    low, high = table["ours"] - margin, table["ours"] + margin
    is_chance = table["column"].isin(REGIONS)
    return table.assign(
        low=low.mask(is_chance, low.clip(0)), high=high.mask(is_chance, high.clip(0, 1))
    )


def _table_2(models: Mapping[str, Dynamic], study: Experiment) -> Iterator[tuple[Any, ...]]:
    # Pooled counts suffice only where every run starts from the same probabilities.
    firsts = {
        name if name.endswith("/period0") else name.split("/")[1]: model
        for name, model in models.items()
        if not name.endswith("/period0_sampled")
    }
    any_period = np.array([[_N_PLAYERS, 0, 0]])
    for variant, model in firsts.items():
        proba = np.array([model.predict_proba(game, any_period)[0] for game in study.games])
        fits = log_likelihood(study.counts, proba) / study.views["n_runs"].to_numpy()
        for row, fit in zip(_rows(study), [*fits, fits.sum()]):
            yield "2", row, "ll", variant, fit, np.nan


def _table_4(
    models: Mapping[str, Dynamic], study: Experiment, n_paths: int, seed: int
) -> Iterator[tuple[Any, ...]]:
    outcomes = study.views[[f"ended_{region}" for region in REGIONS]].to_numpy()
    for variant, model in models.items():
        rng = np.random.default_rng(seed)
        fits: dict[str, list[tuple[float, float]]] = {"ll": [], "ll_all_runs": []}
        for row, game, ended in zip(_rows(study), study.games, outcomes):
            last = model.simulate(
                game, n_paths, n_players=_N_PLAYERS, n_periods=_N_PERIODS, random_state=rng
            )[:, -1]
            for region, chance, error in zip(REGIONS, *region_probabilities(last, return_std=True)):
                yield "4", row, region, variant, chance, error
            for column, own in fits.items():
                own.append(outcome_log_likelihood(last, ended, count_central=column != "ll"))
                yield "4", row, column, variant, *own[-1]
        for column, own in fits.items():
            values, errors = np.transpose(own)
            yield "4", "total", column, variant, values.sum(), np.hypot.reduce(errors)


def _rows(study: Experiment) -> list[str]:
    return [*(f"game {name}" for name in study.views["game"]), "total"]
