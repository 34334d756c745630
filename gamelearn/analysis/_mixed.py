"""Play in games whose only equilibrium is mixed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.stats import spearman
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.analysis._observation import Observation, observe
from gamelearn.analysis._rules import checkpoints_of, logit_table
from gamelearn.analysis._tables import stack, tabulate
from gamelearn.population import Checkpoints, PopulationLearner
from gamelearn.solvers import nash_equilibria


def mixed_play(player: Any, games: GamesLike = None) -> pd.DataFrame:
    """Set each agent's probabilities beside the equilibrium's (Figures 5 and 9).

    Parameters
    ----------
    player, games
        See :func:`observe`. Only games with one equilibrium, which is mixed, are used.

    Returns
    -------
    DataFrame
        Columns ``agent``, ``game``, ``action``, ``equilibrium`` and ``probability``.
    """
    seen = observe(player, games)
    chosen, equilibrium = _unique_mixed(seen)
    proba = seen.row[:, chosen]
    agent, game, action = np.indices(proba.shape).reshape(3, -1)
    places = {"agent": agent, "game": chosen[game], "action": action}
    return pd.DataFrame(
        {**places, "equilibrium": equilibrium[game, action], "probability": proba.ravel()}
    )


def mixed_correlation(
    player: Any, games: GamesLike = None, *, by_agent: bool = False
) -> pd.DataFrame:
    """Correlate play with the unique mixed equilibrium (Tables XXVII, XXXII and XXXVIII).

    Parameters
    ----------
    player, games
        See :func:`mixed_play`.
    by_agent : bool, default=False
        Otherwise the agents' correlations are averaged.

    Returns
    -------
    DataFrame
        Columns ``n_games``, ``spearman`` over all actions, and ``spearman_support`` over those
        that the equilibrium uses. They are NaN without such games, or for constant play.
    """
    seen = observe(player, games)
    chosen, equilibrium = _unique_mixed(seen)
    return _correlations(seen.row[:, chosen], equilibrium, by_agent=by_agent)


def mixed_history(
    checkpoints: Checkpoints | PopulationLearner,
    games: GamesLike = None,
    *,
    generations: Iterable[int] | None = None,
) -> pd.DataFrame:
    """Return :func:`mixed_correlation` at each checkpoint (Figure 8).

    Parameters
    ----------
    checkpoints, games, generations
        See :func:`rule_history`.

    Returns
    -------
    DataFrame
    """
    populations = checkpoints_of(checkpoints, generations)
    seen = observe(next(iter(populations.values())), games)
    chosen, equilibrium = _unique_mixed(seen)
    tables = {}
    for generation, population in populations.items():
        # A population refuses an empty batch of games.
        proba = population.agent_proba(seen.games[chosen]) if chosen.size else seen.row[:, chosen]
        tables[generation] = _correlations(proba, equilibrium, by_agent=False)
    return stack(tables, "generation")


def mixed_rules(player: Any, games: GamesLike = None) -> pd.DataFrame:
    """Explain play in mixed games by heuristics, by the equilibrium, and by both (Table XXVI).

    Parameters
    ----------
    player, games
        See :func:`mixed_play`.

    Returns
    -------
    DataFrame
        ``model`` ("heuristics", "equilibrium" or "both"), and the estimates as in
        :func:`extract_rules`.
    """
    seen = observe(player, games)
    chosen, equilibrium = _unique_mixed(seen)
    heuristics = {name: weights[chosen] for name, weights in seen.heuristics.items()}
    nash = {"equilibrium": equilibrium}
    models = {"heuristics": heuristics, "equilibrium": nash, "both": heuristics | nash}
    pooled = seen.row[:, chosen].mean(axis=0)
    return stack({name: logit_table(terms, pooled) for name, terms in models.items()}, "model")


def _unique_mixed(seen: Observation) -> tuple[Array, Array]:
    """Return the games that have just one equilibrium, a mixed one, and its row strategy."""
    candidates = np.flatnonzero(seen.n_equilibria == 0)
    if not candidates.size:
        return candidates, np.empty((0, seen.games.shape[2]))
    found = nash_equilibria(seen.games[candidates])
    is_unique = found.counts == 1
    return candidates[is_unique], found.row[is_unique[found.game]]


def _correlations(proba: Array, equilibrium: Array, *, by_agent: bool) -> pd.DataFrame:
    used = equilibrium > 0
    record = {
        "n_games": len(equilibrium),
        "spearman": np.array([spearman(play, equilibrium) for play in proba]),
        "spearman_support": np.array([spearman(play[used], equilibrium[used]) for play in proba]),
    }
    return tabulate([record], by_agent=by_agent)
