"""Steps between probabilities and attractions that several rules share."""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.estimation import Parameter

#: Payoffs that differ by less than this share of their size are equal but for rounding.
PAYOFF_ROUNDING = 1e-12
_LEAST_PROBABILITY = 1e-4  # stands in for an action that nobody played in the first period


def precision(start: float) -> Parameter:
    """Declare the precision of a logit choice, per point."""
    return Parameter(start, 0.0, 10.0, payoff_power=-1, link="log")


def logs(proba: Array) -> Array:
    """Return the logits that give some probabilities."""
    return np.log(np.where(proba > 0, proba, _LEAST_PROBABILITY))


def tremble(proba: Array, eps: float | Array) -> Array:
    """Mix probabilities with uniform play."""
    if isinstance(eps, float) and eps == 0:
        return proba
    return (1 - eps) * proba + eps / proba.shape[1]
