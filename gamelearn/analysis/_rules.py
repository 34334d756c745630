"""Which heuristics describe a player."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.analysis._observation import ANY, Observation, observe, tabulate, weighted_means
from gamelearn.heuristics import fit_conditional_logit, share
from gamelearn.solvers import is_best

_ESTIMATES = ["coef", "std_err", "p_value", "low", "high"]
_FIT = ["pseudo_r2", "llr", "llr_p_value"]


def extract_rules(
    player: Any, games: GamesLike = None, *, by_class: bool = False, by_agent: bool = False
) -> pd.DataFrame:
    """Fit a conditional logit of a player's probabilities on heuristics (Tables XV, XVII, XXIV).

    Parameters
    ----------
    player, games
        See :func:`observe`. Each game counts as one choice.
    by_class : bool, default=False
        Also fit the games of each number of pure equilibria on their own.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``n_games``, ``heuristic``, ``identified``, ``coef``,
        ``std_err``, ``p_value``, the 95% interval ``low`` to ``high``, and the fit's
        ``pseudo_r2``, ``llr`` and ``llr_p_value``. What is not identified is NaN.

    See Also
    --------
    gamelearn.heuristics.prescriptions : The heuristics.
    """
    seen = observe(player, games)
    return _rules(seen, seen.row, by_class, by_agent)


def rule_history(
    checkpoints: Any,
    games: GamesLike = None,
    *,
    generations: Iterable[int] | None = None,
    by_class: bool = False,
) -> pd.DataFrame:
    """Extract rules at each checkpoint, on the same games (Tables XIX-XXIII).

    Parameters
    ----------
    checkpoints : Checkpoints or fitted PopulationLearner
    games
        See :func:`observe`.
    generations : iterable of int, optional
        The checkpoints to use; all by default.
    by_class : bool, default=False

    Returns
    -------
    DataFrame
        ``generation``, and the columns of :func:`extract_rules`.
    """
    populations = checkpoints_of(checkpoints, generations)
    seen = observe(next(iter(populations.values())), games)
    tables = {
        generation: _rules(seen, population.agent_proba(seen.games), by_class, False)
        for generation, population in populations.items()
    }
    return stack(tables, "generation")


def heuristic_hits(player: Any, games: GamesLike = None, *, by_agent: bool = False) -> pd.DataFrame:
    """Return how often a single heuristic predicts the player (Tables XVIII and XXV).

    Parameters
    ----------
    player, games
        See :func:`observe`.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``n_games``, ``heuristic``, ``modal`` (the share of games in
        which it picks an agent's likeliest action) and ``expected`` (the chance that it picks
        the played action). They are NaN for an empty class.
    """
    seen = observe(player, games)
    plays = {"modal": share(is_best(seen.row, axis=2)), "expected": seen.row}
    hits = {
        name: {kind: np.einsum("agi,gi->ag", play, weights) for kind, play in plays.items()}
        for name, weights in seen.heuristics.items()
        if name not in ("br_dominant", "dominated")  # these are silent in some games
    }
    records = [
        {"n_equilibria": count, "n_games": chosen.sum(), "heuristic": name}
        | {kind: weighted_means(values, chosen) for kind, values in by_kind.items()}
        for count, chosen in seen.classes()
        for name, by_kind in hits.items()
    ]
    return tabulate(records, by_agent)


def logit_table(features: Mapping[str, Array], proba: Array) -> pd.DataFrame:
    """Return a conditional logit's estimates, with a line for each of ``features``."""
    names, design = list(features), np.stack(list(features.values()), axis=-1)
    table = pd.DataFrame(np.nan, index=pd.Index(names, name="heuristic"), columns=_ESTIMATES + _FIT)
    if (design != design[:, :1]).any():
        fit = fit_conditional_logit(design, proba, names=names)
        with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has no spread
            estimates = np.column_stack([fit.params, fit.bse, fit.pvalues, fit.conf_int()])
        table.loc[fit.params.index, _ESTIMATES] = estimates
        table[_FIT] = fit.prsquared, fit.llr, fit.llr_pvalue
    table.insert(0, "identified", table["coef"].notna())
    table = table.reset_index()
    table.insert(0, "n_games", len(proba))
    return table


def checkpoints_of(source: Any, generations: Iterable[int] | None) -> dict[int, Any]:
    """Return some checkpoints of a learner, or of its ``checkpoints_``."""
    checkpoints = source if isinstance(source, Mapping) else source.checkpoints_
    return {g: checkpoints[g] for g in (checkpoints if generations is None else generations)}


def stack(tables: Mapping[Any, pd.DataFrame], name: str) -> pd.DataFrame:
    """Put tables under each other, with their keys in a first column called ``name``."""
    keyed = [table.assign(**{name: key})[[name, *table]] for key, table in tables.items()]
    return pd.concat(keyed, ignore_index=True)


def _rules(seen: Observation, proba: Array, by_class: bool, by_agent: bool) -> pd.DataFrame:
    if by_agent:
        agents = {a: _rules(seen, own[None], by_class, False) for a, own in enumerate(proba)}
        return stack(agents, "agent")
    pooled = proba.mean(axis=0)
    tables = {
        count: logit_table({k: v[chosen] for k, v in seen.heuristics.items()}, pooled[chosen])
        for count, chosen in seen.classes()
        if by_class or count == ANY
    }
    return stack(tables, "n_equilibria")
