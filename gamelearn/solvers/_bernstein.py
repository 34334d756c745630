"""The roots of a polynomial in Bernstein's form, which is how a gain depends on one chance."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, xlog1py, xlogy

from gamelearn._utils.typing import Array

_NARROWEST = 1e-7  # roots that are closer are taken for one, at which the polynomial may touch 0
_ROUNDING = 1e-14  # of the largest coefficient


def inner_roots(coefficients: Array) -> list[float]:
    """Return the chances p between 0 and 1 at which ``coefficients[Binomial(n, p)]`` has mean 0."""
    return list(_roots(coefficients, 0.0, 1.0, _ROUNDING * np.abs(coefficients).max()))


def _roots(coefficients: Array, low: float, high: float, rounding: float) -> Iterator[float]:
    """Halve an interval until it has one root or none: there are no more than changes of sign."""
    filled = np.flatnonzero(coefficients)
    n_changes = np.count_nonzero(np.diff(np.sign(coefficients[filled])))
    middle = (low + high) / 2
    if n_changes == 1:
        yield low + (high - low) * _only_root(coefficients, filled)
    elif n_changes > 1 and high - low < _NARROWEST:
        yield middle
    elif n_changes > 1:
        left, right = _halves(coefficients)
        height = abs(right[0])  # of the polynomial, at the middle
        is_at_middle = height <= rounding and height < np.abs(right).max() * _NARROWEST
        if is_at_middle:
            left[-1] = right[0] = 0
        yield from _roots(left, low, middle, rounding)
        if is_at_middle:
            yield middle
        yield from _roots(right, middle, high, rounding)


def _only_root(coefficients: Array, filled: Array) -> float:
    """Find it on a scale on which no term underflows, and roots at the ends are divided out."""
    log_weights = -gammaln(filled + 1) - gammaln(len(coefficients) - filled)

    def scaled(chance: float) -> float:
        logs = log_weights + xlogy(filled - filled[0], chance)
        logs += xlog1py(filled[-1] - filled, -chance)
        return np.exp(logs - logs.max()) @ coefficients[filled]

    return brentq(scaled, 0, 1, xtol=1e-15)


def _halves(coefficients: Array) -> tuple[Array, Array]:
    """Return the coefficients on each half of the interval, by de Casteljau's algorithm."""
    left, right = np.empty_like(coefficients), np.empty_like(coefficients)
    means = coefficients
    for depth in range(len(coefficients)):
        left[depth], right[-1 - depth] = means[0], means[-1]
        means = (means[:-1] + means[1:]) / 2
    return left, right
