"""Checks of arguments, with messages that name what arrived and what would work."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_option(value: Any, name: str, options: Collection[str]) -> None:
    """Require one of a few strings."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_integer(value: Any, name: str, low: int, high: float = math.inf) -> int:
    """Require an integer from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        limit = "up" if high == math.inf else f"to {high:,}"
        raise ValueError(f"{name} must be an integer from {low:,} {limit}; got {value!r}.")
    return int(value)


def check_real(
    value: Any, name: str, low: float, high: float = math.inf, ends: str = "[]"
) -> float:
    """Require a finite number in an interval, whose ``ends`` are open or closed brackets."""
    if isinstance(value, Real) and math.isfinite(number := float(value)):
        above = number >= low if ends[0] == "[" else number > low
        below = number <= high if ends[1] == "]" else number < high
        if above and below:
            return number
    interval = f"{ends[0]}{low:g}, {high:g}{ends[1] if high < math.inf else ')'}"
    raise ValueError(f"{name} must be a finite number in {interval}; got {value!r}.")
