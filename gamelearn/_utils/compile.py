"""The one way in which this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from gamelearn._utils.kernel_cache import KernelCache

#: Under ``NUMBA_DISABLE_JIT=1``, kernels run as plain Python.
IS_COMPILING = not numba.config.DISABLE_JIT


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL, and cache the result wherever a folder is writable."""
    if not IS_COMPILING:
        return np.errstate(all="ignore")(function)  # as compiled code does
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # there is no writable folder, or no source file
        compiled._cache = KernelCache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return numba.njit(nogil=True, error_model="numpy", forceinline=True)(function)


def inline_reordering(function: Callable[..., Any]) -> Any:
    """Like :func:`inline`, but sums may be taken in any order, so that they vectorise."""
    flags = {"reassoc", "contract"}
    return numba.njit(nogil=True, error_model="numpy", forceinline=True, fastmath=flags)(function)
