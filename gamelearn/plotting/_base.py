"""What all displays share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

# Okabe and Ito's colours, each with a dash and a marker of its own: no series relies on colour.
_COLORS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#777777"
_DASHES = "-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))
#: The colour of the central region, and of whatever else is no single action.
NEUTRAL = "#BBBBBB"
_MARKERS = "osv^DPX*"


class Display(ABC):
    """Holds data, and draws it on request."""

    ax_: Axes
    figure_: Figure | SubFigure

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on matplotlib axes, or on new ones. They are kept as ``ax_``, in ``figure_``."""
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
        self._draw(ax)
        self.ax_ = ax
        self.figure_ = ax.figure
        return self

    @abstractmethod
    def _draw(self, ax: Axes) -> None: ...


def color(index: int) -> str:
    """Return the colour of a series."""
    return _COLORS[index % len(_COLORS)]


def series_of(labels: Sequence[str], palette: Sequence[str] | None) -> list[int]:
    """Number the actions' series, so that an action looks the same in every picture."""
    in_order = list(dict.fromkeys([*(palette or ()), *labels]))
    return [in_order.index(label) for label in labels]


def check_labels(labels: Sequence[str] | None, n_actions: int) -> Sequence[str]:
    """Require a label for each action, or number the actions from 1."""
    if labels is None:
        return [str(action + 1) for action in range(n_actions)]
    if len(labels) != n_actions:
        raise ValueError(f"labels must name {n_actions} actions; got {len(labels)}.")
    return labels


def line_style(index: int, n_points: int = 0) -> dict[str, Any]:
    """Return the look of a series, with about eight markers along ``n_points``."""
    return {
        "color": color(index),
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 4,
        "markevery": max(1, n_points // 8),
        "linewidth": 1.4,
    }


def literal(label: object, width: int = 24) -> str:
    """Shorten a user's label, and keep matplotlib from reading it as mathematics or as hidden."""
    text = " ".join(str(label).split())
    if len(text) > width:
        text = text[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"
    if text.startswith("_"):
        text = " " + text
    return text.replace("$", r"\$")


def legend_above(ax: Axes, title: str | None = None, n_columns: int = 3) -> None:
    """Put the legend where it hides no data."""
    ax.legend(
        title=title,
        loc="lower center",
        bbox_to_anchor=(0.5, 1.0),
        ncols=n_columns,
        frameon=False,
        fontsize="small",
        title_fontsize="small",
    )
