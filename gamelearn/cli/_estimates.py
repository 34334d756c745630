"""The estimates and tests of ``gamelearn fit``, for one-shot and repeated play alike."""

import numpy as np
import pandas as pd

from gamelearn._utils.tables import format_pvalue
from gamelearn.cli._output import counted, format_table, wrap
from gamelearn.cli._report import Section
from gamelearn.datasets import Data
from gamelearn.estimation import Fits

_STATUSES = {
    "at bound": "it, or the sum of the shares, lies at the end of its range",
    "not identified": "other values fit about as well",
    "cut off": "it follows the model's highest level",
    "at a jump": "the likelihood jumps there; cluster_bootstrap gives an interval",
    "too few clusters": "it rests on a single cluster",
    "not converged": "the search may have missed the maximum",
}
_ABOUT_TESTS = (
    "The statistic takes choices as independent in a ratio test, and allows for the clusters in a "
    "Wald test. Each p-value comes from the F beside it, which is corrected for any clusters and "
    "their number."
)


def about_the_sample(fits: Fits, data: Data) -> list[str]:
    """Say what was pooled, and how the errors are clustered."""
    models = list(fits.models.values())
    with_parameters = [model for model in models if model.n_parameters_]
    model = (with_parameters or models)[0]  # one without parameters has no clusters
    sentences = []
    for column in "study", "treatment":
        if column != model.by and column in data.places and data.places[column].nunique() > 1:
            sentences.append(
                f"One set of parameters serves every {column}; --by {column} lets them differ."
            )
    if model.cluster_ is not None and model.n_clusters_ is not None:
        clusters = counted(model.n_clusters_, "cluster")
        sentences.append(f"Standard errors are clustered by {model.cluster_} ({clusters}).")
    else:
        sentences.append(
            "Standard errors take all choices as independent. They are too small if a subject "
            "made several."
        )
    return sentences


def about_the_statuses(fits: Fits) -> list[str]:
    """Explain the statuses that occur."""
    found = set(fits.estimates()["status"])
    return [f'"{status}": {why}.' for status, why in _STATUSES.items() if status in found]


def model_table(fits: Fits) -> pd.DataFrame:
    """Return a line for each model."""
    table = pd.DataFrame(
        {
            "model": name,
            **model.design_,
            "log_likelihood": model.log_likelihood_,
            "aic": model.aic_,
            "bic": model.bic_,
        }
        for name, model in fits.models.items()
    )
    clusters = [
        (model.cluster_, model.n_clusters_) if model.n_parameters_ else (None, None)
        for model in fits.models.values()
    ]
    return table.join(pd.DataFrame(clusters, columns=["cluster", "n_clusters"], dtype=object))


def paragraphs(fits: Fits, guide: str, models: pd.DataFrame) -> list[str]:
    """Return the tables for the terminal, given the guide to them and the table of the models."""
    parts = [format_table(_estimate_table(fits)), guide, format_table(_fit_table(models))]
    if fits.tests["pvalue"].notna().any():
        parts += [format_table(_test_table(fits)), wrap(_ABOUT_TESTS)]
    untested = _untested(fits)
    if untested:
        parts.append("\n".join(untested))
    return parts


def sections(fits: Fits, guide: str, models: pd.DataFrame) -> list[Section]:
    """Return the same for the page."""
    side_by_side = fits.table().frame.reset_index(names="")
    parts = [
        Section("Estimates", guide, [side_by_side]),
        Section("Intervals", tables=[_estimate_table(fits), _fit_table(models)], folded=True),
    ]
    if len(fits.tests):
        text = " ".join([_ABOUT_TESTS, *_untested(fits)])
        parts.append(Section("Tests", text, [_test_table(fits)]))
    return parts


def _estimate_table(fits: Fits) -> pd.DataFrame:
    table = fits.estimates()
    for name in "estimate", "std_err", "low", "high":
        table[name] = _aligned(table[name], "z#.4g")  # a precision per cent or per point is tiny
    return table.assign(df=_aligned(table["df"], ".0f"))


def _fit_table(models: pd.DataFrame) -> pd.DataFrame:
    figures = {name: _aligned(models[name], ",.2f") for name in ("log_likelihood", "aic", "bic")}
    return models.assign(**figures)


def _aligned(numbers: pd.Series, layout: str) -> list[str]:
    cells = [format(number, layout) if np.isfinite(number) else "-" for number in numbers]
    width = max(map(len, [str(numbers.name), *cells]))
    return [cell.rjust(width) for cell in cells]


def _test_table(fits: Fits) -> pd.DataFrame:
    tests = fits.tests.dropna(subset="pvalue")
    pvalues = tests["pvalue"].map(format_pvalue)
    corrected = [
        f"F({test.f_df:.3g}, {test.df_clusters:.3g}) = {test.f_statistic:.2f}"
        for test in tests.itertuples()
    ]
    table = tests[["model", "hypothesis", "test", "statistic", "df"]]
    return table.assign(corrected=corrected, pvalue=pvalues)


def _untested(fits: Fits) -> list[str]:
    failed = fits.tests[fits.tests["pvalue"].isna()]
    return [
        f"Not tested, {test.hypothesis} in {test.model}: {test.note}"
        for test in failed.itertuples()
    ]
