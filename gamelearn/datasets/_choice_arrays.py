"""Arrays of games and counts, turned into an experiment."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array, GamesLike, RowsLike
from gamelearn.datasets._batches import as_views, gather
from gamelearn.datasets._counts import SHARES_ROUNDING
from gamelearn.datasets._experiment import Experiment
from gamelearn.datasets._lookup import MISSING
from gamelearn.games import (
    AnyBatch,
    GroupGame,
    check_counts,
    holds_groups,
    is_ragged,
    payoffs_of,
    size_name,
    split_any,
)


def as_experiment(X: Experiment | GamesLike, y: ArrayLike | None = None) -> Experiment:
    """Return an experiment as it is, or make one of games and the row player's counts.

    Parameters
    ----------
    X : Experiment, or games
        A batch, flat square games, or a list of mixed shapes.
    y : array-like of shape (n_games, n_rows), or a list of mixed lengths
        They need not be whole numbers.

    Returns
    -------
    Experiment
        Games, and the actions of matrices, are numbered from 1. A game in which nobody chose is
        left out.

    Examples
    --------
    >>> as_experiment(([[4, 0], [3, 2]], [[4, 3], [0, 2]]), [13, 27]).records
       game  action  count
    0     1       1   13.0
    1     1       2   27.0
    """
    if isinstance(X, Experiment):
        if y is not None:
            raise ValueError("An Experiment holds its own choices, so y must be left out.")
        return X
    if y is None and isinstance(X, pd.DataFrame):
        raise ValueError(
            "Got a DataFrame, and no counts y. If it is a table of choices, read it with "
            "datasets.read_experiment(games, table)."
        )
    batches = split_any(X)
    if y is None:
        raise ValueError("A choice model requires y to be passed, but the target y is None.")
    is_mixed = not isinstance(X, GroupGame) and (holds_groups(X) or is_ragged(X))
    counts = _split_counts(batches, y, is_mixed=is_mixed)
    _warn_of_shares(counts)

    rows = []
    for batch, table in zip(batches, counts):
        view, action = np.nonzero(table)
        rows.append((batch.places[view], action, table[view, action]))
    places, actions, weights = map(np.concatenate, zip(*rows))
    if not len(weights):
        raise ValueError("There are no choices: all counts are zero.")
    records = pd.DataFrame({"game": places + 1, "action": actions + 1, "count": weights})
    payoffs = [payoffs_of(batch.games) for batch in batches]
    games = gather(batches, payoffs) if is_mixed else payoffs[0]
    if holds_groups(X):
        games = as_views([batch.games for batch in batches])
        records["action"] = [games[view].row_labels[at] for view, at in zip(places, actions)]
    everything = Experiment(
        records=records,
        record_places=places,
        record_actions=actions,
        record_opponent_actions=np.full(len(actions), MISSING),
        games=games,
        views=_views(batches),
    )
    return everything.take(np.arange(len(records)))


def _split_counts(batches: list[AnyBatch], y: RowsLike, *, is_mixed: bool) -> list[Array]:
    """Return the counts of each batch."""
    n_games = sum(len(batch.places) for batch in batches)
    if is_mixed:
        if len(y) != n_games:
            raise ValueError(f"There are {n_games} games, but counts for {len(y)}.")
        by_place = list(y)  # a Series would be indexed by label
        tables = [[by_place[place] for place in batch.places] for batch in batches]
    elif is_ragged(y):
        tables = [list(y)]
    elif n_games == 1 and np.ndim(y) == 1:
        tables = [[y]]
    else:
        tables = [y]
    return [
        check_counts(table, (len(batch.places), payoffs_of(batch.games).shape[2]), whole=False)
        for batch, table in zip(batches, tables)
    ]


def _warn_of_shares(counts: list[Array]) -> None:
    totals = np.concatenate([table.sum(axis=1) for table in counts])
    has_fractions = any((table % 1 > 0).any() for table in counts)
    if has_fractions and np.allclose(totals[totals > 0], 1, atol=SHARES_ROUNDING):
        warnings.warn(
            "These counts look like shares, so each game counts as one choice. For standard "
            "errors and tests, multiply them by the number of subjects.",
            stacklevel=4,
        )


def _views(batches: list[AnyBatch]) -> pd.DataFrame:
    tables = []
    for places, games in batches:
        numbered = tuple(str(action + 1) for action in range(payoffs_of(games).shape[2]))
        actions = games.row_labels if isinstance(games, GroupGame) else numbered
        columns = {
            "study": "",
            "game": places + 1,
            "player": "row",
            "shape": size_name(games),
            "n_choices": 0,  # filled in by take
            "actions": [actions] * len(places),
        }
        tables.append(pd.DataFrame(columns, index=places))
    return pd.concat(tables).sort_index()
