"""Printing results."""

import json
import math
import sys
import textwrap
from typing import TYPE_CHECKING, Any

import click

from gamelearn._utils.words import LINE_WIDTH

if TYPE_CHECKING:
    import pandas as pd


class Interrupted(click.ClickException):
    """Ctrl-C, with a word on how to go on."""

    exit_code = 130  # as shells report it


def wrap(text: str) -> str:
    """Break a paragraph into lines for the terminal."""
    return textwrap.fill(text, LINE_WIDTH, break_on_hyphens=False)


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
