"""Any agents, shapes and rounds in plain numpy, a pair at a time. All engines must match this."""

from typing import Any

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.population._agent import NO_ACTION, flat_gradient, think
from gamelearn.population._engine import Draws, LearningRule, Play
from gamelearn.population._network import best_reply_target, draw_actions, logit_error
from gamelearn.population._numpy_engine import NumpyEngine
from gamelearn.population._society import NOBODY
from gamelearn.population._solvers import SolverState
from gamelearn.population._topologies import Blueprint


class PairEngine(NumpyEngine):
    """Asks each agent for its own ``forward`` and ``backward``."""

    def __init__(
        self, blueprint: Blueprint, weights: Array, solver_state: SolverState, rule: LearningRule
    ) -> None:
        self._weights = weights.copy()
        super().__init__(blueprint, blueprint.networks(self._weights), solver_state, rule)

    @np.errstate(all="ignore")  # weights that diverge are reported afterwards
    def run_one(self, draws: Draws, play: Play, t: int) -> None:
        """Play generation ``t`` of the draws."""
        n_rows, n_cols = draws.shapes[t]
        game = draws.games[t, :, :n_rows, :n_cols]
        for first in range(0, play.actions.shape[2], 2):
            pair = slice(first, first + 2)
            if draws.seating[t, first] != NOBODY:
                record = Play(play.proba[t, :, pair], play.actions[t, :, pair])
                self._meet(game, draws.seating[t, pair], draws.uniforms[t, :, pair], record)

    def _meet(self, game: Array, places: Array, uniforms: Array, record: Play) -> None:
        """Let two agents play all rounds of a game. In each, both act before either learns."""
        views = game, game[::-1].mT  # everyone sees the game as the row player
        last_actions = np.full((2, self._blueprint.memory, 2), NO_ACTION)
        for turn, actions in enumerate(record.actions):
            thoughts = []
            for role, place in enumerate(places):
                proba, trace = self._think(place, views[role], last_actions[role])
                thoughts.append((proba, trace))
                record.proba[turn, role, : len(proba)] = proba
                actions[role] = draw_actions(proba, uniforms[turn, role])
            for role, place in enumerate(places):
                proba, trace = thoughts[role]
                earnings = views[role][0, :, actions[1 - role]]
                self._learn(place, proba, trace, best_reply_target(earnings))
            if self._blueprint.memory > 0:
                last_actions[:, 1:] = last_actions[:, :-1]
                last_actions[:, 0] = actions, actions[::-1]

    def _think(self, place: int, view: Array, last_actions: Array) -> tuple[Array, Any]:
        agent = self._blueprint.agents[place]
        logits, trace = think(agent, self._networks[place], view[None], last_actions[None])
        return softmax(logits[0]), trace

    def _learn(self, place: int, proba: Array, trace: Any, target: Array) -> None:
        agent = self._blueprint.agents[place]
        network = self._networks[place]
        if not network:
            return  # a fixed rule of a user's has no weights
        error = logit_error(proba, target, self._rule.exact_gradient)
        gradient = flat_gradient(agent, network, trace, error[None])
        self._weights[self._blueprint.spans[place]] += self._step(place, gradient)
