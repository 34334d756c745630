"""How sure a fit is of each estimate."""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets import number_groups
from gamelearn.estimation._clusters import Clusters
from gamelearn.estimation._covariance import ClusteredCovariance, Covariance
from gamelearn.estimation._curvature import FAR, measure_curvature
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._search import Maximum


def measure_uncertainty(
    likelihood: Likelihood, found: Maximum, clusters: Clusters | None, treatment_of: Array
) -> tuple[Array, Covariance]:
    """Return each estimate's status, and their covariance."""
    status, basis, slopes = measure_curvature(likelihood, found.values)
    covariance = Covariance(basis)
    if clusters is not None and basis.size:
        situations = treatment_of
        if likelihood.situations is not None:
            situations = number_groups([treatment_of, likelihood.situations])
        covariance = ClusteredCovariance.from_slopes(
            basis,
            slopes,
            likelihood.weights,
            terms=likelihood.terms,
            clusters=clusters.numbers,
            situations=situations,
        )
    contrasts = np.eye(len(status))
    for place in np.flatnonzero(status == "ok"):
        if np.isnan(covariance.degrees_of_freedom(contrasts[[place]])):
            status[place] = "too few clusters"
    variances = np.maximum(np.diag(covariance.of(contrasts)), np.diag(covariance.naive(contrasts)))
    status[_has_far_rival(found, np.sqrt(variances)) & (status == "ok")] = "not identified"
    return status, covariance


def _has_far_rival(found: Maximum, errors: Array) -> Array:
    """Mark the estimates whose standard errors miss values that fit about as well."""
    best = np.array(list(found.values.values()))
    is_missed = np.zeros(len(best), dtype=bool)
    for rival in found.rivals:
        point = np.array(list({**found.values, **rival}.values()))
        is_missed |= np.abs(point - best) > FAR * errors
    return is_missed
