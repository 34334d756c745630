"""Tests of hypotheses that respect the clusters."""

import re
import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.typing import Array
from gamelearn.estimation._model import LikelihoodModel
from gamelearn.estimation._treatments import is_kind

_ROUNDING = 0.05  # in points of log-likelihood
_NO_VARIANCE = 1e-8  # a standard error, relative to those of the estimates in a contrast


class HypothesisTest(NamedTuple):
    """The result of a test.

    Attributes
    ----------
    statistic : float
        On the scale of a chi-square: twice the gain in log-likelihood, or Wald's statistic.
    df : int
        The number of restrictions.
    pvalue : float
        The tail of ``f_statistic`` under the F distribution with ``f_df`` and ``df_clusters``
        degrees of freedom. It allows for the clusters, as a chi-square of ``statistic`` would not.
    f_statistic, f_df : float
        The statistic as corrected for the clusters, and its first degrees of freedom.
    df_clusters : float
        Its second degrees of freedom, which may be infinite.
    design_effect : float
        How many times larger the clusters make the variance of what is tested.
    """

    statistic: float
    df: int
    pvalue: float
    f_statistic: float
    f_df: float
    df_clusters: float
    design_effect: float


def wald_test(model: LikelihoodModel, hypothesis: Mapping[str, float | str]) -> HypothesisTest:
    """Test that some parameters equal given numbers, or other parameters.

    Parameters
    ----------
    model : fitted model
    hypothesis : mapping of str to float or str
        As in ``{"tau": 1.5}`` or ``{"tau[high]": "tau[low]"}``. All parts are tested jointly.

    Returns
    -------
    HypothesisTest

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> model = CognitiveHierarchy().fit(load_haruvy_stahl())
    >>> wald_test(model, {"tau": 1.5}).pvalue < 0.01
    True
    """
    check_is_fitted(model, "summary_")
    if not hypothesis:
        raise ValueError("hypothesis must name at least one parameter.")
    contrasts = np.array([_contrast(model, name) for name in hypothesis])
    targets = np.zeros(len(contrasts))
    for place, value in enumerate(hypothesis.values()):
        if isinstance(value, str):
            contrasts[place] -= _contrast(model, value)
        else:
            targets[place] = value
    if np.linalg.matrix_rank(contrasts @ _free_directions(model)) < len(contrasts):
        raise ValueError("A part of the hypothesis follows from the others; leave it out.")
    df_clusters = _df_clusters(model, contrasts)
    gaps = contrasts @ model.summary_["estimate"].to_numpy() - targets
    statistic = float(gaps @ np.linalg.solve(model.covariance_.of(contrasts), gaps))
    # Hotelling's distribution, since the covariance is estimated from the clusters.
    df = len(contrasts)
    shrinkage = 1 - (df - 1) / df_clusters
    f_test = _f_test(shrinkage * statistic / df, df, df_clusters - df + 1)
    design_effect = float(_design_effects(model, contrasts).mean())
    return HypothesisTest(statistic, df, **f_test, design_effect=design_effect)


def equality_test(model: LikelihoodModel, parameter: str | None = None) -> HypothesisTest:
    """Test, by Wald's method, that the parameters of a model with ``by`` are the same everywhere.

    Parameters
    ----------
    model : fitted model
    parameter : str, optional
        One parameter by its plain name, or "share" for all shares. By default all that differ are
        tested jointly.

    Returns
    -------
    HypothesisTest
    """
    check_is_fitted(model, "summary_")
    varying = [name for name, column in model.treatments_.column_of.items() if column]
    tested = [name for name in varying if parameter is None or is_kind(name, parameter)]
    if not tested:
        raise ValueError(
            f"A test of equality needs a parameter that differs through by=; those are {varying}."
        )
    contrasts: dict[str, float | str] = {}
    for plain in tested:
        first, *others = (name for name in _names(model) if is_kind(name, plain))
        contrasts |= dict.fromkeys(others, first)
    for shares in model.shares_of_:  # if all other shares are equal, so is the last
        if shares.exhaustive and set(shares.names) <= set(contrasts):
            del contrasts[shares.names[-1]]
    if not contrasts:
        raise ValueError("There is only one treatment, so nothing can differ.")
    return wald_test(model, contrasts)


def likelihood_ratio_test(restricted: LikelihoodModel, full: LikelihoodModel) -> HypothesisTest:
    """Test a model against one that holds it as a special case.

    With clusters the ratio is no chi-square. It is divided by the design effect of the
    restrictions, and referred to an F distribution (Rao and Scott 1984). A restriction that lies
    on a bound, such as a share of 0, makes the test conservative.

    Parameters
    ----------
    restricted, full : models that were fitted on the same data
        In either order. The smaller fixes, pools or lacks some parameters of the larger, whose
        clusters are used.

    Returns
    -------
    HypothesisTest

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> usual = CognitiveHierarchy(fixed={"tau": 1.5}).fit(study)
    >>> likelihood_ratio_test(usual, CognitiveHierarchy().fit(study)).df
    1
    """
    for model in restricted, full:
        check_is_fitted(model, "summary_")
    restricted, full = sorted([restricted, full], key=lambda model: model.n_parameters_)
    stands_for = _nesting(restricted, full)
    statistic = max(2 * (full.log_likelihood_ - restricted.log_likelihood_), 0.0)
    df = full.n_parameters_ - restricted.n_parameters_
    if full.cluster_ is None:
        return HypothesisTest(
            statistic, df, **_f_test(statistic / df, df, np.inf), design_effect=1.0
        )

    # A parameter at a bound has no variance. The other restrictions then stand for it or, if
    # there are none, all the parameters do.
    moves = stands_for @ _free_directions(restricted)
    restrictions = linalg.null_space(moves.T).T if moves.size else np.eye(len(moves))
    measured = _with_variance(full, restrictions)
    if not len(measured):
        measured = _with_variance(full, np.eye(len(_names(full))))
    if not len(measured):
        raise ValueError("No estimate is free to vary, so the effect of the clusters is unknown.")
    results = [
        _corrected(statistic, df, _df_clusters(full, measured), _design_effects(full, measured))
    ]
    # A chance difference between treatments both raises the ratio and lowers the variance within
    # them. The restricted fit counts that difference as variance, as a score test does.
    stands_for_several = stands_for.sum(axis=0) > 1
    pooled = _with_variance(restricted, np.eye(len(_names(restricted)))[stands_for_several])
    if len(pooled) and restricted.cluster_ == full.cluster_:
        results.append(_corrected(statistic, df, np.inf, _design_effects(restricted, pooled)))
    return max(results, key=lambda result: result.pvalue)


def _corrected(statistic: float, df: int, df_clusters: float, effects: Array) -> HypothesisTest:
    """Match the mean and the variance of a ratio whose parts have these design effects."""
    evenness = effects.mean() ** 2 / (effects**2).mean()
    design_effect = float(effects.mean())
    f_test = _f_test(statistic / (df * design_effect), df * evenness, df_clusters)
    return HypothesisTest(statistic, df, **f_test, design_effect=design_effect)


def _names(model: LikelihoodModel) -> list[str]:
    return model.summary_.index.tolist()


def _contrast(model: LikelihoodModel, name: str) -> Array:
    if name not in _names(model):
        raise ValueError(f"The model estimates {_names(model)}; got {name!r}.")
    status = model.summary_.loc[name, "status"]
    if status != "ok":
        raise ValueError(f"{name} has no standard error, since its status is {status!r}.")
    return (model.summary_.index == name).astype(float)


def _free_directions(model: LikelihoodModel) -> Array:
    """Return, as columns, the moves of the parameters that keep the shares' sums."""
    sums = [model.summary_.index.isin(s.names) for s in model.shares_of_ if s.exhaustive]
    return linalg.null_space(np.array(sums, dtype=float)) if sums else np.eye(len(_names(model)))


def _nesting(restricted: LikelihoodModel, full: LikelihoodModel) -> Array:
    """Mark, for each of the full model's parameters, the restricted one that stands for it."""
    if (restricted.fingerprint_, restricted.n_choices_) != (full.fingerprint_, full.n_choices_):
        raise ValueError("The models must be fitted on the same choices.")
    if not (restricted.converged_ and full.converged_):
        raise ValueError("A fit did not converge, so the ratio of the likelihoods means nothing.")
    # "tau" stands for "tau[high]" and for "tau[low]".
    stands_for = np.zeros((len(_names(full)), len(_names(restricted))))
    restrictions = restricted.restrictions_of(full)
    tied = {name: other for name, other in (restrictions or {}).items() if isinstance(other, str)}
    parts_of_full = [{tied.get(part, part) for part in _parts(name)} for name in _names(full)]
    for place, name in enumerate(_names(restricted)):
        stands_for[:, place] = [_parts(name) <= parts for parts in parts_of_full]
    if restricted.n_parameters_ == full.n_parameters_ or not stands_for.any(axis=0).all():
        raise ValueError(
            f"The models are not nested: one estimates {_names(restricted)}, and the other "
            f"{_names(full)}. Compare them by AIC, BIC or cross_validate."
        )
    if _names(restricted) and (unlike := restricted.unlike_settings(full)):
        raise ValueError(f"The models are not nested: they differ in {' and '.join(unlike)}.")
    if restricted.log_likelihood_ > full.log_likelihood_ + _ROUNDING:
        raise ValueError("The smaller model fits better, so it is no special case of the larger.")
    are_related = isinstance(restricted, type(full)) or isinstance(full, type(restricted))
    if _names(restricted) and not are_related and restrictions is None:
        warnings.warn(
            f"The test holds only if {type(restricted).__name__} is a special case of "
            f"{type(full).__name__}, which their parameters' names cannot show.",
            stacklevel=3,
        )
    return stands_for


def _parts(name: str) -> set[str]:
    """Split a name such as "tau[high]" into "tau" and "[high]"."""
    return set(re.split(r"(?=\[)", name))


def _with_variance(model: LikelihoodModel, contrasts: Array) -> Array:
    """Return independent mixes of the contrasts, leaving out those that have no variance."""
    basis = model.covariance_.basis
    if not basis.size or not len(contrasts):
        return contrasts[:0]
    sizes = np.linalg.norm(np.abs(contrasts) @ np.abs(basis), axis=1, keepdims=True)
    scaled = contrasts / np.where(sizes > 0, sizes, 1)
    mixes, lengths, _ = np.linalg.svd(scaled @ basis, full_matrices=False)
    return mixes[:, lengths > _NO_VARIANCE].T @ scaled


def _df_clusters(model: LikelihoodModel, contrasts: Array) -> float:
    df = model.covariance_.degrees_of_freedom(contrasts)
    if not df > len(contrasts) - 1:
        raise ValueError(
            f"Too few clusters for this test: {model.n_clusters_} by {model.cluster_}. Test fewer "
            "parameters, or cluster by a narrower unit."
        )
    return df


def _design_effects(model: LikelihoodModel, contrasts: Array) -> Array:
    covariance = model.covariance_
    return linalg.eigvalsh(covariance.of(contrasts), covariance.naive(contrasts))


def _f_test(f_statistic: float, f_df: float, df_clusters: float) -> dict[str, float]:
    """Return the fields of a result that describe its F test."""
    if np.isinf(df_clusters):
        pvalue = stats.chi2.sf(f_df * f_statistic, f_df)
    else:
        pvalue = stats.f.sf(f_statistic, f_df, df_clusters)
    return {
        "pvalue": float(pvalue),
        "f_statistic": float(f_statistic),
        "f_df": float(f_df),
        "df_clusters": df_clusters,
    }
