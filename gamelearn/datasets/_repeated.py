"""Reading period-by-period play."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._sources import games_of, load_all, one_table, read_games
from gamelearn.datasets._tally import Choice, read_roles, role_column, tally
from gamelearn.games import Game
from gamelearn.games._tidy import PAYOFF_COLUMNS

_RUN_COLUMNS = "session", "run", "group", "pair"
_PLAY_COLUMNS = (
    "study",
    "game",
    "period",
    "player",
    "action",
    "count",
    "n",
    "subject",
    "row_action",
    "col_action",
)
_PAIR_HEADER, _GROUP_HEADER = ("period", "row_action", "col_action"), ("period", "action")


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedPlay:
    """Runs of repeated play, ready for ``Dynamic.fit(games, counts)``.

    Attributes
    ----------
    games : list of Game
        The game of each run.
    counts : list
        Each run's counts, of shape (n_periods, n_actions), or a tuple of the row and the column
        population's.
    runs : DataFrame
        Each run's ``game``, ``run`` and ``n_periods``.
    """

    games: list[Game]
    counts: list[Any]
    runs: pd.DataFrame

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        return (
            f"<RepeatedPlay: {len(self):,} runs of up to {self.runs['n_periods'].max():,} periods>"
        )


def read_repeated_play(*sources: Any) -> RepeatedPlay:
    """Read repeated play from two tidy tables; see :ref:`repeated-tables`.

    The table of payoffs is as for :func:`read_experiment`. The table of play has the columns
    ``run, period, action``, with a ``count`` or a ``subject``, and a ``player`` for two
    populations. For fixed pairs it may have ``pair, period, row_action, col_action`` instead.

    Parameters
    ----------
    *sources : path-like, DataFrame or Game
        CSV files, Excel workbooks, folders of them, or DataFrames, in any order. Games, named
        by their titles, can replace the table of payoffs.

    Returns
    -------
    RepeatedPlay

    Examples
    --------
    >>> payoffs = pd.DataFrame(
    ...     [("a", "a", 90, 90), ("a", "b", 0, 60), ("b", "a", 60, 0), ("b", "b", 60, 60)],
    ...     columns=["row", "col", "row_payoff", "col_payoff"],
    ... )
    >>> play = pd.DataFrame({"period": [1, 1, 2], "action": ["a", "b", "b"], "count": [3, 5, 8]})
    >>> read_repeated_play(payoffs, play).counts
    [array([[3, 5],
           [0, 8]])]
    """
    sheets = load_all(sources, (*PAYOFF_COLUMNS, *_RUN_COLUMNS, *_PAIR_HEADER, "action", "count"))
    games, table = (
        read_games(sources, sheets),
        one_table(sheets, "play", _GROUP_HEADER, _PAIR_HEADER),
    )
    named_by = [name for name in _RUN_COLUMNS if name in table]
    if not named_by and (unknown := set(table.columns) - {*_PLAY_COLUMNS, role_column(table)}):
        raise ValueError(
            f"{table.sheet.name} has no run, session, group or pair column to tell runs apart. If "
            f"one of {', '.join(sorted(unknown))} does that, rename it; if not, add a run column."
        )
    labels = [" ".join(parts) for parts in zip(*map(table.labels, named_by))] or [""] * len(
        table.numbers
    )
    names = {label_key(label): label for label in reversed(labels)}
    periods = table.values("period")
    if broken := [record for record, period in enumerate(periods) if period.denominator > 1]:
        raise ValueError(f"{table.where(broken[0])}: the period must be a whole number.")
    keys = games_of(table, games)
    cells = [
        (key, label_key(label), int(period)) for key, label, period in zip(keys, labels, periods)
    ]

    runs: dict[tuple[Any, str], dict[int, dict[int, Array]]] = {}
    tallies = tally(table, list(_choices(table, cells, games)), {*named_by, *_PAIR_HEADER})
    for ((key, run, period), role), tallied in tallies.items():
        runs.setdefault((key, run), {}).setdefault(role, {})[period] = tallied
    firsts: dict[Any, int] = {}
    for key, _, period in cells:
        firsts[key] = min(period, firsts.get(key, period))
    counts = [
        _stacked(sides, firsts[key], f"{table.sheet.name}: run {names[run]!r}")
        for (key, run), sides in runs.items()
    ]
    summary = {
        "game": [games[key].title for key, _ in runs],
        "run": [names[run] for _, run in runs],
        "n_periods": [len(sides[0]) for sides in counts],
    }
    return RepeatedPlay(
        [games[key] for key, _ in runs],
        [sides[0] if len(sides) == 1 else sides for sides in counts],
        pd.DataFrame(summary),
    )


def _choices(table: Tidy, cells: list[Any], games: dict[Any, Game]) -> Iterator[Choice]:
    if "action" in table:
        columns = [(read_roles(table), table.labels("action"))]
    else:
        columns = [([role] * len(cells), table.labels(_PAIR_HEADER[1 + role])) for role in (0, 1)]
    for roles, actions in columns:
        for record, (cell, role, action) in enumerate(zip(cells, roles, actions)):
            yield Choice(record, cell, games[cell[0]], role, action)


def _stacked(sides: dict[int, dict[int, Array]], first: int, run: str) -> tuple[Array, ...]:
    """Stack each population's periods. All runs of a game start in the same period."""
    last = max(max(periods) for periods in sides.values())
    for role in range(max(sides) + 1):
        played = sorted(period for period, counts in sides.get(role, {}).items() if counts.any())
        for before, after in pairwise([first - 1, *played, last + 1]):
            if after > before + 1:
                who = f" for the {('row', 'column')[role]} players" if max(sides) else ""
                raise ValueError(f"{run} has a missing period, {before + 1}{who}.")
    return tuple(np.array([sides[r][t] for t in range(first, last + 1)]) for r in sorted(sides))
