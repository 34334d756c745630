"""A mixture of types on real subjects: its shares, and its loss on subjects that it did not see.

Usage: python benchmarks/types_of_subjects.py GAMES CHOICES, for tidy tables that name subjects.
"""

import sys

from gamelearn import choice
from gamelearn.datasets import read_experiment
from gamelearn.estimation import Mixture, cross_validate

if __name__ == "__main__":
    data = read_experiment(*sys.argv[1:])
    mixture = Mixture(choice.make_types(), shared=["precision"]).fit(data)
    print(data, f"clustered by {mixture.cluster_} ({mixture.n_clusters_})")
    print(mixture.conf_int().round(3).to_string())
    is_clear = mixture.posterior_.max(axis=1) > 0.9
    print(f"One type has a chance above 90% for {is_clear.mean():.0%} of the subjects.")
    models = {
        "mixture": mixture,
        "level 1": choice.PlayerType("level 1"),
        "level-k": choice.LevelK(),
        "cognitive hierarchy": choice.CognitiveHierarchy(),
        "uniform": choice.Uniform(),
    }
    print(cross_validate(models, data, hold_out="subject", n_jobs=-1).round(3).to_string())
