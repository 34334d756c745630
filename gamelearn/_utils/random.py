"""Seeds, and random streams that can be entered at any position."""

from collections.abc import Iterator
from enum import IntEnum
from numbers import Integral
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Seed


class Stream(IntEnum):
    """The independent streams of one seed. Saved populations rely on these numbers."""

    SAMPLES = 0
    TRAINING_GAMES = 1
    WEIGHTS = 2
    SEATS = 3
    OTHER = 5
    ROUNDS = 6
    MATCHING = 7
    TURNOVER = 8
    BIRTHS = 9


def resolve_seed(random_state: Seed) -> int:
    """Turn a ``random_state`` into an integer, leaving numpy's global state alone."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(16), "little")
    if isinstance(random_state, Integral) and random_state >= 0:
        return int(random_state)
    raise ValueError(
        "random_state must be None, an integer from 0 up, or a numpy generator; "
        f"got {random_state!r}."
    )


def make_rng(
    random_state: Seed, stream: Stream = Stream.OTHER, block: int = 0
) -> np.random.Generator:
    """Return the generator of one block of one stream."""
    sequence = np.random.SeedSequence(resolve_seed(random_state), spawn_key=(int(stream), block))
    return np.random.Generator(np.random.PCG64(sequence))


class Block(NamedTuple):
    """Positions of an endless stream that are drawn together, and those of them that are wanted."""

    positions: range
    rng: np.random.Generator
    wanted: slice


def stream_blocks(seed: int, stream: Stream, span: range, block_size: int) -> Iterator[Block]:
    """Yield the blocks that hold the positions ``span``.

    Each block has a generator of its own, so an item depends on the seed and on its position,
    and not on how the stream was cut into calls.
    """
    for index in range(span.start // block_size, (span.stop - 1) // block_size + 1):
        start = index * block_size
        wanted = slice(max(span.start - start, 0), span.stop - start)
        yield Block(range(start, start + block_size), make_rng(seed, stream, index), wanted)


class StepwiseRng:
    """A generator for each step of one stream, at a tenth of the cost of :func:`make_rng`."""

    def __init__(self, seed: int, stream: Stream) -> None:
        self._bits = np.random.Philox(np.random.SeedSequence(seed, spawn_key=(int(stream),)))
        self._state = self._bits.state
        self._rng = np.random.Generator(self._bits)

    def at(self, step: int) -> np.random.Generator:
        """Return the generator, set to where this step's numbers begin."""
        self._state["state"]["counter"][-1] = step
        self._bits.state = self._state
        return self._rng
