"""The compiled passes through one strip of a layer's units, where training spends its time.

A strip has a row of weights for each input, and then a row of biases. Its sums stay in registers,
so each width needs code of its own. That is compiled when a population first needs it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core.ccallback import CFunc

from gamelearn._utils.compile import inline
from gamelearn._utils.kernel_cache import give_cache, source_digest
from gamelearn.population._simd import (
    LANES,
    ONE,
    ZERO,
    Pointer,
    Strip,
    add,
    add_folded,
    add_products,
    add_scaled,
    caller,
    length,
    load,
    store,
    tanh,
    zeros,
)

#: What a backward pass does: step the weights, carry the error back to the inputs, or both.
UPDATE, PROPAGATE, BOTH = range(3)
#: The floats that each input takes in ``work``, where two share a register.
WORK_PER_INPUT = LANES // 2

_FLOATS = types.CPointer(types.float32)
_FORWARD = types.void(_FLOATS, _FLOATS, types.intp, _FLOATS)
_BACKWARD = types.void(_FLOATS, _FLOATS, types.intp, _FLOATS, _FLOATS, types.intp, types.intp)
call_forward = caller(_FORWARD)
call_backward = caller(_BACKWARD)


class Passes(NamedTuple):
    """The compiled functions of one width, which kernels call by their addresses."""

    forward: Any
    backward: Any


_SOURCES = source_digest(__name__)
_passes_by_width: dict[int, Passes] = {}


def passes_for(n_registers: int) -> Passes:
    """Return the passes through a strip of this many registers. They are kept for good."""
    if n_registers not in _passes_by_width:
        # If two threads get here at once, the first result stays.
        _passes_by_width.setdefault(n_registers, _compile_passes(n_registers))
    return _passes_by_width[n_registers]


def _compile_passes(n_registers: int) -> Passes:
    def forward(rows: Pointer, inputs: Pointer, n_inputs: int, outputs: Pointer) -> None:
        """Write the outputs of the strip's units."""
        nothing = zeros(n_registers)
        width = length(nothing)
        even = load(nothing, rows, n_inputs * width)  # the biases
        odd = nothing  # a second sum hides the latency of the first
        for i in range(0, n_inputs, 2):
            even = add_scaled(even, inputs[i], load(nothing, rows, i * width))
            odd = add_scaled(odd, inputs[i + 1], load(nothing, rows, (i + 1) * width))
        store(tanh(add(even, odd)), outputs, 0)

    def backward(
        rows: Pointer,
        inputs: Pointer,
        n_inputs: int,
        errors: Pointer,
        work: Pointer,
        task: int,
        first_unit: int,
    ) -> None:
        """Do a task with the units' errors. The inputs' errors gather in ``work``."""
        error = load(zeros(n_registers), errors, 0)
        width = length(error)
        if task == UPDATE:
            for i in range(n_inputs):
                store(add_scaled(load(error, rows, i * width), inputs[i], error), rows, i * width)
        elif task == BOTH and first_unit == 0:  # the usual case, compiled with its constants
            _through_rows(rows, inputs, n_inputs, error, work, gain=ONE, adds=False)
        else:
            gain = ONE if task == BOTH else ZERO
            _through_rows(rows, inputs, n_inputs, error, work, gain=gain, adds=first_unit > 0)
        if task != PROPAGATE:
            biases = n_inputs * width
            store(add(load(error, rows, biases), error), rows, biases)

    return Passes(_compile_apart(forward, _FORWARD), _compile_apart(backward, _BACKWARD))


def _compile_apart(function: Callable[..., Any], signature: Any) -> CFunc:
    """Compile and cache a function that kernels call by its ``address``.

    A kernel compiles all that it calls by name once more, whether a run needs it or not. The
    address holds only while the caller keeps the result.
    """
    options = {"error_model": "numpy"}
    compiled = CFunc(function, (signature.args, signature.return_type), locals={}, options=options)
    give_cache(compiled, function, _SOURCES)
    compiled.compile()
    return compiled


@inline
def _through_rows(
    rows: Pointer,
    inputs: Pointer,
    n_inputs: int,
    error: Strip,
    work: Pointer,
    gain: float,
    adds: bool,
) -> None:
    """One pass over each row gathers its input's error, and steps the row by ``gain``.

    The rows go two at a time, which halves the stores to ``work``.
    """
    nothing = zeros(1)
    width = length(error)
    for i in range(0, n_inputs, 2):
        first = _through_row(rows, i * width, gain * inputs[i], error)
        second = _through_row(rows, (i + 1) * width, gain * inputs[i + 1], error)
        total = load(nothing, work, i * WORK_PER_INPUT) if adds else nothing
        store(add_folded(total, first, second), work, i * WORK_PER_INPUT)


@inline
def _through_row(rows: Pointer, start: int, factor: float, error: Strip) -> Strip:
    weights = load(error, rows, start)
    products = add_products(zeros(1), weights, error)
    store(add_scaled(weights, factor, error), rows, start)
    return products
