"""The usual figure of an experiment: each treatment's mean over time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn.plotting._base import Display, color, legend_above, line_style, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gamelearn.treatments import TreatmentTable

_MOST_BANDS = 4  # more would hide each other


class TreatmentDisplay(Display):
    """Each treatment's mean by period, within a band of one standard error on either side.

    One-shot choices get a point for each treatment, with a bar of that size.

    Parameters
    ----------
    table : TreatmentTable
    over : {"period", "match"}, optional
        What runs along the axis. By default the matches, if there are several.
    """

    def __init__(self, table: TreatmentTable, *, over: str | None = None) -> None:
        paths = {"match": table.by_match, "period": table.by_period}
        clocks = [clock for clock, means in paths.items() if means is not None]
        if over is not None:
            check_option(over, "over", clocks)
        self.table = table
        self.over = over or next(iter(clocks), None)
        self.paths = paths[self.over] if self.over else None

    def _draw(self, ax: Axes) -> None:
        means = self.table.means
        ax.set_ylabel(literal(self.table.title, 45))
        if self.paths is None:
            places = np.arange(len(means))
            ax.errorbar(places, means["mean"], means["std_err"], fmt="o", capsize=4, color=color(0))
            ax.set_xticks(places, [literal(name, 14) for name in means.index])
            ax.set(xlabel="Treatment", xlim=(-0.5, len(means) - 0.5))
            return
        for series, (name, path) in enumerate(self.paths.groupby("treatment", sort=False)):
            style = line_style(series, len(path))
            ax.plot(path[self.over], path["mean"], label=literal(name, 16), **style)
            if len(means) <= _MOST_BANDS:
                edges = path["mean"] - path["std_err"], path["mean"] + path["std_err"]
                ax.fill_between(path[self.over], *edges, color=style["color"], alpha=0.15, lw=0)
        ax.set_xlabel(str(self.over).title())
        ax.locator_params(axis="x", integer=True)
        legend_above(ax)
