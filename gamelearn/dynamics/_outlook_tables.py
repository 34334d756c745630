"""The tables of an outlook, from each model's paths."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import Design
from gamelearn.dynamics._outlook_intervals import likely_shares, sessions_reaching
from gamelearn.dynamics._outlook_runs import Paths, Plan
from gamelearn.dynamics._regions import region_names
from gamelearn.games import AnyGame, GroupGame

_TIE = 3  # Monte Carlo standard errors


def period_table(
    game: AnyGame, design: Design, forecasts: Sequence[Paths], error: float
) -> pd.DataFrame:
    """Return each share with its interval, by match, period, player and action."""
    n_sessions = sessions_reaching(design)[:, None]
    sides = zip(design.sizes, zip(*(paths.by_period for paths in forecasts)))
    table = _share_table(game, [likely_shares(side, error, n_sessions, n) for n, side in sides])
    n_periods = design.most_periods
    match, period = np.divmod(np.arange(design.n_matches * n_periods), n_periods)
    n_actions = len(table) // len(match)
    table.insert(0, "match", match.repeat(n_actions) + 1)
    table.insert(1, "period", period.repeat(n_actions) + 1)
    return table


def mean_table(
    game: GroupGame, design: Design, forecasts: Sequence[Paths], error: float
) -> pd.DataFrame:
    """Return the mean action with its interval, by match and period."""
    spreads = [paths.mean_action for paths in forecasts]
    n_steps = design.sizes[0] * (len(game.actions) - 1)
    scaled = likely_shares(spreads, error, sessions_reaching(design), n_steps)
    match, period = np.indices(scaled["share"].shape).reshape(2, -1) + 1
    lowest, span = game.actions[0], np.ptp(game.actions)
    figures = {name: lowest + span * of_span.ravel() for name, of_span in scaled.items()}
    table = pd.DataFrame({"match": match, "period": period, **figures})
    return table.rename(columns={"share": "mean"})


def likely_long_run(plan: Plan, forecasts: Sequence[Paths], error: float) -> pd.DataFrame:
    """Return each share of the long run, with its interval."""
    n_periods = len(plan.long_run.matches) * len(plan.long_run.periods)
    sides = zip(plan.design.sizes, zip(*(paths.long_run for paths in forecasts)))
    n_sessions = plan.design.n_sessions
    figures = [likely_shares(side, error, n_sessions, size * n_periods) for size, side in sides]
    return _share_table(plan.game, figures)


def range_table(game: AnyGame, sides: Sequence[Array]) -> pd.DataFrame:
    """Return the mean and the range of each population's shares, which come by model."""
    return _share_table(game, [_across_models(side, "share") for side in sides])


def outcome_table(game: AnyGame, forecasts: Sequence[Paths], n_populations: int) -> pd.DataFrame:
    """List the outcomes that occur, the likeliest first."""
    col_labels = game.col_labels if n_populations == 2 else game.row_labels
    regions = {"row": region_names(game.row_labels)}
    if forecasts[0].chances.ndim == 2:
        regions["col"] = region_names(col_labels)
    index = pd.MultiIndex.from_product(regions.values(), names=list(regions))
    by_model = np.array([forecast.chances.ravel() for forecast in forecasts])
    table = pd.DataFrame(_across_models(by_model, "probability"), index=index).reset_index()
    table = table[table["probability"] > 0]
    table = table.sort_values("probability", ascending=False, kind="stable")
    n_runs = np.array([forecast.n_runs for forecast in forecasts])
    return table.assign(rank=_ranks(by_model.T[table.index], n_runs)).reset_index(drop=True)


def _ranks(chances: Array, n_runs: Array) -> list[int]:
    """Rank sorted outcomes, each of which has a chance under each model.

    An outcome is tied with the likeliest one of the current rank, unless the simulation can tell
    their chances apart. The models share a seed, so their errors are not taken to cancel.
    """
    ranks = []
    rank = 1
    leading = chances[0]
    for chance in chances:
        lead = leading - chance
        variance = np.mean((leading + chance - lead**2) / n_runs)
        if lead.mean() > _TIE * np.sqrt(max(variance, 0)):
            rank += 1
            leading = chance
        ranks.append(rank)
    return ranks


def _across_models(figures: Array, name: str) -> dict[str, Array]:
    return {name: figures.mean(axis=0), "low": figures.min(axis=0), "high": figures.max(axis=0)}


def _share_table(game: AnyGame, sides: Sequence[Mapping[str, Array]]) -> pd.DataFrame:
    """Join the populations' figures along their last axis, which is that of the actions."""
    labels = list(zip(("row", "col"), (game.row_labels, game.col_labels)))[: len(sides)]
    names = [(player, action) for player, actions in labels for action in actions]
    figures = {name: np.concatenate([side[name] for side in sides], axis=-1) for name in sides[0]}
    n_moments = figures["share"].size // len(names)
    players, actions = np.tile(np.array(names, dtype=object).T, n_moments)
    columns = {name: figure.ravel() for name, figure in figures.items()}
    return pd.DataFrame({"player": players, "action": actions, **columns})
