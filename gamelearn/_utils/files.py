"""Writing files so that a crash leaves the old version whole, and checking archives."""

import math
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from zipfile import ZipFile

if TYPE_CHECKING:  # it imports numpy, which --help must not
    from gamelearn._utils.typing import FilePath

_MAX_EXPANSION = 50  # workbooks unpack to 5-25 times their size, and weights hardly compress
_HARMLESS_BYTES = 20_000_000  # any archive may unpack to so many


@contextmanager
def atomic_write(path: "FilePath") -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` once it is complete."""
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if partial.exists():
            partial.unlink()


def write_text(path: "FilePath", text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as file:
        file.write(text.encode())


def check_archive(archive: ZipFile, max_bytes: float = math.inf) -> None:
    """Refuse a zip archive that unpacks to too much, before any of it is unpacked."""
    unpacked = sum(member.file_size for member in archive.infolist())
    packed = Path(str(archive.filename)).stat().st_size
    limit = min(max(_MAX_EXPANSION * packed, _HARMLESS_BYTES), max_bytes)
    if unpacked > limit:
        raise ValueError(
            f"it unpacks to {unpacked / 1e6:,.0f} MB, and the limit for a file of its size is "
            f"{limit / 1e6:,.0f} MB"
        )
