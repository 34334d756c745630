"""``gamelearn describe``."""

from typing import Any

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._keywords import remarks
from gamelearn.cli._results import Answer, Results, with_results

_FILES = "means.csv", "tests.csv", "units.csv", "by_period.csv", "by_match.csv"


@click.command(short_help="Tabulate your experiment by treatment, with tests.")
@click.argument("data", nargs=-1, required=True)
@with_results(*_FILES, "table.tex", "figure.pdf", "report.html")
@_options.first_table
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="What to compare; by default the treatments, and in repeated play also their games. "
    "May be repeated.",
)
@click.option(
    "--paired/--unpaired",
    default=True,
    help="Whether a session or subject with one number in two treatments is the same people.",
)
@_options.repeated
@_options.reading
@_options.select
@_options.matrix
def describe(
    data: tuple[str, ...],
    results: Results,
    by: tuple[str, ...],
    repeated: bool | None,
    reading: _options.Reading,
    select: dict[str, list[str]],
    matrix: str | None,
    **options: Any,
) -> Answer:
    """Say what an experiment's design is, and give the first table of its paper.

    DATA is as for fit. The table has an outcome by treatment, in the first period, the last ones
    and all, and a test of each pair of treatments. Each independent unit, such as a rematched
    session, is one observation. With --out, writes table.tex, figure.pdf, report.html, and CSV
    files of the means, the tests, the units and the periods.

    \b
    Example:
      gamelearn describe games.csv export.csv --column action=player.pick --outcome Stag
      gamelearn describe games.csv play.csv --outcome payoff --test rank --out table
    """
    from gamelearn._utils.files import write_text
    from gamelearn._utils.tables import write_csv
    from gamelearn.cli import _first_table
    from gamelearn.cli._report import write_figure, write_report
    from gamelearn.treatments import treatment_table

    study = _inputs.read_study(data, reading, matrix, is_repeated=repeated).select(**select)
    results.announce(study)
    table = treatment_table(study, by=by or None, **options)
    tables = _first_table.tables(table)
    if results.folder:
        from gamelearn.plotting import TreatmentDisplay

        for name, figures in tables.items():
            write_csv(figures, results.path(f"{name}.csv"))
        write_text(results.path("table.tex"), table.to_latex())
        write_figure(results.path("figure.pdf"), TreatmentDisplay(table))
        opening = [_first_table.section(table)]
        write_report(results.path("report.html"), "The experiment", "", [], study, opening=opening)
    if results.as_json:
        about = {"outcome": table.title, "unit": table.unit, "windows": table.windows}
        return {**about, **tables, "notes": remarks(table.notes, table.cautions)}
    return _first_table.paragraphs(table)
