"""Finite mixtures, in which each subject keeps one type."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.datasets import Data, Experiment, RepeatedPlay, first_members, number_groups
from gamelearn.estimation._likelihood import (
    Likelihood,
    LogProba,
    Parameter,
    Shares,
    Values,
    remembering,
)
from gamelearn.estimation._model import LikelihoodModel
from gamelearn.estimation._treatments import By, columns_of
from gamelearn.estimation._units import lie_within, naming_columns, number_units, subjects_change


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
    fixed, by, cluster
        See :class:`LikelihoodModel`. ``by={"share": "treatment"}`` lets only the shares differ.
        A subject who is in several treatments of ``by`` has a type in each.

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

    def __init__(
        self,
        types: Mapping[str, LikelihoodModel],
        *,
        shared: Sequence[str] = (),
        fixed: Sequence[str] | Values = (),
        by: By = None,
        cluster: str | None = "auto",
    ) -> None:
        self.types = types
        self.shared = shared
        self.fixed = fixed
        self.by = by
        self.cluster = cluster

    def fit(self, X: Data, y: None = None) -> Self:
        """Fit to an experiment, or to repeated play, whose records name the subjects."""
        subjects = self._subjects(X)
        if self.cluster not in (None, "auto") and not lie_within(
            subjects, number_units(self.with_named_columns(X).records, str(self.cluster))
        ):
            raise ValueError(
                f"A subject's choices share a type, so they cannot be split by {self.cluster!r}. "
                "Cluster by subject, or by a wider unit."
            )
        if "treatment" not in columns_of(self.by) and subjects_change(X.records, "treatment"):
            warnings.warn(
                "A subject who is in several treatments keeps one type in all. If the numbers "
                "start afresh in each treatment, give each treatment its own sessions.",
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
        shares = {}
        for name in self.types:
            plain = _share(name)
            own = {key: value for key, value in values.items() if key.startswith(plain)}
            shares[name] = own.get(plain, {key[len(plain) + 1 : -1]: own[key] for key in own})
        if any(isinstance(share, dict) for share in shares.values()):
            return pd.DataFrame(shares).T.rename_axis("type")
        return pd.Series(shares, name="share").rename_axis("type")

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of all of each subject's choices, with a record for each."""
        subjects = self._subjects(data)
        parameters = {_share(name): Parameter(1 / len(self.types), 0, 1) for name in self.types}
        shares = [Shares(tuple(parameters), exhaustive=True)]
        parts = {}
        for name, model in self._checked_types().items():
            part = model.likelihood(data)
            parts[name] = part = part.holding(model.held_values(part.parameters))
            for plain, parameter in part.parameters.items():
                parameters.setdefault(self._name(plain, name), parameter)
            for own in part.shares:
                shares.append(own._replace(names=tuple(self._name(n, name) for n in own.names)))
        if unknown := [name for name in self._shared() if name not in parameters]:
            raise ValueError(f"shared names {unknown[0]!r}, which no type estimates.")
        if len({part.n_choices for part in parts.values()}) > 1:
            raise ValueError("Either all types or none must take the first period as given.")
        totals = {name: _by_subject(part, subjects) for name, part in parts.items()}

        def log_proba(values: Values) -> Array:
            joint = np.empty((len(parts), subjects.max() + 1))
            for place, (name, part) in enumerate(parts.items()):
                own = {plain: values[self._name(plain, name)] for plain in part.parameters}
                joint[place] = totals[name](own) + np.log(max(values[_share(name)], TINY))
            return np.logaddexp.reduce(joint)

        firsts = first_members(subjects)
        named = [*columns_of(self.by), self.cluster, "study", "treatment", "session", "group"]
        named += ["pair", "run", "subject"]
        kept = [
            column
            for column in data.records
            if column in named and lie_within(subjects, number_groups([data.records[column]]))
        ]
        return Likelihood(
            parameters,
            log_proba,
            data.records[kept].take(firsts),
            terms=np.arange(len(firsts)),
            weights=np.ones(len(firsts)),
            n_choices=part.n_choices,
            shares=list(dict.fromkeys(shares)),
        )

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
        values, models = self.values(), {}
        for name, model in self.types.items():
            own = {plain: values[plain] for plain in self._shared() if plain in values}
            suffix = f"[{name}]"
            for key, value in values.items():
                if key.endswith(suffix) and key != _share(name):
                    own[key.removesuffix(suffix)] = value
            models[name] = model.with_values(own)
        return models

    def posterior(self, data: Data) -> pd.DataFrame:
        """Return each subject's chance of being each type; they may be new subjects."""
        subjects = self._subjects(data)
        priors, fits = self._priors_and_fits(data)
        firsts = first_members(subjects)
        evidence = pd.DataFrame(np.nan_to_num(fits)).groupby(subjects).sum().to_numpy()
        names = self.with_named_columns(data).records[self._subject_columns(data)].take(firsts)
        # A subject's number is name enough, unless it recurs.
        if names["subject"].is_unique:
            index = pd.Index(names["subject"])
        else:
            index = pd.MultiIndex.from_frame(names)
        posterior = softmax(priors[firsts] + evidence, axis=1)
        return pd.DataFrame(posterior, index, pd.Index(list(self.types), name="type"))

    def log_likelihoods(self, data: Data) -> Array:
        """Return each record's log-likelihood, given the same subject's records above it."""
        priors, fits = self._priors_and_fits(data)
        known = np.nan_to_num(fits)
        after = priors + pd.DataFrame(known).groupby(self._subjects(data)).cumsum().to_numpy()
        gains = np.logaddexp.reduce(after, axis=1) - np.logaddexp.reduce(after - known, axis=1)
        return np.where(np.isnan(fits[:, 0]), np.nan, gains)

    def score(self, X: Data, y: None = None) -> float:
        """Return the mean log-likelihood per choice, with each subject keeping one type."""
        return self.mean_log_likelihood(X)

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

    def _name(self, parameter: str, type_name: str) -> str:
        return parameter if parameter in self._shared() else f"{parameter}[{type_name}]"

    def _subject_columns(self, data: Data) -> list[str]:
        return list(dict.fromkeys([*columns_of(self.by), *naming_columns(data.records, "subject")]))

    def _subjects(self, data: Data) -> Array:
        if not isinstance(data, Data) or "subject" not in data.records:
            raise ValueError(
                "A mixture needs to know who made each choice: pass an Experiment or RepeatedPlay "
                "whose records have a subject column."
            )
        return number_groups([data.column(name) for name in self._subject_columns(data)])


def _share(type_name: str) -> str:
    return f"share[{type_name}]"


def _by_subject(likelihood: Likelihood, subjects: Array) -> LogProba:
    """Return the function that gives the log-likelihood of all of each subject's choices."""
    members = csr_array((likelihood.weights.astype(float), (subjects, likelihood.terms)))
    return remembering(lambda values: members @ likelihood.log_proba(values)[: members.shape[1]])
