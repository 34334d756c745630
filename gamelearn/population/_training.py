"""The one loop behind ``fit`` and ``partial_fit``."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from gamelearn._utils.compile import IS_COMPILING, kernel
from gamelearn._utils.random import Stream, make_rng, read_stream
from gamelearn._utils.typing import Array
from gamelearn.population._history import History
from gamelearn.population._network import Topology, initial_weights
from gamelearn.population._numba_engine import NumbaEngine
from gamelearn.population._numpy_engine import Draws, LearningRule, NumpyEngine
from gamelearn.population._snapshot import SCALING_ADVICE, Population

ENGINES: dict[str, type[NumbaEngine | NumpyEngine]] = {
    "numba": NumbaEngine if IS_COMPILING else NumpyEngine,  # its vectors exist only when compiled
    "numpy": NumpyEngine,
}

_MAX_PAYOFF, _MAX_TYPICAL_PAYOFF = 10, 2
_MAX_WEIGHT = 1e3
_DRAW_BLOCK, _UNIFORMS_PER_BLOCK = 4096, 1 << 17  # saved populations rely on these numbers
_MAX_CHUNK, _WEIGHTS_PER_CHUNK = 4096, 800_000_000  # about 0.1 s


@dataclass(frozen=True)
class State:
    """All that training needs to go on. A failed run leaves it as it was."""

    population: Population
    velocity: Array
    seed: int
    n_sampled: int  # the place in the sampler's stream of games
    checkpoints: tuple[Population, ...]
    history: History


def initial_state(topologies: tuple[Topology, ...], n_actions: int, seed: int) -> State:
    """Return a population that has played no game."""
    weights = initial_weights(topologies, n_actions, make_rng(seed, Stream.WEIGHTS))
    population = Population(topologies, n_actions, 0, 1.0, weights)
    return State(population, weights[:0], seed, 0, (), History(n_actions, len(topologies)))


def advance(
    state: State,
    games_at: Callable[[range], Array],
    n_generations: int,
    engine_name: str,
    rule: LearningRule,
    checkpoints: Collection[int],
) -> State:
    """Play more generations; ``games_at`` counts its games from the first of them."""
    population, history, kept = state.population, state.history, list(state.checkpoints)
    topologies, weights = population.topologies, population.weights
    velocity = weights[:0]
    if rule.momentum:
        velocity = state.velocity if state.velocity.size else np.zeros_like(weights)
    engine = ENGINES[engine_name](topologies, population.n_actions, weights, velocity, rule)

    first = done = population.generation
    last, bound = first + n_generations, population.payoff_bound
    chunk = min(_MAX_CHUNK, _WEIGHTS_PER_CHUNK // weights.size)
    if first == 0 and 0 in checkpoints:
        kept.append(population)
    stops = sorted({last, *(g for g in checkpoints if first < g < last)}, reverse=True)
    while done < last:
        span = range(done, min((done // chunk + 1) * chunk, last))
        games = np.require(games_at(range(done - first, span.stop - first)), None, ["C", "W"])
        drawn = games, *_draw_seats(state.seed, span, len(topologies))
        while done < span.stop:
            stop = min(stops[-1], span.stop)
            draws = Draws(*(part[done - span.start : stop - span.start] for part in drawn))
            with np.errstate(all="ignore"):
                play = engine.run(draws)
            if not engine.largest_weight() < _MAX_WEIGHT:
                raise FloatingPointError(
                    f"The weights diverged by generation {stop:,}. Lower learning_rate "
                    f"({rule.learning_rate:g}) or momentum ({rule.momentum:g})."
                )
            history, bound, done = (
                history.extended(draws, play),
                max(bound, _largest(draws.games)),
                stop,
            )
            if done == stops[-1]:
                weights, velocity = engine.export()
                population = replace(
                    population, generation=stops.pop(), payoff_bound=bound, weights=weights
                )
                kept += [population] * (done in checkpoints)
    return replace(
        state, population=population, velocity=velocity, checkpoints=tuple(kept), history=history
    )


def _draw_seats(seed: int, span: range, n_agents: int) -> tuple[Array, Array]:
    def draw(rng: np.random.Generator, size: int) -> Array:
        return rng.random((size, 2, n_agents), dtype=np.float32)

    block_size = min(_DRAW_BLOCK, _UNIFORMS_PER_BLOCK // n_agents)
    uniforms = read_stream(draw, seed, Stream.SEATS, span, block_size)
    return _shuffled(uniforms[:, 0].copy()), uniforms[:, 1].copy()


@kernel
def _shuffled(uniforms: Array) -> Array:
    """Turn each line of uniforms into a permutation, several times as fast as numpy shuffles."""
    order: Array = np.zeros(uniforms.shape, dtype=np.int64)
    for line in range(len(order)):
        for item in range(1, order.shape[1]):
            place = int(np.float64(uniforms[line, item]) * (item + 1))
            order[line, item] = order[line, place]
            order[line, place] = item
    return order


def check_payoffs(games: Array, *, is_stream: bool = False) -> None:
    """Refuse games that the networks cannot learn from. A stream may have rare outliers."""
    largest = _largest(games)
    too_large = largest > (1e6 if is_stream else _MAX_PAYOFF)
    if too_large or np.einsum("gpij,gpij->", games, games) > games.size * _MAX_TYPICAL_PAYOFF**2:
        raise ValueError(
            f"Training payoffs reach {largest:g}; they should lie roughly in -1 to 1 (at most "
            f"{_MAX_PAYOFF}, with a root mean square of at most {_MAX_TYPICAL_PAYOFF}). "
            f"{SCALING_ADVICE} For a sampler, narrow its distribution."
        )


def _largest(games: Array) -> float:
    return float(max(games.max(), -games.min()))
