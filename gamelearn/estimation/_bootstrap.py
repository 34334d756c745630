"""The cluster bootstrap."""

from dataclasses import dataclass, replace

import joblib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Array, Seed
from gamelearn._utils.workers import one_thread_inside, run_tasks
from gamelearn.datasets import Data, first_members, lie_within
from gamelearn.estimation._batches import remembering
from gamelearn.estimation._clusters import choose_clusters
from gamelearn.estimation._differences import Differences
from gamelearn.estimation._estimates import fingerprint
from gamelearn.estimation._model import LikelihoodModel, with_named_columns
from gamelearn.estimation._problem import make_problem
from gamelearn.estimation._search import maximize

_RESAMPLES_PER_TASK = 20
_REMEMBERED_TERMS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """Estimates from resampled clusters.

    Attributes
    ----------
    summary : DataFrame
        Each parameter's ``estimate``, ``std_err``, and interval from ``low`` to ``high``.
    estimates : DataFrame
        A row for each resample, from which any function of the parameters gets its interval.
    n_unconverged : int
        How many resamples may have missed their maximum. They are kept.
    """

    summary: pd.DataFrame
    estimates: pd.DataFrame
    n_unconverged: int

    def __repr__(self) -> str:
        return self.summary.to_string()


def cluster_bootstrap(
    model: LikelihoodModel,
    data: Data,
    n_resamples: int = 399,
    *,
    level: float = 0.95,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Bootstrap:
    """Fit a model again and again, on clusters drawn with replacement.

    It needs no derivatives, so it serves estimates at a jump. Clusters are drawn
    within each treatment of ``by``, if none spans several. To allow for few clusters, G - 1 are
    drawn from G (Rao and Wu 1988), and the percentiles are moved out as Student's t asks.
    A model that has no clusters resamples single choices or, if those differ by subject, subjects.

    Parameters
    ----------
    model : fitted model
    data : Experiment or RepeatedPlay
        What it was fitted on.
    n_resamples : int, default=399
    level : float, default=0.95
    random_state : int or numpy generator, default=0
    n_jobs : int, optional
        The number of workers, as in joblib, whose Dask backend works too. Results do not depend
        on it.
    progress : bool, optional
        Whether to show a bar. By default a screen gets one after a second.

    Returns
    -------
    Bootstrap

    Examples
    --------
    >>> from gamelearn.choice import NoisyEquilibrium
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> list(cluster_bootstrap(NoisyEquilibrium().fit(study), study, 20).summary)
    ['estimate', 'std_err', 'low', 'high']
    """
    check_is_fitted(model, "summary_")
    check_integer(n_resamples, "n_resamples", 2, 10**6)
    tail = (1 - check_real(level, "level", 0, 1, "()")) / 2
    resampler = _Resampler(model, data)
    seeds = np.random.SeedSequence(resolve_seed(random_state)).spawn(n_resamples)
    tasks = [
        joblib.delayed(_refit)(model, data, seeds[start : start + _RESAMPLES_PER_TASK])
        for start in range(0, n_resamples, _RESAMPLES_PER_TASK)
    ]
    results = run_tasks(tasks, n_jobs, "Resampling", show=progress, unit="part")
    estimates = pd.concat([table for table, _ in results], ignore_index=True)
    widened_tail = stats.norm.sf(stats.t.isf(tail, resampler.degrees_of_freedom))
    summary = model.summary_[["estimate"]].assign(
        std_err=estimates.std(),
        low=estimates.quantile(widened_tail),
        high=estimates.quantile(1 - widened_tail),
    )
    return Bootstrap(summary, estimates, sum(n_unconverged for _, n_unconverged in results))


class _Resampler:
    """Draws new weights for the records of a likelihood."""

    def __init__(self, model: LikelihoodModel, data: Data) -> None:
        data = with_named_columns(model, data)
        whole = model.likelihood(data)
        free = make_problem(
            whole, data, model.variation(), fixed=model.fixed_, by=model.by, subject=model.subject
        )
        is_same_fit = fingerprint(data) == model.estimates_.fingerprint
        if not is_same_fit or list(free.likelihood.parameters) != list(model.params_):
            raise ValueError("data must be what the model was fitted on.")
        if isinstance(free, Differences):
            free.refine(model.params_)
        elif not np.isclose(free.likelihood.total(model.params_), model.log_likelihood_):
            raise ValueError("data must be what the model was fitted on.")
        likelihood = self.likelihood = free.likelihood
        self._weights = likelihood.weights
        self._clusters: Array | None = None
        self.degrees_of_freedom = np.inf
        clusters = choose_clusters(free, data, model.cluster_)
        if clusters is None:
            return
        self._clusters = clusters.numbers
        treatments = free.numbers
        if not lie_within(self._clusters, treatments):
            treatments = np.zeros_like(treatments)
        stratum_of = treatments[first_members(self._clusters)]
        self._strata = [np.flatnonzero(stratum_of == stratum) for stratum in np.unique(stratum_of)]
        self.degrees_of_freedom = min(map(len, self._strata)) - 1
        if self.degrees_of_freedom < 1:
            raise ValueError(f"Too few clusters: a treatment has only one {model.cluster_}.")

    def draw(self, rng: np.random.Generator) -> Array:
        if self._clusters is None:
            total = self._weights.sum()
            return rng.multinomial(round(total), self._weights / total)
        times = np.zeros(self._clusters.max() + 1)
        for stratum in self._strata:
            size = len(stratum)
            np.add.at(times, rng.choice(stratum, size - 1), size / (size - 1))
        return self._weights * times[self._clusters]


def _refit(
    model: LikelihoodModel, data: Data, seeds: list[np.random.SeedSequence]
) -> tuple[pd.DataFrame, int]:
    """Return the estimates of some resamples, and how many of them are in doubt."""
    resampler = _Resampler(model, data)
    likelihood = resampler.likelihood
    # Every search tries the same candidates, whose terms do not depend on the weights.
    log_proba = remembering(likelihood.log_proba, _REMEMBERED_TERMS // len(likelihood.term_weights))
    likelihood = replace(likelihood, log_proba=log_proba, starts=[model.params_])
    with one_thread_inside():
        fits = [
            maximize(replace(likelihood, weights=resampler.draw(np.random.default_rng(seed))))
            for seed in seeds
        ]
    in_doubt = [fit for fit in fits if fit.doubt]
    return pd.DataFrame([fit.values for fit in fits]), len(in_doubt)
