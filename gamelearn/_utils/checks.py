"""Checks of arguments, with messages that name what arrived and what would work."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real


def as_names(names: str | Iterable[str]) -> list[str]:
    """Return one name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def check_option(value: object, name: str, options: Collection[str]) -> None:
    """Require one of a few strings."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_integer(value: object, name: str, low: int, high: float = math.inf) -> int:
    """Require an integer from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        limit = "up" if high == math.inf else f"to {high:,}"
        raise ValueError(f"{name} must be an integer from {low:,} {limit}; got {value!r}.")
    return int(value)


def check_real(
    value: object, name: str, low: float, high: float = math.inf, ends: str = "[]"
) -> float:
    """Require a finite number in an interval, whose ``ends`` are open or closed brackets."""
    opening, closing = ends[0], ends[1]
    if isinstance(value, Real) and math.isfinite(value):
        number = float(value)
        is_above = number >= low if opening == "[" else number > low
        is_below = number <= high if closing == "]" else number < high
        if is_above and is_below:
            return number
    if high == math.inf:
        closing = ")"
    interval = f"{opening}{low:g}, {high:g}{closing}"
    raise ValueError(f"{name} must be a finite number in {interval}; got {value!r}.")
