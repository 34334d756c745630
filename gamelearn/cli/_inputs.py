"""What the commands' arguments stand for: games, data and populations."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from gamelearn.datasets import Columns, Experiment, RepeatedPlay
    from gamelearn.games import Game
    from gamelearn.population import Checkpoints

_NAMED_DATA = {
    "haruvy-stahl": "load_haruvy_stahl",
    "one-shot-games": "fetch_one_shot_games",
    "zhu": "fetch_zhu_games",
}
# Words in a message of the library, and what they come to on the command line.
_OPTIONS = {
    "columns=": "columns={'a': 'b'} is --column a=b",
    "payoff_range=(low, high)": "payoff_range is --payoff-range LOW HIGH",
    "no data were given": "pass --data",
    "matching='": "matching='x' is --matching x",
}


def read_game(source: str, matrix: str | None) -> "Game":
    """Read an .nfg file, a payoff table, or the name of a textbook game."""
    from gamelearn import games
    from gamelearn._utils.tables import read_text

    path = Path(source)
    if not path.exists():
        if source in games.GAME_NAMES:
            return games.load_game(source)
        raise click.UsageError(
            f"{source}: no such file, and not a named game ({', '.join(games.GAME_NAMES)})."
        )
    suffix = path.suffix.lower()
    is_nfg_text = suffix in ("", ".txt") and read_text(path).lstrip().startswith("NFG ")
    if suffix == ".nfg" or is_nfg_text:
        return games.read_nfg(path)
    return games.read_table(path, matrix=matrix)


def read_data(sources: Sequence[str], pairs: Mapping[str, list[str]]) -> "Experiment":
    """Read one-shot choices from files and folders, or take a data set by name."""
    from gamelearn import datasets

    if _is_named(sources):
        return getattr(datasets, _NAMED_DATA[sources[0]])()
    _check_exist(sources)
    with naming_options():
        return datasets.read_experiment(*sources, columns=_columns(pairs))


def read_study(
    sources: Sequence[str],
    pairs: Mapping[str, list[str]],
    matrix: str | None,
    *,
    is_repeated: bool | None,
) -> "Experiment | RepeatedPlay":
    """Read choices or repeated play. Games may also come as they do for ``solve``."""
    from gamelearn import datasets

    if _is_named(sources):
        return read_data(sources, pairs)
    columns = _columns(pairs)
    with naming_options():
        given = _with_games(sources, columns, matrix)
        if is_repeated is None:
            is_repeated = datasets.is_repeated_play(given, columns)
        read = datasets.read_repeated_play if is_repeated else datasets.read_experiment
        return read(*given, columns=columns)


def _with_games(
    sources: Sequence[str], columns: "Columns", matrix: str | None
) -> "list[str | Game]":
    """Read the arguments that are games: names, .nfg files, and grids beside a table of records."""
    from gamelearn.datasets import find_grids
    from gamelearn.games import GAME_NAMES

    files = [source for source in sources if Path(source).exists() or source not in GAME_NAMES]
    _check_exist(files)
    tables = [file for file in files if Path(file).suffix.lower() != ".nfg"]
    if len(tables) > 1:  # a lone table must hold the records, so it need not be opened here
        grids = find_grids(tables, columns)
        tables = [file for file in tables if file not in grids]
    return [source if source in tables else read_game(source, matrix) for source in sources]


def _is_named(sources: Sequence[str]) -> bool:
    return len(sources) == 1 and sources[0] in _NAMED_DATA and not Path(sources[0]).exists()


def _check_exist(sources: Sequence[str]) -> None:
    for source in sources:
        if not Path(source).exists():
            raise click.UsageError(
                f"{source}: no such file or folder, and not a named data set "
                f"({', '.join(_NAMED_DATA)})."
            )


def _columns(pairs: Mapping[str, list[str]]) -> "Columns":
    """Turn the values of --column into the readers' ``columns``."""
    columns: dict[str, str | list[str]] = {}
    for ours, yours in pairs.items():
        if ours == "ignore":
            columns[ours] = yours
        elif len(yours) == 1:
            columns[ours] = yours[0]
        else:
            raise click.UsageError(f"--column names two columns for {ours}.")
    return columns


@contextmanager
def naming_options() -> Iterator[None]:
    """Add the options that stand for the keywords which an error names."""
    try:
        yield
    except ValueError as error:
        message = with_options(str(error))
        if message == str(error):
            raise
        raise ValueError(message) from None


def with_options(message: str) -> str:
    """End a message of the library with the options that stand for its keywords."""
    options = [option for keyword, option in _OPTIONS.items() if keyword in message]
    if not options:
        return message
    return f"{message} On the command line, {' and '.join(options)}."


def load_population(path: Path) -> "Checkpoints":
    """Read a saved population, or the one in a folder that ``gamelearn train`` wrote."""
    from gamelearn.population import PopulationLearner

    return PopulationLearner.load(path / "population.npz" if path.is_dir() else path).checkpoints_


def population_of_size(path: Path, shape: tuple[int, ...]) -> "Checkpoints":
    """Read a saved population, which must play games of this shape."""
    saved = load_population(path)
    saved.last.check_shape(shape)
    return saved


def check_apart(out: Path | None, sources: Sequence[str]) -> None:
    """Refuse to write results into a folder of data."""
    if out is not None and out.resolve() in {Path(source).resolve() for source in sources}:
        raise click.UsageError(
            "--out must not be the data folder; its files would be read as data."
        )
