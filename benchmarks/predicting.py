"""The time and memory of PretrainedModel, in Python and from the shell.

Usage: python benchmarks/predicting.py
"""

import subprocess
import sys
from functools import partial

from _timing import best_seconds, describe_cpu, run_apart, use_one_core, verdict

SETUP = """
from gamelearn import GameSampler, choice, datasets
games = GameSampler(3, random_state=0).sample({n_games})
model = {model}
model.predict_proba(games[:2])
"""
MODELS = {
    "pretrained": "choice.PretrainedModel()",
    "corrected hierarchy": "choice.CorrectedHierarchy().fit(datasets.load_haruvy_stahl())",
}
N_GAMES = 250_000, 1_000_000
COMMANDS = {
    "importing the libraries": ["-c", "import numba, pandas, sklearn.base"],
    "predict stag_hunt": ["-m", "gamelearn", "predict", "stag_hunt"],
    "predict matching_pennies": ["-m", "gamelearn", "predict", "matching_pennies"],
}


def main() -> None:
    use_one_core()
    print(describe_cpu())
    for n_games in N_GAMES:
        for name, model in MODELS.items():
            setup = SETUP.format(n_games=n_games, model=model)
            seconds, peak = run_apart(setup, "model.predict_proba(games)")
            print(f"{n_games:,} 3x3 games, {name}: {seconds:.1f} s, {peak:.0f} MB")
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    jobs = {name: partial(run, [sys.executable, *words]) for name, words in COMMANDS.items()}
    times = best_seconds(jobs)
    for name, seconds in times.items():
        ratio = seconds / times["importing the libraries"]
        print(f"{name}: {seconds:.2f} s, ratio {ratio:.2f}; {verdict(seconds, 3, at_most=True)}")


if __name__ == "__main__":
    main()
