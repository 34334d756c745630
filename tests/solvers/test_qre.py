import numpy as np
import pytest
from helpers import STAG_HUNT, integer_games
from hypothesis import given
from scipy.optimize import brentq
from scipy.special import softmax

from gamelearn.solvers import logit_qre, regret, risk_dominant


@given(integer_games())
def test_is_a_fixed_point_that_tends_to_equilibrium(game):
    precisions = np.array([0, 0.3, 2, 2000])
    row, col = logit_qre(game, precisions)
    np.testing.assert_allclose(
        softmax(precisions[:, None] * (col @ game[0].T), axis=1), row, atol=1e-7
    )
    np.testing.assert_allclose(
        softmax(precisions[:, None] * (row @ game[1]), axis=1), col, atol=1e-7
    )
    assert regret(game, row[-1], col[-1]).max() < 1e-3


def test_a_symmetric_two_by_two_branch_ends_at_the_risk_dominant_equilibrium():
    row, col = logit_qre(STAG_HUNT, 50)
    assert risk_dominant(STAG_HUNT).cells[row.argmax(), col.argmax()]


@pytest.mark.parametrize("precision", [1e5, 1e6])
def test_an_action_too_rare_for_a_plain_sum_can_decide_the_branch(precision):
    game = (
        [[1, 0, 1, 1], [0, 1, 0, 0], [1, 1, 0, 1], [1, 1, 1, 0]],
        [[1, 1, 1, 0], [1, 0, 1, 1], [0, 0, 1, 1], [0, 1, 0, 0]],
    )
    row, col = logit_qre(game, precision)
    np.testing.assert_allclose(softmax(precision * (game[0] @ col)), row, atol=1e-7)
    np.testing.assert_allclose(softmax(precision * (row @ game[1])), col, atol=1e-7)
    # Column 1 leads columns 2 and 3 by a gap. The first row's share is exp(-precision * gap) / 2.
    # It tips column 2 over 3, which tips row 3 over 2, which opens the gap: to first order, the gap
    # is that share times precision**3 / 18.
    gap = brentq(lambda gap: np.exp(-precision * gap) / 2 - 18 * gap / precision**3, 0, 1)
    expected = [0, 0, 1 / 2, 1 / 2], [0, (1 + 2 * gap) / 3, (1 - gap) / 3, (1 - gap) / 3]
    np.testing.assert_allclose([row, col], expected, rtol=0, atol=2e-7)


def test_shapes_and_bad_precisions():
    games = np.random.default_rng(0).normal(size=(4, 2, 2, 3))
    row, col = logit_qre(games, [5, 1])
    assert (row.shape, col.shape) == ((4, 2, 2), (4, 2, 3))
    np.testing.assert_allclose(logit_qre(games[2], 1)[1], col[2, 1], atol=1e-9)
    for precision in -1, np.nan, 1e12:
        with pytest.raises(ValueError, match="precision"):
            logit_qre(games, precision)
