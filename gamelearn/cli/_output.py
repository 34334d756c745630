"""Output folders, and printing results."""

import errno
import json
import math
import sys
import tempfile
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

_LINE_WIDTH = 100
_NO_LOCKS = errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP


class Interrupted(click.ClickException):
    """Ctrl-C, with a word on how to go on."""

    exit_code = 130  # as shells report it


@contextmanager
def claim_folder(
    folder: Path | None, results: Sequence[str], overwrite: bool, advice: str = ""
) -> Iterator[None]:
    """Lock a writable folder for one run.

    ``results`` are the names or patterns of the files that the run writes. Unless ``overwrite``, a
    folder that holds one is refused; ``advice`` names other options to pass in that case.
    """
    if folder is None:
        yield
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise click.ClickException(f"Cannot write to {folder}: {error.strerror}.") from None
    with _lock(folder):
        found = [path.name for name in results for path in folder.glob(name)]
        if found and not overwrite:
            raise click.ClickException(
                f"{folder} already holds {found[0]}. Choose another folder, or pass "
                f"{advice}--overwrite to replace it."
            )
        for name in results:  # what a killed run left half written
            for leftover in folder.glob(f".{name}.*.partial"):
                leftover.unlink()
        yield


def _lock(folder: Path) -> AbstractContextManager[object]:
    """Lock a folder, unless it is on a mount that has no locks."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(folder / ".gamelearn.lock").acquire(blocking=False)
    except Timeout:
        raise click.ClickException(f"Another gamelearn run is writing to {folder}.") from None
    except (OSError, NotImplementedError) as error:  # older filelocks raise the latter for ENOSYS
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise
    warnings.warn(f"{folder} cannot be locked; start no other run in it.", stacklevel=1)
    return nullcontext()


def warn_of_leftovers(folder: Path, results: Sequence[str], written: Sequence[Path]) -> None:
    """Point out the files that match ``results``, but that this run did not write."""
    found = {path for name in results for path in folder.glob(name)}
    for earlier in sorted(found - set(written)):
        warnings.warn(f"{earlier} is left from an earlier run, not fitted anew.", stacklevel=1)


def wrap(text: str) -> str:
    """Break a paragraph into lines for the terminal."""
    return textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False)


def counted(number: float, noun: str) -> str:
    """Write a count with its noun, as in "1 game" or "1,200 games"."""
    digits = f"{number:,.0f}"
    return f"{digits} {noun}" if digits == "1" else f"{digits} {noun}s"


def on_files(files: Sequence[Path]) -> list[str]:
    """Return the paragraph that names the files which were written, or none if none were."""
    return [f"Wrote {', '.join(map(str, files))}."] if files else []


def show(*paragraphs: object) -> None:
    """Print paragraphs, with the control characters of users' labels made harmless."""
    text = "\n\n".join(map(str, paragraphs))
    text = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "replace").decode(encoding))


def show_json(result: dict[str, Any]) -> None:
    """Print strict JSON. DataFrames become lists of records, and NaN and infinity null."""
    click.echo(json.dumps(_plain(result), indent=2, allow_nan=False))


def format_table(frame: "pd.DataFrame") -> str:
    """Lay out a DataFrame for the terminal, with text flush left and numbers flush right."""
    from gamelearn._utils.tables import format_cell

    columns = []
    for name, values in frame.items():
        cells = [str(name), *map(format_cell, values)]
        align = str.rjust if values.dtype.kind in "iuf" else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns))


def _plain(value: Any) -> Any:
    """Turn a result into the types of JSON, with no need to import pandas or numpy."""
    if hasattr(value, "columns"):  # a DataFrame
        value = value.to_dict("records")
    elif hasattr(value, "_asdict"):  # a named tuple
        value = value._asdict()
    elif hasattr(value, "tolist"):  # an array, or one of numpy's numbers
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | None) else str(value)
