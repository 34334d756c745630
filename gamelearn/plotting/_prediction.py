"""The picture of a prediction for one game."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.choice import Prediction
from gamelearn.plotting._base import Display, color, legend_above, line_style, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 12


class PredictionDisplay(Display):
    """One player's expected shares under each model, with the leading model's intervals.

    Up to twelve actions are bars. More are a curve if they are numbers, and otherwise the twelve
    likeliest are shown.

    Parameters
    ----------
    prediction : Prediction
        From :func:`~gamelearn.choice.predict_game`.
    player : {"row", "col"}, default="row"
    """

    def __init__(self, prediction: Prediction, *, player: str = "row") -> None:
        self.prediction = prediction
        self.player = player

    def _draw(self, ax: Axes) -> None:
        shares = self.prediction.side(self.player)
        numbers = self.prediction.numbers(self.player)
        if len(shares) > _MOST_BARS and numbers is not None:
            self._draw_curves(ax, shares.iloc[numbers.argsort()], np.sort(numbers))
        else:
            self._draw_bars(ax, shares.nlargest(_MOST_BARS, self.prediction.leader).sort_index())
        legend_above(ax, n_columns=2)

    def _draw_bars(self, ax: Axes, shares: pd.DataFrame) -> None:
        leader, *others = self.prediction.models
        places = np.arange(len(shares))
        ax.barh(
            places, shares[leader], height=0.6, color=color(0), alpha=0.45, label=literal(leader)
        )
        if "low" in shares:
            ax.hlines(
                places, shares["low"], shares["high"], colors=color(0), label=self._interval_name()
            )
        for series, name in enumerate(others, 1):
            look = line_style(series)
            look.update(linestyle="", markersize=5)
            ax.plot(shares[name], places, label=literal(name), **look)
        ax.set_yticks(places, [literal(action, 16) for action in shares["action"]])
        ax.set(xlabel="Share of the players", ylabel="Action")
        ax.set(xlim=(0, 1), ylim=(len(places) - 0.5, -0.5))

    def _draw_curves(self, ax: Axes, shares: pd.DataFrame, numbers: Array) -> None:
        for series, name in enumerate(self.prediction.models):
            look = line_style(series)
            look.update(marker="")
            ax.plot(numbers, shares[name], label=literal(name), **look)
        if "low" in shares:
            band = shares["low"], shares["high"]
            label = self._interval_name()
            ax.fill_between(
                numbers, *band, step="mid", color=color(0), alpha=0.2, lw=0, label=label
            )
        ax.set(xlabel="Action", ylabel="Share of the players", ylim=(0, None))

    def _interval_name(self) -> str:
        return f"{self.prediction.level:.0%} interval, {self.prediction.n_subjects:,} subjects"
