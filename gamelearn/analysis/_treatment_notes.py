"""What stands below a table of treatments."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gamelearn.analysis._samples import Sample
from gamelearn.datasets import CHOICE, Data, count_within, lie_within

_NAMES = {
    ("permutation", False): "permutation tests",
    ("permutation", True): "paired permutation tests",
    ("rank", False): "Mann-Whitney tests",
    ("rank", True): "Wilcoxon signed-rank tests",
}
_CORRECTIONS = {"holm": "Holm's", "bonferroni": "Bonferroni's", "fdr": "Benjamini and Hochberg's"}
_PAIRS_NAMED = 3


def name_test(test: str, correction: str | None, pairings: list[bool]) -> str:
    """Name the tests, as in "two-sided permutation tests, with Holm's correction"."""
    names = " and ".join(_NAMES[test, is_paired] for is_paired in sorted(set(pairings)))
    return f"two-sided {names}" + (
        f", with {_CORRECTIONS[correction]} correction" if correction else ""
    )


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
    unit, records = sample.units.name, data.records
    too_few = tests[~(tests["smallest_pvalue"] <= alpha)]
    if len(too_few):
        which = "" if len(too_few) == len(tests) else f" in {_listed(too_few)}"
        smallest = too_few["smallest_pvalue"].min()
        reason = f"the smallest possible p is {smallest:.3g}"
        if np.isnan(smallest):
            reason = "a test needs two in each treatment"
        yield (
            f"There are too few units for any result to be significant at {alpha:g}{which}: "
            f"{reason}."
        )
        if "session" not in records and unit != CHOICE:
            yield "The records name no sessions. If there were several, declare their column."
    if tests["paired"].any():
        yield (
            f"A {unit} with the same number in two treatments is taken to be the same people. If "
            "the numbers only start afresh in each, pass paired=False."
        )
    n_units = pd.Series(
        np.bincount(sample.means["treatment"], minlength=len(sample.names)), sample.names
    )
    n_seen = n_units[tests["baseline"]].to_numpy() + n_units[tests["treatment"]].to_numpy()
    partial = tests[tests["n_baseline"] + tests["n_treatment"] < n_seen]
    if len(partial):
        yield (
            f"In {_listed(partial)}, some units saw both treatments and some saw one. The test "
            "takes only the kind that can show more."
        )
    if unit == CHOICE:
        yield "The choices are taken as independent, which is wrong if a subject made several."
    elif len(tests) and "session" in records:
        sessions = data.units.number(records, "session")
        if not lie_within(sessions, sample.units.numbers) and lie_within(
            sessions, sample.treatments
        ):
            yield (
                f"Each {unit} is taken as independent of the others in its session. To allow for "
                "effects of the session, pass unit='session'."
            )
    n_games = count_within(sample.treatments, data.column("game")).max()
    if n_games > 1:
        yield f"A row pools up to {n_games:,} games; by= can keep them apart."


def _listed(tests: pd.DataFrame) -> str:
    if len(tests) > _PAIRS_NAMED:
        return f"{len(tests)} of the pairs"
    return ", ".join(f"{a} against {b}" for a, b in zip(tests["baseline"], tests["treatment"]))
