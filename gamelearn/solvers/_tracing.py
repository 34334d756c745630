"""One branch of logit equilibria, point by point.

Points are as in ``_qre_kernel``. Lengths and angles take each entry relative to one plus its size,
so a bend is as easy to follow at a precision of a billion as at 1.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.solvers._qre_kernel import (
    GENTLE_BEND,
    NEWTON_STEP,
    SHARPEST_BEND,
    correct,
    work_of_correction,
)

_FIRST_STEP = 0.1
_LONGEST_STEP = 0.4  # for any one entry, so that no unlikely action turns likely unseen
_SHORT_STEP = 1e-3  # places this close add nothing to a table
_TINY_STEP = 1e-6  # if even this is too long, a turning point or a bifurcation lies ahead
_LEAP = 3e-5  # across one, since Newton's method is unreliable close to a bifurcation
_LARGEST_MOVE = 0.02  # of a probability in one step, so that the places draw a smooth curve
_MAX_SHORT_TRIES = 300  # in a row; a turning point takes about 50
# A try costs the cube of the number of actions. These bounds give a branch about a minute at most.
_MAX_WORK = 20_000_000_000
_FEWEST_TRIES, _MOST_TRIES = 1500, 50_000


class Place(NamedTuple):
    """A point of a branch, the way on from it, and the sign that a bifurcation flips."""

    point: Array
    heading: Array
    orientation: float
    is_turn: bool = False

    @property
    def precision(self) -> float:
        """The point's last entry."""
        return self.point[-1]

    @property
    def proba(self) -> Array:
        """Both players' probabilities, end to end."""
        return np.exp(self.point[:-1])

    @property
    def is_rising(self) -> bool:
        """Whether the precision grows along the heading."""
        return bool(self.heading[-1] > 0)

    def turned_round(self) -> Self:
        """Face the other way."""
        return self._replace(heading=-self.heading, orientation=-self.orientation)


class Tracer:
    """Follows the branches of one joint matrix."""

    def __init__(self, payoffs: Array, n_rows: int) -> None:
        self._payoffs = np.ascontiguousarray(payoffs)
        self._n_rows = n_rows
        size = len(payoffs) + 1
        self._system = np.empty((size, size + 2))
        self._max_tries = int(np.clip(_MAX_WORK // size**3, _FEWEST_TRIES, _MOST_TRIES))

    def settle(self, guess: Array) -> Place | None:
        """Find the point near a guess that has its precision, and face toward higher ones."""
        upward = np.zeros(len(guess))
        upward[-1] = 1
        return self._corrected(guess, upward)

    def follow(self, start: Place, top: float) -> list[Place]:
        """Return the places after ``start``, until the precision passes ``top`` on its way up.

        The list ends sooner at precision 0, where floats can follow the branch no further, and
        with a warning if the branch is too long.
        """
        places = [start]
        turn = start
        for there, length in self._walk(start):
            if there.is_turn:
                turn = there
            elif length > _SHORT_STEP:
                if there.is_rising != places[-1].is_rising:
                    if turn.point is places[-1].point:
                        places.pop()
                    places.append(turn)
                places.append(there)
                if there.precision >= top and there.is_rising:
                    break
        return places[1:]

    def _walk(self, here: Place) -> Iterator[tuple[Place, float]]:
        """Yield each place that is reached, with the length of the step to it."""
        step = _FIRST_STEP
        trusted_heading = here.heading
        n_short_tries = 0
        for _ in range(self._max_tries):
            n_short_tries += 1
            if n_short_tries > _MAX_SHORT_TRIES:
                return
            if step < _TINY_STEP:
                step = _LEAP
                there, cosine = self._step(here._replace(heading=trusted_heading), step)
                if there is None:
                    return
                yield here._replace(is_turn=True), 0.0  # it counts if the precision has turned
            else:
                there, cosine = self._step(here, step)
                if there is None or not _is_plain_step(here, there, cosine):
                    step /= 2
                    continue
                if step > _LEAP:
                    trusted_heading = here.heading
            if there.precision < 0:
                return
            yield there, step
            if step > _SHORT_STEP:
                n_short_tries = 0
            here = there
            step = min(step * (2 if cosine > GENTLE_BEND else 1.1), _LONGEST_STEP)
        warnings.warn(
            f"A branch of logit equilibria winds on beyond {self._max_tries:,} steps, the limit at "
            "this size. It is cut off there. For a given precision, use logit_qre.",
            stacklevel=1,
        )

    def _step(self, here: Place, length: float) -> tuple[Place | None, float]:
        """Return the place that far ahead, and the cosine of the bend on the way."""
        sizes = 1 + np.abs(here.point)
        before = here.heading / sizes
        before /= np.abs(before).max()
        there = self._corrected(here.point + length * before * sizes, before / sizes)
        if there is None:
            return None, 0.0
        after = there.heading / sizes
        return there, before @ after / np.sqrt((before @ before) * (after @ after))

    def _corrected(self, guess: Array, normal: Array) -> Place | None:
        point = guess.copy()
        heading = np.empty(len(guess))
        run = correct.for_work(work_of_correction(len(point)))
        if run(self._payoffs, self._n_rows, point, normal, heading, self._system) == 0:
            return None
        # Near a bifurcation the heading is only right after one more of Newton's steps.
        point -= self._system[:, NEWTON_STEP]
        orientation = run(self._payoffs, self._n_rows, point, normal, heading, self._system)
        return None if orientation == 0 else Place(point, heading, orientation)


def _is_plain_step(here: Place, there: Place, cosine: float) -> bool:
    """Say whether a step is smooth, and passes no turning point and no other branch."""
    is_smooth = cosine > SHARPEST_BEND and np.abs(there.proba - here.proba).max() < _LARGEST_MOVE
    keeps_its_way = there.orientation == here.orientation and there.is_rising == here.is_rising
    return is_smooth and keeps_its_way
