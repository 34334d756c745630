"""The conditional logit as a statsmodels model, whose results have its usual tables."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh
from scipy.stats import chi2
from statsmodels.base.model import (
    GenericLikelihoodModel,
    GenericLikelihoodModelResults,
    LikelihoodResultsWrapper,
)
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from gamelearn._utils.typing import Array
from gamelearn.estimation import ClusteredCovariance
from gamelearn.heuristics._conditional import ConditionalLogit

_GRADIENT_TOLERANCE = 1e-10  # for each choice in an average set
_FIRST_STEP = 5.0  # the search's first step is no longer than this
_SEPARATED = 1e-5  # with less than this share of its curvature at zero, a direction is flat
_HIGH_LEVERAGE = 0.5  # an estimate that rests on one game gives it a leverage of 1
_FLAT = 1e-15  # of the largest curvature


class LogitResults(GenericLikelihoodModelResults):
    """The fit of a conditional logit. The null model is uniform choice."""

    dropped: tuple[str, ...] = ()

    @property
    def llnull(self) -> float:
        """The log-likelihood of uniform choice."""
        return float(-self.model.counts.sum() * np.log(self.model.counts.shape[1]))

    @property
    def llr(self) -> float:
        """The likelihood-ratio statistic."""
        return 2 * (self.llf - self.llnull)

    @property
    def llr_pvalue(self) -> float:
        """The p-value of ``llr``, which takes choices as independent."""
        return float(chi2.sf(self.llr, len(self.params)))

    @property
    def prsquared(self) -> float:
        """McFadden's pseudo-R squared."""
        return 1 - self.llf / self.llnull

    def restate(self, model: "LogitModel", units: Array) -> None:
        """Become the fit of ``model``, after a fit to its features divided by ``units``."""
        self.model = model
        self.exog = model.exog
        self.params /= units
        self.normalized_cov_params /= np.outer(units, units)
        self.cov_params_default /= np.outer(units, units)

    def cov_params(self, r_matrix: ArrayLike | None = None, *args: Any, **kwargs: Any) -> Array:
        """Return the covariance. A contrast has none only if it involves a coefficient without."""
        is_missing = np.isnan(np.diag(self.cov_params_default))
        if r_matrix is None or kwargs.get("cov_p") is not None or not is_missing.any():
            return super().cov_params(r_matrix, *args, **kwargs)
        contrasts = np.atleast_2d(r_matrix)
        covariance = contrasts @ np.nan_to_num(self.cov_params_default) @ contrasts.T
        is_affected = contrasts[:, is_missing].any(axis=1)
        covariance[is_affected, :] = np.nan
        covariance[:, is_affected] = np.nan
        return covariance

    def summary(self, *args: Any, **kwargs: Any) -> Any:
        """Return the table of coefficients, with the fit and the dropped regressors below."""
        table = super().summary(*args, **kwargs)
        notes = [
            f"Pseudo-R2 {self.prsquared:.4f}; LR chi2({len(self.params)}) {self.llr:.2f}, "
            f"p = {self.llr_pvalue:.3g}. Standard errors are clustered by game."
        ]
        if np.isnan(self.bse).any():
            notes.append(
                "A standard error needs a regressor that varies in two games or more, and more "
                "choice sets than regressors."
            )
        if self.dropped:
            notes.append(f"Not identified, and dropped: {', '.join(self.dropped)}.")
        table.add_extra_txt(notes)
        return table


class LogitModel(GenericLikelihoodModel):
    """An observation is a choice set with its counts, of shape (n_sets, n_actions)."""

    def __init__(self, logit: ConditionalLogit, counts: Array) -> None:
        self.logit = logit
        self.counts = np.asfortranarray(counts)
        self.totals = counts.sum(axis=1)
        names = logit.names
        regressors = pd.DataFrame(logit.slopes(np.zeros(len(names)))[:, -1], columns=names)
        super().__init__(pd.Series(self.totals, name="choice"), regressors, hasconst=False)
        self.df_model = len(names)
        self.df_resid = len(counts) - len(names)

    def loglikeobs(self, params: Array) -> Array:
        return (self.counts * self.logit.log_proba(params)).sum(axis=1)

    def score_obs(self, params: Array, **kwargs: object) -> Array:
        return np.einsum("sak,sa->sk", self.logit.slopes(params), self.counts)

    def score(self, params: Array) -> Array:
        return self.score_obs(params).sum(axis=0)

    def hessian(self, params: Array) -> Array:
        return -self.logit.information(params, self.totals)

    def fit_clustered(self, groups: Array, dropped: tuple[str, ...]) -> LogitResults:
        """Maximise the likelihood, and cluster the covariance by ``groups``, numbered from 0."""
        self.results_class = LogitResults
        start = np.zeros(len(self.logit.names))
        results = self.fit(
            start,
            method="minimize",
            min_method="trust-exact",
            gtol=_GRADIENT_TOLERANCE * self.totals.mean(),
            initial_trust_radius=_FIRST_STEP,
            disp=False,
            skip_hessian=True,
            warn_convergence=False,
        )
        information = -self.hessian(results.params)
        if eigvalsh(information, -self.hessian(start))[0] < _SEPARATED:
            warnings.warn(
                "The regressors predict some choices perfectly, so their coefficients have no "
                "finite estimate: read only their signs.",
                PerfectSeparationWarning,
                stacklevel=3,
            )
        results.dropped = dropped
        results.cov_type = "cluster"
        results.normalized_cov_params = np.linalg.pinv(information)
        n_groups = groups.max() + 1
        if n_groups > 1 and self.df_resid > 0:
            results.cov_params_default = self._sandwich(results.params, information, groups)
            results.use_t = True
            results.df_resid_inference = n_groups - 1
        else:
            results.cov_params_default = np.full_like(information, np.nan)
        return LikelihoodResultsWrapper(results)

    def _sandwich(self, params: Array, information: Array, groups: Array) -> Array:
        curvatures, axes = np.linalg.eigh(information)
        basis = axes / np.sqrt(np.maximum(curvatures, _FLAT * curvatures.max()))
        slopes = self.logit.slopes(params).reshape(-1, len(params)) @ basis
        set_of = np.arange(len(groups)).repeat(self.counts.shape[1])
        covariance = ClusteredCovariance.from_slopes(
            basis,
            slopes,
            self.counts.ravel(),
            terms=np.arange(len(slopes)),
            clusters=groups[set_of],
            situations=set_of,
        )
        contrasts = np.eye(len(params))
        matrix = covariance.of(contrasts)
        if np.trace(covariance.leverages, axis1=1, axis2=2).max() > _HIGH_LEVERAGE:
            # Where an estimate rests on one game, the fit has set that game's score to zero.
            for place in range(len(params)):
                if np.isnan(covariance.degrees_of_freedom(contrasts[[place]])):
                    matrix[place, :] = np.nan
                    matrix[:, place] = np.nan
        return matrix
