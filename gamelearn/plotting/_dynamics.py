"""Pictures of repeated play."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array
from gamelearn.dynamics import region_probabilities
from gamelearn.plotting._base import (
    NEUTRAL,
    Display,
    color,
    legend_above,
    line_style,
    literal,
    series_of,
)
from gamelearn.plotting._simplex import CORNERS, as_shares, draw_triangle

_NAME_PLACES = (
    ((0.1, 0.26), "right"),
    ((0.9, 0.26), "left"),
    ((0.66, 0.66), "left"),
    ((0.5, -0.05), "center"),
)
_MAX_SERIES = 8
_WIDEST_BAND = 0.4  # on average over the periods; a wider one would say nothing, and hide the rest
_MOST_COVERED = 0.7  # of the plot, by all bands together


class RegionDisplay(Display):
    """The four regions of equal size (Figure 2), and where runs ended.

    Parameters
    ----------
    play : array-like of shape (n_runs, 3), optional
        Counts or shares in the last period.
    labels : sequence of str, default=("A", "B", "C")
    palette : sequence of str, optional
        Labels in the order of their colours, for pictures that are to match.
    """

    def __init__(
        self,
        play: ArrayLike | None = None,
        *,
        labels: Sequence[str] = "ABC",
        palette: Sequence[str] | None = None,
    ) -> None:
        self.play = None if play is None else as_shares(np.asarray(play)[:, None], 3)[:, 0]
        self.labels = labels
        self.palette = palette

    def _draw(self, ax: Any) -> None:
        regions = [(CORNERS + corner) / 2 for corner in CORNERS]
        regions.append((CORNERS + np.roll(CORNERS, 1, axis=0)) / 2)
        names = [*(literal(label, 10) for label in self.labels), "central"]
        if self.play is not None:
            names = [f"{n}: {p:.1%}" for n, p in zip(names, region_probabilities(self.play))]
            points, counts = np.unique(self.play.round(3), axis=0, return_counts=True)
            sizes = 2 + 70 * counts / counts.max()
            ax.scatter(*(points @ CORNERS).T, sizes, "black", alpha=0.5, lw=0, zorder=2)
        fills = [*map(color, series_of(self.labels, self.palette)), NEUTRAL]
        for index, (region, name) in enumerate(zip(regions, names)):
            ax.fill(*region.T, color=fills[index], alpha=0.2, edgecolor="none")
            # Names stand outside the triangle, where no run can hide them.
            place, side = _NAME_PLACES[index]
            ax.text(*place, name, ha=side, va="center", fontsize="small")
        ax.fill(*regions[-1].T, fill=False, edgecolor="black", linewidth=0.8)
        ax.plot([0.5, 0.5], [-0.02, 0.2], color="0.4", linewidth=0.6)
        draw_triangle(ax, self.labels)
        ax.set(xlim=(-0.22, 1.22))


class PathDisplay(Display):
    """Simulated and observed paths on the simplex. A ring marks a start, and a dot an end.

    Parameters
    ----------
    simulated : array-like of shape (n_runs, n_periods, 3)
        The first 30 are drawn.
    observed : sequence of array-like of shape (n_periods, 3), optional
    labels : sequence of str, default=("A", "B", "C")
    """

    def __init__(
        self, simulated: Any, observed: Any = (), *, labels: Sequence[str] = "ABC"
    ) -> None:
        self.simulated, self.labels = as_shares(simulated[:30], 3), labels
        self.observed = [as_shares([run], 3)[0] for run in observed]

    def _draw(self, ax: Any) -> None:
        kinds: list[tuple[str, list[Array], float, dict[str, Any]]] = [
            ("Simulated", list(self.simulated), 0.6, {"color": "0.45", "alpha": 0.6}),
            ("Observed", self.observed, 1.8, {"color": "black"}),
        ]
        for name, runs, width, look in kinds:  # the colours are kept for the actions
            for number, run in enumerate(runs):
                path = run @ CORNERS
                ax.plot(*path.T, linewidth=width, label=None if number else name, **look)
                ax.plot(*path[0], "o", markersize=4, markerfacecolor="white", **look)
                ax.plot(*path[-1], "o", markersize=4, **look)
        draw_triangle(ax, self.labels)
        legend_above(ax)


class SharesDisplay(Display):
    """Each action's mean share over time, in a band that holds 80% of the runs.

    The bands are left out if the runs differ so much that they would fill the plot.

    Parameters
    ----------
    runs : array-like of shape (n_runs, n_periods, n_actions)
        Of more than eight actions, the eight most played are drawn.
    observed : array-like of shape (n_periods, n_actions), optional
        Shares that are drawn as open markers beside the lines.
    labels : sequence of str, optional
    palette : sequence of str, optional
        Labels in the order of their colours, for pictures that are to match.
    """

    def __init__(
        self,
        runs: ArrayLike,
        *,
        observed: ArrayLike | None = None,
        labels: Sequence[str] | None = None,
        palette: Sequence[str] | None = None,
    ) -> None:
        self.runs = as_shares(runs, None)
        self.observed = None if observed is None else np.asarray(observed, dtype=float)
        self.labels = labels
        self.palette = palette

    @property
    def has_bands(self) -> bool:
        """Whether the bands are narrow enough to be drawn."""
        low, high = np.percentile(self.runs, [10, 90], axis=0)
        heights = np.linspace(0, 1, 101)[:, None, None]
        is_covered = ((low < heights) & (heights < high)).any(axis=2)
        widest = (high - low).mean(axis=0).max()
        return bool(widest <= _WIDEST_BAND and is_covered.mean() <= _MOST_COVERED)

    def _draw(self, ax: Any) -> None:
        mean = self.runs.mean(axis=0)
        low, high = np.percentile(self.runs, [10, 90], axis=0)
        periods = np.arange(1, len(mean) + 1)
        numbers = [str(action + 1) for action in range(mean.shape[1])]
        labels = numbers if self.labels is None else self.labels
        series = series_of(labels, self.palette)
        has_bands = self.has_bands
        for action in np.sort(np.argsort(-mean.sum(axis=0))[:_MAX_SERIES]):
            style = line_style(series[action], len(periods))
            if has_bands:
                band = low[:, action], high[:, action]
                ax.fill_between(periods, *band, color=style["color"], alpha=0.15, lw=0)
            if self.observed is not None:
                dots = {"color": style["color"], "marker": style.pop("marker"), "markersize": 3.5}
                ax.plot(periods, self.observed[:, action], ls="", markerfacecolor="none", **dots)
            ax.plot(periods, mean[:, action], label=literal(labels[action], 14), **style)
        ax.set(xlabel="Period", ylabel="Share of players", ylim=(-0.02, 1.02))
        ax.locator_params(axis="x", integer=True)
        legend_above(ax)
