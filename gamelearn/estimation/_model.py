"""The base of every model that is fitted by maximum likelihood."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_real
from gamelearn._utils.typing import Array
from gamelearn.datasets import Data, Experiment
from gamelearn.estimation._batches import Values
from gamelearn.estimation._clusters import choose_clusters
from gamelearn.estimation._likelihood import Likelihood, Parameter, fixed_values
from gamelearn.estimation._search import maximize_near
from gamelearn.estimation._treatments import By, Treatments, columns_of
from gamelearn.estimation._uncertainty import measure_uncertainty

_DECIDING_SHIFT = 0.1  # of an estimate, when a cut-off is moved


class IdentificationWarning(UserWarning):
    """The data do not pin down some of a model's parameters."""


class LikelihoodModel(BaseEstimator, ABC):
    """The base of parametric choice models, dynamics and mixtures; see :ref:`estimation`.

    A subclass declares its ``parameters``, and gives the :meth:`likelihood` of the records.

    Parameters
    ----------
    fixed : mapping of str to float, or sequence of str, default=()
        Parameters that are not estimated. One that is only named keeps its usual value.
    by : str, or mapping of str to str, optional
        A column, such as "treatment", by which all parameters differ; or some parameters, each
        with its column. They are then named as in "tau[high]".
    cluster : str or None, default="auto"
        The column whose units are independent of each other. "auto" takes the widest of session,
        group, pair, run and subject that there are ten of. None takes choices as independent.

    Attributes
    ----------
    params_ : dict of str to float
        The estimates.
    fixed_ : dict of str to float
    summary_ : DataFrame
        Each parameter's ``estimate``, ``std_err`` and :ref:`status <status>`. The standard error
        is NaN unless the status is "ok".
    cluster_ : str or None
        What the standard errors are clustered by.
    n_clusters_ : int or None
    design_ : dict of str to str
        The settings that may have come from the records, such as a dynamic's matching.
    converged_ : bool
        False, with a warning, if the top was still rising, or if the likelihood has many peaks and
        only one climb reached the highest. True does not prove that no peak is higher: one may be
        missed where the data say little about some parameters.
    log_likelihood_ : float
        In-sample, and with no multinomial coefficient.
    aic_, bic_ : float
        The sample size in BIC is the number of choices.
    n_choices_ : float
    n_parameters_ : int
        The number of free parameters.
    """

    #: The usual value and the bounds of each parameter.
    parameters: ClassVar[Mapping[str, Parameter]] = {}

    #: Settings that only add or remove parameters, so that a smaller value gives a special case.
    nesting_settings: ClassVar[Sequence[str]] = ()

    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"

    @abstractmethod
    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of the records, over all parameters, fixed or not."""

    def held_values(self, parameters: Mapping[str, Parameter]) -> dict[str, float]:
        """Return the values of those ``parameters`` that a fit leaves as they are."""
        return fixed_values(self.fixed, parameters)

    def loosened(self) -> Self | None:
        """Return the model with its arbitrary cut-off, such as a top level, moved far out."""
        return None

    def unlike_settings(self, larger: "LikelihoodModel") -> list[str]:
        """Name the settings that keep this model from being a special case of a larger one."""
        ours = self.get_params(deep=False) | self.design_
        theirs = larger.get_params(deep=False) | larger.design_
        common = (set(ours) & set(theirs)) - {"fixed", "by", "cluster", *larger.parameters}
        unlike = [name for name in common if repr(ours[name]) != repr(theirs[name])]
        held = {**self.fixed_, **(self.restrictions_of(larger) or {})}
        for name, value in larger.fixed_.items():
            our_value: float | str | None = held.get(name, value)
            if isinstance(our_value, str):  # it is tied to another parameter
                our_value = held.get(our_value)
            if our_value != value:
                unlike.append(name)
        return sorted(set(unlike) - set(self.nesting_settings))

    def restrictions_of(self, larger: "LikelihoodModel") -> Mapping[str, float | str] | None:
        """Say what makes a model of another class into this one, or None if that is not known.

        Each parameter that this model lacks equals a number, or one of its own parameters.
        """
        return None

    def objective(self, data: Data) -> Likelihood:
        """Return what a fit maximises: the likelihood of the free parameters, by treatment."""
        pooled, _ = self._pooled(data)
        return Treatments.of(self.by, pooled.parameters).spread(pooled)

    def estimate(self, data: Data) -> Self:
        """Fit to the records. This is what ``fit`` calls, once it has a data object."""
        pooled, fixed = self._pooled(data)
        treatments = Treatments.of(self.by, pooled.parameters)
        treatment_of = treatments.number(pooled.records)
        clusters = choose_clusters(pooled.records, data.units, self.cluster, treatment_of)
        likelihood = treatments.spread(pooled)
        found = treatments.search(pooled)
        status, covariance = measure_uncertainty(likelihood, found, clusters, treatment_of)
        status[self._follow_cut_off(data, found.values) & (status == "ok")] = "cut off"
        if found.doubt:
            status[:] = "not converged"
            message = (
                f"{type(self).__name__} may have missed the maximum: {found.doubt}. Hold some "
                "parameters with fixed=, or fit a smaller model."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

        errors = np.sqrt(np.diag(covariance.of(np.eye(len(status)))))
        self.summary_ = pd.DataFrame(
            {
                "estimate": np.array(list(found.values.values())),
                "std_err": np.where(status == "ok", errors, np.nan),
                "status": status.astype(str),
            },
            index=pd.Index(list(found.values), name="parameter"),
        )
        self.params_ = found.values
        self.fixed_ = fixed
        self.design_ = dict(pooled.design)
        self.fingerprint_ = _fingerprint(data)
        self.bounds_ = {name: (p.low, p.high) for name, p in likelihood.parameters.items()}
        self.shares_of_ = likelihood.shares
        self.treatments_ = treatments
        self.covariance_ = covariance
        self.cluster_ = None if clusters is None else clusters.name
        self.n_clusters_ = None if clusters is None else clusters.size
        self.converged_ = not found.doubt
        self.log_likelihood_ = found.height
        self.n_choices_ = likelihood.n_choices
        self.n_parameters_ = likelihood.n_free
        self.aic_ = 2 * likelihood.n_free - 2 * found.height
        self.bic_ = float(np.log(likelihood.n_choices) * likelihood.n_free - 2 * found.height)
        return self

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """Return ``summary_`` with each parameter's confidence interval, ``low`` to ``high``.

        It uses Student's t with ``df`` degrees of freedom, which are few if the clusters are.
        """
        check_is_fitted(self, "summary_")
        tail = (1 - check_real(level, "level", 0, 1, "()")) / 2
        table = self.summary_.copy()
        is_ok = (table["status"] == "ok").to_numpy()
        df = np.full(len(table), np.nan)
        contrasts = np.eye(len(table))
        for place in np.flatnonzero(is_ok):
            df[place] = self.covariance_.degrees_of_freedom(contrasts[[place]])
        reach = student.isf(tail, df) * table["std_err"]
        lowest, highest = np.array(list(self.bounds_.values())).reshape(-1, 2).T
        table.insert(2, "low", np.maximum(table["estimate"] - reach, lowest))
        table.insert(3, "high", np.minimum(table["estimate"] + reach, highest))
        table.insert(4, "df", df)
        return table

    def log_likelihoods(self, data: Data) -> Array:
        """Return each record's log-likelihood; NaN for one that the model takes as given."""
        likelihood = self.likelihood(self.with_named_columns(data))
        log_proba = np.empty(len(likelihood.terms))
        for model, is_member in self.each_treatment(data):
            log_proba[is_member] = likelihood.log_proba(model.values())[likelihood.terms[is_member]]
        is_given = (likelihood.weights == 0) & (data.weights > 0)
        return np.where(is_given, np.nan, likelihood.weights * log_proba)

    def mean_log_likelihood(self, data: Data) -> float:
        """Return the mean log-likelihood of the choices that the model predicts."""
        fits = self.log_likelihoods(data)
        return float(np.nansum(fits) / data.weights[~np.isnan(fits)].sum())

    def values(self) -> dict[str, float]:
        """Return the value of every parameter, whether fixed or estimated."""
        if columns := self.varying_columns():
            raise ValueError(
                f"The estimates differ by {' and '.join(columns)}. Choose one with "
                f"model.at({columns[0]}=...)."
            )
        return {**getattr(self, "fixed_", {}), **getattr(self, "params_", {})}

    def at(self, **labels: object) -> Self:
        """Return a model with one treatment's estimates, as in ``at(treatment=1)``."""
        check_is_fitted(self, "summary_")
        if set(labels) != set(self.varying_columns()):
            raise ValueError(f"at takes a value for each of {self.varying_columns()}.")
        return self.with_values(self.fixed_ | self.treatments_.values(self.params_, labels))

    def with_values(self, values: Values) -> Self:
        """Return a model that predicts and simulates with the given value of every parameter."""
        model = copy.copy(self)
        for name in set(vars(self)) - set(self.get_params(deep=False)):
            if name.endswith("_") and name != "design_":  # the results of a fit
                delattr(model, name)
        model.params_ = dict(self.fixed) if isinstance(self.fixed, Mapping) else {}
        model.params_ |= values
        known = model.values()
        for name, parameter in self.parameters.items():
            check_real(known.get(name), name, parameter.low)
        return model

    def each_treatment(self, data: Data) -> Iterator[tuple[Self, Array]]:
        """Yield the model of each treatment in the data, and a mask of its records."""
        if not self.varying_columns():
            yield self, np.ones(len(data.records), dtype=bool)
            return
        for labels, is_member in self.treatments_.each(self.with_named_columns(data).records):
            yield self.at(**labels), is_member

    def blend_treatments(self, data: Experiment) -> Array:
        """Predict each view's shares as the mean, over its choices, of their treatments' models."""
        n_choices = np.bincount(data.record_places, data.weights)
        weighted = []
        for model, is_member in self.each_treatment(data):
            weights = np.bincount(data.record_places, np.where(is_member, data.weights, 0))
            # Transposing lines the weights up with the views, also if those differ in shape.
            weighted.append((model.predict_proba(data.games).T * (weights / n_choices)).T)
        return np.sum(weighted, axis=0)

    def varying_columns(self) -> list[str]:
        """Return the columns by which the estimates differ."""
        return self.treatments_.columns if hasattr(self, "treatments_") else []

    def with_named_columns(self, data: Data) -> Data:
        """Give the records the columns of the views or runs that ``by`` and ``cluster`` name."""
        names = columns_of(self.by)
        if self.cluster in data.places:
            names.append(str(self.cluster))
        added = {name: data.column(name) for name in names if name not in data.records}
        return replace(data, records=data.records.assign(**added)) if added else data

    def _pooled(self, data: Data) -> tuple[Likelihood, dict[str, float]]:
        """Return the likelihood of the free parameters, and the values of the others."""
        likelihood = self.likelihood(self.with_named_columns(data))
        fixed = self.held_values(likelihood.parameters)
        return likelihood.counted().holding(fixed), fixed

    def _follow_cut_off(self, data: Data, values: Values) -> Array:
        """Mark the estimates that move when the model's cut-off does."""
        looser = self.loosened()
        if not values or looser is None:
            return np.zeros(len(values), dtype=bool)
        moved = maximize_near(looser.objective(data), values).values
        return ~np.isclose(
            list(moved.values()), list(values.values()), rtol=_DECIDING_SHIFT, atol=0
        )


def _fingerprint(data: Data) -> str:
    """Hash the counts of the choices, to tell whether two models were fitted on the same."""
    cells = data.record_places * (data.record_actions.max() + 1) + data.record_actions
    totals = np.bincount(cells, data.weights)
    return joblib.hash(totals[totals > 0])
