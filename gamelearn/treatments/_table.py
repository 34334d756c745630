"""The first table of a paper: an outcome by treatment, with tests."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.tables import format_pvalue
from gamelearn._utils.typing import Array
from gamelearn._utils.words import LINE_WIDTH
from gamelearn.datasets import Data
from gamelearn.estimation import ResultsTable
from gamelearn.treatments._comparisons import compare_treatments
from gamelearn.treatments._notes import about_method, cautions
from gamelearn.treatments._permutation import CORRECTIONS, TESTS
from gamelearn.treatments._samples import PREFIXES, Sample, take_sample
from gamelearn.treatments._unit_means import means_by


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TreatmentTable:
    """An outcome by treatment. Print it, or call :meth:`to_latex`.

    :func:`treatment_table` makes it, and :class:`~gamelearn.plotting.TreatmentDisplay` draws it.

    Attributes
    ----------
    means : DataFrame
        By ``treatment``: the ``mean`` of all periods, its ``std_err``, and ``n_units``. Repeated
        play adds ``first_mean`` and ``last_mean``, with their errors.
    tests : DataFrame
        A row for each pair: the ``difference`` of the ``treatment`` from the ``baseline``, its
        ``std_err`` and its ``pvalue``; and the same after ``first_`` and ``last_``. Also whether
        the test is ``paired``, the units that it took, and the ``smallest_pvalue`` that they allow.
    units : DataFrame
        The observations: each ``unit``'s mean in each ``treatment``, by the same names.
    by_period, by_match : DataFrame or None
        The ``mean``, ``std_err`` and ``n_units`` in each, if there are several. A period is counted
        within its match.
    title, unit : str
        What is measured, and what an independent unit is.
    windows : dict of str to str
        What "first", "last" and "all" stand for.
    notes, cautions : tuple of str
        The method, for a paper; and what its author should know, such as that units are too few.
    """

    title: str
    unit: str
    means: pd.DataFrame
    tests: pd.DataFrame
    units: pd.DataFrame
    by_period: pd.DataFrame | None
    by_match: pd.DataFrame | None
    windows: dict[str, str]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]

    def to_frame(self, digits: int = 3) -> pd.DataFrame:
        """Return the cells as text, with standard errors in brackets below the means."""
        check_integer(digits, "digits", 0, 12)
        labels = [label for name in self.means.index for label in (str(name), "")]
        labels += [
            f"p: {a} vs. {b}" for a, b in zip(self.tests["baseline"], self.tests["treatment"])
        ]
        columns = {}
        for window, title in self.windows.items():
            prefix = PREFIXES[window]
            cells = []
            for mean, error in zip(self.means[f"{prefix}mean"], self.means[f"{prefix}std_err"]):
                cells.append("" if np.isnan(mean) else f"{mean:z,.{digits}f}")
                cells.append("" if np.isnan(error) else f"({error:,.{digits}f})")
            pvalues = self.tests[f"{prefix}pvalue"]
            columns[title] = cells + ["none" if np.isnan(p) else format_pvalue(p) for p in pvalues]
        counts = [cell for n_units in self.means["n_units"] for cell in (f"{n_units:,}", "")]
        columns["Units"] = counts + [""] * len(self.tests)
        return pd.DataFrame(columns, index=labels)

    def to_string(self, digits: int = 3) -> str:
        """Return the table as plain text, with its title, notes and cautions."""
        below = [textwrap.fill(text, LINE_WIDTH) for text in (" ".join(self.notes), *self.cautions)]
        lines = [line.rstrip() for line in self.to_frame(digits).to_string().splitlines()]
        return "\n".join([self.title, *lines, *below])

    def to_latex(
        self, digits: int = 3, *, caption: str | None = None, label: str | None = None
    ) -> str:
        """Return the table for LaTeX's booktabs, as :class:`~gamelearn.estimation.ResultsTable`."""
        table = ResultsTable(self.to_frame(digits), (" ".join([f"{self.title}.", *self.notes]),))
        return table.to_latex(caption=caption, label=label)

    def __repr__(self) -> str:
        return self.to_string()


@progress_bar("Testing")
def treatment_table(
    data: Data,
    outcome: str | int | None = None,
    *,
    by: str | Sequence[str] | None = None,
    player: str | None = None,
    last: int | None = None,
    unit: str = "auto",
    paired: bool = True,
    test: str = "permutation",
    correction: str | None = None,
    alpha: float = 0.05,
) -> TreatmentTable:
    """Tabulate an outcome by treatment, and test each pair, as ``gamelearn describe`` does.

    Each :term:`independent unit` is one observation: its own mean. See :ref:`first-table`.

    Parameters
    ----------
    data : RepeatedPlay or Experiment
    outcome : str, optional
        An action, for its share; "action", for the mean of actions that are numbers; "payoff"; or
        a column of the records. By default the row players' first action or, in a group game with
        more than two, their mean.
    by : str or sequence of str, optional
        The columns to compare. By default the treatments, and in repeated play also their games.
    player : {"row", "col"}, optional
        Measure only this role.
    last : int, optional
        The number of last periods or, if there are several matches, of last matches. By default a
        quarter of them.
    unit : str, default="auto"
        The column whose units are independent. "auto" takes the session or matching group under
        rematching, the pair or group if those are fixed, and the subject in one-shot choices.
    paired : bool, default=True
        Pair the units that saw both treatments. Pass False if sessions and subjects are only
        numbered afresh in each treatment.
    test : {"permutation", "rank"}, default="permutation"
        Fisher and Pitman's test of the means; or Mann and Whitney's of the ranks, and Wilcoxon's
        for paired units. All are two-sided.
    correction : {"holm", "bonferroni", "fdr"}, optional
        Correct for the number of pairs. "fdr" is Benjamini and Hochberg's method.
    alpha : float, default=0.05
        The table says so if the units are too few for any p-value to reach this.

    Returns
    -------
    TreatmentTable

    Examples
    --------
    >>> from gamelearn.datasets import read_repeated_play
    >>> columns = {"action": "player.pick", "game": "subsession.treatment"}
    >>> play = read_repeated_play("games.csv", "export.csv", columns=columns)
    >>> table = treatment_table(play, outcome="Stag")
    >>> table.unit, table.means["n_units"].to_dict()
    ('session', {'safe': 6, 'bold': 6})
    >>> table.tests[["baseline", "treatment", "difference", "pvalue"]].round(3)
      baseline treatment  difference  pvalue
    0     safe      bold       0.301   0.013
    """
    if not isinstance(data, Data):
        raise TypeError(
            "data must be what read_repeated_play or read_experiment returns; got "
            f"{type(data).__name__}."
        )
    alpha = check_test(test, correction, alpha)
    sample = take_sample(data, outcome, by=by, player=player, last=last, unit=unit, paired=paired)
    tests = compare_treatments(sample, test, correction)
    times = {name: _over(name, steps, sample, data) for name, steps in sample.times.items()}
    named = {window: f"{prefix}mean" for window, prefix in sample.prefixes.items()}
    units = sample.means.rename(columns=named).sort_values("treatment", kind="stable")
    units["unit"] += 1
    return TreatmentTable(
        title=sample.outcome.title,
        unit=sample.units.name,
        means=_means(sample),
        tests=tests,
        units=_with_names(units, sample),
        by_period=times.get("period"),
        by_match=times.get("match"),
        windows={name: window.title for name, window in sample.windows.items()},
        notes=about_method(sample, tests, test, correction),
        cautions=tuple(cautions(data, sample, tests, alpha)),
    )


def check_test(test: str, correction: str | None, alpha: float) -> float:
    """Check the options of a test, and return its level."""
    check_option(test, "test", TESTS)
    if correction is not None:
        check_option(correction, "correction", CORRECTIONS)
    return check_real(alpha, "alpha", 0, 1, "()")


def _means(sample: Sample) -> pd.DataFrame:
    of_treatments = sample.means.groupby("treatment")
    columns = {}
    for window, prefix in sample.prefixes.items():
        columns[f"{prefix}mean"] = of_treatments[window].mean()
        columns[f"{prefix}std_err"] = of_treatments[window].sem()
    table = pd.DataFrame(columns).reindex(range(len(sample.names)))
    table["n_units"] = sample.n_units
    return table.set_axis(pd.Index(sample.names, name="treatment"))


def _over(clock: str, steps: Array, sample: Sample, data: Data) -> pd.DataFrame:
    """Return the mean of the units' means in each period, or in each match."""
    keys = {"treatment": sample.treatments, clock: steps, "unit": sample.units.numbers}
    of_units = means_by(keys, {"mean": sample.outcome.values}, data.weights)
    grouped = of_units.groupby(["treatment", clock])["mean"]
    return _with_names(
        grouped.agg(mean="mean", std_err="sem", n_units="size").reset_index(), sample
    )


def _with_names(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    names = pd.Index(sample.names).take(table["treatment"])
    return table.assign(treatment=names).reset_index(drop=True)
