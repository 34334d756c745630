"""The compiled passes through one of the paper's networks. ``_layout`` arranges their memory.

``w`` points to the weights, and ``a`` to the activations.
"""

from typing import Any

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._simd import (
    LANES,
    MAX_REGISTERS,
    Pointer,
    Strip,
    add_folded,
    add_products,
    add_scaled,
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


@inline
def forward_layers(
    w: Pointer, a: Pointer, layers: Array, first: int, last: int, inputs: Pointer, logits: Pointer
) -> None:
    """Write the logits of the network whose layers run from ``first`` to ``last``."""
    for i in range(0, layers[first].input_width, LANES):
        keep_rolled()
        store(load(zeros(1), inputs, i), a, layers[first].inputs + i)
    for depth in range(first, last):
        _forward_layer(w, a, layers[depth])
    for action in range(layers[last].n_tail):
        logits[action] = _tail_sum(w, a, layers[last], action)


@inline
def backward_layers(
    w: Pointer,
    into: Pointer,
    a: Pointer,
    work: Pointer,
    layers: Array,
    first: int,
    last: int,
    in_place: bool,
) -> None:
    """Carry the error back, and add the gradient to ``into``, which is ``w`` if ``in_place``.

    A layer's activations are overwritten by their errors on the way.
    """
    for depth in range(last, first - 1, -1):
        layer, propagates = layers[depth], depth > first
        if layer.width:
            if not (in_place and propagates):
                _backward_strips(into, a, work, layer, _UPDATE)
            if propagates:
                _backward_strips(w, a, work, layer, _BOTH if in_place else _PROPAGATE)
        _finish_layer(w, into, a, work, layer, propagates and layer.width > 0)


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
