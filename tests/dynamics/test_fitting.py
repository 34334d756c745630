import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, chisquare
from sklearn.base import clone

from gamelearn.choice import CognitiveHierarchy
from gamelearn.datasets import as_play, load_haruvy_stahl, read_repeated_play
from gamelearn.dynamics import (
    EWA,
    LBRIAE,
    Dynamic,
    ErevRoth,
    IdentificationWarning,
    MentalReplicator,
    goodness_of_fit,
    horse_race,
    make_dynamics,
)
from gamelearn.games import Game

GAMES = list(load_haruvy_stahl().games)
PENNIES = [[[90, 10], [20, 50]], [[10, 70], [60, 30]]]


def runs_of(model, n_runs=40, seed=0):
    return [model.simulate(game, n_runs, random_state=seed + i) for i, game in enumerate(GAMES)]


def assert_recovered(fitted, truth):
    summary = fitted.summary_
    assert (summary["status"] == "ok").all()
    planted = [getattr(truth, name) for name in summary.index]
    assert (np.abs(summary["estimate"] - planted) < 4 * summary["std_err"]).all()


@pytest.mark.parametrize(
    "truth",
    [MentalReplicator(nu=0.05, beta=0.5, eps=0.2), LBRIAE(nu=0.15, delta=0.4, theta=0.6, eps=0.1)],
)
def test_planted_parameters_are_recovered_from_several_games(truth):
    fitted = type(truth)().fit(GAMES, runs_of(truth))
    assert_recovered(fitted, truth)
    assert fitted.get_params() == type(truth)().get_params()


@pytest.mark.filterwarnings("ignore::gamelearn.dynamics.IdentificationWarning")
@pytest.mark.parametrize(
    "truth", [EWA(lam=0.1, phi=0.7, delta=0.4), ErevRoth(beta=0.7, strength=0.5, aspiration=0.4)]
)
def test_predictions_are_recovered_where_parameters_trade_off(truth):
    fitted = type(truth)(initial="hs99", free=list(truth.parameters)).fit(GAMES, runs_of(truth))
    fresh = runs_of(truth, seed=9)
    true_proba = np.array(truth.predict_proba(GAMES, fresh))

    def error(model):
        return np.abs(model.predict_proba(GAMES, fresh) - true_proba).mean()

    assert error(fitted) < 0.004 < 0.02 < error(type(truth)())


@pytest.mark.parametrize("n_players", [(1, 1), (8, 3)])
def test_two_populations_with_a_sampled_period_0(n_players):
    truth = LBRIAE(initial="period0_sampled", nu=0.1, delta=0.3, theta=0.6)
    runs = truth.simulate(
        PENNIES, 900 // sum(n_players), n_players=n_players, n_periods=8, random_state=0
    )
    assert_recovered(LBRIAE(initial="period0_sampled", fixed=["eps"]).fit(PENNIES, runs), truth)


def test_a_sampled_period_0_is_summed_over():
    game, run = [[90, 0], [60, 60]], np.array([[1, 3], [2, 2], [0, 4]])
    total = 0
    for k in range(5):
        fit = EWA(initial="uniform").evaluate(game, np.vstack([[k, 4 - k], run]))["log_likelihood"]
        total += binom.pmf(k, 4, 0.5) * np.exp(fit[1:].sum())
    summed = EWA(initial="period0_sampled").evaluate(game, run)["log_likelihood"].sum()
    assert summed == pytest.approx(np.log(total))


def test_with_too_many_outcomes_period_0_is_simulated():
    model = EWA(initial="period0_sampled")
    runs = model.simulate(GAMES[3], 5000, n_players=200, n_periods=1, random_state=0)
    np.testing.assert_allclose(
        model.predict_proba(GAMES[3], runs[0])[0], runs.mean(axis=(0, 1)) / 200, atol=0.005
    )


def test_unidentified_parameters_are_named():
    # Two periods show only how much the start and the payoffs weigh, not n0, rho and phi apart.
    runs = [own[:, :2] for own in runs_of(EWA())]
    with pytest.warns(IdentificationWarning, match="rho"):
        summary = EWA(free=["eps", "n0"]).fit(GAMES, runs).summary_
    assert summary["std_err"].isna().tolist() == (summary["status"] != "ok").tolist()
    assert summary.loc["eps", "status"] == "ok"


def test_measures_by_hand():
    run, first = np.array([[10, 5, 5]]), np.array([0.4, 0.4, 0.2])
    line = EWA(initial=first).evaluate(GAMES[0], run).iloc[0]
    assert line["log_likelihood"] == pytest.approx(run[0] @ np.log(first))
    assert line["chi_square"] == pytest.approx(chisquare(run[0], 20 * first)[0])
    assert line["mse"] == pytest.approx((0.1**2 + 0.15**2 + 0.05**2) / 3)


def test_totals_follow_the_papers_rules():
    runs = runs_of(EWA(), 3)
    table = (
        goodness_of_fit({"ewa": EWA()}, GAMES, runs).query("periods == 'later'").set_index("game")
    )
    games, total = table.drop("total"), table.loc["total"]
    assert games.loc["1", "log_likelihood"] == pytest.approx(
        EWA().evaluate(GAMES[0], runs[0]).query("period > 1")["log_likelihood"].sum() / 3
    )
    assert total["log_likelihood"] == pytest.approx(games["log_likelihood"].sum())
    assert total["chi_square"] == pytest.approx(games["chi_square"].mean())
    assert total["rmse"] == pytest.approx(np.sqrt((games["rmse"] ** 2).mean()))


def test_names_are_those_of_each_runs_game():
    models, runs = {"ewa": EWA()}, runs_of(EWA(), 2)
    table = goodness_of_fit(models, GAMES, runs, names=list("aabbccddee"))
    assert table["game"].unique().tolist() == [*"abcde", "total"]
    for names in "abcde", "aaabbbcccdddeee":
        with pytest.raises(ValueError, match="each of the 10 runs"):
            goodness_of_fit(models, GAMES, runs, names=list(names))


def test_runs_of_unequal_length_and_changing_size_are_followed_as_on_their_own():
    runs = [
        np.array(run)
        for run in ([[5, 3, 2], [1, 1, 0], [0, 9, 30]], [[4, 4, 2]], [[1, 2, 3], [3, 2, 1]])
    ]
    for model in make_dynamics(["actual", "period0_sampled"]).values():
        for run, together in zip(runs, model.predict_proba(GAMES[0], runs)):
            np.testing.assert_allclose(together, model.predict_proba(GAMES[0], run))


@pytest.mark.parametrize(
    ("game", "runs", "message"),
    [
        (GAMES[0], [[[5, 3, 2], [0, 0, 0], [1, 2, 3]]], "Run 0 has a missing period.*index 1"),
        (GAMES[0], [[[5, 3, 2], [np.nan] * 3]], "Run 0.*NaN"),
        (GAMES[0], [[[0.5, 0.3, 0.2]]], "shares"),
        (GAMES[0], [[[5, 3]]], "shape"),
        (GAMES[0], [[[1, 0, 0]]], "fixed pairs"),
        (GAMES[:2], np.ones((3, 4, 3)), "2 games for 3 runs"),
        (PENNIES, [[[5, 3]]], "asymmetric"),
    ],
)
def test_bad_runs(game, runs, message):
    with pytest.raises(ValueError, match=message):
        EWA().fit(game, runs)


def test_a_horse_race_finds_the_true_model():
    study = load_haruvy_stahl()
    initials = {"uniform": "uniform", "fitted": CognitiveHierarchy().fit(study.games, study.counts)}
    models = {n: m for n, m in make_dynamics(initials).items() if n.startswith(("mr", "lbriae"))}
    table = horse_race(models, GAMES, runs_of(clone(models["lbriae/fitted"]), 6), n_splits=2)
    assert table["model"][0] == "lbriae/fitted"
    assert (table["low"][1:] > 0).all()


def test_real_pairs_are_better_described_after_a_fit(reference):
    play = read_repeated_play(reference / "repeated")
    model, (train, test) = LBRIAE(payoff_range=(0, 16)), (play.counts[:25], play.counts[25:])
    before = model.score(play.games[0], test)
    assert (
        model.fit(play.games[:25], train).score(play.games[0], test)
        > max(before, np.log(0.5)) + 0.05
    )


def test_selected_choices_are_still_predicted_from_all_that_happened():
    play = as_play(GAMES[3], LBRIAE().simulate(GAMES[3], 4, random_state=0))
    play.records["half"] = play.records.index % 2
    fits = LBRIAE().log_likelihoods(play)
    is_kept = (play.records["half"] == 1) & (play.records["period"] > 5)
    part = play.select(half=1).select(period=range(6, 13))
    np.testing.assert_allclose(LBRIAE().log_likelihoods(part), fits[is_kept])
    lines = LBRIAE().evaluate(part)
    assert lines["period"].min() == 6
    assert lines["log_likelihood"].sum() == pytest.approx(fits[is_kept].sum())
    apart = LBRIAE(fixed=["nu", "theta", "eps"], by="half").fit(play)
    assert apart.evaluate(play)["log_likelihood"].sum() == pytest.approx(apart.log_likelihood_)


@pytest.mark.parametrize("matching", ["mean", "auto"])
def test_a_period_with_nobody_to_meet_is_scored_and_teaches_nothing(matching):
    lines = pd.DataFrame({"period": [1, 2, 3], "row_action": [1, 2, 1], "col_action": [1, None, 2]})
    with warnings.catch_warnings(action="ignore"):
        play = read_repeated_play(Game(PENNIES), lines.assign(pair=1))
        fits = EWA(matching=matching).log_likelihoods(play)
    row, col = EWA().predict_proba(PENNIES, ([[1, 0], [1, 0]], [[1, 0], [0, 1]]))
    np.testing.assert_allclose(
        np.exp(fits), [row[0, 0], col[0, 0], row[1, 1], row[1, 0], col[1, 1]]
    )


def test_bounds_and_attributes_declare_parameters_too():
    class Lazy(Dynamic):
        bounds: ClassVar = {"inertia": (0, 1)}
        inertia: float = 0.3

        def update(self, state, feedback):
            return state, self.inertia * feedback.shares + (1 - self.inertia) * state

    runs = Lazy(inertia=0.7).simulate(GAMES[3], 100, random_state=0)
    assert_recovered(Lazy().fit(GAMES[3], runs), Lazy(inertia=0.7))


def test_predictions_and_measures_follow_the_runs_once():
    updates = []

    class Counting(LBRIAE):
        def update(self, state, feedback):
            updates.append(len(feedback.shares))
            return super().update(state, feedback)

    runs = LBRIAE().simulate(GAMES[0], 7, n_periods=4, random_state=0)
    for method in Counting().predict_proba, Counting().evaluate, Counting().score:
        updates.clear()
        method(GAMES[0], runs)
        assert updates == [7, 7, 7]
