"""Predictions of choices that a model was not fitted on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from gamelearn._utils.progress import only_if_slow, progress_bar
from gamelearn._utils.typing import Array
from gamelearn._utils.workers import one_thread_inside, run_tasks
from gamelearn.datasets import Data, Experiment
from gamelearn.estimation._folds import Fold
from gamelearn.estimation._mixture import ties_choices
from gamelearn.estimation._purpose import only_for_scoring
from gamelearn.estimation._subjects import Subjects


class HeldOut(NamedTuple):
    """One model's predictions of held-out records, as far as it makes them."""

    log_likelihoods: Array  # of each record
    shares: Any = None  # of one-shot choices, in the form of their counts
    periods: pd.DataFrame | None = None  # of repeated play, as a dynamic's evaluate gives them


def predict_folds(
    models: Mapping[str, BaseEstimator],
    data: Data,
    folds: Sequence[Fold],
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> dict[str, HeldOut]:
    """Fit a copy of each model on each fold's training records, and predict its test records."""
    if not models:
        raise ValueError("models must hold at least one model.")
    folds = [Fold(train, test[data.weights[test] > 0]) for train, test in folds]
    with progress_bar("Preparing", show=only_if_slow(progress)):
        ready = [m.for_folds_of(data) if hasattr(m, "for_folds_of") else m for m in models.values()]
    tasks = [joblib.delayed(_predict_fold)(m, data, fold) for m in ready for fold in folds]
    # A list of models tends to end with the slowest, and a late start would leave workers idle.
    in_order = reversed(run_tasks(tasks[::-1], n_jobs, "Fitting", show=progress, unit="fit"))
    return {name: _joined([next(in_order) for _ in folds], data, folds) for name in models}


def fit_copy(model: BaseEstimator, data: Data) -> BaseEstimator:
    """Fit a clone of a model. One from elsewhere, such as a grid search, gets arrays."""
    if hasattr(model, "log_likelihoods") or not isinstance(data, Experiment):
        return clone(model).fit(data)
    return clone(model).fit(data.games, data.counts)


def _predict_fold(model: BaseEstimator, data: Data, fold: Fold) -> HeldOut:
    test = data.take(fold.test)
    with one_thread_inside(), only_for_scoring():
        fitted = fit_copy(model, data.take(fold.train))
        if isinstance(test, Experiment) and not hasattr(fitted, "log_likelihoods"):
            shares = fitted.predict_proba(test.games)
            return HeldOut(test.log_likelihoods(shares), shares)
        if hasattr(fitted, "score_and_evaluate"):
            fits, periods = fitted.score_and_evaluate(test)
            return HeldOut(fits, periods=periods)
        if _knows_subjects(fitted, data, fold):
            fits = fitted.log_likelihoods(data, first=fold.train)[fold.test]
        else:
            fits = fitted.log_likelihoods(test)
        if isinstance(test, Experiment) and hasattr(fitted, "predict_proba"):
            return HeldOut(fits, shares=fitted.predict_proba(test))
        if hasattr(fitted, "simulate"):
            return HeldOut(fits, periods=fitted.evaluate(test))
        return HeldOut(fits)


def _knows_subjects(fitted: Any, data: Data, fold: Fold) -> bool:
    """Say whether the training choices tell of the type or the draw of some held-out subject."""
    if not ties_choices(fitted):
        return False
    subjects = Subjects(data, fitted.subject).numbers
    return bool(np.isin(subjects[fold.test], subjects[fold.train]).any())


def _joined(parts: Sequence[HeldOut], data: Data, folds: Sequence[Fold]) -> HeldOut:
    """Join the folds. A view whose subjects are in several gets the mean of their shares."""
    fits = np.zeros(len(data.records))
    for part, fold in zip(parts, folds):
        fits[fold.test] = part.log_likelihoods
    if parts[0].periods is not None:
        return HeldOut(fits, periods=pd.concat([part.periods for part in parts]))
    if parts[0].shares is None or not isinstance(data, Experiment):
        return HeldOut(fits)
    n_choices = data.views["n_choices"].to_numpy()
    shares = [np.zeros(len(counts)) for counts in data.counts]
    for part, fold in zip(parts, folds):
        n_in_fold = np.bincount(data.record_places[fold.test], data.weights[fold.test], len(data))
        for view, proba in zip(np.flatnonzero(n_in_fold), part.shares):
            shares[view] += proba * (n_in_fold[view] / n_choices[view])
    is_mixed = data.counts.dtype == object
    return HeldOut(fits, np.fromiter(shares, dtype=object) if is_mixed else np.array(shares))


def mean_of(members: Sequence[HeldOut], data: Data) -> HeldOut:
    """Return what an even mixture of some choice models predicts."""
    weights = np.where(data.weights > 0, data.weights, 1)
    chances = np.mean([np.exp(member.log_likelihoods / weights) for member in members], axis=0)
    shares = np.mean([member.shares for member in members], axis=0)
    return HeldOut(data.weights * np.log(chances), shares)
