"""Our side of Tables 2 and 4 of Haruvy and Stahl (2000)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.stats import log_likelihood
from gamelearn._utils.typing import Seed
from gamelearn.choice import FineTunedPopulation, PopulationChoiceModel, game_groups
from gamelearn.datasets import Experiment, load_haruvy_stahl
from gamelearn.dynamics import (
    FORECASTING_INITIALS,
    Dynamic,
    Initial,
    make_dynamics,
    outcome_log_likelihood,
    region_probabilities,
)
from gamelearn.population import Checkpoints

REGIONS = "A", "B", "C", "central"
_N_PLAYERS = 25
_N_PERIODS = 12
_STD_ERRS_IN_95_PERCENT = 1.96
#: For each column of log-likelihoods, whether it counts the run that ended in the central region.
_COUNTS_CENTRAL = {"ll": False, "ll_all_runs": True}


class _Cell(NamedTuple):
    """One of our figures, its place in the paper, and its Monte Carlo error."""

    table: str
    row: str
    column: str
    variant: str
    ours: float
    error: float


def first_period_models(
    checkpoints: Checkpoints, one_shot: Experiment | None, seed: Seed
) -> dict[str, Initial]:
    """Return the initial conditions by name. None of ours sees the paper's games or copies."""
    models: dict[str, Initial] = {name: name for name in FORECASTING_INITIALS}
    models["population"] = PopulationChoiceModel(checkpoints, centre=False)
    if one_shot is not None:
        lab = one_shot.select(shape="3x3")
        paper_games = load_haruvy_stahl().games
        groups = game_groups(np.concatenate([paper_games, lab.games]))
        paper_groups, lab_groups = np.split(groups, [len(paper_games)])
        is_other = ~np.isin(lab_groups, paper_groups)
        if not is_other.any():
            raise ValueError("The one-shot data hold no 3x3 game but the paper's own.")
        tuned = FineTunedPopulation(checkpoints, random_state=seed)
        models["fine_tuned"] = tuned.fit(lab.games[is_other], lab.counts[is_other])
    return models


@progress_bar("Simulating")
def our_figures(initials: Mapping[str, Initial], n_paths: int, seed: int) -> pd.DataFrame:
    """Return each cell with its 95% Monte Carlo interval, which is NaN for an exact figure."""
    study = load_haruvy_stahl()
    models = make_dynamics(initials)
    table = pd.DataFrame([*_table_2(models, study), *_table_4(models, study, n_paths, seed)])
    margin = _STD_ERRS_IN_95_PERCENT * table.pop("error").replace(np.inf, np.nan)
    table["low"] = table["ours"] - margin
    table["high"] = table["ours"] + margin
    is_chance = table["column"].isin(REGIONS)
    table.loc[is_chance, ["low", "high"]] = table.loc[is_chance, ["low", "high"]].clip(0, 1)
    return table


def _table_2(models: Mapping[str, Dynamic], study: Experiment) -> Iterator[_Cell]:
    """Yield the log-likelihood of the first period, per run."""
    variants = {}
    for name, model in models.items():
        initial = name.split("/")[1]
        if initial == "period0":  # only then does the first period depend on the rule
            variants[name] = model
        elif initial != "period0_sampled":  # pooled counts need runs that all start alike
            variants[initial] = model

    any_period = np.array([[_N_PLAYERS, 0, 0]])  # its prediction does not depend on its counts
    for variant, model in variants.items():
        proba = np.array([model.predict_proba(game, any_period)[0] for game in study.games])
        fits = log_likelihood(study.counts, proba) / study.views["n_runs"].to_numpy()
        for row, fit in zip(_game_rows(study), fits):
            yield _Cell("2", row, "ll", variant, fit, error=np.nan)
        yield _Cell("2", "total", "ll", variant, fits.sum(), error=np.nan)


def _table_4(
    models: Mapping[str, Dynamic], study: Experiment, n_paths: int, seed: int
) -> Iterator[_Cell]:
    """Yield the chance of ending in each region, and the log-likelihood of the observed ends."""
    outcomes = study.views[[f"ended_{region}" for region in REGIONS]].to_numpy()
    for variant, model in models.items():
        rng = np.random.default_rng(seed)
        fits: dict[str, list[tuple[float, float]]] = {column: [] for column in _COUNTS_CENTRAL}
        for row, game, ended in zip(_game_rows(study), study.games, outcomes):
            last = model.simulate(
                game, n_paths, n_players=_N_PLAYERS, n_periods=_N_PERIODS, random_state=rng
            )[:, -1]
            chances, errors = region_probabilities(last, return_std=True)
            for region, chance, error in zip(REGIONS, chances, errors):
                yield _Cell("4", row, region, variant, chance, error)
            for column, count_central in _COUNTS_CENTRAL.items():
                fit, error = outcome_log_likelihood(last, ended, count_central=count_central)
                fits[column].append((fit, error))
                yield _Cell("4", row, column, variant, fit, error)
        for column, by_game in fits.items():
            values, errors = np.transpose(by_game)
            yield _Cell("4", "total", column, variant, values.sum(), np.hypot.reduce(errors))


def _game_rows(study: Experiment) -> list[str]:
    return [f"game {name}" for name in study.views["game"]]
