"""What a population, or one subject, sees after a period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gamelearn._utils.typing import Array


@dataclass(frozen=True, eq=False)
class Feedback:
    """One period's outcome, for one population, in many runs at once.

    Under random and fixed matching, each subject is a population of one and has a row of their
    own. The shares are then 1 for the action that was chosen, and 0 for the others.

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


def one_hot(actions: Array, n_actions: int) -> Array:
    """Return the shares of single subjects, with the subjects innermost in memory."""
    is_chosen = actions.ravel() == np.arange(n_actions)[:, None]
    return is_chosen.astype(np.float64).T
