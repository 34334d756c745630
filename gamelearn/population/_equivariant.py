"""A network that works on the cells of the matrix, in plain numpy. This file defines the model.

Values have shape (n_games, n_rows, n_cols, n_units).
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import Shape
from gamelearn.population._agent import Agent, Network, one_hot
from gamelearn.population._network import check_widths

N_PAYOFF_INPUTS = 4
#: A unit weighs each input five times: in its cell, and the mean and maximum of row and column.
N_SOURCES = 5
_INITIAL_SPREAD = 1.3  # of a unit's sum, were its inputs independent and of size 1
_ALONG_ROW, _ALONG_COLUMN = 2, 1


class _Trace(NamedTuple):
    values: list[Array]  # the inputs of each layer, the output layer's too
    tanhs: list[Array]


@dataclass(frozen=True)
class Equivariant(Agent):
    """An agent that plays games of any shape and in any unit, whatever the order of actions.

    All cells of the matrix share one set of weights, an idea of Hartford, Wright and Leyton-Brown
    (2016). A layer gives each cell a tanh of its own values, and of the mean and the maximum over
    its row and over its column. :ref:`equivariant` has the equations.

    Parameters
    ----------
    widths : tuple of int, default=(24, 24, 24)
        The units of each layer. A layer as wide as the one before it is added to that one.

    Examples
    --------
    >>> Equivariant((8, 8)).layer_shapes((3, 3), memory=0)
    [(21, 8), (41, 8), (16,)]
    """

    widths: tuple[int, ...] = (24, 24, 24)
    plays_any_game: ClassVar[bool] = True

    def __post_init__(self) -> None:
        widths = check_widths(self.widths) if np.iterable(self.widths) else ()
        if not widths:
            raise ValueError(
                f"Equivariant needs the width of each layer, such as (24, 24); got {self.widths!r}."
            )
        object.__setattr__(self, "widths", widths)

    def layer_shapes(self, shape: Shape, memory: int) -> list[tuple[int, ...]]:
        """Return the shapes, which are the same for all games.

        A layer's rows weigh the cell, its row's mean and maximum, and its column's mean and
        maximum; its biases come last. The output weighs a row's mean and maximum.
        """
        n_inputs = N_PAYOFF_INPUTS + 2 * memory, *self.widths
        hidden = [(N_SOURCES * count + 1, width) for count, width in zip(n_inputs, self.widths)]
        return [*hidden, (2 * self.widths[-1],)]

    def initialize(self, network: Network, rng: np.random.Generator) -> None:
        """Draw normal weights. The output stays 0, so a newborn plays uniformly."""
        for layer in network[:-1]:
            weights = layer[:-1]
            weights[:] = rng.normal(0, _INITIAL_SPREAD / np.sqrt(len(weights)), weights.shape)

    def forward(self, network: Network, games: Array, last_actions: Array) -> tuple[Array, _Trace]:
        """Return the row player's logits, and the values of each layer."""
        *hidden, output = network
        values = cell_inputs(games, last_actions).astype(np.result_type(output))
        trace = _Trace([values], [])
        for depth, layer in enumerate(hidden):
            of_cell, of_row, of_col, bias = _split(layer)
            by_row = _pool(values, _ALONG_ROW) @ of_row
            by_col = _pool(values, _ALONG_COLUMN) @ of_col
            tanh = np.tanh(values @ of_cell + by_row + by_col + bias)
            values = values + tanh if self.adds_input(depth) else tanh
            trace.tanhs.append(tanh)
            trace.values.append(values)
        return _pool(values, _ALONG_ROW)[:, :, 0] @ output, trace

    def backward(self, network: Network, trace: _Trace, error: Array) -> Network:
        """Return the gradient of each layer."""
        *hidden, output = network
        values = trace.values[-1]
        logit_error = error[:, :, None, None]
        gradients = [_products(_pool(values, _ALONG_ROW), logit_error)[:, 0]]
        value_error = _unpool(logit_error * output, values, _ALONG_ROW)
        for depth in reversed(range(len(hidden))):
            values = trace.values[depth]
            cell_error = value_error * (1 - trace.tanhs[depth] ** 2)
            row_error = cell_error.sum(axis=_ALONG_ROW, keepdims=True)
            col_error = cell_error.sum(axis=_ALONG_COLUMN, keepdims=True)
            blocks = (
                _products(values, cell_error),
                _products(_pool(values, _ALONG_ROW), row_error),
                _products(_pool(values, _ALONG_COLUMN), col_error),
                cell_error.sum(axis=(0, 1, 2)),
            )
            gradients.insert(0, np.vstack(blocks))
            of_cell, of_row, of_col, _ = _split(hidden[depth])
            through_layer = (
                cell_error @ of_cell.T
                + _unpool(row_error @ of_row.T, values, _ALONG_ROW)
                + _unpool(col_error @ of_col.T, values, _ALONG_COLUMN)
            )
            value_error = value_error + through_layer if self.adds_input(depth) else through_layer
        return gradients

    def adds_input(self, depth: int) -> bool:
        """Say whether the layer at ``depth``, from 0, is added to its input."""
        return depth > 0 and self.widths[depth] == self.widths[depth - 1]


def cell_inputs(games: Array, last_actions: Array) -> Array:
    """Return each cell's inputs.

    They are the two payoffs rescaled by their player's range, and by the range of both. Each
    remembered round adds whether the agent chose this row, and its opponent this column.
    """
    _, _, n_rows, n_cols = games.shape
    by_own_range = _rescaled(games, axes=(2, 3))
    by_joint_range = _rescaled(games, axes=(1, 2, 3))
    inputs = [by_own_range[:, 0], by_own_range[:, 1], by_joint_range[:, 0], by_joint_range[:, 1]]
    for lag in range(last_actions.shape[1]):
        rows, cols = last_actions[:, lag].T
        inputs += [one_hot(rows, n_rows)[:, :, None], one_hot(cols, n_cols)[:, None, :]]
    return np.stack(np.broadcast_arrays(*inputs), axis=-1)


def _rescaled(games: Array, axes: tuple[int, ...]) -> Array:
    """Map the range along ``axes`` to [-1, 1]; constant payoffs become 0."""
    halves = games / 2  # whose differences cannot overflow
    above_lowest = halves - halves.min(axis=axes, keepdims=True)
    span = above_lowest.max(axis=axes, keepdims=True)
    share = np.divide(above_lowest, span, out=np.full(games.shape, 0.5), where=span > 0)
    return 2 * share - 1


def _split(layer: Array) -> list[Array]:
    """Return the weights of the cell, of its row and of its column, and the biases."""
    n_inputs = len(layer) // N_SOURCES
    sizes = n_inputs, 2 * n_inputs, 2 * n_inputs  # a row or a column has a mean and a maximum
    return np.split(layer, np.cumsum(sizes))


def _pool(values: Array, axis: int) -> Array:
    mean = values.mean(axis=axis, keepdims=True)
    largest = values.max(axis=axis, keepdims=True)
    return np.concatenate([mean, largest], axis=-1)


def _unpool(error: Array, values: Array, axis: int) -> Array:
    """Spread the error of a mean evenly, and give that of a maximum to the first largest value."""
    of_mean, of_largest = np.split(error, 2, axis=-1)
    is_largest = np.zeros(values.shape, dtype=bool)
    first_largest = values.argmax(axis=axis, keepdims=True)
    np.put_along_axis(is_largest, first_largest, values=True, axis=axis)
    return of_mean / values.shape[axis] + np.where(is_largest, of_largest, 0)


def _products(inputs: Array, error: Array) -> Array:
    """Return the outer products of inputs and errors, summed over games and places."""
    return inputs.reshape(-1, inputs.shape[-1]).T @ error.reshape(-1, error.shape[-1])
