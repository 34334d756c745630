"""Writing files so that a crash leaves the old version whole, and checking archives."""

import json
import math
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from zipfile import ZipFile

if TYPE_CHECKING:  # it imports numpy, which --help must not
    from gamelearn._utils.typing import FilePath

_MAX_EXPANSION = 50  # workbooks unpack to 5-25 times their size, and weights hardly compress
_HARMLESS_BYTES = 20_000_000  # any archive may unpack to so many
_READY = ".gamelearn-ready"
_OUTDATED = ".outdated"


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


def replace_together(folder: Path, drafts: Path, outdated: Sequence[str]) -> None:
    """Move the files of ``drafts`` into a folder, and delete its ``outdated`` ones.

    One renaming decides it. The old files go before any new one comes, so even a killed process
    leaves no mix of both, and :func:`finish_replacing` completes its work.
    """
    (drafts / _OUTDATED).write_text(json.dumps(list(outdated)))
    try:
        drafts.rename(folder / _READY)
        finish_replacing(folder)
    finally:
        finish_replacing(folder)  # after Ctrl-C


def finish_replacing(folder: Path) -> None:
    """Complete a :func:`replace_together` that was cut short, if there is one."""
    ready = folder / _READY
    if (ready / _OUTDATED).exists():
        new = [path.name for path in ready.iterdir() if path.name != _OUTDATED]
        for name in [*json.loads((ready / _OUTDATED).read_bytes()), *new]:
            (folder / Path(name).name).unlink(missing_ok=True)
        for name in new:
            (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def check_archive(archive: ZipFile, max_bytes: float = math.inf, size: int | None = None) -> None:
    """Refuse a zip archive that unpacks to too much, before any of it is unpacked."""
    unpacked = sum(member.file_size for member in archive.infolist())
    packed = size or Path(str(archive.filename)).stat().st_size
    limit = min(max(_MAX_EXPANSION * packed, _HARMLESS_BYTES), max_bytes)
    if unpacked > limit:
        raise ValueError(
            f"it unpacks to {unpacked / 1e6:,.0f} MB, and the limit for a file of its size is "
            f"{limit / 1e6:,.0f} MB"
        )
