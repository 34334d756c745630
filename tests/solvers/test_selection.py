import numpy as np
import pytest
from helpers import integer_games, relabelled_games
from hypothesis import given

from gamelearn import GameSampler
from gamelearn.games import Game, load_game, make_symmetric, swap_players
from gamelearn.solvers import payoff_dominant, pure_nash, risk_dominant
from gamelearn.solvers._regions import best_reply_shares


@pytest.mark.parametrize(
    ("name", "by_payoff", "by_risk"),
    [
        ("stag_hunt", "selected", "selected"),
        ("prisoners_dilemma", "selected", "selected"),
        ("battle_of_the_sexes", "none", "tie"),
        ("matching_pennies", "none", "none"),
    ],
)
def test_textbook_games(name, by_payoff, by_risk):
    game = load_game(name)
    assert (payoff_dominant(game).status, risk_dominant(game).status) == (by_payoff, by_risk)


@given(integer_games(largest=2, smallest=2))
def test_two_by_two_follows_the_nash_product(game):
    cells = np.argwhere(pure_nash(game, strict=True))
    if len(cells) == 2:
        products = [
            (game[0, i, j] - game[0, 1 - i, j]) * (game[1, i, j] - game[1, i, 1 - j])
            for i, j in cells
        ]
        expected = [
            cell.tolist() for cell, product in zip(cells, products) if product == max(products)
        ]
        assert np.argwhere(risk_dominant(game).cells).tolist() == expected


def test_areas_for_three_actions_are_exact():
    # Against (x, y, z), the first row is best where 2x > y and 2x > z.
    shares, error = best_reply_shares(np.diag([2.0, 1, 1])[None])
    np.testing.assert_allclose(shares, [[8 / 15, 7 / 30, 7 / 30]], rtol=1e-14)
    assert error == 0


@pytest.mark.parametrize("shape", [(3, 3), (2, 4), (4, 4), (5, 5), (7, 7)])
def test_shares_agree_with_sampled_beliefs(shape):
    rng = np.random.default_rng(0)
    payoffs, beliefs = rng.normal(size=(5, *shape)), rng.dirichlet(np.ones(shape[1]), 200_000)
    sampled = [np.bincount((beliefs @ m.T).argmax(axis=1), minlength=shape[0]) for m in payoffs]
    np.testing.assert_allclose(best_reply_shares(payoffs)[0], np.array(sampled) / 2e5, atol=0.006)


@pytest.mark.parametrize("n", [3, 4, 8])
def test_pure_coordination_is_a_tie(n):
    for select in payoff_dominant, risk_dominant:
        cells, status = select(make_symmetric(np.eye(n)))
        assert (status, cells.sum()) == ("tie", n)


def test_the_safest_replies_can_miss_each_other():
    games = GameSampler(3, mix=3, random_state=0).sample(300)
    cells, status = risk_dominant(games)
    assert set(status) == {"selected", "none"}
    assert not (cells & ~pure_nash(games)).any()


@given(relabelled_games())
def test_selection_follows_relabelling_and_swapping(case):
    game, moved, rows, cols = case
    for select in payoff_dominant, risk_dominant:
        cells = select(game).cells
        np.testing.assert_array_equal(select(moved / 10).cells, cells[rows][:, cols])
        np.testing.assert_array_equal(select(swap_players(game)).cells, cells.T)


@pytest.mark.parametrize("wrap", [np.array, Game])
def test_payoffs_that_floats_would_merge(wrap):
    game = wrap([[[10**17 + 1, 0], [10**17, 1]], [[1, 0], [5, 0]]])
    for cells in pure_nash(game), payoff_dominant(game).cells, risk_dominant(game).cells:
        assert np.argwhere(cells).tolist() == [[0, 0]]
    assert pure_nash(swap_players(game)).sum() == 1
