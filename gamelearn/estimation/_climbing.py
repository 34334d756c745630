"""Climbing one peak of a likelihood."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gamelearn._utils.typing import Array
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._space import Space

# These two are in points of log-likelihood.
_SLOW_GAIN = 0.01
_NO_GAIN = 1e-3
# These are in coordinates.
_DIFFERENCE = 1e-6
_ARRIVED = 0.15  # a climb this near a known peak would end on it
_LONGEST_STEP = 1.0
_TRIAL_STEPS = 1e-1, 1e-2, 1e-3, 1e-4

_MOST_STEPS = 60
_MOST_RETREATS = 10
_MOST_ITERATIONS = 300
_MOST_POLISHES = 12


class Peak(NamedTuple):
    """A point on a likelihood."""

    height: float
    coordinates: Array


class Surface:
    """A likelihood over the coordinates of its parameters."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.space = Space(likelihood)

    def height(self, coordinates: Array) -> float:
        """Return the log-likelihood."""
        return float(self.likelihood.term_weights @ self._terms(coordinates))

    def visit(self, coordinates: Array) -> Peak:
        """Return the allowed point that is nearest to some coordinates."""
        coordinates = self.space.allowed(coordinates)
        return Peak(self.height(coordinates), coordinates)

    def climb(self, start: Array, known: Sequence[Peak] = ()) -> Peak:
        """Get near the top in a few steps, or stop on the way to one of the ``known`` peaks.

        The slopes of the terms give the curvature at no further cost (Berndt, Hall, Hall and
        Hausman 1974), and a step that fails is damped (Marquardt 1963). That takes several times
        fewer evaluations than scipy's methods, which see only the total.
        """
        peak = self.visit(start)
        damping = 1e-3 * self.likelihood.n_choices
        for _ in range(_MOST_STEPS):
            gradient, information = self._derivatives(peak.coordinates)
            for _ in range(_MOST_RETREATS):
                step = self._step(peak.coordinates, gradient, information, damping)
                trial = self.visit(peak.coordinates + step)
                if trial.height > peak.height:
                    break
                damping *= 8
            else:
                return peak
            damping /= 8
            gain = trial.height - peak.height
            peak = trial
            for other in known:
                is_near = np.abs(peak.coordinates - other.coordinates).max() < _ARRIVED
                if is_near and peak.height <= other.height:
                    return other
            if gain < _SLOW_GAIN:
                break
        return peak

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

    def _terms(self, coordinates: Array) -> Array:
        values = self.space.named(self.space.point_at(coordinates))
        return self.likelihood.log_proba(values)[: len(self.likelihood.term_weights)]

    def _derivatives(self, coordinates: Array) -> tuple[Array, Array]:
        """Return the gradient, and the sum of the products of the terms' slopes."""
        has_room = coordinates + _DIFFERENCE <= self.space.bounds[1]
        differences = np.where(has_room, _DIFFERENCE, -_DIFFERENCE)
        here = self._terms(coordinates)
        moved = np.array([self._terms(coordinates + step) for step in np.diag(differences)])
        slopes = (moved - here) / differences[:, None]
        weighted = slopes * self.likelihood.term_weights
        return weighted.sum(axis=1), weighted @ slopes.T

    def _step(self, start: Array, gradient: Array, information: Array, damping: float) -> Array:
        """Return the damped Newton step, in which a coordinate that would pass a bound stops."""
        low, high = self.space.bounds - start
        curvature = information + damping * np.eye(len(start))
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
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Values in x were outside bounds")
            found = minimize(
                lambda coordinates: -self.height(coordinates) / n_choices,
                peak.coordinates,
                method="SLSQP",
                bounds=self.space.bounds.T,
                options={"ftol": _NO_GAIN**3 / n_choices, "maxiter": _MOST_ITERATIONS},
            )
        return max(peak, self.visit(found.x), key=lambda end: end.height)

    def _step_along_axes(self, peak: Peak) -> Peak:
        for size in _TRIAL_STEPS:
            axes = size * np.eye(len(peak.coordinates))
            for step in (*axes, *-axes):
                trial = self.visit(peak.coordinates + step)
                while trial.height > peak.height + _NO_GAIN * size:
                    peak = trial
                    step = 2 * step
                    trial = self.visit(peak.coordinates + step)
        return peak
