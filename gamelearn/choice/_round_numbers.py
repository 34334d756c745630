"""People's liking for round numbers, which models of one-shot and of repeated play can add."""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.estimation import Parameter

#: What each degree of roundness adds to an action's log-odds.
ROUNDNESS = Parameter(0.5, -3.0, 5.0, payoff_power=0)

_FEWEST_ACTIONS = 8  # among fewer, a taste for one number is not one for round numbers


def degrees_of_roundness(numbers: Array) -> Array:
    """Count 1 for a multiple of five, and 2 for one of ten, in the last digit that varies."""
    if len(numbers) < _FEWEST_ACTIONS:
        return np.zeros(len(numbers))
    smallest_step = np.diff(np.sort(numbers)).min().round(10)
    digit = 10 ** np.floor(np.log10(smallest_step))
    multiples = numbers[:, None] / (digit * np.array([5, 10]))
    degrees = np.isclose(multiples, multiples.round(), rtol=1e-12, atol=1e-9).sum(axis=1)
    return (degrees - degrees.min()).astype(float)
