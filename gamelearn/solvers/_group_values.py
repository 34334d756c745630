"""A group game's expected payoffs as a function of logits, for Newton's method."""

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.games import GroupGame

_NUDGE = 1e-7  # of a logit, for a finite difference


class Gains:
    """Each action's expected payoff less their mean, as a share of the payoff range."""

    def __init__(self, game: GroupGame) -> None:
        self.game = game
        self.span = float(np.ptp(game.payoffs[0])) or 1.0

    def against(self, mixes: Array) -> Array:
        """Return them, if the others draw from each of some mixes."""
        values = self.game.values(mixes)
        return (values - values.mean(axis=-1, keepdims=True)) / self.span

    def with_slopes(self, logits: Array, among: Array | None = None) -> tuple[Array, Array]:
        """Return them at some logits of the others, and their slopes by action and logit.

        ``among`` lists, for each row of logits, the only ones whose slopes are wanted.
        """
        nudges = _NUDGE * np.eye(logits.shape[-1])
        if among is not None:
            nudges = nudges[among]
        here = (logits - logits.max(axis=-1, keepdims=True))[..., None, :]
        gains = self.against(softmax(np.concatenate([here, here + nudges], axis=-2)))
        return gains[..., 0, :], (gains[..., 1:, :] - gains[..., :1, :]).mT / _NUDGE
