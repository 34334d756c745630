"""``gamelearn replicate``."""

from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import format_table
from gamelearn.cli._results import Answer, Results, with_results

if TYPE_CHECKING:
    import pandas as pd

_COMPARISON = "comparison.csv"
_REPORT = "report.html"
_RESULTS = _COMPARISON, _REPORT
_OUR_DECIMALS = 6


@click.group(short_help="Replicate one of the two papers.")
def replicate() -> None:
    """Set our figures beside a paper's, in comparison.csv and report.html.

    \b
    Example:
      gamelearn replicate haruvy-stahl --out replication
    """


@replicate.command(short_help="Neural networks as a learning paradigm (2008).")
@with_results(*_RESULTS, required=True)
@_options.generations
@click.option(
    "--replicates", type=click.IntRange(1, 1000), default=5, metavar="N", help="Runs of each kind."
)
@_options.data("Choices that hold Stahl and Wilson (1995), for Table XXVIII")
@_options.reading
@_options.jobs
def spiliopoulos(
    results: Results,
    generations: int,
    replicates: int,
    data: tuple[str, ...],
    reading: _options.Reading,
    jobs: int,
) -> Answer:
    """Replicate the tables and figures of Spiliopoulos (2008).

    Grown populations are kept in DIR/runs, so an interrupted run goes on where it stopped.

    \b
    Example:
      gamelearn replicate spiliopoulos --out trial --generations 20000 --replicates 2
    """
    from gamelearn.cli._spiliopoulos_report import write_spiliopoulos_report
    from gamelearn.replication import replicate_spiliopoulos

    one_shot = _inputs.read_first_choices(data, reading) if data else None
    results.announce(one_shot)
    result = replicate_spiliopoulos(
        results.kept("runs"),
        n_generations=generations,
        n_replicates=replicates,
        one_shot=one_shot,
        n_jobs=jobs,
        progress=True,
    )
    write_spiliopoulos_report(results.path(_REPORT), result, one_shot)
    return _compared(results, result.comparison)


@replicate.command("haruvy-stahl", short_help="Robust initial conditions for learning (2000).")
@with_results(*_RESULTS, required=True)
@_options.paths(50_000)
@_options.data("3x3 choices to fine-tune the population on")
@click.option(
    "--runs",
    multiple=True,
    type=click.Path(exists=True),
    metavar="FILE",
    help="Your own runs (payoffs 0-100), for Tables 2 and 3. Repeat for a second file.",
)
@_options.reading
@_options.population()
@_options.seed
def haruvy_stahl(
    results: Results,
    paths: int,
    data: tuple[str, ...],
    runs: tuple[str, ...],
    reading: _options.Reading,
    population: Path | None,
    seed: int,
) -> Answer:
    """Replicate Table 2's log-likelihoods and Table 4 of Haruvy and Stahl (2000).

    Adds a sampled period 0, and a population, as further theories of the first period.

    \b
    Example:
      gamelearn replicate haruvy-stahl --out replication --paths 10000
    """
    from gamelearn.choice import grow_for
    from gamelearn.cli._haruvy_stahl_report import write_haruvy_stahl_report
    from gamelearn.dynamics import INITIALS, goodness_of_fit, make_dynamics
    from gamelearn.replication import replicate_haruvy_stahl

    one_shot = _inputs.read_first_choices(data, reading) if data else None
    play = _inputs.read_study(runs, reading, None, is_repeated=True) if runs else None
    results.announce(one_shot)
    results.announce(play, "runs")
    fits = None if play is None else goodness_of_fit(make_dynamics(INITIALS), play)
    if population is None:
        checkpoints = grow_for((3, 3), random_state=seed)
    else:
        checkpoints = _inputs.population_of_size(population, (3, 3))
    assert checkpoints is not None  # a population plays 3x3 games
    comparison = replicate_haruvy_stahl(
        checkpoints, one_shot=one_shot, n_paths=paths, random_state=seed
    )
    write_haruvy_stahl_report(results.path(_REPORT), comparison, fits, one_shot, play)
    return _compared(results, comparison)


def _compared(results: Results, comparison: "pd.DataFrame") -> Answer:
    """Write the comparison, and say how far our figures lie from the paper's, table by table."""
    from gamelearn._utils.tables import write_csv

    published = comparison["published"].map(_as_printed, na_action="ignore")
    table = comparison.round(_OUR_DECIMALS).assign(published=published)
    write_csv(table, results.path(_COMPARISON))
    gaps = comparison.assign(gap=(comparison["ours"] - comparison["published"]).abs())
    by_table = gaps.dropna(subset="gap").groupby("table", sort=False)["gap"]
    summary = by_table.agg(cells="size", median_difference="median").reset_index()
    return {"tables": summary} if results.as_json else [format_table(summary)]


def _as_printed(figure: float) -> Decimal:
    """Keep at least three decimals of a published figure, as the papers do."""
    return Decimal(f"{figure:.3f}" if round(figure, 3) == figure else str(figure))
