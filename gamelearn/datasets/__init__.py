"""Human data: readers for your own experiments, and embedded and downloaded sets."""

from gamelearn.datasets._batches import gather
from gamelearn.datasets._choice_arrays import as_experiment
from gamelearn.datasets._choices import read_experiment
from gamelearn.datasets._columns import Columns
from gamelearn.datasets._copies import game_groups
from gamelearn.datasets._experiment import Experiment, make_experiment
from gamelearn.datasets._grouping import first_members, number_groups
from gamelearn.datasets._haruvy_stahl import load_haruvy_stahl, load_haruvy_stahl_games
from gamelearn.datasets._kinds import find_grids, is_repeated_play
from gamelearn.datasets._matching import NOBODY, partners_in
from gamelearn.datasets._one_shot_games import fetch_one_shot_games
from gamelearn.datasets._pairing import Pairing
from gamelearn.datasets._play import RepeatedPlay, Run, make_play
from gamelearn.datasets._records import Data, is_column_player
from gamelearn.datasets._repeated import read_repeated_play
from gamelearn.datasets._run_arrays import Runs, as_play, shaped_like
from gamelearn.datasets._zhu import fetch_zhu_games

__all__ = [
    "NOBODY",
    "Columns",
    "Data",
    "Experiment",
    "Pairing",
    "RepeatedPlay",
    "Run",
    "Runs",
    "as_experiment",
    "as_play",
    "fetch_one_shot_games",
    "fetch_zhu_games",
    "find_grids",
    "first_members",
    "game_groups",
    "gather",
    "is_column_player",
    "is_repeated_play",
    "load_haruvy_stahl",
    "load_haruvy_stahl_games",
    "make_experiment",
    "make_play",
    "number_groups",
    "partners_in",
    "read_experiment",
    "read_repeated_play",
    "shaped_like",
]
