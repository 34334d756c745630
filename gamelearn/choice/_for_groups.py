"""The models that the commands use on games of more than two players."""

import json
from collections.abc import Sequence
from importlib.resources import files

from sklearn.base import clone

from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._catalogue import parametric_models, pick
from gamelearn.choice._levels import CognitiveHierarchy, PoissonHierarchy
from gamelearn.choice._round_numbers import degrees_of_roundness
from gamelearn.choice._standard import Uniform
from gamelearn.datasets import Experiment
from gamelearn.games import holds_groups

ONLY_FOR_PAIRS = (
    "The networks, the pretrained models and the models built on heuristics need the payoff matrix "
    "of two players, so they are left out."
)

_POOLED = files("gamelearn.choice") / "data" / "groups.json"  # by benchmarks/group_scores.py
_PUBLISHED_TAU = 1.5  # Camerer, Ho and Chong (2004)


def has_round_numbers(data: Experiment) -> bool:
    """Say whether some action of a group game is rounder than another."""
    return any(degrees_of_roundness(game.actions).any() for game in data.games)


def group_models(data: Experiment) -> dict[str, ChoiceModel]:
    """Return those of :func:`make_models` that play groups, and some that like round numbers."""
    models = {name: model for name, model in parametric_models().items() if model.plays_groups}
    if has_round_numbers(data):
        for name in "logit QRE", "level-k", "cognitive hierarchy":
            models[f"{name} with habits"] = clone(models[name]).set_params(habits=True)
    rescaled = {name: model.set_params(utility="rescaled") for name, model in models.items()}
    return {"uniform": Uniform(), **rescaled}


def make_group_predictors(
    data: Experiment | None = None, names: Sequence[str] = ()
) -> dict[str, ChoiceModel]:
    """Return models that are ready to predict a group game, as ``gamelearn predict`` asks them.

    Parameters
    ----------
    data : Experiment, optional
        Choices in group games, to fit the models on. Without them, there are two: a cognitive
        hierarchy that was :ref:`fitted to seven studies <group-scores>`, and the Poisson hierarchy
        with Camerer, Ho and Chong's 1.5 steps.
    names : sequence of str, optional
        As ``gamelearn compare`` names them. Given data, by default the cognitive hierarchy, the
        logit QRE and level-k, with habits if the games have round numbers.

    Returns
    -------
    models : dict of choice models

    Examples
    --------
    >>> list(make_group_predictors())
    ['cognitive hierarchy', 'Poisson hierarchy']
    """
    if data is None:
        pooled = json.loads(_POOLED.read_text("utf-8"))
        ready: dict[str, ChoiceModel] = {
            "cognitive hierarchy": CognitiveHierarchy(habits=True).with_values(pooled),
            "Poisson hierarchy": PoissonHierarchy().with_values({"tau": _PUBLISHED_TAU}),
        }
        return pick({**ready, "uniform": Uniform()}, names) if names else ready
    if not holds_groups(data.games):
        raise ValueError("To predict a group game, the data must be of group games too.")
    habits = " with habits" if has_round_numbers(data) else ""
    usual = [f"{name}{habits}" for name in ("cognitive hierarchy", "logit QRE", "level-k")]
    return {
        name: model.fit(data) for name, model in pick(group_models(data), names or usual).items()
    }
