"""Simple rules of play, and finding which of them explain a player."""

from gamelearn._utils.stats import share
from gamelearn.heuristics._conditional import ConditionalLogit, identified_features
from gamelearn.heuristics._equilibrium import mean_equilibrium, pure_equilibria
from gamelearn.heuristics._featurizer import HeuristicFeaturizer
from gamelearn.heuristics._logit import fit_conditional_logit
from gamelearn.heuristics._rules import (
    MAX_LEVEL,
    Heuristics,
    iterate_replies,
    level_k,
    prescriptions,
)

__all__ = [
    "MAX_LEVEL",
    "ConditionalLogit",
    "HeuristicFeaturizer",
    "Heuristics",
    "fit_conditional_logit",
    "identified_features",
    "iterate_replies",
    "level_k",
    "mean_equilibrium",
    "prescriptions",
    "pure_equilibria",
    "share",
]
