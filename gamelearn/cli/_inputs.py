"""What the commands' arguments stand for: games, data and populations."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from gamelearn.datasets import Experiment
    from gamelearn.games import Game
    from gamelearn.population import Checkpoints

#: Of a population that a command grows for itself.
GENERATIONS = 100_000


def read_game(source: str, matrix: str | None) -> "Game":
    """Read an .nfg file, a payoff table, or the name of a textbook game."""
    from gamelearn import games
    from gamelearn._utils.tables import read_text
    from gamelearn.games import GAME_NAMES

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


def read_data(sources: Sequence[str]) -> "Experiment":
    """Read one-shot choices from files and folders, or take a data set by name."""
    from gamelearn import datasets

    named = {
        "haruvy-stahl": datasets.load_haruvy_stahl,
        "one-shot-games": datasets.fetch_one_shot_games,
        "zhu": datasets.fetch_zhu_games,
    }
    for source in sources:
        if not Path(source).exists():
            if source in named and len(sources) == 1:
                return named[source]()  # type: ignore[operator]
            raise click.UsageError(
                f"{source}: no such file or folder, and not a named data set ({', '.join(named)})."
            )
    return datasets.read_experiment(*sources)


def load_population(path: Path) -> "Checkpoints":
    """Read a saved population, or the one in a folder that ``gamelearn train`` wrote."""
    from gamelearn.population import PopulationLearner

    return PopulationLearner.load(path / "population.npz" if path.is_dir() else path).checkpoints_


def population_for(
    shape: tuple[int, ...], saved: "Checkpoints | None", seed: int
) -> "Checkpoints | None":
    """Return the saved population, or else a new one, if it can play games of this shape."""
    from gamelearn.choice import MAX_TUNED_ACTIONS
    from gamelearn.population import PopulationLearner
    from gamelearn.sampling import GameSampler

    if saved is not None:
        return saved if shape == (saved.last.n_actions,) * 2 else None
    if shape[0] != shape[1] or not 2 <= shape[0] <= MAX_TUNED_ACTIONS:
        return None
    learner = PopulationLearner(n_generations=GENERATIONS, random_state=seed)
    return learner.fit(GameSampler(shape[0])).checkpoints_


def required_population(
    shape: tuple[int, ...], path: Path | None, seed: int
) -> "Checkpoints | None":
    """Like :func:`population_for`, but a saved population of another size is an error."""
    from gamelearn.population import check_size

    saved = None if path is None else load_population(path)
    if saved is not None:
        check_size(shape, saved.last.n_actions)
    return population_for(shape, saved, seed)
