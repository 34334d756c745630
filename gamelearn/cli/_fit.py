"""``gamelearn fit``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import click
from click.core import ParameterSource

from gamelearn.cli import _inputs, _options, _saved
from gamelearn.cli._output import claim_folder, on_files, show, show_json, warn_of_leftovers

if TYPE_CHECKING:
    from gamelearn.cli._fit_report import StudyReport
    from gamelearn.cli._play_report import PlayReport

_Report: TypeAlias = "StudyReport | PlayReport"

_TABLES = "estimates.csv", "tests.csv", "fit.csv", "ranking.csv", "periods.csv"
_RESULTS = *_TABLES, "table.tex", "report.html", _saved.MODEL_FILES


class _DataKind(NamedTuple):
    """One of the two ways to take the data."""

    models: tuple[str, ...]  # as fit_study or fit_play names them
    unused_options: tuple[str, ...]
    advice: str


_ONE_SHOT = _DataKind(
    models=(
        "logit QRE",
        "cognitive hierarchy",
        "Poisson hierarchy",
        "level-k",
        "noisy equilibrium",
        "heuristic logit",
        "HS99, refitted",
        "types",
    ),
    unused_options=("matching", "initial", "free", "cooperate", "hold_out"),
    advice="The data were taken as one-shot choices; --repeated changes that.",
)
_REPEATED = _DataKind(
    models=(
        "EWA",
        "reinforcement",
        "fictitious play",
        "self-tuning EWA",
        "impulse matching",
        "mental replicator",
        "Erev-Roth",
        "LBRIAE",
        "strategies",
    ),
    unused_options=("utility",),
    advice="The data were taken as repeated play; --one-shot changes that.",
)


@click.command(short_help="Estimate models on your experiment, for a paper.")
@click.argument("data", nargs=-1, required=True)
@_options.out(required=False)
@click.option(
    "--model",
    multiple=True,
    metavar="NAME",
    help="For one-shot choices: logit-QRE, cognitive-hierarchy, level-k (by default these three), "
    "Poisson-hierarchy, noisy-equilibrium, heuristic-logit, HS99-refitted, or types, a mixture in "
    "which each subject keeps a type. For repeated play: EWA, reinforcement, fictitious-play, "
    "self-tuning-EWA, impulse-matching (by default these five), mental-replicator, Erev-Roth, "
    "LBRIAE, or strategies, a mixture of six automata. Repeat the option for several.",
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
    help="One-shot: how players value payoffs; by default given for the QRE, and else rescaled.",
)
@click.option(
    "--repeated/--one-shot",
    default=None,
    help="How to take the data. By default they are repeated play if most subjects play one game "
    "in several periods.",
)
@click.option(
    "--matching",
    type=click.Choice(["auto", *_options.MATCHINGS], case_sensitive=False),
    default="auto",
    help="Repeated: whom a subject saw. auto takes it from the records.",
)
@click.option(
    "--initial",
    type=click.Choice(_options.INITIALS, case_sensitive=False),
    default="uniform",
    help="Repeated: the first period's play.",
)
@click.option(
    "--free",
    type=click.Choice(["eps", "n0"]),
    multiple=True,
    help="Repeated: also estimate the tremble, or the first experience. May be repeated.",
)
@click.option(
    "--cooperate",
    default="C",
    metavar="ACTION",
    help="Repeated: the cooperative action of strategies.",
)
@click.option(
    "--hold-out",
    metavar="COLUMN",
    help="Repeated: the units that the ranking holds out; by default runs, or subjects.",
)
@_options.reading
@_options.select
@_options.matrix
@_options.seed
@_options.jobs
@_options.overwrite
@_options.as_json
def fit(
    data: tuple[str, ...],
    out: Path | None,
    model: tuple[str, ...],
    by: str | None,
    cluster: str,
    utility: str | None,
    repeated: bool | None,
    matching: str,
    initial: str,
    free: tuple[str, ...],
    cooperate: str,
    hold_out: str | None,
    reading: _options.Reading,
    select: dict[str, list[str]],
    matrix: str | None,
    seed: int,
    jobs: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Estimate models of one-shot choice or of learning, with clustered errors and tests.

    DATA is as for compare, or repeated play such as an oTree export. Its games may also be given
    as for solve. With --out, writes estimates.csv, tests.csv, table.tex and report.html. One-shot
    choices add fit.csv. Repeated play adds the held-out ranking.csv, and periods.csv with the
    observed and simulated shares. Each model is saved as model-NAME.npz; see --model in predict and
    forecast.

    \b
    Example:
      gamelearn fit games.csv choices.dta --column action=pick --by treatment --out fit
      gamelearn fit payoffs.csv otree_export.csv --column action=player.pick --out fit
    """
    _inputs.check_apart(out, data)
    with claim_folder(out, _RESULTS, overwrite):
        from gamelearn.datasets import RepeatedPlay

        study = _inputs.read_study(data, reading, matrix, is_repeated=repeated).select(**select)
        read = _inputs.announce(study, as_json)
        cluster_column = None if cluster.casefold() == "none" else cluster
        report: _Report
        if isinstance(study, RepeatedPlay):
            from gamelearn.cli._play_report import PlayReport
            from gamelearn.dynamics import USUAL_RULES, fit_play

            _check_options(_REPEATED, model)
            play_fit = fit_play(
                study,
                model or USUAL_RULES,
                matching=matching,
                initial=initial,
                free=free,
                cooperate=cooperate,
                by=by,
                cluster=cluster_column,
                hold_out=hold_out,
                random_state=seed,
                n_jobs=jobs,
                progress=True,
            )
            report = PlayReport(play_fit)
        else:
            from gamelearn.choice import USUAL_MODELS, fit_study
            from gamelearn.cli._fit_report import StudyReport

            _check_options(_ONE_SHOT, model)
            study_fit = fit_study(
                study, model or USUAL_MODELS, utility=utility, by=by, cluster=cluster_column
            )
            report = StudyReport(study_fit)
        files = [] if out is None else _write(out, report)
    if as_json:
        show_json({**read, **report.results(), "files": files})
    else:
        show(*report.paragraphs(), *on_files(files))


def _check_options(kind: _DataKind, model_names: Sequence[str]) -> None:
    """Refuse the options and the models that are not for this kind of data."""
    from gamelearn.choice import pick

    context = click.get_current_context()
    for name in kind.unused_options:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply. {kind.advice}")
    try:
        pick(dict.fromkeys(kind.models), model_names)
    except ValueError as error:
        raise ValueError(f"{error} {kind.advice}") from None


def _write(out: Path, report: _Report) -> list[Path]:
    from gamelearn._utils.files import write_text
    from gamelearn._utils.tables import write_csv

    tables = {
        "estimates.csv": report.fit.estimates(),
        "tests.csv": report.fit.tests,
        **report.tables(),
    }
    for name, table in tables.items():
        write_csv(table, out / name)
    write_text(out / "table.tex", report.fit.table().to_latex())
    report.write_page(out / "report.html")
    files = [out / name for name in (*tables, "table.tex", "report.html")]
    warn_of_leftovers(out, _TABLES, files)
    return [*files, *_saved.write_models(out, report.fit.models)]
