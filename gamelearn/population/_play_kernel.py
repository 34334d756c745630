"""The compiled loop for any agents, shapes, rounds and solver. It must match ``_pair_engine``.

The table of layers of a kind of agent that a population lacks is None, and numba then compiles no
code for that kind.
"""

from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._agent import NO_ACTION
from gamelearn.population._cell_kernel import (
    Grid,
    backward_cells,
    describe,
    forward_cells,
    make_grid,
)
from gamelearn.population._engine import Draws, Play
from gamelearn.population._layer_kernel import backward_layers, forward_layers
from gamelearn.population._seat_kernel import LOWEST_LOGIT, write_errors, write_target, write_view
from gamelearn.population._seats import opposite
from gamelearn.population._simd import ONE, ZERO, Pointer, address_of, keep_rolled, shifted
from gamelearn.population._society import NOBODY
from gamelearn.population._solver_kernel import PLAIN, take_step

#: One line per agent. A perceptron of a shape that is not square has two networks in a row.
AGENT = np.dtype(
    [
        ("start", np.int64),  # among the padded weights
        ("end", np.int64),
        ("is_equivariant", np.int64),
        ("first", np.int64),  # in the table of its kind's layers
        ("last", np.int64),
    ]
)


class Buffers(NamedTuple):
    """What the loop writes to."""

    weights: Array
    vectors: Array  # the solver's
    scalars: Array
    gradient: Array  # of one agent
    activations: Array  # of all perceptrons
    work: Array  # the errors of the inputs of a perceptron's layer, before they are summed
    views: Array  # (2, n_inputs): a perceptron's inputs in each role
    tables: Array  # (2, n_tables, size): an Equivariant agent's, in each role
    errors: Array  # of the logits
    last_actions: Array  # (2, memory, 2)


class Rule(NamedTuple):
    """A ``LearningRule`` in numbers."""

    solver: int
    settings: Array
    learning_rate: float
    exact_gradient: bool


class _Pointers(NamedTuple):
    """Some of the buffers, without the reference counting that arrays cost in each call."""

    weights: Pointer
    activations: Pointer
    work: Pointer
    errors: Pointer
    views: Pointer
    view_size: int
    tables: Pointer
    table_size: int
    n_tables: int


@kernel
def play_generations(
    agents: Array,
    layers: Array | None,
    cell_layers: Array | None,
    buffers: Buffers,
    rule: Rule,
    draws: Draws,
    play: Play,
    start: int,
    stop: int,
) -> None:
    """Play the generations from ``start`` to ``stop``, and update the weights in place."""
    games, shapes, seating, uniforms = draws
    _, n_rounds, n_seats, most_actions = play.proba.shape
    actions = play.actions
    last_actions = buffers.last_actions
    has_memory = last_actions.shape[1] > 0
    pointers = _pointers(buffers)
    gradient = address_of(buffers.gradient)
    in_place = rule.solver == PLAIN
    factor = np.float32(-rule.learning_rate) if in_place else ONE

    for t in range(start, stop):
        grids = make_grid(shapes[t, 0], shapes[t, 1]), make_grid(shapes[t, 1], shapes[t, 0])
        for row_seat in range(0, n_seats, 2):
            if seating[t, row_seat] == NOBODY:
                break
            last_actions.fill(NO_ACTION)
            for turn in range(n_rounds):
                turn_start = (t * n_rounds + turn) * n_seats * most_actions
                turn_proba = shifted(address_of(play.proba), turn_start)
                for role in range(2):
                    seat = row_seat + role
                    grid = grids[role]
                    proba = shifted(turn_proba, seat * most_actions)
                    # Without a memory, all pairs and rounds have the same view.
                    if has_memory or (row_seat == 0 and turn == 0):
                        _look(
                            layers, cell_layers, pointers, games, t, role, grid, last_actions[role]
                        )
                    _think(
                        layers, cell_layers, pointers, agents[seating[t, seat]], role, grid, proba
                    )
                    actions[t, turn, seat] = _choose(proba, grid.n_rows, uniforms[t, turn, seat])
                for role in range(2):
                    seat = row_seat + role
                    grid = grids[role]
                    proba = shifted(turn_proba, seat * most_actions)
                    action, other_action = actions[t, turn, seat], actions[t, turn, opposite(seat)]
                    errors = pointers.errors  # it holds the target first
                    write_target(games, t, role, grid.n_rows, other_action, errors)
                    write_errors(proba, errors, grid.n_rows, rule.exact_gradient, factor, errors)
                    place = seating[t, seat]
                    agent = agents[place]
                    # Offsets count from the first agent, but the gradient holds this one alone.
                    into = pointers.weights if in_place else shifted(gradient, -agent.start)
                    _add_gradient(layers, cell_layers, pointers, agent, role, grid, into, in_place)
                    if not in_place:
                        take_step(
                            rule.solver,
                            rule.settings,
                            rule.learning_rate,
                            pointers.weights,
                            gradient,
                            buffers.vectors,
                            agent.start,
                            agent.end - agent.start,
                            buffers.scalars[place],
                        )
                    if has_memory:
                        _remember(last_actions[role], action, other_action)


@inline
def _pointers(buffers: Buffers) -> _Pointers:
    return _Pointers(
        weights=address_of(buffers.weights),
        activations=address_of(buffers.activations),
        work=address_of(buffers.work),
        errors=address_of(buffers.errors),
        views=address_of(buffers.views),
        view_size=buffers.views.shape[1],
        tables=address_of(buffers.tables),
        table_size=buffers.tables.shape[2],
        n_tables=buffers.tables.shape[1],
    )


@inline
def _tables(pointers: _Pointers, role: int) -> tuple[Pointer, Pointer]:
    """Return a role's table of inputs, and the tables of its layers."""
    inputs = shifted(pointers.tables, role * pointers.n_tables * pointers.table_size)
    return inputs, shifted(inputs, pointers.table_size)


@inline
def _network(agent: Any, layers: Array, n_actions: int) -> tuple[int, int]:
    """Return the first and last layer of the network for a role with this many actions."""
    n_row_actions = layers[agent.last].n_tail  # an output layer is all tail
    if n_actions == n_row_actions:
        return agent.first, agent.last
    n_layers = agent.last + 1 - agent.first
    return agent.first + n_layers, agent.last + n_layers


@inline
def _look(
    layers: Array | None,
    cell_layers: Array | None,
    pointers: _Pointers,
    games: Array,
    t: int,
    role: int,
    grid: Grid,
    last_actions: Array,
) -> None:
    """Write a role's inputs, for each kind of agent."""
    if cell_layers is not None:
        inputs, _ = _tables(pointers, role)
        describe(games, t, role, grid, last_actions, inputs)
    if layers is not None:
        _flatten(
            games, t, role, grid, last_actions, shifted(pointers.views, role * pointers.view_size)
        )


@inline
def _flatten(
    games: Array, t: int, role: int, grid: Grid, last_actions: Array, view: Pointer
) -> None:
    write_view(games, t, role, grid.n_rows, grid.n_cols, view)
    index = 2 * grid.n_rows * grid.n_cols
    for lag in range(len(last_actions)):
        for player, n_actions in enumerate((grid.n_rows, grid.n_cols)):
            for action in range(n_actions):
                keep_rolled()
                view[index] = ONE if last_actions[lag, player] == action else ZERO
                index += 1


@inline
def _think(
    layers: Array | None,
    cell_layers: Array | None,
    pointers: _Pointers,
    agent: Any,
    role: int,
    grid: Grid,
    logits: Pointer,
) -> None:
    if cell_layers is not None and agent.is_equivariant:
        inputs, tables = _tables(pointers, role)
        first, last = agent.first, agent.last
        forward_cells(
            pointers.weights,
            cell_layers,
            first,
            last,
            grid,
            inputs,
            tables,
            pointers.table_size,
            logits,
        )
    if layers is not None and not agent.is_equivariant:
        first, last = _network(agent, layers, grid.n_rows)
        view = shifted(pointers.views, role * pointers.view_size)
        forward_layers(pointers.weights, pointers.activations, layers, first, last, view, logits)


@inline
def _add_gradient(
    layers: Array | None,
    cell_layers: Array | None,
    pointers: _Pointers,
    agent: Any,
    role: int,
    grid: Grid,
    into: Pointer,
    in_place: bool,
) -> None:
    if cell_layers is not None and agent.is_equivariant:
        inputs, tables = _tables(pointers, role)
        first, last = agent.first, agent.last
        backward_cells(
            pointers.weights,
            into,
            cell_layers,
            first,
            last,
            grid,
            inputs,
            tables,
            pointers.table_size,
            pointers.errors,
        )
    if layers is not None and not agent.is_equivariant:
        first, last = _network(agent, layers, grid.n_rows)
        for i in range(grid.n_rows):
            keep_rolled()
            pointers.activations[layers[last].outputs + i] = pointers.errors[i]
        backward_layers(
            pointers.weights,
            into,
            pointers.activations,
            pointers.work,
            layers,
            first,
            last,
            in_place,
        )


@inline
def _choose(values: Pointer, n_actions: int, uniform: float) -> int:
    """Turn logits into probabilities, in place, and draw an action."""
    top = values[0]
    for i in range(n_actions):
        keep_rolled()
        top = max(top, values[i])
    total = ZERO
    for i in range(n_actions):
        keep_rolled()
        values[i] = np.exp(max(values[i] - top, LOWEST_LOGIT))
        total += values[i]
    action = 0
    cumulative = ZERO
    for i in range(n_actions):
        keep_rolled()
        values[i] /= total
        cumulative += values[i]
        if cumulative <= uniform:
            action += 1
    return min(action, n_actions - 1)


@inline
def _remember(last_actions: Array, action: int, other_action: int) -> None:
    for lag in range(len(last_actions) - 1, 0, -1):
        for player in range(2):
            last_actions[lag, player] = last_actions[lag - 1, player]
    last_actions[0, 0] = action
    last_actions[0, 1] = other_action
