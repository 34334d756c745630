"""Each analysis on players whose answer is known."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import spearmanr
from statsmodels.regression.linear_model import OLS
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from gamelearn import GameSampler, PopulationLearner, analysis
from gamelearn.games import swap_players
from gamelearn.heuristics import prescriptions
from gamelearn.solvers import expected_payoffs, nash_equilibria, pure_nash, risk_dominant

GAMES = GameSampler(3, random_state=0).sample(6000)


def uniform(games):
    return np.full(games.shape[::2], 1 / games.shape[2])


def level1(games):
    return np.eye(games.shape[2])[games[:, 0].mean(axis=2).argmax(axis=1)]


def equilibrium(games):
    return prescriptions(games, equilibrium=True)["equilibrium"]


class Team:
    def __init__(self, *players):
        self.players = players

    def agent_proba(self, games):
        return np.array([player(games) for player in self.players])


def column(table, key, value="probability"):
    return table.set_index(key)[value].to_dict()


def test_equilibrium_play():
    assert column(analysis.equilibrium_play(uniform, GAMES), "n_equilibria") == pytest.approx(
        {1: 1 / 9, 2: 2 / 9, 3: 3 / 9}
    )
    unique = GAMES[nash_equilibria(GAMES).counts == 1]
    assert column(analysis.equilibrium_play(equilibrium, unique), "n_equilibria")[1] == 1
    by_dominant = column(analysis.equilibrium_play(level1, GAMES, by="n_dominant"), "n_dominant")
    assert by_dominant[2] == 1 > by_dominant[1]
    by_dominated = analysis.equilibrium_play(uniform, GAMES, by="n_dominated")
    assert by_dominated["n_games"].sum() == pure_nash(GAMES).any(axis=(1, 2)).sum()


def test_agents_meet_others_and_never_themselves():
    dominant = GAMES[(prescriptions(GAMES)["br_dominant"].any(axis=1))]
    both = dominant[prescriptions(swap_players(dominant))["br_dominant"].any(axis=1)]
    table = analysis.equilibrium_play(Team(level1, level1, uniform), both, by_agent=True)
    assert column(table.query("n_equilibria == 1"), "agent") == pytest.approx(
        {0: 2 / 3, 1: 2 / 3, 2: 1 / 3}
    )


def test_dominance_play():
    expected = {"dominant": 1 / 3, "avoids_dominated": 2 / 3, "iterated": 1 / 3}
    assert column(analysis.dominance_play(uniform, GAMES), "measure") == pytest.approx(expected)
    assert set(analysis.dominance_play(equilibrium, GAMES)["probability"]) == {1}
    naive = column(analysis.dominance_play(level1, GAMES), "measure")
    assert naive["dominant"] == naive["avoids_dominated"] == 1 > 0.7 > naive["iterated"]


def test_selection_play():
    games = GameSampler(2, mix=2, random_state=0).sample(1000)
    even = column(analysis.selection_play(uniform, games), "measure")
    assert even == pytest.approx(dict.fromkeys(even, 0.25) | {"rd_share": 0.5})
    careful = analysis.selection_play(lambda g: risk_dominant(g).cells.any(axis=2), games)
    assert column(careful.query("measure != 'pd'"), "measure") == {
        "rd": 1,
        "rd_only": 1,
        "both": 1,
        "rd_share": 1,
        "pd_only": 0,
        "neither": 0,
    }
    # In 2x2 games level 1 is right about risk whenever both players' level 1 agree.
    assert column(analysis.selection_play(level1, games), "measure")["rd_share"] == 1


def test_agreement():
    twins = analysis.agreement(Team(level1, level1), GAMES)
    np.testing.assert_allclose(twins[["min", "mean_difference"]], [[1, 0]] * 5)
    pair = analysis.agreement([level1, equilibrium], GAMES).iloc[0]
    expected = spearmanr(level1(GAMES).ravel(), equilibrium(GAMES).round(12).ravel())[0]
    assert pair["mean"] == pytest.approx(expected)
    assert analysis.agreement([level1, uniform], GAMES)["mean_difference"][0] == pytest.approx(
        4 / 9
    )


def test_payoffs():
    assert analysis.mean_payoffs(uniform, GAMES)["payoff"][0] == pytest.approx(GAMES.mean())
    team = Team(uniform, level1, equilibrium)
    pairings = analysis.pairing_payoffs(team, GAMES).query("n_equilibria == 'any'")
    as_row = expected_payoffs(GAMES, level1(GAMES), equilibrium(swap_players(GAMES)))[:, 0]
    as_col = expected_payoffs(GAMES, equilibrium(GAMES), level1(swap_players(GAMES)))[:, 1]
    assert column(pairings, ["agent", "opponent"], "payoff")[1, 2] == pytest.approx(
        np.mean([as_row, as_col])
    )
    by_agent = analysis.mean_payoffs(team, GAMES, by_agent=True).query("n_equilibria == 'any'")
    np.testing.assert_allclose(by_agent["payoff"], pairings.groupby("agent")["payoff"].mean())


def test_the_regression_on_sophistication_is_least_squares():
    team = Team(*(lambda g, s=s: softmax(s * g[:, 0].mean(axis=2), axis=1) for s in range(6)))
    fit = analysis.sophistication_regression(team, GAMES, resample="pairings")
    fit = fit.query("n_equilibria == 1")
    lines = analysis.pairing_payoffs(team, GAMES).query("n_equilibria == 1")
    a, b = lines["agent"] + 1, lines["opponent"] + 1
    theirs = OLS(
        lines["payoff"], np.column_stack([a * 0 + 1, (a + b) / 2, a - b, abs(a - b)])
    ).fit()
    np.testing.assert_allclose(fit["coef"], theirs.params)
    np.testing.assert_allclose(fit["std_err"], theirs.HC1_se, rtol=0.3)
    assert (fit["low"] < fit["coef"]).all()
    assert fit["low"].iloc[2] > 0


def test_the_regressions_intervals_cover_the_mean_over_populations():
    rng, fits = np.random.default_rng(0), []
    for _ in range(150):
        skills = np.arange(1, 11) / 2 * rng.lognormal(0, 0.4, 10)
        team = Team(*(lambda g, s=s: softmax(s * g[:, 0].mean(axis=2), axis=1) for s in skills))
        fits.append(analysis.sophistication_regression(team, GAMES[:200], n_resamples=400)[:4])
    coef, low, high = (np.array([fit[name] for fit in fits]) for name in ("coef", "low", "high"))
    truth = coef.mean(axis=0)
    coverage = ((low < truth) & (truth < high)).mean(axis=0)
    assert coverage.min() >= 0.88
    assert coverage.mean() < 0.99


def test_rules_and_hits():
    noisy = Team(lambda g: softmax(2 * level1(g), axis=1), uniform)
    rules = analysis.extract_rules(noisy, GAMES, by_class=True, by_agent=True)
    planted = np.where((rules["agent"] == 0) & (rules["heuristic"] == "level1"), 2, 0)
    np.testing.assert_allclose(
        rules["coef"][rules["identified"]], planted[rules["identified"]], atol=1e-5
    )
    dropped = rules.query("n_equilibria == 3 and agent == 0 and not identified")
    assert dropped["heuristic"].tolist() == ["level3", "level4", "br_dominant", "dominated"]
    with pytest.warns(PerfectSeparationWarning):
        assert analysis.extract_rules(level1, GAMES)["pseudo_r2"][0] > 0.999
    hits = analysis.heuristic_hits(noisy, GAMES, by_agent=True).query("heuristic == 'level1'")
    np.testing.assert_allclose(hits["modal"], [1] * 5 + [1 / 3] * 5)
    np.testing.assert_allclose(hits["expected"], [1 / (1 + 2 / np.e**2)] * 5 + [1 / 3] * 5)


def test_mixed_play():
    correlation = analysis.mixed_correlation(Team(equilibrium, uniform), GAMES, by_agent=True)
    np.testing.assert_allclose(
        correlation[["spearman", "spearman_support"]], [[1, 1], [np.nan] * 2]
    )
    n_mixed = (~pure_nash(GAMES).any(axis=(1, 2))).sum()
    assert 0.93 * n_mixed < correlation["n_games"][0] < 0.99 * n_mixed
    points = analysis.mixed_play(equilibrium, GAMES)
    np.testing.assert_allclose(points["probability"], points["equilibrium"])
    rules = analysis.mixed_rules(lambda g: softmax(3 * equilibrium(g), axis=1), GAMES)
    np.testing.assert_allclose(rules.query("heuristic == 'equilibrium'")["coef"], 3, atol=1e-5)


def test_histories_match_single_checkpoints(learner):
    for along, single, name in (
        (analysis.rule_history, analysis.extract_rules, "coef"),
        (analysis.mixed_history, analysis.mixed_correlation, "spearman"),
    ):
        history = along(learner, GAMES, generations=[2000, 5000]).query("generation == 5000")
        np.testing.assert_allclose(history[name], single(learner.checkpoints_[5000], GAMES)[name])


def test_an_empty_class_is_nan_and_counted_as_empty(learner):
    seen = analysis.observe(learner, GameSampler(3, mix=1, random_state=0).sample(300))
    tables = {
        "probability": [analysis.equilibrium_play(seen), analysis.selection_play(seen)],
        "mean": [analysis.agreement(seen)],
        "payoff": [analysis.mean_payoffs(seen, by_agent=True), analysis.pairing_payoffs(seen)],
        "coef": [
            analysis.extract_rules(seen, by_class=True).query("heuristic == 'level1'"),
            analysis.mixed_rules(seen),
        ],
        "modal": [analysis.heuristic_hits(seen)],
        "spearman": [analysis.mixed_correlation(seen), analysis.mixed_history(learner, seen.games)],
    }
    for value, own in tables.items():
        for table in own:
            assert table[value].isna().any()
            assert table[value].isna().tolist() == (table["n_games"] == 0).tolist()
    assert analysis.sophistication_regression(seen).query("n_equilibria == 2")["coef"].isna().all()


def test_an_empty_list_of_checkpoints_or_players_names_the_cause(learner):
    for history in analysis.rule_history, analysis.mixed_history:
        with pytest.raises(ValueError, match="generations is empty"):
            history(learner, GAMES, generations=[])
    with pytest.raises(ValueError, match="players is an empty list"):
        analysis.agreement([], GAMES)


def test_bad_players():
    with pytest.raises(TypeError, match="predict_proba"):
        analysis.observe("level1")
    with pytest.raises(ValueError, match="probabilities"):
        analysis.mean_payoffs(lambda games: np.ones((len(games), 3)), GAMES)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_an_observation_does_not_follow_its_player_or_its_games(is_wrapped):
    learner = PopulationLearner([(4,)] * 2, n_generations=10, random_state=0).fit(GameSampler(3))
    games = GameSampler(3, random_state=1).sample(50)
    row, col = learner.predict_proba(games), learner.predict_proba(swap_players(games))
    seen = analysis.observe((lambda g: learner.predict_proba(g)) if is_wrapped else learner, games)
    learner.partial_fit(GameSampler(3), n_generations=2000)
    games[:] = 0
    np.testing.assert_array_equal(seen.row.mean(axis=0), row)
    np.testing.assert_array_equal(seen.col.mean(axis=0), col)
    assert seen.games.any()


def test_a_player_of_one_role_is_observed_in_that_role():
    seen = analysis.observe(lambda g: np.full((len(g), 2), 0.5), np.zeros((4, 2, 2, 3)))
    assert seen.row.shape == (1, 4, 2)
    with pytest.raises(ValueError, match=r"shape \(4, 3\)"):
        analysis.mean_payoffs(seen)
