"""Random games."""

from gamelearn.sampling._sampler import GameSampler

__all__ = ["GameSampler"]
