import numpy as np
import pandas as pd
import pytest

from gamelearn.datasets import load_haruvy_stahl, make_experiment, make_play
from gamelearn.games import Game

WIDE = Game(np.arange(12).reshape(2, 2, 3), title="wide")
RECORDS = pd.DataFrame(
    {
        "treatment": ["High", "High", "High", "low", "low", "low"],
        "subject": [1, 2, 3, 4, 5, 4],
        "player": ["col", "row", "row", "row", "col", "row"],
        "age": [20, 21, 20, 30, 20, 30],
    }
)
ACTIONS, ONE_GAME = np.array([2, 0, 1, 1, 0, 0]), np.zeros(6, dtype=int)


def lists(arrays):
    return [array.tolist() for array in arrays]


@pytest.fixture
def study():
    return make_experiment(RECORDS, [WIDE], ONE_GAME, ACTIONS)


def test_counts_add_up_the_records_of_each_treatment_and_role(study):
    assert lists(study.counts) == [[1, 1], [0, 0, 1], [1, 1], [1, 0, 0]]
    assert study.views["treatment"].tolist() == ["High", "High", "low", "low"]
    assert study.games[1][0].tolist() == [[6, 9], [7, 10], [8, 11]]


def test_any_column_selects(study):
    assert lists(study.select(age=20).counts) == [[0, 1], [0, 0, 1], [1, 0, 0]]
    assert study.select(treatment="high", shape="2x3").counts.tolist() == [[1, 1]]
    assert study.select(subject=["4", 5.0]).records["subject"].tolist() == [4, 5, 4]
    assert study.select(age=range(25, 99)).views["n_choices"].tolist() == [2]
    with pytest.raises(ValueError, match="no treatment 'mid'; they have High, low"):
        study.select(treatment="mid")
    with pytest.raises(ValueError, match="no column 'sex'; they have treatment, subject"):
        study.select(sex=1)


def test_views_can_be_reordered_and_repeated():
    study = load_haruvy_stahl()
    picked = study[np.array([3, 0, 3])]
    np.testing.assert_array_equal(picked.counts, study.counts[[3, 0, 3]])
    assert picked.records["count"].sum() == picked.views["n_choices"].sum() == picked.counts.sum()


def test_selected_runs_start_at_their_first_period_left():
    records = RECORDS.assign(run=list("aaabbb"), period=[0, 0, 1, 0, 0, 1])
    play = make_play(records, [WIDE], ONE_GAME, ACTIONS)
    assert lists(play.counts[0]) == [[[1, 0], [0, 1]], [[0, 0, 1], [0, 0, 0]]]
    late = play.select(treatment="low", period=1)
    assert lists(late.counts[0]) == [[[1, 0]], [[0, 0, 0]]]
    assert late.runs[["run", "n_periods"]].to_numpy().tolist() == [["b", 1]]
