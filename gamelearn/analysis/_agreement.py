"""How alike agents, or whole populations, play."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.stats import rank_correlations
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.analysis._observation import observe


def agreement(players: Any, games: GamesLike = None) -> pd.DataFrame:
    """Compare the play of every two agents (Table III), or of every two players (appendix B).

    Parameters
    ----------
    players : object or list
        A player whose agents are compared, or a list of players whose mean play is compared.
    games
        See :func:`observe`.

    Returns
    -------
    DataFrame
        For all games and for each ``n_equilibria``: ``n_games``, the ``mean``, ``min`` and
        ``max`` of the Spearman correlations, and the ``mean_difference`` of the probabilities,
        in absolute value. They are NaN for an empty class or a lone agent, and the correlations
        also for constant play.
    """
    if isinstance(players, Sequence):
        if not players:
            raise ValueError("players is an empty list; it needs two players to compare.")
        seen = observe(players[0], games)
        others = [observe(player, seen.games).row.mean(axis=0) for player in players[1:]]
        proba = np.array([seen.row.mean(axis=0), *others])
    else:
        seen = observe(players, games)
        proba = seen.row
    return pd.DataFrame(
        {"n_equilibria": count, "n_games": chosen.sum(), **_compare(proba[:, chosen])}
        for count, chosen in seen.classes()
    )


def _compare(proba: Array) -> dict[str, float]:
    if len(proba) < 2 or proba.size == 0:
        return dict.fromkeys(("mean", "min", "max", "mean_difference"), np.nan)
    flat = proba.reshape(len(proba), -1)
    pairs = np.triu_indices(len(flat), 1)
    correlations = rank_correlations(flat)[pairs]
    return {
        "mean": correlations.mean(),
        "min": correlations.min(),
        "max": correlations.max(),
        "mean_difference": np.mean([np.abs(flat[i] - flat[j]).mean() for i, j in zip(*pairs)]),
    }
