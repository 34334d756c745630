import numpy as np
import pytest
from helpers import STAG_HUNT, brute_force, integer_games
from hypothesis import given

from gamelearn.datasets import read_experiment
from gamelearn.solvers import best_replies, expected_payoffs, lemke_howson, regret


@given(integer_games())
def test_every_label_leads_to_an_extreme_equilibrium(game):
    expected = brute_force(game)[0]
    for label in range(sum(game.shape[1:])):
        exact = lemke_howson(game, label=label, fractions=True)
        assert tuple(map(tuple, exact)) in expected
        floats = np.concatenate(lemke_howson(game, label=label))
        np.testing.assert_allclose(floats, np.concatenate(exact).astype(float), atol=1e-10)


@pytest.mark.parametrize("shape", [(3000, 2, 3, 4), (3, 2, 60, 50)])
def test_batches_and_large_games(shape):
    rng = np.random.default_rng(0)
    for games in rng.normal(size=shape), rng.integers(0, 4, shape)[:200]:
        assert regret(games, *lemke_howson(games, label=1)).max() < 1e-9


def test_a_large_zero_sum_game_full_of_ties():
    matrix = np.random.default_rng(0).integers(0, 100, (200, 200))
    row, col = lemke_howson((matrix, -matrix))
    assert min(row.min(), col.min()) == 0
    assert regret((matrix, -matrix), row, col).max() < 1e-8


def test_the_travellers_dilemma_ends_at_the_lowest_claim():
    own, other = np.meshgrid(np.arange(180, 301), np.arange(180, 301), indexing="ij")
    payoffs = np.minimum(own, other) + 5 * np.sign(other - own)
    row, col = lemke_howson((payoffs, payoffs.T), label=120)
    assert row[0] == col[0] == 1


def test_the_largest_lab_games(reference):
    games = [game for game in read_experiment(reference / "human").games if game.shape[1] > 60]
    assert len(games) == 4
    assert max(regret(game, *lemke_howson(game)).max() for game in games) < 1e-9


def test_payoffs_regret_and_best_replies_by_hand():
    assert expected_payoffs(STAG_HUNT, [0.5, 0.5], [0.25, 0.75]).tolist() == [1.625, 2.375]
    assert regret(STAG_HUNT, [0.5, 0.5], [0.25, 0.75]).tolist() == [0.625, 0.125]
    assert best_replies([STAG_HUNT] * 2, [[1, 0], [0.5, 0.5]]).tolist() == [[1, 0], [0, 1]]


def test_bad_arguments():
    with pytest.raises(ValueError, match="label must be an integer from 0 to 3"):
        lemke_howson(STAG_HUNT, label=4)
    with pytest.raises(ValueError, match="row must hold probabilities"):
        regret(STAG_HUNT, [1, 1], [1, 0])
    with pytest.raises(ValueError, match="col must have shape"):
        best_replies(STAG_HUNT, [1, 0, 0])
