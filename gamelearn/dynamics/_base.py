"""What all dynamics share."""

import copy
import inspect
import warnings
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.datasets import Data, RepeatedPlay, Runs, as_play, shaped_like
from gamelearn.dynamics._arena import Initial, PayoffRange, first_proba, make_arena
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._following import Following
from gamelearn.dynamics._measures import Predictions, measure_periods
from gamelearn.dynamics._play import Populations, observed
from gamelearn.dynamics._simulation import check_sizes, draw_paths
from gamelearn.estimation import (
    By,
    IdentificationWarning,
    Likelihood,
    LikelihoodModel,
    Parameter,
    Values,
)
from gamelearn.games import as_game

_as_estimator = dataclass(kw_only=True, repr=False, eq=False)


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, repr=False, eq=False)
class Dynamic(LikelihoodModel):
    """The base of all dynamics of repeated play under mean matching.

    Each period, every player draws an action from the population's probabilities, is paid
    against the mix of the others, and sees that mix. A subclass sets ``parameters``, each of
    which becomes a keyword and an attribute, and writes :meth:`update`; see :ref:`new-dynamic`.
    After a fit the estimates replace the constructor's values everywhere. See
    :class:`~gamelearn.estimation.LikelihoodModel` for the fitted attributes.

    Parameters
    ----------
    initial : str, array-like or choice model, default="hs99"
        The first period: "uniform", "level1", "hs99", "period0", "period0_sampled" or "actual"
        (see :ref:`initial-conditions`), probabilities, or a choice model that can predict.
    payoff_range : (float, float), optional
        The payoffs that stand for 0 and 100, the scale that the parameters assume. Without it,
        payoffs must lie in 0-100 and span at least 20.
    fixed, by, cluster
        See :class:`~gamelearn.estimation.LikelihoodModel`. A parameter that ``fixed`` only names
        keeps the constructor's value.
    """

    #: The parameters' bounds alone. A subclass whose attributes hold the usual values may set this.
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {}

    initial: Initial = "hs99"
    payoff_range: PayoffRange = None
    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        if "bounds" in vars(cls):
            cls.parameters = {
                name: Parameter(getattr(cls, name, (low + high) / 2), low, high)
                for name, (low, high) in cls.bounds.items()
            }
        cls.bounds = {name: (p.low, p.high) for name, p in cls.parameters.items()}
        if "__init__" in vars(cls):
            return
        keywords = dict(inspect.get_annotations(cls))
        for name, parameter in vars(cls).get("parameters", {}).items():
            if name not in keywords:
                keywords[name] = float
                setattr(cls, name, getattr(cls, name, parameter.start))
        cls.__annotations__ = keywords
        _as_estimator(cls)

    def start(self, proba: Array, payoffs: Array) -> Any:
        """Return a population's state before it has played; by default ``proba`` itself.

        ``proba`` has shape (n_runs, n_actions), and ``payoffs`` is as in :class:`Feedback`.
        """
        return proba

    @abstractmethod
    def update(self, state: Any, feedback: Feedback) -> tuple[Any, Array]:
        """Return the state after a period, and the next probabilities, (n_runs, n_actions)."""

    def simulate(
        self,
        game: GamesLike,
        n_runs: int = 1000,
        *,
        n_players: int | tuple[int, int] = 25,
        n_periods: int = 12,
        first_period: Runs | None = None,
        random_state: Seed = None,
    ) -> Any:
        """Draw paths of play, all at once.

        Parameters
        ----------
        game : array-like of shape (2, n_rows, n_cols), or (n, n) for a symmetric game
        n_runs : int, default=1000
        n_players : int or (int, int), default=25
            One population, or a row and a column population; (1, 1) is a fixed pair.
        n_periods : int, default=12
        first_period : array-like, optional
            The counts of period 1, or a pair of them, for ``initial="actual"``.
        random_state : int or numpy generator, optional

        Returns
        -------
        runs : ndarray of int of shape (n_runs, n_periods, n_actions)
            For two populations, a tuple of two.
        """
        sizes = check_sizes(n_players)
        arena = make_arena(as_game(game), len(sizes), self.payoff_range)
        shape = check_integer(n_runs, "n_runs", 1), check_integer(n_periods, "n_periods", 1, 10**6)
        rng = make_rng(random_state)
        paths = draw_paths(self._rule(), arena, self.initial, first_period, sizes, shape, rng)
        return paths[0] if len(paths) == 1 else tuple(paths)

    def mean_paths(
        self, game: GamesLike, starts: ArrayLike, *, n_players: int = 25, n_periods: int = 12
    ) -> Array:
        """Follow one population with no sampling noise, from each of some first periods.

        ``starts`` has shape (n_paths, n_actions), and the result (n_paths, n_periods, n_actions).
        """
        arena = make_arena(as_game(game), 1, self.payoff_range)
        first = np.array([first_proba(start, arena)[0] for start in np.atleast_2d(starts)])
        populations = Populations(self._rule(), arena, [first], len(first))
        (size,), path = check_sizes(n_players), [first]
        for _ in range(check_integer(n_periods, "n_periods", 1, 10**6) - 1):
            populations.learn(observed(arena, path[-1:], size))
            path.append(populations.proba[0])
            populations.check(path[-1])
        return np.stack(path, axis=1)

    def fit(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> Self:
        """Estimate the parameters by maximum likelihood, one period ahead.

        Warns with :class:`IdentificationWarning` if the runs do not pin some of them down.

        Parameters
        ----------
        X : RepeatedPlay, a game, or a list with a game for each item of ``y``
        y : array-like of shape (n_runs, n_periods, n_actions), optional
            Counts. Runs of unequal length go in a list, and two populations in a tuple
            ``(row_counts, col_counts)``. A group's size may change between periods.
        """
        self.estimate(as_play(X, y))
        if vague := self.summary_.index[self.summary_["status"] == "not identified"].tolist():
            message = (
                f"These runs do not identify {', '.join(vague)}: other values fit about as well. "
                "Add runs, or name some parameters in fixed."
            )
            warnings.warn(message, IdentificationWarning, stacklevel=2)
        return self

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of the records; from period 2 on if ``initial="actual"``."""
        if not isinstance(data, RepeatedPlay):
            raise TypeError(f"A dynamic needs RepeatedPlay; got {type(data).__name__}.")
        following = Following(data, self.initial, self.payoff_range)
        is_predicted = following.is_followed
        if isinstance(self.initial, str) and self.initial == "actual":
            is_predicted = is_predicted & (following.periods > 0)
        weights = np.where(is_predicted, data.weights, 0)
        if not weights.any():
            raise ValueError("With initial='actual', runs need at least 2 periods to be scored.")
        return Likelihood(
            self.parameters,
            lambda values: following.log_proba(self._rule_with(values)),
            data.records,
            following.terms,
            weights,
            n_choices=int(weights.sum()),
            starts=[self._own_values()],
            situations=following.situations,
        )

    def held_values(self, parameters: Mapping[str, Parameter]) -> dict[str, float]:
        """Return the fixed values. A parameter that is only named keeps the constructor's."""
        own = self._own_values()
        return super().held_values({n: p._replace(start=own[n]) for n, p in parameters.items()})

    def values(self) -> dict[str, float]:
        """Return the value of every parameter: its estimate, or else the constructor's."""
        return self._own_values() | super().values()

    def predict_proba(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> Runs:
        """Predict each period of some runs from the earlier ones, in the form of their counts.

        A period that cannot be followed, since a player has nobody to meet, is NaN.
        """
        play = as_play(X, y)
        return shaped_like(play.counts if y is None else y, self._predict(play).proba)

    def evaluate(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> pd.DataFrame:
        """Measure the one-period-ahead predictions of some runs.

        Returns
        -------
        DataFrame
            A line per ``run`` and ``period`` (from 1): ``n_choices``, ``log_likelihood`` with no
            multinomial coefficient, the shares' ``mse``, and Pearson's ``chi_square``. Runs in
            arrays are numbered from 0; those of a RepeatedPlay come with all their labels.
        """
        play = as_play(X, y)
        lines = self.measure_periods(play)
        labels = play.runs[["run"]] if y is not None else play.runs.drop(columns="n_periods")
        return labels.take(lines.pop("place")).reset_index(drop=True).join(lines)

    def measure_periods(self, play: RepeatedPlay) -> pd.DataFrame:
        """Like :meth:`evaluate`, but each run has only its ``place`` among the runs."""
        return measure_periods(play, self._predict(play))

    def score(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> float:
        """Return the mean log-likelihood per choice; from period 2 on if ``initial="actual"``."""
        return self.mean_log_likelihood(as_play(X, y))

    def __sklearn_clone__(self) -> Self:
        # The first-period model is given, not fitted here, so cloning must not empty it.
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _own_values(self) -> dict[str, float]:
        """Return the constructor's values."""
        return {
            name: check_real(getattr(self, name), name, low, high)
            for name, (_, low, high) in self.parameters.items()
        }

    def _rule(self) -> Self:
        return self._rule_with(self.values())

    def _rule_with(self, values: Values) -> Self:
        """Return a copy whose attributes hold some values."""
        rule = copy.copy(self)
        rule.__dict__.update(values)
        return rule

    def _predict(self, play: RepeatedPlay) -> Predictions:
        """Follow the runs. One that mixes treatments gets the mean over its choices."""
        following = Following(play, self.initial, self.payoff_range)
        n_choices = np.maximum(np.bincount(play.record_places, play.weights), 1)
        proba = [tuple(np.zeros(side.shape) for side in run.counts) for run in play.observed]
        log_proba = np.empty(len(play.records))
        for model, is_member in self.each_treatment(play):
            rule = self._rule_with(model.values())
            log_proba[is_member] = following.log_proba(rule)[following.terms[is_member]]
            weights = np.bincount(play.record_places, play.weights * is_member) / n_choices
            for totals, sides, weight in zip(proba, following.proba(rule), weights):
                for total, side in zip(totals, sides):
                    total += weight * side
        return Predictions(proba, play.weights * log_proba)
