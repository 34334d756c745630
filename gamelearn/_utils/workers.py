"""Sharing tasks among processes.

A new process takes two seconds to load the package, which is much of a command's time. So in a
command this process works too, and its helpers join in once they are ready. Elsewhere it is left to
joblib, whose workers stay for the next call.
"""

import gc
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from importlib import import_module
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

from gamelearn._utils.context import set_for_now
from gamelearn._utils.progress import progress_bar

_WORTH_HELP = 3.0  # seconds of work left
_TASKS_IN_HAND = 3  # of a helper, who gets more only when this process has finished a task


class Helpers:
    """The other processes of a command."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._pool: ProcessPoolExecutor | None = None
        self._greetings: list[Future] = []

    def start(self, n_jobs: int | None) -> None:
        """Have them begin to load the package. This process counts as one of the jobs."""
        n_helpers = joblib.effective_n_jobs(n_jobs) - 1
        if self._pool is None and n_helpers > 0:
            self._pool = ProcessPoolExecutor(n_helpers, initializer=_load, initargs=[self._package])
            self._greetings = [self._pool.submit(int) for _ in range(n_helpers)]

    def stop(self) -> None:
        """End them, whatever they are doing."""
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)

    def share(self, tasks: Sequence[Any], n_jobs: int | None) -> Iterator[tuple[int, Any]]:
        """Yield the place and the result of each task, in any order."""
        start = time.perf_counter()
        waiting = deque(enumerate(tasks))
        given: dict[Future, int] = {}
        while waiting:
            for future in [future for future in given if future.done()]:
                yield given.pop(future), future.result()
            n_ready = sum(greeting.done() for greeting in self._greetings)
            # Toward the end, a helper gets no more than is left for this process.
            while self._pool and len(given) < n_ready * min(_TASKS_IN_HAND, len(waiting) - 1):
                place, (function, arguments, options) = waiting.popleft()
                given[self._pool.submit(function, *arguments, **options)] = place
            place, (function, arguments, options) = waiting.popleft()
            yield place, function(*arguments, **options)
            if (time.perf_counter() - start) / (place + 1) * len(waiting) > _WORTH_HELP:
                self.start(min(joblib.effective_n_jobs(n_jobs), len(waiting)))
        for future in as_completed(given):
            yield given[future], future.result()


_helpers: ContextVar[Helpers | None] = ContextVar("helpers", default=None)


@contextmanager
def with_helpers(package: str) -> Iterator[Helpers]:
    """Let :func:`run_tasks` use helpers. They start if work proves long, or when told to."""
    helpers = Helpers(package)
    try:
        with set_for_now(_helpers, helpers):
            yield helpers
    finally:
        helpers.stop()


def run_tasks(tasks: Sequence[Any], n_jobs: int | None, label: str, **options: Any) -> list[Any]:
    """Return the results of some of joblib's ``delayed`` calls, under a progress bar."""
    helpers = _helpers.get()
    results = [None] * len(tasks)
    with progress_bar(label, len(tasks), **options) as bar, one_thread_inside():
        if helpers is None or joblib.effective_n_jobs(n_jobs) == 1:
            finished: Any = enumerate(joblib.Parallel(n_jobs, return_as="generator")(tasks))
        else:
            finished = helpers.share(tasks, n_jobs)
        for place, result in finished:
            results[place] = result
            bar.update()
    return results


def _load(package: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command ends its helpers itself
    gc.disable()  # nothing that an import makes is garbage, now or later
    import_module(package)
    gc.freeze()
    gc.enable()
    one_thread_inside()  # for good


def one_thread_inside() -> AbstractContextManager[Any]:
    """Keep BLAS and OpenMP to one thread. Small products gain nothing from more."""
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Find the libraries, which takes milliseconds. Only an import can have added one."""
    return ThreadpoolController()
