"""The ways in which this package compiles a function."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.extending import register_jitable

from gamelearn._utils.kernel_cache import KernelCache, NoCache, source_digest

#: Under ``NUMBA_DISABLE_JIT=1``, kernels run as plain Python.
IS_COMPILING = not numba.config.DISABLE_JIT

_HELPER = {"error_model": "numpy", "no_cfunc_wrapper": True}
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL, and cache the result wherever a folder is writable."""
    if not IS_COMPILING:
        return np.errstate(all="ignore")(function)  # as compiled code does
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = _cache_for(function, source_digest(function.__module__))
    return compiled


def helper(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Leave a function as it is for Python, but let the kernels that call it compile it."""
    return register_jitable(**_HELPER)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Like :func:`helper`, but its code is written into each caller's."""
    return register_jitable(**_HELPER, forceinline=True)(function)


def inline_reordering(function: Callable[..., Any]) -> Any:
    """Like :func:`inline`, but sums may be taken in any order, so that they vectorise."""
    return register_jitable(**_HELPER, forceinline=True, fastmath={"reassoc", "contract"})(function)


def compile_apart(function: Callable[..., Any], signature: Any, sources: str) -> CFunc:
    """Compile and cache a function that kernels call by its ``address``.

    A kernel compiles all that it calls by name once more, whether a run needs it or not. The
    address holds only while the caller keeps the result. ``sources`` is its module's
    ``source_digest``.
    """
    options = {"error_model": "numpy"}
    compiled = CFunc(function, (signature.args, signature.return_type), locals={}, options=options)
    compiled._cache = _cache_for(function, sources)
    compiled.compile()
    return compiled


def _cache_for(function: Callable[..., Any], sources: str) -> KernelCache | NoCache:
    try:
        return KernelCache(function, sources)
    except (RuntimeError, OSError):  # there is no writable folder, or no source file
        return NoCache()
