"""One branch of logit equilibria, point by point."""

import warnings
from collections.abc import Sequence

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.solvers._qre_kernel import WORK_PER_CALL, work_of_correction
from gamelearn.solvers._tracing_kernel import FIRST_STEP, N_MARKS, Places, settle, walk

# A try costs the cube of the number of actions. These bounds give a branch about a minute at most.
_MAX_WORK = 20_000_000_000
_FEWEST_TRIES, _MOST_TRIES = 1500, 50_000
_MOST_TRIES_PER_CALL = 25  # a short branch then counts as little work, and is not compiled for


class Tracer:
    """Follows the branches of one joint matrix."""

    def __init__(self, payoffs: Array, n_rows: int) -> None:
        self._payoffs = np.ascontiguousarray(payoffs)
        self._n_rows = n_rows
        self._size = len(payoffs) + 1
        self._work_per_try = 2 * work_of_correction(self._size)
        self._max_tries = min(max(_MAX_WORK // self._size**3, _FEWEST_TRIES), _MOST_TRIES)

    def settle(self, guess: Array) -> Places | None:
        """Find the point near a guess that has its precision, and face toward higher ones."""
        upward = np.zeros(self._size)
        upward[-1] = 1
        place = self._room_for(1)
        place.point[0] = guess
        system = np.empty((self._size, self._size + 2))
        place.orientation[0] = settle.for_work(self._work_per_try)(
            self._payoffs, self._n_rows, place.point[0], upward, place.heading[0], system
        )
        return None if place.orientation[0] == 0 else place

    def follow(self, known: Places, top: float) -> Places:
        """Go on from the last of some places, until the precision passes ``top`` on its way up.

        The walk ends sooner at precision 0, where floats can follow the branch no further, and
        with a warning if the branch is too long.
        """
        marks = taken(known, np.full(N_MARKS, -1))
        parts = [known]
        step, n_short_tries = FIRST_STEP, 0
        tries_per_call = min(max(WORK_PER_CALL // self._work_per_try, 1), _MOST_TRIES_PER_CALL)
        for n_tried in range(0, self._max_tries, tries_per_call):
            n_tries = min(tries_per_call, self._max_tries - n_tried)
            # The last place is handed over, since it may yet prove to be a turn.
            places = self._room_for(1 + 2 * n_tries)
            for room, so_far in zip(places, parts[-1]):
                room[0] = so_far[-1]
            n_places, step, n_short_tries = walk.for_work(n_tries * self._work_per_try)(
                self._payoffs, self._n_rows, top, marks, places, step, n_short_tries, n_tries
            )
            parts[-1] = taken(parts[-1], slice(-1))
            parts.append(taken(places, slice(n_places)))
            if step == 0:
                return _joined(parts)
        warnings.warn(
            f"A branch of logit equilibria winds on beyond {self._max_tries:,} steps, the limit at "
            "this size. It is cut off there. For a given precision, use logit_qre.",
            stacklevel=1,
        )
        return _joined(parts)

    def _room_for(self, n_places: int) -> Places:
        point, heading = np.empty((2, n_places, self._size))
        return Places(point, heading, np.empty(n_places), np.zeros(n_places, dtype=bool))


def taken(places: Places, which: Array | slice) -> Places:
    """Return some of the places."""
    return Places(*(array[which] for array in places))


def turned_round(places: Places) -> Places:
    """Return the places from last to first, facing the other way."""
    point, heading, orientation, is_turn = taken(places, slice(None, None, -1))
    return Places(point, -heading, -orientation, is_turn)


def _joined(parts: Sequence[Places]) -> Places:
    return Places(*map(np.concatenate, zip(*parts)))
