import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from gamelearn.datasets import read_repeated_play
from gamelearn.dynamics import (
    EWA,
    Automaton,
    HistoryModel,
    Reinforcement,
    _history_model,
    horse_race,
)
from gamelearn.estimation import make_folds
from gamelearn.games import Game, load_game

SEXES = load_game("battle_of_the_sexes")
TAKING_TURNS = Automaton(
    plays={"o": "Opera", "f": "Football"},
    moves=[("o", "Opera", None, "f"), ("f", "Football", None, "o")],
    eps=0.1,
    matching="fixed",
)
PAIRS = {"n_players": (1, 1), "n_periods": 10}


@pytest.fixture(scope="module")
def turns():
    return TAKING_TURNS.simulate_play(SEXES, 150, random_state=0, **PAIRS)


@pytest.fixture(scope="module")
def fitted(turns):
    return HistoryModel(random_state=0).fit(turns)


def test_it_learns_what_no_attraction_can_and_simulates_it(fitted):
    fresh = TAKING_TURNS.simulate_play(SEXES, 150, random_state=1, **PAIRS)
    best = TAKING_TURNS.score(fresh)
    assert best > fitted.score(fresh) > best - 0.06
    rows, _ = fitted.simulate(SEXES, 500, random_state=0, **PAIRS)
    assert np.abs(np.diff(rows[:, :, 0])).mean() == pytest.approx(0.9, abs=0.03)


def test_labels_and_units_change_nothing(fitted, turns):
    labels = SEXES.row_labels[::-1]
    moved = Game(7 * SEXES.payoffs[:, ::-1, ::-1] - 3, row_labels=labels, col_labels=labels)
    again = read_repeated_play(moved, turns.records)
    np.testing.assert_allclose(fitted.log_likelihoods(again), fitted.log_likelihoods(turns))


def test_no_choice_is_predicted_from_itself_or_from_later_ones(fitted, turns):
    table = turns.records.copy()
    is_late = table["period"] >= 6
    table.loc[is_late, ["action", "opponent_action"]] = "Opera"
    before, after = (fitted.predict_proba(p) for p in (turns, read_repeated_play(SEXES, table)))
    np.testing.assert_array_equal(np.array(before)[:, :, :6], np.array(after)[:, :, :6])
    assert np.abs(np.subtract(before, after)[:, :, 6]).max() > 0.5  # the change itself is heeded


def test_held_out_subjects_are_not_trained_on():
    class Counting(LogisticRegression):
        def fit(self, X, y):
            self.n_chosen_ = y.sum()
            return super().fit(X, y)

    play = EWA(matching="random", eps=0.5).simulate_play([[0, 90], [60, 0]], 1, random_state=0)
    folds = make_folds(play, "subject", 4)
    assert [len(fold.test) for fold in folds] == [6 * 12] * 4
    model = HistoryModel(estimator=Counting(max_iter=500)).fit(play.take(folds[0].train))
    assert model.estimator_.n_chosen_ == 18 * 12


@pytest.mark.parametrize(("matching", "shape"), [("mean", (3, 3)), ("random", (4, 25))])
def test_other_matchings_and_larger_games(fitted, matching, shape):
    game = 100 * np.random.default_rng(0).random((2, *shape))
    truth = EWA(matching=matching, initial="uniform", lam=0.1)
    train, test = (truth.simulate_play(game, 30, n_players=(6, 6), random_state=s) for s in (0, 1))
    guessing = -np.log(shape).mean()
    score = HistoryModel(random_state=0).fit(train).score(test)
    assert (score - guessing) / (truth.score(test) - guessing) > 0.85
    _, cols = fitted.simulate(game, 2, n_players=(2, 2), n_periods=3, random_state=0)
    assert cols.shape == (2, 3, shape[1])


def test_a_horse_race_says_how_complete_each_rule_is(turns):
    models = {
        "history": HistoryModel(random_state=0),
        "rule": Reinforcement(initial="uniform"),
        "true": TAKING_TURNS,
    }
    table = horse_race(models, turns, n_splits=2).set_index("model")
    gains = np.log(2) - table["nll"]
    np.testing.assert_allclose(table["completeness"], gains / gains["history"], atol=1e-9)
    assert table["completeness"]["rule"] < 0.1 < 1 < table["completeness"]["true"]


def test_it_must_be_fitted_and_repeats_itself(fitted, turns):
    with pytest.raises(NotFittedError):
        clone(fitted).simulate(SEXES, n_players=(1, 1))
    assert clone(fitted).fit(turns).score(turns) == fitted.score(turns)


def test_it_matches_the_trial_on_real_pairs(reference):
    play = read_repeated_play(reference / "repeated/coordination").select(game="hawk_dove")
    assert horse_race({"history": HistoryModel(random_state=0)}, play)["nll"][0] < 0.453 + 0.01


def test_merging_repeated_examples_predicts_as_well(monkeypatch):
    truth = EWA(matching="fixed", initial="uniform", lam=0.05)
    train, test = (
        truth.simulate_play([[60, 0], [40, 40]], 40, n_periods=3, random_state=seed)
        for seed in (0, 1)
    )
    merged = HistoryModel(random_state=0).fit(train)
    monkeypatch.setattr(_history_model, "_FEW_DISTINCT", 0)
    whole = HistoryModel(random_state=0).fit(train)
    assert merged.estimator_.min_samples_leaf < whole.estimator_.min_samples_leaf
    assert merged.score(test) == pytest.approx(whole.score(test), abs=0.005)


def test_one_pass_gives_both_scores(fitted, turns):
    fits, periods = fitted.score_and_evaluate(turns)
    np.testing.assert_allclose(fits, fitted.log_likelihoods(turns))
    assert periods.equals(fitted.evaluate(turns))


def test_steps_scored_together_keep_their_likelihoods(fitted, turns, monkeypatch):
    monkeypatch.setattr(_history_model, "_MOST_ACTIONS_AT_ONCE", 3 * 2 * len(turns))
    ragged = turns.take(np.flatnonzero(turns.record_periods <= turns.record_places % 10))
    late = turns.take(np.flatnonzero(turns.record_periods >= 5))
    for play in ragged, late:
        np.testing.assert_allclose(fitted.score_and_evaluate(play)[0], fitted.log_likelihoods(play))
