"""A group game's expected payoffs as a function of logits, for Newton's method."""

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.games import GroupGame

_SAME_GAIN = 1e-12
_NUDGE = 1e-5  # of a logit, for a central difference
_PROBE_SPREADS = np.geomspace(0.1, 30, 16)  # of random logits: from nearly even to nearly pure


class Gains:
    """Each action's expected payoff less their mean, as a share of the payoff range."""

    def __init__(self, game: GroupGame) -> None:
        self.game = game
        self.span = float(np.ptp(game.payoffs[0])) or 1.0

    def against(self, mixes: Array) -> Array:
        """Return them, if the others draw from each of some mixes."""
        values = self.game.values(mixes)
        return (values - values.mean(axis=-1, keepdims=True)) / self.span

    def with_slopes(self, logits: Array, directions: Array) -> tuple[Array, Array]:
        """Return them at some logits of the others, and their slopes by action and direction.

        Each row of ``directions`` marks the logits that rise together.
        """
        here = (logits - logits.max(axis=-1, keepdims=True))[..., None, :]
        points = [here, here + _NUDGE * directions, here - _NUDGE * directions]
        gains = self.against(softmax(np.concatenate(points, axis=-2)))
        above, below = np.split(gains[..., 1:, :], 2, axis=-2)
        return gains[..., 0, :], (above - below).mT / (2 * _NUDGE)

    def alike_actions(self) -> Array:
        """Number the classes of actions that pay alike, as long as the others play them alike."""
        rng = np.random.default_rng(0)
        classes = np.zeros(len(self.game.actions), dtype=int)
        while (n_classes := classes.max() + 1) < len(classes):
            logits = _PROBE_SPREADS[:, None] * rng.standard_normal((len(_PROBE_SPREADS), n_classes))
            for gains in self.against(softmax(logits[:, classes])):
                order = np.lexsort([gains, classes])
                is_new = (np.diff(classes[order]) > 0) | (np.diff(gains[order]) > _SAME_GAIN)
                classes[order] = np.cumsum(np.r_[0, is_new])
            if classes.max() + 1 == n_classes:
                break
        return classes
