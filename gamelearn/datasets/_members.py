"""What each member of a group game met: the outcome that the others' choices brought about.

It takes the place of the opponent's action. It follows from the members' rows or, where those are
not known, from a column with the others' statistic.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.headers import places_called
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import Declared
from gamelearn.datasets._grouping import count_within, first_members
from gamelearn.datasets._lookup import MISSING, action_labels
from gamelearn.datasets._matching import UNKNOWN
from gamelearn.datasets._meetings import number_meetings, pairing_column
from gamelearn.datasets._runs import RunNumbers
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
        slack = _rounding(game)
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
    return _having_met(choices, outcomes)


def with_members(choices: Choices) -> tuple[Choices, Array]:
    """Join the rows of each group. Also mark those whose fellow members are all known."""
    table = choices.table
    is_joined = np.zeros(len(table), dtype=bool)
    if "count" in table:
        return choices, is_joined
    meetings = number_meetings(table, choices.group_sizes)
    is_present = choices.executed_of != MISSING  # as is one for whom the program chose
    n_present = np.bincount(meetings, is_present)[meetings]
    if pairing_column(table) and "opponent_action" not in table:
        _check_sizes(choices, n_present)
    is_joined = is_present & (n_present == choices.group_sizes)

    outcomes = choices.opponent_of.copy()
    for game, rows in choices.by_group_game(is_joined):
        members = rows[np.argsort(meetings[rows], kind="stable")].reshape(-1, game.n_players)
        outcomes[members] = game.outcomes.met_by(choices.executed_of[members])
        _check_agreement(choices, game, rows, outcomes)
    if not is_joined.any():
        return choices, is_joined
    return _having_met(choices, outcomes), is_joined


def matchings_of_groups(
    choices: Choices, runs: RunNumbers, histories: Array, is_joined: Array
) -> Array:
    """A run with the subjects of one group is of partners. Groups within a larger one changed."""
    sizes = choices.group_sizes[first_members(runs.run_of)]
    is_one_group = count_within(runs.run_of, histories) <= sizes
    has_groups = np.bincount(runs.run_of, is_joined) > 0
    return np.select([is_one_group, has_groups], ["fixed", "random"], UNKNOWN).astype(object)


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


def _rounding(game: GroupGame) -> float:
    """Return how far off a level may be, if the statistic was rounded to the actions' steps."""
    return np.diff(game.actions).min() * game.n_players / (game.n_players - 1) / 2 + _SLACK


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


def _having_met(choices: Choices, outcomes: Array) -> Choices:
    labels = action_labels(choices.games, 2 * choices.game_of + 1, outcomes, "opponent_action")
    table = choices.table.assign(opponent_action=labels)
    return replace(choices, table=table, opponent_of=outcomes)


def _check_sizes(choices: Choices, n_present: Array) -> None:
    """Refuse a group that is too large, and a game whose groups are mostly too small."""
    table, sizes = choices.table, choices.group_sizes
    is_short = choices.has_chosen & (n_present < sizes)
    n_chosen = np.bincount(choices.game_of, choices.has_chosen)
    are_mostly_short = 2 * np.bincount(choices.game_of, is_short) > n_chosen
    is_wrong = (n_present > sizes) | (is_short & are_mostly_short[choices.game_of])
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise ValueError(_about_size(table, row, int(n_present[row]), sizes[row]))


def _about_size(table: Tidy, row: int, n_present: int, n_players: int) -> str:
    header = table[pairing_column(table)].name
    when = f" in period {table.text('period', row)}" if "period" in table else ""
    return (
        f"{table.where(row)}: {header!r} puts this choice in a group of {n_present}{when}, but the "
        f"game has n_players={n_players}. If the groups' numbers start afresh in each session or "
        f"match, name that column with columns=. If {header!r} is not who played together, name "
        "the column that is with columns={'group': ...}, or ignore it."
    )


def _check_agreement(choices: Choices, game: GroupGame, rows: Array, outcomes: Array) -> None:
    """Refuse a stated statistic that the members' own choices contradict."""
    rows = rows[choices.opponent_of[rows] != MISSING]
    levels = game.outcomes.levels
    stated, found = levels[choices.opponent_of[rows]], levels[outcomes[rows]]
    is_wrong = np.abs(stated - found) > _rounding(game)
    if is_wrong.any():
        row = rows[is_wrong.argmax()]
        raise ValueError(
            f"{choices.table.where(row)}: a column gives the others' {game.outcomes.in_words} as "
            f"{game.col_labels[choices.opponent_of[row]]}, but their own rows give "
            f"{game.col_labels[outcomes[row]]}. Check that the column is of the same period and "
            "counts the players that its name says, or ignore it."
        )
