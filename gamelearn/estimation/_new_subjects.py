"""What a model says of subjects whose choices it has not seen."""

import copy
from collections.abc import Iterable, Iterator

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, Seed
from gamelearn.datasets import Experiment, first_members, number_groups
from gamelearn.estimation._batches import Values
from gamelearn.estimation._model import LikelihoodModel, Model, each_treatment, varying_columns
from gamelearn.estimation._quadrature import shared_rule

#: The level of the rule, by the number of random parameters. Shares are then right to about 0.001.
_LEVELS = {1: 1, 2: 0}
_LEVEL_OF_DRAWS = 2


def each_draw(model: LikelihoodModel) -> Iterator[tuple[float, Values]]:
    """Yield weights that sum to 1, and values that together stand for a model's population."""
    variation = model.variation()
    n_random = len(variation.random)
    points, log_weights = shared_rule(n_random, _LEVELS.get(n_random, _LEVEL_OF_DRAWS))
    return zip(np.exp(log_weights).tolist(), variation.each(model.values(), points))


def draw_subjects(model: Model, n_subjects: int, *, random_state: Seed = None) -> list[Model]:
    """Draw subjects from a model whose parameters vary, at the means of any covariates.

    Parameters
    ----------
    model : fitted model, or one that ``with_values`` gave a spread
    n_subjects : int
    random_state : int or numpy generator, optional

    Returns
    -------
    subjects : list of models
        Each has its own values, and no spread.

    Examples
    --------
    >>> from gamelearn.choice import LogitQRE
    >>> people = LogitQRE().with_values({"precision": 2, "sd(precision)": 0.5})
    >>> [round(one.params_["precision"], 1) for one in draw_subjects(people, 3, random_state=0)]
    [2.3, 1.7, 0.7]
    """
    variation = model.variation()
    shape = len(variation.random), check_integer(n_subjects, "n_subjects", 1)
    draws = make_rng(random_state).standard_normal(shape)
    return as_subjects(model, variation.each(model.values(), draws))


def as_subjects(model: Model, drawn: Iterable[Values]) -> list[Model]:
    """Return a copy of a model, without its spread, for each of some drawn values."""
    alike = model.with_values(model.values())
    subjects = []
    for values in drawn:
        subjects.append(copy.copy(alike))
        subjects[-1].params_ = dict(values)
    return subjects


def depends_on_records(model: LikelihoodModel) -> bool:
    """Say whether a model's values differ by a column of the records."""
    return bool(varying_columns(model) or model.variation().covariates)


def blend_records(model: LikelihoodModel, data: Experiment) -> Array:
    """Predict each view's shares as the mean, over its choices, of their subjects' models."""
    n_choices = np.bincount(data.record_places, data.weights)
    columns = {c.column: data.column(c.column) for c in model.variation().covariates}
    total = 0
    for treatment, is_member in each_treatment(model, data):
        members = np.flatnonzero(is_member)
        patterns = number_groups([0 * members, *(c.iloc[members] for c in columns.values())])
        for pattern, first in enumerate(members[first_members(patterns)]):
            labels = {name: column.iloc[first] for name, column in columns.items()}
            alike = treatment.at(**labels) if labels else treatment
            records = members[patterns == pattern]
            weights = np.bincount(data.record_places[records], data.weights[records], len(data))
            # Transposing aligns the weights with the views, also if those differ in shape.
            total = total + (alike.predict_proba(data).T * (weights / n_choices)).T
    return np.asarray(total)
