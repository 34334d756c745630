"""Before an experiment: its power, its cost, and the games that tell models apart."""

from gamelearn.planning._arms import simulate_experiment
from gamelearn.planning._power import power
from gamelearn.planning._result import Power
from gamelearn.planning._separating import separating_games, separation

__all__ = ["Power", "power", "separating_games", "separation", "simulate_experiment"]
