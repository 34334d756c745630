"""Adam (Kingma and Ba, 2015), with a learning rate that decays along a cosine."""

from collections.abc import Callable

import numpy as np

from gamelearn._utils.typing import Array

# The usual rates at which the running means forget, and the usual guard against dividing by 0.
_MEAN_RATE, _SQUARE_RATE = 0.1, 0.001
_EPSILON = 1e-8


def descend(
    weights: list[Array], gradients: Callable[[], list[Array]], n_steps: int, learning_rate: float
) -> None:
    """Update ``weights`` in place."""
    # The running means lie end to end, so that a step takes few calls of numpy.
    ends = np.cumsum([weight.size for weight in weights])
    mean, square, change = np.zeros((3, ends[-1]), dtype=weights[0].dtype)
    changes = [part.reshape(w.shape) for part, w in zip(np.split(change, ends[:-1]), weights)]
    for step in range(1, n_steps + 1):
        decay = (1 + np.cos(np.pi * (step - 1) / n_steps)) / 2
        # The running means start at 0, so early on they are too small by these factors.
        mean_bias = 1 - (1 - _MEAN_RATE) ** step
        square_bias = 1 - (1 - _SQUARE_RATE) ** step
        rate = float(learning_rate * decay * np.sqrt(square_bias) / mean_bias)
        gradient = np.concatenate(gradients(), axis=None, dtype=mean.dtype)
        mean += _MEAN_RATE * (gradient - mean)
        square += _SQUARE_RATE * (gradient * gradient - square)
        np.divide(rate * mean, np.sqrt(square) + _EPSILON, out=change)
        for weight, its_change in zip(weights, changes):
            weight -= its_change
    if not all(np.isfinite(weight).all() for weight in weights):
        raise FloatingPointError(f"The weights diverged; lower learning_rate ({learning_rate:g}).")
