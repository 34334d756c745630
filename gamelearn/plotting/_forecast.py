"""The picture of a forecast."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamelearn.dynamics import by_region
from gamelearn.plotting._base import NEUTRAL, Display, color, legend_above, literal, series_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HATCHES = "", "///", "...", "xxx", "\\\\\\", "++"
_MANY_MODELS = 14  # from this many on, their names are set smaller
_SHORT_NAME = 7  # letters; longer names need wider columns in the legend


class ForecastDisplay(Display):
    """Bars of the chance of ending in each region, under each model.

    Parameters
    ----------
    forecast : DataFrame
        From :func:`~gamelearn.dynamics.forecast`.
    player : {"row", "col"}, default="row"
    palette : sequence of str, optional
        Labels in the order of their colours, for pictures that are to match.
    """

    def __init__(
        self, forecast: pd.DataFrame, *, player: str = "row", palette: Sequence[str] | None = None
    ) -> None:
        self.forecast = forecast
        self.player = player
        self.palette = palette

    def _draw(self, ax: Axes) -> None:
        shares = by_region(self.forecast, self.player)
        actions = list(shares.columns[:-1])  # the last region is no single action's
        series = series_of(actions, self.palette)
        if shares.shape[1] > len(_HATCHES):
            likeliest_first = np.argsort(-shares.mean().to_numpy()[:-1])
            kept = np.sort(likeliest_first[: len(_HATCHES) - 1])
            series = [series[action] for action in kept]
            shares = shares.iloc[:, kept]
            shares = pd.concat([shares, (1 - shares.sum(axis=1)).rename("others")], axis=1)
        looks = [(color(number), _HATCHES[number % len(_HATCHES)]) for number in series]
        places = np.arange(len(shares))
        left = np.zeros(len(shares))
        for (name, widths), (fill, hatch) in zip(shares.items(), [*looks, (NEUTRAL, "")]):
            label = literal(name, 14)
            ax.barh(
                places, widths, left=left, label=label, color=fill, hatch=hatch, ec="white", lw=0
            )
            left = left + widths.to_numpy()
        size = "small" if len(shares) < _MANY_MODELS else "x-small"
        ax.set_yticks(places, [literal(name, 28) for name in shares.index], fontsize=size)
        ax.set(xlabel="Chance of ending in the region", xlim=(0, 1), ylim=(len(places) - 0.5, -0.5))
        longest_name = max(len(str(name)) for name in shares)
        legend_above(ax, n_columns=2 if longest_name > _SHORT_NAME else 4)
