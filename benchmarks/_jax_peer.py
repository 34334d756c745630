"""The paper's populations in JAX: one jitted scan, with all agents of a topology in a batch."""

from functools import partial
from itertools import groupby, pairwise

import jax
import jax.numpy as jnp
import numpy as np

from gamelearn.population._topologies import POPULATIONS

N_AGENTS, N_ACTIONS, LEARNING_RATE = 10, 3, 0.01


def _affine(form: str, inputs: jax.Array, weights: jax.Array) -> jax.Array:
    if form == "einsum":
        return jnp.einsum("ai,aij->aj", inputs, weights)
    return (inputs[:, :, None] * weights).sum(axis=1)


def _forward(form: str, layers: list, inputs: jax.Array) -> tuple[list, jax.Array]:
    activations = [inputs]
    for weights, bias in layers[:-1]:
        activations.append(jnp.tanh(_affine(form, activations[-1], weights) + bias))
    return activations, _affine(form, activations[-1], layers[-1][0]) + layers[-1][1]


def _backward(layers: list, activations: list, error: jax.Array) -> list:
    updated = []
    for (weights, bias), inputs in zip(layers[::-1], activations[::-1]):
        updated.append((weights - inputs[:, :, None] * error[:, None, :], bias - error))
        error = jnp.einsum("aij,aj->ai", weights, error) * (1 - inputs**2)
    return updated[::-1]


def _generation(form: str, batches: list, draws: tuple) -> tuple[list, None]:
    game, role, opponent, uniform = draws
    views = jnp.stack([game, game[::-1].swapaxes(1, 2)])[role]
    ends = np.cumsum([0] + [len(layers[0][0]) for layers in batches])
    parts = [slice(*span) for span in pairwise(ends)]
    inputs = views.reshape(N_AGENTS, -1)
    activations, logits = zip(*(_forward(form, b, inputs[part]) for b, part in zip(batches, parts)))
    proba = jax.nn.softmax(jnp.concatenate(logits))
    action = (proba[:, :-1].cumsum(axis=1) <= uniform[:, None]).sum(axis=1)
    earnings = views[jnp.arange(N_AGENTS), 0, :, action[opponent]]
    miss = proba - jax.nn.one_hot(earnings.argmax(axis=1), N_ACTIONS)
    error = LEARNING_RATE * proba * (miss - (miss * proba).sum(axis=1, keepdims=True))
    return [_backward(*own, error[part]) for *own, part in zip(batches, activations, parts)], None


@partial(jax.jit, static_argnums=(0, 1))
def _scan(form: str, unroll: int, batches: list, draws: tuple) -> list:
    return jax.lax.scan(partial(_generation, form), batches, draws, unroll=unroll)[0]


def fit(n_generations: int, form: str, unroll: int, population: str = "homogeneous") -> None:
    """Draw in numpy, which is quicker than JAX's generator, and train."""
    rng = np.random.default_rng(0)
    batches = []
    for topology, agents in groupby(POPULATIONS[population]):
        count, widths = len(list(agents)), pairwise((2 * N_ACTIONS**2, *topology, N_ACTIONS))
        shapes = [((count, a, b), (count, b)) for a, b in widths]
        batches.append([tuple(rng.normal(0, 0.2, s).astype("f4") for s in pair) for pair in shapes])
    games = rng.uniform(-1, 1, (n_generations, 2, N_ACTIONS, N_ACTIONS)).astype("f4")
    seat = rng.permuted(np.tile(np.arange(N_AGENTS), (n_generations, 1)), axis=1)
    opponent = np.take_along_axis(seat.argsort(axis=1), seat ^ 1, axis=1)
    draws = games, seat % 2, opponent, rng.random(seat.shape, dtype="f4")
    jax.block_until_ready(_scan(form, unroll, batches, draws))
