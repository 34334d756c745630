"""The memory layout of the compiled engine."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.population._kernel import LAYER, STRIP, train
from gamelearn.population._network import Topology, layer_shapes
from gamelearn.population._numpy_engine import Draws, LearningRule, Play, empty_play
from gamelearn.population._simd import LANES


class _Layout(NamedTuple):
    layers: Array
    first_layer: Array  # of each agent, and one past the last
    places: Array  # of each flat weight among the padded ones
    n_weights: int
    n_activations: int


class NumbaEngine:
    """The same interface and, up to rounding, the same results as ``NumpyEngine``."""

    def __init__(
        self,
        topologies: Sequence[Topology],
        n_actions: int,
        weights: Array,
        velocity: Array,
        rule: LearningRule,
    ) -> None:
        self._layout = layout = _lay_out(tuple(topologies), n_actions)
        self._rule = rule
        self._weights = _aligned_zeros(layout.n_weights)
        self._weights[layout.places] = weights
        self._velocity = _aligned_zeros(layout.n_weights if rule.momentum else 0)
        if rule.momentum:
            self._velocity[layout.places] = velocity
        self._activations = _aligned_zeros(layout.n_activations)
        self._scratch = (
            _aligned_zeros(LANES * int(layout.layers["input_width"].max())),  # a register per input
            _aligned_zeros(2 * _padded(2 * n_actions**2)),  # the game in each role
            _aligned_zeros(2 * n_actions**2),  # the targets
            _aligned_zeros(_padded(len(topologies) * n_actions)),  # the logits
        )

    def run(self, draws: Draws) -> Play:
        """Play one generation per game."""
        play = empty_play(draws)
        memory = self._weights, self._velocity, self._activations, self._scratch
        plan = self._layout.layers, self._layout.first_layer
        train((LANES, STRIP), *memory, *plan, tuple(self._rule), tuple(draws), tuple(play))
        return play

    def largest_weight(self) -> float:
        """Return the largest absolute weight, or NaN."""
        return float(np.abs(self._weights).max())

    def export(self) -> tuple[Array, Array]:
        """Return copies of the flat weights and velocities."""
        places = self._layout.places
        return self._weights[places], self._velocity[places if self._rule.momentum else []]


@lru_cache(maxsize=2)
def _lay_out(topologies: tuple[Topology, ...], n_actions: int) -> _Layout:
    layers, places = [], []
    weights = activations = 0
    for topology in topologies:
        for depth, (n_rows, n_units) in enumerate(layer_shapes(topology, n_actions)):
            n_tail = n_units % LANES if n_units > LANES and n_units % LANES <= LANES // 4 else 0
            n_tail = n_units if depth == len(topology) else n_tail
            n_inputs = n_rows // 2 * 2  # the kernel takes rows two at a time
            input_width, width = _padded(n_inputs), _padded(n_units - n_tail)
            tail = weights + (n_inputs + 1) * width
            end = tail + n_tail * input_width + _padded(n_tail)
            offsets = weights, tail, end, activations, activations + input_width
            layers.append((*offsets, n_inputs, input_width, width, n_tail))

            row, unit = np.indices((n_rows, n_units - n_tail))
            row[-1], start = n_inputs, unit // STRIP * STRIP
            in_strips = start * n_inputs + row * np.minimum(width - start, STRIP) + unit
            row, unit = np.indices((n_rows, n_tail))
            in_tail = unit * input_width + row
            in_tail[-1] = n_tail * input_width + unit[-1]
            places.append(np.hstack([weights + in_strips, tail + in_tail]).ravel())
            weights, activations = end, activations + input_width
        activations += _padded(n_actions)
    first_layer = np.cumsum([0] + [len(topology) + 1 for topology in topologies])
    return _Layout(
        np.array(layers, dtype=LAYER), first_layer, np.concatenate(places), weights, activations
    )


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _aligned_zeros(size: int) -> Array:
    """Return zeros that start on a cache line."""
    block = np.zeros(size + 16, dtype=np.float32)
    return block[-block.ctypes.data % 64 // 4 :][:size]
