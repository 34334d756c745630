"""The models that ``gamelearn predict`` asks."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils import get_tags

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import Array, Seed
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._catalogue import POPULATION_MODELS, grow_for, make_models, pick
from gamelearn.choice._population import CheckpointModel, PopulationChoiceModel
from gamelearn.choice._stacking import StackedModel
from gamelearn.datasets import Experiment
from gamelearn.games import shape_name
from gamelearn.population import Checkpoints


@progress_bar("Fitting")
def make_predictors(
    shape: tuple[int, ...],
    data: Experiment | None = None,
    names: Sequence[str] = (),
    checkpoints: Checkpoints | None = None,
    *,
    subjects: str | None = None,
    random_state: Seed = 0,
) -> dict[str, ChoiceModel]:
    """Return some of :func:`make_models`, ready to predict games of one shape.

    A model with a population in it learns from the games that the population plays, and any other
    from all games.

    Parameters
    ----------
    shape : (int, int)
    data : Experiment, optional
        Without it, only the models that need no fit can be named.
    names : sequence of str, optional
        By default the pretrained model, beside the published HS99 or, given data, the corrected
        and the cognitive hierarchy. ``checkpoints`` add their population.
    checkpoints : Checkpoints, optional
        By default a population is grown only if a named model has one. They are passed over if the
        data have no game that they play.
    subjects, random_state
        See :func:`make_models`.

    Returns
    -------
    models : dict of choice models

    Examples
    --------
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> list(make_predictors((3, 3)))
    ['pretrained', 'HS99, published']
    >>> list(make_predictors((3, 3), load_haruvy_stahl(), ["Level-K"]))
    ['level-k']
    """
    if data is not None:
        data = data.with_matrices("A model of a two-player game")
    known_names = dict.fromkeys([*make_models(), *POPULATION_MODELS])
    names = list(pick(known_names, names))  # as make_models spells them
    if checkpoints is None and _needs_population(names, shape, data):
        checkpoints = grow_for(shape, random_state=random_state)
    if data is not None and not _is_played(data, checkpoints).any():
        checkpoints = None
    models = make_models(checkpoints, subjects=subjects, random_state=random_state)
    if data is None and checkpoints is not None:
        models["population"] = PopulationChoiceModel(checkpoints)

    if not names:
        names = [name for name in _usual_names(data) if name in models]

    chosen = {}
    for name in names:
        if data is None and name != "population" and _needs_fit(models.get(name)):
            raise ValueError(f"The model {name!r} has to be fitted, and no data were given.")
        if name not in models:
            raise ValueError(
                f"There is no {name} for {shape_name(shape)} games. One is grown only for square "
                "games up to 5x5, and fitted only to data that have games of its size."
            )
        model = models[name]
        if data is not None:
            model.fit(data[_is_played(data, checkpoints)] if has_population(model) else data)
        chosen[name] = model
    return chosen


def _usual_names(data: Experiment | None) -> list[str]:
    if data is None:
        return ["pretrained", "HS99, published", "population"]
    names = ["pretrained", "corrected hierarchy", "cognitive hierarchy", "fine-tuned population"]
    if data.copies.max() == 0:
        names.remove("corrected hierarchy")  # it tunes itself on held-out games
    return names


def _needs_population(
    names: Sequence[str], shape: tuple[int, ...], data: Experiment | None
) -> bool:
    if data is None:
        return "population" in names
    has_shape = any(games.shape[2:] == tuple(shape) for _, games in data.batches)
    return has_shape and any(name in names for name in (*POPULATION_MODELS, "ensemble"))


def _needs_fit(model: ChoiceModel | None) -> bool:
    return model is None or get_tags(model).requires_fit


def _is_played(data: Experiment, checkpoints: Checkpoints | None) -> Array:
    is_played = np.zeros(len(data), dtype=bool)
    if checkpoints is not None:
        for places, games in data.batches:
            is_played[places] = checkpoints.last.plays(games.shape[2:])
    return is_played


def has_population(model: ChoiceModel) -> bool:
    """Say whether a model, or one of its parts, is built on a population."""
    if isinstance(model, StackedModel):
        return any(map(has_population, model.models))
    return isinstance(model, CheckpointModel)
