"""Climbing one peak of a likelihood."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gamelearn._utils.typing import Array
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._space import Space

# These are in points of log-likelihood.
_SLOW_GAIN = 0.01
_NO_GAIN = 1e-3
_OPTIMISER_TOLERANCE = 1e-9
# These are in coordinates.
_DIFFERENCE = 1e-6
_FINE_DIFFERENCE = 1.5e-8  # the root of the machine's precision, as in scipy
_ARRIVED = 0.15  # a climb this near a known peak would end on it
_LONGEST_STEP = 1.0
_TRIAL_STEPS = 1e-1, 1e-2, 1e-3, 1e-4

_FIRST_DAMPING = 1e-3  # for each choice
_DAMPING_FACTOR = 8  # by which it rises after a step that fails, and falls after one that gains

_MOST_STEPS = 60
_MOST_RETREATS = 10
_MOST_ITERATIONS = 300
_MOST_POLISHES = 12


class Peak(NamedTuple):
    """A point on a likelihood."""

    height: float
    coordinates: Array

    def distance_to(self, other: "Peak") -> float:
        """Return the largest difference in any coordinate."""
        return np.abs(self.coordinates - other.coordinates).max()


class _Slope(NamedTuple):
    """The gradient at a point, and the sum of the products of the terms' slopes."""

    gradient: Array
    information: Array


@dataclass(eq=False)
class _Climber:
    """A climb that is under way."""

    peak: Peak
    slope: _Slope
    damping: float
    n_steps: int = 0
    n_retreats: int = 0

    def consider(self, trial: Peak, known: Sequence[Peak]) -> Peak | None:
        """Move to a trial if it is higher. Return the end of the climb, if it has ended."""
        gain = trial.height - self.peak.height
        if not gain > 0:
            self.damping *= _DAMPING_FACTOR
            self.n_retreats += 1
            return self.peak if self.n_retreats == _MOST_RETREATS else None
        self.peak = trial
        self.damping /= _DAMPING_FACTOR
        self.n_retreats = 0
        self.n_steps += 1
        for other in known:
            if trial.distance_to(other) < _ARRIVED and trial.height <= other.height:
                return other
        return trial if gain < _SLOW_GAIN or self.n_steps >= _MOST_STEPS else None


class Surface:
    """A likelihood over the coordinates of its parameters."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.space = Space(likelihood)

    @property
    def n_abreast(self) -> int:
        """The number of climbs whose slopes fit into one pass of the likelihood."""
        return max(1, self.likelihood.batched.size // (self.space.n_coordinates + 1))

    def heights(self, points: Sequence[Array] | Array) -> Array:
        """Return the log-likelihood at each of some coordinates."""
        return np.array([self.likelihood.term_weights @ terms for terms in self._terms(points)])

    def visit(self, points: Sequence[Array] | Array) -> list[Peak]:
        """Return the allowed point that is nearest to each of some coordinates."""
        allowed = [self.space.allowed(coordinates) for coordinates in points]
        return list(map(Peak, self.heights(allowed).tolist(), allowed))

    def climb(self, starts: Sequence[Array], known: Sequence[Peak] = ()) -> list[Peak]:
        """From each start, get near the top, or stop on the way to one of the ``known`` peaks.

        The slopes of the terms give the curvature at no further cost (Berndt, Hall, Hall and
        Hausman 1974), and a step that fails is damped (Marquardt 1963). That takes several times
        fewer evaluations than scipy's methods, which see only the total. The climbs keep in step,
        so that they share the passes of a batched likelihood.
        """
        peaks = self.visit(starts)
        damping = _FIRST_DAMPING * self.likelihood.n_choices
        slopes = self._slopes(peaks)
        climbers = [_Climber(peak, slope, damping) for peak, slope in zip(peaks, slopes)]
        ends: list[Peak] = []
        while climbers:
            aims = [climber.peak.coordinates + self._step(climber) for climber in climbers]
            trials = self.visit(aims)
            going_on = []
            for climber, trial in zip(climbers, trials):
                end = climber.consider(trial, [*known, *ends])
                if end is None:
                    going_on.append(climber)
                else:
                    ends.append(end)
            climbers = going_on
            moved = [climber for climber in climbers if climber.n_retreats == 0]
            for climber, slope in zip(moved, self._slopes([climber.peak for climber in moved])):
                climber.slope = slope
        return ends

    def polish(self, peak: Peak) -> tuple[Peak, bool]:
        """Go on to the very top, and say whether that was reached.

        It is, once neither scipy's optimiser nor a step along any axis gains anything. That says
        more than the optimiser's own status, which reports success at a kink or a jump below the
        top, and failure at the very top of one.
        """
        for _ in range(_MOST_POLISHES):
            before = peak.height
            peak = self._step_along_axes(self._optimise(peak))
            if peak.height < before + _NO_GAIN:
                return peak, True
        return peak, False

    def _terms(self, points: Sequence[Array] | Array) -> Iterator[Array]:
        return self.likelihood.each([self.space.values_at(coordinates) for coordinates in points])

    def _stencil(self, coordinates: Array, size: float) -> tuple[Array, Array]:
        """Return a point and then a neighbour along each axis, and the distances to those."""
        differences = np.where(coordinates + size <= self.space.bounds[1], size, -size)
        return np.vstack([coordinates, coordinates + np.diag(differences)]), differences

    def _slopes(self, peaks: Sequence[Peak]) -> Iterator[_Slope]:
        stencils = [self._stencil(peak.coordinates, _DIFFERENCE) for peak in peaks]
        terms = self._terms([point for points, _ in stencils for point in points])
        for _, differences in stencils:
            here = next(terms)
            slopes = np.array([(next(terms) - here) / difference for difference in differences])
            weighted = slopes * self.likelihood.term_weights
            yield _Slope(weighted.sum(axis=1), weighted @ slopes.T)

    def _step(self, climber: _Climber) -> Array:
        """Return the damped Newton step, in which a coordinate that would pass a bound stops."""
        start = climber.peak.coordinates
        gradient, information = climber.slope
        low, high = self.space.bounds - start
        curvature = information + climber.damping * np.eye(len(start))
        step = np.zeros(len(start))
        is_free = np.where(gradient > 0, high > 0, low < 0)
        while is_free.any():
            pull = gradient[is_free] - curvature[np.ix_(is_free, ~is_free)] @ step[~is_free]
            step[is_free] = np.linalg.lstsq(curvature[np.ix_(is_free, is_free)], pull)[0]
            is_past = (step < low) | (step > high)
            step = step.clip(low, high)
            if not is_past.any():
                break
            is_free &= ~is_past
        return step / max(np.abs(step).max() / _LONGEST_STEP, 1)

    def _optimise(self, peak: Peak) -> Peak:
        n_choices = self.likelihood.n_choices

        def loss_and_gradient(coordinates: Array) -> tuple[float, Array]:
            points, differences = self._stencil(coordinates, _FINE_DIFFERENCE)
            losses = -self.heights(points) / n_choices
            return losses[0], (losses[1:] - losses[0]) / differences

        def loss(coordinates: Array) -> float:
            return -self.heights([coordinates])[0] / n_choices

        is_batched = self.likelihood.batched.size > 1
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Values in x were outside bounds")
            found = minimize(
                loss_and_gradient if is_batched else loss,
                peak.coordinates,
                jac=is_batched,
                method="SLSQP",
                bounds=self.space.bounds.T,
                options={"ftol": _OPTIMISER_TOLERANCE / n_choices, "maxiter": _MOST_ITERATIONS},
            )
        (end,) = self.visit([found.x])
        return end if end.height > peak.height else peak

    def _step_along_axes(self, peak: Peak) -> Peak:
        axes = np.eye(len(peak.coordinates))
        steps = [size * axis for size in _TRIAL_STEPS for axis in (*axes, *-axes)]
        trials = self.visit([peak.coordinates + step for step in steps])
        promising = [step for step, trial in zip(steps, trials) if trial.height > peak.height]
        for step in promising:
            least_gain = _NO_GAIN * np.abs(step).max()
            (trial,) = self.visit([peak.coordinates + step])
            while trial.height > peak.height + least_gain:
                peak = trial
                step = 2 * step
                (trial,) = self.visit([peak.coordinates + step])
        return peak
