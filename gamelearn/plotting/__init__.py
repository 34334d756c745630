"""Displays. Each holds data and draws it in ``plot(ax)``; ``from_*`` computes and draws."""

from gamelearn.plotting._base import Display
from gamelearn.plotting._behaviour import (
    LifeCycleDisplay,
    MixedCorrelationDisplay,
    MixedDensityDisplay,
)
from gamelearn.plotting._choice import (
    CalibrationDisplay,
    RankingDisplay,
    SearchDisplay,
)
from gamelearn.plotting._dynamics import (
    PathDisplay,
    PhaseDisplay,
    RegionDisplay,
    SharesDisplay,
    phase_paths,
)
from gamelearn.plotting._forecast import ForecastDisplay
from gamelearn.plotting._prediction import PredictionDisplay
from gamelearn.plotting._training import OutputDistributionDisplay, TrainingDisplay

__all__ = [
    "CalibrationDisplay",
    "Display",
    "ForecastDisplay",
    "LifeCycleDisplay",
    "MixedCorrelationDisplay",
    "MixedDensityDisplay",
    "OutputDistributionDisplay",
    "PathDisplay",
    "PhaseDisplay",
    "PredictionDisplay",
    "RankingDisplay",
    "RegionDisplay",
    "SearchDisplay",
    "SharesDisplay",
    "TrainingDisplay",
    "phase_paths",
]
