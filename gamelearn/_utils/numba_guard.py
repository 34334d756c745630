"""What happens when numba's internals are not as we knew them.

The cache, the vector instructions and the functions that are called by address all reach below
numba's public interface, and nothing stops a user from installing a later version.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_failures: list[str] = []


@contextmanager
def numba_guard() -> Iterator[None]:
    """Turn any error into a warning, the first time, and stop trusting numba."""
    try:
        yield
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        _failures.append(f"{type(error).__name__}: {first_line}")
        if len(_failures) == 1:
            warnings.warn(
                f"gamelearn cannot use this version of numba ({_failures[0]}). Populations will "
                "train in the numpy engine, and other work may be slower too. Results agree up to "
                "rounding. For full speed, upgrade gamelearn or install an earlier numba.",
                stacklevel=3,
            )


def is_numba_trusted() -> bool:
    """Say whether all has gone well under :func:`numba_guard` so far."""
    return not _failures
