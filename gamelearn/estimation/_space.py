"""The space in which parameters are searched for."""

from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._likelihood import Likelihood

_CANDIDATE_REACH = 4.0  # from the starting value, in coordinates: a factor of about 50
_FARTHEST = 100.0  # a coordinate whose value still fits a float


class _ShareSet(NamedTuple):
    """Where a set of shares lies."""

    members: Array  # the places of the shares, in a point and in coordinates alike
    places: Array  # of all its weights: the members', and last any for what they leave over
    total: float
    exhaustive: bool


class Space:
    """A likelihood's parameters as a vector, and coordinates in which equal steps matter alike.

    A coordinate is linear up to the parameter's scale, and logarithmic beyond. So a precision is
    searched for over orders of magnitude, and may still reach 0. Shares have weights as their
    coordinates, which are scaled to their sum; what they leave over has a weight of its own, at
    the end. So the only constraints on coordinates are ``bounds``.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.names = list(likelihood.parameters)
        table = [(p.start, p.low, p.high) for p in likelihood.parameters.values()]
        self.start, self.low, self.high = np.array(table, dtype=float).reshape(-1, 3).T
        self.scale = np.array([p.typical_size for p in likelihood.parameters.values()], dtype=float)
        self.shares = [(np.isin(self.names, shares.names), shares) for shares in likelihood.shares]

        self.n_coordinates = len(self.names)
        self._share_sets: list[_ShareSet] = []
        for is_member, shares in self.shares:
            members = np.flatnonzero(is_member)
            places = members
            if not shares.exhaustive:
                places = np.append(members, self.n_coordinates)
                self.n_coordinates += 1
            self._share_sets.append(_ShareSet(members, places, shares.total, shares.exhaustive))
        self.bounds = np.zeros((2, self.n_coordinates))
        self.bounds[:, : len(self.names)] = np.arcsinh([self.low, self.high] / self.scale)
        for share_set in self._share_sets:
            self.bounds[0, share_set.places] = 0
            self.bounds[1, share_set.places] = np.inf

    def named(self, point: Array) -> dict[str, float]:
        """Return the values of a point by name."""
        return dict(zip(self.names, point.tolist()))

    def point_of(self, values: Values) -> Array:
        """Return the point with some values, and the starting ones for the other parameters."""
        point = [values.get(name, start) for name, start in zip(self.names, self.start)]
        return self.nearest(np.array(point))

    def nearest(self, point: Array) -> Array:
        """Bring a point within the bounds, and its shares within their sum."""
        return self.point_at(self.coordinates(point)) if self.shares else self._clipped(point)

    def coordinates(self, point: Array) -> Array:
        """Return the coordinates of a point."""
        point = self._clipped(point)
        coordinates = np.zeros(self.n_coordinates)
        coordinates[: len(point)] = np.arcsinh(point / self.scale)
        for members, places, total, exhaustive in self._share_sets:
            coordinates[members] = point[members]  # a share serves as its own weight
            if not exhaustive:
                left_over = total - point[members].sum()
                coordinates[places[-1]] = max(left_over, 0)
        return coordinates

    def values_at(self, coordinates: Array) -> dict[str, float]:
        """Return the parameters' values at some coordinates, by name."""
        return self.named(self.point_at(coordinates))

    def point_at(self, coordinates: Array) -> Array:
        """Return the point at some coordinates within ``bounds``, or at each row of them."""
        n_parameters = len(self.names)
        point = np.zeros(coordinates.shape)
        finite = np.minimum(coordinates[..., :n_parameters], _FARTHEST)
        point[..., :n_parameters] = self.scale * np.sinh(finite)
        for _, places, total, _ in self._share_sets:
            weights = coordinates[..., places] + TINY
            point[..., places] = total * weights / weights.sum(axis=-1, keepdims=True)
        return self._clipped(point[..., :n_parameters])

    def allowed(self, coordinates: Array) -> Array:
        """Bring coordinates within ``bounds``, and scale each set of weights to a sum of 1."""
        coordinates = coordinates.clip(*self.bounds)
        for _, places, _, _ in self._share_sets:
            totals = coordinates[..., places].sum(axis=-1, keepdims=True)
            coordinates[..., places] /= np.maximum(totals, TINY)
        return coordinates

    def candidates(self, n_candidates: int) -> Array:
        """Return coordinates that are spread evenly over all that is plausible."""
        centre = self.coordinates(self.start)
        low = np.maximum(self.bounds[0], centre - _CANDIDATE_REACH)
        high = np.minimum(self.bounds[1], centre + _CANDIDATE_REACH)
        draws = qmc.Halton(self.n_coordinates, rng=0).random(n_candidates)
        candidates = low + draws * (high - low)
        for share_set in self._share_sets:
            # Exponential weights give uniform shares.
            weights = -np.log(draws[:, share_set.places])
            candidates[:, share_set.places] = weights / weights.sum(axis=1, keepdims=True)
        return candidates

    def _clipped(self, point: Array) -> Array:
        return np.minimum(np.maximum(point, self.low), self.high)
