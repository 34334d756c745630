"""The conditional logit as a statsmodels model, with vectorised derivatives."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigvalsh
from scipy.special import log_softmax
from scipy.stats import chi2
from statsmodels.base.model import (
    GenericLikelihoodModel,
    GenericLikelihoodModelResults,
    LikelihoodResultsWrapper,
)
from statsmodels.stats.sandwich_covariance import cov_cluster
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from gamelearn._utils.typing import Array


class LogitResults(GenericLikelihoodModelResults):
    """The fit of a conditional logit. The null model is uniform choice."""

    dropped: tuple[str, ...] = ()

    @property
    def llnull(self) -> float:
        """The log-likelihood of uniform choice."""
        return float(-self.model.counts.sum() * np.log(len(self.model.counts)))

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

    def summary(self, *args: Any, **kwargs: Any) -> Any:
        """Return the table of coefficients, with the fit and the dropped regressors below."""
        table = super().summary(*args, **kwargs)
        notes = [
            f"Pseudo-R2 {self.prsquared:.4f}; LR chi2({len(self.params)}) {self.llr:.2f}, "
            f"p = {self.llr_pvalue:.3g}. Standard errors are clustered by game."
        ]
        if self.dropped:
            notes.append(f"Not identified, and dropped: {', '.join(self.dropped)}.")
        table.add_extra_txt(notes)
        return table


class ConditionalLogit(GenericLikelihoodModel):
    """An observation is a choice set with its counts."""

    def __init__(self, features: Array, counts: Array, names: list[str]) -> None:
        # The long axis goes last, where numpy is quick.
        self.features, self.counts = (
            np.ascontiguousarray(features.T),
            np.ascontiguousarray(counts.T),
        )
        self.totals = self.counts.sum(axis=0)
        endog = pd.Series(self.totals, name="choice")
        super().__init__(endog, pd.DataFrame(features[:, -1], columns=names), hasconst=False)
        self.df_model, self.df_resid = len(names), len(endog) - len(names)

    def loglikeobs(self, params: Array) -> Array:
        return (self.counts * self._log_proba(params)).sum(axis=0)

    def score_obs(self, params: Array, **kwargs: Any) -> Array:
        return np.einsum("kas,as->sk", self.features, self._residuals(params))

    def score(self, params: Array) -> Array:
        return np.tensordot(self.features, self._residuals(params))

    def hessian(self, params: Array) -> Array:
        proba = np.exp(self._log_proba(params))
        centred = self.features - np.einsum("kas,as->ks", self.features, proba)[:, None]
        weighted = (centred * np.sqrt(self.totals * proba)).reshape(len(params), -1)
        return -weighted @ weighted.T

    def fit_clustered(self, groups: Array, dropped: tuple[str, ...]) -> LogitResults:
        """Maximise the likelihood, and cluster the covariance by ``groups``."""
        self.results_class = LogitResults
        start = np.zeros(len(self.features))
        results = self.fit(
            start,
            method="minimize",
            min_method="trust-exact",
            gtol=1e-10 * self.totals.mean(),
            initial_trust_radius=5.0,
            disp=False,
            skip_hessian=True,
            warn_convergence=False,
        )
        information = -self.hessian(results.params)
        if eigvalsh(information, -self.hessian(start))[0] < 1e-5:  # flat in some direction
            warnings.warn(
                "The regressors predict some choices perfectly, so their coefficients have no "
                "finite estimate: read only their signs.",
                PerfectSeparationWarning,
                stacklevel=3,
            )
        results.dropped, results.cov_type = dropped, "cluster"
        results.normalized_cov_params = inverse = np.linalg.pinv(information)
        results.cov_params_default = np.full_like(information, np.nan)  # with too few games
        if groups.max() > 0 and len(groups) > len(start):
            sandwich = self.score_obs(results.params), inverse
            results.cov_params_default = cov_cluster(sandwich, groups)
        return LikelihoodResultsWrapper(results)

    def _log_proba(self, params: Array) -> Array:
        return log_softmax(np.tensordot(params, self.features, axes=1), axis=0)

    def _residuals(self, params: Array) -> Array:
        return self.counts - self.totals * np.exp(self._log_proba(params))
