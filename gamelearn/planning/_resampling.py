"""The power of the first table's test, in experiments that are drawn from a pool of sessions.

No experiment has a session twice, so each is distributed as one that was simulated afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import ceil

import numpy as np

from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array
from gamelearn.planning._pool import Pool
from gamelearn.treatments import Effort, corrected, permutation_pvalues, smallest_gaps

# A thousand experiments cannot afford the table's effort. So many relabellings are drawn that
# about _IN_THE_TAILS lie beyond the test's level.
_IN_THE_TAILS, _FEWEST_DRAWN, _MOST_DRAWN = 25, 1000, 20_000
_MOST_UNITS = 15  # beyond which Student's t stands in


@dataclass(frozen=True)
class Resampling:
    """Some experiments. ``errors`` has the variance of each treatment's miss, over x * (1 - x)."""

    pool: Pool
    errors: Sequence[float]
    n_simulations: int
    test: str
    correction: str | None
    alpha: float
    seed: int

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.pool.means)), 2))

    @cached_property
    def expected(self) -> Array:
        """Each treatment's mean."""
        return np.array([means.mean() for means in self.pool.means])

    def power(self, n_sessions: Sequence[int]) -> dict[str, Array]:
        """Return each pair's ``power``, ``std_err`` and power ``if_exact``, for so many sessions.

        A miss can also enlarge a small effect. Nobody should plan on that, so the lower one counts.
        """
        exact = self._rejections(n_sessions, with_errors=False)
        missed = self._rejections(n_sessions, with_errors=True) if any(self.errors) else exact
        power, std_err = np.where(missed[0] < exact[0], missed, exact)
        return {"power": power, "std_err": std_err, "if_exact": exact[0]}

    def _rejections(self, n_sessions: Sequence[int], *, with_errors: bool) -> tuple[Array, Array]:
        """Return each pair's rate, and its simulation error."""
        samples = [self._units(arm, n) for arm, n in enumerate(n_sessions)]
        pvalues = []
        for pair in self.pairs:
            first, second = (samples[arm] for arm in pair)
            if with_errors:
                first, second = (self._missed(samples[arm], arm, pair) for arm in pair)
            pvalues.append(
                permutation_pvalues(
                    first, second, is_paired=False, test=self.test, effort=self._effort
                )
            )
        is_rejected = corrected(np.stack(pvalues, axis=-1), self.correction) <= self.alpha
        by_batch = is_rejected.mean(axis=2)
        n_truths, n_batches, _ = by_batch.shape
        variance = by_batch.var(axis=1, ddof=1).mean(axis=0) / (n_truths * n_batches)
        return by_batch.mean(axis=(0, 1)), np.sqrt(variance)

    @property
    def _effort(self) -> Effort:
        level = self.alpha / (len(self.pairs) if self.correction else 1)
        n_relabellings = int(np.clip(_IN_THE_TAILS / level, _FEWEST_DRAWN, _MOST_DRAWN))
        return Effort(n_relabellings, n_drawn=n_relabellings - 1, most_units=_MOST_UNITS)

    @cached_property
    def _shape(self) -> tuple[int, int, int]:
        """The experiments, by truth and batch."""
        n_truths, n_batches = self.pool.means[0].shape[:2]
        return n_truths, n_batches, ceil(self.n_simulations / (n_truths * n_batches))

    @cached_property
    def _orders(self) -> list[Array]:
        """The sessions that each experiment takes in turn, so that a larger holds a smaller."""
        rng = make_rng(self.seed)
        places = np.arange(self.pool.means[0].shape[2], dtype=np.int32)
        orders = []
        for _ in self.pool.means:
            draws = [
                rng.choice(places, self.pool.most_sessions, replace=False)
                for _ in range(np.prod(self._shape))
            ]
            orders.append(np.reshape(draws, (*self._shape, -1)))
        return orders

    def _units(self, arm: int, n_sessions: int) -> Array:
        truths, batches = np.indices(self._shape[:2])[..., None, None]
        sessions = self._orders[arm][..., :n_sessions]
        return self.pool.means[arm][truths, batches, sessions].reshape(*self._shape, -1)

    @cached_property
    def _sizes_of_misses(self) -> Array:
        """The standard deviation of each treatment's true mean around the model's."""
        outcome = self.pool.outcome
        room = (self.expected - outcome.lowest) * (outcome.highest - self.expected)
        return np.sqrt(np.multiply(self.errors, room.clip(min=0)))

    def _missed(self, units: Array, arm: int, pair: tuple[int, int]) -> Array:
        """Move each experiment's units by the amount that the model misses in it.

        The miss of a difference is at most as large as the difference. Otherwise it would make an
        effect where the model expects none, and two equal treatments would seem worth running.
        """
        sizes = self._sizes_of_misses
        if not sizes[arm]:
            return units
        first, second = pair
        part = abs(self.expected[second] - self.expected[first]) / np.hypot(*sizes[list(pair)])
        rng = make_rng(self.seed + 1, block=arm)
        misses = min(1, part) * sizes[arm] * rng.standard_normal((*self._shape, 1))
        return _moved(units, misses, self._grids[arm], rng)

    @cached_property
    def _grids(self) -> list["_Grid"]:
        lowest, highest = self.pool.outcome.lowest, self.pool.outcome.highest
        return [
            _Grid(
                lowest,
                highest,
                step=float(smallest_gaps(means.ravel())),
                can_fall=float(np.mean(means > lowest)),
                can_rise=float(np.mean(means < highest)),
            )
            for means in self.pool.means
        ]


@dataclass(frozen=True)
class _Grid:
    """The values that a unit's mean can take, and the parts of the units that are not at an end."""

    lowest: float
    highest: float
    step: float
    can_fall: float
    can_rise: float


def _moved(units: Array, shifts: Array, grid: _Grid, rng: np.random.Generator) -> Array:
    """Shift the units' mean, in whole steps, so that single choices stay 0 or 1 and still tie."""
    movable = np.where(shifts > 0, grid.can_rise, grid.can_fall)
    moves = shifts / np.where(movable > 0, movable, np.inf)
    if grid.step:
        moves = grid.step * np.floor(moves / grid.step + rng.random(units.shape))
    return np.clip(units + moves, grid.lowest, grid.highest)
