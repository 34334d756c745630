"""What a command puts out: paragraphs or JSON, and files."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from gamelearn.cli._folder import DRAFTS, claim, publish
from gamelearn.cli._output import show, show_json

if TYPE_CHECKING:
    from gamelearn.datasets import Data

Answer: TypeAlias = list[str] | dict[str, object]


class Results:
    """What one run puts out. Its files are drafted aside, and ``files`` lists where they end up."""

    def __init__(self, folder: Path | None, as_json: bool) -> None:
        self.folder = folder
        self.as_json = as_json
        self.files: list[Path] = []
        self.read: dict[str, object] = {}

    def path(self, name: str) -> Path:
        """Return where to draft a result."""
        self.files.append(self.kept(name))
        return self.kept(DRAFTS) / name

    def kept(self, name: str) -> Path:
        """Return the place in the folder itself, for work that an interruption must not lose."""
        return Path(self.folder or "", name)

    def announce(self, data: "Data | None", field: str = "data") -> None:
        """Print what was read, before any work on it, or else keep it for the JSON."""
        if data is not None:
            from gamelearn.cli._description import description, paragraph

            if self.as_json:
                self.read[field] = description(data)
            else:
                show(paragraph(data) + "\n")


def with_results(
    *names: str, fitted: Sequence[str] = (), required: bool = False
) -> Callable[[Callable[..., Answer]], Callable[..., None]]:
    """Give a command ``--out``, ``--overwrite`` and ``--json``, as one ``results``.

    ``names`` are the files that it may write, or their patterns, and ``fitted`` those that it
    writes only if it has data. The command returns its paragraphs, or the fields of its JSON.
    """

    def decorate(command: Callable[..., Answer]) -> Callable[..., None]:
        folder = click.Path(file_okay=False, path_type=Path)

        @click.option(
            "--out", type=folder, required=required, metavar="DIR", help="Folder for the report."
        )
        @click.option("--overwrite", is_flag=True, help="Replace earlier results in the folder.")
        @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
        @wraps(command)
        def run(out: Path | None, overwrite: bool, as_json: bool, **options: Any) -> None:
            from gamelearn._utils.progress import as_command

            results = Results(out, as_json)
            claimed = [*names, *fitted] if options.get("data") else names
            may_replace = overwrite or options.get("resume", False)
            with nullcontext() if out is None else claim(out, claimed, may_replace):
                with as_command():
                    answer = command(results=results, **options)
                if out is not None:
                    publish(out, [*names, *fitted], results.files)
            if isinstance(answer, dict):
                show_json({**results.read, **answer, "files": results.files})
            elif results.files:
                show(*answer, f"Wrote {', '.join(map(str, results.files))}.")
            else:
                show(*answer)

        return run

    return decorate
