"""Several fitted models side by side, as a paper prints them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer
from gamelearn.estimation._hypotheses import restrictions_of
from gamelearn.estimation._latex import to_latex
from gamelearn.estimation._model import LikelihoodModel
from gamelearn.estimation._parameters import Parameter

BIC_OF_MIXTURES = "A mixture's BIC counts subjects, and another model's choices."
ABOUT_SPREADS = (
    "Estimates are the median subject's. sd is the standard deviation across subjects: of the "
    "logarithm for a precision, and of the log odds for a weight."
)
ABOUT_EFFECTS = (
    "a:b is the effect of b on a: on its logarithm for a precision, and on its log odds for a "
    "weight or share. The other estimates are at the covariates' means."
)


@dataclass(frozen=True, eq=False, repr=False)
class ResultsTable:
    """A table of estimates. Print it, or call :meth:`to_latex`.

    Attributes
    ----------
    frame : DataFrame
        The cells as text, with a column for each model.
    notes : tuple of str
        Sentences that go below the table in LaTeX.
    labels : dict of str to str
        How some rows are printed, such as "lam (precision)".
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ("Standard errors are in brackets.",)
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def labelled(self) -> pd.DataFrame:
        """The frame as it is printed."""
        return self.frame.rename(index=self.labels)

    def to_string(self) -> str:
        """Return the table as plain text."""
        return self.labelled.to_string()

    def to_latex(self, *, caption: str | None = None, label: str | None = None) -> str:
        """Return the table for LaTeX's booktabs, with symbols for the usual parameters.

        All names are escaped. ``caption`` and ``label`` are LaTeX, and make the table a float.
        """
        return to_latex(self.labelled, self.notes, caption, label)

    def __repr__(self) -> str:
        return self.to_string()


def results_table(models: Mapping[str, LikelihoodModel], *, digits: int = 3) -> ResultsTable:
    """Lay out the estimates of several models, with standard errors below them in brackets.

    Where there is no standard error, the status stands in its place.

    Parameters
    ----------
    models : mapping of str to fitted model
    digits : int, default=3
        Decimals. A small estimate gets more, so that as many digits show.

    Returns
    -------
    ResultsTable

    Examples
    --------
    >>> from gamelearn.choice import LogitQRE
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> print(results_table({"QRE": LogitQRE().fit(load_haruvy_stahl())}, digits=2))
                        QRE
    precision         0.030
                    (0.002)
    Log-likelihood  -801.99
    AIC             1,606.0
    BIC             1,610.7
    Choices             794
    Clusters           none
    """
    check_integer(digits, "digits", 1, 12)
    if not models:
        raise ValueError("models must hold at least one fitted model.")
    for model in models.values():
        check_is_fitted(model, "summary_")
    parameters = {n: p for model in models.values() for n, p in model.parameters_.items()}
    footers = {title: _footer(model) for title, model in models.items()}
    facts = list(dict.fromkeys(fact for footer in footers.values() for fact in footer))
    columns = {}
    for title, model in models.items():
        imposed = {n: v for m in models.values() for n, v in restrictions_of(model, m).items()}
        cells = [cell for p in parameters.values() for cell in _cells(model, p, imposed, digits)]
        columns[title] = cells + [footers[title].get(fact, "") for fact in facts]
    labels = [label for name in parameters for label in (name, "")] + facts
    notes = ResultsTable.notes
    if any(model.estimates_.n_subjects for model in models.values()):
        notes += (BIC_OF_MIXTURES,)
    if any(model.variation().random for model in models.values()):
        notes += (ABOUT_SPREADS,)
    if any(model.covariates_ for model in models.values()):
        notes += (ABOUT_EFFECTS,)
    if any(model.unit_ for model in models.values()):
        notes += ("Unless a model rescales the payoffs, its precision is per unit of payoff.",)
    precisions = [n for n, p in parameters.items() if p.payoff_power == -1 and "precision" not in n]
    printed = {name: f"{name} (precision)" for name in precisions}
    return ResultsTable(pd.DataFrame(columns, index=labels), notes, printed)


def _cells(
    model: LikelihoodModel, parameter: Parameter, imposed: Mapping[str, float | str], digits: int
) -> tuple[str, str]:
    """Return an estimate, and what goes below it."""
    name = parameter.name
    if name in model.fixed_:
        return f"{model.fixed_[name]:g}", "(fixed)"
    if parameter.symbol in imposed:
        value = imposed[parameter.symbol]
        return f"= {value}" if isinstance(value, str) else f"{value:g}", "(fixed)"
    if name not in model.params_:
        return "", ""
    estimate, error, status = model.summary_.loc[name]
    size = np.fmax(abs(estimate), error)
    if 0 < size < 0.1 and status != "at bound":
        n_leading_zeros = -int(np.floor(np.log10(size))) - 1
        digits += n_leading_zeros
    below = f"{error:.{digits}f}" if status == "ok" else status
    return f"{estimate:z.{digits}f}", f"({below})"


def _footer(model: LikelihoodModel) -> dict[str, str]:
    return {
        "Log-likelihood": f"{model.log_likelihood_:,.2f}",
        "AIC": f"{model.aic_:,.1f}",
        "BIC": f"{model.bic_:,.1f}",
        "Choices": f"{model.n_choices_:,.0f}",
        "Clusters": _clusters(model),
        **{name.capitalize(): setting for name, setting in model.design_.items()},
    }


def _clusters(model: LikelihoodModel) -> str:
    if not model.params_:  # there is no error to cluster
        return ""
    return "none" if model.cluster_ is None else f"{model.n_clusters_:,} by {model.cluster_}"
