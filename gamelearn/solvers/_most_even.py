"""The most even of several correlated equilibria that are equally good."""

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.typing import Array

_DUST = 1e-11  # a chance that rounding left
_SLACK = 1e-13  # a hair's room in each constraint, which keeps the problem solvable
_LARGEST_GAIN = 1e-9  # that a deviation may be left with, in its usual unit
_SMALLEST_MOVE = 1e-7  # less than this is rounding
_STEPS_PER_LIMIT = 50


def most_even(proba: Array, gains: Array, is_tight: Array) -> Array:
    """Move to the chances of least norm, with tight gains kept at 0 and the others at most 0."""
    from scipy.linalg import null_space

    scaled = over_largest(gains, axis=1)
    directions = null_space(np.vstack([scaled[is_tight], np.ones(len(proba))]))
    nearest = proba - directions @ (directions.T @ proba)
    limits = np.vstack([scaled[~is_tight], -np.eye(len(proba))])
    allowed = (limits @ proba).clip(min=0) + _SLACK
    even = nearest + directions @ _shortest(limits @ directions, allowed - limits @ nearest)
    even[even < _DUST] = 0

    excess = np.where(is_tight, np.abs(gains @ even), gains @ even)
    is_sound = (excess <= _LARGEST_GAIN * (1 + np.abs(gains) @ even)).all()
    has_moved = np.abs(even - proba).max() > _SMALLEST_MOVE
    return even if is_sound and has_moved else proba


def _shortest(matrix: Array, limits: Array) -> Array:
    """Return the shortest ``x`` with ``matrix @ x <= limits``, by Lawson and Hanson's method."""
    from scipy.optimize import nnls

    system = -np.vstack([matrix.T, limits])
    target = np.r_[np.zeros(matrix.shape[1]), 1]
    weights, _ = nnls(system, target, maxiter=_STEPS_PER_LIMIT * len(limits))
    misses = system @ weights - target
    return -misses[:-1] / misses[-1]
