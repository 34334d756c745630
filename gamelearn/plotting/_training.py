"""Pictures of a population's play during training."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_option
from gamelearn._utils.wrappers import last_step
from gamelearn.plotting._base import Display, legend_above, line_style
from gamelearn.population import PopulationLearner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_JOINT = "Joint equilibrium play"
# The history's columns, the legend's title and the axis label.
_KINDS = {
    "equilibria": (r"nash_([1-4])_equilibria", "Pure equilibria of the game", _JOINT),
    "dominant": (r"nash_(\d)_dominant", "Players with a dominant action", _JOINT),
    "payoff": (r"(payoff)", None, "Mean payoff"),
}
_POINTS_PER_DECADE = 15


class TrainingDisplay(Display):
    """Learning curves (Spiliopoulos 2008, Figures 2-4).

    Parameters
    ----------
    history : DataFrame
        A learner's ``history_``.
    kind : {"equilibria", "dominant", "payoff"}, default="equilibria"
        Joint equilibrium play by the number of pure equilibria or of players with a dominant
        action, or the mean payoff.
    """

    def __init__(self, history: pd.DataFrame, *, kind: str = "equilibria") -> None:
        check_option(kind, "kind", _KINDS)
        self.history = history
        self.kind = kind

    @classmethod
    def from_estimator(
        cls, learner: PopulationLearner, *, kind: str = "equilibria", ax: Axes | None = None
    ) -> Self:
        """Draw a fitted learner's curves."""
        return cls(last_step(learner).history_, kind=kind).plot(ax)

    def _draw(self, ax: Axes) -> None:
        pattern, title, label = _KINDS[self.kind]
        history = _smoothed(self.history.filter(regex=f"^(generation|{pattern})$"))
        for index, column in enumerate(history.columns[1:]):
            name = re.sub(pattern, r"\1", column)
            style = line_style(index, len(history))
            ax.plot(history["generation"], history[column], label=name, **style)
        ax.set(xscale="log", xlabel="Generation", ylabel=label)
        if title:
            ax.set_ylim(0, 1)
            legend_above(ax, title, n_columns=4)


class OutputDistributionDisplay(Display):
    """How the networks' output probabilities are spread during training (Figure 7).

    Parameters
    ----------
    history : DataFrame
        A learner's ``history_``.
    n_equilibria : int, default=1
        The class of games to show.
    """

    def __init__(self, history: pd.DataFrame, *, n_equilibria: int = 1) -> None:
        if f"output_{n_equilibria}_equilibria_bin_0" not in history:
            raise ValueError(f"This history has no games with n_equilibria={n_equilibria!r}.")
        self.history = history
        self.n_equilibria = n_equilibria

    @classmethod
    def from_estimator(
        cls, learner: PopulationLearner, *, n_equilibria: int = 1, ax: Axes | None = None
    ) -> Self:
        """Draw a fitted learner's outputs."""
        return cls(last_step(learner).history_, n_equilibria=n_equilibria).plot(ax)

    def _draw(self, ax: Axes) -> None:
        from matplotlib import cm, colormaps, colors

        columns = f"^(generation|output_{self.n_equilibria}_equilibria.*)$"
        history = _smoothed(self.history.filter(regex=columns).dropna())
        generation, *shares = history.to_numpy().T
        shades = colormaps["cividis"].resampled(len(shares))
        ax.stackplot(generation, shares, colors=shades(range(len(shares))), ec="white", lw=0.4)
        ax.margins(0)
        ax.set(xscale="log", xlabel="Generation", ylabel="Share of outputs", ylim=(0, 1))
        ax.set_title(f"Pure equilibria of the game: {self.n_equilibria}", fontsize="medium")
        key = cm.ScalarMappable(colors.Normalize(0, 1), shades)
        ax.figure.colorbar(key, ax=ax, label="Output probability")


def _smoothed(history: pd.DataFrame) -> pd.DataFrame:
    """Average the windows in steps that are even on a logarithmic axis."""
    return history.groupby(np.ceil(_POINTS_PER_DECADE * np.log10(history["generation"]))).mean()
