"""Generations of play in plain numpy: the definition that the compiled engine must match."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gamelearn._utils.typing import Array
from gamelearn.population._network import Topology, as_networks, backward, forward, logit_error


class LearningRule(NamedTuple):
    """How an agent learns from one game."""

    learning_rate: float
    momentum: float
    exact_gradient: bool


class Draws(NamedTuple):
    """All that is random in a stretch of generations.

    Seats 0 and 1 are the row and column player of the first pair, and so on. An agent in an
    odd last seat sits out.
    """

    games: Array  # (n_generations, 2, n_actions, n_actions)
    seating: Array  # (n_generations, n_agents): the agent in each seat
    uniforms: Array  # (n_generations, n_agents): decides the action of each seat


class Play(NamedTuple):
    """What the agents in the playing seats did."""

    proba: Array  # (n_generations, n_playing, n_actions)
    actions: Array  # (n_generations, n_playing)


def empty_play(draws: Draws) -> Play:
    """Allocate the record of a stretch of generations."""
    n_generations, n_agents = draws.seating.shape
    shape = n_generations, n_agents - n_agents % 2
    return Play(np.empty((*shape, draws.games.shape[2]), np.float32), np.empty(shape, np.int64))


class NumpyEngine:
    """Trains a copy of a population's flat weights.

    ``velocity`` is the part of each weight's last step that momentum carries into the next. It
    is empty without momentum.
    """

    def __init__(
        self,
        topologies: Sequence[Topology],
        n_actions: int,
        weights: Array,
        velocity: Array,
        rule: LearningRule,
    ) -> None:
        self._flat = weights.copy(), velocity.copy()
        self._networks = as_networks(self._flat[0], topologies, n_actions)
        self._velocities = (
            as_networks(self._flat[1], topologies, n_actions) if rule.momentum else []
        )
        self._rule = rule

    def run(self, draws: Draws) -> Play:
        """Play one generation per game."""
        play = empty_play(draws)
        one_hot = np.eye(draws.games.shape[2], dtype=np.float32)
        for game, seating, uniforms, proba, actions in zip(*draws, *play):
            views = game, game[::-1].mT  # everyone sees the game as the row player
            activations = []
            for seat in range(len(actions)):
                inputs = views[seat % 2].reshape(1, -1).astype(np.float32)
                layers, logits = forward(self._networks[seating[seat]], inputs)
                activations.append(layers)
                proba[seat] = softmax(logits[0])
                actions[seat] = (proba[seat, :-1].cumsum() <= uniforms[seat]).sum()
            for seat in range(len(actions)):
                earnings = views[seat % 2][0, :, actions[seat ^ 1]]
                target = one_hot[earnings == earnings.max()].mean(axis=0)  # ties share it
                error = logit_error(proba[[seat]], target, self._rule.exact_gradient)
                self._learn(seating[seat], activations[seat], error)
        return play

    def largest_weight(self) -> float:
        """Return the largest absolute weight, or NaN."""
        return float(np.abs(self._flat[0]).max())

    def export(self) -> tuple[Array, Array]:
        """Return copies of the flat weights and velocities."""
        return self._flat[0].copy(), self._flat[1].copy()

    def _learn(self, agent: int, activations: list[Array], error: Array) -> None:
        network = self._networks[agent]
        steps = backward(network, activations, -self._rule.learning_rate * error)
        for depth, step in enumerate(steps):
            if self._rule.momentum:
                carried = self._velocities[agent][depth]
                step += carried
                carried[:] = self._rule.momentum * step
            network[depth] += step
