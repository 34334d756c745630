"""Vuong's test of two models, neither of which holds the other."""

from functools import reduce

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array
from gamelearn.datasets import Data, join_groups, number_groups
from gamelearn.estimation._covariance import ClusteredMean
from gamelearn.estimation._estimates import fingerprint
from gamelearn.estimation._hypotheses import HypothesisTest, are_nested, f_test
from gamelearn.estimation._mixture import ties_choices
from gamelearn.estimation._model import LikelihoodModel, with_named_columns
from gamelearn.estimation._subjects import Subjects

_ROUNDING = 1e-3  # in a choice's log-likelihood; two searches for one prediction differ by less


def vuong_test(
    first: LikelihoodModel,
    second: LikelihoodModel,
    data: Data | None = None,
    *,
    correction: str | None = "aic",
) -> HypothesisTest:
    """Test that two models are equally near the truth (Vuong 1989), by clusters.

    The ``statistic`` is Student's t, with ``df_clusters`` degrees of freedom. It is positive if the
    first model is the nearer, and the p-value is two-sided. The clusters are the wider of the two
    models'.

    Parameters
    ----------
    first, second : models that were fitted on the same data
        For a special case of the other, use :func:`likelihood_ratio_test`.
    data : Experiment or RepeatedPlay, optional
        Those data. They are needed only if both models were loaded, since files hold no records.
    correction : {"aic", "bic"} or None, default="aic"
        What a model pays for each parameter: 1 point of log-likelihood, which is what fitting one
        gains by chance, or half the log of the number of choices, or nothing.

    Returns
    -------
    HypothesisTest

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy, NoisyEquilibrium
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> test = vuong_test(CognitiveHierarchy().fit(study), NoisyEquilibrium().fit(study))
    >>> test.statistic > 0, test.pvalue < 0.001
    (True, True)
    """
    data = _common_data(first, second, data)
    price = 0.0
    if correction is not None:
        check_option(correction, "correction", ("aic", "bic"))
        price = 1.0 if correction == "aic" else np.log(first.n_choices_) / 2
    gains = first.log_likelihoods(data) - second.log_likelihoods(data)
    is_scored = ~np.isnan(gains) & (data.weights > 0)
    gains, weights = gains[is_scored], data.weights[is_scored]
    residuals = gains - weights * gains.sum() / weights.sum()
    if np.abs(residuals / weights).max() < _ROUNDING:
        raise ValueError("The two models predict alike, so no test can tell them apart.")
    lead = (gains.sum() - price * (first.n_parameters_ - second.n_parameters_)) / weights.sum()
    independent = (residuals**2 / weights).sum() / weights.sum() ** 2

    def result(variance: float, df: float) -> HypothesisTest:
        statistic = float(lead / np.sqrt(variance))
        effect = float(variance / independent)
        return HypothesisTest(statistic, 1, **f_test(statistic**2, 1, df), design_effect=effect)

    results = [result(independent, np.inf)]  # clusters never lower a p-value
    if units := [*_units(first, data), *_units(second, data)]:
        clusters = number_groups([reduce(join_groups, units)[is_scored]])
        mean = ClusteredMean(weights, clusters)
        if not mean.df > 0:
            raise ValueError("The two models' clusters overlap, so that only one is left.")
        results.append(result(mean.variance(residuals), mean.df))
    return max(reversed(results), key=lambda test: test.pvalue)


def _common_data(first: LikelihoodModel, second: LikelihoodModel, data: Data | None) -> Data:
    for model in first, second:
        check_is_fitted(model, "summary_")
    known = [each for each in (data, first.estimates_.data, second.estimates_.data) if each]
    if not known:
        raise ValueError(
            "Loaded models hold no records, so pass the data that they were fitted on."
        )
    prints = {fingerprint(known[0]), first.estimates_.fingerprint, second.estimates_.fingerprint}
    if len(prints) > 1 or first.n_choices_ != second.n_choices_:
        raise ValueError("The models must be fitted on the same choices.")
    if not (first.converged_ and second.converged_):
        raise ValueError("A fit did not converge, so the ratio of the likelihoods means nothing.")
    if are_nested(first, second):
        raise ValueError("One model is a special case of the other; use likelihood_ratio_test.")
    return with_named_columns(second, with_named_columns(first, known[0]))


def _units(model: LikelihoodModel, data: Data) -> list[Array]:
    """Return the groupings of the records within which a model's choices hang together."""
    units = [Subjects(data, model.subject).numbers] if ties_choices(model) else []
    if model.cluster_ is not None:
        units.append(data.units.number(data.records, model.cluster_))
    return units
