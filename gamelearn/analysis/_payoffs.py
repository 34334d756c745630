"""What agents earn, and what sophistication buys."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_integer, check_option
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.analysis._observation import observe
from gamelearn.analysis._tables import tabulate, weighted_means
from gamelearn.population import others_play

_MOST_RESAMPLES = 100_000


def mean_payoffs(player: Any, games: GamesLike = None, *, by_agent: bool = False) -> pd.DataFrame:
    """Return the expected payoff against a random other agent (Tables XII, XIII and XXX).

    Parameters
    ----------
    player, games
        See :func:`observe`. Each agent plays each game in both roles.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``n_games`` and ``payoff``, which is NaN for an empty class.
    """
    seen = observe(player, games)
    as_row = np.einsum("agi,gij,agj->ag", seen.row, seen.games[:, 0], others_play(seen.col))
    as_col = np.einsum("agi,gij,agj->ag", others_play(seen.row), seen.games[:, 1], seen.col)
    earned = (as_row + as_col) / 2
    records = [
        {"n_equilibria": count, "n_games": chosen.sum(), "payoff": weighted_means(earned, chosen)}
        for count, chosen in seen.classes()
    ]
    return tabulate(records, by_agent=by_agent)


def pairing_payoffs(player: Any, games: GamesLike = None) -> pd.DataFrame:
    """Return each agent's expected payoff against each other agent.

    Parameters
    ----------
    player, games
        See :func:`observe`.

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``n_games``, ``agent``, ``opponent`` and ``payoff``, which is
        NaN for an empty class.
    """
    seen = observe(player, games)
    agent, opponent = np.nonzero(~np.eye(len(seen.row), dtype=bool))
    row_values = np.einsum("gij,agj->agi", seen.games[:, 0], seen.col)
    col_values = np.einsum("gij,agi->agj", seen.games[:, 1], seen.row)
    games_and_actions = (1, 2), (1, 2)
    tables = []
    for count, chosen in seen.classes():
        as_row = np.tensordot(seen.row[:, chosen], row_values[:, chosen], axes=games_and_actions)
        as_col = np.tensordot(seen.col[:, chosen], col_values[:, chosen], axes=games_and_actions)
        n_games = chosen.sum()
        n_plays = 2 * n_games if n_games else np.nan
        payoff = (as_row + as_col)[agent, opponent] / n_plays
        head = {"n_equilibria": count, "n_games": n_games}
        tables.append(
            pd.DataFrame({**head, "agent": agent, "opponent": opponent, "payoff": payoff})
        )
    return pd.concat(tables, ignore_index=True)


def sophistication_regression(
    player: Any,
    games: GamesLike = None,
    *,
    sophistication: Sequence[float] | None = None,
    resample: str = "agents",
    n_resamples: int = 2000,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Regress the payoff of each pairing on the two agents' sophistication (Table XIV).

    The terms are a ``constant``, the ``average`` sophistication, the agent's ``relative`` lead,
    and the absolute ``distance``.

    Parameters
    ----------
    player, games
        See :func:`observe`. The player needs at least four agents.
    sophistication : sequence of float, optional
        A number per agent; by default 1, 2, 3 ... as in the paper.
    resample : {"agents", "pairings"}, default="agents"
        What the bootstrap draws. The paper draws pairings as if they were independent. But those
        of one agent are not, so its intervals are too narrow.
    n_resamples : int, default=2000
    random_state : int or numpy generator, default=0

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``term``, ``coef``, ``std_err``, the 95% percentile interval
        ``low`` to ``high``, and ``r_squared``. They are NaN for an empty class.
    """
    seen = observe(player, games)
    n_agents = len(seen.row)
    level = np.arange(1.0, n_agents + 1) if sophistication is None else np.asarray(sophistication)
    if n_agents < 4 or level.shape != (n_agents,) or len(set(level)) < 3:
        raise ValueError(
            "The regression needs at least 4 agents, and a sophistication for each with at least "
            f"3 different values; got {n_agents} agents and {level.tolist()}."
        )
    check_option(resample, "resample", ("agents", "pairings"))
    check_integer(n_resamples, "n_resamples", 2, _MOST_RESAMPLES)
    rng = make_rng(random_state)
    tables = []
    for count, pairings in pairing_payoffs(seen).groupby("n_equilibria", sort=False):
        agent, opponent = pairings["agent"].to_numpy(), pairings["opponent"].to_numpy()
        if resample == "agents":
            draws = _times_drawn(n_agents, n_resamples, rng)
            weights = draws[:, agent] * draws[:, opponent]
        else:
            weights = _times_drawn(len(pairings), n_resamples, rng)
        terms = _terms(level[agent], level[opponent])
        design = np.column_stack(list(terms.values()))
        fit = _bootstrap_ols(design, pairings["payoff"].to_numpy(), weights)
        tables.append(pd.DataFrame({"n_equilibria": count, "term": list(terms), **fit}))
    return pd.concat(tables, ignore_index=True)


def _terms(agent: Array, opponent: Array) -> dict[str, Array]:
    """Return the regressors, from the sophistication of both sides of each pairing."""
    return {
        "constant": np.ones(len(agent)),
        "average": (agent + opponent) / 2,
        "relative": agent - opponent,
        "distance": abs(agent - opponent),
    }


def _times_drawn(n: int, n_resamples: int, rng: np.random.Generator) -> Array:
    """Draw ``n`` of ``n`` items with replacement, and count each item in each resample."""
    return rng.multinomial(n, np.full(n, 1 / n), n_resamples)


def _bootstrap_ols(design: Array, outcome: Array, resamples: Array) -> dict[str, Array | float]:
    """Fit least squares to the sample, and to each row of weights that identifies all terms."""
    weights = np.vstack([np.ones(len(outcome)), resamples])
    gram = np.tensordot(weights, design[:, :, None] * design[:, None, :], axes=1)
    is_identified = np.linalg.matrix_rank(gram) == design.shape[1]
    moments = weights[is_identified] @ (design * outcome[:, None])
    coef, *resampled = np.linalg.solve(gram[is_identified], moments[..., None])[..., 0]
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    variance = np.var(outcome)
    r_squared = 1 - np.var(outcome - design @ coef) / variance if variance else np.nan
    return {
        "coef": coef,
        "std_err": np.std(resampled, axis=0, ddof=1),
        "low": low,
        "high": high,
        "r_squared": r_squared,
    }
