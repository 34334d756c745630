"""Reading a user's one-shot experiment."""

import warnings
from itertools import repeat
from typing import Any

import numpy as np

from gamelearn.datasets._experiment import Experiment, View, join_views
from gamelearn.datasets._sources import games_of, load_all, one_table, read_games
from gamelearn.datasets._tally import Choice, read_roles, tally
from gamelearn.games._tidy import PAYOFF_COLUMNS


def read_experiment(*sources: Any) -> Experiment:
    """Read a one-shot experiment from two tidy tables; see :ref:`experiment-tables`.

    The table of payoffs has the columns ``game, row, col, row_payoff, col_payoff``. The table of
    choices has ``game, player, action`` and either a ``count``, or a ``subject`` and one line for
    each choice. Both may have a ``study``. Without ``player``, all are row players.

    Parameters
    ----------
    *sources : path-like, DataFrame or Game
        CSV files, Excel workbooks, folders of them, or DataFrames, in any order. The two tables
        are recognised by their columns. Games, named by their titles, can replace the payoffs.

    Returns
    -------
    Experiment
        A game without choices is left out, with a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> payoffs = pd.DataFrame(
    ...     [("stag", "stag", 4, 4), ("stag", "hare", 0, 3),
    ...      ("hare", "stag", 3, 0), ("hare", "hare", 2, 2)],
    ...     columns=["row", "col", "row_payoff", "col_payoff"],
    ... )
    >>> choices = pd.DataFrame({"action": ["stag", "hare"], "count": [13, 27]})
    >>> read_experiment(payoffs, choices).counts
    array([[13, 27]])
    """
    sheets = load_all(sources, (*PAYOFF_COLUMNS, "game", "player", "action", "count", "subject"))
    games, table = read_games(sources, sheets), one_table(sheets, "choices", ["action"])
    keys = games_of(table, games)
    lines = zip(keys, read_roles(table), table.labels("action"))
    tallies = tally(
        table,
        [Choice(i, key, games[key], role, action) for i, (key, role, action) in enumerate(lines)],
    )
    plays = set(zip(keys, table.labels("subject"), table.columns.get("period", repeat(""))))
    if len({play[:2] for play in plays}) < len(plays):
        message = "Several periods of one game were pooled; read_repeated_play keeps them apart."
        warnings.warn(message, stacklevel=2)

    views = [
        View(game.description, game.title, player, labels, game.payoffs, tallies[key, role])
        for key, game in games.items()
        for role, (player, labels) in enumerate(
            {"row": game.row_labels, "col": game.col_labels}.items()
        )
        if np.any(tallies.get((key, role), 0))
    ]
    if not views:
        raise ValueError(f"{table.sheet.name} has no choices: all counts are zero.")
    chosen = {(view.study, view.game) for view in views}
    if idle := [
        game.title for game in games.values() if (game.description, game.title) not in chosen
    ]:
        warnings.warn(f"Left out, with no choices: game {', '.join(idle[:10])}.", stacklevel=2)
    return join_views(views)
