"""Several models that were fitted to one study, and the tests between them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pandas as pd
from sklearn.base import clone

from gamelearn.datasets import Data
from gamelearn.estimation._hypotheses import HypothesisTest, equality_test, likelihood_ratio_test
from gamelearn.estimation._model import LikelihoodModel
from gamelearn.estimation._table import ResultsTable, results_table


class Question(NamedTuple):
    """A test that has yet to be made."""

    model: str
    hypothesis: str
    test: str
    answer: Callable[[], HypothesisTest]


@dataclass(frozen=True, eq=False, kw_only=True)
class Fits:
    """The base of :class:`~gamelearn.choice.StudyFit` and :class:`~gamelearn.dynamics.PlayFit`."""

    models: dict[str, LikelihoodModel]
    tests: pd.DataFrame

    def table(self, digits: int = 3) -> ResultsTable:
        """Return the models side by side."""
        return results_table(self.models, digits=digits)

    def estimates(self) -> pd.DataFrame:
        """Return each ``parameter`` of each ``model``, with its 95% interval."""
        tables = {name: model.conf_int() for name, model in self.models.items()}
        return pd.concat(tables, names=["model"]).reset_index()


def answer_questions(questions: Iterable[Question]) -> pd.DataFrame:
    """Return a line for each test, with its result or a ``note`` on why it cannot be made."""
    lines = []
    for model, hypothesis, test, answer in questions:
        line = {"model": model, "hypothesis": hypothesis, "test": test, "note": ""}
        try:
            lines.append(line | answer()._asdict())
        except ValueError as error:
            lines.append(line | {"note": str(error)})
    columns = ["model", "hypothesis", "test", *HypothesisTest._fields, "note"]
    return pd.DataFrame(lines, columns=columns).astype({"df": "Int64"})


def against_settings(model: LikelihoodModel, data: Data, **settings: object) -> HypothesisTest:
    """Test a fitted model against itself with narrower settings."""
    return likelihood_ratio_test(clone(model).set_params(**settings).fit(data), model)


def treatment_questions(name: str, model: LikelihoodModel, data: Data) -> Iterator[Question]:
    """Ask whether all parameters of a model with ``by`` are equal, and then whether each is."""
    if not model.varying_columns():
        return
    everywhere = f"equal in each {model.by}"
    pooled = partial(against_settings, model, data, by=None)
    yield Question(name, f"all parameters {everywhere}", "likelihood ratio", pooled)
    for parameter in model.treatments_.column_of:
        equal = partial(equality_test, model, parameter)
        yield Question(name, f"{parameter} {everywhere}", "Wald", equal)
