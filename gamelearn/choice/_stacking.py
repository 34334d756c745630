"""Weighted means of choice models."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._base import ChoiceModel
from gamelearn.datasets import Experiment
from gamelearn.estimation import Splits, fit_copy, make_folds, predict_folds

_N_ITERATIONS = 2000  # of expectation-maximisation


@dataclass(repr=False, eq=False)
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
    >>> stack = StackedModel([Uniform(), CognitiveHierarchy()]).fit(study)
    >>> int(stack.weights_.argmax())
    1
    """

    models: Sequence[ChoiceModel]
    _: KW_ONLY
    weights: str = "fitted"
    cv: Splits = 3

    def estimate(self, data: Experiment) -> None:
        """Fit the weights on held-out games, and the models on all."""
        check_option(self.weights, "weights", ("fitted", "equal"))
        if not len(self.models):
            raise ValueError("models must hold at least one choice model.")
        weights = np.full(len(self.models), 1 / len(self.models))
        if self.weights == "fitted":
            weights = self._fitted_weights(data, weights)
        self.models_ = [fit_copy(model, data) for model in self.models]
        self.weights_ = weights

    def predict_batch(self, games: Array) -> Array:
        """Average the models' predictions."""
        return np.tensordot(self.weights_, [m.predict_proba(games) for m in self.models_], axes=1)

    def has_seen(self, X: Experiment | GamesLike) -> Array:
        """Mark the games that any of the models knew before a fit."""
        marks = [model.has_seen(X) for model in self.models if isinstance(model, ChoiceModel)]
        return np.any([super().has_seen(X), *marks], axis=0)

    def _fitted_weights(self, data: Experiment, start: Array) -> Array:
        """Maximise the likelihood of the held-out folds."""
        named = {str(place): model for place, model in enumerate(self.models)}
        predicted = predict_folds(named, data, make_folds(data, cv=self.cv))
        by_model = [np.concatenate(held_out.shares) for held_out in predicted.values()]
        chances = np.array(by_model).clip(min=TINY)  # (n_models, the actions of all views)
        observed = np.concatenate(data.counts)
        weights = start.copy()
        for _ in range(_N_ITERATIONS):
            # A model's new weight is the mean, over the choices, of the chance that it made them.
            weights *= chances @ (observed / (weights @ chances)) / observed.sum()
        return weights
