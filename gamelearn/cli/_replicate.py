"""``gamelearn replicate``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gamelearn.cli import _options
from gamelearn.cli._output import claim_folder, format_table, show, show_json

_RESULTS = "comparison.csv", "report.html"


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
@_options.jobs
@_options.overwrite
@_options.as_json
def spiliopoulos(
    out: Path, generations: int, replicates: int, jobs: int, overwrite: bool, as_json: bool
) -> None:
    """Replicate the tables and figures of Spiliopoulos (2008).

    Grown populations are kept in DIR/runs, so an interrupted run goes on where it stopped.

    \b
    Example:
      gamelearn replicate spiliopoulos --out trial --generations 20000 --replicates 2
    """
    with claim_folder(out, _RESULTS, overwrite):
        from gamelearn.cli._spiliopoulos_report import write_spiliopoulos_report
        from gamelearn.replication import replicate_spiliopoulos

        result = replicate_spiliopoulos(
            out / "runs",
            n_generations=generations,
            n_replicates=replicates,
            n_jobs=jobs,
            progress=True,
        )
        _finish(out, result.comparison, lambda path: write_spiliopoulos_report(path, result), as_json)


def _finish(out: Path, comparison: Any, write_report: Callable[[Path], None], as_json: bool) -> None:
    from gamelearn._utils.tables import write_csv

    files = [out / name for name in _RESULTS]
    write_report(files[1])
    write_csv(comparison.round(6), files[0])
    gaps = comparison.assign(gap=(comparison["ours"] - comparison["published"]).abs())
    grouped = gaps.dropna(subset="gap").groupby("table", sort=False)["gap"]
    summary = grouped.agg(cells="size", median_difference="median").reset_index()
    if as_json:
        show_json({"tables": summary, "files": files})
    else:
        show(format_table(summary), f"Wrote {files[0]} and {files[1]}.")
