"""Reading a million choices, beside pandas.read_csv of the same file."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import best_seconds, describe_cpu, use_one_core, verdict

from gamelearn.datasets import read_experiment, read_repeated_play

N_LINES = 1_000_000
N_GAMES = 50
N_PERIODS = 50
SESSION_SIZE = 20
ACTIONS = np.array(["Top", "Middle", "Bottom"])
TARGET = 20


def payoff_table(rng: np.random.Generator) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product(
        [[f"g{game}" for game in range(N_GAMES)], ACTIONS, ACTIONS], names=["game", "row", "col"]
    )
    payoffs = rng.integers(0, 100, (len(cells), 2))
    return pd.DataFrame(payoffs, index=cells, columns=["row_payoff", "col_payoff"]).reset_index()


def one_shot(rng: np.random.Generator) -> pd.DataFrame:
    subject, game = np.divmod(np.arange(N_LINES), N_GAMES)
    return pd.DataFrame(
        {
            "session": subject // SESSION_SIZE,
            "subject": subject,
            "game": np.char.add("g", game.astype(str)),
            "player": np.where(subject % 2, "col", "row"),
            "action": rng.choice(ACTIONS, N_LINES),
        }
    )


def repeated(rng: np.random.Generator) -> pd.DataFrame:
    subject, period = np.divmod(np.arange(N_LINES), N_PERIODS)
    games = np.char.add("g", (subject // SESSION_SIZE % N_GAMES).astype(str))
    return one_shot(rng).assign(game=games, pair=subject // 2, period=period + 1)


def pairs(rng: np.random.Generator) -> pd.DataFrame:
    """A line for each pair and period, which makes two million records."""
    lines = repeated(rng)[["game", "subject", "period", "action"]]
    lines = lines.rename(columns={"subject": "pair", "action": "row_action"})
    return lines.assign(col_action=rng.choice(ACTIONS, N_LINES))


def with_more_columns(choices: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Add a trait, and a number that differs on every line."""
    gender = np.where(choices["subject"] % 3, "f", "m")
    return choices.assign(gender=gender, response_time=rng.exponential(5, N_LINES).round(6))


if __name__ == "__main__":
    use_one_core()
    print(describe_cpu())
    warnings.simplefilter("ignore")  # random choices are often dominated
    rng = np.random.default_rng(0)
    payoffs = payoff_table(rng)
    cases = {
        "read_experiment": (read_experiment, one_shot(rng)),
        "  with more columns": (read_experiment, with_more_columns(one_shot(rng), rng)),
        "read_repeated_play": (read_repeated_play, repeated(rng)),
        "  with more columns ": (read_repeated_play, with_more_columns(repeated(rng), rng)),
        "  a line a pair": (read_repeated_play, pairs(rng)),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "choices.csv"
        for name, (read, choices) in cases.items():
            choices.to_csv(path, index=False)
            jobs = {
                "pandas": partial(pd.read_csv, path),
                "file": partial(read, payoffs, path),
                "frame": partial(read, payoffs, choices),
            }
            seconds = best_seconds(jobs, 3)
            file, frame = (seconds[job] / seconds["pandas"] for job in ("file", "frame"))
            print(
                f"{name:21} read_csv {seconds['pandas']:.2f} s; the file {seconds['file']:.2f} s, "
                f"{file:4.1f}x; a DataFrame {seconds['frame']:.2f} s, {frame:4.1f}x "
                f"({verdict(max(file, frame), TARGET, at_most=True)})"
            )
