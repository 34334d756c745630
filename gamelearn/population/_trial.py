"""The only way to the compiled engine, which must first agree with numpy on a few games.

Its modules rest on numba's internals, so even their import may fail.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.compile import IS_COMPILING
from gamelearn._utils.numba_guard import is_numba_trusted, numba_guard
from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.population._agent import Agent, Network, think
from gamelearn.population._engine import Draws, LearningRule, empty_play
from gamelearn.population._equivariant import Equivariant
from gamelearn.population._pair_engine import PairEngine
from gamelearn.population._seats import draw_seats
from gamelearn.population._solvers import Momentum, PlainSteps, SolverState
from gamelearn.population._topologies import Blueprint

if TYPE_CHECKING:
    from gamelearn.population._numba_engine import NumbaEngine

_N_GENERATIONS = 2
_RULE = LearningRule(PlainSteps(), learning_rate=1e-4, exact_gradient=True)  # it amplifies nothing
# Wrong code misses by far more than these, and single precision by far less.
_PROBABILITY_TOLERANCE = 0.01
_STEP_TOLERANCE = 0.05  # of the length of all steps together
_WEIGHT_ROUNDING = 1e-7  # of the length of the weights


def compiled_engine(
    blueprint: Blueprint, rule: LearningRule, n_rounds: int, *, one_by_one: bool
) -> "type[NumbaEngine] | None":
    """Return the compiled engine, if it has kernels for this run and they pass a trial."""
    if IS_COMPILING and is_numba_trusted():
        with numba_guard():
            from gamelearn.population._numba_engine import NumbaEngine, can_compile

            if not can_compile(blueprint, rule):
                return None
            # The trial must meet the same kernels as the run, and should compile no others.
            one_by_one |= n_rounds > 1 or not isinstance(rule.solver, PlainSteps | Momentum)
            kinds = tuple(dict.fromkeys(blueprint.topologies))
            seated = kinds * 2 if len(kinds) == 1 else kinds
            _try_out(NumbaEngine, Blueprint(seated, blueprint.shape, blueprint.memory), one_by_one)
            return NumbaEngine if is_numba_trusted() else None
    return None


def logits_of_many(
    agent: Agent, weights: Array, network: Network, games: Array, last_actions: Array
) -> Array:
    """Return an agent's logits, compiled if it is ``Equivariant`` and the first game's agree."""
    if IS_COMPILING and is_numba_trusted() and type(agent) is Equivariant:
        expected, _ = think(agent, network, games[:1], last_actions[:1])
        with numba_guard():
            from gamelearn.population._numba_engine import compiled_logits

            logits = compiled_logits(agent, weights, games, last_actions)
            _check_probabilities(softmax(logits[:1]), softmax(expected))
            return logits
    return think(agent, network, games, last_actions)[0]


@lru_cache(maxsize=64)
def _try_out(engine: "type[NumbaEngine]", blueprint: Blueprint, one_by_one: bool) -> None:
    """Raise unless an engine plays and learns as ``PairEngine`` does."""
    rng = make_rng(0)
    n_agents = len(blueprint.agents)
    start = np.concatenate([blueprint.newborn(place, rng) for place in range(n_agents)])
    no_state = SolverState(np.zeros((0, len(start)), np.float32), np.zeros((n_agents, 0)))
    games = rng.uniform(-1, 1, (_N_GENERATIONS, 2, *blueprint.shape))
    shapes = np.tile(blueprint.shape, (_N_GENERATIONS, 1))
    draws = Draws(games, shapes, *draw_seats(0, range(_N_GENERATIONS), n_agents, n_rounds=1))

    plain = PairEngine(blueprint, start, no_state, _RULE)
    expected = empty_play(draws)
    plain.run(draws, expected)
    compiled = engine(blueprint, start, no_state, _RULE)
    play = empty_play(draws)
    if one_by_one:
        for t in range(_N_GENERATIONS):
            compiled.run_one(draws, play, t)
    else:
        compiled.run(draws, play)

    n_common = min(blueprint.shape)  # the actions that both roles have
    _check_probabilities(play.proba[..., :n_common], expected.proba[..., :n_common])
    weights, _ = plain.export()
    miss = np.linalg.norm(compiled.export()[0] - weights)
    rounding = _WEIGHT_ROUNDING * np.linalg.norm(start)
    if not miss <= _STEP_TOLERANCE * np.linalg.norm(weights - start) + rounding:
        raise ArithmeticError("compiled code learns otherwise than numpy")


def _check_probabilities(found: Array, expected: Array) -> None:
    if not np.abs(found - expected).max() <= _PROBABILITY_TOLERANCE:
        raise ArithmeticError("compiled code plays otherwise than numpy")
