"""McFadden's conditional logit, with exact derivatives."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from gamelearn._utils.typing import Array

_ROUNDING = 1e-12  # of a feature's largest size; a feature that varies no more is constant
_COLLINEAR = 1e-11  # features depend on each other if their cosines have a smaller eigenvalue


class ConditionalLogit:
    """The chances of actions whose attraction is linear in their features.

    :func:`fit_conditional_logit` and :class:`~gamelearn.choice.HeuristicLogit` both estimate it.

    Parameters
    ----------
    features : ndarray of shape (n_sets, n_actions, n_features)
    names : sequence of str
    """

    def __init__(self, features: Array, names: Sequence[str]) -> None:
        self.names = list(names)
        self.n_sets = len(features)
        # Only differences within a set matter. Axes are (feature, action, set): the long one goes
        # last, where numpy is quick.
        self._features = np.ascontiguousarray((features - features[:, :1]).T)
        self.sizes = np.abs(features).max(axis=(0, 1), initial=0)

    def log_proba(self, coefficients: Array) -> Array:
        """Return the log-probabilities, of shape (n_sets, n_actions), or a stack of them."""
        return log_softmax(np.tensordot(coefficients, self._features, axes=1), axis=-2).mT

    def slopes(self, coefficients: Array) -> Array:
        """Return their derivatives, of shape (n_sets, n_actions, n_features)."""
        proba = np.exp(self.log_proba(coefficients)).T
        expected_features = np.einsum("kas,as->ks", self._features, proba)
        return (self._features - expected_features[:, None]).T

    def information(self, coefficients: Array, n_choices: Array) -> Array:
        """Return minus the Hessian of the log-likelihood, given each set's number of choices."""
        expected = n_choices * np.exp(self.log_proba(coefficients)).T
        weighted = (self.slopes(coefficients).T * np.sqrt(expected)).reshape(len(self.names), -1)
        return weighted @ weighted.T

    def products(self) -> Array:
        """Return the sums of products of the features' differences within sets."""
        flat = self._features.reshape(len(self.names), -1)
        return flat @ flat.T


def identified_features(logits: Sequence[ConditionalLogit]) -> list[str]:
    """Return the features, in order, that vary within sets in a way that no earlier ones do."""
    products = np.sum([logit.products() for logit in logits], axis=0)
    length = np.sqrt(np.diag(products))
    sizes = np.max([logit.sizes for logit in logits], axis=0)
    n_sets = sum(logit.n_sets for logit in logits)
    varies = length / np.sqrt(n_sets) > _ROUNDING * sizes
    kept: list[int] = []
    for feature in np.flatnonzero(varies).tolist():
        trial = [*kept, feature]
        cosines = products[np.ix_(trial, trial)] / np.outer(length[trial], length[trial])
        if np.linalg.eigvalsh(cosines)[0] > _COLLINEAR:
            kept = trial
    return [logits[0].names[feature] for feature in kept]
