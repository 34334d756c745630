"""Human data: readers for your own experiments, and embedded and downloaded sets."""

from gamelearn.datasets._batches import gather, stacked
from gamelearn.datasets._choice_arrays import as_experiment
from gamelearn.datasets._columns import declare
from gamelearn.datasets._copies import game_groups
from gamelearn.datasets._design import (
    MATCHINGS,
    Design,
    Players,
    check_design,
    has_supergames,
    usual_size,
)
from gamelearn.datasets._experiment import Experiment
from gamelearn.datasets._grouping import (
    count_within,
    first_members,
    join_groups,
    largest_within,
    lie_within,
    number_groups,
)
from gamelearn.datasets._haruvy_stahl import load_haruvy_stahl, load_haruvy_stahl_games
from gamelearn.datasets._independence import CHOICE, IndependentUnits, independent_units
from gamelearn.datasets._joining import join_treatments
from gamelearn.datasets._lookup import MISSING
from gamelearn.datasets._matching import STRETCHES
from gamelearn.datasets._one_shot_games import fetch_one_shot_games
from gamelearn.datasets._play import RepeatedPlay, Run
from gamelearn.datasets._reading import read_data, read_experiment, read_repeated_play
from gamelearn.datasets._recorded_design import (
    as_players,
    number_conditions,
    number_matches,
    number_players,
)
from gamelearn.datasets._records import Data
from gamelearn.datasets._resolving import make_experiment, make_play
from gamelearn.datasets._run_arrays import Runs, as_play, shaped_like
from gamelearn.datasets._sources import read_games
from gamelearn.datasets._units import UNITS, Units
from gamelearn.datasets._zhu import fetch_zhu_games

__all__ = [
    "CHOICE",
    "MATCHINGS",
    "MISSING",
    "STRETCHES",
    "UNITS",
    "Data",
    "Design",
    "Experiment",
    "IndependentUnits",
    "Players",
    "RepeatedPlay",
    "Run",
    "Runs",
    "Units",
    "as_experiment",
    "as_play",
    "as_players",
    "check_design",
    "count_within",
    "declare",
    "fetch_one_shot_games",
    "fetch_zhu_games",
    "first_members",
    "game_groups",
    "gather",
    "has_supergames",
    "independent_units",
    "join_groups",
    "join_treatments",
    "largest_within",
    "lie_within",
    "load_haruvy_stahl",
    "load_haruvy_stahl_games",
    "make_experiment",
    "make_play",
    "number_conditions",
    "number_groups",
    "number_matches",
    "number_players",
    "read_data",
    "read_experiment",
    "read_games",
    "read_repeated_play",
    "shaped_like",
    "stacked",
    "usual_size",
]
