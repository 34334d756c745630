"""Learning in normal-form games, of two players or of groups, in the style of scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gamelearn.choice import HumanDataScorer, PopulationChoiceModel
    from gamelearn.heuristics import HeuristicFeaturizer
    from gamelearn.population import PopulationLearner
    from gamelearn.sampling import GameSampler
    from gamelearn.storage import load_model, save_model

__version__ = "0.1.0"

__all__ = [
    "GameSampler",
    "HeuristicFeaturizer",
    "HumanDataScorer",
    "PopulationChoiceModel",
    "PopulationLearner",
    "load_model",
    "save_model",
]

# Names load on first use, so that the command line starts at once.
_HOMES = {
    "GameSampler": "sampling",
    "HeuristicFeaturizer": "heuristics",
    "HumanDataScorer": "choice",
    "PopulationChoiceModel": "choice",
    "PopulationLearner": "population",
    "load_model": "storage",
    "save_model": "storage",
}
_SUBPACKAGES = {
    *_HOMES.values(),
    "analysis",
    "datasets",
    "dynamics",
    "estimation",
    "games",
    "planning",
    "plotting",
    "replication",
    "solvers",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"gamelearn.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"gamelearn.{name}")
    raise AttributeError(f"module 'gamelearn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBPACKAGES, "__version__"])
