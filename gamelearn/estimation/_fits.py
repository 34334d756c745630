"""Fitting, testing, ranking and tabulating any models on any data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import BaseEstimator, clone

from gamelearn._utils.progress import gather_with_progress, only_if_slow
from gamelearn._utils.tables import format_pvalue
from gamelearn._utils.typing import Seed
from gamelearn._utils.warning import each_warning_once
from gamelearn.datasets import Data
from gamelearn.estimation._batches import Values
from gamelearn.estimation._derived import covariate_effects
from gamelearn.estimation._estimates import find_estimates
from gamelearn.estimation._folds import held_out_units
from gamelearn.estimation._hypotheses import (
    HypothesisTest,
    are_nested,
    equality_test,
    likelihood_ratio_test,
    restrictions_of,
)
from gamelearn.estimation._model import LikelihoodModel, with_named_columns
from gamelearn.estimation._ranking import cross_validate
from gamelearn.estimation._request import Covariates, Random, hand_out
from gamelearn.estimation._table import ResultsTable, results_table
from gamelearn.estimation._vuong import vuong_test

_MOST_FOLDS = 5
_RATIO = "likelihood ratio"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Fits:
    """Several models, fitted to one study. All figures but the ranking are in-sample.

    Attributes
    ----------
    data : Experiment or RepeatedPlay
    models : dict of fitted models
    tests : DataFrame
        A row for each ``model``, ``hypothesis`` and ``test``, with the fields of a
        :class:`~gamelearn.estimation.HypothesisTest`, or a ``note`` on why it cannot be made.
    ranking : DataFrame or None
        As from :func:`~gamelearn.estimation.cross_validate`, with one set of parameters for all
        treatments. None if nothing is held out, or if there is only one unit to hold out.
    hold_out : str or None
        The unit that the ranking holds out.
    """

    data: Data
    models: dict[str, LikelihoodModel]
    tests: pd.DataFrame
    ranking: pd.DataFrame | None
    hold_out: str | None

    def table(self, digits: int = 3) -> ResultsTable:
        """Return the models side by side, with the subjects and the tests of restrictions."""
        table = results_table(self.models, digits=digits)
        rows: dict[str, dict[str, str]] = {}
        if "subject" in self.data.records:
            n_subjects = self.data.units.number(self.data.records, "subject").max() + 1
            rows["Subjects"] = dict.fromkeys(self.models, f"{n_subjects:,}")
        notes = table.notes
        pvalues = self.tests.set_index(["model", "hypothesis"])["pvalue"].dropna().to_dict()
        for larger, special, hypothesis in _special_cases(self.models):
            if (larger, hypothesis) in pvalues:
                row = rows.setdefault(f"p against {larger}", {})
                row[special] = format_pvalue(pvalues[larger, hypothesis])
                notes = *table.notes, "p is from a likelihood-ratio test that allows for clusters."
        for (name, hypothesis), pvalue in pvalues.items():
            if hypothesis.endswith(f"equal in each {' and '.join(self.models[name].by_)}"):
                rows.setdefault(f"p: {hypothesis}", {})[name] = format_pvalue(pvalue)
                notes = *table.notes, "p is from tests that allow for clusters."
        more = pd.DataFrame(list(rows.values()), index=list(rows), columns=table.frame.columns)
        return replace(table, frame=pd.concat([table.frame, more.fillna("")]), notes=notes)

    def estimates(self) -> pd.DataFrame:
        """Return each ``parameter`` of each ``model``, with its 95% interval."""
        tables = {name: model.conf_int() for name, model in self.models.items()}
        return pd.concat(tables, names=["model"]).reset_index()

    def subject_params(self) -> pd.DataFrame:
        """Return the ``subject_params_`` of each ``model`` that has them, one below the other."""
        tables = [
            model.subject_params_.reset_index().assign(model=name)
            for name, model in self.models.items()
            if hasattr(model, "subject_params_")
        ]
        return _stacked(tables)

    def effects(self) -> pd.DataFrame:
        """Return the :func:`covariate_effects` of each ``model`` that has covariates."""
        shifted = {name: model for name, model in self.models.items() if model.covariates_}
        return _stacked([covariate_effects(m).assign(model=name) for name, m in shifted.items()])

    def __repr__(self) -> str:
        return self.table().to_string()


@each_warning_once()
def fit_models(
    models: Mapping[str, BaseEstimator],
    data: Data,
    *,
    by: str | None = None,
    cluster: str | None = "auto",
    random: Random | None = None,
    correlated: bool = False,
    covariates: Covariates = None,
    restrictions: Sequence[Values] = (),
    hold_out: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Fits:
    """Estimate any models on one study, test them, and rank them on held-out choices.

    It tests each declared special case against its larger model. Where parameters differ by
    treatment, it tests that all are equal, and then each. Last comes Vuong's test of the best
    model, by the ranking or else by AIC, against the next best that is not nested with it.

    Parameters
    ----------
    models : mapping of str to model
        Copies are fitted. One that has no parameters to read, such as a network, is only ranked.
    data : Experiment or RepeatedPlay
    by, cluster
        See :class:`LikelihoodModel`. By default each model keeps its own.
    random, correlated, covariates
        Likewise. Each model takes the parameters among them that it has.
    restrictions : sequence of mappings, default=()
        Values to test, as in ``[{"tau": 1.5}]``, in each model that estimates those parameters.
    hold_out : str, optional
        The unit to hold out for a ranking, in up to five folds. None or "none" makes no ranking.
    random_state, n_jobs, progress
        See :func:`cross_validate`.

    Returns
    -------
    Fits

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy, LevelK
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> models = {"hierarchy": CognitiveHierarchy(), "level 1": LevelK(1)}
    >>> fits = fit_models(models, load_haruvy_stahl(), restrictions=[{"tau": 1.5}], hold_out="game")
    >>> fits.tests["hypothesis"].tolist(), len(fits.ranking)
    (['tau = 1.5', 'as near the truth as level 1'], 2)
    """
    settings: dict[str, str | None] = {} if by is None else {"by": by}
    if cluster != "auto":
        settings["cluster"] = cluster
    parametric = {
        name: clone(model).set_params(**settings)
        for name, model in models.items()
        if isinstance(model, LikelihoodModel) and not getattr(model, "is_benchmark", False)
    }
    if not parametric:
        raise ValueError("models must hold at least one parametric model, dynamic or mixture.")
    if random is not None or correlated or covariates:
        hand_out(list(parametric.values()), data, random, correlated, covariates)
    show = only_if_slow(progress)
    fits = (_fit(model, data) for model in parametric.values())
    found = gather_with_progress(fits, "Estimating", len(parametric), show=show, unit="model")
    fitted = dict(zip(parametric, found))
    estimated = [{m.parameters_[name].pooled_name for name in m.params_} for m in fitted.values()]
    for values in restrictions:
        if not any(set(values) <= names for names in estimated):
            raise ValueError(f"restrictions names {list(values)}, which no model estimates.")
    ranking = None
    hold_out = None if hold_out == "none" else hold_out
    n_units = 0 if hold_out is None else len(set(held_out_units(data, hold_out).tolist()))
    if hold_out is not None and n_units > 1:
        pooled = {name: clone(model).set_params(by=None) for name, model in fitted.items()}
        ranking = cross_validate(
            {**models, **pooled},
            data,
            hold_out=hold_out,
            cv=min(n_units, _MOST_FOLDS),
            random_state=random_state,
            n_jobs=n_jobs,
            progress=progress,
        )
    tests = _answers([*_questions(fitted, data, restrictions), *_best_two(fitted, ranking)], show)
    return Fits(data=data, models=fitted, tests=tests, ranking=ranking, hold_out=hold_out)


class _Question(NamedTuple):
    """A test that has yet to be made."""

    model: str
    hypothesis: str
    test: str
    answer: Callable[[], HypothesisTest]
    subject: str | Values | None = None  # the one parameter, or the values, that it is about


def _questions(
    models: Mapping[str, LikelihoodModel], data: Data, restrictions: Sequence[Values]
) -> Iterator[_Question]:
    for larger, special, hypothesis in _special_cases(models):
        test = partial(likelihood_ratio_test, models[special], models[larger])
        yield _Question(larger, hypothesis, _RATIO, test)
    for name, model in models.items():
        estimated = [model.parameters_[parameter] for parameter in model.params_]
        column_of = {p.pooled_name: p.treatment[0] for p in estimated if p.treatment}
        if column_of:
            hypothesis = f"all parameters equal in each {' and '.join(model.by_)}"
            yield _Question(name, hypothesis, _RATIO, partial(_against, model, data, by=None))
        for parameter, column in column_of.items():
            hypothesis = f"{parameter} equal in each {column}"
            if any(p.share_of and p.pooled_name == parameter for p in estimated):
                # One share cannot be pooled while the others differ.
                test = partial(equality_test, model, parameter)
                yield _Question(name, hypothesis, "Wald", test, parameter)
            else:
                others = {other: by for other, by in column_of.items() if other != parameter}
                test = partial(_against, model, data, by=others)
                yield _Question(name, hypothesis, _RATIO, test, parameter)
        for values in restrictions:
            if set(values) <= {p.pooled_name for p in estimated}:
                test = partial(_against, model, data, fixed=values)
                yield _Question(name, _equations(values), _RATIO, test, values)


def prepare_test(
    model: LikelihoodModel, data: Data, hypothesis: str | Values
) -> Callable[[], HypothesisTest]:
    """Fit a copy of a model, and return the one test of :func:`fit_models` that is asked for.

    That is of some values, or of a parameter's being equal in all treatments.
    """
    fitted = _fit(clone(model), data)
    restrictions = [] if isinstance(hypothesis, str) else [hypothesis]
    for question in _questions({"model": fitted}, data, restrictions):
        if question.subject == hypothesis:
            return question.answer
    names = dict.fromkeys(fitted.parameters_[name].pooled_name for name in fitted.params_)
    raise ValueError(f"{type(model).__name__} estimates {list(names)}; got {hypothesis!r}.")


def _best_two(
    models: Mapping[str, LikelihoodModel], ranking: pd.DataFrame | None
) -> list[_Question]:
    in_order = sorted(models, key=lambda name: models[name].aic_)
    if ranking is not None:
        in_order = [name for name in ranking["model"] if name in models]
    best, *others = in_order
    for rival in others:
        if not are_nested(models[best], models[rival]):
            test = partial(vuong_test, models[best], models[rival])
            return [_Question(best, f"as near the truth as {rival}", "Vuong", test)]
    return []


def _answers(questions: Sequence[_Question], show: bool | None) -> pd.DataFrame:
    rows = gather_with_progress(map(_answer, questions), "Testing", len(questions), show=show)
    columns = ["model", "hypothesis", "test", *HypothesisTest._fields, "note"]
    return pd.DataFrame(rows, columns=columns).astype({"df": "Int64"})


def _answer(question: _Question) -> dict[str, Any]:
    row = {"model": question.model, "hypothesis": question.hypothesis, "test": question.test}
    try:
        return row | question.answer()._asdict() | {"note": ""}
    except ValueError as error:
        return row | {"note": str(error)}


def _against(model: LikelihoodModel, data: Data, **narrower: Any) -> HypothesisTest:
    """Test a fitted model against itself with narrower settings."""
    smaller = clone(model).set_params(**narrower)
    data = with_named_columns(model, data)
    estimates = find_estimates(
        model.likelihood(data),  # so that both have one first period
        data,
        model.variation(),
        fixed={**model.fixed_, **narrower.get("fixed", {})},
        by=smaller.by,
        cluster=model.cluster_,
        subject=model.subject,
        larger=model.estimates_,
    )
    vars(smaller).update(estimates.attributes())
    return likelihood_ratio_test(smaller, model)


def _fit(model: LikelihoodModel, data: Data) -> LikelihoodModel:
    return model.fit(data) if hasattr(model, "fit") else model.estimate(data)


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["model"])
    return table[list(dict.fromkeys(["model", *table]))]


def _special_cases(models: Mapping[str, LikelihoodModel]) -> Iterator[tuple[str, str, str]]:
    """Yield the names of a model and of one that it holds, and the hypothesis of the smaller."""
    for special, model in models.items():
        for name, larger in models.items():
            restrictions = restrictions_of(model, larger)
            binding = {key: to for key, to in restrictions.items() if key not in larger.fixed_}
            if binding and getattr(model, "habits", False) == getattr(larger, "habits", False):
                yield name, special, f"{special} ({_equations(binding)})"


def _equations(values: Mapping[str, float | str]) -> str:
    """Write restrictions as in "delta = rho = 0, n0 = 1"."""
    sides: dict[str, list[str]] = {}
    for name, value in values.items():
        sides.setdefault(value if isinstance(value, str) else f"{value:g}", []).append(name)
    return ", ".join(" = ".join([*names, value]) for value, names in sides.items())
