"""Sorting a table's lines into groups, fast."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._records import combine


def group_by(table: Tidy, names: Sequence[str], *more: Array) -> Array:
    """Number the combinations of those of some known columns that a table has, and of ``more``."""
    columns = [table[name].codes for name in names if name in table]
    return combine([*columns, *more] or [np.zeros(len(table), dtype=np.int64)])
