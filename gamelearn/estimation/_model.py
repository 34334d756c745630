"""The base of every model that is fitted by maximum likelihood."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_real
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import Array
from gamelearn.datasets import Data
from gamelearn.estimation._batches import Values
from gamelearn.estimation._covariates import centred_point, centred_table
from gamelearn.estimation._estimates import Estimates, find_estimates
from gamelearn.estimation._likelihood import FirstStep, Likelihood
from gamelearn.estimation._parameters import Parameter, declared
from gamelearn.estimation._request import Covariates, Random, requested_variation
from gamelearn.estimation._scoring import Draws, given_earlier
from gamelearn.estimation._subjects import Subjects
from gamelearn.estimation._treatments import By, columns_of, split_records
from gamelearn.estimation._unit import PayoffUnit, without_unit
from gamelearn.estimation._variation import Variation, spread_name

Model = TypeVar("Model", bound="LikelihoodModel")
Records = TypeVar("Records", bound=Data)

#: What a fit takes from the records, which a model keeps under other values.
FROM_RECORDS = "design_", "unit_", "initial_"


class IdentificationWarning(UserWarning):
    """The data do not pin down some of a model's parameters."""


class LikelihoodModel(BaseEstimator, ABC):
    """The base of parametric choice models, dynamics and mixtures; see :ref:`estimation`.

    A subclass declares its ``parameters``, and gives the :meth:`likelihood` of the records.

    Parameters
    ----------
    fixed : mapping of str to float, or sequence of str, default=()
        Parameters that are not estimated. One that is only named keeps its starting value.
    by : str, or mapping of str to str, optional
        A column, such as "treatment", by which all parameters differ; or some parameters, each
        with its column. They are then named as in "tau[high]".
    cluster : str or None, default="auto"
        The column whose units are independent of each other. "auto" :ref:`takes the widest
        <clusters>` of session, group, pair, run and subject. None takes choices as independent.
    random : sequence of str, or "auto"
        Parameters that :ref:`vary by subject <random>`, normally on the scale of their links. The
        estimates are then the median subject's, with spreads named as in "sd(lam)". "auto" takes
        the precision, wherever the records follow subjects. () takes all subjects to be alike.
    correlated : bool, default=False
        Also estimate the correlations of those parameters.
    covariates : mapping of str to sequence of str, optional
        The columns that :ref:`shift <covariates>` each parameter, with effects named as in
        "precision:female". A plain list shifts a mixture's shares, or else all parameters. The
        other estimates are then for a subject at the covariates' means.
    subject : sequence of str, optional
        The columns that together name a subject. By default, a number that recurs in several
        treatments, or in both roles of a one-shot game, may be several people, and has a draw or a
        type in each. That is right, though less precise, even if it is one person.

    Attributes
    ----------
    params_, fixed_ : dict of str to float
        The estimates, and the values that were held.
    parameters_ : dict of str to Parameter
        What each of those is.
    summary_ : DataFrame
        Each parameter's ``estimate``, ``std_err`` and :ref:`status <status>`. The standard error
        is NaN unless the status is "ok".
    subject_params_ : DataFrame
        With ``random``, a row for each subject: the posterior mean of each parameter that varies,
        and its 95% interval, as in ``lam``, ``lam_low`` and ``lam_high``.
    integration_ : (int, float) or None
        The ``n_points`` for each subject that the integral over their draws needed, and the
        ``error`` that is left in the log-likelihood.
    by_ : list of str
        The columns by which the estimates differ.
    cluster_, n_clusters_ : str and int, or None
        What the standard errors are clustered by.
    design_ : dict of str to str
        The settings that may have come from the records, such as a dynamic's matching.
    converged_ : bool
        False, with a warning, if the likelihood was still rising, or if it has many local maxima
        and only one search reached the highest. True does not prove that none is higher.
    log_likelihood_ : float
        In-sample, and with no multinomial coefficient.
    aic_, bic_ : float
        The sample size in BIC is the number of choices or, in a mixture, of subjects.
    n_choices_ : float
    n_parameters_ : int
        The number of free parameters, with those of an estimated first period.
    """

    #: The :class:`Parameter` of each name.
    parameters: ClassVar[Mapping[str, Parameter]] = {}

    #: Settings that only add or remove parameters, so that a smaller value gives a special case.
    nesting_settings: ClassVar[Sequence[str]] = ()

    #: For each larger class, the number or the parameter that equals each one that this lacks.
    special_case_of: ClassVar[Mapping[type, Mapping[str, float | str]]] = {}

    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"
    random: Random = ()
    correlated: bool = False
    covariates: Covariates = None
    subject: Sequence[str] | None = None

    estimates_: Estimates
    params_: dict[str, float]
    unit_: PayoffUnit | None
    initial_: FirstStep | None

    @abstractmethod
    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of the records, over all parameters, fixed or not."""

    def estimate(self, data: Data) -> Self:
        """Fit to the records. This is what ``fit`` calls, once it has a data object."""
        data = with_named_columns(self, data)
        with progress_bar("Estimating"):
            whole = self.likelihood(data)
            estimates = find_estimates(
                whole,
                data,
                requested_variation(self, whole, data),
                fixed=self.fixed,
                by=self.by,
                cluster=self.cluster,
                subject=self.subject,
            )
        self.__dict__.pop("subject_params_", None)  # of an earlier fit
        self.__dict__.update(estimates.attributes())
        return self

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """Return ``summary_`` with each :ref:`interval <intervals>`, from ``low`` to ``high``.

        It follows the profile likelihood, and is one-sided for an estimate at a bound. It uses
        Student's t with ``df`` degrees of freedom, which are few if the clusters are.
        """
        check_is_fitted(self, "summary_")
        tail = (1 - check_real(level, "level", 0, 1, "()")) / 2
        table = self.summary_.assign(low=np.nan, high=np.nan, df=np.nan)
        for name, profile in self.estimates_.profiles.items():
            table.loc[name, ["low", "high", "df"]] = *profile.interval(tail), profile.df
        return table[["estimate", "std_err", "low", "high", "df", "status"]]

    def scoring_likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of any records, under what a fit took from its own."""
        return self.likelihood(with_named_columns(self, in_fitted_unit(self, data)))

    def log_likelihoods(self, data: Data, first: Array | None = None) -> Array:
        """Return each record's log-likelihood; NaN for one that the model takes as given.

        If subjects differ, it is given the same subject's earlier records. Those whose indices are
        in ``first`` count as earlier than all the others.
        """
        likelihood = self.scoring_likelihood(data)
        fits = predict_rows(self, data, likelihood, first=first)
        return np.where((likelihood.weights == 0) & (data.weights > 0), np.nan, fits)

    def variation(self) -> Variation:
        """Return how the parameters differ between subjects, as far as ``values`` shows it."""
        parameters = getattr(self, "parameters_", {})
        given = [*self.fixed_, *self.params_] if varying_columns(self) else self.values()
        names = {parameters[n].pooled_name if n in parameters else n for n in given}
        pooled = {p.pooled_name: p._replace(treatment=None) for p in parameters.values()}
        own = declared(pooled or self._declared_for(names))
        return Variation.shown_by(names, own, getattr(self, "covariates_", ()))

    def values(self) -> dict[str, float]:
        """Return the value of every parameter, whether fixed or estimated, with any spreads."""
        if columns := varying_columns(self):
            raise ValueError(
                f"The estimates differ by {' and '.join(columns)}. Choose one with "
                f"model.at({columns[0]}=...)."
            )
        return {**getattr(self, "fixed_", {}), **getattr(self, "params_", {})}

    def at(self, **labels: object) -> Self:
        """Return a model with one treatment's estimates, as in ``at(treatment=1)``.

        Covariates may be given too. Once one is, the others stay at their means.
        """
        check_is_fitted(self, "params_")
        columns = varying_columns(self)
        optional = list(dict.fromkeys(c.column for c in self.variation().covariates))
        if not set(columns) <= set(labels) <= {*columns, *optional}:
            more = f", and for any of {optional}" if optional else ""
            raise ValueError(f"at takes a value for each of {columns}{more}.")
        treatment = {column: labels.pop(column) for column in columns}
        model = self._in_treatment(treatment) if treatment else self._with(self.values())
        if labels:
            variation = model.variation()
            model.params_ = variation.given(
                model.values(), centred_point(variation.covariates, labels)
            )
        return model

    def _in_treatment(self, labels: Mapping[str, object]) -> Self:
        parameters = self.parameters_
        chosen = {(column, str(label)) for column, label in labels.items()}
        if not chosen <= {p.treatment for p in parameters.values()}:
            wanted = ", ".join(f"{column} {label!r}" for column, label in labels.items())
            raise ValueError(f"The model was fitted on no choices with {wanted}.")
        values = {
            parameters[name].pooled_name: value
            for name, value in (getattr(self, "fixed_", {}) | self.params_).items()
            if parameters[name].treatment in {None, *chosen}
        }
        model = self._with(values)
        model.initial_ = self.initial_ and self.initial_.at(labels)
        return model

    def with_values(self, values: Values) -> Self:
        """Return a model that predicts and simulates with the given value of every parameter.

        With a spread among them, such as ``"sd(lam)"``, its subjects differ.
        """
        fixed = self.fixed if isinstance(self.fixed, Mapping) else {}
        model = self._with({**getattr(self, "fixed_", {}), **fixed, **values})
        known = model.values()
        for name, parameter in self.parameters.items():
            check_real(known.get(name), name, 0 if parameter.payoff_power else parameter.low)
        model.variation().check(known)
        return model

    def with_exchange_rate(self, rate: float) -> Self:
        """Return the fitted model for payoffs in :ref:`another unit <units>`.

        ``rate`` is the worth of one new unit in that of the fit: 100 for euros after a fit in
        cents. Pass 1 for the same unit, with far higher or lower stakes.
        """
        check_is_fitted(self, "unit_")
        rate = check_real(rate, "rate", 0, ends="()")
        model = copy.copy(self)
        model.unit_ = (self.unit_ or PayoffUnit())._replace(exchange_rate=rate)
        return model

    def _declared_for(self, names: Collection[str]) -> dict[str, Parameter]:
        """Return the parameters of a model that was given its values, if any of them varies."""
        has_spread = any(spread_name(name) in names for name in names)
        return self._allowed_values() if has_spread else {}

    def _allowed_values(self) -> dict[str, Parameter]:
        """Return the parameters before a fit, with no upper bound where that has a unit."""
        return without_unit(self.parameters)

    def _with(self, values: Values) -> Self:
        model = copy.copy(self)
        kept = {*self.get_params(deep=False), "parameters_", "covariates_", *FROM_RECORDS}
        for name in set(vars(self)) - kept:
            if name.endswith("_"):  # the results of a fit
                delattr(model, name)
        model.params_ = dict(values)
        return model


def varying_columns(model: object) -> list[str]:
    """Return the columns by which a model's estimates differ."""
    return getattr(model, "by_", [])


def exchange_rate(model: LikelihoodModel, games: Sequence[Array]) -> float:
    """Return what brings games to the unit of a fit, and refuse those that are far outside it."""
    unit = getattr(model, "unit_", None)
    return 1.0 if unit is None else unit.rate_for(games)


def in_fitted_unit(model: LikelihoodModel, data: Records) -> Records:
    """Return the data with their payoffs in the unit of a model's fit."""
    rate = exchange_rate(model, data.payoffs)
    return data if rate == 1 else data.with_payoffs_times(rate)


def with_named_columns(model: LikelihoodModel, data: Records) -> Records:
    """Give the records the columns of the views or runs that ``by`` and ``cluster`` name."""
    names = columns_of(model.by)
    if model.cluster in data.places:
        names.append(str(model.cluster))
    added = {name: data.column(name) for name in names if name not in data.records}
    return replace(data, records=data.records.assign(**added)) if added else data


def each_treatment(model: Model, data: Data) -> Iterator[tuple[Model, Array]]:
    """Yield the model of each treatment in the data, and a mask of its records."""
    columns = varying_columns(model)
    for labels, is_member in split_records(with_named_columns(model, data).records, columns):
        yield model.at(**labels) if columns else model, is_member


def median_values(model: LikelihoodModel) -> dict[str, float]:
    """Return the median subject's values, without spreads and effects."""
    added = model.variation().added
    return {name: value for name, value in model.values().items() if name not in added}


def at_means(model: Model, data: Data) -> Model:
    """Return one treatment's model for the mean covariates of some records."""
    variation = model.variation()
    if not variation.covariates:
        return model
    means = np.average(centred_table(variation.covariates, data), axis=1, weights=data.weights)
    typical = model.at()
    typical.params_ = variation.given(model.values(), means[:, None])
    return typical


def draws_of(model: LikelihoodModel, data: Data) -> Draws:
    """Return a model's values in each record."""
    treatments = [(each.values(), is_member) for each, is_member in each_treatment(model, data)]
    return Draws(model.variation(), treatments, data)


def predict_rows(
    model: LikelihoodModel,
    data: Data,
    likelihood: Likelihood,
    *,
    records: Array | None = None,
    first: Array | None = None,
) -> Array:
    """Return the log-probability of some events, given the same subject's earlier records.

    The likelihood has a row for each record, and then for any further events. ``records`` holds the
    record that each row belongs to.
    """
    draws = draws_of(model, data)
    variation = draws.variation
    subjects = Subjects(data, model.subject).numbers if variation.random else None
    components = draws.components(likelihood, records)
    return given_earlier(components, variation, data, subjects, first=first, records=records)


def mean_log_likelihood(model: LikelihoodModel, data: Data) -> float:
    """Return the mean log-likelihood of the choices that a model predicts."""
    fits = model.log_likelihoods(data)
    return float(np.nansum(fits) / data.weights[~np.isnan(fits)].sum())
