"""Displays. Each holds data and draws it in ``plot(ax)``; ``from_*`` computes and draws."""

from gamelearn.plotting._base import Display
from gamelearn.plotting._behaviour import (
    LifeCycleDisplay,
    MixedCorrelationDisplay,
    MixedDensityDisplay,
)
from gamelearn.plotting._branches import BranchDisplay
from gamelearn.plotting._choice import (
    CalibrationDisplay,
    RankingDisplay,
    SearchDisplay,
)
from gamelearn.plotting._distribution import DistributionDisplay
from gamelearn.plotting._dynamics import (
    PathDisplay,
    RegionDisplay,
    SharesDisplay,
)
from gamelearn.plotting._forecast import ForecastDisplay
from gamelearn.plotting._outlook import OutlookDisplay
from gamelearn.plotting._phase import PhaseDisplay, phase_paths
from gamelearn.plotting._power import PowerDisplay
from gamelearn.plotting._prediction import PredictionDisplay
from gamelearn.plotting._replicator_flow import flow_labels, has_phase_diagram, replicator_flow
from gamelearn.plotting._subjects import SubjectsDisplay
from gamelearn.plotting._training import OutputDistributionDisplay, TrainingDisplay
from gamelearn.plotting._treatments import TreatmentDisplay

__all__ = [
    "BranchDisplay",
    "CalibrationDisplay",
    "Display",
    "DistributionDisplay",
    "ForecastDisplay",
    "LifeCycleDisplay",
    "MixedCorrelationDisplay",
    "MixedDensityDisplay",
    "OutlookDisplay",
    "OutputDistributionDisplay",
    "PathDisplay",
    "PhaseDisplay",
    "PowerDisplay",
    "PredictionDisplay",
    "RankingDisplay",
    "RegionDisplay",
    "SearchDisplay",
    "SharesDisplay",
    "SubjectsDisplay",
    "TrainingDisplay",
    "TreatmentDisplay",
    "flow_labels",
    "has_phase_diagram",
    "phase_paths",
    "replicator_flow",
]
