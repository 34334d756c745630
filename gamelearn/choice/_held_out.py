"""Predictions of choices that a model was not fitted on."""

from collections.abc import Mapping

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.choice._base import ChoiceModel
from gamelearn.datasets import Experiment
from gamelearn.estimation import Fold, score_folds


def held_out_shares(
    models: Mapping[str, ChoiceModel],
    data: Experiment,
    folds: list[Fold],
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return each model's held-out log-likelihood of each record, and its shares in each view.

    A view whose subjects are in several folds gets the mean of those folds' predictions.
    """
    results = score_folds(models, data, folds, _predict, n_jobs=n_jobs, progress=progress)
    log_likelihoods = {name: result.log_likelihoods for name, result in results.items()}
    shares = {name: _by_view(result.extras, data, folds) for name, result in results.items()}
    return log_likelihoods, shares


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
