"""Held-out negative log-likelihood per choice, for every choice model.

Usage: python benchmarks/leaderboard.py DATA {lab,zhu}, where DATA holds tidy tables.
"""

import sys

import numpy as np
import pandas as pd

from gamelearn import GameSampler, PopulationChoiceModel, PopulationLearner
from gamelearn.choice import (
    FineTunedPopulation,
    GameKFold,
    StackedModel,
    compare_models,
    make_models,
)
from gamelearn.datasets import Experiment, read_experiment
from gamelearn.population import Checkpoints

GENERATIONS = 0, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000


def grow(sampler: GameSampler) -> Checkpoints:
    learner = PopulationLearner(n_generations=100_000, checkpoints=GENERATIONS, random_state=0)
    return learner.fit(sampler).checkpoints_


def models_for(n_actions: int) -> dict[str, object]:
    checkpoints = grow(GameSampler(n_actions))
    models = make_models(checkpoints)
    models["the same network, no self-play"] = FineTunedPopulation(checkpoints, 0, random_state=0)
    models["mixture of generations"] = StackedModel(
        [PopulationChoiceModel(checkpoints, generation) for generation in GENERATIONS[1:]]
    )
    if n_actions == 3:  # nearly all of the lab games are symmetric
        lab_like = grow(GameSampler(3, family="symmetric", mix="balanced"))
        models["fine-tuned, grown on lab-like games"] = FineTunedPopulation(
            lab_like, random_state=0
        )
        models["ensemble, fitted weights"] = StackedModel(models["ensemble"].models)
    return models


def study_folds(data: Experiment) -> list[tuple[np.ndarray, np.ndarray]]:
    """Hold out each study, and keep the copies of its games out of training too."""
    groups, studies = data.copies, data.views["study"].to_numpy()
    return [
        (
            np.flatnonzero(~np.isin(groups, groups[studies == study])),
            np.flatnonzero(studies == study),
        )
        for study in pd.unique(studies)
    ]


def main(source: str, which: str) -> None:
    everything = read_experiment(source)
    data = everything.select(shape="3x3") if which == "lab" else everything.select(study="zpeg25")
    models = models_for(data.games.shape[2])

    def scores(cv: object) -> pd.Series:
        comparison = compare_models(models, data, cv=cv, n_jobs=-1)
        return comparison.table.set_index("model")["nll"]

    shuffles = pd.concat([scores(GameKFold(10, random_state=seed)) for seed in range(3)], axis=1)
    board = pd.DataFrame({"10 folds": shuffles.mean(axis=1), "spread": np.ptp(shuffles.values, 1)})
    if which == "lab":
        board["new study"] = scores(study_folds(data))
    print(data, board.sort_values("10 folds").round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
