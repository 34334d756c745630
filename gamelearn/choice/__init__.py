"""Models of one-shot human choice, and honest comparisons between them."""

from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._by_shape import Rankings, compare_by_shape
from gamelearn.choice._catalogue import UnknownModelError, grow_for, make_models, pick
from gamelearn.choice._comparison import compare_models
from gamelearn.choice._corrected import CorrectedHierarchy
from gamelearn.choice._fine_tuned import FineTunedPopulation
from gamelearn.choice._for_groups import ONLY_FOR_PAIRS, make_group_predictors
from gamelearn.choice._haruvy_stahl import HaruvyStahl
from gamelearn.choice._human_scorer import HumanDataScorer, make_human_scorer
from gamelearn.choice._intervals import best_concentration, concentration_fit
from gamelearn.choice._levels import CognitiveHierarchy, LevelK, PoissonHierarchy
from gamelearn.choice._metrics import (
    flatten,
    likelihood_scorer,
    log_likelihood_score,
    spearman_score,
    spearman_scorer,
)
from gamelearn.choice._observed import LogitReply
from gamelearn.choice._parametric import ParametricModel
from gamelearn.choice._population import CheckpointModel, PopulationChoiceModel
from gamelearn.choice._prediction import Prediction, predict_game
from gamelearn.choice._predictors import has_population, make_predictors
from gamelearn.choice._pretrained import PretrainedModel
from gamelearn.choice._pretraining import read_pretraining
from gamelearn.choice._round_numbers import ROUNDNESS, degrees_of_roundness
from gamelearn.choice._simulation import simulate_subjects
from gamelearn.choice._stacking import StackedModel
from gamelearn.choice._standard import HeuristicLogit, LogitQRE, NoisyEquilibrium, Uniform
from gamelearn.choice._study import StudyFit, fit_study
from gamelearn.choice._types import PlayerType, make_types
from gamelearn.choice._utility import CRRA, InequityAversion, Utility
from gamelearn.datasets import game_groups
from gamelearn.estimation import Comparison, GameKFold, Parameter

__all__ = [
    "CRRA",
    "ONLY_FOR_PAIRS",
    "ROUNDNESS",
    "CheckpointModel",
    "ChoiceModel",
    "CognitiveHierarchy",
    "Comparison",
    "CorrectedHierarchy",
    "FineTunedPopulation",
    "GameKFold",
    "HaruvyStahl",
    "HeuristicLogit",
    "HumanDataScorer",
    "InequityAversion",
    "LevelK",
    "LogitQRE",
    "LogitReply",
    "NoisyEquilibrium",
    "Parameter",
    "ParametricModel",
    "PlayerType",
    "PoissonHierarchy",
    "PopulationChoiceModel",
    "Prediction",
    "PretrainedModel",
    "Rankings",
    "StackedModel",
    "StudyFit",
    "Uniform",
    "UnknownModelError",
    "Utility",
    "best_concentration",
    "compare_by_shape",
    "compare_models",
    "concentration_fit",
    "degrees_of_roundness",
    "fit_study",
    "flatten",
    "game_groups",
    "grow_for",
    "has_population",
    "likelihood_scorer",
    "log_likelihood_score",
    "make_group_predictors",
    "make_human_scorer",
    "make_models",
    "make_predictors",
    "make_types",
    "pick",
    "predict_game",
    "read_pretraining",
    "simulate_subjects",
    "spearman_score",
    "spearman_scorer",
]
