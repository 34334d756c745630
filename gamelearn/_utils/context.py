"""Settings that hold for a stretch of code, in one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Value = TypeVar("_Value")


@contextmanager
def set_for_now(variable: ContextVar[_Value], value: _Value) -> Iterator[None]:
    """Give a variable a value, and afterwards its earlier one again."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
