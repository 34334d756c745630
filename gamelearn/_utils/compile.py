"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL, and cache the result wherever a folder is writable.

    The cache notices edits to the function's own file only, so kernels that call each other
    share a file.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # numba found no writable cache folder
        return compiled
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return numba.njit(nogil=True, error_model="numpy", forceinline=True)(function)
