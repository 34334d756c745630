"""The one loop behind ``fit`` and ``partial_fit``."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import StepwiseRng, Stream, make_rng
from gamelearn.games import Shape
from gamelearn.population._agent import MAX_WEIGHT
from gamelearn.population._batch_engine import BatchEngine, can_batch
from gamelearn.population._engine import Draws, LearningRule, Play, empty_play
from gamelearn.population._history import History
from gamelearn.population._matching import Matching, seat
from gamelearn.population._numpy_engine import NumpyEngine
from gamelearn.population._own_games import OwnGames
from gamelearn.population._pair_engine import PairEngine
from gamelearn.population._seats import draw_seats
from gamelearn.population._snapshot import Population
from gamelearn.population._society import Ledger, Society, credit
from gamelearn.population._solvers import Solver, SolverState
from gamelearn.population._sources import Source, as_stretch, largest_payoff
from gamelearn.population._topologies import Blueprint
from gamelearn.population._trial import compiled_engine
from gamelearn.population._turnover import Turnover, successions

if TYPE_CHECKING:
    from gamelearn.population._numba_engine import NumbaEngine

ENGINES = "numba", "numpy"

_MAX_CHUNK = 4096  # generations
_WEIGHTS_PER_CHUNK = 800_000_000  # which the compiled engine steps in about 0.1 s
_VALUES_PER_CHUNK = 4_000_000  # of its games, and of its record of play


@dataclass(frozen=True)
class State:
    """All that training needs to go on. A failed run leaves it as it was."""

    population: Population
    solver_name: str  # of the class whose state this is
    solver_state: SolverState
    learning_rate: float
    seed: int
    n_sampled: int  # the place in the stream of games
    shapes: tuple[Shape, ...]
    own_games: OwnGames
    checkpoints: tuple[Population, ...]
    history: History
    ledger: Ledger


@dataclass(frozen=True)
class Plan:
    """A learner's settings, once they are checked. Random matching is None."""

    engine: str
    rule: LearningRule
    matching: Matching | None
    turnover: Turnover | None
    n_rounds: int
    checkpoints: Collection[int]


def initial_state(blueprint: Blueprint, rule: LearningRule, seed: int) -> State:
    """Return a population that has played no game."""
    n_agents = len(blueprint.topologies)
    rng = make_rng(seed, Stream.WEIGHTS)
    weights = np.concatenate([blueprint.newborn(place, rng) for place in range(n_agents)])
    ledger = Ledger.of_founders(n_agents)
    ids, ages = ledger.ids_and_ages(0)
    return State(
        population=Population(
            blueprint, generation=0, payoff_bound=1.0, weights=weights, ids=ids, ages=ages
        ),
        solver_name=type(rule.solver).__name__,
        solver_state=_unused_state(rule.solver, blueprint),
        learning_rate=rule.learning_rate,
        seed=seed,
        n_sampled=0,
        shapes=(),
        own_games=OwnGames(shapes=()),
        checkpoints=(),
        history=History(min(blueprint.shape), n_agents),
        ledger=ledger,
    )


def advance(state: State, source: Source, n_generations: int, plan: Plan) -> State:
    """Play more generations; ``source`` counts its games from the first of them."""
    run = _Run(state, source, plan)
    last = run.generation + n_generations
    kept = list(state.checkpoints)
    if run.generation == 0 and 0 in plan.checkpoints:
        kept.append(state.population)
    with progress_bar("Growing", n_generations, unit=" gen", unit_scale=True) as bar:
        for draws in run.stretches(last):
            run.play(draws)
            bar.update(len(draws.games))
            if run.generation == last or run.generation in plan.checkpoints:
                population, solver_state = run.snapshot()
                if run.generation in plan.checkpoints:
                    kept.append(population)
    return State(
        population=population,
        solver_name=type(plan.rule.solver).__name__,
        solver_state=solver_state,
        learning_rate=plan.rule.learning_rate,
        seed=state.seed,
        n_sampled=state.n_sampled,
        shapes=tuple(run.shapes),
        own_games=run.own_games,
        checkpoints=tuple(kept),
        history=run.history,
        ledger=run.ledger,
    )


class _Run:
    """A population while it trains. It changes nothing in the state that it starts from."""

    def __init__(self, state: State, source: Source, plan: Plan) -> None:
        population = state.population
        self._blueprint = population.blueprint
        self._source = source
        self._plan = plan
        self._seed = state.seed
        self._first = population.generation
        self.generation = population.generation
        self._payoff_bound = population.payoff_bound
        self._has_parts = plan.matching is not None or plan.turnover is not None
        self.shapes = dict.fromkeys([*state.shapes, *source.shapes])
        self.own_games = state.own_games
        self.history = state.history
        self.ledger = state.ledger.copy(with_meetings=self._has_parts)
        self._engine = _make_engine(state, plan, one_by_one=self._has_parts)

    def stretches(self, last: int) -> Iterator[Draws]:
        """Draw the generations up to ``last`` a chunk at a time, cut at the checkpoints."""
        checkpoints = sorted(self._plan.checkpoints)
        start = self.generation
        while start < last:
            size = self._chunk_size()
            end = min((start // size + 1) * size, last)
            draws = self._draw(range(start, end))
            inside = checkpoints[bisect_right(checkpoints, start) : bisect_left(checkpoints, end)]
            for begin, stop in pairwise([start, *inside, end]):
                yield Draws(*(array[begin - start : stop - start] for array in draws))
            start = end

    def play(self, draws: Draws) -> None:
        """Play the next generations, and record them."""
        play = empty_play(draws)
        if self._has_parts:
            self._play_one_by_one(draws, play)
        else:
            self._engine.run(draws, play)
            self._credit(draws, play, 0, len(draws.games))
        self.generation += len(draws.games)
        self._check_weights(self._engine.largest_weight(), self.generation)
        self.history = self.history.extended(draws, play)
        self._payoff_bound = max(self._payoff_bound, largest_payoff(draws.games))

    def snapshot(self) -> tuple[Population, SolverState]:
        """Return the population as it stands, and its solver's state."""
        weights, solver_state = self._engine.export()
        ids, ages = self.ledger.ids_and_ages(self.generation)
        population = Population(
            self._blueprint, self.generation, self._payoff_bound, weights, ids, ages
        )
        return population, solver_state

    def _chunk_size(self) -> int:
        """Return how many generations to draw at once. No result depends on it."""
        blueprint = self._blueprint
        n_rounds = self._plan.n_rounds
        largest_shape = [max(sizes) for sizes in zip(*self.shapes)]
        n_cells = prod(largest_shape)
        weights_used = 0
        for agent, span in zip(blueprint.agents, blueprint.spans):
            n_uses = n_cells if agent.plays_any_game else 1
            weights_used += (span.stop - span.start) * n_uses * n_rounds
        n_payoffs = 2 * n_cells
        n_probabilities = len(blueprint.agents) * n_rounds * max(largest_shape)
        by_time = _WEIGHTS_PER_CHUNK // max(weights_used, 1)
        by_memory = _VALUES_PER_CHUNK // max(n_payoffs, n_probabilities)
        return max(min(_MAX_CHUNK, by_time, by_memory), 1)

    def _draw(self, generations: range) -> Draws:
        """Draw the games, the random seating and the uniforms of some generations."""
        span = range(generations.start - self._first, generations.stop - self._first)
        batches = sorted(self._source.read(span, self._blueprint), key=lambda b: b.places[0])
        self.shapes.update(dict.fromkeys(batch.shape for batch in batches))
        self.own_games = self._source.remember(self.own_games, span, batches)
        stretch = as_stretch(batches)
        n_agents = len(self._blueprint.agents)
        seating, uniforms = draw_seats(self._seed, generations, n_agents, self._plan.n_rounds)
        return Draws(stretch.games, stretch.shapes, seating, uniforms)

    def _play_one_by_one(self, draws: Draws, play: Play) -> None:
        """Ask the matching before each generation, and the turnover after it."""
        matching = self._plan.matching
        turnover = self._plan.turnover
        society = Society(self._blueprint, self.ledger, self.generation)
        matching_rng = StepwiseRng(self._seed, Stream.MATCHING)
        turnover_rng = StepwiseRng(self._seed, Stream.TURNOVER)
        ended = []
        for t in range(len(draws.games)):
            generation = self.generation + t
            if matching is not None:
                pairs = matching.pair(society, matching_rng.at(generation))
                seat(pairs, draws.seating[t], matching, generation + 1)
            self._engine.run_one(draws, play, t)
            self._credit(draws, play, t, t + 1)
            society.generation = generation + 1
            if turnover is not None:
                for place, parent in successions(turnover, society, turnover_rng.at(generation)):
                    ended.append(self.ledger.succeed(place, parent, generation + 1))
                    self._give_birth(place, parent, generation + 1)
        if turnover is not None:
            self.ledger = self.ledger.with_dead(ended)

    def _give_birth(self, place: int, parent: int | None, generation: int) -> None:
        self._check_weights(np.abs(self._engine.weights_of(place)).max(initial=0), generation)
        if parent is None:
            rng = make_rng(self._seed, Stream.BIRTHS, int(self.ledger.living["id"][place]))
            self._engine.replace(place, self._blueprint.newborn(place, rng))
        else:
            self._engine.replace(place, self._engine.weights_of(parent))

    def _credit(self, draws: Draws, play: Play, start: int, stop: int) -> None:
        living = self.ledger.living
        meetings = self.ledger.meetings
        credit(living, meetings, draws.games, draws.seating, play.actions, start, stop)

    def _check_weights(self, largest: float, generation: int) -> None:
        if not largest < MAX_WEIGHT:
            raise FloatingPointError(
                f"The weights diverged by generation {generation:,}. Lower learning_rate "
                f"({self._plan.rule.learning_rate:g}), or any momentum."
            )


def _make_engine(state: State, plan: Plan, *, one_by_one: bool) -> "NumbaEngine | NumpyEngine":
    """Return the fastest engine that the plan allows, with a copy of the weights."""
    blueprint = state.population.blueprint
    arguments = blueprint, state.population.weights, _state_for(plan.rule.solver, state), plan.rule
    if plan.engine == "numba":
        compiled = compiled_engine(blueprint, plan.rule, plan.n_rounds, one_by_one=one_by_one)
        if compiled is not None:
            return compiled(*arguments)
    if can_batch(blueprint, plan.n_rounds):
        return BatchEngine(*arguments)
    return PairEngine(*arguments)


def _state_for(solver: Solver, state: State) -> SolverState:
    """Return the solver's state. One that takes over from another kind starts afresh."""
    unused = _unused_state(solver, state.population.blueprint)
    fits = [array.shape for array in unused] == [array.shape for array in state.solver_state]
    if fits and state.solver_name == type(solver).__name__:
        return state.solver_state
    return unused


def _unused_state(solver: Solver, blueprint: Blueprint) -> SolverState:
    return SolverState(
        np.zeros((solver.n_vectors, blueprint.n_weights), dtype=np.float32),
        np.zeros((len(blueprint.agents), solver.n_scalars)),
    )
