"""Adam (Kingma and Ba, 2015), with a learning rate that decays along a cosine."""

from collections.abc import Callable

import numpy as np

from gamelearn._utils.typing import Array


def descend(
    weights: list[Array], gradients: Callable[[], list[Array]], n_steps: int, learning_rate: float
) -> None:
    """Update ``weights`` in place."""
    means = [np.zeros_like(weight) for weight in weights]
    squares = [np.zeros_like(weight) for weight in weights]
    for step in range(1, n_steps + 1):
        decay = (1 + np.cos(np.pi * (step - 1) / n_steps)) / 2
        rate = float(learning_rate * decay * np.sqrt(1 - 0.999**step) / (1 - 0.9**step))
        for weight, gradient, mean, square in zip(weights, gradients(), means, squares):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)
    if not all(np.isfinite(weight).all() for weight in weights):
        raise FloatingPointError(f"The weights diverged; lower learning_rate ({learning_rate:g}).")
