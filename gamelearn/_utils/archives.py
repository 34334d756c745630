"""Versioned ``.npz`` files, which hold arrays and never a pickle."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from gamelearn._utils.files import atomic_write, check_archive
from gamelearn._utils.typing import Array, FilePath

# What zipfile, numpy's parser of headers, or a reader of the arrays may raise on a damaged file.
_READ_ERRORS = (
    EOFError,
    IndexError,
    KeyError,
    MemoryError,
    NotImplementedError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)
_READERS = {"gamelearn.population": "PopulationLearner.load", "gamelearn.model": "load_model"}


class Unusable(Exception):
    """The file is sound, but cannot be used as asked. The message follows the file's name."""


def write_archive(path: FilePath, format: str, version: int, arrays: Mapping[str, Any]) -> None:
    """Write arrays, under the name and the version of their format."""
    with atomic_write(path) as file:
        np.savez(file, format=format, version=version, **arrays)


@contextmanager
def reading_archive(
    path: FilePath, format: str, newest: int
) -> Iterator[tuple[int, dict[str, Array]]]:
    """Yield a file's version and arrays. What goes wrong in reading them is blamed on the file."""
    with Path(path).open("rb") as file:
        try:
            _check_whole(file)
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                version = _checked_version(archive, format, newest)
                yield version, dict(archive)
        except Unusable as error:
            raise ValueError(f"{path} {error}") from None
        except _READ_ERRORS as error:
            kind = format.replace(".", " ")
            raise ValueError(f"{path} is not a whole {kind} file: {error}") from None


def _checked_version(archive: Mapping[str, Array], format: str, newest: int) -> int:
    """Return an archive's version, and refuse another format or a newer version."""
    if "format" not in archive:
        raise ValueError("it is an archive of something else")
    found = str(archive["format"])
    if found != format and found in _READERS:
        raise Unusable(f"is a {found.replace('.', ' ')} file; open it with {_READERS[found]}.")
    if found != format:
        raise ValueError(f"it is an archive of something else ({found})")
    version = int(archive["version"])
    if version > newest:
        raise Unusable(
            f"has format version {version}, which is newer than this gamelearn reads "
            f"({newest}). Upgrade gamelearn."
        )
    return version


def _check_whole(file: BinaryIO) -> None:
    """Test the checksums. numpy stops reading an array where its header says, and misses them."""
    if not zipfile.is_zipfile(file):
        raise ValueError("it is not an .npz archive, or it is truncated")
    with zipfile.ZipFile(file) as archive:
        check_archive(archive)
        damaged = archive.testzip()
        if damaged is not None:
            raise ValueError(f"its {damaged.removesuffix('.npy')} array is damaged")
