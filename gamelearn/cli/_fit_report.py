"""What ``gamelearn fit`` says, of one-shot choices and of repeated play alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from gamelearn._utils.files import write_text
from gamelearn._utils.tables import format_pvalue, write_csv
from gamelearn._utils.words import counted
from gamelearn.choice import StudyFit
from gamelearn.cli import _differences, _rankings, _replays, _views
from gamelearn.cli._description import GROUP_MATCHING_WORDS, MATCHING_WORDS
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Section, write_report
from gamelearn.cli._results import Results
from gamelearn.estimation import BIC_OF_MIXTURES, Mixture

if TYPE_CHECKING:  # one-shot choices need no dynamics
    from gamelearn.dynamics import PlayFit

Fit: TypeAlias = "StudyFit | PlayFit"

_STATUSES = {
    "at bound": "it lies at the end of its range, so its interval is one-sided",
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
_ABOUT_VUONG = (
    "Vuong's t sets the best model against the next best that is not nested with it, in-sample and "
    "less AIC's penalty; it is positive if the first is nearer the truth."
)


def paragraphs(fit: Fit) -> list[str]:
    """Return what the command prints."""
    parts = [wrap(_lead(fit)), format_table(_estimate_table(fit)), wrap(" ".join(_guide(fit)))]
    parts.append(format_table(_fit_table(fit)))
    parts += _differences.paragraphs(fit)
    if fit.tests["pvalue"].notna().any():
        parts += [format_table(_test_table(fit)), wrap(_about_tests(fit))]
    if untested := _untested(fit):
        parts.append("\n".join(untested))
    if fit.hold_out is not None:
        ranking = _ranking_section(fit)
        parts += [wrap(ranking.text), *map(format_table, ranking.tables)]
    return parts + ([] if isinstance(fit, StudyFit) else _replays.paragraphs(fit))


def results(fit: Fit) -> dict[str, object]:
    """Return the fields of the JSON."""
    fields = {"estimates": fit.estimates(), "models": _model_table(fit), "tests": fit.tests}
    fields |= {"hold_out": fit.hold_out, "ranking": fit.ranking, **_differences.tables(fit)}
    if not isinstance(fit, StudyFit):
        fields |= {"matching": _matching(fit), "periods": fit.by_period()}
    return fields


def write(fit: Fit, folder: Results, by: str | None, cluster: str | None) -> None:
    """Write the tables and the page."""
    from gamelearn.cli._first_table import usual_section

    tables = {"estimates.csv": fit.estimates(), "tests.csv": fit.tests}
    tables |= {f"{name}.csv": table for name, table in _differences.tables(fit).items()}
    for_a_paper = fit.table()
    side_by_side = for_a_paper.labelled.reset_index(names="")
    sections = [
        Section("Estimates", " ".join(_guide(fit)), [side_by_side]),
        Section("Intervals", tables=[_estimate_table(fit), _fit_table(fit)], folded=True),
        *_differences.sections(fit),
    ]
    if len(fit.tests):
        text = " ".join([_about_tests(fit), *_untested(fit)])
        sections.append(Section("Tests", text, [_test_table(fit)]))
    if fit.hold_out is not None:
        no_ranking = pd.DataFrame(columns=["model"])
        tables["ranking.csv"] = no_ranking if fit.ranking is None else fit.ranking
        sections.append(_ranking_section(fit))
    if isinstance(fit, StudyFit):
        title = "Estimates of one-shot choice"
        tables["fit.csv"] = fit.by_action()
        shares = {name: model.predict_proba(fit.data) for name, model in fit.models.items()}
        sections.append(_views.section("The fit by game, in-sample", fit.data, shares))
    else:
        title = "Estimates of learning"
        tables["periods.csv"] = fit.by_period()
        sections += _replays.sections(fit)
    for name, table in tables.items():
        write_csv(table, folder.path(name))
    write_text(folder.path("table.tex"), for_a_paper.to_latex())
    opening = [usual_section(fit.data, by, cluster)]
    write_report(folder.path("report.html"), title, _lead(fit), sections, fit.data, opening=opening)


def _matching(fit: Fit) -> str:
    return next(iter(fit.models.values())).design_["matching"]


def _lead(fit: Fit) -> str:
    """Say what was fitted, what was pooled, and how the errors are clustered."""
    data = fit.data
    choices = counted(data.weights.sum(), "choice")
    if not isinstance(fit, StudyFit):
        periods = counted(fit.data.runs["n_periods"].max(), "period")
        sentences = [f"{choices} in {counted(len(data), 'run')} of up to {periods}."]
        words = GROUP_MATCHING_WORDS if data.is_of_groups else MATCHING_WORDS
        sentences.append(f"The fit uses {words[_matching(fit)]}.")
    else:
        sentences = [f"{choices} in {_views.counted_games(data)}."]
    model = max(fit.models.values(), key=lambda model: bool(model.params_))  # else no clusters
    for column in "study", "treatment":
        if column != model.by and column in data.places and data.places[column].nunique() > 1:
            sentences.append(
                f"One set of parameters serves every {column}; --by {column} lets them differ."
            )
    if model.cluster_ is None:
        sentences.append(
            "Standard errors take all choices as independent. They are too small if a subject "
            "made several."
        )
    else:
        clusters = counted(model.n_clusters_, "cluster")
        sentences.append(f"Standard errors are clustered by {model.cluster_} ({clusters}).")
    return " ".join(sentences)


def _guide(fit: Fit) -> Iterator[str]:
    yield "Intervals are 95%, from the profile likelihood, and the estimates are in-sample."
    yield "A precision is per payoff range if the utility is rescaled, and otherwise per unit."
    yield from _differences.guide(fit)
    rules = [model for model in fit.models.values() if hasattr(model, "initial")]
    if held := {name: value for rule in rules for name, value in rule.fixed_.items()}:
        values = " and ".join(f"{name} = {value:g}" for name, value in held.items())
        yield f"The published rules keep {values}; --free estimates them."
    if rules:  # they all start alike
        start = rules[0].design_.get("first period", rules[0].initial)
        yield f"The first period is {start}; --initial changes that."
    if any(isinstance(model, Mixture) for model in fit.models.values()):
        yield BIC_OF_MIXTURES
    found = set(fit.estimates()["status"])
    yield from (f'"{status}": {why}.' for status, why in _STATUSES.items() if status in found)


def _ranking_section(fit: Fit) -> Section:
    unit = fit.hold_out
    if fit.ranking is None:
        text = f"There is no held-out ranking, since the data have only one {unit} to hold out."
        return Section("Held-out ranking", text)
    text = f"{_rankings.guide(str(unit), fit.data)} One set of parameters serves all treatments."
    if not isinstance(fit, StudyFit) and (fit.ranking["completeness"] > 1).any():
        text += (
            " A rule beats the history model here, so completeness does not show how much is "
            "left to explain. That model needs many choices, and forgets between matches."
        )
    if unit == "run" and {"subject", "match"} <= set(fit.data.records):
        text += (
            " A subject's other matches are among those fitted, which favours the models in which "
            "subjects differ."
        )
    return Section("Held-out ranking", text, [_rankings.shown(fit.ranking)])


def _model_table(fit: Fit) -> pd.DataFrame:
    rows, clusters = [], []
    for name, model in fit.models.items():
        typical = model.types.get("nash", model) if isinstance(model, Mixture) else model
        utility = {"utility": str(typical.utility)} if hasattr(typical, "utility") else {}
        figures = {"log_likelihood": model.log_likelihood_, "aic": model.aic_, "bic": model.bic_}
        rows.append({"model": name, **utility, **model.design_, **figures})
        clusters.append((model.cluster_, model.n_clusters_) if model.params_ else (None, None))
    table = pd.DataFrame(rows).fillna("")
    return table.join(pd.DataFrame(clusters, columns=["cluster", "n_clusters"], dtype=object))


def _estimate_table(fit: Fit) -> pd.DataFrame:
    table = fit.estimates().replace({"parameter": fit.table().labels})
    for name in "estimate", "std_err", "low", "high":
        table[name] = _aligned(table[name], "z#.4g")  # a precision per cent or per point is tiny
    return table.assign(df=_aligned(table["df"], ".0f"))


def _fit_table(fit: Fit) -> pd.DataFrame:
    models = _model_table(fit)
    figures = {name: _aligned(models[name], ",.2f") for name in ("log_likelihood", "aic", "bic")}
    return models.assign(**figures)


def _aligned(numbers: pd.Series, layout: str) -> list[str]:
    cells = [format(number, layout) if np.isfinite(number) else "-" for number in numbers]
    width = max(map(len, [str(numbers.name), *cells]))
    return [cell.rjust(width) for cell in cells]


def _about_tests(fit: Fit) -> str:
    has_vuong = (fit.tests["test"] == "Vuong").any()
    return f"{_ABOUT_TESTS} {_ABOUT_VUONG}" if has_vuong else _ABOUT_TESTS


def _test_table(fit: Fit) -> pd.DataFrame:
    tests = fit.tests.dropna(subset="pvalue")
    pvalues = tests["pvalue"].map(format_pvalue)
    corrected = [
        f"F({test.f_df:.3g}, {test.df_clusters:.3g}) = {test.f_statistic:.2f}"
        for test in tests.itertuples()
    ]
    table = tests[["model", "hypothesis", "test", "statistic", "df"]]
    return table.assign(corrected=corrected, pvalue=pvalues)


def _untested(fit: Fit) -> list[str]:
    failed = fit.tests[fit.tests["pvalue"].isna()]
    return [
        f"Not tested, {test.hypothesis} in {test.model}: {test.note}"
        for test in failed.itertuples()
    ]
