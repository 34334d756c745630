"""Where the compiled kernels keep each weight, among the padding that fills their registers."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.population._cell_kernel import CELL_LAYER, TILE
from gamelearn.population._equivariant import N_SOURCES, Equivariant
from gamelearn.population._layer_kernel import LAYER, STRIP
from gamelearn.population._network import Perceptron
from gamelearn.population._play_kernel import AGENT
from gamelearn.population._simd import LANES
from gamelearn.population._strip_kernel import passes_for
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
    return (count + multiple - 1) // multiple * multiple


def aligned_zeros(*shape: int) -> Array:
    """Return zeros of float32 that start on a cache line."""
    size = int(np.prod(shape))
    floats_per_line = _CACHE_LINE // np.dtype(np.float32).itemsize
    block = np.zeros(size + floats_per_line, dtype=np.float32)
    misalignment = block.ctypes.data % _CACHE_LINE // block.itemsize
    start = floats_per_line - misalignment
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
        start = self.n_weights
        first = len(self.layers)
        n_hidden = len(agent.widths)
        for index, (n_rows, n_units) in enumerate(shapes):
            self._add_layer(n_rows, n_units, is_output=index % (n_hidden + 1) == n_hidden)
        self._add_agent(agent, start, first)

    def add_equivariant(self, agent: Equivariant, shapes: list[tuple[int, ...]]) -> None:
        start = self.n_weights
        first = len(self.cell_layers)
        n_inputs = shapes[0][0] // N_SOURCES
        for depth, shape in enumerate(shapes[:-1]):
            width = padded(agent.widths[depth], TILE)
            self.cell_layers.append(
                _line(
                    CELL_LAYER,
                    weights=self.n_weights,
                    n_inputs=n_inputs,
                    width=width,
                    adds_input=agent.adds_input(depth),
                )
            )
            self._take(_offsets_in_tiles(shape, n_inputs), (N_SOURCES * n_inputs + 1) * width)
            n_inputs = width
        self.cell_layers.append(_line(CELL_LAYER, weights=self.n_weights, n_inputs=n_inputs))
        source, unit = np.indices((2, agent.widths[-1]))  # the output weighs means, then maxima
        self._take(source * n_inputs + unit, 2 * n_inputs)
        self._add_agent(agent, start, first)

    def _add_agent(self, agent: Perceptron | Equivariant, start: int, first: int) -> None:
        self.agents.append(
            _line(
                AGENT,
                start=start,
                end=self.n_weights,
                is_equivariant=isinstance(agent, Equivariant),
                first=first,
                last=first + len(agent.widths),
            )
        )

    def _add_layer(self, n_rows: int, n_units: int, *, is_output: bool) -> None:
        """Append a perceptron's layer, whose last row holds the biases."""
        n_tail = n_units if is_output else _tail_size(n_units)
        n_inputs = padded(n_rows - 1, 2)  # the kernel takes rows two at a time
        input_width = padded(n_inputs)
        width = padded(n_units - n_tail)
        size_of_strips = (n_inputs + 1) * width
        size = size_of_strips + n_tail * input_width + padded(n_tail)
        self.layers.append(
            _line(
                LAYER,
                weights=self.n_weights,
                tail=self.n_weights + size_of_strips,
                end=self.n_weights + size,
                inputs=self.n_activations,
                outputs=self.n_activations + input_width,
                n_inputs=n_inputs,
                input_width=input_width,
                width=width,
                n_tail=n_tail,
                **_addresses_of_passes(width),
            )
        )
        in_strips = _offsets_in_strips(n_rows, n_units - n_tail, n_inputs)
        in_tail = size_of_strips + _offsets_in_tail(n_rows, n_tail, input_width)
        self._take(np.hstack([in_strips, in_tail]), size)
        self.n_activations += input_width
        if is_output:
            self.n_activations += padded(n_units)

    def _take(self, offsets: Array, size: int) -> None:
        """Give the next ``size`` floats to weights that lie at ``offsets`` among them."""
        self.places.append(self.n_weights + offsets.ravel())
        self.n_weights += size


def _line(dtype: np.dtype, **fields: int) -> tuple[int, ...]:
    """Return a line of a kernel's table, with 0 in the fields that are not given."""
    return tuple(fields.get(name, 0) for name in dtype.names or ())


def _tail_size(n_units: int) -> int:
    """Count the units beyond the last whole register, if they fill at most a quarter of one."""
    leftover = n_units % LANES
    return leftover if n_units > LANES and leftover <= LANES // 4 else 0


def _offsets_in_strips(n_rows: int, n_units: int, n_inputs: int) -> Array:
    row, unit = np.indices((n_rows, n_units))
    row[-1] = n_inputs  # the biases follow any row of padding
    strip, lane = np.divmod(unit, STRIP)
    strip_width = np.minimum(padded(n_units) - strip * STRIP, STRIP)
    return strip * STRIP * (n_inputs + 1) + row * strip_width + lane


def _offsets_in_tail(n_rows: int, n_units: int, input_width: int) -> Array:
    row, unit = np.indices((n_rows, n_units))
    offsets = unit * input_width + row
    offsets[-1] = n_units * input_width + np.arange(n_units)  # the biases
    return offsets


def _offsets_in_tiles(shape: tuple[int, ...], n_padded_inputs: int) -> Array:
    row, unit = np.indices(shape)
    source, index = np.divmod(row, shape[0] // N_SOURCES)
    tile, lane = np.divmod(unit, TILE)
    rows_per_tile = N_SOURCES * n_padded_inputs + 1
    return (tile * rows_per_tile + source * n_padded_inputs + index) * TILE + lane


def _addresses_of_passes(width: int) -> dict[str, int]:
    """Find the code for a layer's strips, which compiles it if need be."""
    strip_widths = [min(width - start, STRIP) for start in range(0, width, STRIP)]
    if not strip_widths:
        return {}
    first = passes_for(strip_widths[0] // LANES)
    last = passes_for(strip_widths[-1] // LANES)
    return {
        "forward_first": first.forward.address,
        "backward_first": first.backward.address,
        "forward_last": last.forward.address,
        "backward_last": last.backward.address,
    }
