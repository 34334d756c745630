"""``gamelearn power``."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gamelearn.cli import _design_options, _inputs, _options, _saved
from gamelearn.cli._results import Answer, Results, with_results

if TYPE_CHECKING:
    from gamelearn.games import AnyGame


def _parameter(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """Return the library's ``parameter``: a name, or a name with its value."""
    name, equals, value = (text or "").partition("=")
    try:
        return {name.strip(): float(value)} if equals else text
    except ValueError:
        raise click.BadParameter(f"expected a name, or NAME=NUMBER; got {text!r}.") from None


@click.command(short_help="Say how many sessions your experiment needs.")
@click.argument("sources", metavar="GAME...", nargs=-1, required=True)
@with_results("curve.csv", "pairs.csv", "payments.csv", "figure.pdf", "report.html")
@_design_options.design("random, or that of a saved dynamic; in a group game, fixed", multiple=True)
@_options.first_table
@click.option(
    "--window",
    type=click.Choice(["all", "first", "last"], case_sensitive=False),
    default="all",
    help="The periods that you will test.",
)
@click.option(
    "--parameter",
    callback=_parameter,
    metavar="NAME[=VALUE]",
    help="Test that a parameter is equal in all treatments, or has a value, in place of the "
    "outcome. It is one of the saved model, or else of EWA. This takes minutes.",
)
@click.option(
    "--model",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="The truth: a model that fit saved from a pilot. By default, that of forecast.",
)
@_options.at
@_options.exchange_rate
@click.option("--target", type=float, default=0.8, metavar="POWER", help="The power to aim for.")
@click.option(
    "--per-point", type=float, default=1.0, metavar="MONEY", help="What a unit of payoff pays."
)
@click.option("--show-up-fee", type=float, default=0.0, metavar="MONEY", help="For each subject.")
@click.option(
    "--simulations",
    type=click.IntRange(2),
    metavar="N",
    help="Simulated experiments; by default 1,000, or 100 with --parameter.",
)
@_options.matrix
@_options.seed
@_options.jobs
def power(
    sources: tuple[str, ...],
    results: Results,
    window: str,
    model: str | None,
    at: dict[str, list[str]],
    exchange_rate: float | None,
    per_point: float,
    show_up_fee: float,
    simulations: int | None,
    unknown_end: bool,
    matrix: str | None,
    seed: int,
    jobs: int,
    **options: Any,
) -> Answer:
    """Simulate a planned experiment, and give the power of its test and its cost.

    Each GAME is a treatment, and is given as for solve; a table of payoffs with a column game
    holds several. Give an option of the design once for all treatments, or once for each in turn.
    A game with two roles needs both --players and --opponents, or neither.
    With --out, writes curve.csv, pairs.csv, payments.csv, figure.pdf and report.html.

    \b
    Example:
      gamelearn power games.csv --players 8 --periods 20 --sessions 6 --outcome Stag
      gamelearn power prisoners_dilemma --matches 10 --continuation 0.5 --continuation 0.75
      gamelearn power games.csv --model pilot/model-ewa.npz --sessions 6 --parameter delta=0
    """
    from gamelearn._utils.workers import with_helpers

    with with_helpers("gamelearn.planning"):
        from gamelearn import planning
        from gamelearn.cli import _power_report

        _power_report.check_payment(per_point, show_up_fee)
        given = {name: options.pop(name) for name in _design_options.NAMES}
        treatments = _treatments(_inputs.read_games(sources, matrix), given)
        for game, own in treatments.values():
            _settle_roles(game, own)
        truth = _saved.load_truth(model, at, exchange_rate)
        designs = {
            name: _design_options.make_design(
                game, partial(_usual_matching, game, truth), {**own, "unknown_end": unknown_end}
            )
            for name, (game, own) in treatments.items()
        }
        answer = planning.power(
            {name: game for name, (game, _) in treatments.items()},
            truth,
            designs,
            periods=window,
            n_simulations=simulations,
            random_state=seed,
            n_jobs=jobs,
            **options,
        )
    payments = answer.payments(per_point, show_up_fee)
    if results.folder:
        _power_report.write(results, answer, payments)
    words = _power_report.results if results.as_json else _power_report.paragraphs
    return words(answer, payments)


def _treatments(
    games: list["AnyGame"], given: dict[str, tuple[Any, ...]]
) -> dict[str, tuple["AnyGame", dict[str, Any]]]:
    """Deal out the games and the options to the treatments, by their names."""
    n_treatments = max(len(games), *map(len, given.values()))
    dealt = {
        name: _deal(values or [None], n_treatments, f"--{name}") for name, values in given.items()
    }
    games = _deal(games, n_treatments, "a game")
    options = [dict(zip(dealt, values)) for values in zip(*dealt.values())]
    varying = [name for name, values in given.items() if len(set(values)) > 1]
    names = _names([game.title for game in games], options, varying)
    return dict(zip(names, zip(games, options)))


def _deal(values: Sequence[Any], n_treatments: int, what: str) -> list[Any]:
    """Return a value for each treatment, given one for all or one for each."""
    if len(values) == 1:
        return [values[0]] * n_treatments
    if len(values) != n_treatments:
        raise click.UsageError(
            f"There are {n_treatments} treatments, so give {what} once or {n_treatments} times; "
            f"got {len(values)}."
        )
    return list(values)


def _names(titles: list[str], options: list[dict[str, Any]], varying: list[str]) -> list[str]:
    """Name the treatments by their games, or else by all that varies, or else by number."""
    n_titles = len(set(titles))
    if n_titles == len(titles):
        return titles
    names = []
    for title, own in zip(titles, options):
        parts = [title] if title and n_titles > 1 else []
        parts += [f"{name} {own[name]}" for name in varying]
        names.append(", ".join(parts))
    if len(set(names)) == len(names):
        return names
    return [f"{title} {place}" for place, title in enumerate(titles, start=1)]


def _settle_roles(game: "AnyGame", options: dict[str, Any]) -> None:
    """Refuse a lone --players for two roles. It could be a role's size, or the session's."""
    from gamelearn.datasets import Design

    sizes = Design().for_game(game).sizes
    if len(sizes) == 1 or options["opponents"] is not None:
        return
    if (n_players := options["players"]) is not None:
        half = max(n_players // 2, 1)
        raise click.UsageError(
            f"{game.title} has two roles, so give the size of each: --players {half} --opponents "
            f"{half} for a session of {2 * half}."
        )
    options["players"], options["opponents"] = sizes


def _usual_matching(game: "AnyGame", truth: object) -> str:
    from gamelearn.dynamics import Dynamic, shared_matching
    from gamelearn.games import GroupGame

    if isinstance(truth, Dynamic):
        return shared_matching(truth, None, game.n_players)
    return "fixed" if isinstance(game, GroupGame) else "random"
