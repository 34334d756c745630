import numpy as np
import pytest
from scipy.linalg import circulant
from sklearn import config_context
from sklearn.model_selection import cross_validate

from gamelearn import choice
from gamelearn.choice import GameKFold, game_groups
from gamelearn.datasets import _copies, load_haruvy_stahl, read_experiment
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


def test_many_small_games_form_no_chains_and_keep_their_copies():
    rng = np.random.default_rng(0)
    games = rng.uniform(0, 100, (10_000, 2, 2, 2))
    games[:500] = swap_players(games[500:1000])[:, :, ::-1].round(1) * 3
    groups = game_groups(games)
    np.testing.assert_array_equal(groups[:500], groups[500:1000])
    assert np.bincount(groups).max() < 100
    assert [len(test) for _, test in GameKFold().split(games)] == [1000] * 10


def test_a_path_of_small_steps_does_not_join_its_ends():
    start, end = np.random.default_rng(0).normal(size=(2, 2, 3, 3))
    groups = game_groups(np.linspace(start, end, 200))
    assert groups[0] != groups[-1]
    assert 3 < len(set(groups)) < 30


def test_many_noisy_copies_are_one_group():
    rng = np.random.default_rng(0)
    games = rng.normal(size=(3, 2, 3, 3)).repeat(300, axis=0)
    groups = game_groups(games + rng.normal(0, 0.01, games.shape))
    np.testing.assert_array_equal(groups, np.arange(3).repeat(300))


def test_folds_are_balanced_around_large_groups():
    games = np.random.default_rng(0).normal(size=(22, 2, 3, 3)).repeat([10, 10] + [1] * 20, axis=0)
    for seed in range(5):
        assert [len(test) for _, test in GameKFold(4, random_state=seed).split(games)] == [10] * 4


def test_groups_arrive_under_metadata_routing():
    games = np.random.default_rng(0).normal(size=(6, 2, 3, 3))
    options = {"cv": GameKFold(2), "params": {"groups": list("abaaab")}, "return_indices": True}
    with config_context(enable_metadata_routing=True):
        found = cross_validate(choice.Uniform(), games, np.ones((6, 3)), **options)
    assert [test.tolist() for test in found["indices"]["test"]] == [[0, 2, 3, 4], [1, 5]]


def test_a_comparison_finds_the_copies_once(monkeypatch):
    calls = []
    find = _copies._centres
    monkeypatch.setattr(_copies, "_centres", lambda *arguments: calls.append(1) or find(*arguments))
    study = load_haruvy_stahl()
    tuned = choice.CorrectedHierarchy(n_units=2, penalties=[1], random_state=0)
    models = {"tuned": tuned, "stack": choice.StackedModel([choice.Uniform()], cv=2)}
    choice.compare_models(models, study.games, study.counts, cv=GameKFold(2))
    assert len(calls) == 1
