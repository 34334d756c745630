"""The rankings of ``gamelearn compare``, in words and as a page."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.choice import Comparison, Rankings
from gamelearn.cli._report import Section, write_report
from gamelearn.datasets import Experiment

_GUIDE = (
    "Figures hold out each {}. nll is the negative log-likelihood per choice; lower is "
    "better. gap is the excess over the best model, with its 95% interval from low to high: if "
    "that holds 0, these data cannot tell the two apart. completeness is the share of the way "
    "from uniform to each game's own shares. The published HS99 values were estimated on the games "
    "of Haruvy and Stahl (2007), so on those they are in-sample."
)
_ACTIONS_SHOWN = 6
_VIEWS_SHOWN = 200


def guide(hold_out: str) -> str:
    """Say how to read a ranking."""
    return _GUIDE.format(hold_out)


def heading(shape: str, data: Experiment) -> str:
    """Say what one ranking is on."""
    n_games = len(data.views.drop_duplicates(["study", "game"]))
    shapes = "All shapes" if shape == "all" else ", ".join(data.views["shape"].unique())
    return f"{shapes}: {n_games:,} games, {data.weights.sum():,.0f} choices"


def shown(comparison: Comparison) -> pd.DataFrame:
    """Return a ranking, without its column of notes if that is empty."""
    table = comparison.table
    return table if (table["note"] != "").any() else table.drop(columns="note")


def write_ranking_report(path: Path, rankings: Rankings, hold_out: str) -> None:
    """Write the page."""
    sections = []
    for shape, comparison in rankings.comparisons.items():
        sections += _sections(shape, comparison)
    if rankings.notes:
        sections.append(Section("Notes", " ".join(rankings.notes)))
    write_report(path, "Which model explains the choices?", guide(hold_out), sections)


def _sections(shape: str, comparison: Comparison) -> list[Section]:
    """Return one ranking, and how its best model does game by game."""
    from gamelearn.plotting import CalibrationDisplay, RankingDisplay

    table = shown(comparison)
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
        Section(heading(shape, comparison.data), tables=[table], pictures=pictures),
        Section(
            f"Game by game, under {best}",
            f"The first {_ACTIONS_SHOWN} actions of up to {_VIEWS_SHOWN} views.",
            [shares_by_view(comparison.data, {"predicted": proba})],
            folded=True,
        ),
    ]


def shares_by_view(data: Experiment, predictions: Mapping[str, Array]) -> pd.DataFrame:
    """Return a line for each of the first views, with its observed and predicted shares as text."""
    views = data.views[:_VIEWS_SHOWN]
    names = [name for name in ("study", "treatment", "match", "game", "player") if name in views]
    table = views[[name for name in names if (views[name] != "").any()]].astype(str)
    table["actions"] = [" / ".join(actions[:_ACTIONS_SHOWN]) for actions in views["actions"]]
    table["observed"] = [_as_text(line / line.sum()) for line in data.counts[:_VIEWS_SHOWN]]
    for name, lines in predictions.items():
        table[name] = [_as_text(line) for line in lines[:_VIEWS_SHOWN]]
    return table


def _as_text(shares: Array) -> str:
    return " / ".join(f"{share:.2f}" for share in shares[:_ACTIONS_SHOWN])
