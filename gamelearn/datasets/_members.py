"""What each member of a group game met: the outcome that the others' choices brought about."""

import numpy as np

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._grouping import count_within, first_members
from gamelearn.datasets._lookup import MISSING
from gamelearn.datasets._matching import UNKNOWN
from gamelearn.datasets._meetings import number_meetings, pairing_column
from gamelearn.datasets._runs import RunNumbers
from gamelearn.games import GroupGame

_SLACK = 1e-9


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
    return choices.having_met(outcomes), is_joined


def matchings_of_groups(
    choices: Choices, runs: RunNumbers, histories: Array, is_joined: Array
) -> Array:
    """A run with the subjects of one group is of partners. Groups within a larger one changed."""
    sizes = choices.group_sizes[first_members(runs.run_of)]
    is_one_group = count_within(runs.run_of, histories) <= sizes
    has_groups = np.bincount(runs.run_of, is_joined) > 0
    return np.select([is_one_group, has_groups], ["fixed", "random"], UNKNOWN).astype(object)


def rounding_of_levels(game: GroupGame) -> float:
    """Return how far off a level may be, if the statistic was rounded to the actions' steps."""
    return np.diff(game.actions).min() * game.n_players / (game.n_players - 1) / 2 + _SLACK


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
    is_wrong = np.abs(stated - found) > rounding_of_levels(game)
    if is_wrong.any():
        row = rows[is_wrong.argmax()]
        raise ValueError(
            f"{choices.table.where(row)}: a column gives the others' {game.outcomes.in_words} as "
            f"{game.col_labels[choices.opponent_of[row]]}, but their own rows give "
            f"{game.col_labels[outcomes[row]]}. Check that the column is of the same period and "
            "counts the players that its name says, or ignore it."
        )
