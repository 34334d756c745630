"""The power of a planned experiment, by its size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gamelearn.plotting._base import NEUTRAL, Display, legend_above, line_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gamelearn.planning import Power


class PowerDisplay(Display):
    """The curve of the power, within two simulation errors, and the target as a level line.

    Parameters
    ----------
    power : Power
    """

    def __init__(self, power: Power) -> None:
        self.power = power

    def _draw(self, ax: Axes) -> None:
        curve = self.power.curve
        sessions, margin = curve["n_sessions"], 2 * curve["std_err"]
        style = line_style(0)
        ax.axhline(self.power.target, color=NEUTRAL, linewidth=1)
        edges = (curve["power"] - margin).clip(0), (curve["power"] + margin).clip(upper=1)
        ax.fill_between(sessions, *edges, color=style["color"], alpha=0.15, lw=0)
        ax.plot(sessions, curve["power"], label="Power", **style)
        if "if_exact" in curve and not curve["if_exact"].equals(curve["power"]):
            ax.plot(sessions, curve["if_exact"], label="If the model were exact", **line_style(1))
            legend_above(ax)
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set(xlabel="Sessions in each treatment", ylabel="Power", ylim=(-0.02, 1.02))
