"""What all dynamics share."""

import copy
import inspect
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from gamelearn._utils.checks import as_names, check_integer, check_real
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.datasets import (
    Data,
    Design,
    Players,
    RepeatedPlay,
    Runs,
    as_play,
    check_design,
    shaped_like,
)
from gamelearn.dynamics._arena import (
    Arena,
    Initial,
    Role,
    checked_payoffs,
    first_proba,
    initial_name,
    make_arena,
)
from gamelearn.dynamics._by_agent import sums_by_agent
from gamelearn.dynamics._crowd import draw_rule
from gamelearn.dynamics._design import Simulation, make_simulation
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._filter import Filter, Forecast
from gamelearn.dynamics._first_period import SLIGHT, FirstPeriod, first_actions
from gamelearn.dynamics._following import Following
from gamelearn.dynamics._habits import HABITS, Habitual, habits_for
from gamelearn.dynamics._matching import BOTH, check_matching, matching_to_follow
from gamelearn.dynamics._measures import measure_periods, predict_periods
from gamelearn.dynamics._play import Rule
from gamelearn.dynamics._records import draw_counted_records, draw_records
from gamelearn.dynamics._simulation import draw_runs, trace_means
from gamelearn.dynamics._units import PayoffRange, check_points, for_single_subjects, per_unit
from gamelearn.estimation import (
    Batched,
    By,
    Covariates,
    FirstStepError,
    IdentificationWarning,
    Likelihood,
    LikelihoodModel,
    Parameter,
    Random,
    Values,
    Varied,
    columns_of,
    declared,
    exchange_rate,
    held_values,
    in_fitted_unit,
    mean_log_likelihood,
    median_values,
    spread_of,
    unit_of,
    without_unit,
)
from gamelearn.games import check_pair, group_size, labelled

_as_estimator = dataclass(kw_only=True, repr=False, eq=False)


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, repr=False, eq=False)
class Dynamic(LikelihoodModel):
    """The base of all dynamics of repeated play.

    A subclass sets ``parameters``, each of which becomes a keyword and an attribute, and writes
    :meth:`update`; see :ref:`new-dynamic`. After a fit the estimates replace the constructor's
    values everywhere. See :class:`~gamelearn.estimation.LikelihoodModel` for the fitted
    attributes, beside ``matching_`` and the estimated first period, ``initial_``.

    Parameters
    ----------
    matching : {"auto", "mean", "random", "fixed"}, default="auto"
        Under "mean", each player is paid against the whole group, and sees its play. Under the
        others each sees one opponent, who is drawn anew each period or stays. "auto" takes the
        :ref:`matching of the records <matching>`, and simulates "mean" until it is fitted; in a
        group game, "fixed".
    initial : str, array-like or choice model, default="auto"
        :ref:`The first period <initial-conditions>`. "auto" is estimated by a fit, and is "hs99"
        before one, or "uniform" in a group game. Or "uniform", "level1", "hs99", "pretrained",
        "period0", "period0_sampled", "actual", probabilities, or a choice model that can predict.
    habits : bool, default=False
        Also estimate ``inertia``, ``nearness`` and ``roundness``: :ref:`the pull <habits>` of the
        last choice, of the actions near it, and of round numbers.
    payoff_range : (float, float) or "own", optional
        The payoffs that stand for 0 and 100; "own" takes each player's lowest and highest in each
        game. Without it, payoffs stay as given, so a precision is per unit of payoff. Default
        parameters are for the scale 0-100, and then refuse payoffs that lie outside it or span
        less than 20.
    free : sequence of str, default=()
        Parameters to estimate that a fit would hold as published, such as EWA's ``eps`` and ``n0``.
    random : sequence of str, or "auto", default="auto"
        The parameters that vary by subject. By default the precision does, under random and fixed
        matching, if the records follow at least 6 subjects over 4 choices each. () pools them.
    fixed, by, cluster, correlated, covariates, subject
        See :class:`~gamelearn.estimation.LikelihoodModel`. A parameter that ``fixed`` only names
        keeps the constructor's value; a default one needs the scale 0-100, as above. A value that
        ``fixed`` gives replaces the constructor's, also before a fit.
    """

    #: The parameters' ranges alone, for a subclass whose attributes hold the starting values.
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {}

    #: The ``payoff_power`` of those parameters that have one. If neither this nor a parameter
    #: declares any, the rule is only known to work on the scale 0-100.
    payoff_powers: ClassVar[Mapping[str, int] | None] = None

    #: Whether the rule still works if a parameter is a column with a value for each run. A fit
    #: then tries many values at once. Each class says so for itself.
    vectorized: ClassVar[bool] = False

    #: What ``matching="auto"`` simulates before a fit.
    usual_matching: ClassVar[str] = "mean"

    #: Whether it can do without an opponent's actions and payoffs, as it must in a larger group.
    plays_groups: ClassVar[bool] = True
    nesting_settings: ClassVar[Sequence[str]] = ("free",)

    matching: str = "auto"
    initial: Initial = "auto"
    habits: bool = False
    payoff_range: PayoffRange = None
    free: Sequence[str] = ()
    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"
    random: Random = "auto"
    correlated: bool = False
    covariates: Covariates = None
    subject: Sequence[str] | None = None

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        cls.vectorized = vars(cls).get("vectorized", False)
        if "bounds" in vars(cls):
            cls.parameters = {
                name: Parameter(getattr(cls, name, (low + high) / 2), low, high)
                for name, (low, high) in cls.bounds.items()
            }
        # What a parameter declares overrides what is inherited, and is handed down in turn.
        own = {n: p.payoff_power for n, p in cls.parameters.items() if p.payoff_power is not None}
        if own or cls.payoff_powers is not None:
            powers = {**(cls.payoff_powers or {}), **own, **(vars(cls).get("payoff_powers") or {})}
            named = cls.parameters.items()
            cls.parameters = {n: p._replace(payoff_power=powers.get(n, 0)) for n, p in named}
            cls.payoff_powers = powers
        cls.bounds = {name: (p.low, p.high) for name, p in cls.parameters.items()}
        if "__init__" not in vars(cls):
            cls._make_constructor()

    @classmethod
    def _make_constructor(cls) -> None:
        """Write ``__init__``, with a keyword for each annotated attribute and each parameter."""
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

    def begin(self, proba: Array, role: Role) -> tuple[Any, Array]:
        """Return the state of :meth:`start`, and the first period's probabilities.

        Override this instead, for a rule that sets its own first period or needs the actions'
        names or the opponent's payoffs.
        """
        return self.start(proba.copy(order="F"), role.payoffs), proba

    @abstractmethod
    def update(self, state: Any, feedback: Feedback) -> tuple[Any, Array]:
        """Return the state after a period, and the next probabilities, (n_runs, n_actions)."""

    @property
    def matching_(self) -> str:
        """The matching that the fit used; "fixed and random" if the runs differ."""
        if not hasattr(self, "design_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        return self.design_["matching"]

    @progress_bar("Simulating")
    def simulate(
        self,
        game: GamesLike,
        n_runs: int | None = None,
        *,
        design: Design | None = None,
        n_players: Players = None,
        n_periods: int | None = None,
        first_period: Runs | None = None,
        random_state: Seed = None,
    ) -> Any:
        """Draw paths of play, all at once.

        Parameters
        ----------
        game : array-like of shape (2, n_rows, n_cols), (n, n) for a symmetric game, or GroupGame
        n_runs : int, optional
            The number of sessions: by default the design's, or else 1,000.
        design : Design, optional
            The experiment. Its matching replaces the model's own.
        n_players, n_periods : optional
            A short way to give a :class:`~gamelearn.datasets.Design` of one match, under the
            model's own matching. An asymmetric game needs ``n_players=(n_row, n_col)``.
        first_period : array-like, optional
            The counts of period 1, or a pair of them, for ``initial="actual"``.
        random_state : int or numpy generator, optional

        Returns
        -------
        runs : ndarray of int of shape (n_runs, n_periods, n_actions)
            Each match of each session in turn. If their lengths are drawn, a list of arrays. For
            two populations, a tuple of two.
        """
        design = self._design(game, design, n_players, n_periods, n_runs, usual_runs=1000)
        return draw_runs(self.prepare(game, design, first_period), make_rng(random_state))

    @progress_bar("Simulating")
    def simulate_play(
        self,
        game: GamesLike,
        n_runs: int | None = None,
        *,
        design: Design | None = None,
        n_players: Players = None,
        n_periods: int | None = None,
        first_period: Runs | None = None,
        random_state: Seed = None,
    ) -> RepeatedPlay:
        """Draw an experiment that can be fitted: the design's sessions, or else 10.

        The arguments are those of :meth:`simulate`. Under random and fixed matching, the records
        hold each choice with its ``session``, ``subject`` and ``opponent_action``, and any
        ``match`` and ``executed`` action. Under mean matching they hold counts.
        """
        design = self._design(game, design, n_players, n_periods, n_runs, usual_runs=10)
        simulation = self.prepare(game, design, first_period)
        rng = make_rng(random_state)
        if design.matching == "mean":
            play = draw_counted_records(simulation, game, rng)
        else:
            play = draw_records(simulation, labelled(game, title="1"), rng)
        return play.with_design(simulation.design)

    def prepare(
        self, game: GamesLike, design: Design, first_period: Runs | None = None
    ) -> Simulation:
        """Seat a design's players at a game. Simulations, forecasts and pilots all start here."""
        arena = self._arena(game, len(design.sizes))
        design = design.for_game(game)
        rule = partial(draw_rule, self, self._rule_for, vectorized=self.vectorized)
        are_alike = not self.variation().random
        initial = self._initial(arena.roles[0].n_players)
        return make_simulation(rule, are_alike, arena, design, initial, first_period)

    def mean_paths(
        self, game: GamesLike, starts: ArrayLike, *, n_players: int = 25, n_periods: int = 12
    ) -> Array:
        """Follow one population with no sampling noise, from each of some first periods.

        ``starts`` has shape (n_paths, n_actions), and the result (n_paths, n_periods, n_actions).
        If subjects differ, all are taken to be the median one.
        """
        if matching_to_simulate(self) != "mean":
            raise ValueError("Paths without noise need matching='mean'; use simulate instead.")
        arena = self._arena(game, 1)
        check_pair(arena.roles[0].n_players, "A path without noise")
        first = np.array([first_proba(start, arena)[0] for start in np.atleast_2d(starts)])
        design = Design("mean", n_players=n_players, n_periods=n_periods)
        return trace_means(self._rule_for([median_values(self)], 1), arena.roles[0], first, design)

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
        for name in self.fixed_.keys() & self.parameters.keys():
            given, held = getattr(self, name), self.fixed_[name]
            is_ignored = given not in (held, self.parameters[name].start)
            if is_ignored and name not in as_names(self.fixed):
                warnings.warn(
                    f"The fit holds {name} at {held:g}, as published, and not at {given:g}. "
                    "Name it in fixed to hold your value, or in free to estimate it.",
                    stacklevel=2,
                )
        vague = self.summary_.index[self.summary_["status"] == "not identified"].tolist()
        if vague:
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
        self._check_size(data.group_sizes.max())
        estimated = None
        if initial_name(self.initial) == "auto":
            is_of_groups = matching_to_follow(data.surroundings.play, self.matching) == "mean"
            estimated = FirstPeriod.of(
                data, columns_of(self.by), "hs99" if is_of_groups else "uniform"
            )
        following = Following(data, self.matching, estimated or self.initial, self.payoff_range)
        weights = data.weights
        if initial_name(self.initial) == "actual":
            weights = np.where(following.is_first, 0, weights)
        if not weights.any():
            raise ValueError("With initial='actual', runs need at least 2 periods to be scored.")
        parameters = self._parameters_to_fit(data.payoffs, following.matching)
        if self.habits:
            if taken := sorted(HABITS.keys() & parameters.keys()):
                raise ValueError(f"habits=True adds {taken[0]}, which this rule has already.")
            parameters |= habits_for(data.games)
        likelihood = Likelihood(
            parameters,
            **self._computing(following, parameters),
            records=data.records,
            terms=following.terms,
            weights=weights,
            n_choices=int(weights.sum()),
            starts=[self._constructor_values()],
            situations=following.situations,
            design={"matching": following.matching},
            unit=None if isinstance(self.payoff_range, str) else unit_of(data.payoffs, parameters),
        )
        if estimated is None:
            return likelihood

        def nudged() -> list[Likelihood]:
            leaning = [following.leaning_toward(a, SLIGHT) for a in first_actions(data)]
            return [replace(likelihood, **self._computing(each, parameters)) for each in leaning]

        return replace(
            likelihood,
            design={**likelihood.design, "first period": "estimated"},
            initial=estimated,
            first_step_error=FirstStepError(nudged, partial(estimated.knock_on, data)),
        )

    def scoring_likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of any records, with the matching and first period of the fit."""
        if isinstance(data, RepeatedPlay):
            self._check_units(data.payoffs)
        model = copy.copy(self)
        model.matching = self._matching_to_follow()
        model.initial = self._initial(data.group_sizes.max())
        if hasattr(self, "params_"):
            model.fixed = ()  # their values are in fixed_ by now
        return LikelihoodModel.scoring_likelihood(model, data)

    def values(self) -> dict[str, float]:
        """Return the value of every parameter: as fitted, as fixed, or else the constructor's."""
        values = self._constructor_values()
        if isinstance(self.fixed, Mapping) and not hasattr(self, "params_"):
            own = declared(self._allowed_values())
            spreads = {spread.name: spread for spread in map(spread_of, own.values())}
            wanted = {name: p for name, p in spreads.items() if name in self.fixed}
            held = held_values(declared(own | wanted, self.fixed))
            values |= {name: held[name] for name in self.fixed}
        return values | super().values()

    def predict_proba(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> Runs:
        """Predict each period of some runs from the earlier ones, in the form of their counts.

        Where subjects have histories of their own, that is the mean of their probabilities, in
        which their earlier choices also tell of any parameters that vary by subject. A
        period in which nobody chose is NaN.
        """
        play = as_play(X, y)
        proba, _ = self._predict(play)
        return shaped_like(play.counts if y is None else y, play.split_cells(proba))

    def evaluate(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> pd.DataFrame:
        """Measure the one-period-ahead predictions of some runs.

        Returns
        -------
        DataFrame
            A row per ``run`` and ``period`` (from 1): ``n_choices``, ``log_likelihood`` with no
            multinomial coefficient, the shares' ``mse``, and Pearson's ``chi_square``. Runs in
            arrays are numbered from 0; those of a RepeatedPlay come with all their labels.
        """
        play = as_play(X, y)
        labels = ["run"] if y is not None else None
        return measure_periods(play, *self._predict(play), labels)

    def score(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> float:
        """Return the mean log-likelihood per choice; from period 2 on if ``initial="actual"``."""
        return mean_log_likelihood(self, as_play(X, y))

    def __sklearn_clone__(self) -> Self:
        # The first-period model is given, not fitted here, so cloning must not empty it.
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _parameters_to_fit(self, games: Sequence[Array], matching: str) -> dict[str, Parameter]:
        """Bring the parameters to the games' unit, and say at which values some are held."""
        free, named = as_names(self.free), as_names(self.fixed)
        if unknown := sorted(set(free) - set(self.parameters)):
            raise ValueError(f"free must be among {list(self.parameters)}; got {unknown}.")
        for setting in self.by, self.covariates:  # what is to differ must be estimated
            free += list(setting) if isinstance(setting, Mapping) else []
        free += as_names(self.random or ())
        parameters = dict(self.parameters)
        for name, value in self._constructor_values().items():
            p = parameters[name]
            if name in named:
                parameters[name] = p._replace(held=value)
            elif name in free:
                parameters[name] = p._replace(held=None)
        if matching != "mean":
            parameters = for_single_subjects(parameters)
        if self.payoff_range is not None:
            return parameters
        for name in self._defaults_with_unit():
            if name in named:
                reason = (
                    f"fixed holds {name} at its default, which assumes payoffs of 0-100 "
                    f"(to hold this very value, pass fixed={{{name!r}: {getattr(self, name):g}}})"
                )
                check_points(games, reason)
        return per_unit(parameters, games)

    def _allowed_values(self) -> dict[str, Parameter]:
        """Return the parameters, with no upper bound where that depends on the payoffs' unit."""
        parameters = {**self.parameters, **(HABITS if self.habits else {})}
        return without_unit(parameters) if self.payoff_range is None else parameters

    def _constructor_values(self) -> dict[str, float]:
        allowed = self._allowed_values()
        return {
            name: check_real(getattr(self, name), name, allowed[name].low, allowed[name].high)
            for name in self.parameters
        }

    def _check_size(self, n_players: int) -> None:
        if not self.plays_groups:
            check_pair(n_players, type(self).__name__)

    def _check_units(self, games: Sequence[Array]) -> None:
        """Refuse to use default parameters, which are for the scale 0-100, on other payoffs."""
        if self.payoff_range is not None or hasattr(self, "unit_"):
            return
        chosen = getattr(self, "params_", {})  # by with_values, which may leave some out
        if self.payoff_powers is None and not chosen:
            rule = type(self).__name__
            check_points(games, f"{rule} declares no payoff_power, so it needs payoffs of 0-100")
        if any(name not in chosen for name in self._defaults_with_unit()):
            check_points(games, "The default parameters assume payoffs of 0-100")

    def _defaults_with_unit(self) -> list[str]:
        """Name the parameters that depend on the payoffs' unit, and were left at their default."""
        given = self.fixed if isinstance(self.fixed, Mapping) else {}
        return [
            name
            for name, p in self.parameters.items()
            if p.payoff_power and name not in given and getattr(self, name) == p.start
        ]

    def _initial(self, n_players: int) -> Initial:
        if initial_name(self.initial) != "auto":
            return self.initial
        return getattr(self, "initial_", None) or ("hs99" if n_players == 2 else "uniform")

    def _arena(self, game: GamesLike, n_populations: int) -> Arena:
        self._check_size(group_size(game))
        payoffs = checked_payoffs(game)
        self._check_units([payoffs])
        if (rate := exchange_rate(self, [payoffs])) != 1:
            game = labelled(game).scaled(rate)
        return make_arena(game, n_populations, self.payoff_range)

    def _matching_to_follow(self) -> str:
        if check_matching(self.matching) != "auto" or not hasattr(self, "design_"):
            return self.matching
        return "mean" if self.matching_ == "mean" else "random"  # fixed pairs are followed alike

    def _design(
        self,
        game: GamesLike,
        design: Design | None,
        n_players: Players,
        n_periods: int | None,
        n_runs: int | None,
        usual_runs: int,
    ) -> Design:
        if design is None:
            matching = matching_to_simulate(self, group_size(game))
            design = Design(
                matching, n_players=n_players, n_sessions=usual_runs, n_periods=n_periods
            )
        else:
            design = check_design(design, n_players=n_players, n_periods=n_periods).for_game(game)
        if n_runs is None:
            return design
        return replace(design, n_sessions=check_integer(n_runs, "n_runs", 1))

    def _computing(
        self, following: Following, parameters: Mapping[str, Parameter]
    ) -> dict[str, Any]:
        """Return the fields of a likelihood that compute it."""

        def one_pass(candidates: Sequence[Values]) -> Array:
            return np.hstack([self._log_proba(follow, candidates) for follow in following.filters])

        starts = {name: p.start if p.held is None else p.held for name, p in parameters.items()}
        own_sums = partial(
            sums_by_agent,
            following,
            log_proba=self._log_proba,
            totals=self._totals,
            trial=None if self.vectorized else starts,
        )
        size = following.n_abreast if self.vectorized else 1
        return {"log_proba": Batched(one_pass, size), "own_sums": own_sums}

    def _log_proba(self, follow: Filter, candidates: Sequence[Varied]) -> Array:
        """Follow one block of play under each set of values. EWA has a faster way."""
        return follow.log_proba(self._rule_for, candidates)

    def _forecasts(self, follow: Filter, candidates: Sequence[Varied]) -> Iterator[Forecast]:
        """Predict each step of one block. The history model has a faster way."""
        return follow.forecasts(self._rule_for, candidates)

    def _totals(self, follow: Filter, candidates: Sequence[Varied]) -> list[Array] | None:
        """Sum those for each draw and subject, if there is a faster way to do so."""
        return None

    def _rule_for(self, candidates: Sequence[Varied], n_agents: int) -> Rule:
        """Return a copy whose attributes hold each set of values for ``n_agents`` runs in turn."""
        rule = copy.copy(self)
        for name, first in candidates[0].items():
            values: Any = [candidate[name] for candidate in candidates]
            if np.ndim(first) == 0 and len(set(values)) == 1:
                setattr(rule, name, first)
            else:
                by_agent = np.broadcast_to(np.vstack(values), (len(values), n_agents))
                setattr(rule, name, by_agent.reshape(-1, 1))
        return Habitual(rule) if self.habits else rule

    def _predict(self, play: RepeatedPlay) -> tuple[Array, Array]:
        """Return the mean probability of each of the play's cells, and each record's fit."""
        largest_group = play.group_sizes.max()
        self._check_size(largest_group)
        self._check_units(play.payoffs)
        converted = in_fitted_unit(self, play)
        matching = self._matching_to_follow()
        following = Following(converted, matching, self._initial(largest_group), self.payoff_range)
        return predict_periods(self, play, following, self._forecasts, vectorized=self.vectorized)


def matching_to_simulate(rule: Dynamic, n_players: int = 2) -> str:
    """Return a rule's ``matching`` or, for "auto", that of its fit, or else its usual one."""
    if check_matching(rule.matching) != "auto":
        return rule.matching
    matching = rule.matching_ if hasattr(rule, "design_") else rule.usual_matching
    if matching == "mean" and n_players > 2:
        return "fixed"
    if matching == BOTH:
        raise ValueError(
            "The model was fitted on both fixed and random matching. Choose one to simulate, "
            "as in model.set_params(matching='fixed')."
        )
    return matching
