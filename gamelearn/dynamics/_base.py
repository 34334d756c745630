"""What all dynamics share."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.likelihood import Parameter, Values, maximize
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.dynamics._arena import as_game, first_proba, make_arena
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._filter import Filter
from gamelearn.dynamics._play import Populations, observed
from gamelearn.dynamics._runs import Run, as_blocks, as_runs, shaped_like
from gamelearn.dynamics._simulation import check_sizes, draw_paths

_as_estimator = dataclass(kw_only=True, repr=False, eq=False)


class IdentificationWarning(UserWarning):
    """The runs do not pin down some of a dynamic's parameters."""


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, repr=False, eq=False)
class Dynamic(BaseEstimator, ABC):
    """The base of all dynamics of repeated play under mean matching.

    Each period, every player draws an action from the population's probabilities, is paid
    against the mix of the others, and sees that mix. A subclass lists its parameters as
    annotated class attributes, and writes :meth:`update`; see :ref:`new-dynamic`.

    Parameters
    ----------
    initial : str, array-like or choice model, default="hs99"
        The first period: "uniform", "level1", "hs99", "period0", "period0_sampled" or "actual"
        (see :ref:`initial-conditions`), probabilities, or a choice model that can predict.
    payoff_range : (float, float), optional
        The payoffs that stand for 0 and 100, the scale that the parameters assume. Without it,
        payoffs must lie in 0-100 and span at least 20.
    fixed : sequence of str, default=()
        Parameters that :meth:`fit` leaves as they are.

    Attributes
    ----------
    params_ : dict of str to float
        The estimates. After :meth:`fit` they replace the constructor's values everywhere.
    summary_ : DataFrame
        Each ``estimate``, its ``std_err``, and a ``status``: "ok", "at bound" or "not identified".
    """

    #: The range of each parameter that :meth:`fit` estimates.
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {}

    initial: Any = "hs99"
    payoff_range: tuple[float, float] | None = None
    fixed: Sequence[str] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "__init__" not in vars(cls):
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
        first_period: Any = None,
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

    def fit(self, X: GamesLike, y: Any) -> Self:
        """Estimate the parameters by maximum likelihood, one period ahead.

        Warns with :class:`IdentificationWarning` if the runs do not pin some of them down.

        Parameters
        ----------
        X : a game, or a list with a game for each item of ``y``
        y : array-like of shape (n_runs, n_periods, n_actions)
            Counts. Runs of unequal length go in a list, and two populations in a tuple
            ``(row_counts, col_counts)``. A group's size may change between periods.
        """
        runs = as_runs(X, y)
        filters = [Filter(block, self.initial, self.payoff_range) for block in as_blocks(runs)]
        if unknown := set(self.fixed) - set(self.bounds):
            raise ValueError(f"fixed must be among {list(self.bounds)}; got {sorted(unknown)}.")
        self._rule({})

        def objective(params: Values) -> float:
            rule = self._rule(params)
            return sum(follow(rule).log_likelihood.sum() for follow in filters)

        free = {
            name: Parameter(getattr(self, name), *bounds)
            for name, bounds in self.bounds.items()
            if name not in self.fixed
        }
        n_choices = sum(own.sum() for run in runs for own in run.counts)
        self.summary_ = maximize(objective, free, n_choices, n_starts=2)
        self.params_ = self.summary_["estimate"].to_dict()
        if vague := self.summary_.index[self.summary_["status"] == "not identified"].tolist():
            message = (
                f"These runs do not identify {', '.join(vague)}: other values fit about as well. "
                "Add runs, or name some parameters in fixed."
            )
            warnings.warn(message, IdentificationWarning, stacklevel=2)
        return self

    def predict_proba(self, X: GamesLike, y: Any) -> Any:
        """Predict each period of the runs ``y`` from the earlier ones, in the form of ``y``."""
        return shaped_like(y, [proba for proba, _ in self._follow(as_runs(X, y))])

    def evaluate(self, X: GamesLike, y: Any) -> pd.DataFrame:
        """Measure the one-period-ahead predictions of the runs ``y``.

        Returns
        -------
        DataFrame
            A line per ``run`` and ``period`` (from 1): ``n_choices``, ``log_likelihood`` with no
            multinomial coefficient, the shares' ``mse``, and Pearson's ``chi_square``.
        """
        runs = as_runs(X, y)
        tables = []
        for place, (run, (proba, fit)) in enumerate(zip(runs, self._follow(runs))):
            sizes = [own.sum(axis=1, keepdims=True).repeat(own.shape[1], 1) for own in run.counts]
            counts, size, predicted = np.hstack(run.counts), np.hstack(sizes), np.hstack(proba)
            squares = (counts / size - predicted) ** 2
            with np.errstate(divide="ignore", over="ignore"):
                terms = size * np.divide(squares, predicted, np.zeros_like(size), where=squares > 0)
            measures = {
                "period": np.arange(1, len(fit) + 1),
                "n_choices": counts.sum(axis=1).astype(int),
                "log_likelihood": fit,
                "mse": squares.mean(axis=1),
                "chi_square": terms.sum(axis=1),
            }
            tables.append(pd.DataFrame({"run": place, **measures}))
        return pd.concat(tables, ignore_index=True)

    def score(self, X: GamesLike, y: Any) -> float:
        """Return the mean log-likelihood per choice; from period 2 on if ``initial="actual"``."""
        periods = self.evaluate(X, y).query(f"period >= {self._first_forecast()}")
        if periods.empty:
            raise ValueError("With initial='actual', runs need at least 2 periods to be scored.")
        return float(periods["log_likelihood"].sum() / periods["n_choices"].sum())

    def __sklearn_clone__(self) -> Self:
        # The first-period model is given, not fitted here, so cloning must not empty it.
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _first_forecast(self) -> int:
        """Return the first period that is predicted rather than given."""
        return 2 if isinstance(self.initial, str) and self.initial == "actual" else 1

    def _rule(self, params: Values | None = None) -> Self:
        """Return a copy whose attributes hold ``params``, or else the estimates, if any."""
        rule = copy.copy(self)
        rule.__dict__.update(getattr(self, "params_", {}) if params is None else params)
        if not params:
            for name, (low, high) in self.bounds.items():
                check_real(getattr(rule, name), name, low, high)
        return rule

    def _follow(self, runs: list[Run]) -> Iterator[tuple[tuple[Array, ...], Array]]:
        """Yield each run's predictions for each population, and its log-likelihoods."""
        followed = {}
        for block in as_blocks(runs):
            proba, fits = Filter(block, self.initial, self.payoff_range)(self._rule())
            for line, place in enumerate(block.places):
                periods = np.s_[line, : len(runs[place].counts[0])]
                followed[place] = tuple(own[periods] for own in proba), fits[periods]
        return (followed[place] for place in range(len(runs)))
