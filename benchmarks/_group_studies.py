"""Seven experiments on games in groups, each a ``play.csv`` in a folder of its own."""

import warnings
from pathlib import Path

import pandas as pd

from gamelearn import games
from gamelearn.datasets import Experiment, RepeatedPlay, read_experiment, read_repeated_play


def _public_goods(name: str) -> games.GroupGame:
    """Make a game such as "n4_m2.4_binary", from its size and its multiplier."""
    size, multiplier, *is_binary = name.split("_")
    n_players = int(size[1:])
    contributions = [0, 20] if is_binary else None
    mpcr = float(multiplier[1:]) / n_players
    return games.make_public_goods(n_players, mpcr=mpcr, contributions=contributions)


def _entry(name: str) -> games.GroupGame:
    n_players, capacity = (int(part[1:]) for part in name.split("_"))
    return games.make_market_entry(n_players, capacity=capacity)


def _contest(name: str) -> games.GroupGame:
    numerator, denominator = map(int, name[1:].split("_"))
    return games.make_beauty_contest(16, factor=numerator / denominator)  # they had 15 to 18


#: What makes each study's game, from its name in the records.
MAKERS = {
    "goeree_holt_smith": lambda name: games.make_volunteer(int(name[1:]), nobody=0.2),
    "hough_oneill": lambda name: games.make_minimum_effort(4),
    "andrade_lotero_goldstone": _entry,
    "fischbacher_gaechter": lambda name: games.make_public_goods(4, mpcr=0.4),
    "alsobay": _public_goods,
    "nagel": _contest,
    "drouvelis": lambda name: games.make_public_goods(3, mpcr=0.5),
}
ONE_SHOT = "nagel", "drouvelis"


def load(folder: Path, study: str) -> Experiment | RepeatedPlay:
    """Read one study."""
    path = folder / study / "play.csv"
    by_name = {name: MAKERS[study](name) for name in pd.read_csv(path)["game"].unique()}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Taken for the nearest action")
        return (read_experiment if study in ONE_SHOT else read_repeated_play)(by_name, path)
