"""Where the compiled kernels keep each weight, among the padding that fills their registers."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.population._cell_kernel import CELL_LAYER, TILE
from gamelearn.population._equivariant import N_SOURCES, Equivariant
from gamelearn.population._layer_kernel import LAYER, STRIP
from gamelearn.population._network import Perceptron
from gamelearn.population._play_kernel import AGENT
from gamelearn.population._simd import LANES
from gamelearn.population._topologies import Blueprint

_CACHE_LINE = 64  # bytes


class Layout(NamedTuple):
    """The tables that the kernels find their way by."""

    agents: Array
    layers: Array  # of the perceptrons
    cell_layers: Array  # of the Equivariant agents
    places: Array  # of each flat weight among the padded ones
    n_weights: int
    n_activations: int


@lru_cache(maxsize=2)
def lay_out(blueprint: Blueprint) -> Layout:
    """Arrange a population whose agents are all perceptrons or ``Equivariant``."""
    builder = _Builder()
    for agent, shapes in zip(blueprint.agents, blueprint.layer_shapes):
        if isinstance(agent, Equivariant):
            builder.add_equivariant(agent, shapes)
        else:
            assert isinstance(agent, Perceptron)
            builder.add_perceptron(agent, shapes)
    return Layout(
        np.array(builder.agents, dtype=AGENT),
        np.array(builder.layers, dtype=LAYER),
        np.array(builder.cell_layers, dtype=CELL_LAYER),
        np.concatenate(builder.places),
        builder.n_weights,
        builder.n_activations,
    )


def padded(count: int, multiple: int = LANES) -> int:
    """Round up to a whole number of registers, or of another multiple."""
    return -(-count // multiple) * multiple


def aligned_zeros(*shape: int) -> Array:
    """Return zeros of float32 that start on a cache line."""
    size = int(np.prod(shape))
    block = np.zeros(size + _CACHE_LINE // 4, dtype=np.float32)
    start = (-block.ctypes.data % _CACHE_LINE) // block.itemsize
    return block[start : start + size].reshape(shape)


class _Builder:
    """Appends agents to a layout."""

    def __init__(self) -> None:
        self.agents: list[tuple[int, ...]] = []
        self.layers: list[tuple[int, ...]] = []
        self.cell_layers: list[tuple[int, ...]] = []
        self.places: list[Array] = []
        self.n_weights = 0
        self.n_activations = 0

    def add_perceptron(self, agent: Perceptron, shapes: list[tuple[int, ...]]) -> None:
        start, first = self.n_weights, len(self.layers)
        depth = len(agent.widths)
        for index, (n_rows, n_units) in enumerate(shapes):
            self._add_layer(n_rows, n_units, is_output=index % (depth + 1) == depth)
        self.agents.append((start, self.n_weights, False, first, first + depth))

    def add_equivariant(self, agent: Equivariant, shapes: list[tuple[int, ...]]) -> None:
        start, first = self.n_weights, len(self.cell_layers)
        n_inputs = shapes[0][0] // N_SOURCES
        padded_widths = n_inputs, *(padded(width, TILE) for width in agent.widths)
        for depth, (n_below, width) in enumerate(pairwise(padded_widths)):
            self.cell_layers.append((self.n_weights, n_below, width, agent.adds_input(depth)))
            row, unit = np.indices(shapes[depth])
            source, index = np.divmod(row, shapes[depth][0] // N_SOURCES)
            tile, lane = np.divmod(unit, TILE)
            n_rows = N_SOURCES * n_below + 1
            offsets = (tile * n_rows + source * n_below + index) * TILE + lane
            self._take(offsets, n_rows * width)
        width = padded_widths[-1]
        self.cell_layers.append((self.n_weights, width, 0, False))
        source, index = np.indices((2, agent.widths[-1]))
        self._take(source * width + index, 2 * width)
        self.agents.append((start, self.n_weights, True, first, first + len(agent.widths)))

    def _add_layer(self, n_rows: int, n_units: int, *, is_output: bool) -> None:
        leftover = n_units % LANES
        n_tail = leftover if n_units > LANES and leftover <= LANES // 4 else 0
        if is_output:
            n_tail = n_units
        n_inputs = n_rows // 2 * 2  # the kernel takes rows two at a time
        input_width, width = padded(n_inputs), padded(n_units - n_tail)
        tail = (n_inputs + 1) * width
        size = tail + n_tail * input_width + padded(n_tail)
        among_weights = self.n_weights, self.n_weights + tail, self.n_weights + size
        among_activations = self.n_activations, self.n_activations + input_width
        self.layers.append(
            (*among_weights, *among_activations, n_inputs, input_width, width, n_tail)
        )

        row, unit = np.indices((n_rows, n_units - n_tail))
        row[-1] = n_inputs
        strip_start = unit // STRIP * STRIP
        in_strips = strip_start * n_inputs + row * np.minimum(width - strip_start, STRIP) + unit
        row, unit = np.indices((n_rows, n_tail))
        in_tail = unit * input_width + row
        in_tail[-1] = n_tail * input_width + unit[-1]
        self._take(np.hstack([in_strips, tail + in_tail]), size)
        self.n_activations += input_width
        if is_output:
            self.n_activations += padded(n_units)

    def _take(self, offsets: Array, size: int) -> None:
        """Give the next ``size`` floats to weights that lie at ``offsets`` among them."""
        self.places.append(self.n_weights + offsets.ravel())
        self.n_weights += size
