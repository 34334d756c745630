"""The forecast of an experiment: its answer, its spread, and how far to trust it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from joblib import delayed, effective_n_jobs

from gamelearn._utils.checks import check_integer
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn._utils.workers import run_tasks
from gamelearn.datasets import Design, Players, check_design, usual_size
from gamelearn.dynamics._arena import Initial
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._catalogue import (
    RULES,
    Rules,
    shared_matching,
)
from gamelearn.dynamics._comparison import tabulate_regions
from gamelearn.dynamics._forecasters import are_default, choose_forecasters
from gamelearn.dynamics._long_run import has_resting_place, rewards_reciprocity
from gamelearn.dynamics._outlook_runs import LARGEST_ERROR, MOST_RUNS, Paths, Plan
from gamelearn.dynamics._outlook_tables import (
    likely_long_run,
    mean_table,
    outcome_table,
    period_table,
    range_table,
)
from gamelearn.dynamics._units import PayoffRange
from gamelearn.games import AnyGame, GroupGame, is_symmetric, labelled

_BESIDE_A_KNOWN_ERROR = 0.0125  # of Monte Carlo, which is a tenth of the pretrained model's own
_LARGEST_STD = 0.5  # of a share, or of whether an outcome occurs

Pattern: TypeAlias = Literal["settles", "cycles", "mixed"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Outlook:
    """The forecast of one game under one design. :func:`make_outlook` makes it.

    With several models, each figure is their mean.

    Attributes
    ----------
    game, design, models
        What was simulated. ``matching`` and ``n_players`` are the design's.
    by_period : DataFrame
        The ``share`` of each ``action`` of each ``player``, in each ``match`` and ``period`` from
        1. ``low`` to ``high`` is :ref:`a 90% interval <forecast-intervals>` for that share in an
        experiment of this design. Under a chance of continuing, it is among the matches that
        get so far.
    means : DataFrame or None
        In a group game, the ``mean`` action in each ``match`` and ``period``, with its interval.
    is_pretrained : bool
        Whether the models are :class:`PretrainedDynamic`. Only then, and for the default rules in
        a larger group, do the intervals allow for the model's own error, as measured with default
        settings.
    unfamiliar : list of str
        A sentence for each way in which the game or design is unlike those that it learned from.
    n_periods : int
        The *last period*, of the last match. Under a chance of continuing, the mean length.
    outcomes : DataFrame
        The ``probability`` of each joint outcome of the last period, the likeliest first, and the
        range of the models. For pairs, ``row`` and ``col`` are their actions. For groups they are
        regions, and one population has no ``col``. Outcomes with the same ``rank`` are tied.
    shares, long_run : DataFrame
        The shares in the last period, and on average over the later half of the experiment.
        ``low`` to ``high`` is the interval if ``is_pretrained``, and else the range of the models.
    long_matches, long_periods : range
        That later half: of the matches or, if there is one, of its periods.
    pattern : {"settles", "cycles", "mixed"}
        What most runs do :ref:`toward the end <outlook>`.
    paths : list of ndarray of shape (n_models, n_periods, n_actions)
        For each population, each model's mean shares in the last match.
    regions : DataFrame
        As from :func:`forecast`.
    n_runs, fewest_runs : int
        The simulated sessions of each model; and the fewest of any, where they could stop sooner.
    largest_error : float
        Of Monte Carlo, in any share or chance.
    has_default_rules : bool
        Whether the models are the package's own, and not the user's.
    is_of_pairs : bool
        Whether the same two players keep meeting.
    can_settle : bool
        Whether the game has a pure equilibrium that these players could rest at. It is taken for
        granted in a group of more than two.
    needs_reciprocity : bool
        Whether real pairs could gain by cooperating or taking turns, which no model here does.
    """

    game: AnyGame
    design: Design
    models: dict[str, Dynamic]
    by_period: pd.DataFrame
    means: pd.DataFrame | None
    is_pretrained: bool
    unfamiliar: list[str]
    n_periods: int
    outcomes: pd.DataFrame
    shares: pd.DataFrame
    long_run: pd.DataFrame
    long_matches: range
    long_periods: range
    pattern: Pattern
    paths: list[Array]
    regions: pd.DataFrame
    n_runs: int
    fewest_runs: int
    largest_error: float
    has_default_rules: bool
    can_settle: bool
    needs_reciprocity: bool

    @property
    def matching(self) -> str:
        """The design's."""
        return self.design.matching

    @property
    def n_players(self) -> int | tuple[int, int]:
        """The design's."""
        return self.design.n_players

    @property
    def is_of_pairs(self) -> bool:
        """Whether the same two players keep meeting."""
        return self.design.has_partners and self.game.n_players == 2

    def __repr__(self) -> str:
        if self.means is not None and self.game.n_players > 2:
            return f"The mean action:\n{self.means.round(2)!r}"
        match = f" of match {self.design.n_matches}" if self.design.n_matches > 1 else ""
        heading = f"Shares in period {self.n_periods}{match}:"
        return "\n".join([heading, repr(self.shares.round(3)), *self.unfamiliar])


def make_outlook(
    game: GamesLike,
    *,
    design: Design | None = None,
    rules: Rules = None,
    matching: str | None = None,
    n_players: Players = None,
    n_periods: int | None = None,
    n_runs: int | None = None,
    initials: Sequence[str] | Mapping[str, Initial] | None = None,
    payoff_range: PayoffRange = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Outlook:
    """Forecast repeated play, as ``gamelearn forecast`` does.

    Parameters
    ----------
    game : Game, GroupGame or array-like
    design : Design, optional
        The experiment that you plan.
    rules : {"pretrained", "classic"}, Dynamic, or mapping of str to Dynamic, optional
        By default :class:`PretrainedDynamic` under random and fixed matching, and the rules of
        Haruvy and Stahl (2000) under mean matching. "classic" takes those of
        :func:`make_dynamics`, less impulse matching. Or your own fits. In groups of more than two
        the default is "classic", which is :ref:`a rough guide <group-forecasts>`.
    matching, n_players, n_periods : optional
        A short way to give a design of one session and one match. The default matching is that of
        the ``rules``, or else "mean"; in a group game, "fixed". In an asymmetric game, one number
        is the size of each role.
    n_runs : int, optional
        The sessions that are simulated for each model. By default 10,000. Where they would take
        long, a model stops as soon as its Monte Carlo errors are :ref:`small enough <outlook>`.
    initials, payoff_range
        See :func:`make_dynamics`. The models keep their own where these are left out.
    random_state : int or numpy generator, default=0
    n_jobs : int, optional
        The number of workers, as in joblib. It changes no result.

    Returns
    -------
    Outlook

    Examples
    --------
    >>> from gamelearn.datasets import Design
    >>> design = Design(n_players=16, n_sessions=4, n_matches=20, continuation=0.75)
    >>> outlook = make_outlook([[48, 12], [50, 25]], design=design)
    >>> openings = outlook.by_period.query("period == 1 and action == '1'")
    >>> openings["share"].iloc[[0, -1]].round(1).tolist()      # cooperation rises
    [0.6, 0.9]
    """
    game = labelled(game)
    if design is None:
        matching = shared_matching(rules, matching, game.n_players)
        n_players = players_by_role(game, n_players, matching)
        design = Design(matching, n_players=n_players, n_periods=n_periods)
    else:
        check_design(design, matching=matching, n_players=n_players, n_periods=n_periods)
    design = design.for_game(game)
    chosen = choose_forecasters(game, design, rules, initials, payoff_range)
    models, error = chosen.models, chosen.error_of_share
    small_enough = _BESIDE_A_KNOWN_ERROR if error else LARGEST_ERROR
    plan = Plan(
        game,
        design,
        n_runs=MOST_RUNS if n_runs is None else check_integer(n_runs, "n_runs", 1),
        largest_error=small_enough if n_runs is None else None,
        seed=resolve_seed(random_state),
    )
    n_workers = min(effective_n_jobs(n_jobs), plan.most_at_once)
    tasks = [delayed(plan.simulate)(model) for model in models.values()]
    forecasts = run_tasks(tasks, n_workers, "Simulating", unit="model")

    last = plan.long_run.last_period
    means = None
    if isinstance(game, GroupGame):
        means = mean_table(game, design, forecasts, chosen.error_of_mean)
    by_period = period_table(game, design, forecasts, error)
    paths = _by_population([[side.mean[-1, :last] for side in f.by_period] for f in forecasts])
    if chosen.is_pretrained:
        is_last = (by_period["match"] == design.n_matches) & (by_period["period"] == last)
        shares = by_period[is_last].drop(columns=["match", "period"]).reset_index(drop=True)
        long_run = likely_long_run(plan, forecasts, error)
    else:
        shares = range_table(game, [side[:, -1] for side in paths])
        late = _by_population([[side.mean for side in f.long_run] for f in forecasts])
        long_run = range_table(game, late)

    must_agree = len(design.sizes) == 1 and not design.has_partners
    is_of_two = game.n_players == 2
    can_settle = not is_of_two or has_resting_place(game.payoffs, must_agree=must_agree)
    # An automaton, or a rule that a user wrote, may reciprocate.
    cannot_reciprocate = all(type(model) in RULES.values() for model in models.values())
    are_lasting_pairs = is_of_two and design.has_partners
    regions = [tabulate_regions(name, game, f.last_counts) for name, f in zip(models, forecasts)]
    fewest_runs = min(forecast.n_runs for forecast in forecasts)
    largest_error = _LARGEST_STD / fewest_runs**0.5
    if plan.largest_error is not None:
        largest_error = min(largest_error, plan.largest_error)
    return Outlook(
        game=game,
        design=design,
        models=models,
        by_period=by_period,
        means=means,
        is_pretrained=chosen.is_pretrained,
        unfamiliar=chosen.unfamiliar,
        n_periods=last,
        outcomes=outcome_table(game, forecasts, len(design.sizes)),
        shares=shares,
        long_run=long_run,
        long_matches=plan.long_run.matches,
        long_periods=plan.long_run.periods,
        pattern=_pattern(forecasts, can_settle),
        paths=paths,
        regions=pd.concat(regions, ignore_index=True),
        n_runs=max(forecast.n_runs for forecast in forecasts),
        fewest_runs=fewest_runs,
        largest_error=largest_error,
        has_default_rules=are_default(rules),
        can_settle=can_settle,
        needs_reciprocity=(
            are_lasting_pairs and cannot_reciprocate and rewards_reciprocity(game.payoffs)
        ),
    )


def players_by_role(game: AnyGame, n_players: Players, matching: str) -> Players:
    """Take one number for the size of each role, where it cannot be that of a lone population."""
    if game.n_players > 2:
        return n_players
    if n_players is None:
        n_players = usual_size(matching)
    if isinstance(n_players, tuple | list):
        return n_players
    if n_players == 1 or not is_symmetric(game.payoffs):
        return n_players, n_players
    return n_players


def _pattern(forecasts: Sequence[Paths], can_settle: bool) -> Pattern:
    if can_settle and np.mean([paths.share_settled for paths in forecasts]) >= 0.5:
        return "settles"
    if np.mean([paths.is_cycling for paths in forecasts]) >= 0.5:
        return "cycles"
    return "mixed"


def _by_population(by_model: Sequence[Sequence[Array]]) -> list[Array]:
    """Stack the models' figures, apart for each population."""
    return [np.array(figures) for figures in zip(*by_model)]
