"""The picture of the logit equilibria of one game."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_option, check_real
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice import LogitQRE
from gamelearn.games import check_counts, check_game
from gamelearn.plotting._base import Display, check_labels, color, legend_above, line_style, literal
from gamelearn.solvers import Branch, logit_branches

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREY = "0.3"
_MOST_ACTIONS = 6
_SETTLED = 0.01  # the axis ends once every branch is this near its ends
_ROOM = 2.5  # to the right of the last thing that happens, as a factor on the precision
_STEPS_IF_STILL = 100  # if nothing moves, the axis spans this many first steps, for want of a unit
_LOG_SPAN = 30  # the logarithmic part of the axis spans at least this factor


class BranchDisplay(Display):
    """One player's shares along the branches of logit equilibria, against the precision.

    The principal branch is bold, and a ring marks a turning point. The axis is linear near 0 and
    logarithmic beyond. Of two actions only the first is drawn, and of over six the most played.

    Parameters
    ----------
    branches : Branch or sequence of Branch
        From :func:`~gamelearn.solvers.logit_branches`, or the principal one alone.
    player : {"row", "col"}, default="row"
    labels : sequence of str, optional
    observed : array-like of shape (n_actions,), optional
        That player's counts or shares. They are drawn at ``precision``, or else right across.
    precision : float, optional
        A fitted precision to mark.
    """

    def __init__(
        self,
        branches: Branch | Sequence[Branch],
        *,
        player: str = "row",
        labels: Sequence[str] | None = None,
        observed: ArrayLike | None = None,
        precision: float | None = None,
    ) -> None:
        check_option(player, "player", ("row", "col"))
        self.branches = _of_one_game(branches)
        self.player = player
        n_actions = self._shares(self.branches[0]).shape[1]
        self.labels = check_labels(labels, n_actions)
        self.observed = None if observed is None else _observed_shares(observed, n_actions)
        self.precision = None if precision is None else check_real(precision, "precision", 0)

    @classmethod
    def from_game(
        cls,
        game: GamesLike,
        *,
        player: str = "row",
        observed: ArrayLike | None = None,
        precision: float | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Trace all branches of a game, and draw them. ``precision`` is per unit of payoff."""
        branches = logit_branches(check_game(game))
        labels = getattr(game, f"{player}_labels", None)
        display = cls(
            branches, player=player, labels=labels, observed=observed, precision=precision
        )
        return display.plot(ax)

    @classmethod
    def from_estimator(
        cls,
        model: LogitQRE,
        game: GamesLike,
        observed: ArrayLike | None = None,
        *,
        player: str = "row",
        ax: Axes | None = None,
    ) -> Self:
        """Draw the branches under a fitted model's utility, and mark its precision."""
        if not isinstance(model, LogitQRE):
            raise TypeError(f"Branches belong to a LogitQRE; got {type(model).__name__}.")
        check_is_fitted(model)
        branches = model.branches(game)
        labels = getattr(game, f"{player}_labels", None)
        fitted = model.values()["precision"]
        display = cls(branches, player=player, labels=labels, observed=observed, precision=fitted)
        return display.plot(ax)

    def _shares(self, branch: Branch) -> Array:
        return branch.row if self.player == "row" else branch.col

    def _draw(self, ax: Axes) -> None:
        highest = np.vstack([self._shares(branch) for branch in self.branches]).max(axis=0)
        most_played = sorted(np.argsort(-highest)[:_MOST_ACTIONS])
        actions = [0] if len(highest) == 2 else most_played
        for series, action in enumerate(actions):
            self._draw_action(ax, action, series)
        # A line without points adds only an entry to the legend.
        if any(branch.origin is not None for branch in self.branches):
            ax.plot([], [], linewidth=0.8, label="Other branches", color=_GREY)
        if self.observed is not None and self.precision is None:
            ax.plot([], [], ls=":", label="Observed", color=_GREY)
        elif self.observed is not None:
            ax.plot([], [], ls="", marker="D", label="Observed", color=_GREY)
        if self.precision is not None:
            ax.axvline(self.precision, ls=":", label=f"Precision {self.precision:.3g}", color=_GREY)
        self._draw_axes(ax)
        legend_above(ax)

    def _draw_action(self, ax: Axes, action: int, series: int) -> None:
        look = {"color": color(series), "linestyle": line_style(series)["linestyle"]}
        for branch in self.branches:
            shares = self._shares(branch)[:, action]
            if branch.origin is None:
                label = literal(self.labels[action], 14)
                ax.plot(branch.precision, shares, lw=2.2, label=label, **look)
            else:
                ax.plot(branch.precision, shares, lw=0.8, **look)
            turns = branch.precision[branch.turning], shares[branch.turning]
            ax.plot(*turns, "o", markersize=4, mfc="white", mec=color(series), zorder=3)
        if self.observed is None:
            return
        if self.precision is None:
            ax.axhline(self.observed[action], color=color(series), ls=":")
        else:
            ax.plot(
                self.precision, self.observed[action], "D", color=color(series), mec="k", zorder=4
            )

    def _draw_axes(self, ax: Axes) -> None:
        from matplotlib.ticker import FuncFormatter, NullFormatter

        unsettled = np.concatenate([_unsettled_precisions(branch) for branch in self.branches])
        unsettled = np.r_[unsettled, self.precision or 0]
        last_event = unsettled.max() or _STEPS_IF_STILL * self.branches[0].precision[1]
        last = _ROOM * last_event
        linear_until = 10 ** np.floor(np.log10(last / _LOG_SPAN))
        ax.set_xscale("symlog", linthresh=linear_until, linscale=0.5, subs=range(2, 10))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        who = "row" if self.player == "row" else "column"
        ax.set(xlabel="Precision", ylabel=f"Share of the {who} players")
        ax.set(xlim=(0, last), ylim=(-0.02, 1.02))


def _of_one_game(branches: Branch | Sequence[Branch]) -> list[Branch]:
    listed = [branches] if isinstance(branches, Branch) else list(branches)
    are_branches = listed and all(isinstance(branch, Branch) for branch in listed)
    if not are_branches or sum(branch.origin is None for branch in listed) > 1:
        raise ValueError("branches must be those of one game, as logit_branches(game) gives them.")
    return listed


def _observed_shares(observed: ArrayLike, n_actions: int) -> Array:
    if np.shape(observed) != (n_actions,):
        raise ValueError(f"observed must have shape ({n_actions},); got {np.shape(observed)}.")
    counts = check_counts(observed, (n_actions,), whole=False)
    if not counts.any():
        raise ValueError("observed must count at least one choice.")
    return counts / counts.sum()


def _unsettled_precisions(branch: Branch) -> Array:
    """Return the precisions at which a branch turns, or is far from both of its ends."""
    shares = np.hstack([branch.row, branch.col])
    ends = shares[[-1]] if branch.origin is None else shares[[0, -1]]
    distance = np.abs(shares[:, None] - ends).max(axis=2).min(axis=1)
    return branch.precision[(distance > _SETTLED) | branch.turning]
