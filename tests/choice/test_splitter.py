import numpy as np
import pytest
from scipy.linalg import circulant

from gamelearn.choice import GameKFold, game_groups
from gamelearn.datasets import read_experiment
from gamelearn.games import swap_players


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 4), (5, 4), (6, 6), (30, 30)])
def test_copies_relabellings_rescalings_and_roles_stay_together(shape):
    rng = np.random.default_rng(0)
    games = []
    for game in rng.integers(0, 100, (5, 2, *shape)):
        moved = game[:, rng.permutation(shape[0])][:, :, rng.permutation(shape[1])]
        rescaled = np.round(moved * np.array([0.8, 3])[:, None, None] + 15)
        games += [game, game.copy(), moved, rescaled, swap_players(rescaled)]
    assert game_groups(games).tolist() == np.arange(5).repeat(5).tolist()
    tests = [sorted(test // 5) for _, test in GameKFold(5).split(games)]
    assert sorted(tests) == [[group] * 5 for group in range(5)]


def test_users_groups_are_kept_together_as_well():
    games = np.random.default_rng(0).normal(size=(6, 2, 3, 3))
    games[1] = games[2]
    tests = [test.tolist() for _, test in GameKFold(4).split(games, groups=list("aabcde"))]
    assert sorted(tests) == [[0, 1, 2], [3], [4], [5]]
    with pytest.raises(ValueError, match="Too few games.*there are 5"):
        list(GameKFold(6).split(games))


def test_the_lab_views_form_45_groups(reference):
    lab = read_experiment(reference / "human").select(shape="3x3")
    assert (len(lab), game_groups(lab.games).max() + 1) == (89, 45)


def test_large_games_whose_rows_look_alike():
    rng = np.random.default_rng(0)
    for _ in range(10):
        game = np.array([circulant(rng.integers(0, 10, 9)) for _ in range(2)])
        moved = game[:, rng.permutation(9)][:, :, rng.permutation(9)]
        assert game_groups([game, 3 * moved + 1]).tolist() == [0, 0]
