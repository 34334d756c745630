"""Repeated play, of groups (Haruvy and Stahl 2000) and of subjects who see one opponent."""

from gamelearn.dynamics._arena import INITIALS, Initial, Role
from gamelearn.dynamics._automata import Automaton
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._catalogue import (
    FORECASTING_INITIALS,
    RULES,
    forecasters,
    held_out_errors,
    make_dynamics,
    shared_matching,
    usual_initials,
)
from gamelearn.dynamics._comparison import (
    by_region,
    forecast,
    goodness_of_fit,
    horse_race,
)
from gamelearn.dynamics._conditional import ConditionalCooperation, RepeatLast
from gamelearn.dynamics._design import each_population
from gamelearn.dynamics._ewa import EWA, FictitiousPlay, Reinforcement, SelfTuningEWA
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._first_period import FirstChoices, FirstPeriod
from gamelearn.dynamics._forecasters import Forecasters, are_default, choose_forecasters
from gamelearn.dynamics._history_model import HistoryModel
from gamelearn.dynamics._impulses import ImpulseMatching
from gamelearn.dynamics._matching import MATCHINGS
from gamelearn.dynamics._outlook import Outlook, make_outlook, players_by_role
from gamelearn.dynamics._pretrained import PretrainedDynamic
from gamelearn.dynamics._regions import (
    outcome_log_likelihood,
    region_probabilities,
    region_threshold,
    region_weights,
)
from gamelearn.dynamics._replay import Replay
from gamelearn.dynamics._rules import LBRIAE, ErevRoth, MentalReplicator
from gamelearn.dynamics._setting import Setting
from gamelearn.dynamics._strategies import make_strategies
from gamelearn.dynamics._study import PlayFit, fit_play
from gamelearn.dynamics._traits import strategy_summary
from gamelearn.dynamics._types import as_dynamic
from gamelearn.estimation import IdentificationWarning, Parameter

__all__ = [
    "EWA",
    "FORECASTING_INITIALS",
    "INITIALS",
    "LBRIAE",
    "MATCHINGS",
    "RULES",
    "Automaton",
    "ConditionalCooperation",
    "Dynamic",
    "ErevRoth",
    "Feedback",
    "FictitiousPlay",
    "FirstChoices",
    "FirstPeriod",
    "Forecasters",
    "HistoryModel",
    "IdentificationWarning",
    "ImpulseMatching",
    "Initial",
    "MentalReplicator",
    "Outlook",
    "Parameter",
    "PlayFit",
    "PretrainedDynamic",
    "Reinforcement",
    "RepeatLast",
    "Replay",
    "Role",
    "SelfTuningEWA",
    "Setting",
    "are_default",
    "as_dynamic",
    "by_region",
    "choose_forecasters",
    "each_population",
    "fit_play",
    "forecast",
    "forecasters",
    "goodness_of_fit",
    "held_out_errors",
    "horse_race",
    "make_dynamics",
    "make_outlook",
    "make_strategies",
    "outcome_log_likelihood",
    "players_by_role",
    "region_probabilities",
    "region_threshold",
    "region_weights",
    "shared_matching",
    "strategy_summary",
    "usual_initials",
]
