"""Repeated play of group games."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import logistic

from gamelearn import dynamics, games, load_model, save_model
from gamelearn.choice import LogitQRE
from gamelearn.datasets import Design, read_repeated_play
from gamelearn.dynamics import EWA, RULES, ConditionalCooperation, RepeatLast, make_outlook
from gamelearn.plotting import DistributionDisplay

GOODS = games.make_public_goods(4, endowment=20, mpcr=0.4)
HABITS = {"inertia": 0.5, "nearness": 3.0, "roundness": 0.7}


@pytest.fixture(scope="module")
def play():
    design = Design("random", n_players=8, n_sessions=2, n_periods=5)
    return ConditionalCooperation().simulate_play(GOODS, design=design, random_state=0)


def histories(play):
    """Yield each subject's rows, with what they gave and what their three others gave."""
    records = play.records.astype({"action": int})
    totals = records.groupby(["session", "period", "period_group"])["action"].transform("sum")
    records["others"] = totals - records["action"]
    for _, rows in records.groupby(["session", "subject"]):
        yield rows.index, rows["action"].to_numpy(), rows["others"].to_numpy()


@pytest.mark.parametrize("eps", [0.0, 0.1])  # compiled, and not
def test_ewa_with_habits_equals_a_plain_loop(play, eps):
    actions = np.arange(21)
    roundness = (actions % 5 == 0) * 1 + (actions % 10 == 0)
    expected = np.empty(len(play.records))
    for rows, own, others in histories(play):
        attractions, experience, proba = np.zeros(21), 1, np.full(21, 1 / 21)
        for row, chosen, total in zip(rows, own, others):
            expected[row] = np.log(proba[chosen])
            paid = 20 - actions + 0.4 * (total + actions)
            reward = np.where(actions == chosen, paid, 0.6 * paid)
            attractions = (0.8 * experience * attractions + reward) / (0.5 * experience + 1)
            experience = 0.5 * experience + 1
            tilt = 0.5 * (actions == chosen) - 3 * abs(actions - chosen) / 20 + 0.7 * roundness
            proba = ((1 - eps) * softmax(0.1 * attractions) + eps / 21) * np.exp(tilt)
            proba /= proba.sum()
    values = {"lam": 0.1, "phi": 0.8, "rho": 0.5, "delta": 0.6, "n0": 1, "eps": eps, **HABITS}
    model = EWA(habits=True, initial="uniform").with_values(values)
    assert_allclose(model.log_likelihoods(play), expected)
    assert model.evaluate(play)["log_likelihood"].sum() == pytest.approx(expected.sum())


def test_conditional_cooperation_is_a_censored_regression(play):
    cuts = np.r_[-np.inf, np.arange(20) + 0.5, np.inf] / 20
    expected = np.full(len(play.records), -np.log(21))
    for rows, own, others in histories(play):
        for period in range(1, 5):
            weights = 0.5 ** np.arange(period)[::-1]
            belief, past = (np.average(x[:period], weights=weights) / 20 for x in (others / 3, own))
            chances = np.diff(logistic.cdf(cuts, -0.1 + 0.5 * belief + 0.6 * past, 0.15))
            expected[rows[period]] = np.log(chances[own[period]])
    assert_allclose(ConditionalCooperation(eps=0).log_likelihoods(play), expected)


def test_repeating_is_estimated_by_its_frequency(play):
    repeats = np.mean([a == b for _, own, _ in histories(play) for a, b in pairwise(own)])
    eps = RepeatLast().fit(play).params_["eps"]
    assert 1 - eps + eps / 21 == pytest.approx(repeats, abs=1e-4)


@pytest.mark.parametrize("rule", [*RULES.values(), ConditionalCooperation])
@pytest.mark.parametrize("matching", ["fixed", "random"])
def test_a_group_of_two_plays_as_its_matrix(rule, matching):
    group = games.make_minimum_effort(2, efforts=[1, 2, 4])
    matrix = games.Game(group, row_labels=group.row_labels, col_labels=group.row_labels)
    model, design = rule(payoff_range="own"), Design(matching, n_players=6, n_sessions=3)
    first, second = (model.simulate_play(g, design=design, random_state=0) for g in (group, matrix))
    pd.testing.assert_frame_equal(first.records, second.records)
    scores = [model.score(read_repeated_play(game, first.records)) for game in (group, matrix)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("matching", ["fixed", "random"])
def test_a_group_of_two_is_followed_alike_beside_larger_ones(matching):
    by_name = {f"n{n}": games.make_minimum_effort(n) for n in (2, 4)}
    model = EWA(payoff_range="own", initial="uniform")
    plays = [
        model.simulate_play(g, design=Design(matching), random_state=0) for g in by_name.values()
    ]
    tables = [
        p.records.rename(columns={"pair": "group"}).assign(game=n) for p, n in zip(plays, by_name)
    ]
    both = read_repeated_play(
        by_name, pd.concat(tables).drop(columns="period_group", errors="ignore")
    )
    assert both.select(game="n2").design == plays[0].design
    assert model.score(both.select(game="n2")) == pytest.approx(model.score(plays[0]))


@pytest.mark.parametrize("rule", RULES.values())
@pytest.mark.parametrize("initial", ["auto", "level1", "period0", "period0_sampled"])
def test_a_rule_simulates_what_it_predicts(rule, initial):
    """Under the true model, the choices that it gives some chance occur that often."""
    game = games.make_median_effort(3, efforts=range(1, 4))
    model = rule(payoff_range="own", initial=initial)
    play = model.simulate_play(game, 30, n_periods=4, random_state=0)
    assert_allclose(
        np.mean(model.predict_proba(play), axis=0), np.mean(play.counts, axis=0) / 3, atol=0.06
    )


def test_partners_are_regrouped_for_each_match():
    design = Design("fixed", n_players=15, n_matches=5, n_periods=2, noise=0.1)
    play = RepeatLast().simulate_play(games.make_volunteer(3), design=design, random_state=0)
    first = play.records.query("period == 1")
    pairs = first.merge(first, on=["match", "group"]).query("subject_x < subject_y")
    assert len(pairs) == 75
    assert pairs.duplicated(["subject_x", "subject_y"]).mean() < 0.5
    assert set(play.matchings) == {"fixed"}
    executed = play.records["executed"].astype(int)
    totals = executed.groupby([play.records[n] for n in ("match", "period", "group")]).transform(
        "sum"
    )
    assert_array_equal(play.record_opponent_actions, totals - executed)


def assert_recovered(model, truth):
    table = model.conf_int(0.99).loc[list(truth)].assign(truth=truth)
    assert table["truth"].between(table["low"], table["high"]).all(), table
    assert ((table["high"] - table["low"]) < table["truth"].abs().clip(lower=0.5) * 1.5).all(), (
        table
    )


@pytest.mark.parametrize("matching", ["fixed", "random"])
def test_ewa_is_recovered_from_subjects_who_differ(matching):
    truth = {"lam": 0.15, "phi": 0.8, "delta": 0.6, "sd(lam)": 0.5, "nearness": 3, "roundness": 0.7}
    people = EWA(habits=True, rho=0.5, eps=0, n0=1).with_values(truth)
    design = Design(matching, n_players=24, n_sessions=12, n_periods=10)
    assert_recovered(
        EWA(habits=True).fit(people.simulate_play(GOODS, design=design, random_state=0)), truth
    )


def test_conditional_cooperators_who_differ_are_recovered():
    truth = {"base": -0.1, "slope": 0.6, "persistence": 0.3, "spread": 0.1, "sd(slope)": 0.3}
    people = ConditionalCooperation(eps=0).with_values(truth)
    design = Design("random", n_players=16, n_sessions=10, n_periods=10)
    play = people.simulate_play(GOODS, design=design, random_state=0)
    assert_recovered(ConditionalCooperation(random=["slope"]).fit(play), truth)


def test_two_actions_leave_no_spread_to_estimate():
    play = ConditionalCooperation().simulate_play(games.make_volunteer(4), random_state=0)
    assert "spread" in ConditionalCooperation().fit(play).fixed_


@pytest.mark.filterwarnings("ignore:These runs do not identify")
def test_each_size_of_group_keeps_its_first_period(tmp_path):
    by_name = {n: games.make_minimum_effort(n) for n in (3, 6)}
    starts = {3: np.eye(7)[6], 6: np.eye(7)[0]}
    tables = [
        RepeatLast(initial=starts[n]).simulate_play(game, random_state=0).records.assign(game=n)
        for n, game in by_name.items()
    ]
    save_model(
        RepeatLast(habits=True).fit(read_repeated_play(by_name, pd.concat(tables))),
        tmp_path / "m.npz",
    )
    for n, start in starts.items():
        runs = load_model(tmp_path / "m.npz").simulate(games.make_minimum_effort(n), random_state=0)
        assert_allclose(runs[:, 0].mean(axis=0) / 24, start, atol=0.02)


def test_a_pilots_first_period_serves_a_new_game_with_its_actions():
    pilot = RepeatLast(initial=np.eye(21)[4]).simulate_play(GOODS, random_state=0)
    model = RepeatLast().fit(pilot)
    assert model.simulate(games.make_public_goods(3, mpcr=0.5))[:, 0, 4].mean() / 24 > 0.95
    assert model.simulate(games.make_minimum_effort(4))[:, 0, 4].mean() / 24 < 0.2


def test_counts_do_not_show_the_groups():
    with pytest.raises(ValueError, match="simulate_play"):
        EWA().fit(GOODS, EWA().simulate(GOODS, 3))


def test_a_choice_model_sets_the_first_period():
    game, first = games.make_volunteer(6, nobody=0.2), LogitQRE().with_values({"precision": 11.02})
    runs = RepeatLast(initial=first).simulate(game, random_state=0)
    assert runs[:, 0, 1].mean() / 24 == pytest.approx(0.308, abs=0.01)


@pytest.mark.parametrize(
    "model",
    [dynamics.PretrainedDynamic(), dynamics.make_strategies("0")["grim"], EWA(initial="hs99")],
)
def test_what_needs_a_matrix_says_so(model, play):
    with pytest.raises(ValueError, match="needs the payoff matrix of two"):
        model.simulate(GOODS)
    with pytest.raises(ValueError, match="needs the payoff matrix of two"):
        model.fit(play)


def test_mean_matching_is_refused(play):
    with pytest.raises(ValueError, match="mean matching"):
        EWA(matching="mean").fit(play)
    with pytest.raises(ValueError, match="Mean matching"):
        EWA(matching="mean").simulate(GOODS)


def test_an_outlooks_means_hold_nine_experiments_in_ten():
    model, design = (
        ConditionalCooperation(),
        Design("fixed", n_players=12, n_sessions=2, n_periods=6),
    )
    outlook = make_outlook(GOODS, design=design, rules=model)
    runs = model.simulate(GOODS, 4000, design=design, random_state=1)
    means = (runs @ GOODS.actions / 12).reshape(2000, 2, 6).mean(axis=1)
    assert_allclose(outlook.means["mean"], means.mean(axis=0), atol=0.15)
    is_inside = (outlook.means["low"].to_numpy() <= means) & (
        means <= outlook.means["high"].to_numpy()
    )
    assert_allclose(is_inside.mean(axis=0), 0.9, atol=0.03)
    display = DistributionDisplay.from_outlook(outlook).plot()
    assert_allclose(display.ax_.lines[0].get_ydata(), display.means)


def test_the_default_forecast_allows_for_its_own_error():
    design = Design("fixed", n_sessions=1000, n_periods=3)
    means = make_outlook(GOODS, design=design, n_runs=100).means
    assert (means["high"] - means["low"]).min() > 10


def test_habits_beat_repeating_in_a_real_study(reference):
    play = read_repeated_play(GOODS, reference / "groups/fischbacher_gaechter/play.csv")
    assert play.design == Design("random", n_players=24, n_sessions=3, n_periods=10)
    train, test = play.select(session=[1, 2, 3]), play.select(session=[4, 5, 6])
    models = RepeatLast(), ConditionalCooperation(), EWA(habits=True)
    scores = [model.fit(train).score(test) for model in models]
    assert -np.log(21) < scores[0] < scores[1] < scores[2]
