"""``gamelearn compare``."""

from pathlib import Path

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import claim_folder, format_table, show, show_json

_RESULTS = "ranking.csv", "predictions.csv", "report.html"


@click.command(short_help="Rank models of choice on your experiment.")
@click.argument("data", nargs=-1, required=True)
@_options.out(required=False)
@click.option("--study", metavar="NAME", help="Use only this study.")
@_options.population
@_options.seed
@_options.jobs
@_options.overwrite
@_options.as_json
def compare(
    data: tuple[str, ...],
    out: Path | None,
    study: str | None,
    population: Path | None,
    seed: int,
    jobs: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Rank the choice models by their likelihood on held-out games.

    DATA is a workbook, a folder or two CSV files, with a table of payoffs (game, row, col,
    row_payoff, col_payoff) and one of choices (game, player, action, count). It may also be
    haruvy-stahl, or one-shot-games or zhu, which are downloaded. With --out, writes ranking.csv,
    predictions.csv and report.html.

    \b
    Example:
      gamelearn compare games.csv choices.csv --out ranking
    """
    if out is not None and out.resolve() in {Path(source).resolve() for source in data}:
        raise click.UsageError(
            "--out must not be the data folder; its files would be read as data."
        )
    with claim_folder(out, _RESULTS, overwrite):
        from gamelearn._utils.tables import write_csv
        from gamelearn.cli import _rankings

        experiment = _inputs.read_data(data).select(study=study)
        saved = None if population is None else _inputs.load_population(population)
        rankings, notes = _rankings.rank_by_shape(experiment, saved, seed, jobs)
        if out is not None:
            _rankings.write_ranking_report(out / _RESULTS[2], rankings, notes)
            write_csv(_rankings.ranking_table(rankings), out / _RESULTS[0])
            write_csv(_rankings.prediction_table(rankings), out / _RESULTS[1])
    files = [] if out is None else [out / name for name in _RESULTS]
    if as_json:
        show_json({"ranking": _rankings.ranking_table(rankings), "notes": notes, "files": files})
        return
    tables = [f"{each.heading}\n{format_table(each.comparison.table)}" for each in rankings]
    wrote = [f"Wrote {', '.join(map(str, files))}."] if files else []
    show(*tables, click.wrap_text(_rankings.GUIDE, 100), *notes, *wrote)
