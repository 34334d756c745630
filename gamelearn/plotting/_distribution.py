"""The picture of ordered actions over time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.plotting._base import Display, color, legend_above

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gamelearn.dynamics import Outlook, Replay

_DARKEST_QUANTILE = 0.99  # of the shares, so that one peak does not bleach all others


class DistributionDisplay(Display):
    """Each period's distribution over ordered actions as a column of shades, with its mean.

    Parameters
    ----------
    counts : array-like of shape (n_periods, n_actions)
        Counts or shares, such as a run's in ``play.counts``.
    actions : array-like of shape (n_actions,)
        Their numbers, in ascending order.
    simulated : array-like of shape (3, n_periods), optional
        A model's mean action, and the low and the high edge of a band around it.
    is_observed : bool, default=True
        Whether the counts are real, so that their own mean is marked.

    Examples
    --------
    >>> from gamelearn.dynamics import ConditionalCooperation
    >>> from gamelearn.games import make_public_goods
    >>> game = make_public_goods()
    >>> play = ConditionalCooperation().simulate_play(game, random_state=0)
    >>> DistributionDisplay(sum(play.counts), game.actions).means.shape
    (12,)
    """

    def __init__(
        self,
        counts: ArrayLike,
        actions: ArrayLike,
        *,
        simulated: ArrayLike | None = None,
        is_observed: bool = True,
    ) -> None:
        table = np.asarray(counts, dtype=float)
        self.actions = np.asarray(actions, dtype=float)
        if table.ndim != 2 or table.shape[1:] != self.actions.shape:
            raise ValueError(
                f"counts must have a row for each period, and a column for each of the "
                f"{self.actions.size} actions; got shape {table.shape}."
            )
        totals = table.sum(axis=1, keepdims=True)
        self.shares = np.divide(table, totals, out=np.full(table.shape, np.nan), where=totals > 0)
        self.simulated = None if simulated is None else np.asarray(simulated, dtype=float)
        self.is_observed = is_observed

    @property
    def means(self) -> Array:
        """The mean action of each period."""
        return self.shares @ self.actions

    @classmethod
    def from_replay(cls, replay: Replay, rule: str) -> Self:
        """Set a group game's play beside a fitted rule's mean, and 80% of its simulations."""
        if replay.numbers is None:
            raise ValueError("This replay is not of a group game; use SharesDisplay.")
        return cls(replay.counts, replay.numbers, simulated=replay.simulated_means(rule))

    @classmethod
    def from_outlook(cls, outlook: Outlook, match: int | None = None) -> Self:
        """Show a group game's forecast for one match, by default the last, with its interval."""
        if outlook.means is None:
            raise ValueError("This outlook is not of a group game; use OutlookDisplay.")
        n_matches = outlook.design.n_matches
        match = n_matches if match is None else check_integer(match, "match", 1, n_matches)
        means = outlook.means[outlook.means["match"] == match]
        table = outlook.by_period
        shares = table["share"][(table["match"] == match) & (table["player"] == "row")]
        return cls(
            shares.to_numpy().reshape(len(means), -1),
            [float(label) for label in outlook.game.row_labels],
            simulated=means[["mean", "low", "high"]].T,
            is_observed=False,
        )

    def _draw(self, ax: Axes) -> None:
        periods = np.arange(1, len(self.shares) + 1)
        darkest = np.nanquantile(self.shares, _DARKEST_QUANTILE) or 1
        cuts = (self.actions[:-1] + self.actions[1:]) / 2
        edges = np.r_[2 * self.actions[0] - cuts[0], cuts, 2 * self.actions[-1] - cuts[-1]]
        look: dict[str, Any] = {"cmap": "Greys", "vmin": 0, "vmax": darkest, "rasterized": True}
        shades = ax.pcolormesh(np.r_[0, periods] + 0.5, edges, self.shares.T, **look)
        ax.figure.colorbar(shades, ax=ax, label="Share of players", extend="max")
        if self.simulated is not None:
            mean, low, high = self.simulated
            ax.fill_between(periods, low, high, color=color(0), alpha=0.25, lw=0)
            ax.plot(periods, mean, color=color(0), label="simulated mean")
        if self.is_observed:
            ax.plot(periods, self.means, "o", color=color(1), markersize=4, label="observed mean")
        ax.set(xlabel="Period", ylabel="Action")
        ax.locator_params(integer=True, steps=[1, 2, 5, 10])
        if self.is_observed or self.simulated is not None:
            legend_above(ax)
