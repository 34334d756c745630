"""Ranking choice models on games that they did not see."""

import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import GamesLike, Seed
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._human_scorer import HumanDataScorer
from gamelearn.choice._stacking import StackedModel
from gamelearn.datasets import Experiment, as_experiment
from gamelearn.estimation import Comparison, Splits, compare

#: A model that tunes itself needs two distinct games, and a third is held out.
MIN_GAMES = 3


def compare_models(
    models: Mapping[str, ChoiceModel],
    games: Experiment | GamesLike,
    counts: ArrayLike | None = None,
    *,
    hold_out: str = "game",
    cv: Splits = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Rank choice models on held-out games or subjects, and keep their predictions.

    Parameters
    ----------
    models : mapping of str to choice model
        For example, :func:`make_models`.
    games, counts : Experiment, or games and their counts
    hold_out, cv, random_state, n_jobs, progress
        See :func:`~gamelearn.estimation.cross_validate`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy, Uniform
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> models = {"uniform": Uniform(), "hierarchy": CognitiveHierarchy()}
    >>> compare_models(models, load_haruvy_stahl()).table["model"].tolist()
    ['hierarchy', 'uniform']
    """
    data = as_experiment(games, counts)
    if hold_out == "game" and (n_games := data.copies.max() + 1) < MIN_GAMES:
        raise ValueError(
            f"Too few games to cross-validate: at least {MIN_GAMES} distinct games with choices "
            f"are needed, and there are {n_games} once copies and roles are joined."
        )
    for name, model in models.items():
        if isinstance(model, HumanDataScorer) and model.scoring != "likelihood":
            warnings.warn(
                f"The ranking is by likelihood, but {name} chooses its generation and scale by "
                "rank correlation, which is unfair to it. Give it scoring='likelihood'.",
                stacklevel=2,
            )
    means = _plain_means(models)
    table, found = compare(
        models, data, hold_out, cv, random_state, n_jobs=n_jobs, progress=progress, means=means
    )
    return Comparison(table, data, {name: held_out.shares for name, held_out in found.items()})


def _plain_means(models: Mapping[str, ChoiceModel]) -> dict[str, list[str]]:
    """Find the ensembles that just average others of the models, and name their members."""
    # An ensemble sees only games, so a member that reads the treatments predicts otherwise in it.
    name_of = {
        id(model): name
        for name, model in models.items()
        if isinstance(model, ChoiceModel)
        and not isinstance(model, StackedModel)
        and getattr(model, "by", None) is None
    }
    means = {}
    for name, model in models.items():
        if type(model) is not StackedModel or not np.array_equal(model.weights, "equal"):
            continue
        members = [id(member) for member in model.models]
        are_distinct = len(set(members)) == len(members)  # each copy has a random fit of its own
        if members and are_distinct and all(member in name_of for member in members):
            means[name] = [name_of[member] for member in members]
    return means
