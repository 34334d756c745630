"""Predictions of choices that a model was not fitted on."""

from collections.abc import Mapping

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.choice._base import ChoiceModel
from gamelearn.datasets import Experiment
from gamelearn.estimation import Fold, score_folds, scored_records


def held_out_shares(
    models: Mapping[str, ChoiceModel],
    data: Experiment,
    folds: list[Fold],
    *,
    means: Mapping[str, list[str]] | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return each model's held-out log-likelihood of each record, and its shares in each view.

    A view whose subjects are in several folds gets the mean of those folds' predictions.
    ``means`` names the models that are the mean of some others, and so need no fits of their own.
    """
    means = means or {}
    to_fit = {name: model for name, model in models.items() if name not in means}
    results = score_folds(to_fit, data, folds, _predict, n_jobs=n_jobs, progress=progress)
    log_likelihoods = {}
    shares = {}
    for name in models:
        if name in means:
            members = [results[member].extras for member in means[name]]
            by_fold = [np.mean(predictions, axis=0) for predictions in zip(*members)]
            log_likelihoods[name] = _log_likelihoods(by_fold, data, folds)
        else:
            log_likelihoods[name], by_fold = results[name]
        shares[name] = _by_view(by_fold, data, folds)
    return log_likelihoods, shares


def _log_likelihoods(by_fold: list[Array], data: Experiment, folds: list[Fold]) -> Array:
    """Score each record by the shares that were predicted for its fold's views."""
    log_likelihoods = np.zeros(len(data.records))
    for fold, predicted in zip(folds, by_fold):
        scored = scored_records(data, fold)
        log_likelihoods[scored] = data.take(scored).log_likelihoods(predicted)
    return log_likelihoods


def _by_view(by_fold: list[Array], data: Experiment, folds: list[Fold]) -> Array:
    """Gather the shares that were predicted for each fold's views."""
    n_choices = data.views["n_choices"].to_numpy()
    shares = [np.zeros(len(counts)) for counts in data.counts]
    for fold, predicted in zip(folds, by_fold):
        views = data.record_places[fold.test]
        n_in_fold = np.bincount(views, data.weights[fold.test], minlength=len(data))
        for view, proba in zip(np.flatnonzero(n_in_fold), predicted):
            shares[view] += proba * (n_in_fold[view] / n_choices[view])
    is_mixed = data.counts.dtype == object
    return np.fromiter(shares, dtype=object) if is_mixed else np.array(shares)


def _predict(model: ChoiceModel, test: Experiment) -> Array:
    return model.predict_proba(test if hasattr(model, "log_likelihoods") else test.games)
