"""What an engine is given, and what it records."""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.population._solvers import Solver


class LearningRule(NamedTuple):
    """How an agent learns from one play."""

    solver: Solver
    learning_rate: float
    exact_gradient: bool


class Draws(NamedTuple):
    """All that is random in a stretch of generations.

    Seats 0 and 1 are the row and column player of the first pair, and so on. Empty seats come
    last, and an agent in an odd last seat sits out.
    """

    games: Array  # (n_generations, 2, most rows, most columns), padded with zeros
    shapes: Array  # (n_generations, 2)
    seating: Array  # (n_generations, n_agents): the agent in each seat
    uniforms: Array  # (n_generations, n_rounds, n_agents): decides the action of each seat


class Play(NamedTuple):
    """What the agents did. It is undefined for empty seats, and for actions that a game lacks."""

    proba: Array  # (n_generations, n_rounds, n_seats, most actions)
    actions: Array  # (n_generations, n_rounds, n_seats)


def empty_play(draws: Draws) -> Play:
    """Allocate the record of a stretch of generations."""
    n_generations, n_rounds, n_agents = draws.uniforms.shape
    shape = n_generations, n_rounds, n_agents - n_agents % 2
    most_actions = max(draws.games.shape[2:])
    return Play(np.empty((*shape, most_actions), np.float32), np.empty(shape, np.int64))
