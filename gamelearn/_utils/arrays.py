"""Small helpers for arrays."""

import numpy as np

from gamelearn._utils.typing import Array


def read_only(array: Array) -> Array:
    """Return a view that users' code can be shown, but cannot write to."""
    view = array.view()
    view.flags.writeable = False
    return view


def over_largest(array: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    """Divide by the largest absolute value along some axes. Zeros stay as they are."""
    largest = np.abs(array).max(axis=axis, keepdims=True, initial=0)
    return array / np.where(largest > 0, largest, 1)
