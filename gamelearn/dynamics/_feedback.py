"""What a population, or one subject, sees after a period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gamelearn._utils.typing import Array

_MAX_SHARES = 50_000_000  # 400 MB


@dataclass(frozen=True, eq=False)
class Feedback:
    """One period's outcome, for one population, in many runs at once.

    Under random and fixed matching, each subject is a population of one and has a row of their
    own. The shares are then 1 for the action that was chosen, and 0 for the others. In a group
    game, the opponent's actions are the values of the others' statistic.

    Attributes
    ----------
    payoffs : ndarray of shape (n_actions, n_other_actions)
        The population's own payoffs: on the scale 0-100 with a ``payoff_range``, or else as given.
    shares : ndarray of shape (n_runs, n_actions)
        How it played.
    other_shares : ndarray of shape (n_runs, n_other_actions)
        How its opponents played. For a population that plays itself, that is ``shares``.
    n_players : ndarray of shape (n_runs, 1), int or None
        The size of a population that plays itself; otherwise None.
    """

    payoffs: Array
    shares: Array
    other_shares: Array
    n_players: Array | int | None

    @cached_property
    def values(self) -> Array:
        """Each action's payoff against ``other_shares``, of shape (n_runs, n_actions)."""
        return (self.payoffs @ self.other_shares.T).T  # keeps the runs innermost in memory

    @cached_property
    def earned(self) -> Array:
        """What a player of each action earned: like ``values``, but nobody meets themselves."""
        if self.n_players is None:
            return self.values
        return (self.n_players * self.values - self.payoffs.diagonal()) / (self.n_players - 1)

    def mean_of(self, numbers: Array) -> Array:
        """Return the opponents' mean, of shape (n_runs, 1), given a number for each action."""
        return self.other_shares @ numbers[:, None]

    def take(self, rows: Array | slice) -> "Feedback":
        """Return what some of the runs saw."""
        return Feedback(self.payoffs, self.shares[rows], self.other_shares[rows], self.n_players)


class SubjectFeedback(Feedback):
    """That of single subjects, who each met one action. A group may have thousands of those."""

    met: Array

    def __init__(self, payoffs: Array, shares: Array, met: Array) -> None:
        vars(self).update(payoffs=payoffs, shares=shares, met=met.ravel(), n_players=None)

    @cached_property
    def other_shares(self) -> Array:  # type: ignore[override]
        """1 for the action that each subject met. It is made only if a rule asks."""
        n_cells = len(self.met) * self.payoffs.shape[1]
        if n_cells > _MAX_SHARES:
            raise ValueError(
                "Self-tuning EWA, impulse matching and the history model keep a number for each "
                f"subject and each value of the others' statistic. That makes {n_cells:,}; the "
                f"limit is {_MAX_SHARES:,}. Take another rule."
            )
        return one_hot(self.met, self.payoffs.shape[1])

    @cached_property
    def values(self) -> Array:
        """What each action would have paid."""
        return self.payoffs.take(self.met, axis=1).T

    def mean_of(self, numbers: Array) -> Array:
        """Return the number of the action that each subject met."""
        return numbers[self.met, None]

    def take(self, rows: Array | slice) -> Feedback:
        """Return what some of the subjects saw."""
        return SubjectFeedback(self.payoffs, self.shares[rows], self.met[rows])


def one_hot(actions: Array, n_actions: int) -> Array:
    """Return the shares of single subjects, with the subjects innermost in memory."""
    is_chosen = actions.ravel() == np.arange(n_actions)[:, None]
    return is_chosen.astype(np.float64).T
