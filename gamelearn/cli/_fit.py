"""``gamelearn fit``."""

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import gamelearn  # which loads each package on first use
from gamelearn.cli import _inputs, _options, _saved
from gamelearn.cli._results import Answer, Results, with_results

if TYPE_CHECKING:
    from gamelearn.cli._fit_report import Fit
    from gamelearn.datasets import Data

_TABLES = "estimates.csv", "tests.csv", "fit.csv", "ranking.csv", "periods.csv"
_RESULTS = *_TABLES, "table.tex", "report.html", _saved.MODEL_FILES
_ONE_SHOT_OPTIONS = ("utility",)
_REPEATED_OPTIONS = "matching", "initial", "free", "constrain_n0", "cooperate"


@click.command(short_help="Estimate models on your experiment, for a paper.")
@click.argument("data", nargs=-1, required=True)
@with_results(*_RESULTS)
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
    help="The independent units. auto takes the widest, such as sessions; none takes each "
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
    type=click.Choice(["auto", *_options.INITIALS], case_sensitive=False),
    default="auto",
    help="Repeated: the first period's play. auto estimates it.",
)
@click.option(
    "--free",
    type=click.Choice(["eps", "n0"]),
    multiple=True,
    help="Repeated: also estimate the tremble, or the first experience. May be repeated.",
)
@click.option("--constrain-n0", is_flag=True, help="Repeated: estimate n0, up to 1 / (1 - rho).")
@click.option(
    "--cooperate",
    default="C",
    metavar="ACTION",
    help="Repeated: the cooperative action of strategies.",
)
@click.option(
    "--hold-out",
    metavar="COLUMN",
    help="The units that a ranking holds out. In repeated play, by default runs or subjects.",
)
@_options.reading
@_options.select
@_options.matrix
@_options.seed
@_options.jobs
def fit(
    data: tuple[str, ...],
    results: Results,
    model: tuple[str, ...],
    cluster: str,
    repeated: bool | None,
    reading: _options.Reading,
    select: dict[str, list[str]],
    matrix: str | None,
    seed: int,
    jobs: int,
    **options: Any,
) -> Answer:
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
    from gamelearn.cli import _fit_report as report

    study = _inputs.read_study(data, reading, matrix, is_repeated=repeated).select(**select)
    results.announce(study)
    options["cluster"] = None if cluster.casefold() == "none" else cluster
    fits = _fit(study, model, **options, random_state=seed, n_jobs=jobs, progress=True)
    if results.folder:
        report.write(fits, results)
        _saved.write_models(results, fits.models)
    return report.results(fits) if results.as_json else report.paragraphs(fits)


def _fit(study: "Data", names: tuple[str, ...], **options: Any) -> "Fit":
    """Fit, and refuse the options and the models that are not for this kind of data."""
    from gamelearn.choice import UnknownModelError
    from gamelearn.datasets import Experiment

    is_one_shot = isinstance(study, Experiment)
    kind, other = ("one-shot choices", "repeated") if is_one_shot else ("repeated play", "one-shot")
    advice = f"The data were taken as {kind}; --{other} changes that."
    for name in _REPEATED_OPTIONS if is_one_shot else _ONE_SHOT_OPTIONS:
        if click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply. {advice}")
        del options[name]
    front: Any = gamelearn.choice.fit_study if is_one_shot else gamelearn.dynamics.fit_play
    if names:
        options["names"] = names
    try:
        return front(study, **options)
    except UnknownModelError as error:
        raise ValueError(f"{error} {advice}") from None
