"""Finite mixtures, in which each subject keeps one type."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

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
from gamelearn.estimation._likelihood import Likelihood, Parameter, Shares
from gamelearn.estimation._model import LikelihoodModel
from gamelearn.estimation._treatments import By, columns_of

Item = TypeVar("Item")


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
        A line for each subject, with their chance of being each type.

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

    def __init__(
        self,
        types: Mapping[str, LikelihoodModel],
        *,
        shared: Sequence[str] = (),
        subject: Sequence[str] | None = None,
        fixed: Sequence[str] | Values = (),
        by: By = None,
        cluster: str | None = "auto",
    ) -> None:
        self.types = types
        self.shared = shared
        self.subject = subject
        self.fixed = fixed
        self.by = by
        self.cluster = cluster

    def fit(self, X: Data, y: None = None) -> Self:
        """Fit to an experiment, or to repeated play, whose records name the subjects."""
        subjects = self._subjects(X)
        records = self.with_named_columns(X).records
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
        values = {**getattr(self, "fixed_", {}), **self.params_}
        names = pd.Index(list(self.types), name="type")
        if all(_share(name) in values for name in names):
            return pd.Series([values[_share(name)] for name in names], names, name="share")
        lines = [_by_treatment(values, _share(name)) for name in names]
        table = pd.DataFrame(lines, names)
        for name in names:
            if _share(name) in values:  # it was fixed
                table.loc[name] = values[_share(name)]
        return table

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of all of each subject's choices, with a record for each."""
        subjects = self._subjects(data)
        by_type = {name: model.likelihood(data) for name, model in self._checked_types().items()}
        our_names = {name: self._our_names(name, by_type[name].parameters) for name in by_type}
        parameters, shares = self._all_parameters(by_type, our_names)
        first, *others = by_type.values()
        if any(other.n_choices != first.n_choices for other in others):
            raise ValueError("Either all types or none must take the first period as given.")
        totals = {name: _by_subject(by_type[name], subjects) for name in by_type}

        def one_pass(candidates: Sequence[Values]) -> Array:
            joint = np.empty((len(by_type), len(candidates), subjects.max() + 1))
            for place, (name, renamed) in enumerate(our_names.items()):
                of_type = [
                    {plain: values[ours] for plain, ours in renamed.items()}
                    for values in candidates
                ]
                priors = np.log([max(values[_share(name)], TINY) for values in candidates])
                joint[place] = np.array(list(totals[name].each(of_type))) + priors[:, None]
            return np.logaddexp.reduce(joint)

        records = self._subject_records(data, subjects)
        return Likelihood(
            parameters,
            Batched(one_pass, min(total.size for total in totals.values())),
            records,
            terms=np.arange(len(records)),
            weights=np.ones(len(records)),
            n_choices=first.n_choices,
            shares=shares,
            design=first.design if all(other.design == first.design for other in others) else {},
        )

    def held_values(self, parameters: Mapping[str, Parameter]) -> dict[str, float]:
        """Return the fixed values, the types' own included."""
        held: dict[str, float] = {}
        for name, model in self.types.items():
            of_type = model.held_values(_of_type(parameters, name))
            held |= {f"{plain}[{name}]": value for plain, value in of_type.items()}
        return held | super().held_values(parameters)

    def unlike_settings(self, larger: LikelihoodModel) -> list[str]:
        """Name the settings, and the types, that keep this from being a special case."""
        theirs = getattr(larger, "types", {})
        unlike = [
            name for name, model in self.types.items() if repr(model) != repr(theirs.get(name))
        ]
        return super().unlike_settings(larger) + [f"the type {name!r}" for name in unlike]

    def loosened(self) -> Self | None:
        """Return the mixture of the loosened types, if any has a cut-off."""
        looser = {name: model.loosened() for name, model in self.types.items()}
        if all(model is None for model in looser.values()):
            return None
        mixture = copy.copy(self)
        mixture.types = {name: looser[name] or model for name, model in self.types.items()}
        return mixture

    def fitted_types(self) -> dict[str, LikelihoodModel]:
        """Return each type with its estimates, ready to predict or simulate."""
        check_is_fitted(self)
        values = self.values()
        shared = {name: values[name] for name in self._shared()}
        types = {}
        for name, model in self.types.items():
            types[name] = model.with_values(shared | _of_type(values, name))
            if design := getattr(self, "design_", {}):
                types[name].design_ = design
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
        return self.mean_log_likelihood(X)

    def evaluate(self, data: Experiment) -> pd.DataFrame:
        """Return each action of each view, with its ``observed`` and ``predicted`` share."""
        return data.by_action({"predicted": self.predict_proba(data)})

    def predict_proba(self, X: GamesLike | Data) -> Array:
        """Return the shares of the row player's actions among new subjects, for one-shot types."""
        check_is_fitted(self)
        if isinstance(X, RepeatedPlay):
            raise TypeError("A mixture of dynamics predicts through its fitted_types().")
        if isinstance(X, Experiment) and self.varying_columns():
            return self.blend_treatments(X)
        values = self.values()
        return sum(  # type: ignore[return-value]
            values[_share(name)] * model.predict_proba(X)
            for name, model in self.fitted_types().items()
        )

    def _our_names(self, type_name: str, parameters: Mapping[str, Parameter]) -> dict[str, str]:
        """Return the mixture's name for each parameter of a type. One that it holds is its own."""
        shared = set(self._shared()) - set(self.types[type_name].held_values(parameters))
        return {name: name if name in shared else f"{name}[{type_name}]" for name in parameters}

    def _all_parameters(
        self, by_type: Mapping[str, Likelihood], our_names: Mapping[str, Mapping[str, str]]
    ) -> tuple[dict[str, Parameter], list[Shares]]:
        """Return the types' shares and their parameters, and the sets of shares among those."""
        parameters = {_share(name): Parameter(1 / len(by_type), 0, 1) for name in by_type}
        share_sets = [Shares(tuple(parameters), exhaustive=True)]
        for name, likelihood in by_type.items():
            renamed = our_names[name]
            for plain, parameter in likelihood.parameters.items():
                parameters.setdefault(renamed[plain], parameter)
            for shares in likelihood.shares:
                share_sets.append(shares._replace(names=tuple(renamed[n] for n in shares.names)))
        if unknown := [name for name in self._shared() if name not in parameters]:
            raise ValueError(f"shared names {unknown[0]!r}, which no type estimates.")
        return parameters, list(dict.fromkeys(share_sets))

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
        for mixture, is_member in self.each_treatment(data):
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
        return [self.shared] if isinstance(self.shared, str) else list(self.shared)

    def _subject_columns(self, data: Data) -> list[str]:
        if self.subject is None:
            return [*data.units.recurring, *data.units.columns(data.records, "subject")]
        return [self.subject] if isinstance(self.subject, str) else list(self.subject)

    def _subjects(self, data: Data) -> Array:
        if not isinstance(data, Data) or "subject" not in data.records:
            raise ValueError(
                "A mixture needs to know who made each choice: pass an Experiment or RepeatedPlay "
                "whose records have a subject column."
            )
        return number_groups([data.column(name) for name in self._subject_columns(data)])


def _share(type_name: str) -> str:
    return f"share[{type_name}]"


def _of_type(named: Mapping[str, Item], type_name: str) -> dict[str, Item]:
    """Return a type's own parameters, or their values, under their plain names."""
    suffix = f"[{type_name}]"
    return {
        name.removesuffix(suffix): item
        for name, item in named.items()
        if name.endswith(suffix) and name != _share(type_name)
    }


def _by_treatment(values: Values, parameter: str) -> dict[str, float]:
    """Return a parameter's values by the labels of their treatments."""
    prefix = f"{parameter}["
    return {
        name[len(prefix) : -1]: value for name, value in values.items() if name.startswith(prefix)
    }


def _by_subject(likelihood: Likelihood, subjects: Array) -> Batched:
    """Return the function that gives the log-likelihood of all of each subject's choices."""
    members = csr_array((likelihood.weights.astype(float), (subjects, likelihood.terms)))

    def one_pass(candidates: Sequence[Values]) -> list[Array]:
        return [members @ terms for terms in likelihood.each(candidates)]

    return remembering(Batched(one_pass, likelihood.batched.size))
