"""The compiled engine: it pads a population's weights, and calls the kernels on them."""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import Shape
from gamelearn.population._agent import Agent
from gamelearn.population._cell_kernel import predict_logits, table_size
from gamelearn.population._engine import Draws, LearningRule, Play
from gamelearn.population._equivariant import Equivariant
from gamelearn.population._kernel import PaperBuffers, train
from gamelearn.population._layer_kernel import STRIP
from gamelearn.population._layout import aligned_zeros, lay_out, padded
from gamelearn.population._network import Perceptron
from gamelearn.population._play_kernel import Buffers, Rule, play_generations
from gamelearn.population._simd import LANES
from gamelearn.population._solver_kernel import CODES, settings_of
from gamelearn.population._solvers import Momentum, PlainSteps, SolverState
from gamelearn.population._strip_kernel import WORK_PER_INPUT
from gamelearn.population._topologies import Blueprint


def can_compile(blueprint: Blueprint, rule: LearningRule) -> bool:
    """Say whether there are kernels for these agents and this solver; users' own have none."""
    kinds = {type(agent) for agent in blueprint.agents}
    return kinds <= {Perceptron, Equivariant} and type(rule.solver) in CODES


class NumbaEngine:
    """The interface of ``NumpyEngine`` and, up to rounding, the results of ``PairEngine``."""

    def __init__(
        self, blueprint: Blueprint, weights: Array, solver_state: SolverState, rule: LearningRule
    ) -> None:
        self._blueprint = blueprint
        self._rule = rule
        layout = lay_out(blueprint)
        self._layout = layout
        self._tables_in_use = (
            layout.agents,
            layout.layers if layout.layers.size else None,
            layout.cell_layers if layout.cell_layers.size else None,
        )
        self._compiled_rule = Rule(
            CODES[type(rule.solver)],
            settings_of(rule.solver),
            rule.learning_rate,
            rule.exact_gradient,
        )
        self._shape_of_tables = 0, 0
        widest_input = int(layout.layers["input_width"].max(initial=0))
        self._buffers = Buffers(
            weights=aligned_zeros(layout.n_weights),
            vectors=aligned_zeros(len(solver_state.vectors), layout.n_weights),
            scalars=solver_state.scalars.copy(),
            gradient=aligned_zeros((layout.agents["end"] - layout.agents["start"]).max()),
            activations=aligned_zeros(layout.n_activations),
            work=aligned_zeros(WORK_PER_INPUT * widest_input),
            views=aligned_zeros(2, widest_input),
            tables=aligned_zeros(2, 0, 0),
            errors=aligned_zeros(0),
            last_actions=np.zeros((2, blueprint.memory, 2), dtype=np.int64),
        )
        self._buffers.weights[layout.places] = weights
        self._buffers.vectors[:, layout.places] = solver_state.vectors

    def run(self, draws: Draws, play: Play) -> None:
        """Play all generations, in none of which a seat is empty."""
        if self._is_as_in_the_paper(draws):
            self._run_as_in_the_paper(draws, play)
        else:
            self._run_any(draws, play, 0, len(draws.games))

    def run_one(self, draws: Draws, play: Play, t: int) -> None:
        """Play generation ``t`` of the draws."""
        self._run_any(draws, play, t, t + 1)

    def weights_of(self, place: int) -> Array:
        """Return a copy of one agent's flat weights."""
        return self._buffers.weights[self._places_of(place)]

    def replace(self, place: int, weights: Array) -> None:
        """Put a newborn with these weights in a place."""
        places = self._places_of(place)
        self._buffers.weights[places] = weights
        self._buffers.vectors[:, places] = 0
        self._buffers.scalars[place] = 0

    def largest_weight(self) -> float:
        """Return the largest absolute weight, or NaN."""
        weights = self._buffers.weights
        return float(np.maximum(weights.max(), -weights.min()))

    def export(self) -> tuple[Array, SolverState]:
        """Return copies of the flat weights and of the solver's state."""
        places = self._layout.places
        buffers = self._buffers
        vectors = buffers.vectors.take(places, axis=1)
        return buffers.weights[places], SolverState(vectors, buffers.scalars.copy())

    def _places_of(self, place: int) -> Array:
        return self._layout.places[self._blueprint.spans[place]]

    def _is_as_in_the_paper(self, draws: Draws) -> bool:
        return (
            self._blueprint.is_square
            and not self._layout.cell_layers.size
            and self._blueprint.memory == 0
            and draws.uniforms.shape[1] == 1
            and isinstance(self._rule.solver, PlainSteps | Momentum)
        )

    def _run_as_in_the_paper(self, draws: Draws, play: Play) -> None:
        layout = self._layout
        buffers = self._buffers
        rule = self._rule
        n_agents = len(layout.agents)
        n_actions = self._blueprint.shape[0]
        paper_buffers = PaperBuffers(
            weights=buffers.weights,
            velocities=buffers.vectors,
            activations=buffers.activations,
            work=buffers.work,
            views=buffers.views,
            targets=aligned_zeros(2, n_actions, n_actions),
            odds=aligned_zeros(padded(n_agents * n_actions)),
            has_lesson=np.zeros(n_agents, dtype=bool),
        )
        momentum = rule.solver.momentum if isinstance(rule.solver, Momentum) else 0.0
        train(
            (LANES, STRIP),
            layout.agents,
            layout.layers,
            paper_buffers,
            rule.learning_rate,
            np.float32(momentum),
            rule.exact_gradient,
            draws,
            play,
        )

    def _run_any(self, draws: Draws, play: Play, start: int, stop: int) -> None:
        shape = draws.games.shape[2:]
        if shape != self._shape_of_tables:
            tables = _tables(self._layout.agents, self._layout.cell_layers, shape, n_roles=2)
            self._buffers = self._buffers._replace(tables=tables, errors=aligned_zeros(max(shape)))
            self._shape_of_tables = shape
        play_generations(
            *self._tables_in_use, self._buffers, self._compiled_rule, draws, play, start, stop
        )


def compiled_logits(agent: Agent, weights: Array, games: Array, last_actions: Array) -> Array:
    """Return the logits of one ``Equivariant`` agent, in single precision."""
    shape = games.shape[2], games.shape[3]
    layout = lay_out(Blueprint((agent,), shape, memory=last_actions.shape[1]))
    padded_weights = aligned_zeros(layout.n_weights)
    padded_weights[layout.places] = weights
    (tables,) = _tables(layout.agents, layout.cell_layers, shape, n_roles=1)
    logits = np.empty((len(games), shape[0]), dtype=np.float32)
    games = np.require(games, requirements=["C", "W"])  # other arrays would compile again
    last_actions = np.require(last_actions, requirements=["C", "W"])
    predict_logits(padded_weights, layout.cell_layers, games, last_actions, tables, logits)
    return logits


def _tables(agents: Array, cell_layers: Array, shape: Shape, n_roles: int) -> Array:
    """Allocate a table for the inputs, two for each layer, and one for the errors."""
    if not cell_layers.size:
        return aligned_zeros(n_roles, 0, 0)
    equivariant = agents[agents["is_equivariant"] == 1]
    depth = (equivariant["last"] - equivariant["first"]).max()
    widest = max(cell_layers["n_inputs"].max(), cell_layers["width"].max())
    return aligned_zeros(n_roles, 2 * depth + 2, table_size(*shape, widest))
