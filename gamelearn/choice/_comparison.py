"""Ranking choice models on games that they did not see."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gamelearn._utils.likelihood import log_likelihood
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.stats import bootstrap_means, spearman
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.choice._corrected import CorrectedHierarchy
from gamelearn.choice._fine_tuned import MAX_TUNED_ACTIONS, FineTunedPopulation
from gamelearn.choice._metrics import flatten
from gamelearn.choice._population import HumanDataScorer
from gamelearn.choice._splitter import make_folds
from gamelearn.choice._stacking import StackedModel, held_out
from gamelearn.choice._standard import (
    CognitiveHierarchy,
    HeuristicLogit,
    LevelK,
    LogitQRE,
    NoisyEquilibrium,
    Uniform,
)
from gamelearn.choice._types import HaruvyStahl
from gamelearn.choice._views import as_objects, joined, played, split_choices
from gamelearn.datasets import game_groups
from gamelearn.population import Checkpoints

#: A model that tunes itself needs two distinct games, and a third is held out.
MIN_GAMES = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    """Models ranked by held-out likelihood.

    Attributes
    ----------
    table : DataFrame
        A line per ``model``, best first. ``nll`` is the negative log-likelihood per choice, and
        ``gap`` its excess over the best model's, with the 95% interval ``low`` to ``high`` from
        resampling distinct games. ``spearman`` is 0 for constant shares. ``completeness`` is the
        share of the way from uniform to each game's own shares, and 0 if those are uniform.
    counts : ndarray
        The counts of the games that have choices.
    predictions : dict of ndarray
        Each model's held-out shares for those games.
    """

    table: pd.DataFrame
    counts: Array
    predictions: dict[str, Array]


def make_models(
    checkpoints: Checkpoints | None = None, *, random_state: Seed = 0
) -> dict[str, Any]:
    """Return this package's models with their default settings, by name.

    Parameters
    ----------
    checkpoints : Checkpoints, optional
        Adds the models that need a population; they play its game size only.
    random_state : int or numpy generator, default=0

    Returns
    -------
    models : dict of choice models
    """
    seed = resolve_seed(random_state)
    models = {
        "uniform": Uniform(),
        "noisy equilibrium": NoisyEquilibrium(),
        "logit QRE": LogitQRE(),
        "level-k": LevelK(),
        "cognitive hierarchy": CognitiveHierarchy(),
        "heuristic logit": HeuristicLogit(),
        "HS99, published": HaruvyStahl(),
        "HS99, refitted": HaruvyStahl(refit=True),
        "corrected hierarchy": CorrectedHierarchy(random_state=seed),
    }
    parts = ["corrected hierarchy", "HS99, refitted"]
    if checkpoints is not None:
        models["population"] = search = HumanDataScorer(checkpoints, scoring="likelihood")
        if search.n_actions <= MAX_TUNED_ACTIONS:
            models["fine-tuned population"] = FineTunedPopulation(checkpoints, random_state=seed)
            parts.append("fine-tuned population")
    return {**models, "ensemble": StackedModel([models[name] for name in parts], weights="equal")}


def compare_models(
    models: Mapping[str, Any],
    games: GamesLike,
    counts: Any,
    *,
    cv: Any = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Fit each model without each fold of games, and rank the models on those folds.

    Parameters
    ----------
    models : mapping of str to choice model
        For example, :func:`make_models`.
    games, counts : array-like, or lists of mixed shapes
    cv : int or splitter, optional
        By default :class:`GameKFold`, with 10 folds or one for each distinct game.
    random_state : int or numpy generator, default=0
        Decides the default folds and the resamples.
    n_jobs : int, optional
        The number of workers, as in joblib.
    progress : bool, default=False

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> models = {"uniform": Uniform(), "hierarchy": CognitiveHierarchy()}
    >>> compare_models(models, study.games, study.counts).table["model"].tolist()
    ['hierarchy', 'uniform']
    """
    if not models:
        raise ValueError("models must hold at least one choice model.")
    games, counts = joined(played(split_choices(games, counts)))
    seed, groups = resolve_seed(random_state), game_groups(games)
    if groups.max() + 1 < MIN_GAMES:
        raise ValueError(
            f"Too few games to cross-validate: at least {MIN_GAMES} distinct games with choices "
            f"are needed, and there are {groups.max() + 1} once copies and roles are joined."
        )
    folds = make_folds(cv, games, counts, groups, seed)
    tasks = [
        joblib.delayed(_held_out)(model, games, counts, groups, fold)
        for model in models.values()
        for fold in folds
    ]
    results = joblib.Parallel(n_jobs, return_as="generator")(tasks)
    parts = list(progress_bar(results, "Fitting", len(tasks), disable=not progress, unit="fit"))
    lines = as_objects(line for part in parts for line in part).reshape(len(models), -1)
    lines = lines[:, np.argsort(np.concatenate([test for _, test in folds]))]
    predictions = {
        name: own if counts.dtype == object else np.array(list(own))
        for name, own in zip(models, lines)
    }
    return Comparison(_ranking(counts, predictions, groups, seed), counts, predictions)


def _held_out(
    model: Any, games: Array, counts: Array, groups: Array, fold: tuple[Array, Array]
) -> Array:
    with threadpool_limits(1):  # small products gain nothing, and results stay the same
        return held_out(model, games, counts, groups, fold)


def _ranking(
    counts: Array, predictions: dict[str, Array], groups: Array, seed: int
) -> pd.DataFrame:
    def losses(proba: Any) -> Array:
        return np.bincount(groups, [-log_likelihood(*pair) for pair in zip(counts, proba)])

    sizes = np.bincount(groups, [line.sum() for line in counts])
    loss = np.array([losses(proba) for proba in predictions.values()])
    floor = losses([line / line.sum() for line in counts]).sum()
    uniform = losses([np.full(len(line), 1 / len(line)) for line in counts]).sum()
    totals = loss.sum(axis=1)
    low, high = bootstrap_means(loss - loss[totals.argmin()], sizes, seed)
    room = uniform - floor if uniform - floor > 1e-9 * uniform else np.inf
    table = {
        "model": list(predictions),
        "nll": totals / sizes.sum(),
        "gap": (totals - totals.min()) / sizes.sum(),
        "low": low,
        "high": high,
        "spearman": np.nan_to_num(
            [spearman(*flatten(counts, p)[1:]) for p in predictions.values()]
        ),
        "completeness": (uniform - totals) / room,
    }
    return pd.DataFrame(table).sort_values("nll", kind="stable", ignore_index=True)
