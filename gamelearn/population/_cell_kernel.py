"""The compiled passes through an ``Equivariant`` agent. ``_layout`` arranges its weights.

A layer's values form a *table*: a line for each cell, and then a line of means and maxima for each
row and each column. A table of *sums* has the same lines, each as wide as the layer. All the work
is products of these tables and the weights, in tiles of three lines by ``TILE`` units, which stay
in registers. So each section is padded to three lines, and each layer to whole tiles.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.compile import inline, kernel, subroutine
from gamelearn._utils.typing import Array
from gamelearn.population._equivariant import N_PAYOFF_INPUTS, N_SOURCES
from gamelearn.population._seats import payoff
from gamelearn.population._simd import (
    LANES,
    ONE,
    ZERO,
    Pointer,
    Strip,
    add,
    add_products,
    add_scaled,
    address_of,
    dot_products,
    keep_rolled,
    lane_sum,
    load,
    maximum,
    shifted,
    store,
    tanh,
    through_tanh,
    where_equal,
    zeros,
)

#: One line per layer, and one for the output. A layer's weights lie tile by tile; within a tile,
#: in the rows that ``Equivariant.layer_shapes`` describes.
CELL_LAYER = np.dtype(
    [
        ("weights", np.int64),
        ("n_inputs", np.int64),  # padded, except for the first layer
        ("width", np.int64),  # padded
        ("adds_input", np.int64),
    ]
)

_REGISTERS = 2 if LANES == 16 else 3  # under AVX, the fewest that hold the default width, 24
TILE = _REGISTERS * LANES
_LINES = 3


class Grid(NamedTuple):
    """A game's shape, as one player sees it, and the padded sections of its tables."""

    n_rows: int
    n_cols: int
    cell_lines: int
    row_lines: int
    col_lines: int


def table_size(n_rows: int, n_cols: int, width: int) -> int:
    """Return enough floats for any table of this width."""
    n_lines = n_rows * n_cols + 2 * (n_rows + n_cols) + N_SOURCES * (_LINES - 1)
    return n_lines * ceil(width / LANES) * LANES


@inline
def make_grid(n_rows: int, n_cols: int) -> Grid:
    """Return the sections for a shape."""
    return Grid(n_rows, n_cols, _whole(n_rows * n_cols), _whole(n_rows), _whole(n_cols))


@inline
def _whole(n_lines: int) -> int:
    return (n_lines + _LINES - 1) // _LINES * _LINES


@inline
def _value_sections(table: Pointer, grid: Grid, width: int) -> tuple[Pointer, Pointer]:
    """Return where the rows and the columns begin in a table of values."""
    rows = shifted(table, grid.cell_lines * width)
    return rows, shifted(rows, grid.row_lines * 2 * width)


@inline
def _sum_sections(table: Pointer, grid: Grid, width: int) -> tuple[Pointer, Pointer]:
    """Return where the rows and the columns begin in a table of sums."""
    rows = shifted(table, grid.cell_lines * width)
    return rows, shifted(rows, grid.row_lines * width)


@inline
def _tile_sections(
    weights: Pointer, layer: Any, start: int
) -> tuple[Pointer, Pointer, Pointer, Pointer]:
    """Return a tile's weights of the cell, of the row and of the column, and its biases."""
    block = layer.n_inputs * TILE
    of_cell = shifted(weights, layer.weights + start * (N_SOURCES * layer.n_inputs + 1))
    of_row = shifted(of_cell, block)
    of_col = shifted(of_row, 2 * block)  # a row or a column has a mean and a maximum
    return of_cell, of_row, of_col, shifted(of_col, 2 * block)


@subroutine
def describe(
    games: Array, t: int, role: int, grid: Grid, last_actions: Array, table: Pointer
) -> None:
    """Write the first table of a player in game ``t``."""
    width = N_PAYOFF_INPUTS + 2 * len(last_actions)
    # Payoffs are halved, so that their differences cannot overflow.
    own_low = own_high = payoff(games, t, role, 0, 0, 0) / 2
    other_low = other_high = payoff(games, t, role, 1, 0, 0) / 2
    for i in range(grid.n_rows):
        for j in range(grid.n_cols):
            keep_rolled()
            own = payoff(games, t, role, 0, i, j) / 2
            other = payoff(games, t, role, 1, i, j) / 2
            own_low, own_high = min(own_low, own), max(own_high, own)
            other_low, other_high = min(other_low, other), max(other_high, other)
    low, high = min(own_low, other_low), max(own_high, other_high)
    for i in range(grid.n_rows):
        for j in range(grid.n_cols):
            keep_rolled()
            own = payoff(games, t, role, 0, i, j) / 2
            other = payoff(games, t, role, 1, i, j) / 2
            cell = shifted(table, (i * grid.n_cols + j) * width)
            cell[0] = _rescaled(own, own_low, own_high)
            cell[1] = _rescaled(other, other_low, other_high)
            cell[2] = _rescaled(own, low, high)
            cell[3] = _rescaled(other, low, high)
            for lag in range(len(last_actions)):
                keep_rolled()
                cell[N_PAYOFF_INPUTS + 2 * lag] = ONE if last_actions[lag, 0] == i else ZERO
                cell[N_PAYOFF_INPUTS + 2 * lag + 1] = ONE if last_actions[lag, 1] == j else ZERO
    rows, cols = _value_sections(table, grid, width)
    row_size = grid.n_cols * width
    for i in range(grid.n_rows):
        _pool_inputs(table, i * row_size, width, grid.n_cols, shifted(rows, 2 * i * width), width)
    for j in range(grid.n_cols):
        _pool_inputs(table, j * width, row_size, grid.n_rows, shifted(cols, 2 * j * width), width)


@inline
def _rescaled(value: float, low: float, high: float) -> float:
    return 2 * ((value - low) / (high - low)) - 1 if high > low else 0.0


@inline
def _pool_inputs(
    cells: Pointer, first: int, step: int, count: int, pooled: Pointer, width: int
) -> None:
    """The inputs are too few to fill a register, so they are pooled one by one."""
    share = ONE / np.float32(count)
    for unit in range(width):
        keep_rolled()
        total = largest = cells[first + unit]
        for k in range(1, count):
            keep_rolled()
            value = cells[first + k * step + unit]
            total += value
            largest = max(largest, value)
        pooled[unit] = total * share
        pooled[width + unit] = largest


@subroutine
def forward_cells(
    weights: Pointer,
    layers: Array,
    first: int,
    last: int,
    grid: Grid,
    inputs: Pointer,
    tables: Pointer,
    size: int,
    logits: Pointer,
) -> None:
    """Write the logits. Each layer leaves its tanhs and its values in ``tables`` of ``size``."""
    nothing = zeros(_REGISTERS)
    for depth in range(last - first):
        layer = layers[first + depth]
        n_inputs, width = layer.n_inputs, layer.width
        sums = shifted(tables, 2 * depth * size)
        values = shifted(sums, size)
        rows, cols = _value_sections(inputs, grid, n_inputs)
        for start in range(0, width, TILE):
            of_cell, of_row, of_col, biases = _tile_sections(weights, layer, start)
            cell_sums = shifted(sums, start)
            row_sums, col_sums = _sum_sections(cell_sums, grid, width)
            bias = load(nothing, biases, 0)
            _multiply(rows, grid.row_lines, 2 * n_inputs, of_row, bias, row_sums, width)
            _multiply(cols, grid.col_lines, 2 * n_inputs, of_col, nothing, col_sums, width)
            _multiply(inputs, grid.cell_lines, n_inputs, of_cell, nothing, cell_sums, width)
            _activate(cell_sums, shifted(inputs, start), shifted(values, start), layer, grid)
        inputs = values
    width = layers[last].n_inputs
    rows, _ = _value_sections(inputs, grid, width)
    output = shifted(weights, layers[last].weights)
    for i in range(grid.n_rows):
        total = zeros(1)
        for start in range(0, 2 * width, TILE):
            keep_rolled()
            pooled = load(nothing, rows, 2 * i * width + start)
            total = add_products(total, pooled, load(nothing, output, start))
        logits[i] = lane_sum(total)


@inline
def _multiply(
    lines: Pointer, n_lines: int, n: int, tile: Pointer, bias: Strip, sums: Pointer, width: int
) -> None:
    """Write the products of lines of ``n`` values and a tile's weights."""
    for line in range(0, n_lines, _LINES):
        values = shifted(lines, line * n)
        first = second = third = bias
        for k in range(0, n, 2):
            keep_rolled()
            for index in range(k, k + 2):
                row = load(bias, tile, index * TILE)
                first = add_scaled(first, values[index], row)
                second = add_scaled(second, values[n + index], row)
                third = add_scaled(third, values[2 * n + index], row)
        store(first, sums, line * width)
        store(second, sums, (line + 1) * width)
        store(third, sums, (line + 2) * width)


@inline
def _activate(sums: Pointer, inputs: Pointer, values: Pointer, layer: Any, grid: Grid) -> None:
    """Turn a tile of the cells' sums into tanhs, and write the next table from them."""
    nothing = zeros(_REGISTERS)
    width = layer.width
    row_sums, col_sums = _sum_sections(sums, grid, width)
    for i in range(grid.n_rows):
        for j in range(grid.n_cols):
            keep_rolled()
            at = (i * grid.n_cols + j) * width
            of_lines = add(load(nothing, row_sums, i * width), load(nothing, col_sums, j * width))
            value = tanh(add(load(nothing, sums, at), of_lines))
            store(value, sums, at)
            if layer.adds_input:
                value = add(value, load(nothing, inputs, at))
            store(value, values, at)
    rows, cols = _value_sections(values, grid, width)
    row_size = grid.n_cols * width
    for i in range(grid.n_rows):
        _pool(
            shifted(values, i * row_size), width, grid.n_cols, shifted(rows, 2 * i * width), width
        )
    for j in range(grid.n_cols):
        _pool(
            shifted(values, j * width), row_size, grid.n_rows, shifted(cols, 2 * j * width), width
        )


@inline
def _pool(cells: Pointer, step: int, count: int, pooled: Pointer, width: int) -> None:
    nothing = zeros(_REGISTERS)
    total = largest = load(nothing, cells, 0)
    for k in range(1, count):
        keep_rolled()
        value = load(nothing, cells, k * step)
        total = add(total, value)
        largest = maximum(value, largest)
    store(add_scaled(nothing, ONE / np.float32(count), total), pooled, 0)
    store(largest, pooled, width)


@subroutine
def backward_cells(
    weights: Pointer,
    into: Pointer,
    layers: Array,
    first: int,
    last: int,
    grid: Grid,
    first_table: Pointer,
    tables: Pointer,
    size: int,
    logit_error: Pointer,
) -> None:
    """Carry the error back, and add the gradient to ``into``, which may be ``weights``.

    The table after the last layer's holds the error of each layer's values in turn. The errors of
    a layer's sums overwrite its tanhs.
    """
    n_layers = last - first
    errors = shifted(tables, 2 * n_layers * size)
    _through_output(weights, into, layers[last], grid, shifted(errors, -size), errors, logit_error)
    for depth in range(n_layers - 1, -1, -1):
        layer = layers[first + depth]
        n_inputs, width = layer.n_inputs, layer.width
        sums = shifted(tables, 2 * depth * size)
        values = shifted(sums, size)
        inputs = shifted(sums, -size) if depth > 0 else first_table
        for start in range(0, width, TILE):
            _through_tanhs(
                shifted(sums, start), shifted(values, start), shifted(errors, start), grid, width
            )
        if depth > 0:
            _through_weights(weights, layer, grid, sums, errors)
        rows, cols = _value_sections(inputs, grid, n_inputs)
        for start in range(0, width, TILE):
            of_cell, of_row, of_col, biases = _tile_sections(into, layer, start)
            cell_sums = shifted(sums, start)
            row_sums, col_sums = _sum_sections(cell_sums, grid, width)
            _add_gradient(inputs, grid.cell_lines, n_inputs, cell_sums, width, of_cell)
            _add_gradient(rows, grid.row_lines, 2 * n_inputs, row_sums, width, of_row)
            _add_gradient(cols, grid.col_lines, 2 * n_inputs, col_sums, width, of_col)
            bias = load(zeros(_REGISTERS), biases, 0)
            for i in range(grid.n_rows):
                keep_rolled()
                bias = add(bias, load(bias, row_sums, i * width))
            store(bias, biases, 0)


@inline
def _through_output(
    weights: Pointer,
    into: Pointer,
    layer: Any,
    grid: Grid,
    values: Pointer,
    errors: Pointer,
    logit_error: Pointer,
) -> None:
    """Start the table of errors, where only the rows have any, and add the output's gradient."""
    nothing = zeros(_REGISTERS)
    width = layer.n_inputs
    rows, _ = _value_sections(values, grid, width)
    row_errors, col_errors = _value_sections(errors, grid, width)
    _clear(errors, 0, grid.cell_lines * width)
    _clear(col_errors, 0, grid.col_lines * 2 * width)
    for start in range(0, 2 * width, TILE):
        output = load(nothing, weights, layer.weights + start)
        total = load(nothing, into, layer.weights + start)
        for i in range(grid.n_rows):
            keep_rolled()
            at = 2 * i * width + start
            store(add_scaled(nothing, logit_error[i], output), row_errors, at)
            total = add_scaled(total, logit_error[i], load(nothing, rows, at))
        store(total, into, layer.weights + start)


@inline
def _clear(floats: Pointer, start: int, stop: int, step: int = TILE) -> None:
    for at in range(start, stop, step):
        keep_rolled()
        store(zeros(_REGISTERS), floats, at)


@inline
def _through_tanhs(sums: Pointer, values: Pointer, errors: Pointer, grid: Grid, width: int) -> None:
    """Hand the errors of rows and columns to their cells, and write the errors of a tile's sums."""
    nothing = zeros(_REGISTERS)
    row_size = grid.n_cols * width
    rows, cols = _value_sections(values, grid, width)
    row_errors, col_errors = _value_sections(errors, grid, width)
    for i in range(grid.n_rows):
        pooled = shifted(rows, 2 * i * width)
        error = shifted(row_errors, 2 * i * width)
        _unpool(values, errors, i * row_size, width, grid.n_cols, pooled, error, width)
    for j in range(grid.n_cols):
        pooled = shifted(cols, 2 * j * width)
        error = shifted(col_errors, 2 * j * width)
        _unpool(values, errors, j * width, row_size, grid.n_rows, pooled, error, width)

    row_sums, col_sums = _sum_sections(sums, grid, width)
    # The padding must teach nothing.
    _clear(sums, grid.n_rows * row_size, grid.cell_lines * width, width)
    _clear(row_sums, grid.n_rows * width, (grid.row_lines + grid.col_lines) * width, width)
    for i in range(grid.n_rows):
        row_total = nothing
        for j in range(grid.n_cols):
            keep_rolled()
            at = i * row_size + j * width
            error = through_tanh(load(nothing, errors, at), load(nothing, sums, at))
            store(error, sums, at)
            store(add(load(nothing, col_sums, j * width), error), col_sums, j * width)
            row_total = add(row_total, error)
        store(row_total, row_sums, i * width)


@inline
def _unpool(
    values: Pointer,
    errors: Pointer,
    first: int,
    step: int,
    count: int,
    pooled: Pointer,
    pooled_error: Pointer,
    width: int,
) -> None:
    """Spread the error of a mean evenly, and give that of a maximum to the first largest value."""
    nothing = zeros(_REGISTERS)
    even = add_scaled(nothing, ONE / np.float32(count), load(nothing, pooled_error, 0))
    largest = load(nothing, pooled, width)
    unclaimed = load(nothing, pooled_error, width)
    for k in range(count):
        keep_rolled()
        at = first + k * step
        claimed = where_equal(load(nothing, values, at), largest, unclaimed)
        unclaimed = add_scaled(unclaimed, -ONE, claimed)
        store(add(add(load(nothing, errors, at), even), claimed), errors, at)


@inline
def _through_weights(
    weights: Pointer, layer: Any, grid: Grid, sums: Pointer, errors: Pointer
) -> None:
    """Replace the errors of a layer's values by those of its inputs."""
    n_inputs, width = layer.n_inputs, layer.width
    row_errors, col_errors = _value_sections(errors, grid, n_inputs)
    n_cells = grid.n_rows * grid.n_cols
    for start in range(0, width, TILE):
        of_cell, of_row, of_col, _ = _tile_sections(weights, layer, start)
        cell_sums = shifted(sums, start)
        row_sums, col_sums = _sum_sections(cell_sums, grid, width)
        adds = start > 0
        _carry_back(cell_sums, n_cells, width, of_cell, errors, n_inputs, adds or layer.adds_input)
        _carry_back(row_sums, grid.n_rows, width, of_row, row_errors, 2 * n_inputs, adds)
        _carry_back(col_sums, grid.n_cols, width, of_col, col_errors, 2 * n_inputs, adds)


@inline
def _carry_back(
    sums: Pointer, n_lines: int, width: int, tile: Pointer, errors: Pointer, n: int, adds: bool
) -> None:
    """Write, or add, the products of the sums' errors and the transposed weights of a tile."""
    for line in range(n_lines):
        error = load(zeros(_REGISTERS), sums, line * width)
        for k in range(0, n, LANES):
            keep_rolled()
            total = dot_products(error, tile, k * TILE)
            if adds:
                total = add(total, load(total, errors, line * n + k))
            store(total, errors, line * n + k)


@inline
def _add_gradient(
    lines: Pointer, n_lines: int, n: int, sums: Pointer, width: int, into: Pointer
) -> None:
    """Add the outer products of lines of ``n`` values and the errors of their sums."""
    nothing = zeros(_REGISTERS)
    for line in range(0, n_lines, _LINES):
        values = shifted(lines, line * n)
        first = load(nothing, sums, line * width)
        second = load(nothing, sums, (line + 1) * width)
        third = load(nothing, sums, (line + 2) * width)
        for k in range(0, n, 2):
            keep_rolled()
            for index in range(k, k + 2):
                row = add_scaled(load(nothing, into, index * TILE), values[index], first)
                row = add_scaled(row, values[n + index], second)
                store(add_scaled(row, values[2 * n + index], third), into, index * TILE)


@kernel
def predict_logits(
    padded_weights: Array,
    layers: Array,
    games: Array,
    last_actions: Array,
    tables: Array,
    logits: Array,
) -> None:
    """Write one agent's logits in each game. ``tables`` has one for the inputs, and two a layer."""
    grid = make_grid(games.shape[2], games.shape[3])
    weights = address_of(padded_weights)
    inputs = address_of(tables)
    size = tables.shape[1]
    role = first = np.int64(0)  # a literal 0 would compile the callees once more
    for t in range(len(games)):
        describe(games, t, role, grid, last_actions[t], inputs)
        of_game = shifted(address_of(logits), t * grid.n_rows)
        forward_cells(
            weights,
            layers,
            first,
            len(layers) - 1,
            grid,
            inputs,
            shifted(inputs, size),
            size,
            of_game,
        )
