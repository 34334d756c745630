"""What each member of a group game met: the outcome that the others' choices brought about.

It takes the place of the opponent's action. It follows from the members' rows or, where those are
not known, from a column with the others' statistic.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.headers import places_called
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import Declared
from gamelearn.datasets._grouping import count_within, first_members, largest_within
from gamelearn.datasets._lookup import MISSING, action_labels
from gamelearn.datasets._matching import UNKNOWN
from gamelearn.datasets._meetings import number_meetings, pairing_column
from gamelearn.datasets._runs import RunNumbers
from gamelearn.games import STATISTICS, GroupGame

_OF_A_TOTAL = "others_sum", "others_mean", "group_sum", "group_mean"
_SLACK = 1e-9
_FEWEST_TO_JUDGE = 20
_TOO_LOW = 0.6  # of the subjects' mean; a mean of two others that is taken for their sum gives half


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
        levels = _levels(name, stated[rows], game.actions[choices.executed_of[rows]], game)
        slack = _rounding(game)
        is_outside = (levels < game.actions[0] - slack) | (levels > game.actions[-1] + slack)
        if is_outside.any():
            row = rows[is_outside.argmax()]
            raise ValueError(
                f"{table.where(row)}: the {name}, {cells.name!r}, cannot be {stated[row]:g} in "
                f"this game of {game.n_players} players. It may be another of "
                f"{', '.join(_usable(game))}; a missing value must be empty."
            )
        _check_average(choices, game, rows, levels, f"the {name}, {cells.name!r},")
        outcomes[rows] = game.outcomes.nearest(levels)
    return _having_met(choices, outcomes)


def with_members(choices: Choices) -> tuple[Choices, Array]:
    """Join the rows of each group. Also mark those whose fellow members are all known."""
    table = choices.table
    is_joined = np.zeros(len(table), dtype=bool)
    if "count" in table:
        return choices, is_joined
    meetings = number_meetings(table, choices.group_sizes)
    n_present = np.bincount(meetings, choices.has_chosen)[meetings]
    if pairing_column(table) and "opponent_action" not in table:
        _check_sizes(choices, n_present)
    is_joined = choices.has_chosen & (n_present == choices.group_sizes)

    outcomes = choices.opponent_of.copy()
    for game, rows in choices.by_group_game(is_joined):
        members = rows[np.argsort(meetings[rows], kind="stable")].reshape(-1, game.n_players)
        outcomes[members] = game.outcomes.met_by(choices.executed_of[members])
        _check_agreement(choices, game, rows, outcomes)
    if not is_joined.any():
        return choices, is_joined
    return _having_met(choices, outcomes), is_joined


def matchings_of_groups(choices: Choices, runs: RunNumbers, histories: Array) -> Array:
    """A run with the subjects of one group is one of partners, and a larger one of strangers."""
    sizes = choices.group_sizes[first_members(runs.run_of)]
    matchings = np.where(count_within(runs.run_of, histories) <= sizes, "fixed", "random")
    is_seen = largest_within(runs.run_of, choices.opponent_of) != MISSING
    return np.where(is_seen, matchings, UNKNOWN).astype(object)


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


def _check_average(
    choices: Choices, game: GroupGame, rows: Array, levels: Array, column: str
) -> None:
    """Refuse a mean that is given as a sum: on average, the others choose what the subjects do."""
    of_others = levels.mean()
    of_subjects = game.actions[choices.executed_of[rows]].mean()
    is_total = game.statistic in _OF_A_TOTAL and game.n_players > 2 and game.actions[0] >= 0
    if is_total and len(rows) >= _FEWEST_TO_JUDGE and of_others < _TOO_LOW * of_subjects:
        raise ValueError(
            f"{choices.table.name}: by {column} another player averages {of_others:.3g}, but the "
            f"choices average {of_subjects:.3g}. If it holds a mean, name it as others_mean or "
            "group_mean."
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
