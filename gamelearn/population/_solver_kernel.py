"""The compiled solvers, which must match ``_solvers``.

Each adds its step to one agent's ``n`` padded weights, and clears the gradient for the next agent.
"""

from dataclasses import astuple

import numpy as np

from gamelearn._utils.compile import inline, inline_reordering, subroutine
from gamelearn._utils.typing import Array
from gamelearn.population._simd import Pointer, address_of, shifted
from gamelearn.population._solvers import (
    Adam,
    ConjugateGradient,
    Momentum,
    PlainSteps,
    Solver,
    VariableStep,
)

PLAIN, _MOMENTUM, _ADAM, _VARIABLE_STEP, _CONJUGATE_GRADIENT = range(5)
CODES: dict[type[Solver], int] = {
    PlainSteps: PLAIN,
    Momentum: _MOMENTUM,
    Adam: _ADAM,
    VariableStep: _VARIABLE_STEP,
    ConjugateGradient: _CONJUGATE_GRADIENT,
}
_TINY = np.float32(1e-30)  # added to what decays, so that it never becomes a slow subnormal


def settings_of(solver: Solver) -> Array:
    """Return a solver's parameters in the order of its fields."""
    return np.array(astuple(solver), dtype=np.float64)  # type: ignore[call-overload]


@subroutine
def take_step(
    code: int,
    settings: Array,
    rate: float,
    all_weights: Pointer,
    gradient: Pointer,
    vectors: Array,
    start: int,
    n: int,
    scalars: Array,
) -> None:
    """Step the agent whose weights begin at ``start``, by any solver but plain steps."""
    weights = shifted(all_weights, start)
    first = shifted(address_of(vectors), start)
    second = shifted(first, vectors.shape[1])
    if code == _MOMENTUM:
        _momentum(settings, rate, weights, gradient, first, n)
    elif code == _ADAM:
        _adam(settings, rate, weights, gradient, first, second, n, scalars)
    elif code == _VARIABLE_STEP:
        _variable_step(settings, rate, weights, gradient, first, n, scalars)
    else:
        _conjugate_gradient(settings, rate, weights, gradient, first, second, n)


@inline
def _momentum(
    settings: Array, rate: float, weights: Pointer, gradient: Pointer, carried: Pointer, n: int
) -> None:
    momentum = np.float32(settings[0])
    factor = np.float32(rate)
    for i in range(n):
        step = carried[i] - factor * gradient[i]
        weights[i] += step
        carried[i] = momentum * step
        gradient[i] = 0


@inline
def _adam(
    settings: Array,
    rate: float,
    weights: Pointer,
    gradient: Pointer,
    mean: Pointer,
    square: Pointer,
    n: int,
    scalars: Array,
) -> None:
    beta_1, beta_2, epsilon = settings[0], settings[1], settings[2]
    scalars[0] += 1
    n_steps = scalars[0]
    root = np.sqrt(1 - beta_2**n_steps)  # both corrections of bias move out of the loop
    factor = np.float32(rate * root / (1 - beta_1**n_steps))
    floor = np.float32(epsilon * root)
    mean_share = np.float32(1 - beta_1)
    square_share = np.float32(1 - beta_2)
    for i in range(n):
        slope = gradient[i]
        new_mean = mean[i] + mean_share * (slope - mean[i])
        new_square = square[i] + square_share * (slope * slope + _TINY - square[i])
        mean[i] = new_mean
        square[i] = new_square
        weights[i] -= factor * new_mean / (np.sqrt(new_square) + floor)
        gradient[i] = 0


@inline
def _variable_step(
    settings: Array,
    rate: float,
    weights: Pointer,
    gradient: Pointer,
    mean: Pointer,
    n: int,
    scalars: Array,
) -> None:
    adaptation, smoothing, max_factor = settings[0], settings[1], settings[2]
    limit = np.log(max_factor)
    square, product, mean_square, _ = _dots(gradient, mean, mean, n)
    lengths = np.sqrt(square * mean_square)
    cosine = product / lengths if lengths > 0 else 0.0
    log_factor = min(max(scalars[0] + adaptation * cosine, -limit), limit)
    scalars[0] = log_factor
    factor = np.float32(rate * np.exp(log_factor))
    share = np.float32(1 - smoothing)
    for i in range(n):
        slope = gradient[i]
        mean[i] += share * (slope - mean[i])
        weights[i] -= factor * slope
        gradient[i] = 0


@inline
def _conjugate_gradient(
    settings: Array,
    rate: float,
    weights: Pointer,
    gradient: Pointer,
    last_gradient: Pointer,
    direction: Pointer,
    n: int,
) -> None:
    square, product, last_square, uphill = _dots(gradient, last_gradient, direction, n)
    max_beta = settings[0]
    beta = 0.0
    if last_square > 0:
        beta = min(max((square - product) / last_square, 0.0), max_beta)
    if beta * uphill >= square:
        beta = 0.0
    factor = np.float32(rate)
    share = np.float32(beta)
    for i in range(n):
        slope = gradient[i]
        heading = share * direction[i] - slope
        direction[i] = heading
        last_gradient[i] = slope
        weights[i] += factor * heading
        gradient[i] = 0


@inline_reordering
def _dots(a: Pointer, b: Pointer, c: Pointer, n: int) -> tuple[float, float, float, float]:
    """Return ``a @ a``, ``a @ b``, ``b @ b`` and ``a @ c``."""
    a_a = a_b = b_b = a_c = np.float32(0)
    for i in range(n):
        a_a += a[i] * a[i]
        a_b += a[i] * b[i]
        b_b += b[i] * b[i]
        a_c += a[i] * c[i]
    return np.float64(a_a), np.float64(a_b), np.float64(b_b), np.float64(a_c)
