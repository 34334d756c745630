"""How close play comes to equilibrium and dominance."""

from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.analysis._observation import observe
from gamelearn.analysis._tables import tabulate, weighted_means
from gamelearn.games import swap_players
from gamelearn.solvers import dominant_actions, dominated_actions, payoff_dominant, risk_dominant


def equilibrium_play(
    player: Any, games: GamesLike = None, *, by: str = "n_equilibria", by_agent: bool = False
) -> pd.DataFrame:
    """Return the chance that two agents meet in a pure equilibrium (Tables IV-VII).

    Every two agents count alike, whatever the matching that they grew under. A learner's
    ``history_`` has the play of those who really met.

    Parameters
    ----------
    player, games
        See :func:`observe`. Games without a pure equilibrium are left out.
    by : {"n_equilibria", "n_dominant", "n_dominated"}, default="n_equilibria"
        Group games by their pure equilibria, or by how many players have a dominant, or a
        dominated, action.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``by``, ``n_games`` and ``probability``, which is NaN for an empty class.

    Examples
    --------
    >>> uniform = lambda games: np.full((len(games), 3), 1 / 3)
    >>> equilibrium_play(uniform)["probability"].round(3).tolist()
    [0.111, 0.222, 0.333]
    """
    check_option(by, "by", ("n_equilibria", "n_dominant", "n_dominated"))
    seen = observe(player, games)
    met = np.einsum("agij,gij->ag", seen.joint, seen.is_nash)
    if by == "n_equilibria":
        classes = list(seen.classes(1, with_any=False))
    else:
        mark = dominant_actions if by == "n_dominant" else dominated_actions
        has_one = [mark(view).any(axis=1) for view in (seen.games, swap_players(seen.games))]
        n_players = np.count_nonzero(has_one, axis=0)
        classes = [(n, (n_players == n) & (seen.n_equilibria > 0)) for n in range(3)]
    records = [
        {by: name, "n_games": chosen.sum(), "probability": weighted_means(met, chosen)}
        for name, chosen in classes
    ]
    return tabulate(records, by_agent=by_agent)


def dominance_play(player: Any, games: GamesLike = None, *, by_agent: bool = False) -> pd.DataFrame:
    """Return how well the row player obeys strict dominance (Tables VIII, IX and XXXI).

    Parameters
    ----------
    player, games
        See :func:`observe`.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``measure``, ``n_games`` and ``probability``, which is NaN where no game applies.
        The measures are ``dominant`` (plays its dominant action), ``avoids_dominated`` (one minus
        the mean probability of a dominated action) and ``iterated`` (plays the best reply to the
        opponent's dominant action).
    """
    seen = observe(player, games)
    dominant = dominant_actions(seen.games)
    dominated = dominated_actions(seen.games)
    reply = seen.heuristics["br_dominant"] > 0
    has_reply = reply.max(axis=1)
    plays_reply = (seen.row * reply).sum(axis=2)
    measures = {
        "dominant": (dominant, weighted_means(seen.row, dominant)),
        "avoids_dominated": (dominated, 1 - weighted_means(seen.row, dominated)),
        "iterated": (reply, weighted_means(plays_reply, has_reply)),
    }
    records = [
        {"measure": name, "n_games": marked.any(axis=1).sum(), "probability": means}
        for name, (marked, means) in measures.items()
    ]
    return tabulate(records, by_agent=by_agent)


def selection_play(player: Any, games: GamesLike = None, *, by_agent: bool = False) -> pd.DataFrame:
    """Return how often each kind of equilibrium is reached (Tables II, X and XI).

    Parameters
    ----------
    player, games
        See :func:`observe`. Only games with several pure equilibria count.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``measure``, ``n_games`` and ``probability``, which is NaN
        where no game applies. The measures ``pd``, ``rd``, ``pd_only``, ``rd_only``, ``both`` and
        ``neither`` are the mean chance of an equilibrium that is payoff or risk dominant in that
        way. ``rd_share`` is RD / (PD + RD) over games where both exist and differ. A tie selects
        nothing. Risk dominance is by the criterion of :func:`~gamelearn.solvers.risk_dominant`.
    """
    seen = observe(player, games)
    by_payoff = _selected(*payoff_dominant(seen.games))
    by_risk = _selected(*risk_dominant(seen.games))
    kinds = {
        "pd": by_payoff,
        "rd": by_risk,
        "pd_only": by_payoff & ~by_risk,
        "rd_only": by_risk & ~by_payoff,
        "both": by_payoff & by_risk,
        "neither": seen.is_nash & ~by_payoff & ~by_risk,
    }
    has_conflict = kinds["pd_only"].any(axis=(1, 2)) & by_risk.any(axis=(1, 2))
    records = []

    def add(count: int | str, measure: str, n_games: int, probability: Array) -> None:
        head = {"n_equilibria": count, "measure": measure, "n_games": n_games}
        records.append({**head, "probability": probability})

    for count, chosen in seen.classes(2, with_any=False):
        for name, cells in kinds.items():
            marked = cells & chosen[:, None, None]
            add(count, name, marked.any(axis=(1, 2)).sum(), weighted_means(seen.joint, marked))
        in_conflict = (chosen & has_conflict)[:, None, None]
        at_risk_dominant = weighted_means(seen.joint, by_risk & in_conflict)
        at_either = at_risk_dominant + weighted_means(seen.joint, by_payoff & in_conflict)
        if not by_agent:  # the pooled share is a ratio of means, and not a mean of ratios
            at_either = at_either.mean()
        with np.errstate(invalid="ignore"):
            add(count, "rd_share", in_conflict.sum(), at_risk_dominant / at_either)
    return tabulate(records, by_agent=by_agent)


def _selected(cells: Array, status: Array) -> Array:
    """Keep the cells of the games in which a criterion selects one, without a tie."""
    return cells & (status == "selected")[:, None, None]
