"""Mixtures of choice models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from gamelearn._utils.checks import check_option
from gamelearn._utils.likelihood import TINY
from gamelearn._utils.typing import Array
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._splitter import make_folds
from gamelearn.choice._views import Batch, joined, joined_copies


class StackedModel(ChoiceModel):
    """A weighted mean of several choice models' predictions.

    Parameters
    ----------
    models : sequence of choice models
        Several generations of a :class:`PopulationChoiceModel` give a mixture over experience.
    weights : {"fitted", "equal"}, default="fitted"
        Fitted weights maximise the likelihood of held-out folds of the training games.
    cv : int or splitter, default=3
        Those folds; a number means :class:`GameKFold`.

    Attributes
    ----------
    models_ : list of fitted choice models
    weights_ : ndarray of shape (n_models,)

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy, Uniform
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> stack = StackedModel([Uniform(), CognitiveHierarchy()]).fit(study.games, study.counts)
    >>> int(stack.weights_.argmax())
    1
    """

    def __init__(self, models: Sequence[Any], *, weights: str = "fitted", cv: Any = 3) -> None:
        self.models = models
        self.weights = weights
        self.cv = cv

    def _fit(self, batches: list[Batch]) -> None:
        check_option(self.weights, "weights", ("fitted", "equal"))
        if not len(self.models):
            raise ValueError("models must hold at least one choice model.")
        games, counts = joined(batches)
        copies = joined_copies(batches)
        weights = np.full(len(self.models), 1 / len(self.models))
        if self.weights == "fitted":
            folds = make_folds(self.cv, games, counts, copies)
            observed = np.concatenate([line for _, test in folds for line in counts[test]])
            predicted = np.empty((len(self.models), len(observed)))
            for place, model in enumerate(self.models):
                parts = [held_out(model, games, counts, copies, fold) for fold in folds]
                predicted[place] = np.concatenate([line for part in parts for line in part])
            predicted = predicted.clip(min=TINY)
            for _ in range(2000):  # expectation-maximisation
                weights *= predicted @ (observed / (weights @ predicted)) / observed.sum()
        self.models_ = [_fitted(model, games, counts, copies) for model in self.models]
        self.weights_ = weights

    def _predict(self, games: Array) -> Array:
        return np.tensordot(self.weights_, [m.predict_proba(games) for m in self.models_], axes=1)


def held_out(
    model: Any, games: Array, counts: Array, copies: Array | None, fold: tuple[Array, Array]
) -> Array:
    """Fit a copy of a model on a fold's training games, and predict its test games."""
    train, test = fold
    known = None if copies is None else copies[train]
    return _fitted(model, games[train], counts[train], known).predict_proba(games[test])


def _fitted(model: Any, games: Array, counts: Array, copies: Array | None) -> Any:
    if has_fit_parameter(model, "copies"):
        return clone(model).fit(games, counts, copies=copies)
    return clone(model).fit(games, counts)
