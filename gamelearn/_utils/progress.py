"""Progress bars on standard error."""

import multiprocessing
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm import tqdm

from gamelearn._utils.context import set_for_now

_PATIENCE = 1.0  # seconds, after which a bar that nobody asked for appears
_SCREEN_INTERVAL, _LOG_INTERVAL = 0.1, 2.0  # seconds between two drawings
_Item = TypeVar("_Item")

_is_within_bar = ContextVar("is_within_bar", default=False)
_is_command = ContextVar("is_command", default=False)


@contextmanager
def progress_bar(
    label: str, total: int | None = None, *, show: bool | None = None, **options: Any
) -> Iterator[Any]:
    """Show how some work is going, in place of any bars of its parts. It also decorates.

    By default the bar appears only if somebody is kept waiting, and goes when the work is done.
    Without a ``total`` it is a clock. In a log file it is redrawn only now and then.
    """
    if show is None:
        show = _is_watched() and not _is_within_bar.get()
        options |= {"delay": _PATIENCE, "leave": False}
    with set_for_now(_is_within_bar, True):
        if show:
            with _shown(label, total, options) as bar:
                yield bar
        else:
            yield _Hidden()


def only_if_slow(show: bool | None) -> bool | None:
    """Return ``show`` for a step that is usually too quick for a bar, even if one was asked for."""
    return False if show is False else None


def gather_with_progress(
    items: Iterable[_Item], label: str, total: int, **options: Any
) -> list[_Item]:
    """List some items that take a while to come, under a :func:`progress_bar`."""
    gathered = []
    with progress_bar(label, total, **options) as bar:
        for item in items:
            gathered.append(item)
            bar.update()
    return gathered


def as_command() -> AbstractContextManager[None]:
    """Show progress even if standard error is no terminal."""
    return set_for_now(_is_command, True)


def _is_watched() -> bool:
    is_worker = (
        multiprocessing.current_process().name != "MainProcess"
        or threading.current_thread() is not threading.main_thread()
    )
    return not is_worker and (_is_command.get() or _is_screen())


def _is_screen() -> bool:
    is_notebook = "ipykernel" in sys.modules
    return is_notebook or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def _shown(label: str, total: int | None, options: dict[str, Any]) -> Iterator[tqdm]:
    """Draw a bar, and keep its clock going while no step ends."""
    if total is None:
        options["bar_format"] = "{desc}: {elapsed}"
    interval = _SCREEN_INTERVAL if _is_screen() else _LOG_INTERVAL
    is_done = threading.Event()
    # A bar that waits to appear does so on time, however seldom it is redrawn after that.
    first_interval = min(interval, options.get("delay", interval))
    options |= {"mininterval": first_interval, "miniters": 0, "smoothing": 0}
    with _Bar(None, label, total, **options) as bar:

        def tick() -> None:
            while not is_done.wait(_SCREEN_INTERVAL):
                if bar.update(0):  # it was drawn
                    bar.mininterval = interval

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            is_done.set()
            clock.join()


class _Bar(tqdm):
    def __del__(self) -> None:
        """Leave closing to ``with``. tqdm's own fails on a bar that Ctrl-C left half made."""


class _Hidden:
    """Stands in for a bar. Even a disabled tqdm makes a lock, which a killed worker would leak."""

    def update(self, n_steps: int = 1) -> None:
        """Do nothing."""
