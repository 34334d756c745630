"""The exact value that a payoff stands for."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from gamelearn._utils.typing import Array

# A double holds 16 digits. One in 10,000 matches a number of 12 digits by accident.
_DIGITS = 12


@lru_cache(maxsize=1 << 16)
def _as_typed(value: float) -> Fraction | None:
    """Return the short decimal or simple ratio that rounds to ``value``, if there is one."""
    if value.is_integer() and abs(value) < 2**53:
        return Fraction(int(value))
    decimal = f"{value:.{_DIGITS}g}"
    if float(decimal) == value:
        return Fraction(decimal)
    largest = math.isqrt(int(10**_DIGITS / Fraction(abs(value))))
    ratio = Fraction(value).limit_denominator(max(largest, 1))
    return ratio if float(ratio) == value else None


def to_fractions(matrix: Array) -> Array:
    """Return one player's payoffs as fractions.

    People who write 0.1 or 1/3 mean a tenth and a third, and the ties in their games depend
    on it. So floats are read that way when all of them allow it, and otherwise at face value.
    """
    values = matrix.ravel().tolist()
    exact = []
    for value in values:
        typed = _as_typed(value) if isinstance(value, float) else _rational(value)
        if typed is None:
            exact = [_rational(value) for value in values]
            break
        exact.append(typed)
    return np.array(exact, dtype=object).reshape(matrix.shape)


def to_integers(matrix: Array) -> Array:
    """Rescale one player's payoffs to the smallest Python integers from 0 up."""
    fractions = to_fractions(matrix).ravel()
    scale = math.lcm(*(value.denominator for value in fractions))
    integers = [value.numerator * (scale // value.denominator) for value in fractions]
    shifted = np.array(integers, dtype=object) - min(integers)
    return shifted.reshape(matrix.shape) // (math.gcd(*shifted) or 1)


def _rational(value: float | Fraction | np.generic) -> Fraction:
    return Fraction(value.item() if isinstance(value, np.generic) else value)  # type: ignore[arg-type]
