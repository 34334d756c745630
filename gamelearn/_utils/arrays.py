"""Small helpers for arrays."""

from gamelearn._utils.typing import Array


def read_only(array: Array) -> Array:
    """Return a view that users' code can be shown, but cannot write to."""
    view = array.view()
    view.flags.writeable = False
    return view
