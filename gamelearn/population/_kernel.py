"""The compiled training loop. ``_numba_engine`` lays out the memory that it works on.

An agent learns from a game just before it plays its next one. That gives the same result as
learning at once, and its weights then come into the first-level cache once a generation.
"""

from typing import Any, TypeAlias

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._simd import (
    LANES,
    MAX_REGISTERS,
    add_folded,
    add_products,
    add_scaled,
    address_of,
    exp,
    keep_rolled,
    lane_sum,
    lane_sums,
    length,
    load,
    store,
    tanh,
    through_tanh,
    zeros,
)

Pointer: TypeAlias = Any
Strip: TypeAlias = Any

#: One line per layer. Offsets count floats, and widths are padded to whole registers.
#: Units lie in strips, each with a row of weights per input and then a row of biases. A few
#: units that would waste most of a register form a tail instead, with a row of weights per unit
#: and then their biases. An output layer is all tail.
LAYER = np.dtype(
    [
        ("weights", np.int64),  # offsets among the weights
        ("tail", np.int64),
        ("end", np.int64),
        ("inputs", np.int64),  # offsets among the activations
        ("outputs", np.int64),  # an output layer keeps its error there, times minus the rate
        ("n_inputs", np.int64),  # padded to an even number
        ("input_width", np.int64),
        ("width", np.int64),  # of all strips
        ("n_tail", np.int64),
    ]
)

STRIP, _HALF = LANES * MAX_REGISTERS, LANES // 2
_UPDATE, _PROPAGATE, _BOTH = 0, 1, 2
_ZERO, _ONE = np.float32(0), np.float32(1)
_LOWEST_LOGIT = np.float32(-30)  # keeps products of probabilities clear of slow subnormals


@kernel
def train(
    vectors: tuple[int, int],
    weights: Array,
    velocity: Array,
    activations: Array,
    scratch: tuple[Array, Array, Array, Array],
    layers: Array,
    first_layer: Array,
    rule: tuple[float, float, bool],
    draws: tuple[Array, Array, Array],
    play: tuple[Array, Array],
) -> None:
    """Play one generation per game, recording the play and updating the weights in place.

    ``vectors`` are the floats in a register and in a strip that the memory was laid out for.
    """
    if vectors != (LANES, STRIP):
        raise RuntimeError(
            "The compiled kernel is for another memory layout. Delete gamelearn's __pycache__ "
            "folders, or the folder that NUMBA_CACHE_DIR names."
        )
    learning_rate, momentum, exact = np.float32(rule[0]), np.float32(rule[1]), rule[2]
    games, seating, uniforms = draws
    proba, actions = play
    n_playing, n = proba.shape[1:]
    w, v, a, p = (
        address_of(weights),
        address_of(velocity),
        address_of(activations),
        address_of(proba),
    )
    work, views, targets = address_of(scratch[0]), address_of(scratch[1]), address_of(scratch[2])
    odds = address_of(scratch[3])
    one, input_width = zeros(1), layers[0].input_width
    has_played = np.zeros(len(first_layer) - 1, dtype=np.bool_)

    for t in range(len(games)):
        _read_game(games, t, views, input_width, targets)

        for seat in range(n_playing):
            agent = seating[t, seat]
            first, last = first_layer[agent], first_layer[agent + 1] - 1
            if has_played[agent]:
                _learn(w, v, a, work, layers, first, last, momentum)
            has_played[agent] = True
            for i in range(0, input_width, LANES):
                keep_rolled()
                store(load(one, views, (seat & 1) * input_width + i), a, layers[first].inputs + i)
            for depth in range(first, last):
                _forward_layer(w, a, layers[depth])
            for action in range(n):
                odds[seat * n + action] = _tail_sum(w, a, layers[last], action)

        _exponentiate(odds, n_playing, n)
        for seat in range(n_playing):
            at = (t * n_playing + seat) * n
            actions[t, seat] = _choose(odds, seat * n, p, at, n, uniforms[t, seat])
        for seat in range(n_playing):
            error = layers[first_layer[seating[t, seat] + 1] - 1].outputs
            own, target = (t * n_playing + seat) * n, ((seat & 1) * n + actions[t, seat ^ 1]) * n
            mean = _ZERO
            for i in range(n):
                keep_rolled()
                mean += (p[own + i] - targets[target + i]) * p[own + i]
            for i in range(n):
                keep_rolled()
                miss = p[own + i] - targets[target + i]
                slope = miss - mean if exact else miss * (_ONE - p[own + i])
                a[error + i] = -learning_rate * p[own + i] * slope

    for agent in np.flatnonzero(has_played):
        _learn(w, v, a, work, layers, first_layer[agent], first_layer[agent + 1] - 1, momentum)


@inline
def _read_game(games: Array, t: int, views: Pointer, width: int, targets: Pointer) -> None:
    """Write each role's inputs, and its target after each action of the other player."""
    n = games.shape[2]
    for i in range(n):
        for j in range(n):
            views[i * n + j] = views[width + (n + j) * n + i] = games[t, 0, i, j]
            views[(n + i) * n + j] = views[width + j * n + i] = games[t, 1, i, j]
    for role in range(2):
        for other in range(n):
            best, count, at = -np.inf, _ZERO, (role * n + other) * n
            for i in range(n):
                best = max(best, games[t, 1, other, i] if role else games[t, 0, i, other])
            for i in range(n):
                targets[at + i] = best == (games[t, 1, other, i] if role else games[t, 0, i, other])
                count += targets[at + i]
            if count > 1:
                for i in range(n):
                    targets[at + i] /= count


@inline
def _exponentiate(odds: Pointer, n_seats: int, n: int) -> None:
    """Turn each seat's logits into odds against its likeliest action."""
    for at in range(0, n_seats * n, n):
        top = odds[at]
        for i in range(at, at + n):
            keep_rolled()
            top = max(top, odds[i])
        for i in range(at, at + n):
            keep_rolled()
            odds[i] = max(odds[i] - top, _LOWEST_LOGIT)
    for at in range(0, n_seats * n, LANES):
        keep_rolled()
        store(exp(load(zeros(1), odds, at)), odds, at)


@inline
def _choose(odds: Pointer, start: int, p: Pointer, at: int, n: int, uniform: float) -> int:
    """Record a seat's probabilities, and draw its action."""
    total = _ZERO
    for i in range(n):
        keep_rolled()
        total += odds[start + i]
    action, below, scale = 0, _ZERO, _ONE / total
    for i in range(n):
        keep_rolled()
        p[at + i] = odds[start + i] * scale
        below += p[at + i]
        action += below <= uniform
    return min(action, n - 1)


@inline
def _tail_sum(w: Pointer, a: Pointer, layer: Any, unit: int) -> float:
    one, width, inputs = zeros(1), layer.input_width, layer.inputs
    row, total = layer.tail + unit * width, one
    for i in range(0, width, LANES):
        keep_rolled()
        total = add_products(total, load(one, w, row + i), load(one, a, inputs + i))
    return lane_sum(total) + w[layer.tail + layer.n_tail * width + unit]


@inline
def _first_row(layer: Any, start: int) -> int:
    return layer.weights + start * (layer.n_inputs + 1)


@inline
def _forward_layer(w: Pointer, a: Pointer, layer: Any) -> None:
    tail = layer.outputs + layer.width
    for unit in range(layer.n_tail):
        a[tail + unit] = _tail_sum(w, a, layer, unit)
    for start in range(0, layer.width, STRIP):
        _forward_any(min(layer.width - start, STRIP) // LANES, (w, a, layer, start))
    if layer.n_tail:
        store(tanh(load(zeros(1), a, tail)), a, tail)


@inline
def _forward_any(n_registers: int, arguments: Any) -> None:
    if n_registers >= 7:
        _forward_strip(zeros(7), *arguments)
    elif n_registers == 6:
        _forward_strip(zeros(6), *arguments)
    elif n_registers == 5:
        _forward_strip(zeros(5), *arguments)
    elif n_registers == 4:
        _forward_strip(zeros(4), *arguments)
    elif n_registers == 3:
        _forward_strip(zeros(3), *arguments)
    elif n_registers == 2:
        _forward_strip(zeros(2), *arguments)
    else:
        _forward_strip(zeros(1), *arguments)


@inline
def _forward_strip(like: Strip, w: Pointer, a: Pointer, layer: Any, start: int) -> None:
    row, width, inputs, n_inputs = (
        _first_row(layer, start),
        length(like),
        layer.inputs,
        layer.n_inputs,
    )
    even, odd = load(like, w, row + n_inputs * width), like  # two sums hide the latency
    for i in range(0, n_inputs, 2):
        even = add_scaled(even, a[inputs + i], load(like, w, row + i * width))
        odd = add_scaled(odd, a[inputs + i + 1], load(like, w, row + (i + 1) * width))
    store(tanh(add_scaled(even, _ONE, odd)), a, layer.outputs + start)


@inline
def _learn(
    w: Pointer,
    v: Pointer,
    a: Pointer,
    work: Pointer,
    layers: Array,
    first: int,
    last: int,
    momentum: float,
) -> None:
    """Carry the error back. A layer's activations are overwritten by their errors on the way.

    The steps go straight into the weights, or with momentum into the velocities first.
    """
    for depth in range(last, first - 1, -1):
        layer, propagates = layers[depth], depth > first
        if layer.width:
            if momentum or not propagates:
                _backward_strips(v if momentum else w, a, work, layer, _UPDATE)
            if propagates:
                _backward_strips(w, a, work, layer, _PROPAGATE if momentum else _BOTH)
        _finish_layer(w, v if momentum else w, a, work, layer, propagates and layer.width > 0)
    if momentum:
        _coast(w, v, layers[first].weights, layers[last].end, momentum)


@inline
def _finish_layer(
    w: Pointer, into: Pointer, a: Pointer, work: Pointer, layer: Any, has_sums: bool
) -> None:
    """Update the tail, and write the inputs' errors from it and from the sums in ``work``."""
    one, width, tail, n_tail = zeros(1), layer.input_width, layer.tail, layer.n_tail
    inputs, errors = layer.inputs, layer.outputs + layer.width
    for i in range(0, width, LANES):
        values, total = load(one, a, inputs + i), lane_sums(work, i * _HALF) if has_sums else one
        for unit in range(n_tail):
            keep_rolled()
            at, error = tail + unit * width + i, a[errors + unit]
            total = add_scaled(total, error, load(one, w, at))
            store(add_scaled(load(one, into, at), error, values), into, at)
        store(through_tanh(total, values), a, inputs + i)
    for unit in range(n_tail):
        keep_rolled()
        into[tail + n_tail * width + unit] += a[errors + unit]


@kernel
def _backward_strips(w: Pointer, a: Pointer, work: Pointer, layer: Any, task: int) -> None:
    for start in range(0, layer.width, STRIP):
        _backward_any(min(layer.width - start, STRIP) // LANES, (w, a, work, layer, start, task))
    for i in range(layer.n_inputs, layer.input_width, 2):
        keep_rolled()
        store(zeros(1), work, i * _HALF)


@inline
def _backward_any(n_registers: int, arguments: Any) -> None:
    if n_registers >= 7:
        _backward_strip(zeros(7), *arguments)
    elif n_registers == 6:
        _backward_strip(zeros(6), *arguments)
    elif n_registers == 5:
        _backward_strip(zeros(5), *arguments)
    elif n_registers == 4:
        _backward_strip(zeros(4), *arguments)
    elif n_registers == 3:
        _backward_strip(zeros(3), *arguments)
    elif n_registers == 2:
        _backward_strip(zeros(2), *arguments)
    else:
        _backward_strip(zeros(1), *arguments)


@inline
def _backward_strip(
    like: Strip, w: Pointer, a: Pointer, work: Pointer, layer: Any, start: int, task: int
) -> None:
    """One pass over each row gathers its input's error, in ``work``, and updates the row."""
    row, width, inputs, n_inputs = (
        _first_row(layer, start),
        length(like),
        layer.inputs,
        layer.n_inputs,
    )
    error = load(like, a, layer.outputs + start)
    if task == _UPDATE:
        for i in range(n_inputs):
            at = row + i * width
            store(add_scaled(load(like, w, at), a[inputs + i], error), w, at)
    elif task == _BOTH and start == 0:  # the usual case, compiled with its constants
        _through_rows(w, a, work, row, inputs, n_inputs, error, _ONE, False)
    else:
        gain = _ONE if task == _BOTH else _ZERO
        _through_rows(w, a, work, row, inputs, n_inputs, error, gain, start > 0)
    if task != _PROPAGATE:
        biases = row + n_inputs * width
        store(add_scaled(load(like, w, biases), _ONE, error), w, biases)


@inline
def _through_rows(
    w: Pointer,
    a: Pointer,
    work: Pointer,
    row: int,
    inputs: int,
    n_inputs: int,
    error: Strip,
    gain: float,
    adds: bool,
) -> None:
    """Take the rows two at a time, which halves the stores to ``work``."""
    one, width = zeros(1), length(error)
    for i in range(0, n_inputs, 2):
        first = _through_row(w, row + i * width, gain * a[inputs + i], error)
        second = _through_row(w, row + (i + 1) * width, gain * a[inputs + i + 1], error)
        total = load(one, work, i * _HALF) if adds else one
        store(add_folded(total, first, second), work, i * _HALF)


@inline
def _through_row(w: Pointer, at: int, factor: float, error: Strip) -> Strip:
    weights = load(error, w, at)
    total = add_products(zeros(1), weights, error)
    store(add_scaled(weights, factor, error), w, at)
    return total


@kernel
def _coast(w: Pointer, v: Pointer, start: int, end: int, momentum: float) -> None:
    """Add the velocities to the weights, and decay them for the next step."""
    one = zeros(1)
    for i in range(start, end, LANES):
        speed = load(one, v, i)
        store(add_scaled(load(one, w, i), _ONE, speed), w, i)
        store(add_scaled(one, momentum, speed), v, i)
