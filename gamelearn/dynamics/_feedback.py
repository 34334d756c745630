"""What a population sees after a period."""

from dataclasses import dataclass
from functools import cached_property

from gamelearn._utils.typing import Array


@dataclass(frozen=True, eq=False)
class Feedback:
    """One period's outcome, for one population, in many runs at once.

    Attributes
    ----------
    payoffs : ndarray of shape (n_actions, n_other_actions)
        The population's own payoffs, on the scale 0-100.
    shares : ndarray of shape (n_runs, n_actions)
        How it played.
    other_shares : ndarray of shape (n_runs, n_other_actions)
        How its opponents played. With one population, that is ``shares``.
    n_players : ndarray of shape (n_runs, 1), int or None
        The size of a population that plays itself; None with two populations.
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
