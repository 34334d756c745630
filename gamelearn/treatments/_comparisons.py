"""The tests of each pair of treatments."""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.treatments._permutation import corrected, permutation_pvalues, smallest_pvalue
from gamelearn.treatments._samples import Sample

_COLUMNS = "baseline", "treatment", "paired", "n_baseline", "n_treatment"


class _Pair(NamedTuple):
    """The units' means in two treatments. If they are paired, both list the same units."""

    first: Array
    second: Array
    is_paired: bool

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.first), len(self.second)

    @property
    def smallest_pvalue(self) -> float:
        return smallest_pvalue(*self.sizes, is_paired=self.is_paired)

    @property
    def difference(self) -> float:
        if not (self.first.size and self.second.size):
            return np.nan
        return self.second.mean() - self.first.mean()

    @property
    def std_err(self) -> float:
        samples = [self.second - self.first] if self.is_paired else [self.first, self.second]
        if min(map(len, samples)) < 2:
            return np.nan
        return np.sqrt(sum(sample.var(ddof=1) / len(sample) for sample in samples))


def compare_treatments(sample: Sample, test: str, correction: str | None) -> pd.DataFrame:
    """Return the ``tests`` of a :class:`TreatmentTable`."""
    places = list(combinations(range(len(sample.names)), 2))
    pairs = {}
    for window in sample.prefixes:
        known = sample.means.dropna(subset=window).set_index("unit")
        units = [known[window][known["treatment"] == n] for n in range(len(sample.names))]
        pairs[window] = [_pair(units[first], units[second]) for first, second in places]
    everything = [pair for of_window in pairs.values() for pair in of_window]
    pvalues = _pvalues(everything, test).reshape(len(pairs), len(places))

    rows = [
        (sample.names[first], sample.names[second], pair.is_paired, *pair.sizes)
        for (first, second), pair in zip(places, pairs["all"])
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    for (window, of_window), plain in zip(pairs.items(), pvalues):
        prefix = sample.prefixes[window]
        table[f"{prefix}difference"] = np.array([pair.difference for pair in of_window])
        table[f"{prefix}std_err"] = np.array([pair.std_err for pair in of_window])
        table[f"{prefix}pvalue"] = corrected(plain, correction)
    smallest = np.array([pair.smallest_pvalue for pair in pairs["all"]])
    return table.assign(smallest_pvalue=corrected(smallest, correction))


def _pair(first: pd.Series, second: pd.Series) -> _Pair:
    """Take the units that saw both treatments or those that saw one, whichever can show more.

    They are sorted, so that drawn relabellings give one result for any order of the rows.
    """
    shared = (second - first).dropna().sort_values().index
    paired = _Pair(first[shared].to_numpy(), second[shared].to_numpy(), is_paired=True)
    apart = _Pair(np.sort(first.drop(shared)), np.sort(second.drop(shared)), is_paired=False)
    if shared.empty:
        return apart
    return min(paired, apart, key=lambda pair: np.nan_to_num(pair.smallest_pvalue, nan=1))


def _pvalues(pairs: list[_Pair], test: str) -> Array:
    """Test the pairs of each size together, since most of the work is to list the relabellings."""
    places_by_kind = defaultdict(list)
    for place, pair in enumerate(pairs):
        places_by_kind[pair.sizes, pair.is_paired].append(place)
    pvalues = np.empty(len(pairs))
    for (_, is_paired), places in places_by_kind.items():
        first = np.array([pairs[place].first for place in places])
        second = np.array([pairs[place].second for place in places])
        pvalues[places] = permutation_pvalues(first, second, is_paired=is_paired, test=test)
    return pvalues
