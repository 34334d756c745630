"""What all choice models share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.likelihood import Parameter, Values, log_likelihood, maximize
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._metrics import log_likelihood_score
from gamelearn.choice._views import (
    Batch,
    gather,
    is_ragged,
    played,
    split_choices,
    split_games,
)
from gamelearn.games._features import check_columns, recording_columns
from gamelearn.games._transform import unit_payoffs
from gamelearn.games._validation import payoff_array


class ChoiceModel(BaseEstimator, ABC):
    """The base of all models of one-shot choice.

    Games may be a batch, flat square games, or a list of mixed shapes. Choices are the row
    player's counts.

    Attributes
    ----------
    shapes_ : list of (int, int)
        The shapes of the games that it was fitted on.
    """

    def fit(self, X: GamesLike, y: Any, *, copies: ArrayLike | None = None) -> Self:
        """Fit to the counts ``y`` of the row player's choices in the games ``X``.

        If you have ``game_groups(X)`` at hand, pass it as ``copies``. A model that tunes itself on
        held-out games then need not find them again.
        """
        batches = split_choices(X, y, copies)
        with recording_columns(self, X, None):
            self._fit(played(batches))
        self.shapes_ = [batch.games.shape[2:] for batch in batches]
        return self

    def predict_proba(self, X: GamesLike) -> Array:
        """Return the row player's shares, of shape (n_games, n_rows).

        For mixed shapes, or any list after a fit on them, return an array of arrays.
        """
        check_is_fitted(self)
        check_columns(self, X)
        batches = split_games(X)
        proba = [self._predict(batch.games) for batch in batches]
        if is_ragged(X):
            return gather(batches, proba)
        if payoff_array(X).ndim == 3:
            return proba[0][0]
        # The folds of a mixed list must give one kind of result, even if one has a single shape.
        is_mixed = isinstance(X, list) and len(getattr(self, "shapes_", ())) > 1
        return gather(batches, proba) if is_mixed else proba[0]

    def predict(self, X: GamesLike) -> Array:
        """The same as :meth:`predict_proba`, so that ``cross_val_predict`` works."""
        return self.predict_proba(X)

    def score(self, X: GamesLike, y: Any) -> float:
        """Return the mean log-likelihood per choice."""
        return log_likelihood_score(y, self.predict_proba(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.requires_fit = self._needs_fit()
        return tags

    def _needs_fit(self) -> bool:
        return True

    @abstractmethod
    def _fit(self, batches: list[Batch]) -> None: ...

    @abstractmethod
    def _predict(self, games: Array) -> Array: ...


class ParametricModel(ChoiceModel):
    """A choice model with a few parameters, fitted by maximum likelihood.

    To add one, set ``parameters`` and write :meth:`shares`; see :ref:`new-choice-model`.
    Parameters whose names start with ``share_`` sum to at most 1.

    Attributes
    ----------
    params_ : dict of str to float
    summary_ : DataFrame
        Each parameter's ``estimate``, ``std_err`` and ``status``: "ok", "at bound" or "not
        identified". Standard errors take choices as independent, and are NaN unless it is "ok".
    """

    parameters: ClassVar[Mapping[str, Parameter]] = {}
    _n_starts: ClassVar[int] = 3

    def prepare(self, games: Array) -> Any:
        """Compute, once, what :meth:`shares` needs of a batch of games.

        By default each player's payoffs are rescaled to run from 0 to 1 in each game, so that
        their unit does not matter.
        """
        return unit_payoffs(games)

    @abstractmethod
    def shares(self, prepared: Any, params: Values) -> Array:
        """Return the row player's shares in a prepared batch, of shape (n_games, n_rows)."""

    def _fit(self, batches: list[Batch]) -> None:
        prepared = [self.prepare(batch.games) for batch in batches]

        def objective(params: Values) -> float:
            return sum(
                log_likelihood(batch.counts, self.shares(own, params)).sum()
                for batch, own in zip(batches, prepared)
            )

        parameters = self._parameters(batches)
        self.summary_ = maximize(
            objective,
            parameters,
            sum(batch.counts.sum() for batch in batches),
            shares=[name for name in parameters if name.startswith("share_")],
            n_starts=self._n_starts,
        )
        self.params_ = self.summary_["estimate"].to_dict()

    def _predict(self, games: Array) -> Array:
        return self.shares(self.prepare(games), self.params_)

    def _parameters(self, batches: list[Batch]) -> Mapping[str, Parameter]:
        return self.parameters
