"""Keeping a job that fits many times from repeating its warnings."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Show each text once. Python's own record of them is wiped whenever a filter changes."""
    show = warnings.showwarning
    shown: set[str] = set()

    def show_if_new(message: Warning | str, *place: Any, **options: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            show(message, *place, **options)

    with warnings.catch_warnings():
        warnings.showwarning = show_if_new
        yield
