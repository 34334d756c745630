"""Models of one-shot human choice, and honest comparisons between them."""

from gamelearn._utils.likelihood import Parameter
from gamelearn.choice._base import ChoiceModel, ParametricModel
from gamelearn.choice._comparison import Comparison, compare_models, make_models
from gamelearn.choice._corrected import CorrectedHierarchy
from gamelearn.choice._fine_tuned import FineTunedPopulation
from gamelearn.choice._metrics import (
    likelihood_scorer,
    log_likelihood_score,
    spearman_score,
    spearman_scorer,
)
from gamelearn.choice._population import HumanDataScorer, PopulationChoiceModel
from gamelearn.choice._splitter import GameKFold
from gamelearn.choice._stacking import StackedModel
from gamelearn.choice._standard import (
    CognitiveHierarchy,
    HeuristicLogit,
    LevelK,
    LogitQRE,
    NoisyEquilibrium,
    Uniform,
)
from gamelearn.choice._types import HaruvyStahl
from gamelearn.datasets import game_groups

__all__ = [
    "ChoiceModel",
    "CognitiveHierarchy",
    "Comparison",
    "CorrectedHierarchy",
    "FineTunedPopulation",
    "GameKFold",
    "HaruvyStahl",
    "HeuristicLogit",
    "HumanDataScorer",
    "LevelK",
    "LogitQRE",
    "NoisyEquilibrium",
    "Parameter",
    "ParametricModel",
    "PopulationChoiceModel",
    "StackedModel",
    "Uniform",
    "compare_models",
    "game_groups",
    "likelihood_scorer",
    "log_likelihood_score",
    "make_models",
    "spearman_score",
    "spearman_scorer",
]
