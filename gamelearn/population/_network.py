"""The multilayer perceptron, in plain numpy. This file defines the model.

A network is a list of layers. A layer is an array of shape (n_inputs + 1, n_units) whose last
row holds the biases. Leading axes, on layers and inputs alike, stack networks.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.games import Shape
from gamelearn.population._agent import Agent, Network, one_hot

_NGUYEN_WIDROW = 1.4  # the factor of their rule, for inputs from -1 to 1


@dataclass(frozen=True)
class Perceptron(Agent):
    """The paper's agent, which a tuple of hidden layer sizes stands for.

    Its inputs are its own payoffs, the opponent's, and the two actions of each remembered round.
    In games that are not square the roles differ in size, so it has a network for each: first the
    row player's layers, then the column player's.
    """

    widths: tuple[int, ...]

    def layer_shapes(self, shape: Shape, memory: int) -> list[tuple[int, ...]]:
        """Return the shape of each layer."""
        n_rows, n_cols = shape
        n_inputs = 2 * n_rows * n_cols + memory * (n_rows + n_cols)
        n_outputs = [n_rows] if n_rows == n_cols else [n_rows, n_cols]
        return [
            (n_below + 1, n_units)
            for n_actions in n_outputs
            for n_below, n_units in pairwise((n_inputs, *self.widths, n_actions))
        ]

    def initialize(self, network: Network, rng: np.random.Generator) -> None:
        """Draw hidden layers by Nguyen and Widrow (1990), and the output uniformly."""
        depth = len(self.widths) + 1
        for start in range(0, len(network), depth):
            *hidden, output = network[start : start + depth]
            for layer in hidden:
                n_inputs, n_units = layer[:-1].shape
                length = _NGUYEN_WIDROW * n_units ** (1 / n_inputs)
                directions = rng.standard_normal((n_inputs, n_units))
                layer[:-1] = length * directions / np.linalg.norm(directions, axis=0)
                layer[-1] = np.linspace(-length, length, n_units) if n_units > 1 else 0
            output[:] = rng.uniform(-1, 1, output.shape)

    def forward(
        self, network: Network, games: Array, last_actions: Array
    ) -> tuple[Array, list[Array]]:
        """Return the row player's logits, and the input of each layer."""
        n_games, _, n_rows, n_cols = games.shape
        parts = [games.reshape(n_games, -1)]
        for lag in range(last_actions.shape[1]):
            rows, cols = last_actions[:, lag].T
            parts += [one_hot(rows, n_rows), one_hot(cols, n_cols)]
        inputs = np.concatenate(parts, axis=1, dtype=network[0].dtype)
        activations, logits = forward(network[self._role(network, n_rows)], inputs)
        return logits, activations

    def backward(self, network: Network, trace: list[Array], error: Array) -> Network:
        """Return the gradient of each layer, which is 0 for the role that was not played."""
        role = self._role(network, error.shape[1])
        before = [np.zeros_like(layer) for layer in network[: role.start]]
        after = [np.zeros_like(layer) for layer in network[role.stop :]]
        return before + backward(network[role], trace, error) + after

    def _role(self, network: Network, n_actions: int) -> slice:
        """Return the layers of the role that has this many actions."""
        depth = len(self.widths) + 1
        is_row_player = network[depth - 1].shape[1] == n_actions
        return slice(0, depth) if is_row_player else slice(depth, 2 * depth)


def check_widths(widths: Iterable[int]) -> tuple[int, ...]:
    """Return the sizes of an agent's hidden layers."""
    name = f"Each layer size in the topology {widths!r}"
    return tuple(check_integer(width, name, 1) for width in widths)


def forward(network: Network, inputs: Array) -> tuple[list[Array], Array]:
    """Return the input of each layer, and the logits, for inputs of shape (n_games, n_inputs)."""
    activations = [inputs]
    for layer in network[:-1]:
        sums = _affine(layer, activations[-1])
        activations.append(np.tanh(sums, out=sums))
    return activations, _affine(network[-1], activations[-1])


def backward(network: Network, activations: list[Array], error: Array) -> Network:
    """Return the gradient of each layer, summed over games, from the gradient of the logits."""
    gradients: Network = []
    bias_inputs = np.ones((1, error.shape[-2]), error.dtype)  # a product is quicker than a sum
    for depth in reversed(range(len(network))):
        inputs = activations[depth]
        of_weights = inputs.mT @ error
        of_biases = bias_inputs @ error
        gradients.insert(0, np.concatenate([of_weights, of_biases], axis=-2))
        if depth > 0:
            weights = network[depth][..., :-1, :].mT
            # With one output, BLAS is slower than broadcasting.
            error = error * weights if error.shape[-1] == 1 else error @ weights
            error *= 1 - inputs**2
    return gradients


def draw_actions(proba: Array, uniforms: Array) -> Array:
    """Return the action on which each uniform falls, when the probabilities are laid end to end."""
    ends = proba[..., :-1].cumsum(axis=-1)
    return (ends <= uniforms[..., None]).sum(axis=-1)


def best_reply_target(earnings: Array) -> Array:
    """Share a probability of 1 among the actions that would have earned the most."""
    is_best = earnings == earnings.max(axis=-1, keepdims=True)
    return is_best / is_best.sum(axis=-1, keepdims=True, dtype=np.float32)


def logit_error(proba: Array, target: Array, exact: bool) -> Array:
    """Return the gradient of half the squared error with respect to the logits.

    Without ``exact``, only the diagonal of the softmax's derivative is used, as in equations 9
    and 13 of Spiliopoulos (2008).
    """
    miss = proba - target
    if exact:
        return proba * (miss - (miss * proba).sum(axis=-1, keepdims=True))
    return miss * proba * (1 - proba)


def _affine(layer: Array, inputs: Array) -> Array:
    sums = inputs @ layer[..., :-1, :]
    sums += layer[..., -1:, :]
    return sums
