"""Random games."""

from gamelearn.sampling._sampler import GameSampler
from gamelearn.sampling._stream import GameStream

__all__ = ["GameSampler", "GameStream"]
