"""The picture of a forecast."""

from typing import Any

import numpy as np
import pandas as pd

from gamelearn.dynamics import by_region
from gamelearn.plotting._base import Display, color, legend_above, literal

_HATCHES = "", "///", "...", "xxx", "\\\\\\", "++"


class ForecastDisplay(Display):
    """Bars of the chance of ending in each region, under each model.

    Parameters
    ----------
    forecast : DataFrame
        From :func:`~gamelearn.dynamics.forecast`.
    player : {"row", "col"}, default="row"
    """

    def __init__(self, forecast: pd.DataFrame, *, player: str = "row") -> None:
        self.forecast, self.player = forecast, player

    def _draw(self, ax: Any) -> None:
        shares = by_region(self.forecast, self.player)
        if shares.shape[1] > len(_HATCHES):
            kept = np.sort(np.argsort(-shares.mean().to_numpy())[: len(_HATCHES) - 1])
            shares = shares.iloc[:, kept]
            shares = pd.concat([shares, (1 - shares.sum(axis=1)).rename("others")], axis=1)
        places, left = np.arange(len(shares)), np.zeros(len(shares))
        for index, (name, widths) in enumerate(shares.items()):
            look = {"color": color(index), "hatch": _HATCHES[index], "edgecolor": "white", "lw": 0}
            ax.barh(places, widths, left=left, label=literal(name, 14), **look)
            left = left + widths.to_numpy()
        size = "small" if len(shares) < 14 else "x-small"
        ax.set_yticks(places, [literal(name, 28) for name in shares.index], fontsize=size)
        ax.set(xlabel="Chance of ending in the region", xlim=(0, 1), ylim=(len(places) - 0.5, -0.5))
        legend_above(ax, n_columns=2 if max(len(str(name)) for name in shares) > 7 else 4)
