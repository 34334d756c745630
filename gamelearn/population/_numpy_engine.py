"""Generations of play in plain numpy: the definition that the compiled engine must match."""

from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.population._agent import NO_ACTION, flat_gradient, think
from gamelearn.population._network import logit_error
from gamelearn.population._society import NOBODY
from gamelearn.population._solvers import Solver, SolverState
from gamelearn.population._topologies import Blueprint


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


class NumpyEngine:
    """Trains a copy of a population's flat weights.

    In ``solver_state``, the agents' vectors lie side by side as their weights do, and each has a
    row of scalars.
    """

    def __init__(
        self, blueprint: Blueprint, weights: Array, solver_state: SolverState, rule: LearningRule
    ) -> None:
        self._blueprint = blueprint
        self._weights = weights.copy()
        self._vectors = solver_state.vectors.copy()
        self._scalars = solver_state.scalars.copy()
        self._networks = blueprint.networks(self._weights)
        self._rule = rule

    def run(self, draws: Draws, play: Play) -> None:
        """Play all generations, in none of which a seat is empty."""
        for t in range(len(draws.games)):
            self.run_one(draws, play, t)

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

    def weights_of(self, place: int) -> Array:
        """Return a copy of one agent's flat weights."""
        return self._weights[self._blueprint.spans[place]].copy()

    def replace(self, place: int, weights: Array) -> None:
        """Put a newborn with these weights in a place."""
        span = self._blueprint.spans[place]
        self._weights[span] = weights
        self._vectors[:, span] = 0
        self._scalars[place] = 0

    def largest_weight(self) -> float:
        """Return the largest absolute weight, or NaN."""
        return float(np.abs(self._weights).max(initial=0))

    def export(self) -> tuple[Array, SolverState]:
        """Return copies of the flat weights and of the solver's state."""
        return self._weights.copy(), SolverState(self._vectors.copy(), self._scalars.copy())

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
                actions[role] = (proba[:-1].cumsum() <= uniforms[turn, role]).sum()
            for role, place in enumerate(places):
                earnings = views[role][0, :, actions[1 - role]]
                is_best = (earnings == earnings.max()).astype(np.float32)
                self._learn(place, *thoughts[role], target=is_best / is_best.sum())
            if self._blueprint.memory:
                last_actions[:, 1:] = last_actions[:, :-1]
                last_actions[:, 0] = actions, actions[::-1]

    def _think(self, place: int, view: Array, last_actions: Array) -> tuple[Array, Any]:
        agent = self._blueprint.agents[place]
        logits, trace = think(agent, self._networks[place], view[None], last_actions[None])
        odds = np.exp(logits[0] - logits.max())
        return odds / odds.sum(), trace

    def _learn(self, place: int, proba: Array, trace: Any, target: Array) -> None:
        solver, learning_rate, exact = self._rule
        agent, span = self._blueprint.agents[place], self._blueprint.spans[place]
        if not self._networks[place]:
            return  # a fixed rule of a user's has no weights
        error = logit_error(proba, target, exact)
        gradient = flat_gradient(agent, self._networks[place], trace, error[None])
        state = SolverState(self._vectors[:, span], self._scalars[place])
        step = solver.step(gradient, state, learning_rate)
        if np.shape(step) != gradient.shape:
            raise ValueError(
                f"{type(solver).__name__}.step must return a change for each weight, of shape "
                f"{gradient.shape}; got {np.shape(step)}."
            )
        self._weights[span] += step
