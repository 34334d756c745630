"""The multilayer perceptron, in plain numpy. This file defines the model.

A network is a list of layers. A layer is an array of shape (n_inputs + 1, n_units) whose last
row holds the biases. Leading axes, on layers and inputs alike, stack networks.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from gamelearn._utils.typing import Array

Topology: TypeAlias = tuple[int, ...]
Network: TypeAlias = list[Array]


def layer_shapes(topology: Topology, n_actions: int) -> list[tuple[int, int]]:
    """Return the shape of each layer of a network that plays n x n games."""
    widths = 2 * n_actions**2, *topology, n_actions
    return [(n_inputs + 1, n_units) for n_inputs, n_units in pairwise(widths)]


def count_weights(topologies: Sequence[Topology], n_actions: int) -> int:
    """Return the number of weights and biases in a population."""
    return sum(a * b for topology in topologies for a, b in layer_shapes(topology, n_actions))


def as_networks(weights: Array, topologies: Sequence[Topology], n_actions: int) -> list[Network]:
    """View a population's flat weights as networks."""
    networks: list[Network] = []
    start = 0
    for topology in topologies:
        networks.append([])
        for n_rows, n_units in layer_shapes(topology, n_actions):
            networks[-1].append(weights[start : start + n_rows * n_units].reshape(n_rows, n_units))
            start += n_rows * n_units
    return networks


def initial_weights(
    topologies: Sequence[Topology], n_actions: int, rng: np.random.Generator
) -> Array:
    """Draw flat weights: hidden layers by Nguyen and Widrow (1990), the output uniformly."""
    weights = np.empty(count_weights(topologies, n_actions), dtype=np.float32)
    for *hidden, output in as_networks(weights, topologies, n_actions):
        for layer in hidden:
            n_inputs, n_units = layer[:-1].shape
            length = 1.4 * n_units ** (1 / n_inputs)
            directions = rng.standard_normal((n_inputs, n_units))
            layer[:-1] = length * directions / np.linalg.norm(directions, axis=0)
            layer[-1] = np.linspace(-length, length, n_units) if n_units > 1 else 0
        output[:] = rng.uniform(-1, 1, output.shape)
    return weights


def forward(network: Network, inputs: Array) -> tuple[list[Array], Array]:
    """Return the input of each layer, and the logits, for inputs of shape (n_games, n_inputs)."""
    activations = [inputs]
    for layer in network[:-1]:
        activations.append(np.tanh(_affine(layer, activations[-1])))
    return activations, _affine(network[-1], activations[-1])


def backward(network: Network, activations: list[Array], error: Array) -> Network:
    """Return the gradient of each layer, summed over games, from the gradient of the logits."""
    gradients: Network = []
    for depth in reversed(range(len(network))):
        inputs = activations[depth]
        parts = inputs.mT @ error, error.sum(axis=-2, keepdims=True)
        gradients.insert(0, np.concatenate(parts, axis=-2))
        if depth:
            error = (error @ network[depth][..., :-1, :].mT) * (1 - inputs**2)
    return gradients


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
    return inputs @ layer[..., :-1, :] + layer[..., -1:, :]
