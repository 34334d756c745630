"""Whether a fit will be reported, or only scores other parts of the same data."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

from gamelearn._utils.context import set_for_now

_is_for_scoring = ContextVar("is_for_scoring", default=False)


def only_for_scoring() -> AbstractContextManager[None]:
    """Fit with no errors or warnings, and pass over what a fold does not show of a covariate."""
    return set_for_now(_is_for_scoring, True)


def is_only_for_scoring() -> bool:
    """Say whether :func:`only_for_scoring` is in force."""
    return _is_for_scoring.get()
