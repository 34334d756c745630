"""Simple rules of play, and finding which of them explain a player."""

from gamelearn.heuristics._featurizer import HeuristicFeaturizer
from gamelearn.heuristics._logit import fit_conditional_logit
from gamelearn.heuristics._rules import prescriptions

__all__ = ["HeuristicFeaturizer", "fit_conditional_logit", "prescriptions"]
