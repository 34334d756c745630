"""Type aliases."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FilePath: TypeAlias = str | PathLike[str]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
#: Arrays, nested lists, pairs ``(A, B)``, ``Game`` objects and other libraries' games.
GamesLike: TypeAlias = Any
#: A row of numbers for each game: an array, a DataFrame, or a list of mixed lengths.
RowsLike: TypeAlias = Any
