"""Maximum likelihood, standard errors, tests, mixtures and cross-validation, for any model."""

from gamelearn.estimation._batches import Batched, Values
from gamelearn.estimation._bootstrap import Bootstrap, cluster_bootstrap
from gamelearn.estimation._cells import LEFT_OUT, Cells, Sums, Varied, count_draws, draw_of
from gamelearn.estimation._covariance import ClusteredCovariance, Covariance
from gamelearn.estimation._covariates import Covariate
from gamelearn.estimation._derived import covariate_effects, delta_method, treatments_of
from gamelearn.estimation._differences import Integration
from gamelearn.estimation._estimates import Estimates
from gamelearn.estimation._fits import Fits, fit_models, prepare_test
from gamelearn.estimation._folds import GameKFold, Splits, held_out_units, make_folds
from gamelearn.estimation._held_out import fit_copy, predict_folds
from gamelearn.estimation._hypotheses import (
    HypothesisTest,
    equality_test,
    likelihood_ratio_test,
    wald_test,
)
from gamelearn.estimation._likelihood import FirstStepError, Likelihood
from gamelearn.estimation._links import from_link, to_link
from gamelearn.estimation._mixture import Mixture
from gamelearn.estimation._model import (
    IdentificationWarning,
    LikelihoodModel,
    at_means,
    exchange_rate,
    in_fitted_unit,
    mean_log_likelihood,
    median_values,
    predict_rows,
    varying_columns,
)
from gamelearn.estimation._new_subjects import (
    as_subjects,
    blend_records,
    depends_on_records,
    draw_subjects,
    each_draw,
)
from gamelearn.estimation._parameters import Parameter, Shares, declared, held_values
from gamelearn.estimation._profile import Profile
from gamelearn.estimation._purpose import only_for_scoring
from gamelearn.estimation._ranking import Comparison, compare, cross_validate, rank_models
from gamelearn.estimation._request import Covariates, Random
from gamelearn.estimation._table import (
    BIC_OF_MIXTURES,
    ResultsTable,
    results_table,
)
from gamelearn.estimation._treatments import By, columns_of
from gamelearn.estimation._unit import PayoffUnit, in_unit, unit_of, without_unit
from gamelearn.estimation._variation import Variation, spread_of
from gamelearn.estimation._vuong import vuong_test

__all__ = [
    "BIC_OF_MIXTURES",
    "LEFT_OUT",
    "Batched",
    "Bootstrap",
    "By",
    "Cells",
    "ClusteredCovariance",
    "Comparison",
    "Covariance",
    "Covariate",
    "Covariates",
    "Estimates",
    "FirstStepError",
    "Fits",
    "GameKFold",
    "HypothesisTest",
    "IdentificationWarning",
    "Integration",
    "Likelihood",
    "LikelihoodModel",
    "Mixture",
    "Parameter",
    "PayoffUnit",
    "Profile",
    "Random",
    "ResultsTable",
    "Shares",
    "Splits",
    "Sums",
    "Values",
    "Variation",
    "Varied",
    "as_subjects",
    "at_means",
    "blend_records",
    "cluster_bootstrap",
    "columns_of",
    "compare",
    "count_draws",
    "covariate_effects",
    "cross_validate",
    "declared",
    "delta_method",
    "depends_on_records",
    "draw_of",
    "draw_subjects",
    "each_draw",
    "equality_test",
    "exchange_rate",
    "fit_copy",
    "fit_models",
    "from_link",
    "held_out_units",
    "held_values",
    "in_fitted_unit",
    "in_unit",
    "likelihood_ratio_test",
    "make_folds",
    "mean_log_likelihood",
    "median_values",
    "only_for_scoring",
    "predict_folds",
    "predict_rows",
    "prepare_test",
    "rank_models",
    "results_table",
    "spread_of",
    "to_link",
    "treatments_of",
    "unit_of",
    "varying_columns",
    "vuong_test",
    "wald_test",
    "without_unit",
]
