"""Where shares are drawn: the triangle of three actions, and the square of two populations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array
from gamelearn.games import check_counts
from gamelearn.plotting._base import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def draw_triangle(ax: Axes, labels: Sequence[str]) -> None:
    """Draw the edges, and name the corners."""
    ax.fill(*CORNERS.T, fill=False, edgecolor="black", linewidth=1)
    places = ((-0.04, -0.12), "left"), ((1.04, -0.12), "right"), ((0.5, 0.92), "center")
    for label, (place, side) in zip(labels, places):
        ax.text(*place, f"All {literal(label, 16)}", ha=side, va="center")
    ax.set(aspect="equal", xlim=(-0.06, 1.06), ylim=(-0.16, 0.97))
    ax.set_axis_off()


def draw_square(ax: Axes, labels: Sequence[str]) -> None:
    """Draw the edges, and name the axes after the first of two rows and of two columns."""
    ax.fill([0, 1, 1, 0], [0, 0, 1, 1], fill=False, edgecolor="black", linewidth=1)
    ax.spines[:].set_visible(False)
    ax.set(aspect="equal", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    ax.set_xlabel(f"Row players who choose {literal(labels[0], 12)}")
    ax.set_ylabel(f"Column players who choose {literal(labels[2], 12)}")


def square_grid(steps: int, margin: float) -> Array:
    """Return two populations' shares, side by side, that cover the square evenly."""
    shares = np.linspace(margin, 1 - margin, steps + 1)
    row, col = shares.repeat(len(shares)), np.tile(shares, len(shares))
    return np.column_stack([row, 1 - row, col, 1 - col])


def triangle_grid(steps: int, margin: float) -> Array:
    """Return shares that cover the triangle evenly, none below ``margin``."""
    points = [(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)]
    return margin + (1 - 3 * margin) * np.array(points) / steps


def as_shares(runs: ArrayLike, n_actions: int | None = None) -> Array:
    """Check counts or shares of shape (n_runs, n_periods, n_actions), and return shares."""
    shape = np.shape(runs)
    if len(shape) != 3 or 0 in shape or n_actions not in (None, shape[2]):
        raise ValueError(
            f"Runs must have shape (n_runs, n_periods, {n_actions or 'n_actions'}); got {shape}."
        )
    counts = check_counts(runs, shape, whole=False)
    if not counts.any(axis=2).all():
        raise ValueError("A run has a missing period, in which nobody chose.")
    return counts / counts.sum(axis=2, keepdims=True)
