"""Noticing recorded earnings that contradict the table of payoffs."""

import numpy as np
import pandas as pd

from gamelearn._utils.column import Column
from gamelearn._utils.headers import spelled
from gamelearn._utils.typing import Array
from gamelearn.datasets._lines import Lines
from gamelearn.datasets._lookup import MISSING, find_actions, seen_by

_NAMES = {"payoff", "player_payoff", "profit"}  # the last two are oTree's and z-Tree's
_FEWEST_CELLS = 3  # any two can be brought to agree by a change of unit
# Of the range of the earnings. It allows for a conversion to money that is rounded.
_LARGEST_MISFIT = 0.05


def doubt_about_earnings(lines: Lines) -> str:
    """Name a game in which subjects were paid by their cell, but not as its payoffs say.

    Earnings may be in another unit. If they depend on more than the cell, as when one period is
    drawn for payment, they say nothing.
    """
    column = _column_of_earnings(lines)
    if column is None or "opponent_action" not in lines.table:
        return ""
    met = find_actions(
        lines.table, "opponent_action", lines.games, lines.game_of, 1 - lines.role_of
    )
    plays = pd.DataFrame(
        {
            "game": lines.game_of,
            "role": lines.role_of,
            "action": lines.action_of,
            "met": met,
            "earned": column.to_series(),
        }
    )
    plays = plays[lines.has_chosen & (met != MISSING)].dropna()
    cells = plays.groupby(["game", "role", "action", "met"])["earned"].agg(["min", "max"])
    for (place, role), side in cells.reset_index().groupby(["game", "role"]):
        game = lines.games[place]
        payoffs = seen_by(game.payoffs, role)[0, side["action"], side["met"]]
        is_by_cell = (side["min"] == side["max"]).all()
        if is_by_cell and _disagree(payoffs, side["min"].to_numpy(dtype=float)):
            called = f"game {game.title!r}" if game.title else "the game"
            return (
                f"{lines.table.name}: {column.header!r} does not match the payoffs of {called}, in "
                "any unit. Check that the games' names, the actions or the roles are not swapped."
            )
    return ""


def _column_of_earnings(lines: Lines) -> Column | None:
    for column in lines.table.others.values():
        if spelled(column.header) in _NAMES:
            typed = column.as_typed()
            if typed.is_numeric:
                return typed
    return None


def _disagree(payoffs: Array, earnings: Array) -> bool:
    """Say whether no rising straight line leads from the payoffs to the earnings."""
    if len(payoffs) < _FEWEST_CELLS or np.ptp(earnings) == 0:
        return False
    if np.ptp(payoffs) == 0:
        return True
    slope, intercept = np.polyfit(payoffs, earnings, deg=1)
    misfit = np.abs(earnings - (slope * payoffs + intercept)).max()
    return bool(slope <= 0 or misfit > _LARGEST_MISFIT * np.ptp(earnings))
