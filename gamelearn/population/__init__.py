"""A population of neural networks that learns to play random games (Spiliopoulos 2008)."""

from gamelearn.population._learner import PopulationLearner
from gamelearn.population._snapshot import Checkpoints, Population
from gamelearn.population._supervised import SgroiZizzoLearner

__all__ = ["Checkpoints", "Population", "PopulationLearner", "SgroiZizzoLearner"]
