"""The paper's population in plain numpy, with all agents in one batch."""

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.population._engine import Draws, LearningRule, Play
from gamelearn.population._network import Perceptron, best_reply_target, draw_actions, logit_error
from gamelearn.population._numpy_engine import NumpyEngine
from gamelearn.population._society import NOBODY
from gamelearn.population._solvers import PlainSteps, SolverState
from gamelearn.population._stack import Stack
from gamelearn.population._topologies import Blueprint


def can_batch(blueprint: Blueprint, n_rounds: int) -> bool:
    """Say whether these are the paper's networks, and play one round of square games."""
    are_perceptrons = all(type(agent) is Perceptron for agent in blueprint.agents)
    return are_perceptrons and blueprint.is_square and n_rounds == 1


class BatchEngine(NumpyEngine):
    """Trains the populations that :func:`can_batch` accepts, with a stack for each topology."""

    def __init__(
        self, blueprint: Blueprint, weights: Array, solver_state: SolverState, rule: LearningRule
    ) -> None:
        networks = blueprint.networks(weights)
        self._stacks = []
        for kind in np.unique(blueprint.kinds):
            places = np.flatnonzero(blueprint.kinds == kind)
            stack = Stack([networks[place] for place in places])
            self._stacks.append((places, stack))
            for index, place in enumerate(places):
                networks[place] = [layer[index] for layer in stack.layers]
        super().__init__(blueprint, networks, solver_state, rule)

    @np.errstate(all="ignore")  # weights that diverge are reported afterwards
    def run_one(self, draws: Draws, play: Play, t: int) -> None:
        """Play generation ``t`` of the draws. Seats 0 and 1 are a pair, 2 and 3, and so on."""
        game = draws.games[t]
        seating = draws.seating[t]
        n_agents = len(seating)
        n_actions = game.shape[-1]
        n_pairs = np.count_nonzero(seating != NOBODY) // 2
        seats = slice(0, 2 * n_pairs)
        players = seating[seats]

        # Everyone sees the game as the row player.
        views = np.zeros((n_agents, *game.shape))
        views[players[0::2]] = game
        views[players[1::2]] = game[::-1].mT

        # The players think, and act.
        logits = np.empty((n_agents, n_actions), dtype=np.float32)
        for places, stack in self._stacks:
            logits[places] = stack.forward(views[places].reshape(len(places), -1))
        proba = softmax(logits[players])
        actions = draw_actions(proba, draws.uniforms[t, 0, seats])
        play.proba[t, 0, seats] = proba
        play.actions[t, 0, seats] = actions

        # Each steps toward the best reply to what its opponent did.
        opponents_actions = actions.reshape(n_pairs, 2)[:, ::-1].ravel()
        earnings = views[players, 0, :, opponents_actions]
        target = best_reply_target(earnings)
        errors = np.zeros((n_agents, n_actions), dtype=np.float32)  # for those who sit out
        errors[players] = logit_error(proba, target, self._rule.exact_gradient)
        for places, stack in self._stacks:
            for layer, step in zip(stack.layers, self._steps(stack, places, errors, players)):
                layer += step

    def _steps(self, stack: Stack, places: Array, errors: Array, players: Array) -> list[Array]:
        """Return what to add to each layer. A solver steps one agent at a time."""
        if type(self._rule.solver) is PlainSteps:
            return stack.backward(-self._rule.learning_rate * errors[places])
        by_layer = [layer.reshape(len(places), -1) for layer in stack.backward(errors[places])]
        gradients = np.concatenate(by_layer, axis=1)
        steps = np.zeros_like(gradients)
        for index in np.flatnonzero(np.isin(places, players)):
            steps[index] = self._step(places[index], gradients[index])
        return self._blueprint.network(places[0], steps)
