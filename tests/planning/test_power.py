"""Power, against formulas and against the table itself on fresh experiments."""

import joblib
import numpy as np
import pandas as pd
import pytest
from labs import HUNT, PENNIES
from scipy import stats
from statsmodels.stats.power import TTestIndPower

from gamelearn.analysis import treatment_table
from gamelearn.choice import ChoiceModel, LogitQRE, PretrainedModel
from gamelearn.datasets import Design
from gamelearn.dynamics import EWA, PretrainedDynamic
from gamelearn.games import Game, make_public_goods, make_symmetric
from gamelearn.planning import power, simulate_experiment
from gamelearn.planning._resampling import _Grid, _moved
from gamelearn.plotting import PowerDisplay


def hunt(hare):
    payoffs = make_symmetric([[9, 0], [hare + 1, hare]])
    return Game(payoffs, row_labels=HUNT.row_labels, col_labels=HUNT.row_labels)


HUNTS = {"safe": hunt(5.5), "bold": hunt(4.5)}
SAME = {"a": HUNT, "b": HUNT}
SMALL = Design(n_players=8, n_sessions=6, n_periods=10)


class Coin(ChoiceModel):
    """Chooses the first action with a given chance."""

    requires_fit = False

    def __init__(self, chance):
        self.chance = chance

    def estimate(self, data):
        return self

    def predict_batch(self, games):
        return np.tile([self.chance, 1 - self.chance], (len(games), 1))


def ewa(delta=0.5):
    return EWA(initial="uniform", lam=0.6, phi=0.8, rho=0.7, delta=delta, eps=0, n0=1, random=())


@pytest.mark.parametrize(
    ("model", "design", "test"),
    [
        (None, SMALL, "permutation"),
        (None, Design("fixed", n_players=8, n_sessions=6), "rank"),
        (ewa(), Design(n_players=4, n_sessions=10, n_matches=3, continuation=0.5), "permutation"),
    ],
)
def test_with_no_effect_the_power_is_the_size(model, design, test):
    result = power(SAME, model, design, test=test, n_simulations=3000)
    assert result.power == pytest.approx(0.05, abs=0.015)
    assert result.sessions_needed is None
    assert "more than" in str(result)


def test_it_agrees_with_the_formula_of_the_t_test():
    """A session's mean of 80 coins is close to normal."""
    result = power(SAME, {"a": Coin(0.47), "b": Coin(0.53)}, SMALL, n_simulations=4000)
    effect = 0.06 / np.sqrt(0.47 * 0.53 / 80)
    curve = result.curve.query("n_sessions >= 6")
    expected = TTestIndPower().power(effect, curve["n_sessions"].to_numpy(), 0.05)
    # An exact test of sums that can tie is a little smaller than 5%.
    np.testing.assert_allclose(curve["power"], expected - 0.01, atol=0.035)
    needed = TTestIndPower().solve_power(effect, power=0.8, alpha=0.05)
    assert result.sessions_needed == pytest.approx(needed + 0.5, abs=1.5)
    np.testing.assert_allclose(result.means["mean"], [0.47, 0.53], atol=0.002)
    np.testing.assert_allclose(result.means["std"], 0.06 / effect, rtol=0.02)


@pytest.mark.parametrize("n_sessions", [1, 4])
def test_one_shot_choices_have_the_power_of_fishers_exact_test(n_sessions):
    design = Design(n_players=12, n_sessions=n_sessions, n_periods=1)
    result = power(SAME, {"a": Coin(0.3), "b": Coin(0.6)}, design, n_simulations=4000)
    n = 12 * n_sessions
    first, second = np.indices((n + 1, n + 1))
    tails = stats.hypergeom(2 * n, first + second, n)
    is_rejected = 2 * np.minimum(tails.cdf(first), tails.sf(first - 1)) <= 0.05
    chances = stats.binom.pmf(first, n, 0.3) * stats.binom.pmf(second, n, 0.6)
    assert result.power == pytest.approx(chances[is_rejected].sum(), abs=0.025)
    assert "by subject" in str(result).replace("\n", " ")


@pytest.mark.parametrize(
    ("design", "options"),
    [
        (Design(n_players=8, n_sessions=7, n_periods=8), {"outcome": "Hare", "last": 3}),
        (Design("fixed", n_players=8, n_sessions=3, n_periods=8), {"test": "rank"}),
    ],
)
def test_it_is_the_rate_at_which_the_table_rejects_in_fresh_experiments(design, options):
    games = {"safe": hunt(6), "bold": hunt(4)}
    result = power(games, ewa(), design, periods="last", **options)
    plays = (simulate_experiment(games, ewa(), design, random_state=seed) for seed in range(150))
    rate = np.mean([treatment_table(p, **options).tests["last_pvalue"][0] <= 0.05 for p in plays])
    assert 0.2 < rate < 0.9
    assert result.power == pytest.approx(rate, abs=0.11)


def test_the_simulation_error_is_the_spread_over_seeds():
    design = Design(n_players=4, n_sessions=5, n_periods=5)
    models = {"a": Coin(0.4), "b": Coin(0.6)}
    results = [power(SAME, models, design, n_simulations=200, random_state=n) for n in range(25)]
    spread = np.std([result.power for result in results], ddof=1)
    assert np.mean([result.std_err for result in results]) == pytest.approx(spread, rel=0.35)


def test_the_forecasters_error_lowers_the_power_and_never_raises_it():
    result = power(HUNTS, PretrainedDynamic(), SMALL, "Stag")
    curve = result.curve.set_index("n_sessions")
    assert (curve["power"] <= curve["if_exact"]).all()
    assert curve.loc[30, "if_exact"] > 0.98
    assert curve.loc[30, "power"] < 0.9
    assert "error on new studies is allowed for" in " ".join(result.notes)
    assert len(PowerDisplay(result).plot().ax_.lines) == 3


def test_the_error_of_the_one_shot_model_enters_too_but_not_that_of_a_users():
    design = Design(n_players=20, n_sessions=10, n_periods=1)
    (pair,) = power(HUNTS, PretrainedModel(), design).pairs.itertuples()
    assert pair.power < pair.if_exact - 0.05
    exact = power(HUNTS, ewa(), SMALL)
    assert exact.curve["power"].equals(exact.curve["if_exact"])
    assert "taken as exact" in exact.cautions[0]


@pytest.mark.parametrize("shift", [-0.1, 0.15])
def test_a_miss_moves_the_mean_and_leaves_choices_whole(shift):
    rng = np.random.default_rng(0)
    choices = (rng.random((1, 200_000)) < 0.3).astype(float)
    moved = _moved(choices, np.array([[shift]]), _Grid(0, 1, 1, can_fall=0.3, can_rise=0.7), rng)
    assert set(np.unique(moved)) == {0, 1}
    assert moved.mean() == pytest.approx(0.3 + shift, abs=0.004)


def test_three_sessions_are_too_few_for_any_effect():
    design = Design(n_players=8, n_sessions=3)
    result = power(SAME, {"a": Coin(0.1), "b": Coin(0.9)}, design)
    assert (result.power, result.sessions_needed) == (0, 4)
    assert "too few units" in result.cautions[0]


def test_of_several_treatments_the_weakest_pair_counts_and_a_correction_costs_power():
    models = {"a": Coin(0.4), "b": Coin(0.47), "c": Coin(0.6)}
    games = dict.fromkeys(models, HUNT)
    plain = power(games, models, SMALL, n_simulations=400)
    corrected = power(games, models, SMALL, correction="bonferroni", n_simulations=400)
    assert plain.pairs["power"].idxmin() == 0
    assert plain.power == plain.pairs["power"][0] > corrected.power + 0.1
    assert plain.sessions_needed == plain.pairs["sessions_needed"].max()


def test_payments_add_up_the_periods():
    design = Design("fixed", n_players=8, n_sessions=5, n_matches=4, continuation=0.75)
    result = power({"a": PENNIES, "b": PENNIES}, Coin(0.5), design, n_simulations=400)
    table = result.payments(per_point=0.1, show_up_fee=5).set_index(["treatment", "player"])
    expected = 5 + 0.1 * 4 * 4 * np.array([10 / 4, 2 / 4])
    np.testing.assert_allclose(table.loc["b", "mean"], expected, rtol=0.02)
    assert table["n_subjects"].tolist() == [20] * 4
    assert table["total"].equals(20 * table["mean"])
    assert ((table["low"] < table["mean"]) & (table["mean"] < table["high"])).all()


def test_payments_under_mean_matching_are_means():
    design = Design("mean", n_players=10, n_sessions=4, n_periods=5)
    table = power(SAME, Coin(0.5), design, n_simulations=400).payments()
    np.testing.assert_allclose(table["mean"], 5 * 9 / 4, rtol=0.01)
    assert table["low"].isna().all()


def test_groups_take_the_classic_rules_with_their_error():
    games = {mpcr: make_public_goods(n_players=4, endowment=5, mpcr=mpcr) for mpcr in (0.3, 0.9)}
    result = power(games, None, Design("fixed", n_sessions=2, n_periods=5), n_simulations=200)
    assert result.question == "Mean action, all periods"
    assert result.means["n_units"].tolist() == [12, 12]
    assert (result.curve["power"] < result.curve["if_exact"]).any()
    assert "Run a pilot" in result.cautions[-1]


def test_a_pilot_that_was_fitted_by_treatment_keeps_its_treatments():
    truths = {name: LogitQRE().with_values({"precision": p}) for name, p in zip("ab", (0.2, 2))}
    design = Design(n_players=100, n_sessions=10, n_periods=1)
    pilot = simulate_experiment(SAME, truths, design, random_state=0).first_period()
    fit = LogitQRE(by="treatment").fit(pilot)
    result = power(SAME, fit, Design(n_players=20, n_periods=1), n_simulations=200)
    expected = [fit.at(treatment=name).predict_proba(HUNT)[0] for name in SAME]
    np.testing.assert_allclose(result.means["mean"], expected, atol=0.015)


def test_workers_change_no_result_and_may_be_on_dask():
    from distributed import Client

    alone = power(HUNTS, None, SMALL, n_simulations=200)
    with Client(processes=False, dashboard_address=None), joblib.parallel_config(backend="dask"):
        shared = power(HUNTS, None, SMALL, n_simulations=200, n_jobs=2)
    pd.testing.assert_frame_equal(alone.curve, shared.curve)


def test_a_parameters_test_has_its_size_and_gains_power_as_its_curve_says():
    def run(precisions, n_sessions):
        models = {n: LogitQRE().with_values({"precision": p}) for n, p in zip("ab", precisions)}
        design = Design(n_players=40, n_sessions=n_sessions, n_periods=1)
        dominant = dict.fromkeys("ab", ((3, 3), (2, 2)) * np.ones((2, 2)))
        estimator = LogitQRE(cluster=None)
        return power(dominant, models, design, parameter="precision", estimator=estimator)

    assert run((1, 1), 2).power <= 0.11
    small, large = run((0.5, 1.1), 2), run((0.5, 1.1), 6)
    curve = small.curve.set_index("n_sessions")["power"]
    assert curve[2] == small.power
    # The precision is the log odds of the dominant action, whose error is known.
    chances = 1 / (1 + np.exp(-np.array([0.5, 1.1])))
    for result, n in (small, 80), (large, 240):
        score = 0.6 / np.sqrt(np.sum(1 / (n * chances * (1 - chances))))
        assert result.power == pytest.approx(stats.norm.cdf(score - 1.96), abs=0.13)
    assert curve[6] == pytest.approx(large.power, abs=0.17)


def test_a_learning_rules_parameter_is_tested_against_a_value():
    design = Design(n_players=8, n_sessions=8, n_periods=20)
    result = power({"x": hunt(5)}, ewa(0.9), design, parameter={"delta": 0}, n_simulations=6)
    assert result.power == 1
    assert result.question == "Against delta = 0"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([HUNT, HUNT], None, SMALL), {}, "games must be a dict"),
        (({"a": HUNT}, None, SMALL), {}, "compares 2 to 12 treatments"),
        (({(1, 2): HUNT, "b": HUNT}, None, SMALL), {}, "must be text or a number"),
        ((SAME, "EWA", SMALL), {}, "'pretrained', 'classic' or a model"),
        ((SAME, 3, SMALL), {}, "must be a dynamic, a choice model or a mixture"),
        ((SAME, None, {"a": SMALL}), {}, r"one for each of \['a', 'b'\]"),
        ((SAME, None, 6), {}, "design must be a Design"),
        ((SAME, None, SMALL, "Deer"), {}, r"an action \(Stag, Hare\)"),
        (({"a": HUNT, "b": PENNIES}, None, SMALL, "Stag"), {}, "'b' has no value"),
        ((SAME, None, SMALL), {"periods": "late"}, "periods must be one of"),
        ((SAME, None, SMALL), {"estimator": EWA()}, "name that too"),
        ((SAME, None, SMALL, "Stag"), {"parameter": "delta"}, "outcome would set"),
        ((SAME, ewa(), SMALL), {"parameter": "gamma"}, "EWA estimates .*got 'gamma'"),
        ((SAME, None, Design(n_sessions=10**4, n_periods=1000)), {}, "the limit is"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        power(*arguments, **options)


def test_groups_of_two_and_of_four_have_one_kind_of_truth_and_their_own_units():
    games = {n: make_public_goods(n_players=n, endowment=5, mpcr=0.6) for n in (2, 4)}
    design = Design("fixed", n_players=12, n_sessions=3, n_periods=4)
    usual, classic = (power(games, m, design, n_simulations=100) for m in (None, "classic"))
    pd.testing.assert_frame_equal(usual.means, classic.means)
    assert usual.means["n_units"].tolist() == [18, 9]


def test_it_says_when_two_treatments_are_the_same_to_the_model():
    assert "no effect is simulated" in power(SAME, None, SMALL, n_simulations=20).cautions[0]
