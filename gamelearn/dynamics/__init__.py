"""Repeated play, from the first period on (Haruvy and Stahl 2000)."""

from gamelearn.dynamics._base import Dynamic, IdentificationWarning
from gamelearn.dynamics._comparison import forecast, goodness_of_fit, horse_race, make_dynamics
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._regions import (
    outcome_log_likelihood,
    region_probabilities,
    region_threshold,
)
from gamelearn.dynamics._rules import EWA, LBRIAE, ErevRoth, MentalReplicator

__all__ = [
    "EWA",
    "LBRIAE",
    "Dynamic",
    "ErevRoth",
    "Feedback",
    "IdentificationWarning",
    "MentalReplicator",
    "forecast",
    "goodness_of_fit",
    "horse_race",
    "make_dynamics",
    "outcome_log_likelihood",
    "region_probabilities",
    "region_threshold",
]
