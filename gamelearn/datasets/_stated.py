"""A column that states the others' statistic in a group game, in place of who played together."""

import warnings

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.headers import places_called
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import Declared
from gamelearn.datasets._lookup import MISSING
from gamelearn.datasets._members import rounding_of_levels
from gamelearn.games import STATISTICS, GroupGame

_OF_A_TOTAL = "others_sum", "others_mean", "group_sum", "group_mean"
_SLACK = 1e-9
_FEWEST_TO_JUDGE = 20
_FAR_WORSE = 4  # times the miss of another reading
_SLIGHT = 0.01  # of the range of the actions


def with_stated_outcomes(choices: Choices, declared: Declared) -> Choices:
    """Take each outcome from a column that holds a statistic, if there is one."""
    table = choices.table
    found = _statistic_column(choices, declared)
    if found is None or "opponent_action" in table:
        return choices
    name, cells = found
    numbers = as_typed(cells)
    if numbers.dtype.kind not in "iuf":
        raise ValueError(f"{table.name}: the {name}, {cells.name!r}, must hold numbers.")
    stated = numbers.to_numpy(dtype=float)
    outcomes = np.full(len(table), MISSING)
    for game, rows in choices.by_group_game(choices.has_chosen & ~np.isnan(stated)):
        own = game.actions[choices.executed_of[rows]]
        levels = _levels(name, stated[rows], own, game)
        slack = rounding_of_levels(game) if name == "group_mean" or game.continuous else _SLACK
        is_outside = (levels < game.actions[0] - slack) | (levels > game.actions[-1] + slack)
        if is_outside.any():
            row = rows[is_outside.argmax()]
            raise ValueError(
                f"{table.where(row)}: the {name}, {cells.name!r}, cannot be {stated[row]:g} in "
                f"this game of {game.n_players} players. It may be another of "
                f"{', '.join(_usable(game))}; a missing value must be empty."
            )
        _doubt_the_name(name, cells.name, stated[rows], own, game)
        outcomes[rows] = game.outcomes.nearest(levels)
    return choices.having_met(outcomes)


def _statistic_column(choices: Choices, declared: Declared) -> tuple[str, pd.Series] | None:
    """Find the column that the user has named, or else one whose own name is a usable statistic."""
    others, naming = choices.table.others, declared.naming
    games = [game for game, _ in choices.by_group_game(choices.has_chosen)]
    usable = [name for name in STATISTICS if all(name in _usable(game) for game in games)]
    named = {name: naming.mapped[name] for name in STATISTICS if name in naming.mapped}
    if unusable := [name for name in named if name not in usable]:
        instead = f", or give the {' or '.join(usable)}" if usable else ""
        raise ValueError(
            f"The {unusable[0]} does not show what each other action would have paid in this "
            f"game. Name the column of groups with columns={{'group': ...}}{instead}."
        )
    if not games:
        if named:
            raise ValueError(f"columns= names the {next(iter(named))}, which is for group games.")
        return None
    wanted = named or {name: [name] for name in usable if not naming.ignores(name)}
    for name, headers in wanted.items():
        for place in places_called(list(others), headers):
            return name, others.iloc[:, place]
    return None


def _usable(game: GroupGame) -> tuple[str, ...]:
    """Name the statistics that tell the outcome, together with a player's own action."""
    if game.n_players == 2:
        return *_OF_A_TOTAL, "others_min", "others_max", "others_median"
    if game.statistic in _OF_A_TOTAL:
        return _OF_A_TOTAL
    return () if game.statistic == "group_median" else (f"others_{game.outcomes.measure}",)


def _levels(name: str, stated: Array, own: Array, game: GroupGame) -> Array:
    """Bring a statistic to the scale of one action, and take a player's own out of it."""
    n_others = game.n_players - 1
    match name:
        case "others_sum":
            return stated / n_others
        case "group_sum":
            return (stated - own) / n_others
        case "group_mean":
            return (stated * game.n_players - own) / n_others
    return stated


def _doubt_the_name(name: str, header: object, stated: Array, own: Array, game: GroupGame) -> None:
    """Warn if only another statistic has the others choose, on average, what the subjects do."""
    if game.statistic not in _OF_A_TOTAL or len(own) < _FEWEST_TO_JUDGE:
        return
    averages = {each: _levels(each, stated, own, game).mean() for each in _OF_A_TOTAL}
    misses = {each: abs(average - own.mean()) for each, average in averages.items()}
    best = min(misses, key=misses.__getitem__)
    if misses.get(name, 0) > max(_FAR_WORSE * misses[best], _SLIGHT * np.ptp(game.actions)):
        warnings.warn(
            f"With {header!r} as the {name}, another player averages {averages[name]:.3g}, but the "
            f"choices average {own.mean():.3g}. It seems to be the {best}.",
            stacklevel=6,
        )
