"""The walk along one branch of logit equilibria.

Points are as in ``_qre_kernel``. Lengths and angles take each entry relative to one plus its size,
so a bend is as easy to follow at a precision of a billion as at 1.
"""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.compile import helper
from gamelearn._utils.lazy_kernel import LazyKernel
from gamelearn._utils.typing import Array
from gamelearn.solvers._qre_kernel import (
    GENTLE_BEND,
    NEWTON_STEP,
    SHARPEST_BEND,
    are_far_apart,
    correct,
    dot,
)

FIRST_STEP = 0.1
_LONGEST_STEP = 0.4  # for any one entry, so that no unlikely action turns likely unseen
_SHORT_STEP = 1e-3  # places this close add nothing to a table
_TINY_STEP = 1e-6  # if even this is too long, a turning point or a bifurcation lies ahead
_LEAP = 3e-5  # across one, since Newton's method is unreliable close to a bifurcation
_LARGEST_MOVE = 0.02  # of a probability in one step, so that the places draw a smooth curve
_MAX_SHORT_TRIES = 300  # in a row; a turning point takes about 50

#: The places that a walk keeps in mind. It trusts the heading from before its last long step.
N_MARKS = 4
_HERE, _THERE, _TURN, _TRUSTED = range(N_MARKS)


class Places(NamedTuple):
    """Points of a branch, the way on from each, and the sign that a bifurcation flips."""

    point: Array  # (n_places, n_actions + 1)
    heading: Array
    orientation: Array
    is_turn: Array


@LazyKernel
def walk(
    payoffs: Array,
    n_rows: int,
    top: float,
    marks: Places,
    places: Places,
    step: float,
    n_short_tries: int,
    n_tries: int,
) -> tuple[int, float, int]:
    """Try some steps, and add to ``places``, of which the first is given.

    Return how many places there are, the next step, which is 0 at the end of the branch, and the
    number of tries since the last long step.
    """
    size = marks.point.shape[1]
    system = np.empty((size, size + 2))
    n_places = 1
    for _ in range(n_tries):
        n_short_tries += 1
        if n_short_tries > _MAX_SHORT_TRIES:
            return n_places, 0.0, 0
        is_leap = step < _TINY_STEP
        if is_leap:
            step = _LEAP
        heading = marks.heading[_TRUSTED if is_leap else _HERE]
        cosine = _step(payoffs, n_rows, marks, heading, step, system)
        if is_leap:
            if marks.orientation[_THERE] == 0:
                return n_places, 0.0, 0
            _copy(marks, _HERE, marks, _TURN)
            marks.is_turn[_TURN] = True  # it counts if the precision has turned
        elif not _is_plain_step(marks, cosine):
            step /= 2
            continue
        elif step > _LEAP:
            _copy(marks, _HERE, marks, _TRUSTED)

        precision = marks.point[_THERE, -1]
        if precision < 0:
            return n_places, 0.0, 0
        if step > _SHORT_STEP:
            n_short_tries = 0
            n_places = _keep(marks, places, n_places)
            if precision >= top and _is_rising(marks, _THERE):
                return n_places, 0.0, 0
        _copy(marks, _THERE, marks, _HERE)
        step = min(step * (2.0 if cosine > GENTLE_BEND else 1.1), _LONGEST_STEP)
    return n_places, step, n_short_tries


@helper
def _settle(
    payoffs: Array, n_rows: int, point: Array, normal: Array, heading: Array, system: Array
) -> float:
    """Do as ``correct`` does. Near a bifurcation the heading needs one more of Newton's steps."""
    if correct(payoffs, n_rows, point, normal, heading, system) == 0:
        return 0.0
    for i in range(len(point)):
        point[i] -= system[i, NEWTON_STEP]
    return correct(payoffs, n_rows, point, normal, heading, system)


settle = LazyKernel(_settle)


@helper
def _step(
    payoffs: Array, n_rows: int, marks: Places, heading: Array, length: float, system: Array
) -> float:
    """Mark the place that far ahead, and return the cosine of the bend on the way."""
    here, there = marks.point[_HERE], marks.point[_THERE]
    size = len(here)
    before = np.empty(size)
    largest = 0.0
    for i in range(size):
        before[i] = heading[i] / (1 + abs(here[i]))
        largest = max(largest, abs(before[i]))
    normal = np.empty(size)
    for i in range(size):
        before[i] /= largest
        there[i] = here[i] + length * before[i] * (1 + abs(here[i]))
        normal[i] = before[i] / (1 + abs(here[i]))
    onward = marks.heading[_THERE]
    marks.orientation[_THERE] = _settle(payoffs, n_rows, there, normal, onward, system)
    if marks.orientation[_THERE] == 0:
        return 0.0
    after = np.empty(size)
    for i in range(size):
        after[i] = onward[i] / (1 + abs(here[i]))
    return dot(before, after) / np.sqrt(dot(before, before) * dot(after, after))


@helper
def _is_plain_step(marks: Places, cosine: float) -> bool:
    """Say whether a step is smooth, and passes no turning point and no other branch."""
    return (
        cosine > SHARPEST_BEND
        and marks.orientation[_THERE] == marks.orientation[_HERE]
        and _is_rising(marks, _THERE) == _is_rising(marks, _HERE)
        and not are_far_apart(marks.point[_HERE], marks.point[_THERE], _LARGEST_MOVE)
    )


@helper
def _keep(marks: Places, places: Places, n_places: int) -> int:
    """Add the place just reached and, before it, any turn on the way. Return the new count."""
    last = n_places - 1
    if _is_rising(marks, _THERE) != _is_rising(places, last):
        if not _are_equal(marks.point[_TURN], places.point[last]):
            last += 1
        _copy(marks, _TURN, places, last)
    _copy(marks, _THERE, places, last + 1)
    return last + 2


@helper
def _is_rising(places: Places, index: int) -> bool:
    return places.heading[index, -1] > 0


@helper
def _are_equal(first: Array, second: Array) -> bool:
    n_equal = 0
    while n_equal < len(first) and first[n_equal] == second[n_equal]:
        n_equal += 1
    return n_equal == len(first)


@helper
def _copy(source: Places, index: int, target: Places, target_index: int) -> None:
    for i in range(source.point.shape[1]):
        target.point[target_index, i] = source.point[index, i]
        target.heading[target_index, i] = source.heading[index, i]
    target.orientation[target_index] = source.orientation[index]
    target.is_turn[target_index] = source.is_turn[index]
