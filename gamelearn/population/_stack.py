"""Many of the paper's networks as one, in plain numpy. Copy this file to try an idea."""

import numpy as np

from gamelearn._utils.typing import Array


class Stack:
    """Networks of one topology, each of which looks at one game.

    The first axis of every array is the agent. A layer has shape (n_agents, n_inputs + 1, n_units),
    and its last row holds the biases: they weigh one more input, which is always 1.
    """

    def __init__(self, networks: list[list[Array]]) -> None:
        self.layers = [np.stack(of_agents) for of_agents in zip(*networks)]
        self._inputs = [np.ones(layer.shape[:2], dtype=layer.dtype) for layer in self.layers]

    def forward(self, games: Array) -> Array:
        """Return the logits for flat games, and keep each layer's inputs for ``backward``."""
        values = games
        for depth, layer in enumerate(self.layers):
            inputs = self._inputs[depth]
            inputs[:, :-1] = np.tanh(values) if depth > 0 else values
            values = (inputs[:, None, :] @ layer)[:, 0, :]
        return values

    def backward(self, error: Array) -> list[Array]:
        """Return the gradient of each layer, from the gradient of the logits."""
        gradients = []
        for depth in reversed(range(len(self.layers))):
            inputs = self._inputs[depth]
            gradients.append(np.einsum("ai,aj->aij", inputs, error))
            if depth > 0:
                input_error = (self.layers[depth] @ error[:, :, None])[:, :, 0]
                tanh_slope = 1 - inputs**2
                error = (input_error * tanh_slope)[:, :-1]
        return gradients[::-1]
