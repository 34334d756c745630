"""Options that several commands share, so that they have one name and one meaning."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from gamelearn.games import Game

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace earlier results in the folder.")
seed = click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Random seed.")
jobs = click.option("--jobs", type=int, default=-1, metavar="N", help="Workers; -1 uses all cores.")
generations = click.option(
    "--generations",
    type=click.IntRange(1, 10**10),
    default=1_000_000,
    metavar="N",
    help="Generations to grow.",
)
matrix = click.option(
    "--matrix",
    type=click.Choice(["symmetric", "zero_sum"]),
    help="What a table with only the row player's payoffs stands for.",
)


def out(*, required: bool) -> Any:
    """Return the option that names the output folder."""
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option(
        "--out", type=folder, required=required, metavar="DIR", help="Folder for the report."
    )


def read_game(source: str, matrix: str | None) -> "Game":
    """Read the GAME argument: an .nfg file, a payoff table, or the name of a textbook game."""
    from gamelearn import games
    from gamelearn._utils.tables import read_text
    from gamelearn.games._named import GAME_NAMES

    path = Path(source)
    if not path.exists():
        if source in GAME_NAMES:
            return games.load_game(source)
        raise click.UsageError(
            f"{source}: no such file, and not a named game ({', '.join(GAME_NAMES)})."
        )
    suffix = path.suffix.lower()
    if suffix == ".nfg" or (suffix in ("", ".txt") and read_text(path).lstrip().startswith("NFG ")):
        return games.read_nfg(path)
    return games.read_table(path, matrix=matrix)
