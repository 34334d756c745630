"""Ranking models on choices that they were not fitted on."""

import warnings
from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

import joblib
import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Array, Seed
from gamelearn.datasets import Data, Experiment, number_groups
from gamelearn.estimation._covariance import ClusteredCovariance
from gamelearn.estimation._folds import Fold, Splits, held_out_units, make_folds
from gamelearn.estimation._mixture import Mixture
from gamelearn.estimation._model import IdentificationWarning

Extra = TypeVar("Extra")
Records = TypeVar("Records", bound=Data)

# With few units, each moves the fits that are scored on the others, and their losses are skewed.
# In simulations with three games, this widening brought t intervals from 88-96% to 94-98%.
_FEW_UNITS = 4
_TAIL = 0.025  # on each side of a 95% interval


class HeldOut(NamedTuple, Generic[Extra]):
    """One model's results on held-out records."""

    log_likelihoods: Array  # of each record
    extras: list[Extra]  # of each fold


def cross_validate(
    models: Mapping[str, BaseEstimator],
    data: Data,
    *,
    hold_out: str = "game",
    cv: Splits = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Fit each model without each fold, and rank the models on those folds.

    :func:`~gamelearn.choice.compare_models` and :func:`~gamelearn.dynamics.horse_race` give the
    same ranking with further measures.

    Parameters
    ----------
    models : mapping of str to choice model, dynamic or mixture
    data : Experiment or RepeatedPlay
    hold_out : str, default="game"
        "game", which goes with its copies, "subject", "session", "run", or any other column.
    cv : int or splitter, optional
        By default 10 folds, or one for each unit.
    random_state : int or numpy generator, default=0
    n_jobs : int, optional
        The number of workers, as in joblib.
    progress : bool, default=False

    Returns
    -------
    DataFrame
        A line per ``model``, best first. ``nll`` is the negative log-likelihood per choice, and
        ``gap`` its excess over the best model's, with the :ref:`95% interval <gap-intervals>`
        ``low`` to ``high``. ``note`` says where a score is in-sample after all, because the model
        came trained on these games.

    Examples
    --------
    >>> from gamelearn.choice import LevelK, Uniform
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> models = {"uniform": Uniform(), "level 1": LevelK(1)}
    >>> cross_validate(models, load_haruvy_stahl())["model"].tolist()
    ['level 1', 'uniform']
    """
    folds = make_folds(data, hold_out, cv, random_state=resolve_seed(random_state))
    results = score_folds(models, data, folds, _nothing_more, n_jobs=n_jobs, progress=progress)
    fits = {name: result.log_likelihoods for name, result in results.items()}
    table = rank_models(fits, data, hold_out)
    table["note"] = [in_sample_note(model, data) for model in models.values()]
    return table.sort_values("nll", kind="stable", ignore_index=True)


def score_folds(
    models: Mapping[str, BaseEstimator],
    data: Records,
    folds: list[Fold],
    measure: Callable[[BaseEstimator, Records], Extra],
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> dict[str, HeldOut[Extra]]:
    """Fit a copy of each model on each fold's training records, and score its test records.

    ``measure`` takes whatever else is wanted from a fitted model and those test records.
    """
    if not models:
        raise ValueError("models must hold at least one model.")
    tasks = [
        joblib.delayed(_score_fold)(model, data, fold, measure)
        for model in models.values()
        for fold in folds
    ]
    results = joblib.Parallel(n_jobs, return_as="generator")(tasks)
    finished = list(progress_bar(results, "Fitting", len(tasks), disable=not progress, unit="fit"))
    in_order = iter(finished)
    held_out = {}
    for name in models:
        result = HeldOut[Extra](np.zeros(len(data.records)), [])
        for fold in folds:
            log_likelihoods, extra = next(in_order)
            result.log_likelihoods[scored_records(data, fold)] = log_likelihoods
            result.extras.append(extra)
        held_out[name] = result
    return held_out


def in_sample_note(model: BaseEstimator, data: Data) -> str:
    """Say in how many views a model knew the game before any fit; nothing, if in none."""
    model = getattr(model, "estimator", model)  # of a search
    n_seen = model.has_seen(data).sum() if hasattr(model, "has_seen") else 0
    return f"in-sample in {n_seen:,} of {len(data):,} views" if n_seen else ""


def scored_records(data: Data, fold: Fold) -> Array:
    """Return a fold's test records, less those that count no choice."""
    return fold.test[data.weights[fold.test] > 0]


def rank_models(log_likelihoods: Mapping[str, Array], data: Data, hold_out: str) -> pd.DataFrame:
    """Return each model's loss and its gap to the best, from held-out fits of the records."""
    losses = -np.array(list(log_likelihoods.values()))
    is_scored = ~np.isnan(losses).any(axis=0) & (data.weights > 0)  # by every model
    if not is_scored.any():
        raise ValueError("With initial='actual', runs need at least 2 periods to be scored.")
    losses = losses[:, is_scored]
    weights = data.weights[is_scored]
    nll = losses.sum(axis=1) / weights.sum()
    gaps = nll - nll.min()
    residuals = losses - losses[nll.argmin()] - np.outer(gaps, weights)

    units = number_groups([held_out_units(data, hold_out)[is_scored]])
    variances, df = _variances_of_means(residuals, weights, units)
    variances *= 1 + _FEW_UNITS / df
    if hold_out == "game" and "subject" in data.records:  # the same people play many games
        subjects = number_groups([data.units.number(data.records, "subject")[is_scored]])
        between, _ = _variances_of_means(residuals, weights, subjects)
        within, _ = _variances_of_means(residuals, weights, number_groups([subjects, units]))
        variances += np.maximum(between - within, 0)
    reach = student.isf(_TAIL, df) * np.sqrt(variances)
    table = {"nll": nll, "gap": gaps, "low": gaps - reach, "high": gaps + reach}
    return pd.DataFrame({"model": list(log_likelihoods), **table})


def _variances_of_means(residuals: Array, weights: Array, units: Array) -> tuple[Array, float]:
    """Return the clustered variance of each row's mean per choice, and its degrees of freedom."""
    one = np.ones((1, 1))  # the mean is the only parameter, and every choice has a slope of 1
    n_units = units.max() + 1
    sizes = np.bincount(units, weights) / weights.sum()
    alike = np.zeros(n_units, dtype=int)
    design = ClusteredCovariance.from_slopes(
        one, one, sizes, terms=alike, clusters=np.arange(n_units), situations=alike
    )
    totals = np.array([np.bincount(units, row) for row in residuals]) / weights.sum()
    variances = ((totals * design.enlargements.ravel()) ** 2).sum(axis=1)
    return variances, design.degrees_of_freedom(one)


def fit_copy(model: BaseEstimator, data: Data) -> BaseEstimator:
    """Fit a clone of a model. One from elsewhere, such as a grid search, gets arrays."""
    if hasattr(model, "log_likelihoods") or not isinstance(data, Experiment):
        return clone(model).fit(data)
    return clone(model).fit(data.games, data.counts)


def _score_fold(
    model: BaseEstimator,
    data: Records,
    fold: Fold,
    measure: Callable[[BaseEstimator, Records], Extra],
) -> tuple[Array, Extra]:
    test = data.take(scored_records(data, fold))
    # Small products gain nothing from threads, and results stay the same.
    with threadpool_limits(1), warnings.catch_warnings():
        for category in IdentificationWarning, ConvergenceWarning:  # only predictions matter here
            warnings.simplefilter("ignore", category)
        fitted = fit_copy(model, data.take(fold.train))
        if isinstance(fitted, Mixture):  # a subject's training choices tell of their type
            fits = fitted.log_likelihoods(data, first=fold.train)
            return fits[scored_records(data, fold)], measure(fitted, test)
        if hasattr(fitted, "log_likelihoods") or not isinstance(test, Experiment):
            return fitted.log_likelihoods(test), measure(fitted, test)
        return test.log_likelihoods(fitted.predict_proba(test.games)), measure(fitted, test)


def _nothing_more(model: BaseEstimator, data: Data) -> None:
    return None
