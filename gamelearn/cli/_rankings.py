"""Held-out rankings, in words and as a page."""

from pathlib import Path

import pandas as pd

from gamelearn._utils.words import counted
from gamelearn.choice import Rankings
from gamelearn.cli import _views
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Section, write_report
from gamelearn.datasets import Data, Experiment
from gamelearn.games import holds_groups

_ON_HS99 = (
    " The published HS99 values were estimated on the games of Haruvy and Stahl (2007), so on "
    "those they are in-sample."
)


def guide(hold_out: str, data: Data) -> str:
    """Say how to read a ranking."""
    is_one_shot = isinstance(data, Experiment)
    benchmark = "each game's own shares" if is_one_shot else "the history model, a flexible learner"
    return (
        f"The ranking holds out each {hold_out}. nll is the negative log-likelihood per choice; "
        "lower is better. gap is the excess over the best model, with its 95% interval from low to "
        "high: if that holds 0, these data cannot tell the two apart. completeness is the share of "
        f"the way from guessing to {benchmark}; it is left out if that is no better than guessing."
    )


def shown(ranking: pd.DataFrame) -> pd.DataFrame:
    """Return a ranking without the columns that are empty, or only for its file."""
    is_empty = (ranking.isna() | (ranking == "")).all()
    return ranking.loc[:, ~is_empty & ~ranking.columns.isin(["rmse", "chi_square"])]


def paragraphs(rankings: Rankings, data: Experiment) -> list[str]:
    """Return what ``gamelearn compare`` prints."""
    tables = [
        f"{_heading(shape, comparison.data)}\n{format_table(shown(comparison.table))}"
        for shape, comparison in rankings.comparisons.items()
    ]
    return [*tables, wrap(_lead(rankings, data)), *map(wrap, rankings.notes)]


def write_ranking_report(path: Path, rankings: Rankings, data: Experiment) -> None:
    """Write each ranking, and how its best model does game by game."""
    from gamelearn.plotting import RankingDisplay

    sections = []
    for shape, comparison in rankings.comparisons.items():
        table = shown(comparison.table)
        picture = "The gap to the best model, with its 95% interval.", RankingDisplay(table)
        sections.append(Section(_heading(shape, comparison.data), "", [table], [picture]))
        best, note = comparison.table.loc[0, ["model", "note"]]
        title = f"Held-out predictions of {best}" + (f", though it is {note}" if note else "")
        shares = {best: comparison.predictions[best]}
        sections.append(_views.section(title, comparison.data, shares))
    if rankings.notes:
        sections.append(Section("Notes", " ".join(rankings.notes)))
    lead = _lead(rankings, data)
    write_report(path, "Which model explains the choices?", lead, sections, data)


def _lead(rankings: Rankings, data: Experiment) -> str:
    has_hs99 = (rankings.table["model"] == "HS99, published").any()
    return guide(rankings.hold_out, data) + (_ON_HS99 if has_hs99 else "")


def _heading(shape: str, data: Experiment) -> str:
    """Say what one ranking is on."""
    shapes = "All shapes" if shape == "all" else ", ".join(data.views["shape"].unique())
    if holds_groups(data.games):
        shapes = "Group games"
    return f"{shapes}: {_views.counted_games(data)}, {counted(data.weights.sum(), 'choice')}"
