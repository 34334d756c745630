"""The power of the test in the table of treatments."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.progress import progress_bar
from gamelearn.planning._arms import Arm
from gamelearn.planning._pool import Pool
from gamelearn.planning._resampling import Resampling
from gamelearn.planning._result import Findings
from gamelearn.treatments import corrected, name_test, smallest_pvalue

_EACH_UP_TO = 12  # sessions; after that a curve grows by a factor
_GROWTH = 1.25
_HIGH_ENOUGH = 0.95  # for a curve to end


def table_findings(
    arms: Sequence[Arm], pool: Pool, options: Mapping[str, Any], target: float
) -> Findings:
    """Test the pool's experiments. ``options`` are the other fields of a ``Resampling``."""
    is_share = pool.outcome.kind == "share"
    errors = [arm.truths.error_of_share if is_share else arm.truths.error_of_mean for arm in arms]
    experiments = Resampling(pool, errors, **options)
    planned = [arm.design.n_sessions for arm in arms]
    names = pd.Index([arm.name for arm in arms], name="treatment")
    firsts, seconds = np.transpose(experiments.pairs)
    labels = {"baseline": names[firsts], "treatment": names[seconds]}

    points = []
    with progress_bar("Testing"):
        at_design = experiments.power(planned)
        for n_sessions in _sizes(pool.most_sessions, planned):
            sessions = [n_sessions] * len(arms)
            figures = at_design if sessions == planned else experiments.power(sessions)
            points.append(pd.DataFrame({"n_sessions": n_sessions, **figures}))
            is_high = figures["power"].min() >= max(_HIGH_ENOUGH, target)
            if is_high and n_sessions >= 2 * max(planned):
                break
    differences = experiments.expected[seconds] - experiments.expected[firsts]
    n_units = [n * means.shape[-1] for n, means in zip(planned, pool.means)]
    spreads = [np.sqrt(means.var(axis=(1, 2, 3)).mean()) for means in pool.means]
    test = name_test(experiments.test, experiments.correction, [False])
    return Findings(
        question=", ".join(filter(None, [pool.outcome.title, pool.window.lower()])),
        method=f"The test is the first table's: {test}, by {pool.unit}.",
        pairs=pd.DataFrame({**labels, "difference": differences, **at_design}),
        curves=pd.concat(points).reset_index(names="pair"),
        means=pd.DataFrame(
            {"mean": experiments.expected, "std": spreads, "n_units": n_units}, index=names
        ),
        cautions=list(_too_few(experiments, n_units)),
    )


def _sizes(most: int, planned: Sequence[int]) -> list[int]:
    sizes = list(range(1, _EACH_UP_TO + 1))
    while sizes[-1] < most:
        sizes.append(min(most, ceil(_GROWTH * sizes[-1])))
    return sorted({*sizes, *planned})


def _too_few(experiments: Resampling, n_units: Sequence[int]) -> Iterator[str]:
    smallest = [
        smallest_pvalue(n_units[first], n_units[second], is_paired=False)
        for first, second in experiments.pairs
    ]
    if not (corrected(np.array(smallest), experiments.correction) <= experiments.alpha).all():
        yield (
            f"There are too few units for any result to be significant at {experiments.alpha:g}, "
            "however large the effect."
        )
