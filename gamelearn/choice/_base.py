"""What all choice models share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.features import check_columns, recording_columns
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._metrics import log_likelihood_score
from gamelearn.datasets import Experiment, as_experiment, gather, stacked
from gamelearn.games import (
    GroupGame,
    as_matrices,
    holds_groups,
    is_ragged,
    payoff_array,
    split_any,
    split_games,
)


class ChoiceModel(BaseEstimator, ABC):
    """The base of all models of one-shot choice.

    Its methods take an :class:`~gamelearn.datasets.Experiment`, or games and the row player's
    counts. Games may be a batch, flat square games, a list of mixed shapes, or group games. A
    subclass writes :meth:`estimate` and :meth:`predict_batch`.

    Attributes
    ----------
    shapes_ : list of (int, int)
        The shapes of the games that it was fitted on.
    """

    #: False for a model that predicts as it comes.
    requires_fit: ClassVar[bool] = True
    #: Whether it takes a :class:`~gamelearn.games.GroupGame` in place of a batch of games. If not,
    #: it gets a group of two as a matrix, and refuses a larger one.
    plays_groups: ClassVar[bool] = False

    @abstractmethod
    def estimate(self, data: Experiment) -> object:
        """Fit to the records. This is what ``fit`` calls, once it has an experiment."""

    @abstractmethod
    def predict_batch(self, games: Any) -> Array:
        """Return the row player's shares in checked games of one shape."""

    def fit(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> Self:
        """Fit to an experiment, or to the counts ``y`` of the choices in the games ``X``."""
        data = self._playable(as_experiment(X, y))
        with recording_columns(self, X, None), progress_bar("Fitting"):
            self.estimate(data)
        self.shapes_ = list(dict.fromkeys(payoffs.shape[2:] for payoffs in data.payoffs))
        return self

    def predict_proba(self, X: Experiment | GamesLike) -> Array:
        """Return the row player's shares in each game or view, of shape (n_games, n_rows).

        For mixed shapes, or any list after a fit on them, return an array of arrays.
        """
        check_is_fitted(self)
        check_columns(self, X)
        if isinstance(X, Experiment):
            X = X.games
        if holds_groups(X):
            return self._predict_groups(X)
        batches = split_games(X)
        proba = [self.predict_batch(batch.games) for batch in batches]
        if is_ragged(X):
            return gather(batches, proba)
        is_one_game = payoff_array(X).ndim == 3
        if is_one_game:
            return proba[0][0]
        # The folds of a mixed list must give one kind of result, even if one has a single shape.
        is_mixed = isinstance(X, list) and len(getattr(self, "shapes_", ())) > 1
        return gather(batches, proba) if is_mixed else proba[0]

    def predict(self, X: Experiment | GamesLike) -> Array:
        """The same as :meth:`predict_proba`, so that ``cross_val_predict`` works."""
        return self.predict_proba(X)

    def log_likelihoods(self, data: Experiment) -> Array:
        """Return each record's log-likelihood."""
        return data.log_likelihoods(self.predict_proba(data))

    def score(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> float:
        """Return the mean log-likelihood per choice."""
        if y is not None:
            return log_likelihood_score(y, self.predict_proba(X))
        check_is_fitted(self)
        data = as_experiment(X)
        return float(np.sum(self.log_likelihoods(data)) / data.weights.sum())

    def evaluate(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> pd.DataFrame:
        """Return each action of each view, with its ``observed`` and ``predicted`` share."""
        data = as_experiment(X, y)
        return data.by_action({"predicted": self.predict_proba(data)})

    def has_seen(self, X: Experiment | GamesLike) -> Array:
        """Mark the games that the model knew before any fit, which no fold can hold out.

        The base version marks none.
        """
        batches = X.any_batches if isinstance(X, Experiment) else split_any(X)
        return np.zeros(sum(len(places) for places, _ in batches), dtype=bool)

    def _playable(self, data: Experiment) -> Experiment:
        return data if self.plays_groups else data.with_matrices(type(self).__name__)

    def _predict_groups(self, X: GamesLike) -> Array:
        games = [batch.games for batch in split_any(X)]
        if self.plays_groups:
            proba = stacked(self.predict_batch(game)[0] for game in games)
        else:
            matrices = [as_matrices(game, type(self).__name__)[0] for game in games]
            proba = ChoiceModel.predict_proba(self, stacked(matrices))
        return proba[0] if isinstance(X, GroupGame) else proba

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.requires_fit
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
