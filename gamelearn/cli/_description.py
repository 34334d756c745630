"""What was read, for the terminal, for JSON and for the top of a report."""

from typing import TYPE_CHECKING

import pandas as pd

from gamelearn.cli._output import format_table, wrap

if TYPE_CHECKING:
    from gamelearn.datasets import Data

MATCHING_WORDS = {
    "mean": "mean matching: each player is paid against the whole group, and sees all its choices",
    "random": "random matching: players are paired anew each period, and see only their opponent",
    "fixed": "fixed matching: players stay in pairs, and see only their partner",
    "fixed and random": "fixed and random matching: players see only their own opponents",
}
GROUP_MATCHING_WORDS = {
    "fixed": "partners, who stay together and see their own group's outcome",
    "random": "strangers, who are regrouped in each period and see their own group's outcome",
    "fixed and random": "partners and strangers, who see their own group's outcome",
}
_REMARKS = {"left_out": "Left out", "not_recorded": "Not recorded"}


def description(data: "Data") -> pd.DataFrame:
    """Return ``describe()``, with None for a number that the records cannot show."""
    table = data.describe()
    unknown = {
        name: column.astype(object).where(column.notna(), None)
        for name, column in table.items()
        if column.hasnans
    }
    return table.assign(**unknown)


def table_and_remarks(data: "Data") -> tuple[pd.DataFrame, list[str]]:
    """Return the figures of each treatment, and a sentence for each thing to remark."""
    table = description(data)
    labels = table[[name for name in ("study", "treatment") if name in data.records]]
    names = pd.Series([" ".join(map(str, row)) for row in labels.to_numpy()])
    remarks = []
    for column, start in _REMARKS.items():
        for text, treatments in names.groupby(table.pop(column), sort=False):
            if not text:
                continue
            if len(treatments) < len(names):
                where = f" in {', '.join(treatments)}"
            elif column == "left_out" and len(names) > 1:
                where = " in each treatment"
            else:
                where = ""
            remarks.append(f"{start}{where}: {text}.")
    mean_periods = table.pop("mean_periods")
    if (mean_periods.round(1) != table["periods"]).any():
        table["periods"] = [
            f"{most} (mean {mean:.1f})" for most, mean in zip(table["periods"], mean_periods)
        ]
    return table, remarks


def paragraph(data: "Data") -> str:
    """Return what a command prints first."""
    table, remarks = table_and_remarks(data)
    return "\n".join(["What was read", format_table(table), *map(wrap, remarks)])
