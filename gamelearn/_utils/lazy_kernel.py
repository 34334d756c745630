"""Kernels that are compiled only once there is enough work for them.

Compiling takes seconds, and a few small games take milliseconds in plain Python. It is the same
function either way, and it must give the same bits. So it keeps to arithmetic on single numbers:
numpy's ``sum`` and ``exp`` of an array may round otherwise than numba's.
"""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

from gamelearn._utils.compile import kernel

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Work is counted in passes of inner loops. This many take about half a second in Python, which is
# about what it takes to load compiled code from the cache.
_MOST_PLAIN_WORK = 1_000_000


class LazyKernel(Generic[_Arguments, _Result]):
    """Runs a function in plain Python until its calls add up to much work, and then compiled."""

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        self._kernel = kernel(function)
        self._work_so_far = 0

    def for_work(self, work: int) -> Callable[_Arguments, _Result]:
        """Return the function to use for a call that will do about this much work."""
        self._work_so_far += work
        if self._work_so_far <= _MOST_PLAIN_WORK:
            return self._kernel.plain
        return self._kernel
