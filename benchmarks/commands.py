"""Every command, on small and large inputs, beside an earlier commit.

    python benchmarks/commands.py [--against COMMIT] [WORD ...]

The words choose the commands that hold any of them. Each is timed twice in a new process, on all
cores, and the better time counts. The longest silence is the longest that a user
waits for a sign of life. The dilemma needs ``GAMELEARN_REFERENCE_DATA``.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import describe_cpu, verdict

from gamelearn import choice, dynamics
from gamelearn.games import load_game, make_symmetric

ROOT = Path(__file__).parents[1]
#: With the speed that each is to have, as a multiple of that of commit 27a92c6.
COMMANDS = {
    "compare games.csv choices.csv": 4,
    "compare many_games.csv many_choices.csv": None,
    "fit dilemma --model strategies": 4,
    "fit dilemma --model strategies --hold-out none": 4,
    "fit dilemma": None,
    "fit games.csv choices.csv": None,
    "fit many_games.csv many_choices.csv": None,
    "fit stag_hunt play.csv": None,
    "forecast stag_hunt --payoff-range 0 4": None,
    "forecast stag_hunt --matching random": None,
    "forecast symmetric_60.csv --matching random": 4,
    "forecast asymmetric_60.csv --matching random": 4,
    "forecast stag_hunt --payoff-range 0 4 --periods 1000": 4,
    "forecast random_3.csv --periods 1000": 4,
    "forecast rock_paper_scissors --payoff-range -1 1 --periods 1000": 4,
    "predict random_3.csv": None,
    "predict random_3.csv --data games.csv --data choices.csv": None,
    "solve stag_hunt": None,
    "solve symmetric_60.csv --one": None,
    "train --out run --overwrite": None,
}


def write_games(path: Path, games: np.ndarray) -> None:
    n_games, _, n_rows, n_cols = games.shape
    cells = [
        (game + 1, row + 1, col + 1, *games[game, :, row, col])
        for game, row, col in np.ndindex(n_games, n_rows, n_cols)
    ]
    columns = ["game", "row", "col", "row_payoff", "col_payoff"]
    pd.DataFrame(cells, columns=columns).to_csv(path, index=False)


def write_data(folder: Path) -> None:
    """Simulate two studies of one-shot choices and one of a stag hunt, and draw single games."""
    rng = np.random.default_rng(0)
    for prefix, n_subjects, n_games, n_actions in ("", 60, 14, 3), ("many_", 200, 100, 4):
        games = rng.integers(0, 101, (n_games, 2, n_actions, n_actions))
        write_games(folder / f"{prefix}games.csv", games)
        people = [choice.CognitiveHierarchy().with_values({"tau": 1.5, "precision": 8})]
        choices = choice.simulate_subjects(people * n_subjects, games, random_state=0).records
        choices.to_csv(folder / f"{prefix}choices.csv", index=False)
    rule = dynamics.EWA(matching="random", initial="uniform", lam=1)
    play = rule.simulate_play(load_game("stag_hunt"), n_runs=10, n_players=12, random_state=0)
    play.records.to_csv(folder / "play.csv", index=False)
    write_games(folder / "asymmetric_60.csv", rng.integers(0, 101, (1, 2, 60, 60)))
    for name, n_actions in ("symmetric_60", 60), ("random_3", 3):
        own = rng.integers(0, 101, (1, n_actions, n_actions))
        write_games(folder / f"{name}.csv", make_symmetric(own))
    if reference := os.environ.get("GAMELEARN_REFERENCE_DATA"):
        (folder / "dilemma").symlink_to(Path(reference) / "repeated" / "dilemma")


def run(command: str, tree: Path, folder: Path) -> tuple[float, float]:
    """Return a command's seconds, and those of its longest silence."""
    arguments = [sys.executable, "-m", "gamelearn", *command.split()]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    times = [time.perf_counter()]
    with subprocess.Popen(arguments, cwd=folder, env=environment, **pipes) as process:
        while process.stdout.read1():
            times.append(time.perf_counter())
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    times.append(time.perf_counter())
    return times[-1] - times[0], np.diff(times).max()


def main(scratch: Path, commit: str, words: list[str]) -> None:
    earlier = scratch / "earlier"
    earlier.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "gamelearn"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
    for tree in earlier, ROOT:  # as an installation does
        compileall.compile_dir(tree / "gamelearn", quiet=1)
    write_data(scratch)
    for command, target in COMMANDS.items():
        if words and not any(word in command for word in words):
            continue
        if "dilemma" in command and not (scratch / "dilemma").exists():
            continue
        nearest = command.removesuffix(" --hold-out none")  # which it could not do
        before, _ = min(run(nearest, earlier, scratch) for _ in range(2))
        seconds, silence = min(run(command, ROOT, scratch) for _ in range(2))
        print(
            f"{command:64} {before:5.1f} s, now {seconds:4.1f} s: {before / seconds:4.1f}x; silent "
            f"for {silence:.1f} s" + (f" ({verdict(before / seconds, target)})" if target else ""),
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="27a92c6", metavar="COMMIT")
    parser.add_argument("words", nargs="*", metavar="WORD")
    options = parser.parse_args()
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), options.against, options.words)
