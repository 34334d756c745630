"""The shape of a likelihood around its maximum."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._space import Space

Losses: TypeAlias = Callable[[Sequence[Array]], Array]  # at each of some points

_STEP = 1e-3  # of the finite differences, relative to the estimate
_LEAST_JUMP = 0.01  # in points of log-likelihood
_WIDE = 8  # steps, over which a smooth maximum falls 16 times as far as over two
_CLIFF = 3  # a fall that grows by less than this factor over those steps is a jump
_AGREEMENT = 0.05  # the most by which two Hessians of a smooth likelihood differ, relatively
_CLEAR = 100  # times the noise
_LEAST_SIZE = 0.1  # of the parameter's scale; a smaller estimate takes the step of this size
# The error of the finite differences, relative to all curvature and to the log-likelihood.
_TRUNCATION = 1e-7
_ROUNDING = 1e-13
_NO_CURVATURE = 1e-11  # stands in for 0, and gives a flat direction a huge variance


class Curvature(NamedTuple):
    """How closely a likelihood pins its parameters down."""

    status: Array  # of each parameter
    #: A column for each direction in which the estimates are free to move, of such a length that
    #: ``basis @ basis.T`` is their covariance if choices are independent.
    basis: Array
    slopes: Array  # of each term's log-probability along those directions


def measure_curvature(likelihood: Likelihood, values: Values) -> Curvature:
    """Differentiate a likelihood at its maximum, with parameters at a bound held there."""
    space = Space(likelihood)
    best = space.point_of(values)

    def losses(points: Sequence[Array]) -> Array:
        return -likelihood.totals([space.named(point) for point in points])

    steps = _free_steps(space, best)
    at_bound = ~steps.any(axis=0)
    is_smooth = np.array([not _jumps(losses, space, best, step) for step in steps], dtype=bool)
    steps = steps[is_smooth]
    at_jump = ~steps.any(axis=0)

    slopes = _term_slopes(likelihood, space, best, steps)
    fine = 4 * _hessian(losses, best, steps / 2)  # in units of whole steps
    coarse = _hessian(losses, best, steps)
    noise = max(_TRUNCATION * np.trace(coarse), _ROUNDING * abs(likelihood.total(values)))
    if _agree(fine, coarse, noise):
        information = coarse
    else:  # kinks, such as a floor makes, spoil second differences
        information = slopes.T @ (slopes * likelihood.term_weights[:, None])

    curvatures, axes = np.linalg.eigh(information)
    is_flat = curvatures <= noise
    mixes = axes / np.sqrt(np.where(is_flat, _NO_CURVATURE, curvatures))
    errors = np.linalg.norm(steps.T @ mixes, axis=1)
    # An interval wider than all that is plausible says nothing about the parameter.
    plausible = np.minimum((space.high - space.low) / 2, 2 * np.maximum(np.abs(best), space.scale))
    is_vague = ~(errors < plausible)
    status = np.select(
        [at_bound, at_jump, is_vague],
        ["at bound", "at a jump", "not identified"],
        "ok",
    )
    curved = mixes[:, ~is_flat]
    return Curvature(status.astype(object), steps.T @ curved, slopes @ curved)


def _term_slopes(likelihood: Likelihood, space: Space, best: Array, steps: Array) -> Array:
    """Return the central difference of each term, with a column for each step."""
    slopes = np.empty((len(likelihood.term_weights), len(steps)))
    terms = likelihood.each([space.named(best + sign * step) for step in steps for sign in (1, -1)])
    for place in range(len(steps)):
        above, below = next(terms), next(terms)
        slopes[:, place] = (above - below) / 2
    return slopes


def _hessian(losses: Losses, best: Array, steps: Array) -> Array:
    """Return the central second differences along some steps, with all points in one call."""
    rows, cols = np.triu_indices(len(steps))
    signs = (1, 1), (1, -1), (-1, 1), (-1, -1)
    corners = [best + a * steps[i] + b * steps[j] for i, j in zip(rows, cols) for a, b in signs]
    differences = losses(corners).reshape(-1, 4) @ np.prod(signs, axis=1) / 4
    hessian = np.empty((len(steps), len(steps)))
    hessian[rows, cols] = differences
    hessian[cols, rows] = differences
    return hessian


def _agree(fine: Array, coarse: Array, noise: float) -> bool:
    """Say whether two Hessians show the same shape, in every direction that is not flat."""
    curvatures, axes = np.linalg.eigh(coarse)
    is_curved = curvatures > _CLEAR * noise
    units = axes[:, is_curved] / np.sqrt(curvatures[is_curved])
    difference = np.abs(units.T @ (fine - coarse) @ units).max(initial=0)
    return difference < _AGREEMENT and curvatures.min(initial=0) > -_CLEAR * noise


def _free_steps(space: Space, best: Array) -> Array:
    """Return a small step, as a row, for each way in which the estimates can move."""
    sizes = _STEP * np.maximum(np.abs(best), _LEAST_SIZE * space.scale)
    is_free = (best - 2 * sizes >= space.low) & (best + 2 * sizes <= space.high)
    steps = np.diag(sizes)
    for is_member, shares in space.shares:
        is_full = best[is_member].sum() + 2 * sizes[is_member].max() > shares.total
        if is_full:  # the largest share makes room for the others
            largest = np.argmax(np.where(is_member, best, -1))
            steps[is_member, largest] = -sizes[is_member]
            is_free[largest] = False
    return steps[is_free]


def _jumps(losses: Losses, space: Space, best: Array, step: Array) -> bool:
    """Say whether the likelihood falls off a cliff, as it does where a best reply changes."""
    ends = [space.nearest(best + n_steps * step) for n_steps in (2, -2, _WIDE, -_WIDE)]
    at_best, *at_ends = losses([best, *ends])
    near, far = np.reshape(at_ends, (2, 2)).sum(axis=1) - 2 * at_best
    return bool(near > _LEAST_JUMP and far < _CLIFF * near)
