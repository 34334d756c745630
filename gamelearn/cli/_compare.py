"""``gamelearn compare``."""

from pathlib import Path

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._results import Answer, Results, with_results


@click.command(short_help="Rank models of choice on your experiment.")
@click.argument("data", nargs=-1, required=True)
@with_results("ranking.csv", "predictions.csv", "report.html")
@click.option("--study", metavar="NAME", help="Use only this study.")
@click.option(
    "--hold-out",
    metavar="COLUMN",
    help="game, subject, session or another. By default game, or with few group games subject.",
)
@_options.subjects
@_options.reading
@_options.select
@_options.matrix
@_options.population()
@_options.seed
@_options.jobs
def compare(
    data: tuple[str, ...],
    results: Results,
    study: str | None,
    hold_out: str | None,
    subjects: str | None,
    reading: _options.Reading,
    select: dict[str, list[str]],
    matrix: str | None,
    population: Path | None,
    seed: int,
    jobs: int,
) -> Answer:
    """Rank the choice models by their likelihood on held-out games.

    DATA is a workbook, a folder or some files, with a table of payoffs (game, row, col,
    row_payoff, col_payoff) and one of choices (game, player, action, and subject or count), or an
    export of oTree, z-Tree, Qualtrics or Stata. Of repeated play, the first period is used. A
    group game is given as for solve; add game=NAME to each of several, as in the data. DATA
    may also be haruvy-stahl, or one-shot-games or zhu, which are downloaded. With --out, writes
    ranking.csv, predictions.csv and report.html.

    \b
    Example:
      gamelearn compare games.csv choices.csv --out ranking
    """
    from gamelearn._utils.workers import with_helpers

    with with_helpers("gamelearn.choice") as helpers:
        helpers.start(jobs)  # so that they load the package while this process does
        from gamelearn._utils.tables import write_csv
        from gamelearn.choice import compare_by_shape
        from gamelearn.cli import _rankings

        experiment = _inputs.read_first_choices(data, reading, matrix, {"study": study, **select})
        results.announce(experiment)
        saved = None if population is None else _inputs.load_population(population)
        rankings = compare_by_shape(
            experiment,
            saved,
            subjects=subjects,
            hold_out=hold_out,
            random_state=seed,
            n_jobs=jobs,
            progress=True,
        )
    if results.folder:
        _rankings.write_ranking_report(results.path("report.html"), rankings, experiment)
        write_csv(rankings.table, results.path("ranking.csv"))
        write_csv(rankings.by_action(), results.path("predictions.csv"))
    if results.as_json:
        return {"ranking": rankings.table, "notes": rankings.notes}
    return _rankings.paragraphs(rankings, experiment)
