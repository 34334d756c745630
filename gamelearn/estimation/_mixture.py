"""Finite mixtures, in which each subject keeps one type."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import cycle
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import as_names
from gamelearn._utils.stats import log_sum_exp, softmax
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
from gamelearn.estimation._batches import Batched, Values
from gamelearn.estimation._cells import Cells
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._mixed_sums import MixedType, mixed_sums
from gamelearn.estimation._model import (
    FROM_RECORDS,
    LikelihoodModel,
    each_treatment,
    mean_log_likelihood,
    median_values,
    varying_columns,
    with_named_columns,
)
from gamelearn.estimation._new_subjects import blend_records, depends_on_records, each_draw
from gamelearn.estimation._parameters import Parameter, Shares, by_name, declared
from gamelearn.estimation._purpose import is_only_for_scoring
from gamelearn.estimation._request import Covariates, Random, covariate_columns
from gamelearn.estimation._scoring import (
    Components,
    Draws,
    MakeComponents,
    given_earlier,
    settled,
)
from gamelearn.estimation._subjects import Subjects
from gamelearn.estimation._treatments import By, columns_of
from gamelearn.estimation._variation import spread_name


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
    random : sequence of str, or "auto", default="auto"
        By default a shared precision varies by subject, lest imprecise subjects be taken for
        another type. () gives all subjects of a type the same values.
    fixed, by, cluster, correlated, covariates, subject
        See :class:`LikelihoodModel`. ``by={"share": "treatment"}`` lets only the shares differ.
        ``covariates=["female"]`` is latent class regression, with the largest type as the base.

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
    random: Random = "auto"
    correlated: bool = False
    covariates: Covariates = None

    def fit(self, X: Data, y: None = None) -> Self:
        """Fit to an experiment, or to repeated play, whose records name the subjects."""
        subjects = Subjects(X, self.subject).numbers
        records = with_named_columns(self, X).records
        for column in columns_of(self.by):
            if not lie_within(subjects, number_groups([records[column]])):
                raise ValueError(
                    f"A subject keeps one type, so by cannot divide their choices by {column!r}. "
                    f"To give them a type in each {column}, add it to the columns in subject=."
                )
        for column in covariate_columns(self.covariates):
            if not lie_within(subjects, number_groups([X.column(column)])):
                raise ValueError(
                    f"A subject keeps one type, so the covariate {column!r} must be the same in "
                    "all their records."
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
        if not is_only_for_scoring():
            self.posterior_ = self.posterior(X)
        return self

    @property
    def shares_(self) -> pd.Series | pd.DataFrame:
        """The types' shares, at the means of any covariates."""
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
        types = {}
        for name, model in self.types.items():
            own = {p.symbol: values[p.pooled_name] for p in self._parameters_of(name, values)}
            common = [symbol for symbol in self._shared() if symbol not in own]
            common += [spread for spread in map(spread_name, common) if spread in values]
            types[name] = model.with_values({symbol: values[symbol] for symbol in common} | own)
            for attribute in FROM_RECORDS & vars(self).keys():
                setattr(types[name], attribute, getattr(self, attribute))
        return types

    def posterior(self, data: Data) -> pd.DataFrame:
        """Return each subject's chance of being each type; they may be new subjects."""
        subjects = Subjects(data, self.subject)
        components, _ = self._components(data)
        members = csr_array(
            (np.ones(len(data.records)), (subjects.numbers, range(len(data.records))))
        )

        def at_level(level: int) -> Array:
            joint = np.full((len(self.types), len(subjects)), -np.inf)
            for place, (log_priors, fits) in zip(cycle(range(len(joint))), components(level)):
                of_draws = log_priors[:, subjects.firsts] + fits @ members.T
                joint[place] = np.logaddexp(joint[place], log_sum_exp(of_draws, axis=0))
            return joint

        totals = partial(log_sum_exp, axis=0)
        posterior = softmax(settled(at_level, self.variation(), totals, len(data.records)).T)
        types = pd.Index(list(self.types), name="type")
        return pd.DataFrame(posterior, subjects.index(subjects.firsts), types)

    def log_likelihoods(self, data: Data, first: Array | None = None) -> Array:
        """Return each record's log-likelihood, given the same subject's earlier records.

        Those whose indices are in ``first`` count as earlier than all the others.
        """
        subjects = Subjects(data, self.subject).numbers
        components, is_given = self._components(data)
        fits = given_earlier(components, self.variation(), data, subjects, first=first)
        return np.where(is_given, np.nan, fits)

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
        if isinstance(X, Experiment) and depends_on_records(self):
            return blend_records(self, X)
        return sum(  # type: ignore[return-value]
            weight * values[_share(name).name] * model.predict_proba(X)
            for weight, values in each_draw(self)
            for name, model in self._with(values).fitted_types().items()
        )

    def _declared_for(self, names: Collection[str]) -> dict[str, Parameter]:
        versions: list[Parameter] = []
        for name, model in self.fitted_types().items():
            versions += self._versions(name, model.variation().parameters).values()
        return by_name(versions)

    def _parameters_of(self, type_name: str, values: Values) -> list[Parameter]:
        """Return a type's own parameters: those of the fit, or else those that a user named."""
        parameters = getattr(self, "parameters_", None)
        if parameters is None:
            symbols = [name.removesuffix(f"[{type_name}]") for name in values]
            parameters = by_name(_share(type_name)._replace(symbol=symbol) for symbol in symbols)
        own = [p for p in parameters.values() if p.of_type == type_name and p.symbol != "share"]
        effects = self.variation().effects.values() if getattr(self, "covariates_", ()) else ()
        left_out = {effect.name for effect in effects}
        return [p for p in own if p.pooled_name in values and p.pooled_name not in left_out]

    def _mix(self, by_type: Mapping[str, Likelihood], data: Data) -> Likelihood:
        subjects = Subjects(data, self.subject).numbers
        parts = list(by_type.values())
        if len({part.n_choices for part in parts}) > 1:
            raise ValueError("Either all types or none must take the first period as given.")
        shares = {name: _share(name)._replace(start=1 / len(parts)) for name in by_type}
        versions = {
            name: self._versions(name, declared(part.parameters, self.types[name].fixed))
            for name, part in by_type.items()
        }
        names = {name: {own: p.name for own, p in versions[name].items()} for name in by_type}
        of_types = [p for own in versions.values() for p in own.values()]
        parameters = by_name([*shares.values(), *of_types])
        if unknown := [name for name in self._shared() if name not in parameters]:
            raise ValueError(f"shared names {unknown[0]!r}, which no type estimates or has free.")
        share_sets = [Shares(tuple(share.name for share in shares.values()), exhaustive=True)]
        for name, part in by_type.items():
            for own in part.shares:
                share_sets.append(own._replace(names=tuple(names[name][n] for n in own.names)))
        types = [MixedType(part, shares[name].name, names[name]) for name, part in by_type.items()]
        sums_for = partial(mixed_sums, types, subjects)
        everyone = np.arange(subjects.max() + 1)
        alike = sums_for(Cells(everyone, np.ones(len(everyone)), np.zeros_like(everyone), {}, None))

        def loosened() -> Likelihood:
            looser = {name: p.loosened() if p.loosened else p for name, p in by_type.items()}
            return self._mix(looser, data)

        records = self._subject_records(data, subjects)
        common = set.intersection(*(set(part.design.items()) for part in parts))
        return Likelihood(
            parameters,
            Batched(lambda sets: alike.each(sets)[:, 0], min(part.batched.size for part in parts)),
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
            own_sums=sums_for,
        )

    def _versions(
        self, type_name: str, parameters: Mapping[str, Parameter]
    ) -> dict[str, Parameter]:
        """Return our version of each parameter of a type. One that it holds is its own."""
        if "share" in parameters:
            raise ValueError(f"The type {type_name!r} must not call a parameter 'share'.")
        versions = {}
        for name, p in parameters.items():
            of_type = None if name in self._shared() and p.held is None else type_name
            share_of = p.share_of and f"{p.share_of}[{of_type or 'shared'}]"
            versions[name] = p._replace(of_type=of_type, share_of=share_of)
        return versions

    def _subject_records(self, data: Data, subjects: Array) -> pd.DataFrame:
        """Return a record for each subject, with the columns that may name clusters or groups."""
        named = {*columns_of(self.by), self.cluster, "study", "treatment", *UNITS}
        kept = [
            column
            for column in data.records
            if column in named and lie_within(subjects, number_groups([data.records[column]]))
        ]
        return data.records[kept].take(first_members(subjects))

    def _components(self, data: Data) -> tuple[MakeComponents, Array]:
        """Return each type in turn under each chunk of draws, and mark the records not scored."""
        check_is_fitted(self)
        treatments = []
        for mixture, is_member in each_treatment(self, data):
            types = mixture.fitted_types()
            values = {
                self._name_of(symbol, name): value
                for name, model in types.items()
                for symbol, value in median_values(model).items()
            }
            treatments.append((mixture.values() | values, is_member))
        draws = Draws(self.variation(), treatments, data)
        likelihoods = {name: model.scoring_likelihood(data) for name, model in types.items()}

        def at_level(level: int) -> Iterator[Components]:
            fits = {}
            for name, likelihood in likelihoods.items():
                names = {
                    symbol: self._name_of(symbol, name) for symbol in median_values(types[name])
                }
                fits[name] = draws.fits(likelihood, level, names=names)
            for chunk in draws.chunks(level, len(data.records)):
                for name, under in fits.items():
                    log_share = draws.log_share(_share(name).name, chunk)
                    yield Components(chunk.log_weights + log_share, under(chunk))

        weights = next(iter(likelihoods.values())).weights
        return at_level, (weights == 0) & (data.weights > 0)

    def _name_of(self, symbol: str, type_name: str) -> str:
        """Return our name for a parameter of a type."""
        own = _share(type_name)._replace(symbol=symbol).name
        is_own = own in getattr(self, "parameters_", self.params_)
        return symbol if symbol in self._shared() and not is_own else own

    def _checked_types(self) -> Mapping[str, LikelihoodModel]:
        if not isinstance(self.types, Mapping) or not self.types:
            raise ValueError("types must be a dict from each type's name to its model.")
        for name, model in self.types.items():
            if not isinstance(model, LikelihoodModel) or isinstance(model, Mixture):
                kind = type(model).__name__
                raise TypeError(f"The type {name!r} must be a parametric model; got {kind}.")
            random = () if model.random == "auto" else model.random
            settings = {"by": model.by, "random": random, "covariates": model.covariates}
            for keyword, value in settings.items():
                if value:
                    raise ValueError(
                        f"The type {name!r} has {keyword}=; pass that to the Mixture instead."
                    )
        return self.types

    def _shared(self) -> list[str]:
        return as_names(self.shared)


def ties_choices(model: object) -> bool:
    """Say whether, under a fitted model, a subject's choices tell of their other ones."""
    if isinstance(model, Mixture):
        return True
    return isinstance(model, LikelihoodModel) and bool(model.variation().random)


def _share(type_name: str) -> Parameter:
    return Parameter(0, 0, 1, payoff_power=0, share_of="share", symbol="share", of_type=type_name)
