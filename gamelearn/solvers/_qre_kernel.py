"""Steps along a branch of logit equilibria (Turocy 2005).

A point is the logs of both players' probabilities, then the precision. The branch is followed
by arc length, so it may turn back in precision. Its *orientation* is the sign of the Jacobian's
determinant, which only a bifurcation flips.

A *system* has a line for each entry of a point. It holds the Jacobian and two right-hand sides,
whose solutions are Newton's step and the tangent.
"""

import math
from typing import NamedTuple

import numpy as np

from gamelearn._utils.compile import helper
from gamelearn._utils.lazy_kernel import LazyKernel
from gamelearn._utils.typing import Array

#: Cosines between the headings at the ends of a step. A sharper bend than the first is refused,
#: and after one as gentle as the second the step doubles.
SHARPEST_BEND, GENTLE_BEND = 0.98, 0.997
#: The last two columns of a system.
NEWTON_STEP, TANGENT = -2, -1
#: What ``advance`` returns if it cannot follow a branch.
STUCK = -1
#: About 0.1 s, after which a kernel returns to Python.
WORK_PER_CALL = 30_000_000

_FIRST_STEP = 0.5
# These two are multiplied by one plus the precision.
_BIFURCATION_STEP = 1e-6
_SMALLEST_STEP = 1e-12
_LARGEST_CORRECTION = 0.01  # of a probability, from where a step lands back to the branch
_MAX_TRIES = 100_000
_MAX_NEWTON_STEPS = 8
_TOLERANCE = 1e-11
_TOLERANCE_GROWTH = 1e-3  # per unit of precision, which multiplies the rounding of the payoffs
_LARGEST_LOG = 709.0  # beyond this, exp overflows


class Progress(NamedTuple):
    """How far each game's branch has been followed. Each array has a line for each game."""

    point: Array
    heading: Array
    orientation: Array
    step: Array  # the length of the next try
    n_tries: Array
    n_reached: Array  # of the precisions that are asked for
    logs: Array  # (n_games, n_precisions, n_actions) the answers at those


def start_at(point: Array, n_games: int, n_precisions: int) -> Progress:
    """Return the progress of branches that all start at one point."""
    return Progress(
        point=np.tile(point, (n_games, 1)),
        heading=np.zeros((n_games, len(point))),
        orientation=np.zeros(n_games),
        step=np.full(n_games, _FIRST_STEP),
        n_tries=np.zeros(n_games, dtype=np.int64),
        n_reached=np.zeros(n_games, dtype=np.int64),
        logs=np.empty((n_games, n_precisions, len(point) - 1)),
    )


@helper
def work_of_correction(size: int) -> int:
    """Return roughly how many passes of inner loops bring a point of this size onto the branch."""
    return size**3 + 20 * size**2


@LazyKernel
def advance(
    payoffs: Array, n_rows: int, precisions: Array, progress: Progress, first: int, max_work: int
) -> int:
    """Step along the branches for a while. Return the game to go on with, or ``STUCK``."""
    size = progress.point.shape[1]
    system = np.empty((size, size + 2))
    aim = np.empty(size)
    trial = np.empty(size)
    tangent = np.empty(size)
    upward = np.empty(size)
    for i in range(size):
        upward[i] = 1.0 if i == size - 1 else 0.0
    work = 0
    for game in range(first, len(payoffs)):
        matrix = payoffs[game]
        levels = precisions[game]
        logs = progress.logs[game]
        point = progress.point[game]
        heading = progress.heading[game]
        if progress.n_tries[game] == 0:
            progress.orientation[game] = correct(matrix, n_rows, point, upward, heading, system)
        while progress.n_reached[game] < len(levels):
            if work > max_work:
                return game
            work += work_of_correction(size)
            progress.n_tries[game] += 1
            step = progress.step[game]
            scale = 1 + point[-1]
            if step < _SMALLEST_STEP * scale or progress.n_tries[game] > _MAX_TRIES:
                return STUCK

            for i in range(size):
                trial[i] = aim[i] = point[i] + step * heading[i]
            orientation = correct(matrix, n_rows, trial, heading, tangent, system)
            cosine = dot(heading, tangent)
            is_bent = orientation == 0 or cosine < SHARPEST_BEND
            is_rough = is_bent or are_far_apart(trial, aim, _LARGEST_CORRECTION)
            # A flip of orientation is a jump to another branch, unless it survives tiny steps.
            may_have_jumped = orientation != progress.orientation[game]
            # A turning point is approached slowly if the next precision may lie on its tip.
            has_turned = heading[-1] > 0 > tangent[-1]
            may_skip_level = has_turned and aim[-1] > levels[progress.n_reached[game]]
            is_tiny = step <= _BIFURCATION_STEP * scale
            if is_rough or ((may_have_jumped or may_skip_level) and not is_tiny):
                progress.step[game] /= 2
                continue

            # Solve at each precision that the step has passed.
            level = progress.n_reached[game]
            while level < len(levels) and levels[level] <= trial[-1]:
                _interpolate(point, trial, levels[level], aim)
                has_converged, _ = _newton(matrix, n_rows, aim, upward, system)
                if not has_converged:
                    break
                for i in range(size - 1):
                    logs[level, i] = aim[i]
                level += 1
            progress.n_reached[game] = level
            if level < len(levels) and levels[level] <= trial[-1]:  # one of them failed
                progress.step[game] /= 2
                continue

            for i in range(size):
                point[i] = trial[i]
                heading[i] = tangent[i]
            progress.orientation[game] = orientation
            progress.step[game] *= 2.0 if cosine > GENTLE_BEND else 1.1
    return len(payoffs)


@helper
def correct(
    payoffs: Array, n_rows: int, point: Array, normal: Array, tangent: Array, system: Array
) -> float:
    """Move ``point`` onto the branch at right angles to ``normal``, and fill ``tangent``.

    Return the orientation there, or 0 on failure.
    """
    has_converged, orientation = _newton(payoffs, n_rows, point, normal, system)
    if not has_converged:
        return 0.0
    for i in range(len(tangent)):
        tangent[i] = system[i, TANGENT]
    length = np.sqrt(dot(tangent, tangent))
    for i in range(len(tangent)):
        tangent[i] /= length
    return orientation


@helper
def _newton(
    payoffs: Array, n_rows: int, point: Array, normal: Array, system: Array
) -> tuple[bool, float]:
    """Move ``point`` by Newton's method. Return whether it converged, and the orientation."""
    for _ in range(_MAX_NEWTON_STEPS):
        is_on_branch = _linearise(payoffs, n_rows, point, normal, system)
        orientation = _eliminate(system)
        if is_on_branch:
            return True, orientation
        for i in range(len(point)):
            point[i] -= system[i, NEWTON_STEP]
    return False, 0.0


@helper
def _linearise(payoffs: Array, n_rows: int, point: Array, normal: Array, system: Array) -> bool:
    """Write the system at a point, and say whether all its residuals are within the tolerance."""
    n_actions = len(payoffs)
    precision = point[-1]
    proba = np.empty(n_actions)
    for i in range(n_actions):
        proba[i] = _exp(point[i])
    for i in range(n_actions + 1):
        for j in range(n_actions + 3):
            system[i, j] = 0.0

    is_on_branch = True
    for start, stop in ((0, n_rows), (n_rows, n_actions)):
        likeliest = start
        for i in range(start, stop):
            if point[i] > point[likeliest]:
                likeliest = i
        for i in range(start, stop):
            equation = system[i]
            if i == likeliest:  # the probabilities sum to 1
                total = 0.0
                for j in range(start, stop):
                    equation[j] = proba[j]
                    total += proba[j]
                residual = total - 1
                tolerance = _TOLERANCE
            else:  # the log-odds against the likeliest action are the precision times the lead
                lead = lost = 0.0
                for j in range(n_actions):
                    gain = (payoffs[i, j] - payoffs[likeliest, j]) * proba[j]
                    equation[j] = -precision * gain
                    lead, rounding = _two_sum(lead, gain)
                    lost += rounding
                # Where the large gains cancel, an action as rare as 1e-15 may decide the lead.
                lead += lost
                equation[i] += 1.0
                equation[likeliest] -= 1.0
                equation[n_actions] = -lead
                residual = point[i] - point[likeliest] - precision * lead
                tolerance = _TOLERANCE * (1 + _TOLERANCE_GROWTH * abs(precision))
            equation[NEWTON_STEP] = residual
            if not abs(residual) < tolerance:  # it may be NaN
                is_on_branch = False

    for j in range(n_actions + 1):
        system[n_actions, j] = normal[j]
    system[n_actions, TANGENT] = 1.0
    return is_on_branch


@helper
def _eliminate(system: Array) -> float:
    """Solve for the last two columns in place. Return the sign of the determinant, or 0."""
    size = len(system)
    sign = 1.0
    for k in range(size):
        best = k
        for i in range(k + 1, size):
            if abs(system[i, k]) > abs(system[best, k]):
                best = i
        pivot = system[best, k]
        if not abs(pivot) > 0:  # it may be NaN
            return 0.0
        if pivot < 0:
            sign = -sign
        if best != k:
            sign = -sign
        for j in range(k, size + 2):
            system[best, j], system[k, j] = system[k, j], system[best, j]
            system[k, j] /= pivot
        for i in range(size):
            factor = system[i, k]
            if i != k and factor != 0:
                for j in range(k, size + 2):
                    system[i, j] -= factor * system[k, j]
    return sign


@helper
def _interpolate(first: Array, second: Array, precision: float, between: Array) -> None:
    """Fill in the point at a precision on the line through two others."""
    share = (precision - first[-1]) / (second[-1] - first[-1])
    for i in range(len(between)):
        between[i] = first[i] + share * (second[i] - first[i])


@helper
def are_far_apart(first: Array, second: Array, limit: float) -> bool:
    """Say whether some probability differs by more than ``limit`` between two points."""
    for i in range(len(first) - 1):  # noqa: SIM110 (numba compiles no generator)
        if abs(_exp(first[i]) - _exp(second[i])) > limit:
            return True
    return False


@helper
def dot(first: Array, second: Array) -> float:
    """Multiply two vectors, in one order in plain and in compiled code."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@helper
def _two_sum(first: float, second: float) -> tuple[float, float]:
    """Return the rounded sum, and exactly what the rounding lost (Knuth's TwoSum)."""
    total = first + second
    second_as_added = total - first
    first_as_added = total - second_as_added
    return total, (first - first_as_added) + (second - second_as_added)


@helper
def _exp(log: float) -> float:
    """Overflow to infinity in plain Python too, where ``math.exp`` would raise."""
    return math.inf if log > _LARGEST_LOG else math.exp(log)
