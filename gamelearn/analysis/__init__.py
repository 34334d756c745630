"""An experiment's table of treatments; any player's behaviour as DataFrames; and sweeps.

A player's figures are expected values, not sampled play. Table and figure numbers are those of
Spiliopoulos (2008).
"""

from gamelearn.analysis._agreement import agreement
from gamelearn.analysis._mixed import mixed_correlation, mixed_history, mixed_play, mixed_rules
from gamelearn.analysis._observation import Observation, observe, uniform_games
from gamelearn.analysis._payoffs import mean_payoffs, pairing_payoffs, sophistication_regression
from gamelearn.analysis._rationality import dominance_play, equilibrium_play, selection_play
from gamelearn.analysis._rules import extract_rules, heuristic_hits, rule_history
from gamelearn.analysis._sweep import sweep
from gamelearn.treatments import TreatmentTable, treatment_table

__all__ = [
    "Observation",
    "TreatmentTable",
    "agreement",
    "dominance_play",
    "equilibrium_play",
    "extract_rules",
    "heuristic_hits",
    "mean_payoffs",
    "mixed_correlation",
    "mixed_history",
    "mixed_play",
    "mixed_rules",
    "observe",
    "pairing_payoffs",
    "rule_history",
    "selection_play",
    "sophistication_regression",
    "sweep",
    "treatment_table",
    "uniform_games",
]
