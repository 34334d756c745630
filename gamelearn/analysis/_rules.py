"""Which heuristics describe a player."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.analysis._observation import ANY, Observation, observe
from gamelearn.analysis._tables import stack, tabulate, weighted_means
from gamelearn.heuristics import Heuristics, fit_conditional_logit, prescriptions, share
from gamelearn.population import Checkpoints, Population, PopulationLearner, as_checkpoints
from gamelearn.solvers import is_best

_ESTIMATES = ["coef", "std_err", "p_value", "low", "high"]
_FIT = ["pseudo_r2", "llr", "llr_p_value"]
_SILENT_IN_SOME_GAMES = "br_dominant", "dominated"


def extract_rules(
    player: Any,
    games: GamesLike = None,
    *,
    heuristics: Heuristics = None,
    by_class: bool = False,
    by_agent: bool = False,
) -> pd.DataFrame:
    """Fit a conditional logit of a player's probabilities on heuristics (Tables XV, XVII, XXIV).

    Parameters
    ----------
    player, games
        See :func:`observe`. Each game counts as one choice.
    heuristics : list or dict, optional
        Some of ours, or your own; see :func:`~gamelearn.heuristics.prescriptions`.
    by_class : bool, default=False
        Also fit the games of each number of pure equilibria on their own.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``n_games``, ``heuristic``, ``identified``, ``coef``,
        ``std_err``, ``p_value``, the 95% interval ``low`` to ``high``, and the fit's
        ``pseudo_r2``, ``llr`` and ``llr_p_value``. What is not identified is NaN.
    """
    seen = observe(player, games)
    weights = _weights(seen, heuristics)
    if not by_agent:
        return _rules(seen, weights, seen.row.mean(axis=0), by_class=by_class)
    tables = {
        agent: _rules(seen, weights, play, by_class=by_class) for agent, play in enumerate(seen.row)
    }
    return stack(tables, "agent")


def rule_history(
    checkpoints: Checkpoints | PopulationLearner,
    games: GamesLike = None,
    *,
    heuristics: Heuristics = None,
    generations: Iterable[int] | None = None,
    by_class: bool = False,
) -> pd.DataFrame:
    """Extract rules at each checkpoint, on the same games (Tables XIX-XXIII).

    Parameters
    ----------
    checkpoints : Checkpoints or fitted PopulationLearner
    games
        See :func:`observe`.
    heuristics : list or dict, optional
        See :func:`extract_rules`.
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
    weights = _weights(seen, heuristics)
    tables = {
        generation: _rules(seen, weights, population.predict_proba(seen.games), by_class=by_class)
        for generation, population in populations.items()
    }
    return stack(tables, "generation")


def heuristic_hits(
    player: Any, games: GamesLike = None, *, heuristics: Heuristics = None, by_agent: bool = False
) -> pd.DataFrame:
    """Return how often a single heuristic predicts the player (Tables XVIII and XXV).

    Parameters
    ----------
    player, games
        See :func:`observe`.
    heuristics : list or dict, optional
        See :func:`extract_rules`. By default, those that prescribe something in every game.
    by_agent : bool, default=False

    Returns
    -------
    DataFrame
        Columns ``n_equilibria``, ``n_games``, ``heuristic``, ``modal`` (the share of games in
        which it picks an agent's likeliest action) and ``expected`` (the chance that it picks
        the played action). They are NaN for an empty class.
    """
    seen = observe(player, games)
    likeliest = share(is_best(seen.row, axis=2))
    modal, expected = {}, {}
    for name, weights in _weights(seen, heuristics).items():
        if heuristics is not None or name not in _SILENT_IN_SOME_GAMES:
            modal[name] = np.einsum("agi,gi->ag", likeliest, weights)
            expected[name] = np.einsum("agi,gi->ag", seen.row, weights)
    records = [
        {
            "n_equilibria": count,
            "n_games": chosen.sum(),
            "heuristic": name,
            "modal": weighted_means(modal[name], chosen),
            "expected": weighted_means(expected[name], chosen),
        }
        for count, chosen in seen.classes()
        for name in modal
    ]
    return tabulate(records, by_agent=by_agent)


def logit_table(features: Mapping[str, Array], proba: Array) -> pd.DataFrame:
    """Return a conditional logit's estimates, with a row for each of ``features``."""
    names = list(features)
    design = np.stack(list(features.values()), axis=-1)
    table = pd.DataFrame(np.nan, index=pd.Index(names, name="heuristic"), columns=_ESTIMATES + _FIT)
    tells_actions_apart = (design != design[:, :1]).any()
    if tells_actions_apart:
        fit = fit_conditional_logit(design, proba, names=names)
        with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has no spread
            estimates = np.column_stack([fit.params, fit.bse, fit.pvalues, fit.conf_int()])
        table.loc[fit.params.index, _ESTIMATES] = estimates
        table[_FIT] = fit.prsquared, fit.llr, fit.llr_pvalue
    table.insert(0, "identified", table["coef"].notna())
    table = table.reset_index()
    table.insert(0, "n_games", len(proba))
    return table


def checkpoints_of(
    source: Checkpoints | PopulationLearner, generations: Iterable[int] | None
) -> dict[int, Population]:
    """Return some checkpoints of a learner, or of its ``checkpoints_``."""
    checkpoints = source if isinstance(source, Mapping) else as_checkpoints(source)
    if generations is None:
        generations = checkpoints
    chosen = {generation: checkpoints[generation] for generation in generations}
    if not chosen:
        raise ValueError("generations is empty. Name some checkpoints, or pass None for all.")
    return chosen


def _weights(seen: Observation, heuristics: Heuristics) -> dict[str, Array]:
    if heuristics is None:
        return seen.heuristics
    return prescriptions(seen.games, heuristics=heuristics)


def _rules(
    seen: Observation, weights: Mapping[str, Array], proba: Array, *, by_class: bool
) -> pd.DataFrame:
    """Fit the heuristics' weights to probabilities of shape (n_games, n_rows)."""
    tables = {}
    for count, chosen in seen.classes():
        if by_class or count == ANY:
            features = {name: weight[chosen] for name, weight in weights.items()}
            tables[count] = logit_table(features, proba[chosen])
    return stack(tables, "n_equilibria")
