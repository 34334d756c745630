"""The compiled passes through one of the paper's networks. ``_layout`` arranges their memory."""

from typing import Any

import numpy as np

from gamelearn._utils.compile import inline
from gamelearn._utils.typing import Array
from gamelearn.population._simd import (
    LANES,
    MAX_REGISTERS,
    Pointer,
    add_products,
    add_scaled,
    keep_rolled,
    lane_sum,
    lane_sums,
    load,
    shifted,
    store,
    tanh,
    through_tanh,
    zeros,
)
from gamelearn.population._strip_kernel import (
    BOTH,
    PROPAGATE,
    UPDATE,
    WORK_PER_INPUT,
    call_backward,
    call_forward,
)

#: The units in a full strip.
STRIP = LANES * MAX_REGISTERS

#: One line per layer. Offsets count floats, and widths are padded to whole registers.
#: Units lie in strips, of which all but the last are full. A few units that would waste most of a
#: register form a tail instead, with a row of weights per unit and then their biases. An output
#: layer is all tail.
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
        ("forward_first", np.uintp),  # addresses of the passes through its first and last strip
        ("backward_first", np.uintp),
        ("forward_last", np.uintp),
        ("backward_last", np.uintp),
    ]
)


@inline
def forward_layers(
    weights: Pointer,
    activations: Pointer,
    layers: Array,
    first: int,
    last: int,
    view: Pointer,
    logits: Pointer,
) -> None:
    """Write the logits of the network whose layers run from ``first`` to ``last``."""
    for i in range(0, layers[first].input_width, LANES):
        keep_rolled()
        store(load(zeros(1), view, i), activations, layers[first].inputs + i)
    for depth in range(first, last + 1):
        layer = layers[depth]
        inputs = shifted(activations, layer.inputs)
        outputs = logits if depth == last else shifted(activations, layer.outputs)
        for unit in range(layer.n_tail):
            outputs[layer.width + unit] = _tail_sum(weights, inputs, layer, unit)
        for start in range(0, layer.width, STRIP):
            code = layer.forward_last if start + STRIP >= layer.width else layer.forward_first
            rows = shifted(weights, layer.weights + start * (layer.n_inputs + 1))
            call_forward(code, (rows, inputs, layer.n_inputs, shifted(outputs, start)))
        if layer.n_tail > 0 and depth < last:
            store(tanh(load(zeros(1), outputs, layer.width)), outputs, layer.width)


@inline
def _tail_sum(weights: Pointer, inputs: Pointer, layer: Any, unit: int) -> float:
    row = shifted(weights, layer.tail + unit * layer.input_width)
    biases = shifted(weights, layer.tail + layer.n_tail * layer.input_width)
    total = zeros(1)
    for i in range(0, layer.input_width, LANES):
        keep_rolled()
        total = add_products(total, load(total, row, i), load(total, inputs, i))
    return lane_sum(total) + biases[unit]


@inline
def backward_layers(
    weights: Pointer,
    into: Pointer,
    activations: Pointer,
    work: Pointer,
    layers: Array,
    first: int,
    last: int,
    in_place: bool,
) -> None:
    """Carry the error back, and add the gradient to ``into``, which is ``weights`` if ``in_place``.

    A layer's activations are overwritten by their errors on the way.
    """
    for depth in range(last, first - 1, -1):
        layer = layers[depth]
        propagates = depth > first and layer.width > 0
        if propagates:
            _backward_strips(weights, activations, work, layer, BOTH if in_place else PROPAGATE)
            for i in range(layer.n_inputs, layer.input_width, 2):  # the padding has no error
                keep_rolled()
                store(zeros(1), work, i * WORK_PER_INPUT)
        if not (propagates and in_place):
            _backward_strips(into, activations, work, layer, UPDATE)
        _finish_layer(weights, into, activations, work, layer, has_sums=propagates)


@inline
def _backward_strips(
    weights: Pointer, activations: Pointer, work: Pointer, layer: Any, task: int
) -> None:
    inputs = shifted(activations, layer.inputs)
    for start in range(0, layer.width, STRIP):
        code = layer.backward_last if start + STRIP >= layer.width else layer.backward_first
        rows = shifted(weights, layer.weights + start * (layer.n_inputs + 1))
        errors = shifted(activations, layer.outputs + start)
        call_backward(code, (rows, inputs, layer.n_inputs, errors, work, task, start))


@inline
def _finish_layer(
    weights: Pointer, into: Pointer, activations: Pointer, work: Pointer, layer: Any, has_sums: bool
) -> None:
    """Update the tail, and write the inputs' errors from it and from the sums in ``work``."""
    nothing = zeros(1)
    tail = layer.tail
    n_tail = layer.n_tail
    width = layer.input_width
    inputs = shifted(activations, layer.inputs)
    errors = shifted(activations, layer.outputs + layer.width)
    for i in range(0, width, LANES):
        values = load(nothing, inputs, i)
        total = lane_sums(work, i * WORK_PER_INPUT) if has_sums else nothing
        for unit in range(n_tail):
            keep_rolled()
            at = tail + unit * width + i
            error = errors[unit]
            total = add_scaled(total, error, load(nothing, weights, at))
            store(add_scaled(load(nothing, into, at), error, values), into, at)
        store(through_tanh(total, values), inputs, i)
    for unit in range(n_tail):
        keep_rolled()
        into[tail + n_tail * width + unit] += errors[unit]
