"""What the commands' arguments stand for: games, data and populations."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gamelearn.cli._options import Reading

if TYPE_CHECKING:
    from gamelearn.datasets import Experiment, RepeatedPlay
    from gamelearn.games import AnyGame, Game
    from gamelearn.population import Checkpoints

_NAMED_DATA = {
    "haruvy-stahl": "load_haruvy_stahl",
    "one-shot-games": "fetch_one_shot_games",
    "zhu": "fetch_zhu_games",
}


def read_game(source: str, matrix: str | None) -> "AnyGame":
    """Read an .nfg file, a payoff table, the name of a textbook game, or a group game."""
    from gamelearn import games
    from gamelearn.cli._group_games import read_group_game

    if named := read_group_game(source):
        return named.game
    path = Path(source)
    if path.is_dir() or not path.exists():
        if source in games.GAME_NAMES:
            return games.load_game(source)
        names = ", ".join([*games.GAME_NAMES, *games.GROUP_MAKERS])
        raise click.UsageError(f"{source}: no such file, and not a named game ({names}).")
    if _is_nfg(path):
        return games.read_nfg(path)
    return games.read_table(path, matrix=matrix)


def read_games(sources: Sequence[str], matrix: str | None) -> list["AnyGame"]:
    """Read games as :func:`read_game` does, and all those of a table with a row for each cell."""
    from gamelearn import datasets
    from gamelearn.games import titled

    games: list[AnyGame] = []
    for source in sources:
        path = Path(source)
        if path.is_file() and not _is_nfg(path):
            games += datasets.read_games(path, matrix=matrix).values()
            continue
        game = read_game(source, matrix)
        is_described = not path.exists() and "game=" not in source  # so its title is only its kind
        games.append(titled(game, source) if is_described else game)
    return games


def _is_nfg(path: Path) -> bool:
    from gamelearn._utils.tables import read_text

    suffix = path.suffix.lower()
    is_nfg_text = suffix in ("", ".txt") and read_text(path).lstrip().startswith("NFG ")
    return suffix == ".nfg" or is_nfg_text


def as_pair(game: "AnyGame") -> "Game":
    """Return a group of two as an ordinary game."""
    from gamelearn.games import Game

    if isinstance(game, Game):
        return game
    return Game(game, row_labels=game.row_labels, col_labels=game.row_labels, title=game.title)


def read_study(
    sources: Sequence[str], reading: Reading, matrix: str | None, *, is_repeated: bool | None
) -> "Experiment | RepeatedPlay":
    """Read choices or repeated play, or take a data set by name. Games come as for ``solve``."""
    from gamelearn import datasets
    from gamelearn._utils.progress import progress_bar
    from gamelearn.cli._group_games import read_group_game
    from gamelearn.games import GAME_NAMES

    if _is_named(sources):
        return getattr(datasets, _NAMED_DATA[sources[0]])()
    groups = {source: named for source in sources if (named := read_group_game(source))}
    sources = [source for source in sources if source not in groups]
    names = [source for source in sources if source in GAME_NAMES and not Path(source).exists()]
    _check_exist([source for source in sources if source not in names])
    given: list[Any] = [
        read_game(source, matrix) if source in names or source.lower().endswith(".nfg") else source
        for source in sources
    ]
    given += [game if name is None else {name: game} for game, name in groups.values()]
    with progress_bar("Reading"):
        return datasets.read_data(given, datasets.declare(*reading), matrix, is_repeated)


def read_first_choices(
    sources: Sequence[str],
    reading: Reading,
    matrix: str | None = None,
    select: Mapping[str, object] | None = None,
) -> "Experiment":
    """Read one-shot choices. Of repeated play, only the first period is such a choice."""
    from gamelearn.datasets import Experiment

    data = read_study(sources, reading, matrix, is_repeated=None).select(**(select or {}))
    if isinstance(data, Experiment):
        return data
    warnings.warn("The data are repeated play, so only their first period is used.", stacklevel=1)
    return data.first_period()


def _is_named(sources: Sequence[str]) -> bool:
    return len(sources) == 1 and sources[0] in _NAMED_DATA and not Path(sources[0]).exists()


def _check_exist(sources: Sequence[str]) -> None:
    for source in sources:
        if not Path(source).exists():
            raise click.UsageError(
                f"{source}: no such file or folder, and not a named data set "
                f"({', '.join(_NAMED_DATA)})."
            )


def load_population(path: Path) -> "Checkpoints":
    """Read a saved population, or the one in a folder that ``gamelearn train`` wrote."""
    from gamelearn.population import PopulationLearner

    return PopulationLearner.load(path / "population.npz" if path.is_dir() else path).checkpoints_


def population_of_size(path: Path, shape: tuple[int, ...]) -> "Checkpoints":
    """Read a saved population, which must play games of this shape."""
    saved = load_population(path)
    saved.last.check_shape(shape)
    return saved
