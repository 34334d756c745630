"""Telling the rounding of floats from real differences between payoffs.

Functions here take ``values`` with a line for each player's matrix. ``docs/theory.rst`` states
the rules for users.
"""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.compile import helper, kernel
from gamelearn._utils.typing import Array


class FloatType(NamedTuple):
    """How far the payoffs of one float type can be trusted."""

    dtype: type[np.floating]
    rounding: float  # what a short calculation may lose, as a share of the largest payoff
    last_bits: float  # what it may lose in the last few operations alone
    digits: int  # a decimal of at most so many digits was typed, and not calculated
    max_whole: float  # so was a whole number below this


# A double's allowance also covers the 15 digits that R and Excel print.
DOUBLE = FloatType(
    np.float64, rounding=64 * 2.0**-52, last_bits=3 * 2.0**-52, digits=12, max_whole=2.0**53
)
_SINGLE = FloatType(
    np.float32, rounding=8 * 2.0**-23, last_bits=3 * 2.0**-23, digits=5, max_whole=2.0**24
)
_HALF = FloatType(
    np.float16, rounding=2 * 2.0**-10, last_bits=2.0**-10, digits=2, max_whole=2.0**11
)
_NARROW_BY_BYTES = {4: _SINGLE, 2: _HALF}

_NEGLIGIBLE = 1e-3  # as a share of the payoff range
_SURELY_REAL = 0.01  # beside one huge penalty, payoffs of this size are no residue of rounding
_RESIDUE_BITS = 12  # a difference of nearly equal floats has fewer
_MAX_EXACT_POWER = 22  # of ten that a double holds
_MAX_STEPS = 1_000_000  # of a grid, from the lowest payoff to the highest
_MAX_PARTS = 32  # steps in the smallest gap between two payoffs
_CLEAR_STEP = 20  # tolerances in a step; on a finer grid, any payoffs would fit
_VALUES_PER_PASS = 100_000  # these stay in the processor's cache
_FEW_VALUES = 500  # numpy finds their grids in under a millisecond; compiling takes a second


def settle(payoffs: Array) -> Array:
    """Return finite floats as doubles, in which payoffs that differ only by rounding are equal.

    The last two axes hold one player's matrix. Doubles that need no change are not copied.
    """
    kind = _NARROW_BY_BYTES.get(payoffs.dtype.itemsize, DOUBLE)
    doubles = payoffs.astype(np.float64, copy=False)
    values = doubles.reshape(-1, payoffs.shape[-2] * payoffs.shape[-1])
    settled = values
    per_pass = max(1, _VALUES_PER_PASS // values.shape[1])
    for start in range(0, len(values), per_pass):
        given = values[start : start + per_pass]
        tied = _with_ties(given, kind)
        if kind is not DOUBLE:
            tied = _widened(tied, kind)
        if tied is not given:
            if settled is values:
                settled = values.copy()
            settled[start : start + per_pass] = tied
    return doubles if settled is values else settled.reshape(payoffs.shape)


def tolerances(values: Array, kind: FloatType = DOUBLE) -> Array:
    """Return how far rounding may have moved each matrix's payoffs, with shape (n_matrices, 1).

    Where payoffs hardly vary, small differences are all there is, and only the last bits count.
    """
    scale = ordinary_size(values, kind)
    with np.errstate(over="ignore"):
        negligible = _NEGLIGIBLE * np.ptp(values, axis=1, keepdims=True)
    return np.clip(negligible, kind.last_bits * scale, kind.rounding * scale)


def ordinary_size(values: Array, kind: FloatType = DOUBLE) -> Array:
    """Return each largest payoff, passing over one that dwarfs all others, such as -1e18."""
    sizes = np.abs(values)
    scale = sizes.max(axis=1, keepdims=True)
    while True:
        is_smaller = sizes < scale * (1 - kind.rounding)
        rest = sizes.max(axis=1, keepdims=True, where=is_smaller, initial=0)
        is_real = rest > np.minimum(kind.rounding * scale, _SURELY_REAL)
        is_penalty = is_real & (rest < np.sqrt(kind.rounding) * scale)
        if not is_penalty.any():
            return scale
        scale = np.where(is_penalty, rest, scale)


def is_typed(value: float, kind: FloatType = DOUBLE) -> bool:
    """Say whether a float is a whole number or a short decimal."""
    if value.is_integer() and abs(value) < kind.max_whole:
        return True
    return float(kind.dtype(f"{value:.{kind.digits}g}")) == value


def decimal_steps(values: Array, kind: FloatType = DOUBLE) -> tuple[Array, Array, Array]:
    """Write short decimals as ``steps / power``. Return both, and the matrices that allow it."""
    largest = np.abs(values).max(axis=1, keepdims=True)
    n_whole_digits = np.floor(np.log10(np.where(largest > 0, largest, 1))) + 1
    power = 10.0 ** np.clip(kind.digits - n_whole_digits, 0, _MAX_EXACT_POWER)
    steps = np.rint(values * power)
    is_exact = ((steps / power).astype(kind.dtype) == values) & (largest < kind.max_whole)
    return steps, power, is_exact.all(axis=1)


def grid_steps(values: Array, kind: FloatType = DOUBLE) -> tuple[Array, Array]:
    """Count the equal steps from the lowest payoff to each, in matrices that lie on such a grid.

    Return the counts, and which matrices those are. The others' counts are zero.
    """
    ordered = np.sort(values, axis=1)
    find_step = _grid_step if values.size <= _FEW_VALUES else _grid_step_kernel
    step = find_step(ordered, tolerances(values, kind).ravel())
    is_on_grid = step > 0
    steps = np.zeros(values.shape)
    above_lowest = values[is_on_grid] - ordered[is_on_grid, :1]
    steps[is_on_grid] = np.rint(above_lowest / step[is_on_grid, None])
    return steps, is_on_grid


def whole_steps(values: Array) -> tuple[Array, Array]:
    """Rescale doubles to small integers from 0 up, where they are decimals or lie on a grid.

    Return the integers, and the matrices for which that was possible.
    """
    steps, _, is_whole = decimal_steps(values)
    if not is_whole.all():
        steps[~is_whole], is_whole[~is_whole] = grid_steps(values[~is_whole])
    integers = steps.astype(np.int64)
    integers -= integers.min(axis=1, keepdims=True)
    divisor = np.gcd.reduce(integers, axis=1, keepdims=True).clip(min=1)
    return integers // divisor, is_whole


def _with_ties(values: Array, kind: FloatType) -> Array:
    """Merge payoffs that differ by rounding, except in a matrix that was typed throughout."""
    ordered = np.asfortranarray(np.sort(values, axis=1))  # numpy is slow along a short last axis
    largest = np.maximum(-ordered[:, :1], ordered[:, -1:])
    with np.errstate(over="ignore"):
        gaps = np.diff(ordered, axis=1)
    has_near_tie = ((gaps > 0) & (gaps <= kind.rounding * largest)).any(axis=1)
    computed = [
        matrix
        for matrix in np.flatnonzero(has_near_tie)
        if not all(is_typed(value, kind) for value in values[matrix].tolist())
    ]
    if not computed:
        return values
    merged = values.copy()
    merged[computed] = _merged(values[computed], kind)
    return merged


def _merged(values: Array, kind: FloatType) -> Array:
    """Give each cluster of close payoffs its value nearest zero. A long chain is no cluster."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    tolerance = np.maximum(tolerances(values, kind), kind.last_bits * np.abs(ordered))
    is_relative = _is_exponential(values, kind)
    tolerance[is_relative] = kind.rounding * np.abs(ordered[is_relative])
    with np.errstate(over="ignore"):
        opens_cluster = np.diff(ordered, axis=1, prepend=-np.inf) > tolerance
    closes_cluster = np.roll(opens_cluster, -1, axis=1)
    low, high = ordered[opens_cluster], ordered[closes_cluster]
    is_tight = high - low <= 2 * tolerance[opens_cluster]
    cluster = opens_cluster.cumsum().reshape(values.shape) - 1
    nearest_zero = np.clip(0, low, high)
    in_order = np.where(is_tight[cluster], nearest_zero[cluster], ordered)
    merged = np.empty_like(values)
    np.put_along_axis(merged, order, in_order, axis=1)
    return merged


def _is_exponential(values: Array, kind: FloatType) -> Array:
    """Mark the matrices whose tiny payoffs are real, as those of the utility ``-exp(-x)`` are.

    Their payoffs have one sign. What rounding leaves of a zero, in contrast, lies far below all
    real payoffs, and either has a true zero beside it or has only a few bits.
    """
    sizes = np.abs(values)
    tolerance = tolerances(values, kind)
    has_one_sign = (values >= 0).all(axis=1) | (values <= 0).all(axis=1)
    is_tiny = sizes <= tolerance
    is_nearly_tiny = ~is_tiny & (sizes < tolerance / kind.rounding**0.25)
    mantissas, _ = np.frexp(sizes)
    has_many_bits = np.ldexp(mantissas, _RESIDUE_BITS) % 1 != 0
    has_no_zero = sizes.all(axis=1)
    is_no_residue = (is_tiny & has_many_bits).any(axis=1) & has_no_zero
    return has_one_sign & (is_nearly_tiny.any(axis=1) | is_no_residue)


def _widened(values: Array, kind: FloatType) -> Array:
    """Restore narrow decimals and grids to a double's digits, so that their sums tie as well."""
    digits, power, is_decimal = decimal_steps(values, kind)
    widened = np.where(is_decimal[:, None], digits / power, values)

    steps, is_on_grid = grid_steps(values, kind)
    chosen = is_on_grid & ~is_decimal
    given = values[chosen]
    steps = steps[chosen]
    step = np.ptp(given, axis=1, keepdims=True) / steps.max(axis=1, keepdims=True)
    nearest_zero = np.abs(given).argmin(axis=1, keepdims=True)
    origin = np.take_along_axis(given, nearest_zero, axis=1)
    origin[np.abs(origin) <= tolerances(given, kind)] = 0
    widened[chosen] = origin + step * (steps - np.take_along_axis(steps, nearest_zero, axis=1))
    return widened


def _grid_step(ordered: Array, tolerance: Array) -> Array:
    """Return the widest step that each line of sorted payoffs fits, or 0.

    The steps to try cut the smallest gap into 1, 2, 3, ... parts. Axes are (matrix, try, payoff).
    """
    ordered = ordered[:, None, :]
    tolerance = tolerance[:, None, None]
    n_parts = np.arange(1, _MAX_PARTS + 1)[:, None]
    with np.errstate(all="ignore"):  # a span of zero or infinity gives NaN, which fits nothing
        heights = ordered - ordered[:, :, :1]
        span = heights[:, :, -1:]
        gaps = np.diff(ordered, axis=2)
        rough_step = gaps.min(axis=2, keepdims=True, where=gaps > 0, initial=np.inf) / n_parts
        is_clear = rough_step > np.maximum(_CLEAR_STEP * tolerance, span / _MAX_STEPS)
        # Counted gap by gap, since the rough step's error would add up over the whole span.
        step = span / np.rint(gaps / rough_step).sum(axis=2, keepdims=True)
        misses = np.abs(heights - step * np.rint(heights / step))
    fits = is_clear & (misses.max(axis=2, keepdims=True) <= tolerance)
    return step.max(axis=(1, 2), where=fits, initial=0)


@kernel
def _grid_step_kernel(ordered: Array, tolerance: Array) -> Array:
    """Do as :func:`_grid_step` does, but leave a try at the first payoff that misses the grid."""
    steps = np.zeros(len(ordered))
    for matrix in range(len(ordered)):
        payoffs = ordered[matrix]
        span = payoffs[-1] - payoffs[0]
        if not 0 < span < np.inf:
            continue
        smallest_gap = np.inf
        for i in range(1, len(payoffs)):
            if payoffs[i] > payoffs[i - 1]:
                smallest_gap = min(smallest_gap, payoffs[i] - payoffs[i - 1])
        for n_parts in range(1, _MAX_PARTS + 1):
            rough_step = smallest_gap / n_parts
            if rough_step <= max(_CLEAR_STEP * tolerance[matrix], span / _MAX_STEPS):
                break
            n_steps = 0.0
            for i in range(1, len(payoffs)):
                n_steps += np.rint((payoffs[i] - payoffs[i - 1]) / rough_step)
            if _fits(payoffs, span / n_steps, tolerance[matrix]):
                steps[matrix] = span / n_steps
                break
    return steps


@helper
def _fits(payoffs: Array, step: float, tolerance: float) -> bool:
    for payoff in payoffs:
        height = payoff - payoffs[0]
        if abs(height - step * np.rint(height / step)) > tolerance:
            return False
    return True
