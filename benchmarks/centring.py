"""Whether centred payoffs make a population a better model of people.

Usage: python benchmarks/centring.py FOLDER, the reference data.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from gamelearn import GameSampler, HumanDataScorer, PopulationChoiceModel, PopulationLearner
from gamelearn.datasets import Experiment, read_experiment

N_SEEDS = 3


def studies(folder: Path) -> dict[str, Experiment]:
    human = read_experiment(folder / "human")
    online = folder / "subjects" / "callaway"
    return {
        "Lab 3x3": human.select(shape="3x3"),
        "Online 3x3": read_experiment(
            online / "games.csv", online / "counts.csv", ignore_rest=True
        ),
        "Online 2x2": human.select(study="zpeg25"),
        "Lab 2x2": human.select(study="cvh03"),
        "Dilemmas": read_experiment(folder / "dilemmas"),
        "Eye-tracking 2x2": read_experiment(folder / "subjects" / "stewart", ignore_rest=True),
    }


def losses(learner: PopulationLearner, study: Experiment) -> dict[str, float]:
    found = {}
    for name, centre in ("paper", False), ("centred", True):
        search = HumanDataScorer(learner, centre=centre, scoring="likelihood").fit(study)
        found[f"searched, {name}"] = -search.held_out_score_
        found[f"as it is, {name}"] = -PopulationChoiceModel(learner, centre=centre).score(study)
    return found


if __name__ == "__main__":
    learners = {
        n: [PopulationLearner(random_state=seed).fit(GameSampler(n)) for seed in range(N_SEEDS)]
        for n in (2, 3)
    }
    table = {}
    for name, study in studies(Path(sys.argv[1])).items():
        n_actions = np.shape(study.games)[-1]
        table[name] = pd.DataFrame([losses(each, study) for each in learners[n_actions]]).mean()
    print(pd.DataFrame(table).sort_index().round(3).to_string())
