"""Intervals from the profile likelihood.

A parameter is held at values ever further from its estimate, and the others are fitted anew. An
interval holds the values that a likelihood-ratio test would not reject.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.stats import t as student

from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._search import search_locally
from gamelearn.estimation._space import Space

#: A number, or a function of the change in each term's log-probability.
DesignEffect: TypeAlias = float | Callable[[Array], float]

TAIL = 0.025  # on each side of a 95% interval, whose ends are found; others are interpolated
#: The statistics to look for, as multiples of the critical one, and how near each must be met.
_TARGETS = {0.5: 0.3, 1.0: 0.03, 1.6: 0.15}
_FEW_TARGETS = {1.0: 0.08}  # for a costly likelihood
_MANY_PARAMETERS = 20
_MOST_TRIES = 8  # for each target
_FASTEST_GROWTH = 4  # of the distance from the estimate, in one step
_NO_ROOM = 1e-6  # standard errors
_FARTHEST = 100.0  # a coordinate whose value still fits a float
_CLEARLY_HIGHER = 0.25  # points of log-likelihood, which is more than an integral's error
_DAMPING = 0.1  # so slight that a local search follows a flat ridge


class HigherMaximum(Exception):
    """A profile has come upon values that fit better than the estimates."""

    def __init__(self, values: Values) -> None:
        self.values = values


class Profile(NamedTuple):
    """Ascending values of a parameter, and the signed root of the ratio test's statistic at each.

    The statistic is divided by the design effect, and has Student's distribution with ``df``.
    """

    values: Array
    statistics: Array
    df: float
    bounds: tuple[float, float]

    def interval(self, tail: float = TAIL) -> Array:
        """Return the values that neither tail rejects, within the parameter's range."""
        critical = student.isf(tail, self.df)
        low = -_value_at(critical, -self.values[::-1], -self.statistics[::-1])
        return np.clip([low, _value_at(critical, self.values, self.statistics)], *self.bounds)


def _value_at(critical: float, values: Array, statistics: Array) -> float:
    """Return the highest value with a positive statistic. Past its end, a profile goes straight."""
    if statistics[-1] <= 0:  # it is flat up to the bound, or lies on it
        return np.inf
    if critical <= statistics[-1]:
        rising = [(root < statistics[place + 1 :]).all() for place, root in enumerate(statistics)]
        return float(PchipInterpolator(statistics[rising], values[rising])(critical))
    slope = np.ptp(values[statistics >= 0]) / statistics[-1]
    return values[-1] + slope * (critical - statistics[-1])


class _Knot(NamedTuple):
    distance: float  # from the estimate
    statistic: float
    point: Array  # of all parameters, on the scale of the steps
    value: float  # of the one that is traced


class Profiler:
    """Traces one parameter's profile from the maximum at ``best``.

    If it ``is_wary``, it raises :class:`HigherMaximum` on finding one.
    """

    def __init__(
        self,
        likelihood: Likelihood,
        best: Array,
        place: int,
        effect: DesignEffect,
        df: float,
        is_wary: bool,
    ) -> None:
        self._likelihood = likelihood
        self._space = Space(likelihood)
        self._name = self._space.names[place]
        self._is_log = np.array([p.link == "log" for p in likelihood.parameters.values()])
        self._best = self._bent(best)
        self._place = place
        self._estimate = best[place]
        self._effect = effect
        self._df = df
        self._is_wary = is_wary
        (self._terms,) = likelihood.each([self._space.named(best)])
        # The parameters of other treatments hardly respond, so they stay as they are guessed.
        column, label = likelihood.parameters[self._name].treatment or (None, None)
        self._unrelated = [
            name
            for name, p in likelihood.parameters.items()
            if p.treatment and p.treatment[0] == column and p.treatment[1] != label
        ]

    def trace(self, one_error: Array, rivals: Sequence[Array]) -> Profile:
        """Go out on both sides.

        ``one_error`` is a guess at how all parameters move when the statistic rises by 1.
        ``rivals`` are other local maxima that fit about as well.
        """
        low, high = self._space.low[self._place], self._space.high[self._place]
        for shares in self._likelihood.shares:
            if self._name in shares.names:
                high = shares.total
                low = high if shares.exhaustive and len(shares.names) == 1 else low
        one_error = one_error / np.where(self._is_log, np.cosh(self._best / self._space.scale), 1)
        rivals = [self._bent(rival) for rival in rivals]
        points: dict[float, float] = {}
        for sign, bound in (-1, low), (1, high):
            room = sign * (self._bent(np.full_like(self._best, bound)) - self._best)[self._place]
            for knot in self._side(sign, room, sign * one_error, rivals):
                points.setdefault(knot.value, sign * knot.statistic)
        values, statistics = np.transpose(sorted(points.items()))
        return Profile(values, statistics, self._df, (low, high))

    def _bent(self, point: Array) -> Array:
        """Put large precisions on a log scale, on which their ridges are nearly straight."""
        scale = self._space.scale
        return np.where(self._is_log, scale * np.arcsinh(point / scale), point)

    def _unbent(self, point: Array) -> Array:
        scale = self._space.scale
        return np.where(
            self._is_log, scale * np.sinh((point / scale).clip(-_FARTHEST, _FARTHEST)), point
        )

    def _side(
        self, sign: int, room: float, one_error: Array, rivals: Sequence[Array]
    ) -> list[_Knot]:
        knots = [_Knot(0.0, 0.0, self._best, self._estimate)]
        farthest = max(rivals, key=lambda rival: sign * rival[self._place], default=self._best)
        if sign * (farthest - self._best - one_error)[self._place] > 0:
            knots.append(self._visit(farthest))
        critical = student.isf(TAIL, self._df)
        focus = self._likelihood.focus
        is_costly = focus is not None and (focus.is_costly or len(self._best) > _MANY_PARAMETERS)
        targets = _FEW_TARGETS if is_costly else _TARGETS
        for multiple, tolerance in targets.items():
            target = multiple * critical
            for _ in range(_MOST_TRIES):
                inner = max(i for i, knot in enumerate(knots) if knot.statistic <= target)
                nearest = min(abs(knot.statistic - target) for knot in knots[inner : inner + 2])
                left = room - knots[inner].distance
                if nearest < tolerance * critical or left < _NO_ROOM * abs(one_error[self._place]):
                    break
                step = _next_step(knots, inner, target, one_error)
                reach = left / abs(step[self._place])
                knots.insert(inner + 1, self._visit(knots[inner].point + min(reach, 1) * step))
        return knots

    def _visit(self, guess: Array) -> _Knot:
        """Hold the parameter at its value in a guess, and fit the others from theirs."""
        guess = self._unbent(guess)
        value = guess[self._place].clip(self._space.low[self._place], self._space.high[self._place])
        values = self._space.named(self._space.nearest(guess))
        held = {name: values[name] for name in self._unrelated} | {self._name: value}
        likelihood, end = search_locally(self._likelihood, values, held, _DAMPING)
        values = end.values
        (terms,) = likelihood.each([values])
        changes = self._terms - terms
        ratio = 2 * self._likelihood.term_weights @ changes
        effect = self._effect(changes) if callable(self._effect) else self._effect
        if self._is_wary and ratio < -2 * _CLEARLY_HIGHER:
            raise HigherMaximum(values)
        statistic = np.sqrt(max(ratio, 0) / effect)
        point = self._bent(np.array(list(values.values())))
        return _Knot(abs(point - self._best)[self._place], statistic, point, value)


def _next_step(knots: list[_Knot], inner: int, target: float, one_error: Array) -> Array:
    """Guess how all parameters move, from the last knot within a target to the target."""
    last = knots[inner]
    missing = target - last.statistic
    if inner + 1 < len(knots):
        beyond = knots[inner + 1]
        rise = beyond.statistic - last.statistic
        share = np.clip(missing / rise, 0.1, 0.9) if rise < target else 0.5  # it is far from linear
        return share * (beyond.point - last.point)
    if inner == 0:
        return missing * one_error
    growth = min(target / max(last.statistic, 1e-9), _FASTEST_GROWTH)
    before = knots[inner - 1]
    direction = (last.point - before.point) / (last.distance - before.distance)
    return (growth - 1) * last.distance * direction
