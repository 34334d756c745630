"""A population of neural networks that learns to play random games (Spiliopoulos 2008)."""

from gamelearn.population._learner import DEFAULT_CHECKPOINTS, MAX_GENERATIONS, PopulationLearner
from gamelearn.population._network import Network, backward, count_weights, forward
from gamelearn.population._snapshot import Checkpoints, Population, check_size, others_play
from gamelearn.population._supervised import SgroiZizzoLearner
from gamelearn.population._topologies import POPULATIONS

__all__ = [
    "DEFAULT_CHECKPOINTS",
    "MAX_GENERATIONS",
    "POPULATIONS",
    "Checkpoints",
    "Network",
    "Population",
    "PopulationLearner",
    "SgroiZizzoLearner",
    "backward",
    "check_size",
    "count_weights",
    "forward",
    "others_play",
]
