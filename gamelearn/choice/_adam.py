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
    means = [np.zeros_like(weight) for weight in weights]
    squares = [np.zeros_like(weight) for weight in weights]
    for step in range(1, n_steps + 1):
        decay = (1 + np.cos(np.pi * (step - 1) / n_steps)) / 2
        # The running means start at 0, so early on they are too small by these factors.
        mean_bias = 1 - (1 - _MEAN_RATE) ** step
        square_bias = 1 - (1 - _SQUARE_RATE) ** step
        rate = float(learning_rate * decay * np.sqrt(square_bias) / mean_bias)
        for weight, gradient, mean, square in zip(weights, gradients(), means, squares):
            mean += _MEAN_RATE * (gradient - mean)
            square += _SQUARE_RATE * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square) + _EPSILON)
    if not all(np.isfinite(weight).all() for weight in weights):
        raise FloatingPointError(f"The weights diverged; lower learning_rate ({learning_rate:g}).")
