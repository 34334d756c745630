"""Human data: readers for your own experiments, and embedded and downloaded sets."""

from gamelearn.datasets._choices import read_experiment
from gamelearn.datasets._copies import game_groups
from gamelearn.datasets._experiment import Experiment
from gamelearn.datasets._haruvy_stahl import load_haruvy_stahl, load_haruvy_stahl_games
from gamelearn.datasets._one_shot_games import fetch_one_shot_games
from gamelearn.datasets._records import Data
from gamelearn.datasets._repeated import RepeatedPlay, read_repeated_play
from gamelearn.datasets._zhu import fetch_zhu_games

__all__ = [
    "Data",
    "Experiment",
    "RepeatedPlay",
    "fetch_one_shot_games",
    "fetch_zhu_games",
    "game_groups",
    "load_haruvy_stahl",
    "load_haruvy_stahl_games",
    "read_experiment",
    "read_repeated_play",
]
