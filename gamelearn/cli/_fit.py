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
_ON_DIFFERENCES = "subjects.csv", "effects.csv", "traits.csv"
_RESULTS = *_TABLES, *_ON_DIFFERENCES, "table.tex", "report.html", _saved.MODEL_FILES
_ONE_SHOT_OPTIONS = "utility", "level0"
_REPEATED_OPTIONS = (
    "matching",
    "initial",
    "free",
    "constrain_n0",
    "cooperate",
    "strategies",
    "horizon",
)


def _random(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """Return the library's ``random``; None leaves each model's default."""
    names = [name.strip() for each in given for name in each.split(",")]
    if names in (["none"], ["None"]):
        return ()
    if "none" in names:
        raise click.BadParameter("give either none, or some parameters.")
    return "auto" if names == ["auto"] else names or None


def _covariates(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """Return the library's ``covariates``: plain columns, or those of each parameter."""
    by_parameter: dict[str, list[str]] = {}
    for each in given:
        if "=" in each:
            parameter, column = each.split("=", 1)
            by_parameter.setdefault(parameter, []).append(column)
    if by_parameter and not all("=" in each for each in given):
        raise click.BadParameter("name a parameter for every column, or for none.")
    return by_parameter or list(given) or None


@click.command(short_help="Estimate models on your experiment, for a paper.")
@click.argument("data", nargs=-1, required=True)
@with_results(*_RESULTS)
@click.option(
    "--model",
    multiple=True,
    metavar="NAME",
    help="For one-shot choices: logit-QRE, cognitive-hierarchy, level-k (by default these three), "
    "Poisson-hierarchy, noisy-equilibrium, heuristic-logit, HS99-refitted, logit-reply (to the "
    "observed frequencies), or types, a mixture in which each subject keeps a type. "
    "For repeated play: EWA, reinforcement, fictitious-play, "
    "self-tuning-EWA, impulse-matching (by default these five), mental-replicator, Erev-Roth, "
    "LBRIAE, or strategies, a mixture of automata. Group games add EWA-with-habits, "
    "conditional-cooperation and repeat-last-choice. Repeat the option for several.",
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
    "--random",
    multiple=True,
    callback=_random,
    metavar="PARAMETER",
    help="Let this vary by subject, as a learning rule's precision does by default. none takes "
    "all subjects to be alike. May be repeated.",
)
@click.option("--correlated", is_flag=True, help="Estimate the correlations of those parameters.")
@click.option(
    "--covariate",
    "covariates",
    multiple=True,
    callback=_covariates,
    metavar="[PARAMETER=]COLUMN",
    help="Let this column shift a parameter; alone, a mixture's shares or else all parameters. "
    "May be repeated.",
)
@click.option(
    "--habits",
    is_flag=True,
    help="Let every model allow for round numbers and, in repeated play, for staying at or near "
    "the last choice.",
)
@click.option(
    "--level0",
    default="uniform",
    metavar="PLAY",
    help="One-shot: how level 0 plays: uniform, pretrained, or the label of an action.",
)
@click.option(
    "--utility",
    type=click.Choice(["given", "rescaled", "crra", "inequity"], case_sensitive=False),
    help="One-shot: how players value payoffs; by default given for the QRE, and else rescaled.",
)
@_options.repeated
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
    "--strategies",
    default="dalbo2011",
    callback=lambda context, option, given: given.split(",") if "," in given else given,
    metavar="NAMES",
    help="Repeated: dalbo2011 (six), fudenberg2012 (eleven), all (twenty), or names with commas.",
)
@click.option(
    "--horizon",
    type=int,
    metavar="PERIODS",
    help="Repeated: a match's known length, which adds threshold strategies.",
)
@click.option(
    "--hold-out",
    metavar="COLUMN",
    help="The units that a ranking holds out. In repeated play, by default runs or subjects. "
    "none skips the ranking, which takes most of the time.",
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
    as for solve; add game=NAME to each of several group games, as in the data. With --out,
    writes estimates.csv, tests.csv, table.tex and report.html, which opens with the table of
    describe. One-shot choices add fit.csv. Repeated play adds the held-out ranking.csv, and
    periods.csv with the observed and simulated shares. Subjects who differ add subjects.csv,
    covariates effects.csv, and strategies traits.csv. Each model is saved as model-NAME.npz; see
    --model in predict, forecast and power.

    \b
    Example:
      gamelearn fit games.csv choices.dta --column action=pick --by treatment --out fit
      gamelearn fit payoffs.csv otree_export.csv --column action=player.pick --out fit
      gamelearn fit public_goods:n_players=4,mpcr=0.4 play.csv --out fit
    """
    from gamelearn._utils.workers import with_helpers

    with with_helpers("gamelearn.dynamics") as helpers:
        if options["hold_out"] != "none":  # a ranking is likely; they load the package meanwhile
            helpers.start(jobs)
        from gamelearn.cli import _fit_report as report

        study = _inputs.read_study(data, reading, matrix, is_repeated=repeated).select(**select)
        results.announce(study)
        options["cluster"] = None if cluster.casefold() == "none" else cluster
        fits = _fit(study, model, **options, random_state=seed, n_jobs=jobs, progress=True)
    if results.folder:
        report.write(fits, results, options["by"], options["cluster"])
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
