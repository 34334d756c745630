"""The exact value that a payoff stands for."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games._rounding import DOUBLE, grid_steps, is_typed, settle, tolerances

_ACCIDENTS = 1e-3  # about the share of all floats that would pass for a simple ratio
_ROUND_DIGITS = 8  # as few floats come within rounding of a decimal this short


def to_fractions(matrix: Array) -> Array:
    """Return one player's payoffs as fractions. Integers and fractions stay as they are."""
    values = matrix.ravel().tolist()
    floats = [value for value in values if isinstance(value, float | np.floating)]
    if floats:
        dtype = matrix.dtype if matrix.dtype.kind == "f" else np.array(floats).dtype
        doubles = settle(matrix.astype(dtype)).ravel()
        distinct = np.unique(doubles)
        meaning = dict(zip(distinct.tolist(), _meanings(distinct)))
        for place, double in enumerate(doubles.tolist()):
            if isinstance(values[place], float | np.floating):
                values[place] = meaning[double]
    # A fraction of numpy's integers could overflow.
    fractions = [
        Fraction(value.item() if isinstance(value, np.generic) else value) for value in values
    ]
    return np.array(fractions, dtype=object).reshape(matrix.shape)


def to_integers(matrix: Array) -> Array:
    """Rescale one player's payoffs to the smallest Python integers from 0 up."""
    fractions = to_fractions(matrix).ravel()
    scale = math.lcm(*(value.denominator for value in fractions))
    integers = [value.numerator * (scale // value.denominator) for value in fractions]
    shifted = np.array(integers, dtype=object) - min(integers)
    return shifted.reshape(matrix.shape) // (math.gcd(*shifted) or 1)


def _meanings(distinct: Array) -> list[Fraction]:
    """Read sorted doubles in the first way that suits them all.

    People who write 0.1 or 1/3 mean a tenth and a third, and those who compute payoffs on a grid
    mean its even steps. Ties between mixtures depend on it.
    """
    values = distinct.tolist()
    if typed := _all_or_none(map(_as_typed, values)):
        return typed
    tolerance = float(tolerances(distinct[None])[0, 0])
    # Ties have been settled, so a reading must not make new ones.
    places = _places_in_range(distinct, tolerance)
    if places and len(set(places)) == len(values):
        return _in_units(places, values, tolerance)
    rounded = _all_or_none(_as_round(value, tolerance) for value in values)
    if rounded and len(set(rounded)) == len(values):
        return rounded
    return [Fraction(value) for value in values]


def _all_or_none(readings: Iterable[Fraction | None]) -> list[Fraction] | None:
    """Collect readings, and give up at the first that fails."""
    found = []
    for reading in readings:
        if reading is None:
            return None
        found.append(reading)
    return found


@lru_cache(maxsize=1 << 16)
def _as_typed(value: float) -> Fraction | None:
    """Return the short decimal or simple ratio that rounds to ``value``, if there is one."""
    if value.is_integer() and abs(value) < DOUBLE.max_whole:
        return Fraction(int(value))
    if is_typed(value):
        return Fraction(f"{value:.{DOUBLE.digits}g}")
    # Numerator and denominator together may have as many digits as a typed decimal.
    max_denominator = math.isqrt(int(10**DOUBLE.digits / Fraction(abs(value))))
    ratio = Fraction(value).limit_denominator(max(max_denominator, 1))
    return ratio if float(ratio) == value and abs(value) < DOUBLE.max_whole else None


def _as_ratio(value: Fraction, tolerance: Fraction) -> Fraction | None:
    """Return the simple ratio within ``tolerance`` of a value, if there is one."""
    max_denominator = math.isqrt(int(Fraction(_ACCIDENTS) / tolerance)) if tolerance else 0
    ratio = value.limit_denominator(max_denominator) if max_denominator else Fraction(0)
    return ratio if abs(ratio - value) <= tolerance else None


def _as_round(value: float, tolerance: float) -> Fraction | None:
    """Return the simple ratio or short decimal within ``tolerance`` of a value, if there is one."""
    ratio = _as_ratio(Fraction(value), Fraction(tolerance))
    if ratio is not None:
        return ratio
    decimal = f"{value:.{_ROUND_DIGITS}g}"
    return Fraction(decimal) if abs(float(decimal) - value) <= tolerance else None


def _places_in_range(distinct: Array, tolerance: float) -> list[Fraction] | None:
    """Return each payoff's place from the lowest, 0, to the highest, 1, if all are simple."""
    if len(distinct) == 1:
        return None
    (steps,), (is_on_grid,) = grid_steps(distinct[None])
    if is_on_grid:
        return [Fraction(int(step), int(steps[-1])) for step in steps]
    low = Fraction(distinct[0])
    span = Fraction(distinct[-1]) - low
    return _all_or_none(
        _as_ratio((Fraction(value) - low) / span, Fraction(tolerance) / span) for value in distinct
    )


def _in_units(places: list[Fraction], values: list[float], tolerance: float) -> list[Fraction]:
    """Turn places from 0 to 1 back into payoffs.

    The payoffs nearest to zero and farthest from it fix the origin and the unit.
    """
    by_size = np.argsort(np.abs(values), kind="stable")
    near, far = by_size[0], by_size[-1]
    nearest = 0.0 if abs(values[near]) <= tolerance else values[near]
    anchors = nearest, values[far]
    rounded = _all_or_none(_as_round(value, tolerance) for value in anchors)
    origin, end = rounded or map(Fraction, anchors)
    span = (end - origin) / (places[far] - places[near])
    return [origin + span * (place - places[near]) for place in places]
