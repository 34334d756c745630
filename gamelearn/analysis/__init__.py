"""The behaviour of any player as tidy DataFrames, and sweeps over populations.

Figures are expected values, not sampled play. Table and figure numbers are those of
Spiliopoulos (2008).
"""

from gamelearn.analysis._agreement import agreement
from gamelearn.analysis._mixed import mixed_correlation, mixed_history, mixed_play, mixed_rules
from gamelearn.analysis._observation import Observation, observe, uniform_games
from gamelearn.analysis._outcomes import Outcome, earned_payoffs
from gamelearn.analysis._payoffs import mean_payoffs, pairing_payoffs, sophistication_regression
from gamelearn.analysis._permutation import (
    Effort,
    corrected,
    permutation_pvalues,
    smallest_gaps,
    smallest_pvalue,
)
from gamelearn.analysis._rationality import dominance_play, equilibrium_play, selection_play
from gamelearn.analysis._rules import extract_rules, heuristic_hits, rule_history
from gamelearn.analysis._samples import MAX_TREATMENTS, take_sample
from gamelearn.analysis._sweep import sweep
from gamelearn.analysis._treatment_notes import name_test
from gamelearn.analysis._treatments import TreatmentTable, check_test, treatment_table
from gamelearn.analysis._unit_means import WINDOWS

__all__ = [
    "MAX_TREATMENTS",
    "WINDOWS",
    "Effort",
    "Observation",
    "Outcome",
    "TreatmentTable",
    "agreement",
    "check_test",
    "corrected",
    "dominance_play",
    "earned_payoffs",
    "equilibrium_play",
    "extract_rules",
    "heuristic_hits",
    "mean_payoffs",
    "mixed_correlation",
    "mixed_history",
    "mixed_play",
    "mixed_rules",
    "name_test",
    "observe",
    "pairing_payoffs",
    "permutation_pvalues",
    "rule_history",
    "selection_play",
    "smallest_gaps",
    "smallest_pvalue",
    "sophistication_regression",
    "sweep",
    "take_sample",
    "treatment_table",
    "uniform_games",
]
