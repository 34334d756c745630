import numpy as np
import pytest
from helpers import TYPE_GAMES, typed_subjects
from sklearn.model_selection import GridSearchCV

from gamelearn import choice
from gamelearn.datasets import as_experiment, as_play
from gamelearn.estimation import cross_validate, make_folds, rank_models


@pytest.mark.parametrize("unit", ["subject", "session", "game"])
def test_no_unit_is_on_both_sides(unit):
    data = typed_subjects(24, 0)
    data.records["session"] = data.records["subject"] % 4
    folds, labels = make_folds(data, unit), data.records[unit]
    assert len(folds) == min(10, labels.nunique())
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(288))
    for train, test in folds:
        assert len(train) + len(test) == 288
        assert not set(labels[train]) & set(labels[test])


def test_runs_that_share_a_subject_are_held_out_together():
    play = as_play([[90, 0], [60, 60]], np.ones((4, 2, 2)))
    play.records["subject"] = np.repeat([1, 2, 2, 3, 4, 5, 6, 7], 2)
    runs = [set(play.record_places[test].tolist()) for _, test in make_folds(play, "subject")]
    assert sorted(runs, key=min) == [{0, 1}, {2}, {3}]


@pytest.mark.parametrize("n_games", [3, 6])
def test_intervals_hold_the_gap_with_few_games(n_games):
    rng = np.random.default_rng(0)
    data = as_experiment(TYPE_GAMES[:n_games], np.eye(3)[[0] * n_games] * 40)
    hits = []
    for _ in range(300):
        gaps = rng.normal(1, 0.2, n_games)
        table = rank_models({"best": np.zeros(n_games), "other": -40 * gaps}, data, "game")
        hits.append(table["low"][1] <= 1 <= table["high"][1])
    assert 0.93 <= np.mean(hits) < 1


def test_a_search_from_scikit_learn_can_be_ranked():
    data = typed_subjects(30, 0)
    search = GridSearchCV(choice.PlayerType(), {"rule": ["level 1"]}, cv=choice.GameKFold(2))
    table = cross_validate({"search": search, "plain": choice.PlayerType()}, data, cv=3)
    assert table["gap"].max() == pytest.approx(0, abs=1e-6)


def test_scikit_learn_searches_an_experiment_as_it_does_arrays():
    data = typed_subjects(30, 0)
    grid = {"rule": ["level 1", "maximin"]}
    search = GridSearchCV(choice.PlayerType(), grid, cv=choice.GameKFold(2))
    expected = search.fit(data.games, data.counts).best_score_
    assert search.fit(data).best_score_ == pytest.approx(expected)


def test_a_session_without_choices_is_no_unit():
    data = typed_subjects(24, 0)
    data.records["session"] = data.records["subject"] % 4
    data.records["count"] = (data.records["session"] > 0).astype(int)
    assert len(make_folds(data, "session")) == 3
    assert choice.PlayerType(cluster="session").fit(data).n_clusters_ == 3
