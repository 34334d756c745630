"""Random seating, what each seat sees, and the uniforms that decide the actions."""

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.random import Stream, stream_blocks
from gamelearn._utils.typing import Array

# Each block of generations has its own generator, so saved populations rely on these sizes.
_MOST_GENERATIONS_PER_BLOCK = 4096
_MOST_UNIFORMS_PER_BLOCK = 2**18


def draw_seats(seed: int, generations: range, n_agents: int, n_rounds: int) -> tuple[Array, Array]:
    """Return the ``seating`` and the ``uniforms`` of some generations' ``Draws``."""
    # A generation has one line of uniforms for the seating, and one for each round's actions.
    first_round = _uniforms(seed, Stream.SEATS, generations, 2, n_agents)
    seating = np.zeros((len(generations), n_agents), dtype=np.int64)
    _shuffle(first_round[:, 0].copy(), seating)
    if n_rounds == 1:
        return seating, first_round[:, 1:].copy()
    later_rounds = _uniforms(seed, Stream.ROUNDS, generations, n_rounds - 1, n_agents)
    return seating, np.concatenate([first_round[:, 1:], later_rounds], axis=1)


def _uniforms(seed: int, stream: Stream, generations: range, n_lines: int, n_agents: int) -> Array:
    n_fitting = _MOST_UNIFORMS_PER_BLOCK // (n_lines * n_agents)
    block_size = int(np.clip(n_fitting, 1, _MOST_GENERATIONS_PER_BLOCK))
    parts = [
        block.rng.random((block_size, n_lines, n_agents), dtype=np.float32)[block.wanted]
        for block in stream_blocks(seed, stream, generations, block_size)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@inline
def opposite(seat: int) -> int:
    """Return the other seat of a pair: 1 for 0, 0 for 1, 3 for 2, and so on."""
    return seat ^ 1


@inline
def payoff(games: Array, t: int, role: int, player: int, action: int, other_action: int) -> float:
    """Return a payoff of game ``t`` as the one in ``role`` sees it: player 0 is itself."""
    if role == 0:
        return games[t, player, action, other_action]
    return games[t, 1 - player, other_action, action]


@kernel
def _shuffle(uniforms: Array, order: Array) -> None:
    """Write a permutation for each line of uniforms, several times as fast as numpy shuffles."""
    for line in range(len(order)):
        for item in range(1, order.shape[1]):
            place = int(np.float64(uniforms[line, item]) * (item + 1))
            order[line, item] = order[line, place]
            order[line, place] = item
