"""Noticing recorded earnings that contradict the table of payoffs."""

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_typed
from gamelearn._utils.headers import spelled
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._lookup import MISSING, seen_by

_NAMES = {"payoff", "player_payoff", "profit"}  # the last two are oTree's and z-Tree's
_FEWEST_CELLS = 3  # any two can be brought to agree by a change of unit
# Of the range of the earnings. It allows for a conversion to money that is rounded.
_LARGEST_MISFIT = 0.05


def doubt_about_earnings(choices: Choices) -> str:
    """Name a game in which subjects were paid by their cell, but not as its payoffs say.

    Earnings may be in another unit. If they depend on more than the cell, as when one period is
    drawn for payment, they say nothing.
    """
    column = _column_of_earnings(choices)
    is_known = choices.has_chosen & (choices.opponent_of != MISSING)
    if column is None or not is_known.any():
        return ""
    plays = pd.DataFrame(
        {
            "game": choices.game_of,
            "role": choices.role_of,
            "action": choices.executed_of,
            "met": choices.opponent_of,
            "earned": column,
        }
    )
    plays = plays[is_known].dropna()
    cells = plays.groupby(["game", "role", "action", "met"])["earned"].agg(["min", "max"])
    for (place, role), side in cells.reset_index().groupby(["game", "role"]):
        game = choices.games[place]
        payoffs = seen_by(game.payoffs, role)[0, side["action"], side["met"]]
        is_by_cell = (side["min"] == side["max"]).all()
        if is_by_cell and _disagree(payoffs, side["min"].to_numpy(dtype=float)):
            called = f"game {game.title!r}" if game.title else "the game"
            return (
                f"{choices.table.name}: {column.name!r} does not match the payoffs of {called}, "
                "in any unit. Check that no games, actions or roles are swapped."
            )
    return ""


def _column_of_earnings(choices: Choices) -> pd.Series | None:
    named = (cells for header, cells in choices.table.others.items() if spelled(header) in _NAMES)
    return next((cells for cells in map(as_typed, named) if cells.dtype.kind in "iuf"), None)


def _disagree(payoffs: Array, earnings: Array) -> bool:
    """Say whether no rising straight line leads from the payoffs to the earnings."""
    if len(payoffs) < _FEWEST_CELLS or np.ptp(earnings) == 0:
        return False
    if np.ptp(payoffs) == 0:
        return True
    slope, intercept = np.polyfit(payoffs, earnings, deg=1)
    misfit = np.abs(earnings - (slope * payoffs + intercept)).max()
    return bool(slope <= 0 or misfit > _LARGEST_MISFIT * np.ptp(earnings))
