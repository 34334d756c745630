"""The folder of ``--out``, whose results change all at once or not at all."""

import errno
import json
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import click

from gamelearn._utils.files import finish_replacing, replace_together

_NO_LOCKS = errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP
DRAFTS = ".gamelearn-drafts"
_LOCK = ".gamelearn.lock"
_AUTHORS = ".gamelearn-results.json"  # the command that wrote each file


@contextmanager
def claim(folder: Path, names: Sequence[str], may_replace: bool) -> Iterator[None]:
    """Lock a folder for one run, and refuse one whose files must not be replaced."""
    _check_inputs(folder, names)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = _lock(folder)
    except OSError as error:
        raise click.ClickException(f"Cannot write to {folder}: {error.strerror}.") from None
    with lock:
        finish_replacing(folder)  # and clear up whatever else a killed run left
        shutil.rmtree(folder / DRAFTS, ignore_errors=True)
        for partial in _matching(folder, [f".{name}.*.partial" for name in names]):
            partial.unlink()
        for path in _matching(folder, names):
            if path.is_dir():
                raise click.ClickException(f"{path} is a folder, so no result can replace it.")
            if not may_replace:
                can_resume = "resume" in click.get_current_context().params
                advice = "--resume to go on or " if can_resume else ""
                raise click.ClickException(
                    f"{folder} already holds {path.name}. Choose another folder, or pass "
                    f"{advice}--overwrite to replace it."
                )
        (folder / DRAFTS).mkdir()
        try:
            yield
        finally:
            shutil.rmtree(folder / DRAFTS, ignore_errors=True)
            if is_new and {path.name for path in folder.iterdir()} <= {_LOCK}:
                shutil.rmtree(folder, ignore_errors=True)


def publish(folder: Path, names: Sequence[str], written: Sequence[Path]) -> None:
    """Put the drafts in place of all that this command wrote before. Other files stay."""
    command = click.get_current_context().command.name
    authors = json.loads((folder / _AUTHORS).read_bytes()) if (folder / _AUTHORS).exists() else {}
    inputs = {path.resolve() for path in _named_paths()}
    others = [path for path in _matching(folder, names) if path.resolve() not in inputs]
    earlier = [path.name for path in others if path not in written]
    outdated = [name for name in earlier if authors.get(name) == command]
    authors = {name: author for name, author in authors.items() if name not in outdated}
    authors |= {path.name: command for path in written}
    (folder / DRAFTS / _AUTHORS).write_text(json.dumps(authors))
    replace_together(folder, folder / DRAFTS, outdated)
    for name in set(earlier) - set(authors) - set(outdated):
        warnings.warn(f"{folder / name} is left from an earlier run.", stacklevel=1)


def _check_inputs(folder: Path, names: Sequence[str]) -> None:
    """Refuse to put results in the place of any file, or into any folder, that was named."""
    if not folder.is_dir():
        return
    results = [path for path in _matching(folder, names) if path.exists()]
    for source in _named_paths():
        if folder.samefile(source):
            raise click.UsageError(
                "--out must not be the data folder; its files would be read as data."
            )
        for path in source.iterdir() if source.is_dir() else [source]:
            if path.exists() and any(map(path.samefile, results)):
                raise click.UsageError(
                    f"--out would replace {path}, which is an input. Choose another folder."
                )


def _named_paths() -> Iterator[Path]:
    """Yield each of the command's inputs that is a file or a folder."""
    arguments = click.get_current_context().params
    for option in "source", "data", "runs", "model":
        given = arguments.get(option) or ()
        for name in given if isinstance(given, tuple) else [given]:
            if Path(name).is_file() or (option in ("data", "runs") and Path(name).is_dir()):
                yield Path(name)


def _matching(folder: Path, names: Sequence[str]) -> list[Path]:
    return [path for name in names for path in sorted(folder.glob(name))]


def _lock(folder: Path) -> AbstractContextManager[object]:
    """Lock a folder, unless it is on a mount that has no locks."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise click.ClickException(f"Another gamelearn run is writing to {folder}.") from None
    except (OSError, NotImplementedError) as error:  # older filelocks raise the latter for ENOSYS
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise
    warnings.warn(f"{folder} cannot be locked; start no other run in it.", stacklevel=1)
    return nullcontext()
