"""The rankings of ``gamelearn compare``, in words and as a page."""

from pathlib import Path

import pandas as pd

from gamelearn.choice import Comparison, Rankings
from gamelearn.cli._output import counted, format_table, wrap
from gamelearn.cli._report import Section, write_report
from gamelearn.cli._views import EXTENT, counted_games, shares_by_view
from gamelearn.datasets import Experiment

_GUIDE = (
    "Figures hold out each {hold_out}. nll is the negative log-likelihood per choice; lower is "
    "better. gap is the excess over the best model, with its 95% interval from low to high: if "
    "that holds 0, these data cannot tell the two apart. completeness is the share of the way "
    "from uniform to each game's own shares. The published HS99 values were estimated on the games "
    "of Haruvy and Stahl (2007), so on those they are in-sample."
)


def paragraphs(rankings: Rankings, hold_out: str) -> list[str]:
    """Return what the command prints."""
    tables = [
        f"{_heading(shape, comparison.data)}\n{format_table(_shown(comparison))}"
        for shape, comparison in rankings.comparisons.items()
    ]
    return [*tables, wrap(_GUIDE.format(hold_out=hold_out)), *map(wrap, rankings.notes)]


def write_ranking_report(path: Path, rankings: Rankings, hold_out: str, data: Experiment) -> None:
    """Write the page."""
    sections = []
    for shape, comparison in rankings.comparisons.items():
        sections += _sections(shape, comparison)
    if rankings.notes:
        sections.append(Section("Notes", " ".join(rankings.notes)))
    guide = _GUIDE.format(hold_out=hold_out)
    write_report(path, "Which model explains the choices?", guide, sections, data)


def _sections(shape: str, comparison: Comparison) -> list[Section]:
    """Return one ranking, and how its best model does game by game."""
    from gamelearn.plotting import CalibrationDisplay, RankingDisplay

    table = _shown(comparison)
    best = comparison.table["model"].iloc[0]
    note = comparison.table["note"].iloc[0]
    caveat = f", though it is {note}" if note else ""
    proba = comparison.predictions[best]
    pictures = [
        ("The gap to the best model, with its 95% interval.", RankingDisplay(table)),
        (
            f"Held-out predictions of the best model, {best}{caveat}.",
            CalibrationDisplay(comparison.counts, proba),
        ),
    ]
    return [
        Section(_heading(shape, comparison.data), tables=[table], pictures=pictures),
        Section(
            f"Game by game, under {best}",
            f"The {EXTENT}.",
            [shares_by_view(comparison.data, {"predicted": proba})],
            folded=True,
        ),
    ]


def _heading(shape: str, data: Experiment) -> str:
    """Say what one ranking is on."""
    shapes = "All shapes" if shape == "all" else ", ".join(data.views["shape"].unique())
    return f"{shapes}: {counted_games(data)}, {counted(data.weights.sum(), 'choice')}"


def _shown(comparison: Comparison) -> pd.DataFrame:
    """Return a ranking, without its column of notes if that is empty."""
    table = comparison.table
    return table if (table["note"] != "").any() else table.drop(columns="note")
