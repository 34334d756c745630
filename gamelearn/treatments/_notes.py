"""What stands below a table of treatments."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from gamelearn._utils.words import counted
from gamelearn.datasets import CHOICE, Data, count_within, lie_within
from gamelearn.treatments._samples import Sample

_NAMES = {
    ("permutation", False): "permutation tests",
    ("permutation", True): "paired permutation tests",
    ("rank", False): "Mann-Whitney tests",
    ("rank", True): "Wilcoxon signed-rank tests",
}
_CORRECTIONS = {"holm": "Holm's", "bonferroni": "Bonferroni's", "fdr": "Benjamini and Hochberg's"}
_PAIRS_NAMED = 3
_UNEVEN = 2  # times the subjects in a unit of another treatment


def name_test(test: str, correction: str | None, pairings: list[bool]) -> str:
    """Name the tests, as in "two-sided permutation tests, with Holm's correction"."""
    names = " and ".join(_NAMES[test, is_paired] for is_paired in sorted(set(pairings)))
    if not correction:
        return f"two-sided {names}"
    return f"two-sided {names}, with {_CORRECTIONS[correction]} correction"


def about_method(
    sample: Sample, tests: pd.DataFrame, test: str, correction: str | None
) -> tuple[str, ...]:
    """Say what a reader of the paper needs to know."""
    notes = [f"Each {sample.units.name} is one observation. Standard errors are in brackets."]
    if len(tests):
        notes.append(f"p is from {name_test(test, correction, tests['paired'].tolist())}.")
    return tuple(notes)


def cautions(data: Data, sample: Sample, tests: pd.DataFrame, alpha: float) -> Iterator[str]:
    """Say what its author needs to know."""
    yield from _too_few(data, sample, tests, alpha)
    yield from _about_pairing(sample, tests)
    yield from _about_dependence(data, sample, tests)
    for name, window in sample.windows.items():
        if n_lacking := sample.means[name].isna().sum():
            yield f"{window.title}: {counted(n_lacking, 'unit')} had no choice, and did not count."
    n_games = count_within(sample.treatments, data.column("game")).max()
    if n_games > 1:
        yield f"A row pools up to {n_games:,} games; by= can keep them apart."


def _too_few(data: Data, sample: Sample, tests: pd.DataFrame, alpha: float) -> Iterator[str]:
    too_few = tests[~(tests["smallest_pvalue"] <= alpha)]
    if too_few.empty:
        return
    which = "" if len(too_few) == len(tests) else f" in {_listed(too_few)}"
    smallest = too_few["smallest_pvalue"].min()
    reason = f"the smallest possible p is {smallest:.3g}"
    if np.isnan(smallest):
        reason = "a test needs two in each treatment"
    yield f"There are too few units for any result to be significant at {alpha:g}{which}: {reason}."
    if "session" not in data.records and sample.units.name != CHOICE:
        yield "The records name no sessions. If there were several, declare their column."


def _about_pairing(sample: Sample, tests: pd.DataFrame) -> Iterator[str]:
    if tests["paired"].any():
        yield (
            f"A {sample.units.name} with the same number in two treatments is taken to be the same "
            "people. If the numbers only start afresh in each, pass paired=False."
        )
    n_seen = [first + second for first, second in combinations(sample.n_units, 2)]
    partial = tests[tests["n_baseline"] + tests["n_treatment"] < n_seen]
    if len(partial):
        yield (
            f"In {_listed(partial)}, some units saw both treatments and some saw one. The test "
            "takes only the kind that can show more."
        )


def _about_dependence(data: Data, sample: Sample, tests: pd.DataFrame) -> Iterator[str]:
    unit, numbers = sample.units
    if unit == CHOICE:
        yield "The choices are taken as independent, which is wrong if a subject made several."
        return
    if tests.empty:
        return
    if "subject" in data.records:
        subjects = data.units.number(data.records, "subject")
        sizes = count_within(sample.treatments, subjects) / count_within(sample.treatments, numbers)
        if sizes.max() > _UNEVEN * sizes.min():
            yield (
                f"A unit has {counted(sizes.min(), 'subject')} in one treatment, and "
                f"{sizes.max():.0f} in another. Their means vary unequally, so the test is only "
                "approximate."
            )
    if "session" in data.records:
        sessions = data.units.number(data.records, "session")
        if lie_within(sessions, sample.treatments) and not lie_within(sessions, numbers):
            yield (
                "The units of one session are taken as independent. To allow for effects of the "
                "session, pass unit='session'."
            )


def _listed(tests: pd.DataFrame) -> str:
    if len(tests) > _PAIRS_NAMED:
        return f"{len(tests)} of the pairs"
    return ", ".join(f"{a} against {b}" for a, b in zip(tests["baseline"], tests["treatment"]))
