"""The four dynamics of Haruvy and Stahl (2000).

The paper takes them from an unpublished source, and prints neither equations nor parameters.
So these are reconstructions, whose default parameters were fitted to the paper's tables.
"""

from typing import ClassVar

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._feedback import Feedback
from gamelearn.estimation import Parameter

_LEAST_PROBABILITY = 1e-4  # stands in for an action that nobody played in the first period


class MentalReplicator(Dynamic):
    """Log-probabilities fade, and grow with each action's payoff (a reconstruction).

    ``w <- beta * w + nu * values``, and play is ``softmax(w)`` with a tremble.

    Parameters
    ----------
    nu : float, default=0.0869
        The response to payoffs.
    beta : float, default=0.684
        The weight of the past.
    eps : float, default=0.1186
        The chance of a tremble to uniform play.
    initial, payoff_range, fixed, by, cluster
        See :class:`Dynamic`.
    """

    nu: float = 0.0869
    beta: float = 0.684
    eps: float = 0.1186

    parameters: ClassVar = {
        "nu": Parameter(nu, 0.0, 10.0),
        "beta": Parameter(beta, 0.0, 1.0),
        "eps": Parameter(eps, 0.0, 1.0),
    }

    def start(self, proba: Array, payoffs: Array) -> Array:
        """Start from the logs of the first period's probabilities."""
        return _logs(proba)

    def update(self, state: Array, feedback: Feedback) -> tuple[Array, Array]:
        """Add the period's payoffs."""
        state = self.beta * state + self.nu * feedback.values
        return state, _tremble(softmax(state), self.eps)


class EWA(Dynamic):
    """Experience-weighted attraction (Camerer and Ho, 1999) for a population (a reconstruction).

    Parameters
    ----------
    lam : float, default=0.2097
        The precision of the logit choice. It trades off against ``phi`` and ``n0``.
    phi : float, default=0.44
        The weight of past attractions.
    rho : float, default=0.611
        The weight of past experience.
    n0 : float, default=1.974
        The experience at the start.
    delta : float, default=0.698
        The weight of forgone payoffs.
    eps : float, default=0.0687
        The chance of a tremble to uniform play.
    initial, payoff_range, fixed, by, cluster
        See :class:`Dynamic`.

    Examples
    --------
    >>> from gamelearn.dynamics import region_probabilities
    >>> game = [[20, 0, 60], [0, 60, 0], [10, 25, 25]]
    >>> runs = EWA(initial="hs99").simulate(game, 10_000, n_players=25, random_state=0)
    >>> region_probabilities(runs[:, -1]).round(1)
    array([0.9, 0.1, 0. , 0. ])
    """

    lam: float = 0.2097
    phi: float = 0.44
    rho: float = 0.611
    n0: float = 1.974
    delta: float = 0.698
    eps: float = 0.0687

    parameters: ClassVar = {
        "lam": Parameter(lam, 0.0, 10.0),
        "phi": Parameter(phi, 0.0, 1.0),
        "rho": Parameter(rho, 0.0, 1.0),
        "n0": Parameter(n0, 0.0, 100.0),
        "delta": Parameter(delta, 0.0, 1.0),
        "eps": Parameter(eps, 0.0, 1.0),
    }

    def start(self, proba: Array, payoffs: Array) -> tuple[Array, float]:
        """Start from attractions, kept times ``lam``, that give the first period's play."""
        return _logs(proba), self.n0

    def update(
        self, state: tuple[Array, float], feedback: Feedback
    ) -> tuple[tuple[Array, float], Array]:
        """Blend forgone and earned payoffs into the attractions."""
        logits, experience = state
        grown = self.rho * experience + 1
        reward = self.delta * feedback.values + (1 - self.delta) * feedback.shares * feedback.earned
        logits = self.phi * experience / grown * logits + self.lam / grown * reward
        return (logits, grown), _tremble(softmax(logits), self.eps)


class ErevRoth(Dynamic):
    """Reinforcement against a moving reference point (Erev and Roth, 1998; a reconstruction).

    This is the least certain of the four forms. It is not invariant to shifts of the payoffs.

    Parameters
    ----------
    beta : float, default=0.4
        The weight of past propensities.
    strength : float, default=0.07
        The sum of the first propensities, as a multiple of the mean payoff.
    floor : float, default=0.812
        The smallest propensity.
    eps : float, default=0.1416
        The share of a reinforcement that spills over to all actions.
    aspiration : float, default=0.7034
        The reference point, as a multiple of recent earnings.
    gamma : float, default=0.817
        The weight of the past reference point.
    initial, payoff_range, fixed, by, cluster
        See :class:`Dynamic`.
    """

    beta: float = 0.4
    strength: float = 0.07
    floor: float = 0.812
    eps: float = 0.1416
    aspiration: float = 0.7034
    gamma: float = 0.817

    parameters: ClassVar = {
        "beta": Parameter(beta, 0.0, 1.0),
        "strength": Parameter(strength, 0.0, 100.0),
        "floor": Parameter(floor, 0.001, 100.0),
        "eps": Parameter(eps, 0.0, 1.0),
        "aspiration": Parameter(aspiration, 0.0, 2.0),
        "gamma": Parameter(gamma, 0.0, 1.0),
    }

    def start(self, proba: Array, payoffs: Array) -> tuple[Array, Array]:
        """Scale the propensities and the reference point by the mean payoff."""
        return self.strength * payoffs.mean() * proba, self.aspiration * payoffs.mean()

    def update(
        self, state: tuple[Array, Array], feedback: Feedback
    ) -> tuple[tuple[Array, Array], Array]:
        """Reinforce the played actions."""
        propensities, reference = state
        gains = feedback.shares * (feedback.earned - reference)
        mean_gain = gains.sum(axis=1, keepdims=True)
        spread = (1 - self.eps) * gains + self.eps / gains.shape[1] * mean_gain
        propensities = np.maximum(self.beta * propensities + spread, self.floor)
        earnings = mean_gain + reference
        reference = self.gamma * reference + (1 - self.gamma) * self.aspiration * earnings
        return (propensities, reference), propensities / propensities.sum(axis=1, keepdims=True)


class LBRIAE(Dynamic):
    """Logit best reply with inertia and adaptive expectations (a reconstruction).

    Beliefs start uniform, whatever the first period's play.

    Parameters
    ----------
    nu : float, default=0.397
        The precision of the reply.
    delta : float, default=0.605
        The share of players who repeat the last period.
    theta : float, default=0.322
        The weight of the past belief.
    eps : float, default=0.054
        The chance of a tremble to uniform play.
    initial, payoff_range, fixed, by, cluster
        See :class:`Dynamic`.
    """

    nu: float = 0.397
    delta: float = 0.605
    theta: float = 0.322
    eps: float = 0.054

    parameters: ClassVar = {
        "nu": Parameter(nu, 0.0, 10.0),
        "delta": Parameter(delta, 0.0, 1.0),
        "theta": Parameter(theta, 0.0, 1.0),
        "eps": Parameter(eps, 0.0, 1.0),
    }

    def start(self, proba: Array, payoffs: Array) -> Array:
        """Start from the payoffs expected under a uniform belief."""
        return np.zeros_like(proba) + payoffs.mean(axis=1)

    def update(self, state: Array, feedback: Feedback) -> tuple[Array, Array]:
        """Move the belief toward the period's play."""
        state = self.theta * state + (1 - self.theta) * feedback.values
        proba = self.delta * feedback.shares + (1 - self.delta) * softmax(self.nu * state)
        return state, _tremble(proba, self.eps)


def _logs(proba: Array) -> Array:
    return np.log(np.where(proba > 0, proba, _LEAST_PROBABILITY))


def _tremble(proba: Array, eps: float) -> Array:
    return (1 - eps) * proba + eps / proba.shape[1]
