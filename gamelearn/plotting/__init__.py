"""Displays. Each computes in ``from_estimator`` and draws in ``plot``; both take an ``ax``."""

from gamelearn.plotting._behaviour import (
    LifeCycleDisplay,
    MixedCorrelationDisplay,
    MixedDensityDisplay,
)
from gamelearn.plotting._training import OutputDistributionDisplay, TrainingDisplay

__all__ = [
    "LifeCycleDisplay",
    "MixedCorrelationDisplay",
    "MixedDensityDisplay",
    "OutputDistributionDisplay",
    "TrainingDisplay",
]
