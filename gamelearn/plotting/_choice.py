"""Pictures of models held against human choices."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from gamelearn._utils.typing import RowsLike
from gamelearn.choice import Comparison, HumanDataScorer, flatten
from gamelearn.plotting._base import Display, color, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from sklearn.model_selection import GridSearchCV

_MOST_TICKS = 7
_CROWD = 1000  # more points than this are drawn small and faint


class SearchDisplay(Display):
    """A heat map of a search's score over generations and scales; a star marks the best.

    Parameters
    ----------
    cv_results : dict
        The ``cv_results_`` of a :class:`~gamelearn.choice.HumanDataScorer`, or of a
        ``GridSearchCV`` over ``generation`` and ``scale``.
    label : str, default="Score"
    column : str, default="mean_test_score"
    """

    def __init__(
        self, cv_results: dict[str, Any], *, label: str = "Score", column: str = "mean_test_score"
    ) -> None:
        if not {"generation", "scale"} <= set(searched := cv_results["params"][0]):
            raise ValueError(
                f"This draws a search over generation and scale; got one over {list(searched)}."
            )
        self.cv_results = cv_results
        self.column = column
        self.label = label

    @classmethod
    def from_estimator(
        cls, search: HumanDataScorer | GridSearchCV, *, ax: Axes | None = None
    ) -> Self:
        """Draw a fitted search."""
        if isinstance(search, HumanDataScorer) and search.pooled:
            label = f"In-sample {search.scoring}"
            return cls(search.cv_results_, label=label, column="in_sample_score").plot(ax)
        return cls(search.cv_results_, label="Mean score over the folds").plot(ax)

    def _draw(self, ax: Axes) -> None:
        points = pd.DataFrame(self.cv_results["params"])
        points["score"] = self.cv_results[self.column]
        grid = points.pivot_table("score", index="scale", columns="generation", aggfunc="max")
        image = ax.imshow(grid, origin="lower", aspect="auto", cmap="cividis")
        row, col = np.unravel_index(np.nanargmax(grid), grid.shape)
        ax.plot(col, row, marker="*", color="black", markersize=10)
        ticks = range(0, grid.shape[1], math.ceil(grid.shape[1] / _MOST_TICKS))
        ax.set_xticks(ticks, [f"{grid.columns[i]:,}" for i in ticks], rotation=45, ha="right")
        ax.set_yticks(range(len(grid)), [f"{scale:g}" for scale in grid.index])
        ax.set(xlabel="Generation", ylabel="Scale")
        ax.figure.colorbar(image, ax=ax, label=self.label)


class RankingDisplay(Display):
    """Each model's held-out loss beyond the best model's, with its 95% interval.

    Parameters
    ----------
    table : DataFrame
        The ``table`` of :func:`~gamelearn.choice.compare_models`, or the result of
        :func:`~gamelearn.dynamics.horse_race`.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def _draw(self, ax: Axes) -> None:
        places = np.arange(len(self.table))
        ax.hlines(places, self.table["low"], self.table["high"], color=color(0))
        ax.plot(self.table["gap"], places, "o", color=color(0), markersize=5)
        ax.axvline(0, color="0.7", linewidth=0.8, zorder=0)
        ax.set_yticks(places, map(literal, self.table["model"]), fontsize="small")
        ax.set(xlabel="Extra held-out loss per choice", ylim=(len(places) - 0.5, -0.5))


class CalibrationDisplay(Display):
    """Observed against predicted shares, with a point for each action of each game.

    Parameters
    ----------
    counts, proba : array-like of shape (n_games, n_actions), or lists of mixed lengths
    """

    def __init__(self, counts: RowsLike, proba: RowsLike) -> None:
        self.counts = counts
        self.proba = proba

    @classmethod
    def from_comparison(
        cls, comparison: Comparison, model: str | None = None, *, ax: Axes | None = None
    ) -> Self:
        """Draw the held-out predictions of a model; by default the best one."""
        name = comparison.table["model"].iloc[0] if model is None else model
        return cls(comparison.counts, comparison.predictions[name]).plot(ax)

    def _draw(self, ax: Axes) -> None:
        _, observed, predicted = flatten(self.counts, self.proba)
        is_crowded = len(observed) > _CROWD
        ax.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
        size, alpha = (5, 0.25) if is_crowded else (18, 0.7)
        ax.scatter(
            predicted, observed, s=size, c=color(0), alpha=alpha, lw=0, rasterized=is_crowded
        )
        ax.set(xlabel="Predicted share", ylabel="Observed share", aspect="equal")
