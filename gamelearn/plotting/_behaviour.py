"""Pictures of what a population learned."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from gamelearn import analysis
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice import ChoiceModel
from gamelearn.plotting._base import Display, legend_above, line_style
from gamelearn.population import Checkpoints, Population, PopulationLearner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Player: TypeAlias = (
    PopulationLearner
    | Population
    | ChoiceModel
    | analysis.Observation
    | Callable[[Array], ArrayLike]
)

_LEVELS = "level1", "level2", "level3", "level4"


class LifeCycleDisplay(Display):
    """The rise and fall of heuristics along the checkpoints.

    Parameters
    ----------
    rules : DataFrame
        From :func:`~gamelearn.analysis.rule_history`; its first class of games is drawn.
    heuristics : sequence of str, default=("level1", "level2", "level3", "level4")
    """

    def __init__(self, rules: pd.DataFrame, *, heuristics: Sequence[str] = _LEVELS) -> None:
        known = list(rules["heuristic"].unique())
        if not set(heuristics) <= set(known):
            raise ValueError(f"heuristics must be among {known}; got {list(heuristics)}.")
        self.rules = rules
        self.heuristics = heuristics

    @classmethod
    def from_estimator(
        cls,
        learner: PopulationLearner | Checkpoints,
        games: GamesLike = None,
        *,
        heuristics: Sequence[str] = _LEVELS,
        ax: Axes | None = None,
    ) -> Self:
        """Extract rules at each checkpoint of a fitted learner, and draw them."""
        return cls(analysis.rule_history(learner, games), heuristics=heuristics).plot(ax)

    def _draw(self, ax: Axes) -> None:
        rules = self.rules[self.rules["n_equilibria"] == self.rules["n_equilibria"].iloc[0]]
        for index, name in enumerate(self.heuristics):
            curve = rules[(rules["heuristic"] == name) & (rules["generation"] > 0)]
            ax.plot(curve["generation"], curve["coef"], label=name, **line_style(index, len(curve)))
        ax.axhline(0, color="0.7", linewidth=0.8, zorder=0)
        ax.set(xscale="log", xlabel="Generation", ylabel="Conditional logit coefficient")
        legend_above(ax, n_columns=4 if len(self.heuristics) <= 4 else 3)


class MixedDensityDisplay(Display):
    """Agents' probabilities against the unique mixed equilibrium's (Figures 5 and 9).

    Parameters
    ----------
    play : DataFrame
        From :func:`~gamelearn.analysis.mixed_play`. Actions outside the support are left out.
    """

    def __init__(self, play: pd.DataFrame) -> None:
        self.play = play

    @classmethod
    def from_estimator(
        cls, player: _Player, games: GamesLike = None, *, ax: Axes | None = None
    ) -> Self:
        """Observe a player, and draw its play."""
        return cls(analysis.mixed_play(player, games)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        used = self.play[self.play["equilibrium"] > 0]
        points = used["equilibrium"], used["probability"]
        *_, image = ax.hist2d(*points, bins=30, range=[(0, 1)] * 2, cmap="cividis", rasterized=True)
        ax.plot([0, 1], [0, 1], color="white", linestyle="--", linewidth=1)
        ax.set(xlabel="Equilibrium probability", ylabel="Agent's probability", aspect="equal")
        ax.figure.colorbar(image, ax=ax, label="Number of actions")


class MixedCorrelationDisplay(Display):
    """The correlation with the unique mixed equilibrium along the checkpoints (Figure 8).

    Parameters
    ----------
    correlations : DataFrame
        From :func:`~gamelearn.analysis.mixed_history`.
    """

    def __init__(self, correlations: pd.DataFrame) -> None:
        self.correlations = correlations

    @classmethod
    def from_estimator(
        cls,
        learner: PopulationLearner | Checkpoints,
        games: GamesLike = None,
        *,
        ax: Axes | None = None,
    ) -> Self:
        """Measure each checkpoint of a fitted learner, and draw the curve."""
        return cls(analysis.mixed_history(learner, games)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        table = self.correlations[self.correlations["generation"] > 0]
        series = {"spearman": "All actions", "spearman_support": "Actions in the support"}
        for index, (column, label) in enumerate(series.items()):
            ax.plot(
                table["generation"], table[column], label=label, **line_style(index, len(table))
            )
        ax.set(xscale="log", xlabel="Generation", ylabel="Spearman with the equilibrium")
        legend_above(ax)
