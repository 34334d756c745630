"""What the pretrained model knows before it meets a user's data, and the file that holds it."""

import hashlib
from functools import cache
from importlib.resources import as_file, files
from typing import NamedTuple

import numpy as np

from gamelearn._utils.archives import reading_archive, write_archive
from gamelearn._utils.typing import Array, FilePath
from gamelearn.games import unit_payoffs
from gamelearn.population import Network

FORMAT = "gamelearn.pretraining"
VERSION = 1

_GRID = 100_000  # steps in a payoff range
_OFF_GRID = 1 / np.pi  # keeps simple fractions away from the steps' edges, where rounding decides


class Pretraining(NamedTuple):
    """The networks, the size of their error in a new study, and digests of the games they saw."""

    networks: Network
    concentration: float
    digests: Array

    def save(self, path: FilePath) -> None:
        """Write a file of the current version."""
        hidden, output = self.networks
        arrays = {
            "hidden": hidden,
            "output": output,
            "concentration": self.concentration,
            "digests": self.digests,
        }
        write_archive(path, FORMAT, VERSION, arrays)


def read_pretraining(path: FilePath) -> Pretraining:
    """Read a file that :meth:`Pretraining.save` wrote."""
    with reading_archive(path, FORMAT, VERSION) as (_, arrays):
        networks = [arrays["hidden"], arrays["output"]]
        return Pretraining(networks, float(arrays["concentration"]), arrays["digests"])


@cache
def shipped_pretraining() -> Pretraining:
    """Read the package's own file, which ``benchmarks/pretrain.py`` writes."""
    with as_file(files("gamelearn.choice") / "data" / "pretrained.npz") as path:
        return read_pretraining(path)


def digests(games: Array) -> Array:
    """Return a hash of each game that ignores the order of actions, the units and the role."""
    steps = np.floor(unit_payoffs(games) * _GRID + _OFF_GRID).astype(np.int64)
    own, other = steps[:, 0], steps[:, 1]
    as_row = _sorted_rows(own * (_GRID + 1) + other)
    as_col = _sorted_rows((other * (_GRID + 1) + own).mT)
    texts = (repr(sorted(roles)).encode() for roles in zip(as_row, as_col))
    hashes = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(hashes, dtype="<u8")


def _sorted_rows(cells: Array) -> list[list[list[int]]]:
    return [sorted(rows) for rows in np.sort(cells, axis=2).tolist()]
