"""The covariance of estimates, with and without clusters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigvalsh
from scipy.sparse import csr_array

from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array

_SINGULAR = 1e-9
_SLIGHT_LEVERAGE = 0.02
_LEAST_SEEN = 0.5  # of an estimate's variance must show in the differences between clusters


@dataclass(frozen=True, eq=False)
class Covariance:
    """The inverse of the information, which is right if choices are independent.

    A *contrast* is a row of weights on the parameters.
    """

    basis: Array  # as in Curvature

    def of(self, contrasts: Array) -> Array:
        """Return the covariance of some contrasts."""
        return self.naive(contrasts)

    def naive(self, contrasts: Array) -> Array:
        """Return the covariance that some contrasts would have if choices were independent."""
        loadings = contrasts @ self.basis
        return loadings @ loadings.T

    def degrees_of_freedom(self, contrasts: Array) -> float:
        """Return the degrees of freedom of that covariance, or NaN if it cannot be estimated."""
        return np.inf

    def design_effects(self, contrasts: Array) -> Array:
        """Return how many times the clusters raise the variance of each principal mix of them."""
        return np.ones(len(contrasts))


@dataclass(frozen=True, eq=False)
class ClusteredCovariance(Covariance):
    """The sandwich, with the corrections of Bell and McCaffrey (2002) for few or uneven clusters.

    A cluster pulls the estimates toward itself, so its score looks too small. It is enlarged by
    the cluster's leverage, which is its share of the information (CR2). With equal clusters that
    gives the usual factor G / (G - 1), and G - 1 degrees of freedom.
    """

    loadings: Array  # (n_parameters, n_directions), in units that make the leverages sum to 1
    scores: Array  # (n_clusters, n_directions), enlarged
    leverages: Array  # (n_clusters, n_directions, n_directions)
    enlargements: Array  # likewise

    @classmethod
    def from_slopes(
        cls,
        basis: Array,
        slopes: Array,
        weights: Array,
        *,
        terms: Array,
        clusters: Array,
        situations: Array,
        added: Array | None = None,
    ) -> Self:
        """Add up the slopes of the records' terms within clusters.

        A leverage must depend on what a cluster faced, and not on what it happened to choose. So
        each record gets the mean information of all records in its situation. ``added`` holds
        what each record adds to its own slope by its part in a first step.
        """

        def table(rows: Array, columns: Array, n_columns: int) -> csr_array:
            return csr_array((weights.astype(float), (rows, columns)), (rows.max() + 1, n_columns))

        members = table(clusters, terms, len(slopes))
        outcomes = table(situations, terms, len(slopes))
        exposures = table(clusters, situations, outcomes.shape[0])
        sizes = np.maximum(outcomes.sum(axis=1), TINY)[:, None]
        information = slopes.T @ (slopes * members.sum(axis=0)[:, None])
        sums = members @ slopes
        if added is not None:
            np.add.at(sums, clusters, weights[:, None] * added)
        whitening = _power(information, -0.5)
        slopes = slopes @ whitening
        leverages = np.empty((members.shape[0], *information.shape))
        for direction, slope in enumerate(slopes.T):
            leverages[:, direction] = exposures @ (outcomes @ (slopes * slope[:, None]) / sizes)
        identity = np.eye(len(information))
        if np.einsum("gii->g", leverages).max() < _SLIGHT_LEVERAGE:
            enlargements = identity + leverages / 2  # the same to first order, and much faster
        else:
            enlargements = _power(identity - leverages, -0.5)
        scores = np.einsum("gij,gj->gi", enlargements, sums @ whitening)
        return cls(basis, basis @ _power(information, 0.5), scores, leverages, enlargements)

    def of(self, contrasts: Array) -> Array:
        """Return the covariance of some contrasts."""
        influences = self.scores @ (contrasts @ self.loadings).T
        return influences.T @ influences

    def design_effects(self, contrasts: Array) -> Array:
        """Compare with the observed information, and with that of the records' scores.

        The larger effects count. The first allows for a wrong model, but is erratic on a ridge.
        """
        loadings = contrasts @ self.loadings
        independent = self.naive(contrasts), loadings @ loadings.T
        return max((eigvalsh(self.of(contrasts), each) for each in independent), key=np.mean)

    def degrees_of_freedom(self, contrasts: Array) -> float:
        """Match the variance of a Wishart distribution (Pustejovsky and Tipton 2018).

        For one contrast that is Satterthwaite's approximation. The result is NaN if a contrast
        rests on a single cluster, whose score the fit has set to 0.
        """
        n_contrasts = len(contrasts)
        directions = np.linalg.qr((contrasts @ self.loadings).T)[0]
        weights = self.enlargements @ directions  # by cluster, direction and contrast
        pulls = self.leverages @ weights
        # The influences of clusters g and h on contrasts s and t have the covariance
        # -pulls[g, :, s] @ pulls[h, :, t], and direct[g, s, t] more if g is h.
        direct = weights.mT @ pulls
        shared = pulls.mT @ pulls
        if np.linalg.eigvalsh((direct - shared).sum(axis=0))[0] < _LEAST_SEEN:
            return np.nan
        overlaps = np.einsum("gis,gjt->stij", pulls, pulls, optimize=True)
        crossed = (direct * (direct - 2 * shared)).sum()
        crossed += np.einsum("stij,stji->", overlaps, overlaps)
        direct_traces = np.einsum("gss->g", direct)
        shared_traces = np.einsum("gss->g", shared)
        straight = direct_traces @ (direct_traces - 2 * shared_traces)
        straight += (np.einsum("ssij->ij", overlaps) ** 2).sum()
        return float(n_contrasts * (n_contrasts + 1) / (crossed + straight))


class ClusteredMean:
    """The variance of a weighted mean of the records, with the same corrections, and its ``df``."""

    def __init__(self, weights: Array, clusters: Array) -> None:
        one = np.ones((1, 1))  # the mean is the only parameter, and every choice has a slope of 1
        sizes = np.bincount(clusters, weights) / weights.sum()
        alike = np.zeros(len(sizes), dtype=int)
        design = ClusteredCovariance.from_slopes(
            one, one, sizes, terms=alike, clusters=np.arange(len(sizes)), situations=alike
        )
        self._clusters = clusters
        self._factors = design.enlargements.ravel() / weights.sum()
        self.df = design.degrees_of_freedom(one)

    def variance(self, residuals: Array) -> float:
        """Return the variance, given each record's residual times its weight."""
        return float(np.sum((np.bincount(self._clusters, residuals) * self._factors) ** 2))


def _power(matrices: Array, exponent: float) -> Array:
    """Raise symmetric matrices to a power, leaving their singular directions at 0."""
    values, vectors = np.linalg.eigh(matrices)
    is_regular = values > _SINGULAR
    powers = np.zeros_like(values)
    powers[is_regular] = values[is_regular] ** exponent
    return vectors * powers[..., None, :] @ vectors.mT
