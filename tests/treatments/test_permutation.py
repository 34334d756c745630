"""The permutation tests, against scipy's own tests and statsmodels' corrections."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from gamelearn.treatments._permutation import (
    THOROUGH,
    Effort,
    corrected,
    permutation_pvalues,
    smallest_pvalue,
)

IN_THE_LIMIT = Effort(0, 0, 0)


def pvalue(first, second, is_paired=False, test="permutation", effort=THOROUGH):
    samples = np.array(first, dtype=float), np.array(second, dtype=float)
    return float(permutation_pvalues(*samples, is_paired=is_paired, test=test, effort=effort))


@pytest.mark.parametrize("sizes", [(4, 4), (3, 7), (8, 6)])
def test_the_rank_test_is_mann_and_whitneys(sizes):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=sizes[0]), rng.normal(1, size=sizes[1])
    exact = stats.mannwhitneyu(first, second, method="exact").pvalue
    assert pvalue(first, second, test="rank") == pytest.approx(exact)


def test_the_paired_rank_test_is_wilcoxons_and_drops_zeros():
    first, second = np.random.default_rng(0).normal([[0], [1]], size=(2, 9))
    exact = stats.wilcoxon(first, second, method="exact").pvalue
    assert pvalue([*first, 5], [*second, 5], is_paired=True, test="rank") == pytest.approx(exact)


@pytest.mark.parametrize("test", ["permutation", "rank"])
def test_choices_of_yes_or_no_give_fishers_exact_test_and_mcnemars(test):
    fisher = stats.fisher_exact([[2, 6], [7, 1]]).pvalue
    assert pvalue([1] * 2 + [0] * 6, [1] * 7 + [0], test=test) == pytest.approx(fisher)
    before, after = [0] * 7 + [1] * 4, [1] * 7 + [0] + [1] * 3
    mcnemar = stats.binomtest(7, 8).pvalue
    assert pvalue(before, after, is_paired=True, test=test) == pytest.approx(mcnemar)


def test_many_units_get_nearly_the_exact_pvalue():
    fisher = stats.fisher_exact([[60, 90], [80, 70]]).pvalue
    assert pvalue([1] * 60 + [0] * 90, [1] * 80 + [0] * 70) == pytest.approx(fisher, rel=0.03)
    before, after = [0] * 40 + [1] * 100, [1] * 40 + [0] * 22 + [1] * 78
    mcnemar = stats.binomtest(40, 62).pvalue
    assert pvalue(before, after, is_paired=True) == pytest.approx(mcnemar, rel=0.05)
    first, second = np.random.default_rng(0).normal([[0], [0.2]], size=(2, 300))
    assert pvalue(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue, rel=1e-3)
    paired = stats.ttest_rel(first, second).pvalue
    assert pvalue(first, second, is_paired=True) == pytest.approx(paired, rel=1e-3)


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=5),
    st.booleans(),
    st.sampled_from(["permutation", "rank"]),
    st.sampled_from([THOROUGH, IN_THE_LIMIT]),
)
def test_the_unit_of_the_outcome_and_its_rounding_change_nothing(pairs, is_paired, test, effort):
    first, second = np.transpose(pairs)
    whole = pvalue(first, second, is_paired, test, effort)
    rescaled = pvalue(1000 + first / 3, 1000.1 + second / 3 - 0.1, is_paired, test, effort)
    assert rescaled == pytest.approx(whole, abs=1e-5)
    assert pvalue(second, first, is_paired, test, effort) == pytest.approx(whole, abs=1e-5)


@pytest.mark.parametrize(("sizes", "is_paired"), [((3, 3), False), ((2, 6), False), ((5, 5), True)])
def test_the_smallest_pvalue_is_that_of_a_clean_split(sizes, is_paired):
    first, second = np.arange(sizes[0]), 100 + 2 * np.arange(sizes[1])
    assert smallest_pvalue(*sizes, is_paired=is_paired) == pytest.approx(
        pvalue(first, second, is_paired)
    )


@pytest.mark.parametrize(
    ("ours", "theirs"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("fdr", "fdr_bh")]
)
def test_corrections_are_those_of_statsmodels(ours, theirs):
    families = np.random.default_rng(0).uniform(0, 0.4, size=(3, 6))
    expected = [multipletests(family, method=theirs)[1] for family in families]
    np.testing.assert_allclose(corrected(families, ours), expected)
