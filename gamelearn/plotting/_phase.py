"""Phase diagrams: where play goes from each start."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.dynamics import Dynamic, region_weights
from gamelearn.games import as_game, shape_name
from gamelearn.plotting._base import (
    NEUTRAL,
    Display,
    check_labels,
    color,
    legend_above,
    line_style,
    literal,
)
from gamelearn.plotting._replicator_flow import flow_labels, replicator_flow
from gamelearn.plotting._simplex import (
    CORNERS,
    as_shares,
    draw_square,
    draw_triangle,
    square_grid,
    triangle_grid,
)
from gamelearn.solvers import RestPoints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ARRIVED = 0.02  # how near a stable point a path must end, in any share, to be in its basin
_AT_REST = 1e-6  # the most that a share may move in a path's last step
_STRAGGLERS = 0.02  # the share of starts that may linger, as those on a separatrix do
_LONGEST_CHORD = 0.08  # a continuous path is drawn while its points are this close
_GRID_STEPS = 120  # of the starts of a dynamic
_N_PERIODS = 400
_UNSETTLED_LOOKS: dict[str, dict[str, Any]] = {
    "unstable": {"marker": "o", "mfc": "white"},
    "neutral": {"marker": "o", "mfc": NEUTRAL},
    "undecided": {"marker": "X", "mfc": "white"},
}


class PhaseDisplay(Display):
    """Basins of attraction, their separatrix, and mean paths (Haruvy and Stahl 2000, Figure 3).

    Parameters
    ----------
    paths : ndarray of shape (n_starts, n_periods, 3)
        From :meth:`~gamelearn.dynamics.Dynamic.mean_paths`, with starts that cover the simplex.
    labels : sequence of str, optional
        By default A, B and C.
    rest_points : RestPoints, optional
        Of the replicator equation, if the paths follow that. They are marked, and the basins are
        those of the stable ones. For two populations, ``paths`` and ``labels`` hold the two rows
        and then the two columns.
    """

    def __init__(
        self,
        paths: Array,
        *,
        labels: Sequence[str] | None = None,
        rest_points: RestPoints | None = None,
    ) -> None:
        self.rest_points = rest_points
        self.paths = np.asarray(paths) if self._is_square else as_shares(paths, n_actions=3)
        letters = "ABAB" if self._is_square else "ABC"
        self.labels = check_labels(letters if labels is None else labels, n_actions=len(letters))

    @classmethod
    def from_estimator(
        cls, dynamic: Dynamic, game: GamesLike, *, n_players: int = 25, ax: Axes | None = None
    ) -> Self:
        """Follow a dynamic without noise from all over a symmetric 3x3 game, and draw it."""
        paths = phase_paths(dynamic, game, n_players)
        return cls(paths, labels=getattr(game, "row_labels", "ABC")).plot(ax)

    @classmethod
    def from_replicator(cls, game: GamesLike, *, ax: Axes | None = None) -> Self:
        """Draw the replicator equation: one population in a symmetric 3x3 game, or two in a 2x2."""
        paths, points = replicator_flow(game)
        return cls(paths, labels=flow_labels(game), rest_points=points).plot(ax)

    @property
    def _is_square(self) -> bool:
        return self.rest_points is not None and self.rest_points.n_populations == 2

    def _on_page(self, shares: Array) -> Array:
        return shares[..., [0, 2]] if self._is_square else shares @ CORNERS

    def _draw(self, ax: Axes) -> None:
        if self.rest_points is None:
            self._draw_regions(ax)
        else:
            self._draw_rest_points(ax, self.rest_points)
        self._draw_paths(ax)
        if self._is_square:
            draw_square(ax, self.labels)
        else:
            draw_triangle(ax, self.labels)
        legend_above(ax, n_columns=2)

    def _draw_regions(self, ax: Axes) -> None:
        basins = region_weights(self.paths[:, -1])
        names = [*(f"Ends at {literal(label, 12)}" for label in self.labels), "Ends central"]
        for index in np.flatnonzero(basins.any(axis=0)).tolist():
            inside = basins[:, index]
            fill = color(index) if index < 3 else NEUTRAL
            self._draw_basin(ax, inside, fill)
            ends = np.unique(self._on_page(self.paths[inside > 0.5, -1]).round(2), axis=0)
            marker = line_style(index)["marker"]
            ax.plot(*ends.T, marker, color=fill, mec="black", label=names[index], zorder=3)

    def _draw_rest_points(self, ax: Axes, points: RestPoints) -> None:
        shares = np.hstack([points.row, points.col]) if self._is_square else points.row
        on_top: dict[str, Any] = {"ls": "", "mec": "black", "zorder": 3, "clip_on": False}
        stable = shares[points.stability == "stable"]
        if len(stable):
            self._draw_attraction(ax, stable)
        for index, point in enumerate(stable):
            name = f"Stable: {self._name(point)}"
            marker = line_style(index)["marker"]
            ax.plot(*self._on_page(point), marker=marker, mfc=color(index), label=name, **on_top)
        for verdict, look in _UNSETTLED_LOOKS.items():
            chosen = points.stability == verdict
            if chosen.any():
                places = self._on_page(shares[chosen])
                ax.plot(*places.T, label=verdict.capitalize(), **look, **on_top)

    def _draw_attraction(self, ax: Axes, stable: Array) -> None:
        """Fill the basins, unless so many paths are still on their way that they would mislead."""
        ends = self.paths[:, -1]
        basins = np.abs(ends[:, None] - stable).max(axis=2) < _ARRIVED
        is_elsewhere = ~basins.any(axis=1)
        is_moving = np.abs(ends - self.paths[:, -2]).max(axis=1) > _AT_REST
        if (is_elsewhere & is_moving).mean() > _STRAGGLERS:
            ax.plot([], [], ls="", label="Too slow to show basins")
            return
        for index in np.flatnonzero(basins.any(axis=0)).tolist():
            self._draw_basin(ax, basins[:, index].astype(float), color(index))
        if is_elsewhere.mean() > _STRAGGLERS:
            ax.fill([], [], facecolor="white", edgecolor="0.6", label="Reaches no stable point")

    def _name(self, point: Array) -> str:
        played = [literal(label, 10) for label, share in zip(self.labels, point) if share > 0]
        return (", " if self._is_square else " + ").join(played)

    def _draw_basin(self, ax: Axes, inside: Array, fill: str) -> None:
        x, y = self._on_page(self.paths[:, 0]).T
        ax.tricontourf(x, y, inside, levels=[0.5, 1.5], colors=[fill], alpha=0.25)
        if inside.min() < 0.5:
            ax.tricontour(x, y, inside, levels=[0.5], colors="black", linewidths=1.4)

    def _draw_paths(self, ax: Axes) -> None:
        starts = self._on_page(self.paths[:, 0])
        wanted = square_grid(5, margin=0.07) if self._is_square else triangle_grid(7, margin=0.04)
        for point in self._on_page(wanted):
            nearest = np.linalg.norm(starts - point, axis=1).argmin()
            path = self._on_page(self.paths[nearest])
            if self.rest_points is not None:
                path = _smooth_part(path)
            ax.plot(*path.T, color="0.35", linewidth=0.5)
            x, y = path[0]
            dx, dy = 1e-3 * (path[1] - path[0])  # so short that only the head shows
            ax.arrow(x, y, dx, dy, head_width=0.018, color="0.25", linewidth=0)


def _smooth_part(path: Array) -> Array:
    """Cut a path where its points come to lie too far apart to show its shape."""
    chords = np.linalg.norm(np.diff(path, axis=0), axis=1)
    jumps = np.flatnonzero(chords > _LONGEST_CHORD)
    return path[: max(jumps[0], 1) + 1] if jumps.size else path


def phase_paths(dynamic: Dynamic, game: GamesLike, n_players: int) -> Array:
    """Return the mean paths behind a phase diagram."""
    shape = as_game(game).shape[1:]
    if shape != (3, 3):
        raise ValueError(f"A phase diagram needs a 3x3 game; got {shape_name(shape)}.")
    starts = triangle_grid(_GRID_STEPS, margin=1e-3)
    return dynamic.mean_paths(game, starts, n_players=n_players, n_periods=_N_PERIODS)
