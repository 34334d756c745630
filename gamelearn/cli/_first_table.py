"""The table of treatments, for ``gamelearn describe`` and the top of ``gamelearn fit``."""

import pandas as pd

from gamelearn.cli._keywords import remarks, with_options
from gamelearn.cli._output import wrap
from gamelearn.cli._report import Section
from gamelearn.datasets import Data
from gamelearn.treatments import TreatmentTable, treatment_table


def tables(table: TreatmentTable) -> dict[str, pd.DataFrame]:
    """Return the figures by the names of their files."""
    named = {"means": table.means.reset_index(), "tests": table.tests, "units": table.units}
    over_time = {"by_period": table.by_period, "by_match": table.by_match}
    return named | {name: means for name, means in over_time.items() if means is not None}


def paragraphs(table: TreatmentTable) -> list[str]:
    """Return what a command prints."""
    lines = [line.rstrip() for line in table.to_frame().to_string().splitlines()]
    return ["\n".join([table.title, *lines]), *map(wrap, remarks(table.notes, table.cautions))]


def section(table: TreatmentTable) -> Section:
    """Return the table and its figures, for a page."""
    from gamelearn.plotting import TreatmentDisplay

    paths = {"match": table.by_match, "period": table.by_period}
    pictures = [
        (f"Means by {clock}, with one standard error.", TreatmentDisplay(table, over=clock))
        for clock, means in paths.items()
        if means is not None
    ]
    if not pictures and len(table.tests):
        pictures = [("Means, with one standard error.", TreatmentDisplay(table))]
    cells = table.to_frame().reset_index(names="")
    return Section(table.title, " ".join(remarks(table.notes, table.cautions)), [cells], pictures)


def usual_section(data: Data, by: str | None, cluster: str | None) -> Section:
    """Return the default table. If there can be none, the page says why, and the fit stands."""
    try:
        return section(treatment_table(data, by=by, unit=cluster or "auto"))
    except ValueError as error:
        return Section("No table of treatments", with_options(str(error)))
