"""The ways in which this package compiles a function."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, ParamSpec, TypeVar

import numpy as np

from gamelearn._utils.numba_guard import numba_guard

#: Under ``NUMBA_DISABLE_JIT=1``, or if numba fails to load, kernels run as plain Python.
IS_COMPILING = False
with numba_guard():
    import numba
    from numba.extending import register_jitable

    IS_COMPILING = not numba.config.DISABLE_JIT

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Kernel:
    """A function that Python calls. If numba cannot compile it, it runs as it is written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.plain = np.errstate(all="ignore")(function)  # as compiled code does
        self.compiled = subroutine(function) if IS_COMPILING else None

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is not None:
            try:
                return self.compiled(*arguments)
            except Exception:
                if self._compiles_for(arguments):
                    raise  # it ran, so the error is its own
                self.compiled = None
        return self.plain(*arguments)

    def _compiles_for(self, arguments: tuple[Any, ...]) -> bool:
        assert self.compiled is not None
        with numba_guard():
            self.compiled.compile(tuple(map(numba.typeof, arguments)))
            return True
        return False


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL, and cache the result wherever a folder is writable."""
    return Kernel(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile and cache a function that kernels call, and that is too large to write into each."""
    compiled = function
    if IS_COMPILING:
        with numba_guard():
            compiled = numba.njit(nogil=True, **_OPTIONS)(function)
            from gamelearn._utils.kernel_cache import give_cache, source_digest

            give_cache(compiled, function, source_digest(function.__module__))
    return compiled


def helper(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Leave a function as it is for Python, but let the kernels that call it compile it."""
    return _jitable(function)


def inline(function: Callable[..., Any]) -> Any:
    """Like :func:`helper`, but its code is written into each caller's."""
    return _jitable(function, forceinline=True)


def inline_reordering(function: Callable[..., Any]) -> Any:
    """Like :func:`inline`, but sums may be taken in any order, so that they vectorise."""
    return _jitable(function, forceinline=True, fastmath={"reassoc", "contract"})


def _jitable(
    function: Callable[_Arguments, _Result], **options: Any
) -> Callable[_Arguments, _Result]:
    if IS_COMPILING:
        with numba_guard():
            register_jitable(**_OPTIONS, **options)(function)
    return function
