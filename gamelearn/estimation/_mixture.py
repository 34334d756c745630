"""Finite mixtures, in which each subject keeps one type."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import as_names
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.datasets import (
    UNITS,
    Data,
    Experiment,
    RepeatedPlay,
    first_members,
    lie_within,
    number_groups,
)
from gamelearn.estimation._batches import Batched, Values, remembering
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._model import (
    FROM_RECORDS,
    LikelihoodModel,
    blend_treatments,
    each_treatment,
    mean_log_likelihood,
    varying_columns,
    with_named_columns,
)
from gamelearn.estimation._parameters import Parameter, Shares, by_name, declared
from gamelearn.estimation._treatments import By, columns_of


@dataclass(repr=False, eq=False)
class Mixture(LikelihoodModel):
    """Each subject is of one type, in all their choices.

    The shares are named as in "share[nash]", and a type's own parameters as in "precision[nash]".
    See :class:`LikelihoodModel` for the other attributes.

    Parameters
    ----------
    types : mapping of str to model
        Parametric choice models, such as :func:`~gamelearn.choice.make_types` gives, or dynamics.
    shared : sequence of str, default=()
        Parameters that have one value for all the types that have them.
    subject : sequence of str, optional
        The columns that together name a subject. By default, a number that recurs in several
        treatments, or in both roles of a game, may be several people, and has a type in each.
        That is right, though less precise, even if it is one person.
    fixed, by, cluster
        See :class:`LikelihoodModel`. ``by={"share": "treatment"}`` lets only the shares differ.

    Attributes
    ----------
    shares_ : Series
        By type. If they differ by treatment, a DataFrame with a column for each.
    posterior_ : DataFrame
        A row for each subject, with their chance of being each type.

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> from gamelearn.choice import make_types, simulate_subjects
    >>> types = make_types(["level 1", "nash"])
    >>> people = [types["level 1"].with_values({"precision": 20})] * 30
    >>> people += [types["nash"].with_values({"precision": 20})] * 10
    >>> study = simulate_subjects(people, GameSampler(3, random_state=0).sample(40), random_state=0)
    >>> Mixture(types, shared=["precision"]).fit(study).shares_.round(2).to_dict()
    {'level 1': 0.75, 'nash': 0.25}
    """

    nesting_settings: ClassVar = ("types", "shared")

    types: Mapping[str, LikelihoodModel]
    _: KW_ONLY
    shared: Sequence[str] = ()
    subject: Sequence[str] | None = None
    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"

    def fit(self, X: Data, y: None = None) -> Self:
        """Fit to an experiment, or to repeated play, whose records name the subjects."""
        subjects = self._subjects(X)
        records = with_named_columns(self, X).records
        for column in columns_of(self.by):
            if not lie_within(subjects, number_groups([records[column]])):
                raise ValueError(
                    f"A subject keeps one type, so by cannot divide their choices by {column!r}. "
                    f"To give them a type in each {column}, add it to the columns in subject=."
                )
        if self.cluster not in (None, "auto") and not lie_within(
            subjects, X.units.number(records, str(self.cluster))
        ):
            raise ValueError(
                f"A subject's choices share a type, so they cannot be split by {self.cluster!r}. "
                "Cluster by subject, or by a wider unit."
            )
        if self.subject is None and (recurring := X.units.recurring):
            warnings.warn(
                f"The subjects' numbers recur in each {' and '.join(recurring)}, so each has a "
                "type in each. If they are the same people, pass "
                f"subject={X.units.columns(records, 'subject')}.",
                stacklevel=2,
            )
        self.estimate(X)
        self.posterior_ = self.posterior(X)
        return self

    @property
    def shares_(self) -> pd.Series | pd.DataFrame:
        """The types' shares."""
        check_is_fitted(self)
        names = pd.Index(list(self.types), name="type")
        parameters = self.parameters_.values() if varying_columns(self) else []
        treatments = [p.treatment for p in parameters if p.symbol == "share" and p.treatment]
        values = {**getattr(self, "fixed_", {}), **self.params_}
        shares = [_share(name) for name in names]
        if not treatments:
            return pd.Series([values[share.name] for share in shares], names, name="share")
        table = {
            label: [
                values.get(share.name, values.get(share._replace(treatment=(column, label)).name))
                for share in shares  # one that was fixed is the same in all
            ]
            for column, label in treatments
        }
        return pd.DataFrame(table, names)

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of all of each subject's choices, with a record for each."""
        by_type = {name: model.likelihood(data) for name, model in self._checked_types().items()}
        return self._mix(by_type, data)

    def fitted_types(self) -> dict[str, LikelihoodModel]:
        """Return each type with its estimates, ready to predict or simulate."""
        check_is_fitted(self)
        values = self.values()
        shared = {symbol: values[symbol] for symbol in self._shared()}
        types = {}
        for name, model in self.types.items():
            own = {p.symbol: values[p.pooled_name] for p in self._parameters_of(name, values)}
            types[name] = model.with_values(shared | own)
            for attribute in FROM_RECORDS & vars(self).keys():
                setattr(types[name], attribute, getattr(self, attribute))
        return types

    def posterior(self, data: Data) -> pd.DataFrame:
        """Return each subject's chance of being each type; they may be new subjects."""
        subjects = self._subjects(data)
        priors, fits = self._priors_and_fits(data)
        firsts = first_members(subjects)
        evidence = pd.DataFrame(np.nan_to_num(fits)).groupby(subjects).sum().to_numpy()
        names = pd.concat(map(data.column, self._subject_columns(data)), axis=1).take(firsts)
        # A subject's number is name enough, unless it recurs.
        if names.iloc[:, -1].is_unique:
            index = pd.Index(names.iloc[:, -1])
        else:
            index = pd.MultiIndex.from_frame(names)
        posterior = softmax(priors[firsts] + evidence, axis=1)
        return pd.DataFrame(posterior, index, pd.Index(list(self.types), name="type"))

    def log_likelihoods(self, data: Data, first: Array | None = None) -> Array:
        """Return each record's log-likelihood, given the same subject's records above it.

        The records whose indices are in ``first`` count as above all the others.
        """
        priors, fits = self._priors_and_fits(data)
        known = np.nan_to_num(fits)
        is_later = np.ones(len(known), dtype=bool)
        if first is not None:
            is_later[first] = False
        order = np.argsort(is_later, kind="stable")
        after = priors.copy()
        after[order] += pd.DataFrame(known[order]).groupby(self._subjects(data)[order]).cumsum()
        gains = np.logaddexp.reduce(after, axis=1) - np.logaddexp.reduce(after - known, axis=1)
        return np.where(np.isnan(fits[:, 0]), np.nan, gains)

    def score(self, X: Data, y: None = None) -> float:
        """Return the mean log-likelihood per choice, with each subject keeping one type."""
        return mean_log_likelihood(self, X)

    def evaluate(self, data: Experiment) -> pd.DataFrame:
        """Return each action of each view, with its ``observed`` and ``predicted`` share."""
        return data.by_action({"predicted": self.predict_proba(data)})

    def predict_proba(self, X: GamesLike | Data) -> Array:
        """Return the shares of the row player's actions among new subjects, for one-shot types."""
        check_is_fitted(self)
        if isinstance(X, RepeatedPlay):
            raise TypeError("A mixture of dynamics predicts through its fitted_types().")
        if isinstance(X, Experiment) and varying_columns(self):
            return blend_treatments(self, X)
        values = self.values()
        return sum(  # type: ignore[return-value]
            values[_share(name).name] * model.predict_proba(X)
            for name, model in self.fitted_types().items()
        )

    def _parameters_of(self, type_name: str, values: Values) -> list[Parameter]:
        """Return a type's own parameters: those of the fit, or else those that a user named."""
        parameters = getattr(self, "parameters_", None)
        if parameters is None:
            symbols = [name.removesuffix(f"[{type_name}]") for name in values]
            parameters = by_name(_share(type_name)._replace(symbol=symbol) for symbol in symbols)
        own = [p for p in parameters.values() if p.of_type == type_name and p.symbol != "share"]
        return [p for p in own if p.pooled_name in values]

    def _mix(self, by_type: Mapping[str, Likelihood], data: Data) -> Likelihood:
        subjects = self._subjects(data)
        parts = list(by_type.values())
        if len({part.n_choices for part in parts}) > 1:
            raise ValueError("Either all types or none must take the first period as given.")
        shares = {name: _share(name)._replace(start=1 / len(parts)) for name in by_type}
        versions = {name: self._versions(name, part) for name, part in by_type.items()}
        names = {name: {own: p.name for own, p in versions[name].items()} for name in by_type}
        of_types = [p for own in versions.values() for p in own.values()]
        parameters = by_name([*shares.values(), *of_types])
        if unknown := [name for name in self._shared() if name not in parameters]:
            raise ValueError(f"shared names {unknown[0]!r}, which no type estimates or has free.")
        share_sets = [Shares(tuple(share.name for share in shares.values()), exhaustive=True)]
        for name, part in by_type.items():
            for own in part.shares:
                share_sets.append(own._replace(names=tuple(names[name][n] for n in own.names)))
        totals = {name: _by_subject(part, subjects) for name, part in by_type.items()}

        def one_pass(candidates: Sequence[Values]) -> Array:
            joint = np.empty((len(parts), len(candidates), subjects.max() + 1))
            for place, (name, renamed) in enumerate(names.items()):
                of_type = [{own: values[renamed[own]] for own in renamed} for values in candidates]
                priors = np.log([max(values[shares[name].name], TINY) for values in candidates])
                joint[place] = np.array(list(totals[name].each(of_type))) + priors[:, None]
            return np.logaddexp.reduce(joint)

        def loosened() -> Likelihood:
            looser = {name: p.loosened() if p.loosened else p for name, p in by_type.items()}
            return self._mix(looser, data)

        records = self._subject_records(data, subjects)
        common = set.intersection(*(set(part.design.items()) for part in parts))
        return Likelihood(
            parameters,
            Batched(one_pass, min(total.size for total in totals.values())),
            records,
            terms=np.arange(len(records)),
            weights=np.ones(len(records)),
            n_choices=parts[0].n_choices,
            shares=list(dict.fromkeys(share_sets)),
            design={key: value for key, value in parts[0].design.items() if (key, value) in common},
            unit=next(filter(None, (part.unit for part in parts)), None),
            initial=next(filter(None, (part.initial for part in parts)), None),
            n_subjects=len(records),
            loosened=loosened if any(part.loosened for part in parts) else None,
        )

    def _versions(self, type_name: str, likelihood: Likelihood) -> dict[str, Parameter]:
        """Return our version of each parameter of a type. One that it holds is its own."""
        parameters = declared(likelihood.parameters, self.types[type_name].fixed)
        if "share" in parameters:
            raise ValueError(f"The type {type_name!r} must not call a parameter 'share'.")
        return {
            name: p if name in self._shared() and p.held is None else p._replace(of_type=type_name)
            for name, p in parameters.items()
        }

    def _subject_records(self, data: Data, subjects: Array) -> pd.DataFrame:
        """Return a record for each subject, with the columns that may name clusters or groups."""
        named = {*columns_of(self.by), self.cluster, "study", "treatment", *UNITS}
        kept = [
            column
            for column in data.records
            if column in named and lie_within(subjects, number_groups([data.records[column]]))
        ]
        return data.records[kept].take(first_members(subjects))

    def _priors_and_fits(self, data: Data) -> tuple[Array, Array]:
        """Return, by record and type, the log of the type's share and the log-likelihood."""
        check_is_fitted(self)
        priors = np.empty((len(data.records), len(self.types)))
        fits = np.empty_like(priors)
        for mixture, is_member in each_treatment(self, data):
            priors[is_member] = np.log(np.maximum(mixture.shares_.to_numpy(), TINY))
            for place, model in enumerate(mixture.fitted_types().values()):
                fits[is_member, place] = model.log_likelihoods(data)[is_member]
        return priors, fits

    def _checked_types(self) -> Mapping[str, LikelihoodModel]:
        if not isinstance(self.types, Mapping) or not self.types:
            raise ValueError("types must be a dict from each type's name to its model.")
        for name, model in self.types.items():
            if not isinstance(model, LikelihoodModel) or isinstance(model, Mixture):
                kind = type(model).__name__
                raise TypeError(f"The type {name!r} must be a parametric model; got {kind}.")
            if model.by is not None:
                raise ValueError(f"The type {name!r} has by=; pass that to the Mixture instead.")
        return self.types

    def _shared(self) -> list[str]:
        return as_names(self.shared)

    def _subject_columns(self, data: Data) -> list[str]:
        if self.subject is None:
            return [*data.units.recurring, *data.units.columns(data.records, "subject")]
        return as_names(self.subject)

    def _subjects(self, data: Data) -> Array:
        if not isinstance(data, Data) or "subject" not in data.records:
            raise ValueError(
                "A mixture needs to know who made each choice: pass an Experiment or RepeatedPlay "
                "whose records have a subject column."
            )
        return number_groups([data.column(name) for name in self._subject_columns(data)])


def _share(type_name: str) -> Parameter:
    return Parameter(0, 0, 1, payoff_power=0, share_of="share", symbol="share", of_type=type_name)


def _by_subject(likelihood: Likelihood, subjects: Array) -> Batched:
    """Return the function that gives the log-likelihood of all of each subject's choices."""
    members = csr_array((likelihood.weights.astype(float), (subjects, likelihood.terms)))

    def one_pass(candidates: Sequence[Values]) -> list[Array]:
        return [members @ terms for terms in likelihood.each(candidates)]

    return remembering(Batched(one_pass, likelihood.batched.size))
