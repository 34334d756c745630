"""Maximum likelihood, standard errors, tests, mixtures and cross-validation, for any model."""

from gamelearn.estimation._batches import Batched, Values
from gamelearn.estimation._bootstrap import Bootstrap, cluster_bootstrap
from gamelearn.estimation._covariance import ClusteredCovariance, Covariance
from gamelearn.estimation._fits import (
    Fits,
    Question,
    against_settings,
    answer_questions,
    treatment_questions,
)
from gamelearn.estimation._folds import Fold, GameKFold, Splits, held_out_units, make_folds
from gamelearn.estimation._hypotheses import (
    HypothesisTest,
    equality_test,
    likelihood_ratio_test,
    wald_test,
)
from gamelearn.estimation._likelihood import Likelihood, Parameter, Shares
from gamelearn.estimation._mixture import Mixture
from gamelearn.estimation._model import IdentificationWarning, LikelihoodModel
from gamelearn.estimation._table import ResultsTable, results_table
from gamelearn.estimation._treatments import By, Treatments
from gamelearn.estimation._validation import (
    cross_validate,
    fit_copy,
    in_sample_note,
    rank_models,
    score_folds,
    scored_records,
)

__all__ = [
    "Batched",
    "Bootstrap",
    "By",
    "ClusteredCovariance",
    "Covariance",
    "Fits",
    "Fold",
    "GameKFold",
    "HypothesisTest",
    "IdentificationWarning",
    "Likelihood",
    "LikelihoodModel",
    "Mixture",
    "Parameter",
    "Question",
    "ResultsTable",
    "Shares",
    "Splits",
    "Treatments",
    "Values",
    "against_settings",
    "answer_questions",
    "cluster_bootstrap",
    "cross_validate",
    "equality_test",
    "fit_copy",
    "held_out_units",
    "in_sample_note",
    "likelihood_ratio_test",
    "make_folds",
    "rank_models",
    "results_table",
    "score_folds",
    "scored_records",
    "treatment_questions",
    "wald_test",
]
