"""This package's models by name."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Seed
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._corrected import CorrectedHierarchy
from gamelearn.choice._fine_tuned import MAX_TUNED_ACTIONS, FineTunedPopulation, tuning_obstacle
from gamelearn.choice._haruvy_stahl import HaruvyStahl
from gamelearn.choice._human_scorer import HumanDataScorer
from gamelearn.choice._levels import CognitiveHierarchy, LevelK, PoissonHierarchy
from gamelearn.choice._parametric import ParametricModel
from gamelearn.choice._pretrained import PretrainedModel
from gamelearn.choice._stacking import StackedModel
from gamelearn.choice._standard import HeuristicLogit, LogitQRE, NoisyEquilibrium, Uniform
from gamelearn.population import Checkpoints, PopulationLearner, as_checkpoints
from gamelearn.sampling import GameSampler

Model = TypeVar("Model")

#: The models that make_models leaves out if it has no population.
POPULATION_MODELS = "population", "fine-tuned population"
_GENERATIONS = 100_000  # of a population that is grown to be a model
_SHORT_NAMES = {"qre": "logitqre", "ch": "cognitivehierarchy"}


class UnknownModelError(ValueError):
    """No model has the given name."""


def parametric_models() -> dict[str, ParametricModel]:
    """Return the literature's models that have parameters to estimate."""
    return {
        "noisy equilibrium": NoisyEquilibrium(),
        "logit QRE": LogitQRE(),
        "level-k": LevelK(),
        "cognitive hierarchy": CognitiveHierarchy(),
        "Poisson hierarchy": PoissonHierarchy(),
        "heuristic logit": HeuristicLogit(),
        "HS99, refitted": HaruvyStahl(refit=True),
    }


def make_models(
    checkpoints: PopulationLearner | Checkpoints | None = None,
    *,
    subjects: str | None = None,
    random_state: Seed = 0,
) -> dict[str, ChoiceModel]:
    """Return this package's models by name, ready to be compared.

    All of them rescale the payoffs, so that games in different units can be pooled.

    Parameters
    ----------
    checkpoints : fitted PopulationLearner, or its Checkpoints, optional
        Adds the models that need a population; they play its game size only.
    subjects : {"lab", "online"}, optional
        See :class:`PretrainedModel`.
    random_state : int or numpy generator, default=0

    Returns
    -------
    models : dict of choice models
    """
    seed = resolve_seed(random_state)
    models: dict[str, ChoiceModel] = {
        "uniform": Uniform(),
        **{name: m.set_params(utility="rescaled") for name, m in parametric_models().items()},
        "HS99, published": HaruvyStahl(),
        "corrected hierarchy": CorrectedHierarchy(random_state=seed),
        "pretrained": PretrainedModel(subjects=subjects, random_state=seed),
    }
    parts = ["corrected hierarchy", "HS99, refitted"]
    if checkpoints is not None:
        checkpoints = as_checkpoints(checkpoints)
        models["population"] = HumanDataScorer(checkpoints, scoring="likelihood")
        if not tuning_obstacle(checkpoints.last):
            models["fine-tuned population"] = FineTunedPopulation(checkpoints, random_state=seed)
            parts.append("fine-tuned population")
    return {**models, "ensemble": StackedModel([models[name] for name in parts], weights="equal")}


def grow_for(shape: tuple[int, ...], *, random_state: Seed = 0) -> Checkpoints | None:
    """Grow a population for :func:`make_models`, if games of this shape suit one.

    They do if they are square, up to 5x5. It plays 100,000 generations.
    """
    n_rows, n_cols = shape
    if n_rows != n_cols or not 2 <= n_rows <= MAX_TUNED_ACTIONS:
        return None
    learner = PopulationLearner(n_generations=_GENERATIONS, random_state=random_state)
    return learner.fit(GameSampler(n_rows)).checkpoints_


def pick(models: Mapping[str, Model], names: Sequence[str]) -> dict[str, Model]:
    """Return the named models. Letter case, spaces and punctuation do not matter."""
    known = {_letters(name): name for name in models}
    picked = {}
    for name in names:
        spelling = known.get(_letters(name))
        if spelling is None:
            listed = ", ".join(map(repr, models))
            raise UnknownModelError(f"The model must be one of {listed}; got {name!r}.")
        picked[spelling] = models[spelling]
    return picked


def _letters(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _SHORT_NAMES.get(letters, letters)
