"""``gamelearn forecast``."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from gamelearn.cli import _design_options, _inputs, _options, _saved
from gamelearn.cli._results import Answer, Results, with_results


@click.command(short_help="Say where repeated play goes.")
@_options.game
@with_results("by_period.csv", "forecast.csv", "means.csv", "report.html")
@_design_options.design("mean, or that of a saved dynamic")
@click.option(
    "--rules",
    type=click.Choice(["pretrained", "classic"], case_sensitive=False),
    help="The pretrained dynamic, or the classic learning rules. By default the first, except "
    "under mean matching.",
)
@click.option(
    "--initial",
    type=click.Choice(_options.INITIALS, case_sensitive=False),
    multiple=True,
    help="The first period, in place of the usual ones. May be repeated.",
)
@click.option(
    "--model",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="A saved dynamic, in place of the default rules, or a saved choice model as the first "
    "period. May be repeated.",
)
@_options.at
@_options.exchange_rate
@_options.paths(None, "By default up to 10,000, or as many as keep Monte Carlo errors small.")
@click.option(
    "--payoff-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="The payoffs that stand for 0 and 100, the scale that the rules assume. Under random "
    "and fixed matching, by default each player's lowest and highest.",
)
@_options.population("Also start from a saved population.")
@click.option("--details", is_flag=True, help="Also print each model's own forecast.")
@_options.matrix
@_options.seed
@_options.jobs
def forecast(
    source: str,
    results: Results,
    rules: Literal["pretrained", "classic"] | None,
    initial: tuple[str, ...],
    model: tuple[str, ...],
    at: dict[str, list[str]],
    exchange_rate: float | None,
    paths: int | None,
    payoff_range: tuple[float, float] | None,
    population: Path | None,
    details: bool,
    matrix: str | None,
    seed: int,
    jobs: int,
    **of_design: Any,
) -> Answer:
    """Forecast an experiment with repeated play, from its game and its design.

    GAME is as for solve. Prints where play goes, and how far to trust that. With --out, writes
    by_period.csv, which has each share with its interval, forecast.csv, which has each model's
    chance of each end, and report.html. A group game adds means.csv; its matching is fixed, for
    partners, unless --matching random makes them strangers.

    \b
    Example:
      gamelearn forecast stag_hunt --matching random --players 12 --sessions 6 --out forecast
      gamelearn forecast prisoners_dilemma --matches 20 --continuation 0.75
      gamelearn forecast new_game.csv --model fit/model-ewa.npz --initial pretrained
    """
    from gamelearn._utils.tables import write_csv
    from gamelearn._utils.workers import with_helpers
    from gamelearn.choice import PopulationChoiceModel
    from gamelearn.cli import _forecast_words, _group_forecast
    from gamelearn.dynamics import make_outlook, shared_matching, usual_initials
    from gamelearn.games import GroupGame

    game = _inputs.read_game(source, matrix)
    is_of_two = game.n_players == 2
    if population is not None and not is_of_two:
        warnings.warn("The population takes no part: it plays games of two.", stacklevel=1)
    saved = _saved.load_models(model, at, exchange_rate)
    own = {file: saved[file] for file in saved if _saved.is_dynamic(saved[file])}
    if own and rules:
        raise click.UsageError("A saved dynamic takes the place of --rules; give one or the other.")

    def usual_matching() -> str:
        are_partners_usual = isinstance(game, GroupGame) and not own
        return (
            "fixed" if are_partners_usual else shared_matching(own or rules, None, game.n_players)
        )

    design = _design_options.make_design(game, usual_matching, of_design)
    matching = design.matching
    initials: dict[str, Any] = {name: name for name in initial}
    initials |= {file: saved[file] for file in saved if file not in own}
    if population is not None and is_of_two:
        if not initials and not own:
            is_classic = rules == "classic" or matching == "mean"
            usual = usual_initials(matching) if is_classic else ["pretrained"]
            initials = {name: name for name in usual}
        checkpoints = _inputs.population_of_size(population, game.payoffs.shape[1:])
        initials["population"] = PopulationChoiceModel(checkpoints)
    with with_helpers("gamelearn.dynamics"):
        outlook = make_outlook(
            game,
            design=design,
            rules=own or rules,
            n_runs=paths,
            initials=initials or None,
            payoff_range=payoff_range,
            random_state=seed,
            n_jobs=jobs,
        )
    if is_of_two:
        outlook = replace(outlook, game=_inputs.as_pair(game))
    if results.folder:
        from gamelearn.cli._forecast_report import write_forecast_report

        if is_of_two:
            write_forecast_report(results.path("report.html"), outlook, seed)
        else:
            _group_forecast.write_group_report(results.path("report.html"), outlook)
        if outlook.means is not None:
            write_csv(outlook.means, results.path("means.csv"))
        write_csv(outlook.by_period, results.path("by_period.csv"))
        write_csv(outlook.regions, results.path("forecast.csv"))
    words = _forecast_words if is_of_two else _group_forecast
    if results.as_json:
        return words.results(outlook)
    return words.paragraphs(outlook) + (words.details(outlook) if details else [])
