"""A population of neural networks that learns to play random games (Spiliopoulos 2008)."""

from gamelearn.population._agent import Agent, Network
from gamelearn.population._equivariant import Equivariant
from gamelearn.population._learner import (
    DEFAULT_CHECKPOINTS,
    MAX_GENERATIONS,
    PAPER_GENERATIONS,
    PopulationLearner,
    as_checkpoints,
)
from gamelearn.population._matching import Matching, NetworkMatching, PartnerChoice, WealthMatching
from gamelearn.population._network import backward, forward
from gamelearn.population._own_games import OwnGames
from gamelearn.population._snapshot import Checkpoints, Population, check_size, others_play
from gamelearn.population._society import Society
from gamelearn.population._solvers import Adam, ConjugateGradient, Solver, SolverState, VariableStep
from gamelearn.population._supervised import SgroiZizzoLearner
from gamelearn.population._topologies import POPULATIONS, Blueprint
from gamelearn.population._turnover import PovertyDeath, RandomDeath, Turnover

__all__ = [
    "DEFAULT_CHECKPOINTS",
    "MAX_GENERATIONS",
    "PAPER_GENERATIONS",
    "POPULATIONS",
    "Adam",
    "Agent",
    "Blueprint",
    "Checkpoints",
    "ConjugateGradient",
    "Equivariant",
    "Matching",
    "Network",
    "NetworkMatching",
    "OwnGames",
    "PartnerChoice",
    "Population",
    "PopulationLearner",
    "PovertyDeath",
    "RandomDeath",
    "SgroiZizzoLearner",
    "Society",
    "Solver",
    "SolverState",
    "Turnover",
    "VariableStep",
    "WealthMatching",
    "as_checkpoints",
    "backward",
    "check_size",
    "forward",
    "others_play",
]
