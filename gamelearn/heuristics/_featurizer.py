"""Heuristics as a scikit-learn transformer."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.features import check_columns, recording_columns
from gamelearn._utils.transformer import GameTransformerMixin
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.datasets import Experiment
from gamelearn.games import as_batch, check_games
from gamelearn.heuristics._logit import as_counts, fit_conditional_logit
from gamelearn.heuristics._rules import Heuristics, prescriptions


class HeuristicFeaturizer(GameTransformerMixin, BaseEstimator):
    """Describe each action by the heuristics that prescribe it; see :func:`prescriptions`.

    Parameters
    ----------
    max_level : int, default=4
        The deepest level among the default heuristics.
    heuristics : list or dict, optional
        Some of ours by name, or functions of your own that give each action a value.
    equilibrium : bool, default=False
        Add each action's equilibrium probability.

    Attributes
    ----------
    heuristics_ : tuple of str
    n_actions_ : int
    results_ : statsmodels results
        The conditional logit, if ``fit`` was given choices; see :func:`fit_conditional_logit`.
    coef_ : ndarray of shape (n_heuristics,)
        Its coefficients, with 0 for a heuristic that was dropped.

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> games = GameSampler(n_actions=3, random_state=0).sample(5)
    >>> featurizer = HeuristicFeaturizer().fit(games)
    >>> featurizer.transform(games).shape, featurizer.get_feature_names_out()[:2].tolist()
    ((5, 30), ['action0_minimax', 'action0_br_minimax'])

    Fitted on choices, it predicts them in other games:

    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> rules = {"level1": "level1", "kind": lambda games: games[:, 1].mean(axis=2)}
    >>> HeuristicFeaturizer(heuristics=rules).fit(load_haruvy_stahl()).predict_proba(games).shape
    (5, 3)
    """

    def __init__(
        self, max_level: int = 4, *, heuristics: Heuristics = None, equilibrium: bool = False
    ) -> None:
        self.max_level = max_level
        self.heuristics = heuristics
        self.equilibrium = equilibrium

    def fit(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> Self:
        """Note the games' size and, given actions, counts or probabilities, fit the logit.

        An experiment brings its own counts.
        """
        X, y = _with_choices(X, y)
        games = check_games(X, flat=True)
        names, features = self._features(games[:1] if y is None else games)
        with recording_columns(self, X, games[0].size):
            results = None if y is None else fit_conditional_logit(features, y, names=names)
        self.heuristics_ = names
        self.n_actions_ = games.shape[2]
        for name in ("results_", "coef_"):
            self.__dict__.pop(name, None)
        if results is not None:
            if results.dropped:
                warnings.warn(
                    f"These games do not identify {', '.join(results.dropped)}: each prescribes "
                    "nothing in them, or what earlier heuristics do. Its coefficient is set to 0.",
                    stacklevel=2,
                )
            self.results_ = results
            self.coef_ = results.params.reindex(names, fill_value=0.0).to_numpy()
        return self

    def fit_transform(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> Array:
        """Fit and transform. In a pipeline ``y`` may be anything; only choices fit the logit."""
        features = self.fit(X).transform(X)
        if y is not None and _are_choices(y, len(np.atleast_2d(features)), self.n_actions_):
            self.fit(X, y)
        return features

    def transform(self, X: Experiment | GamesLike) -> Array:
        """Return shape (n_games, n_actions * n_heuristics), an action at a time."""
        games, is_single = self._check(X)
        heuristics, features = self._features(games)
        rows = features.reshape(len(games), -1)
        columns = _column_names(games.shape[2], heuristics)
        return self._as_output(rows[0] if is_single else rows, X, columns)

    def predict_proba(self, X: Experiment | GamesLike) -> Array:
        """Return the conditional logit's shares, of shape (n_games, n_actions)."""
        games, is_single = self._check(X)
        proba = np.exp(self._log_proba(games))
        return proba[0] if is_single else proba

    def predict(self, X: Experiment | GamesLike) -> Array:
        """The same as :meth:`predict_proba`, as in all models of choice."""
        return self.predict_proba(X)

    def score(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> float:
        """Return the conditional logit's mean log-likelihood per choice."""
        X, y = _with_choices(X, y)
        log_proba = self._log_proba(self._check(X)[0])
        if y is None:
            raise ValueError("score needs choices: pass games and their counts, or an experiment.")
        counts = as_counts(y, *log_proba.shape)
        if not counts.any():
            raise ValueError("There are no choices to score: all counts are zero.")
        return float((counts * log_proba).sum() / counts.sum())

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the columns of :meth:`transform`."""
        check_is_fitted(self, "heuristics_")
        return _column_names(self.n_actions_, self.heuristics_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _check(self, X: Experiment | GamesLike) -> tuple[Array, bool]:
        check_columns(self, X)
        games, is_single = as_batch(X.games if isinstance(X, Experiment) else X, flat=True)
        if hasattr(self, "n_actions_") and self.n_actions_ != games.shape[2]:
            raise ValueError(
                f"This featurizer was fitted on games with {self.n_actions_} actions; "
                f"got {games.shape[2]}."
            )
        return games, is_single

    def _log_proba(self, games: Array) -> Array:
        check_is_fitted(self, "coef_", msg="Call fit(games, counts) before predicting or scoring.")
        names, features = self._features(games)
        if names != self.heuristics_:
            raise ValueError("The heuristics changed since the fit; fit again.")
        return log_softmax(features @ self.coef_, axis=1)

    def _features(self, games: Array) -> tuple[tuple[str, ...], Array]:
        weights = prescriptions(
            games,
            heuristics=self.heuristics,
            max_level=self.max_level,
            equilibrium=self.equilibrium,
        )
        return tuple(weights), np.stack(list(weights.values()), axis=-1)


def _with_choices(
    X: Experiment | GamesLike, y: ArrayLike | None
) -> tuple[GamesLike, ArrayLike | None]:
    if isinstance(X, Experiment):
        return X.games, X.counts if y is None else y
    return X, y


def _are_choices(y: ArrayLike, n_games: int, n_actions: int) -> bool:
    try:
        as_counts(y, n_games, n_actions)
    except ValueError:
        return False
    return True


def _column_names(n_actions: int, heuristics: tuple[str, ...]) -> Array:
    names = [f"action{action}_{name}" for action in range(n_actions) for name in heuristics]
    return np.array(names, dtype=object)
