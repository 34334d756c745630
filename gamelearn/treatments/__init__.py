"""An outcome by treatment, and its tests. Users find the table in ``analysis``."""

from gamelearn.treatments._notes import name_test
from gamelearn.treatments._outcomes import Outcome, earned_payoffs
from gamelearn.treatments._permutation import (
    Effort,
    corrected,
    permutation_pvalues,
    smallest_gaps,
    smallest_pvalue,
)
from gamelearn.treatments._samples import MAX_TREATMENTS, take_sample
from gamelearn.treatments._table import TreatmentTable, check_test, treatment_table
from gamelearn.treatments._unit_means import WINDOWS

__all__ = [
    "MAX_TREATMENTS",
    "WINDOWS",
    "Effort",
    "Outcome",
    "TreatmentTable",
    "check_test",
    "corrected",
    "earned_payoffs",
    "name_test",
    "permutation_pvalues",
    "smallest_gaps",
    "smallest_pvalue",
    "take_sample",
    "treatment_table",
]
