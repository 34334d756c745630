"""A column of earnings is checked against the table of payoffs."""

import numpy as np
import pandas as pd
import pytest

from gamelearn.datasets import read_repeated_play
from gamelearn.games import Game

GAME = Game(([[9, 0], [7, 6]], [[2, 5], [8, 1]]), row_labels=["a", "b"], col_labels=["a", "b"])


def play_paid_by(earnings):
    """Two subjects go through all four cells, twice."""
    lines = []
    for period, (row, col) in enumerate(list(np.ndindex(2, 2)) * 2, start=1):
        lines.append((1, period, 1, "row", "ab"[row], earnings[0][row][col]))
        lines.append((1, period, 2, "col", "ab"[col], earnings[1][row][col]))
    return pd.DataFrame(lines, columns=["pair", "period", "subject", "player", "action", "payoff"])


@pytest.mark.parametrize(
    "earnings",
    [GAME.payoffs[::-1], GAME.payoffs.mT, GAME.payoffs[:, ::-1], -GAME.payoffs],
    ids=["players", "roles", "rows", "sign"],
)
def test_swapped_payoffs_give_a_warning(earnings):
    with pytest.warns(UserWarning, match="'payoff' does not match the payoffs"):
        read_repeated_play(GAME, play_paid_by(earnings))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "paid",
    [
        lambda earned: earned,
        lambda earned: (5 + earned / 7).round(2),
        lambda earned: 0 * earned,
        lambda earned: earned.cumsum(),
        lambda earned: earned.where(earned.index < 2, 0),
        lambda earned: earned.where(earned.index > 2),
        lambda earned: earned.astype(str) + " points",
    ],
    ids=["same", "money", "unpaid", "running total", "one period", "blanks", "text"],
)
def test_other_ways_to_pay_give_none(paid):
    table = play_paid_by(GAME.payoffs)
    table["payoff"] = paid(table["payoff"])
    assert len(read_repeated_play(GAME, table).records) == 16
