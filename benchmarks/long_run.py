"""Tabulate and draw a long run of ``gamelearn train``.

Usage: python benchmarks/long_run.py RUN/population.npz PICTURE.png
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

from gamelearn import PopulationLearner, analysis
from gamelearn.plotting import LifeCycleDisplay, TrainingDisplay

if __name__ == "__main__":
    learner = PopulationLearner.load(sys.argv[1])
    rules = analysis.rule_history(learner)
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    TrainingDisplay.from_estimator(learner, ax=axes[0])
    LifeCycleDisplay(rules).plot(axes[1])
    figure.savefig(sys.argv[2], dpi=130)

    shown = [g for g in learner.checkpoints_ if g >= 10**6 and str(g)[0] in "13"]
    lines = {}
    for generation in shown:
        seen = analysis.observe(learner.checkpoints_[generation])
        joint = analysis.equilibrium_play(seen).set_index("n_equilibria")["probability"]
        lines[generation] = {**joint, **analysis.mixed_correlation(seen).iloc[0, 1:]}
    print(pd.DataFrame(lines).T.round(3).to_string())
    print(rules.pivot(index="generation", columns="heuristic", values="coef").round(2).to_string())
