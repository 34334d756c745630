"""What each command costs with nothing compiled yet, and from then on.

The peer of a first call is the second. Compiling the paper's population is also set beside its
million generations.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import describe_cpu, run_apart, use_one_core, verdict

from gamelearn import choice, dynamics
from gamelearn.games import load_game

COMMANDS = (
    "train --generations 1000000 --out run --overwrite",
    "solve stag_hunt",
    "predict matching_pennies",
    "forecast stag_hunt --matching random",
    "fit games.csv choices.csv",
    "fit stag_hunt play.csv",
    "compare games.csv choices.csv",
)
POPULATIONS = {
    "the paper's population": "",
    "with a matching": "matching='wealth'",
    "equivariant": "topologies='equivariant'",
}
N_ROUNDS = 2


def write_data(folder: Path) -> None:
    """Simulate 40 subjects in twelve 3x3 games, and ten sessions of a stag hunt."""
    games = np.random.default_rng(0).integers(0, 101, (12, 2, 3, 3))
    cells = [
        (game + 1, row + 1, col + 1, *games[game, :, row, col])
        for game, row, col in np.ndindex(12, 3, 3)
    ]
    columns = ["game", "row", "col", "row_payoff", "col_payoff"]
    pd.DataFrame(cells, columns=columns).to_csv(folder / "games.csv", index=False)
    people = [choice.CognitiveHierarchy().with_values({"tau": 1.5, "precision": 8})] * 40
    choices = choice.simulate_subjects(people, games, random_state=0).records
    choices.to_csv(folder / "choices.csv", index=False)
    rule = dynamics.EWA(matching="random", initial="uniform", lam=1)
    play = rule.simulate_play(load_game("stag_hunt"), n_runs=10, n_players=12, random_state=0)
    play.records.to_csv(folder / "play.csv", index=False)


def command_seconds(command: str, folder: Path) -> float:
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "gamelearn", *command.split()]
    subprocess.run(arguments, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start


def fit_seconds(settings: str, n_generations: int) -> float:
    setup = "from gamelearn import GameSampler, PopulationLearner"
    job = f"PopulationLearner(n_generations={n_generations}, {settings}).fit(GameSampler(3))"
    seconds, _ = run_apart(setup, job)
    return seconds


def empty_cache(folder: Path) -> None:
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)


def time_commands(folder: Path) -> None:
    write_data(folder)
    for command in COMMANDS:
        rounds = []
        for _ in range(N_ROUNDS):
            empty_cache(folder)
            rounds.append([command_seconds(command, folder) for _ in range(2)])
        first, later = np.min(rounds, axis=0)
        print(f"{command:52} {first:5.1f} s at first, {later:5.1f} s later: {first / later:.2f}x")


def time_compiling(folder: Path) -> None:
    for name, settings in POPULATIONS.items():
        rounds = []
        for _ in range(N_ROUNDS):
            empty_cache(folder)
            rounds.append([fit_seconds(settings, n_generations=1) for _ in range(2)])
        first, later = np.min(rounds, axis=0)
        compiling = first - later
        ratio = compiling / (fit_seconds(settings, n_generations=1_000_000) - later)
        print(
            f"{name:24} compiles for {compiling:.1f} s, {ratio:.2f}x its million generations "
            f"({verdict(ratio, 1.25, at_most=True)})"
        )


if __name__ == "__main__":
    use_one_core()
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as scratch:
        time_compiling(Path(scratch))
        time_commands(Path(scratch))
