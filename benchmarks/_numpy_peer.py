"""The paper's homogeneous population as one would write it in numpy: all agents in one batch."""

from itertools import pairwise

import numpy as np

N_AGENTS, N_ACTIONS, LEARNING_RATE = 10, 3, 0.01
WIDTHS = 2 * N_ACTIONS**2, 50, 50, 50, N_ACTIONS


def train(networks: list, games: np.ndarray, seating: np.ndarray, uniforms: np.ndarray) -> list:
    """Return the weights of each layer, for all agents, after one generation on each game."""
    layers = [np.stack(of_agents) for of_agents in zip(*networks)]
    weights = [layer[:, :-1].copy() for layer in layers]
    biases = [layer[:, -1:].copy() for layer in layers]
    seats = seating.argsort(axis=1)
    roles = seats % 2
    opponents = np.take_along_axis(seating, seats ^ 1, axis=1)
    uniforms = np.take_along_axis(uniforms, seats, axis=1)
    both_views = np.stack([games, games[:, ::-1].mT], axis=1).astype(np.float32)
    agents = np.arange(N_AGENTS)
    targets = np.eye(N_ACTIONS, dtype=np.float32)

    for t in range(len(games)):
        views = both_views[t, roles[t]]
        activations = [views.reshape(N_AGENTS, 1, -1)]
        for weight, bias in zip(weights[:-1], biases):
            activations.append(np.tanh(activations[-1] @ weight + bias))
        logits = (activations[-1] @ weights[-1] + biases[-1])[:, 0]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        proba = odds / odds.sum(axis=1, keepdims=True)
        actions = (proba[:, :-1].cumsum(axis=1) <= uniforms[t, :, None]).sum(axis=1)
        miss = proba - targets[views[agents, 0, :, actions[opponents[t]]].argmax(axis=1)]
        error = LEARNING_RATE * proba * (miss - (miss * proba).sum(axis=1, keepdims=True))
        error = error[:, None]
        for depth in reversed(range(len(weights))):
            inputs = activations[depth]
            step = np.einsum("agi,agj->aij", inputs, error)
            biases[depth] -= error
            if depth > 0:
                error = (error @ weights[depth].mT) * (1 - inputs**2)
            weights[depth] -= step
    return weights


def fit(n_generations: int) -> None:
    """Draw a population and its games, and train."""
    rng = np.random.default_rng(0)
    shapes = [(n_inputs + 1, n_units) for n_inputs, n_units in pairwise(WIDTHS)]
    networks = [
        [rng.normal(0, 0.2, shape).astype(np.float32) for shape in shapes] for _ in range(N_AGENTS)
    ]
    games = rng.uniform(-1, 1, (n_generations, 2, N_ACTIONS, N_ACTIONS))
    seating = rng.permuted(np.tile(np.arange(N_AGENTS), (n_generations, 1)), axis=1)
    train(networks, games, seating, rng.random(seating.shape, dtype=np.float32))
