"""The compiled loop of the paper's population. ``_play_kernel`` has the loop of all others.

An agent learns from a game just before it plays its next one. That gives the same result as
learning at once, and its weights then come into the first-level cache once a generation.
"""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._engine import Draws, Play
from gamelearn.population._layer_kernel import STRIP, backward_layers, forward_layers
from gamelearn.population._seat_kernel import LOWEST_LOGIT, write_errors, write_target, write_view
from gamelearn.population._seats import opposite
from gamelearn.population._simd import (
    LANES,
    ONE,
    ZERO,
    Pointer,
    add,
    add_scaled,
    address_of,
    exp,
    keep_rolled,
    load,
    shifted,
    store,
    zeros,
)


class PaperBuffers(NamedTuple):
    """What the loop writes to."""

    weights: Array
    velocities: Array  # empty without momentum
    activations: Array
    work: Array
    views: Array  # (2, n_inputs): the inputs in each role
    targets: Array  # (2, n_actions, n_actions): in each role, after each action of the other
    odds: Array  # of each seat's actions; first its logits
    has_lesson: Array  # whether an agent has still to learn from its last game


@kernel
def train(
    laid_out_for: tuple[int, int],
    agents: Array,
    layers: Array,
    buffers: PaperBuffers,
    learning_rate: float,
    momentum: float,
    exact_gradient: bool,
    draws: Draws,
    play: Play,
) -> None:
    """Play one generation per game, recording the play and updating the weights in place.

    ``laid_out_for`` has the floats in a register and in a strip that the buffers assume.
    """
    if laid_out_for[0] != LANES or laid_out_for[1] != STRIP:
        raise RuntimeError(
            "The compiled kernel is for another memory layout. Delete gamelearn's __pycache__ "
            "folders, or the folder that NUMBA_CACHE_DIR names."
        )
    games, _, seating, uniforms = draws
    n_generations, _, n_seats, n_actions = play.proba.shape
    weights = address_of(buffers.weights)
    velocities = address_of(buffers.velocities)
    activations = address_of(buffers.activations)
    work = address_of(buffers.work)
    views = address_of(buffers.views)
    targets = address_of(buffers.targets)
    odds = address_of(buffers.odds)
    view_size = buffers.views.shape[1]
    has_lesson = buffers.has_lesson
    factor = np.float32(-learning_rate)

    for t in range(n_generations):
        for role in range(2):
            write_view(games, t, role, n_actions, n_actions, shifted(views, role * view_size))
            for other_action in range(n_actions):
                target = _target(targets, role, other_action, n_actions)
                write_target(games, t, role, n_actions, other_action, target)

        for seat in range(n_seats):
            place = seating[t, seat]
            first, last = agents[place].first, agents[place].last
            if has_lesson[place]:
                _learn(weights, velocities, activations, work, layers, first, last, momentum)
            has_lesson[place] = True
            role = seat % 2
            view = shifted(views, role * view_size)
            logits = shifted(odds, seat * n_actions)
            forward_layers(weights, activations, layers, first, last, view, logits)

        _exponentiate(odds, n_seats, n_actions)
        all_proba = shifted(address_of(play.proba), t * n_seats * n_actions)
        for seat in range(n_seats):
            start = seat * n_actions
            play.actions[t, 0, seat] = _choose(
                shifted(odds, start), n_actions, uniforms[t, 0, seat], shifted(all_proba, start)
            )

        for seat in range(n_seats):
            proba = shifted(all_proba, seat * n_actions)
            target = _target(targets, seat % 2, play.actions[t, 0, opposite(seat)], n_actions)
            output_layer = layers[agents[seating[t, seat]].last]
            errors = shifted(activations, output_layer.outputs)
            write_errors(proba, target, n_actions, exact_gradient, factor, errors)

    for place in range(len(agents)):
        if has_lesson[place]:
            first, last = agents[place].first, agents[place].last
            _learn(weights, velocities, activations, work, layers, first, last, momentum)


@inline
def _target(targets: Pointer, role: int, other_action: int, n_actions: int) -> Pointer:
    return shifted(targets, (role * n_actions + other_action) * n_actions)


@inline
def _exponentiate(odds: Pointer, n_seats: int, n_actions: int) -> None:
    """Turn each seat's logits into odds against its likeliest action."""
    for seat in range(n_seats):
        logits = shifted(odds, seat * n_actions)
        top = logits[0]
        for i in range(n_actions):
            keep_rolled()
            top = max(top, logits[i])
        for i in range(n_actions):
            keep_rolled()
            logits[i] = max(logits[i] - top, LOWEST_LOGIT)
    for start in range(0, n_seats * n_actions, LANES):
        keep_rolled()
        store(exp(load(zeros(1), odds, start)), odds, start)


@inline
def _choose(odds: Pointer, n_actions: int, uniform: float, proba: Pointer) -> int:
    """Record a seat's probabilities, and draw its action."""
    total = ZERO
    for i in range(n_actions):
        keep_rolled()
        total += odds[i]
    scale = ONE / total
    action = 0
    cumulative = ZERO
    for i in range(n_actions):
        keep_rolled()
        proba[i] = odds[i] * scale
        cumulative += proba[i]
        if cumulative <= uniform:
            action += 1
    return min(action, n_actions - 1)


@inline
def _learn(
    weights: Pointer,
    velocities: Pointer,
    activations: Pointer,
    work: Pointer,
    layers: Array,
    first: int,
    last: int,
    momentum: float,
) -> None:
    """The steps go straight into the weights, or with momentum into the velocities first."""
    in_place = momentum == 0
    into = weights if in_place else velocities
    backward_layers(weights, into, activations, work, layers, first, last, in_place)
    if not in_place:
        _coast(weights, velocities, layers[first].weights, layers[last].end, momentum)


@inline
def _coast(weights: Pointer, velocities: Pointer, start: int, end: int, momentum: float) -> None:
    """Add the velocities to the weights, and decay them for the next step."""
    nothing = zeros(1)
    for i in range(start, end, LANES):
        keep_rolled()
        velocity = load(nothing, velocities, i)
        store(add(load(nothing, weights, i), velocity), weights, i)
        store(add_scaled(nothing, momentum, velocity), velocities, i)
