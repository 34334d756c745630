"""Checks of the arguments that go with games."""

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array

MAX_PRECISION = 1e6  # times the payoff range
_ROUNDING = 1e-9  # by which a computed probability may be negative


def check_strategy(strategy: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """Validate probabilities, of this shape or one row of it, and return them in this shape."""
    array = np.asarray(strategy, dtype=np.float64)
    if array.shape not in (shape, shape[1:]):
        raise ValueError(f"{name} must have shape {shape} or {shape[1:]}; got {array.shape}.")
    if not ((array >= -_ROUNDING).all() and np.allclose(array.sum(axis=-1), 1)):
        raise ValueError(f"{name} must hold probabilities: none negative, and summing to 1.")
    return np.broadcast_to(array, shape)


def check_levels(levels: ArrayLike, name: str) -> Array:
    """Validate the precisions or the times at which a path is asked for."""
    array = np.asarray(levels, dtype=np.float64)
    if array.ndim > 1 or array.size == 0 or not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"{name} must be finite numbers from 0 up; got {levels!r}.")
    return array


def check_reach(reach: float) -> None:
    """Refuse a precision, times the payoff range, that no branch is followed to."""
    if reach > MAX_PRECISION:
        raise ValueError(
            f"precision times the payoff range is {reach:g}; the limit is {MAX_PRECISION:g}."
        )
