"""A report: one self-contained HTML page.

Most runs write none, so whatever only a page needs is imported when one is written.
"""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from gamelearn import __version__
from gamelearn._utils.files import write_text
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.tables import format_cell
from gamelearn._utils.typing import Array
from gamelearn.cli._description import table_and_remarks
from gamelearn.games import AnyGame, GroupGame

if TYPE_CHECKING:
    from gamelearn.datasets import Data
    from gamelearn.plotting import Display

#: A caption, and what is drawn above it.
Picture: TypeAlias = "tuple[str, Display]"

_PICTURE_INCHES = 4.6, 3.6
_ACTIONS_SHOWN = 12
_STEPS_SHOWN = 11  # so that 0 to 20 and 0 to 100 are cut at round numbers


@dataclass(frozen=True)
class Section:
    """A heading with text, a list of lines, tables and captioned pictures, in that order."""

    title: str
    text: str = ""
    tables: Sequence[pd.DataFrame] = ()
    pictures: Sequence[Picture] = ()
    folded: bool = False
    lines: Sequence[str] = ()


def game_section(game: AnyGame) -> Section:
    """Return the payoffs, or of a large game their first rows and columns."""
    if isinstance(game, GroupGame):
        return _group_section(game)
    payoffs = game.to_frame().iloc[:_ACTIONS_SHOWN, :_ACTIONS_SHOWN].rename_axis("")
    is_cut = max(game.payoffs.shape[1:]) > _ACTIONS_SHOWN
    text = f"Up to {_ACTIONS_SHOWN} actions of each player are shown." if is_cut else ""
    return Section("The game", text, [payoffs.reset_index(allow_duplicates=True)])


def _group_section(game: GroupGame) -> Section:
    """Show some rows and columns at even steps, if there are many."""
    table = game.payoffs[0]
    rows, cols = map(_at_even_steps, table.shape)
    if game.statistic == "group_median":  # whose outcomes are pairs; instructions show these
        alike = np.repeat(rows[:, None], game.n_players, axis=1)
        cols = game.outcomes.met_by(alike)[:, 0]
    shown = pd.DataFrame(table[np.ix_(rows, cols)]).map("{:z.5g}".format)
    shown.columns = [game.col_labels[col] for col in cols]
    shown.insert(0, "action", np.take(game.row_labels, rows))
    text = f"A player's payoff, by their own action and by the others' {game.outcomes.in_words}."
    if len(rows) * len(cols) < table.size:
        text += " Only some of each are shown."
    return Section("The game", text, [shown])


def _at_even_steps(n_places: int) -> Array:
    return np.unique(np.linspace(0, n_places - 1, _STEPS_SHOWN).round()).astype(int)


def _data_section(data: "Data") -> Section:
    table, remarks = table_and_remarks(data)
    return Section("What was read", " ".join(remarks), [table])


@progress_bar("Drawing")
def write_report(
    path: Path,
    title: str,
    lead: str,
    sections: Sequence[Section],
    *read: "Data | None",
    opening: Sequence[Section] = (),
) -> None:
    """Write the page, which begins with any data that were read, and an ``opening`` on them.

    All text is escaped, and pictures are embedded as images.
    """
    import jinja2

    loader = jinja2.PackageLoader("gamelearn.cli")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters |= {
        "image": _image,
        "cell": format_cell,
        "columns_of_words": _columns_of_words,
    }
    page = environment.get_template("report.html")
    if described := [_data_section(data) for data in read if data is not None]:
        results = [Section("Results", lead), *sections] if sections else []
        sections = [*described, *opening, *results]
        lead = ""
    write_text(path, page.render(title=title, lead=lead, sections=sections, version=__version__))


def _columns_of_words(table: pd.DataFrame) -> list[bool]:
    """Mark the columns whose cells all start with a letter. They are set left, and may wrap."""
    return [all(format_cell(cell)[:1].isalpha() for cell in cells) for _, cells in table.items()]


def write_figure(path: Path, display: "Display") -> None:
    """Write a picture as a PDF file, for a paper."""
    path.write_bytes(_drawn(display, "pdf", {"CreationDate": None}))


def _image(display: "Display") -> str:
    drawing = _drawn(display, "svg", {"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"


def _drawn(display: "Display", file_format: str, metadata: dict[str, None]) -> bytes:
    import matplotlib.style
    from matplotlib.figure import Figure

    # The same picture every time, whatever the user's own style. On a page its text is left to the
    # browser, which has fonts for any script.
    settings: Any = {"svg.hashsalt": "gamelearn", "svg.fonttype": "none", "pdf.fonttype": 42}
    buffer = io.BytesIO()
    with matplotlib.style.context(settings, after_reset=True), warnings.catch_warnings():
        if file_format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=_PICTURE_INCHES, layout="constrained")
        display.plot(figure.subplots())
        figure.savefig(buffer, format=file_format, dpi=150, metadata=metadata)
    return buffer.getvalue()
