"""``gamelearn forecast``."""

from pathlib import Path
from typing import Any

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import claim_folder, format_table, show, show_json

_RESULTS = "forecast.csv", "report.html"


@click.command(short_help="Say where a group ends up in repeated play.")
@click.argument("game")
@_options.out(required=False)
@click.option(
    "--players", type=click.IntRange(1), default=25, metavar="N", help="The group's size."
)
@click.option(
    "--opponents",
    type=click.IntRange(1),
    metavar="N",
    help="The size of a separate group of column players; an asymmetric game always has one.",
)
@click.option("--periods", type=click.IntRange(1), default=12, metavar="N", help="Periods played.")
@_options.paths(10_000)
@click.option(
    "--payoff-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="The payoffs that stand for 0 and 100, the scale that the dynamics assume.",
)
@click.option(
    "--population", **_options.POPULATION_FILE, help="Also start from a saved population."
)
@_options.matrix
@_options.seed
@_options.overwrite
@_options.as_json
def forecast(game: str, out: Path | None, overwrite: bool, as_json: bool, **settings: Any) -> None:
    """Simulate repeated play under four dynamics and five theories of the first period.

    GAME is as for solve. Prints the chance that each action is clearly the most played in the
    last period. With --out, writes forecast.csv and report.html.

    \b
    Example:
      gamelearn forecast stag_hunt --payoff-range 0 4 --out forecast
    """
    with claim_folder(out, _RESULTS, overwrite):
        from gamelearn._utils.tables import write_csv
        from gamelearn.cli._forecast_report import MODEL_GUIDE, Outlook
        from gamelearn.dynamics import by_region

        outlook = Outlook.of(_inputs.read_game(game, settings.pop("matrix")), **settings)
        if out is not None:
            outlook.write_report(out / _RESULTS[1])
            write_csv(outlook.table, out / _RESULTS[0])
    files = [] if out is None else [out / name for name in _RESULTS]
    if as_json:
        show_json({"title": outlook.game.title, "forecast": outlook.table, "files": files})
        return
    paragraphs = [click.wrap_text(outlook.lead, 100)]
    for player in outlook.table["player"].unique():
        chances = by_region(outlook.table, player)
        chances = chances.loc[:, (chances.max() > 0.005).to_numpy() | (chances.shape[1] < 9)]
        table = format_table(chances.reset_index(allow_duplicates=True))
        paragraphs += [click.wrap_text(outlook.verdict(player), 100), table]
    paragraphs.append(click.wrap_text(MODEL_GUIDE, 100))
    show(*paragraphs, *([f"Wrote {files[0]} and {files[1]}."] if files else []))
