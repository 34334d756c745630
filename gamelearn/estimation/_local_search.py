"""Local searches for a maximum of a likelihood."""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._space import Space

# These are in points of log-likelihood.
_SLOW_GAIN = 0.01
_NO_GAIN = 1e-3
_OPTIMISER_TOLERANCE = 1e-9
# These are in coordinates.
_DIFFERENCE = 1e-6
_FINE_DIFFERENCE = 1.5e-8  # the root of the machine's precision, as in scipy
_ARRIVED = 0.15  # a search this near a known maximum would end on it
_LONGEST_STEP = 1.0
_TRIAL_STEPS = 1e-1, 1e-2, 1e-3, 1e-4

_FIRST_DAMPING = 1e-3  # for each choice
_DAMPING_FACTOR = 8  # by which it rises after a step that fails, and falls after one that gains
_SINGULAR = 1e-14  # of the curvature's trace

_MOST_STEPS = 60
_MOST_RETREATS = 10
_MOST_ITERATIONS = 300
_MOST_POLISHES = 12


class Point(NamedTuple):
    """Some coordinates, and the log-likelihood there."""

    height: float
    coordinates: Array

    def distance_to(self, other: "Point") -> float:
        """Return the largest difference in any coordinate."""
        return np.abs(self.coordinates - other.coordinates).max()


class _Slope(NamedTuple):
    """The gradient at a point, and the sum of the products of the terms' slopes."""

    gradient: Array
    information: Array


@dataclass(eq=False)
class _Search:
    """A local search that is under way."""

    point: Point
    slope: _Slope
    damping: float
    n_steps: int = 0
    n_retreats: int = 0
    last_step: Array | None = None
    #: The last few steps, each with the fall of the gradient along it.
    secants: deque[tuple[Array, Array]] = field(default_factory=deque)

    def learn(self, slope: _Slope, n_kept: int) -> None:
        """Take the slope at a new point, with its information corrected by the last few steps.

        The slopes' products misjudge the curvature if the model is wrong, or has few terms. This is
        the update of Broyden, Fletcher, Goldfarb and Shanno.
        """
        fall = self.slope.gradient - slope.gradient
        if self.last_step is not None and self.last_step @ fall > 0:
            self.secants = deque([*self.secants, (self.last_step, fall)], maxlen=n_kept)
        information = slope.information
        for step, fall in self.secants:
            expected = information @ step
            if step @ expected > 0:
                information = information - np.outer(expected, expected / (step @ expected))
                information += np.outer(fall, fall / (step @ fall))
        self.slope = _Slope(slope.gradient, information)

    def consider(self, trial: Point, known: Sequence[Point]) -> Point | None:
        """Move to a trial if it is higher. Return the end of the search, if it has ended."""
        gain = trial.height - self.point.height
        if not gain > 0:
            self.damping *= _DAMPING_FACTOR
            self.n_retreats += 1
            return self.point if self.n_retreats == _MOST_RETREATS else None
        self.last_step = trial.coordinates - self.point.coordinates
        self.point = trial
        self.damping /= _DAMPING_FACTOR
        self.n_retreats = 0
        self.n_steps += 1
        for other in known:
            if trial.height <= other.height and trial.distance_to(other) < _ARRIVED:
                return other
        return trial if gain < _SLOW_GAIN or self.n_steps >= _MOST_STEPS else None


class Surface:
    """A likelihood over the coordinates of its parameters."""

    def __init__(
        self, likelihood: Likelihood, damping: float | None = None, n_secants: int = 0
    ) -> None:
        self.likelihood = likelihood
        self.damping = damping or _FIRST_DAMPING * likelihood.n_choices
        self.n_secants = n_secants
        self.space = Space(likelihood)

    @property
    def n_abreast(self) -> int:
        """The number of searches whose slopes fit into one pass of the likelihood."""
        return max(1, self.likelihood.batched.size // (self.space.n_coordinates + 1))

    def heights(self, points: Sequence[Array] | Array) -> Array:
        """Return the log-likelihood at each of some coordinates."""
        return np.array([self.likelihood.term_weights @ terms for terms in self._terms(points)])

    def visit(self, points: Sequence[Array] | Array) -> list[Point]:
        """Return the allowed point that is nearest to each of some coordinates."""
        allowed = self.space.allowed(np.array(points))
        return list(map(Point, self.heights(allowed).tolist(), allowed))

    def search_from(self, starts: Sequence[Array], known: Sequence[Point] = ()) -> list[Point]:
        """From each start, get near a local maximum, or stop on the way to a ``known`` one.

        The slopes of the terms give the curvature at no further cost (Berndt, Hall, Hall and
        Hausman 1974), and a step that fails is damped (Marquardt 1963). That takes several times
        fewer evaluations than scipy's methods, which see only the total. The searches keep in
        step, so that they share the passes of a batched likelihood.
        """
        points = self.visit(starts)
        slopes = self.slopes(points)
        searches = [_Search(point, slope, self.damping) for point, slope in zip(points, slopes)]
        ends: list[Point] = []
        while searches:
            trials = self.visit(self._aims(searches))
            going_on = []
            for search, trial in zip(searches, trials):
                end = search.consider(trial, [*known, *ends])
                if end is None:
                    going_on.append(search)
                else:
                    ends.append(end)
            searches = going_on
            moved = [search for search in searches if search.n_retreats == 0]
            for search, slope in zip(moved, self.slopes([search.point for search in moved])):
                search.learn(slope, self.n_secants)
        return ends

    def polish(self, point: Point) -> tuple[Point, bool]:
        """Go on to the exact maximum, and say whether that was reached.

        It is, once neither scipy's optimiser nor a step along any axis gains anything. That says
        more than the optimiser's own status, which reports success at a kink or a jump below the
        maximum, and failure at a maximum that lies on one.
        """
        for _ in range(_MOST_POLISHES):
            before = point.height
            point = self._step_along_axes(self._optimise(point))
            if point.height < before + _NO_GAIN:
                return point, True
        return point, False

    def shift_to(self, other: "Surface", values: Values) -> float:
        """Return the log-likelihood that is lost by taking our maximum for a similar surface's."""
        point = Point(np.nan, self.space.coordinates(self.space.point_of(values)))
        (ours,), (theirs,) = self.slopes([point]), other.slopes([point])
        low, high = self.space.bounds
        is_free = (low < point.coordinates) & (point.coordinates < high)
        pull = (theirs.gradient - ours.gradient)[is_free]
        curvature = theirs.information[np.ix_(is_free, is_free)] + self.damping * np.eye(len(pull))
        return float(pull @ np.linalg.solve(curvature, pull) / 2)

    def _terms(self, points: Sequence[Array] | Array) -> Iterator[Array]:
        rows = np.reshape(points, (len(points), self.space.n_coordinates))
        return self.likelihood.each(list(map(self.space.named, self.space.point_at(rows))))

    def _stencil(self, coordinates: Array, size: float) -> tuple[Array, Array]:
        """Return a point and then a neighbour along each axis, and the distances to those."""
        differences = np.where(coordinates + size <= self.space.bounds[1], size, -size)
        return np.vstack([coordinates, coordinates + np.diag(differences)]), differences

    def slopes(self, points: Sequence[Point]) -> Iterator[_Slope]:
        """Yield the gradient and the information at each of some points."""
        stencils = [self._stencil(point.coordinates, _DIFFERENCE) for point in points]
        terms = self._terms([place for places, _ in stencils for place in places])
        for _, differences in stencils:
            here = next(terms)
            slopes = (np.array([next(terms) for _ in differences]) - here) / differences[:, None]
            weighted = slopes * self.likelihood.term_weights
            yield _Slope(weighted.sum(axis=1), weighted @ slopes.T)

    def _aims(self, searches: Sequence[_Search]) -> Array:
        """Take damped Newton steps, in which a coordinate that would pass a bound stops."""
        starts = np.array([search.point.coordinates for search in searches])
        gradients = np.array([search.slope.gradient for search in searches])
        information = np.array([search.slope.information for search in searches])
        # However small the damping has become, it must outweigh the rounding.
        least = _SINGULAR * np.trace(information, axis1=1, axis2=2)
        damping = np.maximum([search.damping for search in searches], least)
        identity = np.eye(starts.shape[1])
        curvature = information + damping[:, None, None] * identity
        low, high = self.space.bounds[:, None] - starts
        steps = np.zeros(starts.shape)
        is_free = np.where(gradients > 0, high > 0, low < 0)
        while True:
            # The equation of a coordinate that has stopped says just that.
            equations = np.where(is_free[:, :, None], curvature, identity)
            solved = np.linalg.solve(equations, np.where(is_free, gradients, steps)[..., None])
            steps = np.where(is_free, solved[..., 0], steps)
            is_past = (steps < low) | (steps > high)
            steps = steps.clip(low, high)
            if not is_past.any():
                break
            is_free &= ~is_past
        longest = np.abs(steps).max(axis=1, keepdims=True)
        return starts + steps / np.maximum(longest / _LONGEST_STEP, 1)

    def _optimise(self, point: Point) -> Point:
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
                point.coordinates,
                jac=is_batched,
                method="SLSQP",
                bounds=self.space.bounds.T,
                options={"ftol": _OPTIMISER_TOLERANCE / n_choices, "maxiter": _MOST_ITERATIONS},
            )
        (end,) = self.visit([found.x])
        return end if end.height > point.height else point

    def _step_along_axes(self, point: Point) -> Point:
        axes = np.eye(len(point.coordinates))
        steps = [size * axis for size in _TRIAL_STEPS for axis in (*axes, *-axes)]
        trials = self.visit([point.coordinates + step for step in steps])
        promising = [step for step, trial in zip(steps, trials) if trial.height > point.height]
        for step in promising:
            least_gain = _NO_GAIN * np.abs(step).max()
            (trial,) = self.visit([point.coordinates + step])
            while trial.height > point.height + least_gain:
                point = trial
                step = 2 * step
                (trial,) = self.visit([point.coordinates + step])
        return point
