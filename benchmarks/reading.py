"""Reading a million choices, beside pandas.read_csv of the same file."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import best_seconds, describe_cpu, use_one_core, verdict

from gamelearn.datasets import read_experiment, read_repeated_play

N_ROWS = 1_000_000
N_GAMES = 50
N_PERIODS = 50
SESSION_SIZE = 20
ACTIONS = np.array(["Top", "Middle", "Bottom"])
TARGET = 5


def payoff_table(rng: np.random.Generator) -> pd.DataFrame:
    cells = pd.MultiIndex.from_product(
        [[f"g{game}" for game in range(N_GAMES)], ACTIONS, ACTIONS], names=["game", "row", "col"]
    )
    payoffs = rng.integers(0, 100, (len(cells), 2))
    return pd.DataFrame(payoffs, index=cells, columns=["row_payoff", "col_payoff"]).reset_index()


def one_shot(rng: np.random.Generator) -> pd.DataFrame:
    subject, game = np.divmod(np.arange(N_ROWS), N_GAMES)
    return pd.DataFrame(
        {
            "session": subject // SESSION_SIZE,
            "subject": subject,
            "game": np.char.add("g", game.astype(str)),
            "player": np.where(subject % 2, "col", "row"),
            "action": rng.choice(ACTIONS, N_ROWS),
        }
    )


def partners(rng: np.random.Generator) -> pd.DataFrame:
    subject, period = np.divmod(np.arange(N_ROWS), N_PERIODS)
    games = np.char.add("g", (subject // SESSION_SIZE % N_GAMES).astype(str))
    return one_shot(rng).assign(game=games, pair=subject // 2, period=period + 1)


def strangers(rng: np.random.Generator) -> pd.DataFrame:
    """Each role draws the numbers of its pairs anew, in each session and period."""
    play = partners(rng)
    draws = pd.Series(rng.random(N_ROWS)).groupby([play["session"], play["period"], play["player"]])
    return play.assign(pair=draws.rank().astype(int))


def otree(rng: np.random.Generator) -> pd.DataFrame:
    play = strangers(rng)
    return pd.DataFrame(
        {
            "participant.id_in_session": play["subject"] % SESSION_SIZE + 1,
            "participant.code": "p" + play["subject"].astype(str),
            "participant.visited": 1,
            "player.id_in_group": play["subject"] % 2 + 1,
            "player.payoff": rng.integers(100, size=N_ROWS),
            "player.choice": play["action"],
            "group.id_in_subsession": play["pair"],
            "subsession.round_number": play["period"],
            "subsession.game": play["game"],
            "session.code": "s" + play["session"].astype(str),
        }
    )


def pairs(rng: np.random.Generator) -> pd.DataFrame:
    """A row for each pair and period, which makes two million records."""
    rows = partners(rng)[["game", "subject", "period", "action"]]
    rows = rows.rename(columns={"subject": "pair", "action": "row_action"})
    return rows.assign(col_action=rng.choice(ACTIONS, N_ROWS))


def with_covariates(choices: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Add ten each of traits that are flags, words and scores, and of choices' flags and times."""
    subject = np.arange(N_ROWS) // N_PERIODS
    n_subjects = subject.max() + 1
    covariates = {}
    for number in range(10):
        covariates[f"trait_{number}"] = rng.integers(2, size=n_subjects)[subject]
        covariates[f"word_{number}"] = rng.choice(["law", "arts", "math"], n_subjects)[subject]
        covariates[f"score_{number}"] = rng.integers(100, size=n_subjects)[subject]
        covariates[f"flag_{number}"] = rng.integers(2, size=N_ROWS)
        covariates[f"time_{number}"] = rng.exponential(5, N_ROWS).round(3)
    return choices.assign(**covariates)


if __name__ == "__main__":
    use_one_core()
    print(describe_cpu())
    warnings.simplefilter("ignore")  # random choices are often dominated
    rng = np.random.default_rng(0)
    payoffs = payoff_table(rng)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "choices.csv"
        for layout in one_shot, partners, strangers, otree, pairs:
            read = read_experiment if layout is one_shot else read_repeated_play
            plain = layout(rng)
            for n_covariates, choices in (0, plain), (50, with_covariates(plain, rng)):
                choices.to_csv(path, index=False)
                jobs = {
                    "pandas": partial(pd.read_csv, path),
                    "file": partial(read, payoffs, path),
                    "frame": partial(read, payoffs, choices),
                }
                seconds = best_seconds(jobs, 3)
                file, frame = (seconds[job] / seconds["pandas"] for job in ("file", "frame"))
                print(
                    f"{layout.__name__:9} {n_covariates:2} covariates: read_csv "
                    f"{seconds['pandas']:.2f} s; the file {file:4.1f}x; a DataFrame {frame:4.1f}x "
                    f"({verdict(max(file, frame), TARGET, at_most=True)})"
                )
