"""Permutation tests of two treatments, whose units lie along the last axis.

A rank test is the same test on ranks, so it stays exact where units tie.
"""

from math import comb
from typing import NamedTuple

import numpy as np
from scipy import stats

from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array

TESTS = "permutation", "rank"
CORRECTIONS = "holm", "bonferroni", "fdr"

_MOST_IN_ALL = 5000  # units, whose relabellings take a second to draw
_VALUES_PER_BATCH = 2_000_000
_DECIMALS = 10  # of the range; later ones are taken for rounding
# scipy takes sums that agree to 14 digits for equal. On top of this, rounding stays within those.
_OFFSET = 1000


class Effort(NamedTuple):
    """How far a test goes before it draws relabellings, and before it takes their limit."""

    most_listed: int
    n_drawn: int
    most_units: int  # in the smaller treatment


#: It lists all relabellings of ten units against ten, or of seventeen pairs.
THOROUGH = Effort(200_000, 19_999, 100)


def permutation_pvalues(
    first: Array, second: Array, *, is_paired: bool, test: str, effort: Effort = THOROUGH
) -> Array:
    """Return the two-sided p-values of the hypothesis that the labels do not matter."""
    sizes = first.shape[-1], second.shape[-1]
    if min(sizes) < 2:
        return np.full(first.shape[:-1], np.nan)
    first, second = _scores(first, second, is_paired, test)
    if min(sizes) > effort.most_units or sum(sizes) > _MOST_IN_ALL:
        return _in_the_limit(first, second, is_paired)
    is_listed = _n_relabellings(*sizes, is_paired) <= effort.most_listed
    result = stats.permutation_test(
        (first + _OFFSET, second + _OFFSET),
        lambda first, second, axis: second.sum(axis=axis),
        permutation_type="samples" if is_paired else "independent",
        vectorized=True,
        n_resamples=np.inf if is_listed else effort.n_drawn,
        batch=max(1, _VALUES_PER_BATCH // (first.size + second.size)),
        axis=-1,
        rng=make_rng(0),
    )
    return np.asarray(result.pvalue)


def smallest_pvalue(n_first: int, n_second: int, *, is_paired: bool) -> float:
    """Return the p-value of the most extreme result that so many units can give."""
    if min(n_first, n_second) < 2:
        return np.nan
    if n_first + n_second > _MOST_IN_ALL:
        return 0.0
    return 2 / _n_relabellings(n_first, n_second, is_paired)


def corrected(pvalues: Array, correction: str | None) -> Array:
    """Correct for the comparisons along the last axis. One that was not made counts as p = 1."""
    if correction is None:
        return pvalues
    made = np.nan_to_num(pvalues, nan=1)
    n_tests = made.shape[-1]
    if correction == "bonferroni":
        adjusted = n_tests * made
    elif correction == "fdr":
        adjusted = stats.false_discovery_control(made, axis=-1)
    else:  # statsmodels has Holm's method only for one family at a time
        order = made.argsort(axis=-1)
        steps = np.take_along_axis(made, order, axis=-1) * np.arange(n_tests, 0, -1)
        adjusted = np.empty_like(made)
        np.put_along_axis(adjusted, order, np.maximum.accumulate(steps, axis=-1), axis=-1)
    return np.where(np.isnan(pvalues), np.nan, np.minimum(adjusted, 1))


def smallest_gaps(values: Array) -> Array:
    """Return the least difference along the last axis that is not rounding; 0 if there is none."""
    gaps = np.diff(np.sort(values, axis=-1), axis=-1)
    is_real = gaps > 10.0**-_DECIMALS * np.ptp(values, axis=-1, keepdims=True)
    return np.nan_to_num(gaps.min(axis=-1, where=is_real, initial=np.inf), posinf=0)


def _n_relabellings(n_first: int, n_second: int, is_paired: bool) -> int:
    return 2**n_first if is_paired else comb(n_first + n_second, n_first)


def _scores(first: Array, second: Array, is_paired: bool, test: str) -> tuple[Array, Array]:
    """Return what is added up. Of a pair, the first scores 0 and the second their difference."""
    both = np.concatenate([first, second], axis=-1)
    # Units that differ only by the rounding of their means are all alike.
    span = np.ptp(both, axis=-1, keepdims=True)
    is_flat = span <= 10.0**-_DECIMALS * np.abs(both).max(axis=-1, keepdims=True)
    both = (both - both.min(axis=-1, keepdims=True)) / np.where(is_flat, np.inf, span)
    if not is_paired:
        if test == "rank":
            both = stats.rankdata(both.round(_DECIMALS), axis=-1)
        return both[..., : first.shape[-1]], both[..., first.shape[-1] :]
    before, after = np.split(both, 2, axis=-1)
    differences = after - before
    if test == "rank":  # as Wilcoxon ranks them, without the zeros
        sizes = np.abs(differences).round(_DECIMALS)
        ranks = stats.rankdata(sizes, axis=-1) - (sizes == 0).sum(axis=-1, keepdims=True)
        differences = np.where(sizes == 0, 0, np.sign(differences) * ranks)
    return np.zeros_like(differences), differences


def _in_the_limit(first: Array, second: Array, is_paired: bool) -> Array:
    """Return the p-value of Student's t, which has the first moments of the relabellings.

    A correction for continuity keeps it close to the exact one where units take few values.
    """
    n_first, n_second = first.shape[-1], second.shape[-1]
    both = np.concatenate([first, second], axis=-1)
    if is_paired:
        df = n_second - 1
        excess = np.abs(second.sum(axis=-1)) - smallest_gaps(np.abs(both))
        most = n_second * np.square(second).sum(axis=-1)
    else:
        df = n_first + n_second - 2
        excess = np.abs(second.sum(axis=-1) - n_second * both.mean(axis=-1))
        excess -= smallest_gaps(both) / 2
        most = n_first * n_second * both.var(axis=-1)
    explained = np.maximum(excess, 0) ** 2 / np.where(most > 0, most, np.inf)
    return stats.beta.sf(explained, 1 / 2, df / 2)
