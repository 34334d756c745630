"""Progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(items: Iterable[Any] | None, label: str, total: int, **options: Any) -> Any:
    """Return a bar on standard error. In a log file it is redrawn only now and then."""
    interval = 0.1 if sys.stderr.isatty() else 10.0
    return tqdm(items, label, total, mininterval=interval, miniters=1, **options)
