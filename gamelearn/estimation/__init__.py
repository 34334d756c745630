"""Maximum likelihood, standard errors, tests, mixtures and cross-validation, for any model."""

from gamelearn.estimation._batches import Batched, Values
from gamelearn.estimation._bootstrap import Bootstrap, cluster_bootstrap
from gamelearn.estimation._covariance import ClusteredCovariance, Covariance
from gamelearn.estimation._estimates import Estimates
from gamelearn.estimation._fits import Fits, fit_models
from gamelearn.estimation._folds import GameKFold, Splits, held_out_units, make_folds
from gamelearn.estimation._held_out import fit_copy, predict_folds
from gamelearn.estimation._hypotheses import (
    HypothesisTest,
    equality_test,
    likelihood_ratio_test,
    wald_test,
)
from gamelearn.estimation._likelihood import KnockOn, Likelihood
from gamelearn.estimation._mixture import Mixture
from gamelearn.estimation._model import (
    IdentificationWarning,
    LikelihoodModel,
    blend_treatments,
    each_treatment,
    exchange_rate,
    in_fitted_unit,
    mean_log_likelihood,
    varying_columns,
)
from gamelearn.estimation._parameters import Parameter, Shares, declared, held_values
from gamelearn.estimation._profile import Profile
from gamelearn.estimation._ranking import Comparison, compare, cross_validate, rank_models
from gamelearn.estimation._table import BIC_OF_MIXTURES, ResultsTable, results_table
from gamelearn.estimation._treatments import By, columns_of
from gamelearn.estimation._unit import PayoffUnit, in_unit, unit_of

__all__ = [
    "BIC_OF_MIXTURES",
    "Batched",
    "Bootstrap",
    "By",
    "ClusteredCovariance",
    "Comparison",
    "Covariance",
    "Estimates",
    "Fits",
    "GameKFold",
    "HypothesisTest",
    "IdentificationWarning",
    "KnockOn",
    "Likelihood",
    "LikelihoodModel",
    "Mixture",
    "Parameter",
    "PayoffUnit",
    "Profile",
    "ResultsTable",
    "Shares",
    "Splits",
    "Values",
    "blend_treatments",
    "cluster_bootstrap",
    "columns_of",
    "compare",
    "cross_validate",
    "declared",
    "each_treatment",
    "equality_test",
    "exchange_rate",
    "fit_copy",
    "fit_models",
    "held_out_units",
    "held_values",
    "in_fitted_unit",
    "in_unit",
    "likelihood_ratio_test",
    "make_folds",
    "mean_log_likelihood",
    "predict_folds",
    "rank_models",
    "results_table",
    "unit_of",
    "varying_columns",
    "wald_test",
]
