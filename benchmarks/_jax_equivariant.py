"""Ten ``Equivariant()`` agents in JAX: one jitted scan, with all agents in a batch."""

from functools import partial
from itertools import product
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

N_AGENTS, N_ACTIONS, WIDTH, DEPTH, LEARNING_RATE = 10, 3, 24, 3, 0.01
_ALONG_ROW, _ALONG_COLUMN = 2, 1  # values have shape (agents, rows, columns, units)


class Form(NamedTuple):
    """How each product is written: as an "einsum", or as a "sum" of broadcast products.

    One product of all of a cell's inputs, and pooling slice by slice, are slower than any of these.
    """

    forward: str
    backward: str
    gradient: str
    unroll: int


FORMS = [Form(*choice) for choice in product(*[("einsum", "sum")] * 3, (1, 2, 4))]


def _pool(values: jax.Array, axis: int) -> jax.Array:
    mean, largest = values.mean(axis, keepdims=True), values.max(axis, keepdims=True)
    return jnp.concatenate([mean, largest], axis=-1)


def _unpool(error: jax.Array, values: jax.Array, pooled: jax.Array) -> jax.Array:
    of_mean, of_largest = jnp.split(error, 2, axis=-1)
    is_largest = values == pooled[..., values.shape[-1] :]
    return of_mean / N_ACTIONS + jnp.where(is_largest, of_largest, 0)


def _times(form: Form, inputs: jax.Array, weights: jax.Array) -> jax.Array:
    if form.forward == "einsum":
        return jnp.einsum("arci,aio->arco", inputs, weights)
    return (inputs[..., None] * weights[:, None, None]).sum(axis=3)


def _back(form: Form, error: jax.Array, weights: jax.Array) -> jax.Array:
    if form.backward == "einsum":
        return jnp.einsum("arco,aio->arci", error, weights)
    return (error[:, :, :, None] * weights[:, None, None]).sum(axis=4)


def _outer(form: Form, inputs: jax.Array, error: jax.Array) -> jax.Array:
    if form.gradient == "einsum":
        return jnp.einsum("arci,arco->aio", inputs, error)
    places = np.ndindex(inputs.shape[1:3])
    return sum(inputs[:, i, j, :, None] * error[:, i, j, None, :] for i, j in places)


def _rescaled(games: jax.Array, axes: tuple) -> jax.Array:
    low, high = games.min(axes, keepdims=True), games.max(axes, keepdims=True)
    return 2 * (games - low) / (high - low) - 1


def _forward(form: Form, layers: list, values: jax.Array) -> tuple[list, jax.Array]:
    trace = []
    for depth, (matrices, bias) in enumerate(layers):
        inputs = values, _pool(values, _ALONG_ROW), _pool(values, _ALONG_COLUMN)
        tanh = jnp.tanh(sum(map(partial(_times, form), inputs, matrices)) + bias)
        trace.append((inputs, tanh))
        values = values + tanh if depth else tanh
    return trace, values


def _backward(form: Form, layers: list, trace: list, value_error: jax.Array) -> list:
    updated = []
    for depth in reversed(range(DEPTH)):
        (matrices, bias), (inputs, tanh) = layers[depth], trace[depth]
        error = value_error * (1 - tanh**2)
        errors = error, *(error.sum(axis, keepdims=True) for axis in (_ALONG_ROW, _ALONG_COLUMN))
        stepped = [w - _outer(form, x, e) for w, x, e in zip(matrices, inputs, errors)]
        updated.append((stepped, bias - errors[1].sum(_ALONG_COLUMN, keepdims=True)))
        if depth:
            values, rows, cols = inputs
            of_cell, of_row, of_col = map(partial(_back, form), errors, matrices)
            value_error += of_cell + _unpool(of_row, values, rows) + _unpool(of_col, values, cols)
    return updated[::-1]


def _generation(form: Form, state: tuple, draws: tuple) -> tuple[tuple, None]:
    (layers, output), (views, cells, role, opponent, uniform) = state, draws
    trace, values = _forward(form, layers, cells[role])
    rows = _pool(values, _ALONG_ROW)
    proba = jax.nn.softmax((rows * output).sum(axis=(2, 3)))
    action = (proba[:, :-1].cumsum(axis=1) <= uniform[:, None]).sum(axis=1)
    earnings = views[role, 0, :, action[opponent]]
    miss = proba - jax.nn.one_hot(earnings.argmax(axis=1), N_ACTIONS)
    error = LEARNING_RATE * proba * (miss - (miss * proba).sum(axis=1, keepdims=True))
    error = error[:, :, None, None]
    layers = _backward(form, layers, trace, _unpool(error * output, values, rows))
    return (layers, output - (error * rows).sum(_ALONG_COLUMN, keepdims=True)), None


@partial(jax.jit, static_argnums=0)
def _scan(form: Form, state: tuple, games: jax.Array, draws: tuple) -> tuple:
    """The inputs of all games are rescaled at once, outside the loop."""
    views = jnp.stack([games, games[:, ::-1].swapaxes(2, 3)], axis=1)
    cells = jnp.concatenate([_rescaled(views, (3, 4)), _rescaled(views, (2, 3, 4))], axis=2)
    draws = views, jnp.moveaxis(cells, 2, -1), *draws
    return jax.lax.scan(partial(_generation, form), state, draws, unroll=form.unroll)[0]


def train(form: Form, networks: list, games: np.ndarray, seating, uniforms) -> np.ndarray:
    """Train networks in gamelearn's layout on given draws, and return the output weights."""
    *hidden, output = (np.array(layer) for layer in zip(*networks))
    layers = []
    for layer in hidden:
        n_inputs = layer.shape[1] // 5
        cuts = [n_inputs, 3 * n_inputs]
        layers.append((np.split(layer[:, :-1], cuts, axis=1), layer[:, None, -1:]))
    seat = seating.argsort(axis=1)
    opponent = np.take_along_axis(seating, seat ^ 1, axis=1)
    draws = seat % 2, opponent, np.take_along_axis(uniforms, seat, axis=1)
    _, output = _scan(form, (layers, output[:, None, None]), games.astype("f4"), draws)
    return np.asarray(output)[:, 0, 0]


def fit(n_generations: int, form: Form, networks: list) -> None:
    """Draw in numpy, which is quicker than JAX's generator, and train."""
    rng = np.random.default_rng(0)
    games = rng.uniform(-1, 1, (n_generations, 2, N_ACTIONS, N_ACTIONS))
    seating = rng.permuted(np.tile(np.arange(N_AGENTS), (n_generations, 1)), axis=1)
    train(form, networks, games, seating, rng.random(seating.shape, dtype="f4"))
