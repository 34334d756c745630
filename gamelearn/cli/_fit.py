"""``gamelearn fit``."""

from pathlib import Path

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import claim_folder, show, show_json

_RESULTS = "estimates.csv", "tests.csv", "fit.csv", "table.tex", "report.html"


@click.command(short_help="Estimate models on your experiment, for a paper.")
@click.argument("data", nargs=-1, required=True)
@_options.out(required=False)
@click.option(
    "--model",
    multiple=True,
    metavar="NAME",
    help="One of logit-QRE, cognitive-hierarchy, level-k (by default these three), "
    "Poisson-hierarchy, noisy-equilibrium, heuristic-logit, HS99-refitted, and types, a mixture "
    "in which each subject keeps a type. Repeat the option for several.",
)
@click.option("--by", metavar="COLUMN", help="Let the parameters differ by this column.")
@click.option(
    "--cluster",
    default="auto",
    metavar="COLUMN",
    help="The independent units. auto takes the widest that there are ten of; none takes each "
    "choice as independent.",
)
@click.option(
    "--utility",
    type=click.Choice(["given", "rescaled", "crra", "inequity"], case_sensitive=False),
    help="How players value payoffs; by default given for the QRE, and otherwise rescaled.",
)
@_options.column
@_options.select
@_options.overwrite
@_options.as_json
def fit(
    data: tuple[str, ...],
    out: Path | None,
    model: tuple[str, ...],
    by: str | None,
    cluster: str,
    utility: str | None,
    column: dict[str, list[str]],
    select: dict[str, list[str]],
    overwrite: bool,
    as_json: bool,
) -> None:
    """Estimate models of one-shot choice, with clustered standard errors and tests.

    DATA is as for compare. With --out, writes estimates.csv, tests.csv, fit.csv, table.tex and
    report.html.

    \b
    Example:
      gamelearn fit games.csv choices.dta --column action=pick --by treatment --out fit
    """
    _inputs.check_apart(out, data)
    with claim_folder(out, _RESULTS, overwrite):
        from gamelearn._utils.files import write_text
        from gamelearn._utils.tables import write_csv
        from gamelearn.choice import USUAL_MODELS, fit_study
        from gamelearn.cli import _fit_report

        experiment = _inputs.read_data(data, column).select(**select)
        units = None if cluster.casefold() == "none" else cluster
        study = fit_study(experiment, model or USUAL_MODELS, utility=utility, by=by, cluster=units)
        if out is not None:
            for table, name in zip((study.estimates(), study.tests, study.by_action()), _RESULTS):
                write_csv(table, out / name)
            write_text(out / "table.tex", study.table().to_latex())
            _fit_report.write_fit_report(out / "report.html", study)
    files = [] if out is None else [out / name for name in _RESULTS]
    if as_json:
        result = {"estimates": study.estimates(), "models": _fit_report.model_table(study)}
        show_json({**result, "tests": study.tests, "files": files})
        return
    wrote = [f"Wrote {', '.join(map(str, files))}."] if files else []
    show(*_fit_report.paragraphs(study), *wrote)
