"""Predictions of choices that a model was not fitted on."""

from collections.abc import Mapping
from functools import partial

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
    n_choices = data.views["n_choices"].to_numpy()
    shares = {name: [np.zeros(len(line)) for line in data.counts] for name in models}
    for number, fold in enumerate(folds):
        in_fold = np.bincount(data.record_places[fold.test], data.weights[fold.test], len(data))
        for name, result in results.items():
            for view, line in zip(np.flatnonzero(in_fold), result.extras[number]):
                shares[name][view] += line * (in_fold[view] / n_choices[view])
    log_likelihoods = {name: result.log_likelihoods for name, result in results.items()}
    is_mixed = data.counts.dtype == object
    stack = partial(np.fromiter, dtype=object) if is_mixed else np.array
    return log_likelihoods, {name: stack(lines) for name, lines in shares.items()}


def _predict(model: ChoiceModel, test: Experiment) -> Array:
    return model.predict_proba(test if hasattr(model, "log_likelihoods") else test.games)
