"""What the two engines in plain numpy share: the weights, and the solver's steps."""

from abc import ABC, abstractmethod

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.population._agent import Network
from gamelearn.population._engine import Draws, LearningRule, Play
from gamelearn.population._solvers import SolverState
from gamelearn.population._topologies import Blueprint


class NumpyEngine(ABC):
    """Trains ``networks`` in place.

    In ``solver_state``, the agents' vectors lie side by side as their flat weights do, and each has
    a row of scalars.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        networks: list[Network],
        solver_state: SolverState,
        rule: LearningRule,
    ) -> None:
        self._blueprint = blueprint
        self._networks = networks
        self._vectors = solver_state.vectors.copy()
        self._scalars = solver_state.scalars.copy()
        self._rule = rule

    def run(self, draws: Draws, play: Play) -> None:
        """Play all generations, in none of which a seat is empty."""
        for t in range(len(draws.games)):
            self.run_one(draws, play, t)

    @abstractmethod
    def run_one(self, draws: Draws, play: Play, t: int) -> None:
        """Play generation ``t`` of the draws."""

    def weights_of(self, place: int) -> Array:
        """Return a copy of one agent's flat weights."""
        network = self._networks[place]
        if not network:  # a fixed rule of a user's
            return np.zeros(0, dtype=np.float32)
        return np.concatenate(network, axis=None)

    def replace(self, place: int, weights: Array) -> None:
        """Put a newborn with these weights in a place."""
        for layer, values in zip(self._networks[place], self._blueprint.network(place, weights)):
            layer[...] = values
        self._vectors[:, self._blueprint.spans[place]] = 0
        self._scalars[place] = 0

    def largest_weight(self) -> float:
        """Return the largest absolute weight, or NaN."""
        return float(np.abs(self._flat_weights()).max(initial=0))

    def export(self) -> tuple[Array, SolverState]:
        """Return copies of the flat weights and of the solver's state."""
        return self._flat_weights(), SolverState(self._vectors.copy(), self._scalars.copy())

    def _flat_weights(self) -> Array:
        return np.concatenate([self.weights_of(place) for place in range(len(self._networks))])

    def _step(self, place: int, gradient: Array) -> Array:
        """Ask the solver, which may be a user's, what to add to one agent's flat weights."""
        solver = self._rule.solver
        span = self._blueprint.spans[place]
        state = SolverState(self._vectors[:, span], self._scalars[place])
        step = solver.step(gradient, state, self._rule.learning_rate)
        if np.shape(step) != gradient.shape:
            raise ValueError(
                f"{type(solver).__name__}.step must return a change for each weight, of shape "
                f"{gradient.shape}; got {np.shape(step)}."
            )
        return step
