"""Tests of hypotheses that respect the clusters."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.typing import Array
from gamelearn.estimation._model import LikelihoodModel
from gamelearn.estimation._parameters import Parameter

_ONLY_ADD_PARAMETERS = "fixed", "by", "random", "correlated", "covariates", "habits"
_ROUNDING = 0.05  # in points of log-likelihood
_NO_VARIANCE = 1e-8  # a standard error, relative to those of the estimates in a contrast


class HypothesisTest(NamedTuple):
    """The result of a test.

    Attributes
    ----------
    statistic : float
        On the scale of a chi-square: twice the gain in log-likelihood, or Wald's statistic.
        In Vuong's test, it is Student's t.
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
    return _wald_test(model, hypothesis, model.summary_["estimate"].to_numpy(), scales=1.0)


def _wald_test(
    model: LikelihoodModel,
    hypothesis: Mapping[str, float | str],
    estimates: Array,
    scales: Array | float,
) -> HypothesisTest:
    """Test some functions of the estimates, whose derivatives are ``scales``."""
    contrasts = np.array([_contrast(model, name) for name in hypothesis])
    targets = np.zeros(len(contrasts))
    for place, value in enumerate(hypothesis.values()):
        if isinstance(value, str):
            contrasts[place] -= _contrast(model, value)
        else:
            targets[place] = value
    if np.linalg.matrix_rank(contrasts @ _free_directions(model)) < len(contrasts):
        raise ValueError("A part of the hypothesis follows from the others; leave it out.")
    gaps = contrasts @ estimates - targets
    contrasts *= scales
    df = len(contrasts)
    df_clusters = _df_clusters(model, contrasts)
    covariance = model.covariance_
    statistic = float(gaps @ np.linalg.solve(covariance.of(contrasts), gaps))
    # Hotelling's distribution, since the covariance is estimated from the clusters.
    shrinkage = 1 - (df - 1) / df_clusters
    fields = f_test(shrinkage * statistic / df, df, df_clusters - df + 1)
    effect = float(covariance.design_effects(contrasts).mean())
    clustered = HypothesisTest(statistic, df, **fields, design_effect=effect)
    naive = float(gaps @ np.linalg.solve(covariance.naive(contrasts), gaps))
    return max(clustered, _corrected(naive, df, np.inf, np.ones(1)), key=lambda test: test.pvalue)


def equality_test(model: LikelihoodModel, parameter: str | None = None) -> HypothesisTest:
    """Test, by Wald's method, that the parameters of a model with ``by`` are the same everywhere.

    Each is compared on the scale of its link, so precisions by their ratio.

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
    varying = [p for p in _declarations(model) if p.treatment]
    tested = [p for p in varying if parameter is None or p.answers_to(parameter)]
    if not tested:
        names = list(dict.fromkeys(p.pooled_name for p in varying))
        raise ValueError(
            f"A test of equality needs a parameter that differs through by=; those are {names}."
        )
    firsts = {p.pooled_name: p.name for p in reversed(tested)}
    contrasts = {p.name: firsts[p.pooled_name] for p in tested if p.name not in firsts.values()}
    for shares in model.estimates_.shares:  # if all other shares are equal, so is the last
        if shares.exhaustive and set(shares.names) <= set(contrasts):
            del contrasts[shares.names[-1]]
    if not contrasts:
        raise ValueError("There is only one treatment, so nothing can differ.")
    estimates = model.summary_["estimate"].to_numpy()
    is_log = np.array([p.link == "log" for p in _declarations(model)]) & (estimates > 0)
    positive = np.where(is_log, estimates, 1)
    return _wald_test(model, contrasts, np.where(is_log, np.log(positive), estimates), 1 / positive)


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
    results = [_corrected(statistic, df, np.inf, np.ones(1))]  # clusters never lower a p-value
    if full.cluster_ is None:
        return results[0]

    # A parameter at a bound has no variance. The other restrictions then stand for it or, if
    # there are none, all the parameters do.
    moves = stands_for @ _free_directions(restricted)
    restrictions = linalg.null_space(moves.T).T if moves.size else np.eye(len(moves))
    measured = _with_variance(full, restrictions)
    if not len(measured):
        measured = _with_variance(full, np.eye(len(_names(full))))
    if not len(measured):
        raise ValueError("No estimate is free to vary, so the effect of the clusters is unknown.")
    effects = full.covariance_.design_effects(measured)
    results.append(_corrected(statistic, df, _df_clusters(full, measured), effects))
    # A chance difference between treatments both raises the ratio and lowers the variance within
    # them. Over several restrictions that adds up. The restricted fit counts the difference as
    # variance, as a score test does.
    stands_for_several = stands_for.sum(axis=0) > 1
    pooled = _with_variance(restricted, np.eye(len(_names(restricted)))[stands_for_several])
    if df > 1 and len(pooled) and restricted.cluster_ == full.cluster_:
        effects = restricted.covariance_.design_effects(pooled)
        results.append(_corrected(statistic, df, np.inf, effects))
    return max(results, key=lambda result: result.pvalue)


def _corrected(statistic: float, df: int, df_clusters: float, effects: Array) -> HypothesisTest:
    """Match the mean and the variance of a ratio whose parts have these design effects."""
    evenness = effects.mean() ** 2 / (effects**2).mean()
    design_effect = float(effects.mean())
    fields = f_test(statistic / (df * design_effect), df * evenness, df_clusters)
    return HypothesisTest(statistic, df, **fields, design_effect=design_effect)


def _names(model: LikelihoodModel) -> list[str]:
    return model.summary_.index.tolist()


def _declarations(model: LikelihoodModel) -> list[Parameter]:
    return [model.parameters_[name] for name in _names(model)]


def _contrast(model: LikelihoodModel, name: str) -> Array:
    if name not in _names(model):
        raise ValueError(f"The model estimates {_names(model)}; got {name!r}.")
    status = model.summary_.loc[name, "status"]
    if status != "ok":
        raise ValueError(f"{name} has no standard error, since its status is {status!r}.")
    return (model.summary_.index == name).astype(float)


def _free_directions(model: LikelihoodModel) -> Array:
    """Return, as columns, the moves of the parameters that keep the shares' sums."""
    sums = [model.summary_.index.isin(s.names) for s in model.estimates_.shares if s.exhaustive]
    return linalg.null_space(np.array(sums, dtype=float)) if sums else np.eye(len(_names(model)))


def _nesting(restricted: LikelihoodModel, full: LikelihoodModel) -> Array:
    """Mark, for each of the full model's parameters, the restricted one that stands for it."""
    if len({(model.estimates_.fingerprint, model.n_choices_) for model in (restricted, full)}) > 1:
        raise ValueError("The models must be fitted on the same choices.")
    if not (restricted.converged_ and full.converged_):
        raise ValueError("A fit did not converge, so the ratio of the likelihoods means nothing.")
    restrictions = restrictions_of(restricted, full)
    stands_for = np.zeros((len(_names(full)), len(_names(restricted))))
    for place, ours in enumerate(_declarations(restricted)):
        stands_for[:, place] = [_stands_for(ours, p, restrictions) for p in _declarations(full)]
    if restricted.n_parameters_ == full.n_parameters_ or not stands_for.any(axis=0).all():
        raise ValueError(
            f"The models are not nested: one estimates {_names(restricted)}, and the other "
            f"{_names(full)}. Compare them by vuong_test or cross_validate."
        )
    if _names(restricted) and (unlike := _unlike_settings(restricted, full)):
        raise ValueError(f"The models are not nested: they differ in {' and '.join(unlike)}.")
    if restricted.log_likelihood_ > full.log_likelihood_ + _ROUNDING:
        raise ValueError("The smaller model fits better, so it is no special case of the larger.")
    if _names(restricted) and not _are_related(restricted, full):
        warnings.warn(
            f"The test holds only if {type(restricted).__name__} is a special case of "
            f"{type(full).__name__}, which it does not declare.",
            stacklevel=3,
        )
    return stands_for


def are_nested(first: LikelihoodModel, second: LikelihoodModel) -> bool:
    """Say whether one of two fits is known to be a special case of the other."""
    restricted, full = sorted([first, second], key=lambda model: model.n_parameters_)
    if not _are_related(restricted, full):
        return False
    try:
        _nesting(restricted, full)
    except ValueError:
        return False
    return True


def _are_related(restricted: LikelihoodModel, full: LikelihoodModel) -> bool:
    is_subclass = isinstance(restricted, type(full)) or isinstance(full, type(restricted))
    return is_subclass or bool(restrictions_of(restricted, full))


def restrictions_of(model: LikelihoodModel, larger: LikelihoodModel) -> Mapping[str, float | str]:
    """Return what makes a model of a larger class into this one; nothing, if that is not known."""
    known = [rules for kind, rules in model.special_case_of.items() if isinstance(larger, kind)]
    return known[0] if known else {}


def _stands_for(ours: Parameter, theirs: Parameter, tied: Mapping[str, float | str]) -> bool:
    """Say whether a restricted model's parameter takes another's place, as tau does tau[high]'s."""
    return (
        ours.symbol in (theirs.symbol, tied.get(theirs.symbol))
        and ours.of_type in (None, theirs.of_type)
        and ours.treatment in (None, theirs.treatment)
    )


def _unlike_settings(model: LikelihoodModel, larger: LikelihoodModel) -> list[str]:
    """Name the settings that keep a model from being a special case of a larger one."""
    ours = model.get_params(deep=False) | model.design_
    theirs = larger.get_params(deep=False) | larger.design_
    common = (set(ours) & set(theirs)) - {*_ONLY_ADD_PARAMETERS, "cluster", *larger.parameters}
    variation = model.variation()
    if not variation.random and "types" not in ours:  # then it does not matter who chose
        common.discard("subject")
    unlike = {name for name in common if repr(ours[name]) != repr(theirs[name])}
    if ours.get("utility") == "given" and theirs.get("utility") != "rescaled":
        unlike.discard("utility")  # the utilities with parameters start from the payoffs as given
    for name, kind in ours.get("types", {}).items():
        if repr(kind) != repr(theirs.get("types", {}).get(name)):
            unlike.add(f"the type {name!r}")
    tied = restrictions_of(model, larger)
    unlike.update(f"how {name} varies" for name, to in tied.items() if to in variation.varying)
    held = {**model.fixed_, **tied}
    for name, value in larger.fixed_.items():
        our_value = held.get(name, value)
        if held.get(our_value, our_value) != value:  # it may be tied to another parameter
            unlike.add(name)
    return sorted(unlike - set(model.nesting_settings))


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


def f_test(f_statistic: float, f_df: float, df_clusters: float) -> dict[str, float]:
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
