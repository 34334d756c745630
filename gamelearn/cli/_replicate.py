"""``gamelearn replicate``."""

from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._folder import claim_folder
from gamelearn.cli._output import format_table, on_files, show, show_json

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
@_options.out(required=True)
@_options.generations
@click.option(
    "--replicates", type=click.IntRange(1, 1000), default=5, metavar="N", help="Runs of each kind."
)
@_options.data("Choices that hold Stahl and Wilson (1995), for Table XXVIII")
@_options.reading
@_options.jobs
@_options.overwrite
@_options.as_json
def spiliopoulos(
    out: Path,
    generations: int,
    replicates: int,
    data: tuple[str, ...],
    reading: _options.Reading,
    jobs: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Replicate the tables and figures of Spiliopoulos (2008).

    Grown populations are kept in DIR/runs, so an interrupted run goes on where it stopped.

    \b
    Example:
      gamelearn replicate spiliopoulos --out trial --generations 20000 --replicates 2
    """
    with claim_folder(out, _RESULTS, overwrite) as results:
        from gamelearn.cli._spiliopoulos_report import write_spiliopoulos_report
        from gamelearn.replication import replicate_spiliopoulos

        one_shot = _inputs.read_first_choices(data, reading) if data else None
        read = _inputs.announce(one_shot, as_json)
        result = replicate_spiliopoulos(
            out / "runs",
            n_generations=generations,
            n_replicates=replicates,
            one_shot=one_shot,
            n_jobs=jobs,
            progress=True,
        )
        write_spiliopoulos_report(results.path(_REPORT), result, one_shot)
        _write_comparison(results.path(_COMPARISON), result.comparison)
    _show_summary(results.files, result.comparison, read, as_json)


@replicate.command("haruvy-stahl", short_help="Robust initial conditions for learning (2000).")
@_options.out(required=True)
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
@_options.overwrite
@_options.as_json
def haruvy_stahl(
    out: Path,
    paths: int,
    data: tuple[str, ...],
    runs: tuple[str, ...],
    reading: _options.Reading,
    population: Path | None,
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Replicate Table 2's log-likelihoods and Table 4 of Haruvy and Stahl (2000).

    Adds a sampled period 0, and a population, as further theories of the first period.

    \b
    Example:
      gamelearn replicate haruvy-stahl --out replication --paths 10000
    """
    with claim_folder(out, _RESULTS, overwrite) as results:
        from gamelearn.choice import grow_for
        from gamelearn.cli._haruvy_stahl_report import write_haruvy_stahl_report
        from gamelearn.dynamics import INITIALS, goodness_of_fit, make_dynamics
        from gamelearn.replication import replicate_haruvy_stahl

        one_shot = _inputs.read_first_choices(data, reading) if data else None
        play = _inputs.read_study(runs, reading, None, is_repeated=True) if runs else None
        read = _inputs.announce(one_shot, as_json) | _inputs.announce(play, as_json, "runs")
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
        _write_comparison(results.path(_COMPARISON), comparison)
    _show_summary(results.files, comparison, read, as_json)


def _write_comparison(path: Path, comparison: "pd.DataFrame") -> None:
    from gamelearn._utils.tables import write_csv

    published = comparison["published"].map(_as_printed, na_action="ignore")
    write_csv(comparison.round(_OUR_DECIMALS).assign(published=published), path)


def _as_printed(figure: float) -> Decimal:
    """Keep at least three decimals of a published figure, as the papers do."""
    return Decimal(f"{figure:.3f}" if round(figure, 3) == figure else str(figure))


def _show_summary(
    files: list[Path], comparison: "pd.DataFrame", read: dict[str, object], as_json: bool
) -> None:
    """Print how far our figures lie from the published ones, table by table."""
    gaps = comparison.assign(gap=(comparison["ours"] - comparison["published"]).abs())
    by_table = gaps.dropna(subset="gap").groupby("table", sort=False)["gap"]
    summary = by_table.agg(cells="size", median_difference="median").reset_index()
    if as_json:
        show_json({**read, "tables": summary, "files": files})
    else:
        show(format_table(summary), *on_files(files))
