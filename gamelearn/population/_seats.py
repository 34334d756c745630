"""Random seating, and the uniforms that decide the actions."""

import numpy as np

from gamelearn._utils.compile import kernel
from gamelearn._utils.random import Stream, stream_blocks
from gamelearn._utils.typing import Array

_DRAW_BLOCK, _UNIFORMS_PER_BLOCK = 4096, 1 << 17  # saved populations rely on these numbers


def draw_seats(seed: int, generations: range, n_agents: int, n_rounds: int) -> tuple[Array, Array]:
    """Return the ``seating`` and the ``uniforms`` of some generations' ``Draws``."""
    first_round = _uniforms(seed, Stream.SEATS, generations, 2, n_agents)
    seating = _shuffled(first_round[:, 0].copy())
    if n_rounds == 1:
        return seating, first_round[:, 1:].copy()
    later_rounds = _uniforms(seed, Stream.ROUNDS, generations, n_rounds - 1, n_agents)
    return seating, np.concatenate([first_round[:, 1:], later_rounds], axis=1)


def _uniforms(seed: int, stream: Stream, generations: range, n_lines: int, n_agents: int) -> Array:
    block_size = int(np.clip(2 * _UNIFORMS_PER_BLOCK // (n_lines * n_agents), 1, _DRAW_BLOCK))
    parts = [
        block.rng.random((block_size, n_lines, n_agents), dtype=np.float32)[block.wanted]
        for block in stream_blocks(seed, stream, generations, block_size)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@kernel
def _shuffled(uniforms: Array) -> Array:
    """Turn each line of uniforms into a permutation, several times as fast as numpy shuffles."""
    order: Array = np.zeros(uniforms.shape, dtype=np.int64)
    for line in range(len(order)):
        for item in range(1, order.shape[1]):
            place = int(np.float64(uniforms[line, item]) * (item + 1))
            order[line, item] = order[line, place]
            order[line, place] = item
    return order
