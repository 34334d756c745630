"""Hashing the settings of a run, which name its file in a sweep."""

import copy
import pickle
import sys
from functools import cached_property

import joblib
import numpy as np

from gamelearn.population import (
    PAPER_GENERATIONS,
    Agent,
    Matching,
    PopulationLearner,
    Solver,
    Turnover,
)
from gamelearn.sampling import GameSampler, GameStream

_PARTS = "solver", "matching", "turnover", "n_rounds", "memory"
_HASH_LENGTH = 12


def fingerprint(learner: PopulationLearner, stream: GameStream) -> str:
    """Hash the settings.

    Users' folders of finished runs rely on the result staying the same. So parts that are left at
    their defaults do not count, and the default learning rate and length count as their values.
    """
    params = _learner_settings(learner)
    settings = _stream_settings(stream)
    mix = list(getattr(stream, "class_proba_", []))
    # Text, unlike a pickle, does not depend on which equal values are the same object.
    with np.printoptions(threshold=sys.maxsize):
        return joblib.hash([repr(params), settings, mix])[:_HASH_LENGTH]


def _learner_settings(learner: PopulationLearner) -> dict[str, object]:
    params = {name: _described(value) for name, value in learner.get_params(deep=False).items()}
    defaults = PopulationLearner().get_params()
    for name in _PARTS:
        if params[name] == defaults[name]:
            del params[name]
    if params["learning_rate"] is None and "solver" not in params:
        params["learning_rate"] = Solver.default_learning_rate
    if params["n_generations"] is None:
        params["n_generations"] = PAPER_GENERATIONS
    return params


def _stream_settings(stream: GameStream) -> object:
    if not isinstance(stream, GameSampler):
        return _described(stream)
    settings = copy.deepcopy(stream.get_params())
    if settings.get("correlation") == 0:
        del settings["correlation"]
    if settings.get("distribution") is not None:
        settings["distribution"].random_state = 0  # it holds numpy's global state, which moves
    if type(stream) is not GameSampler:
        settings["class"] = type(stream).__qualname__
    return settings


def _described(value: object) -> object:
    """Replace each part by its class and a hash of its attributes, which its repr may not show."""
    if isinstance(value, list | tuple) and any(isinstance(entry, Agent) for entry in value):
        return [_described(entry) for entry in value]
    if not isinstance(value, Agent | Solver | Matching | Turnover | GameStream):
        return value
    kind = type(value)
    attributes = {
        name: attribute
        for name, attribute in vars(value).items()
        if not isinstance(getattr(kind, name, None), cached_property)
    }
    try:
        return kind.__qualname__, joblib.hash(attributes)
    except pickle.PicklingError as error:
        raise TypeError(
            f"sweep tells runs apart by the attributes of {kind.__name__}, and cannot hash them. "
            f"Replace a lambda by a named function. {error}"
        ) from None
