from math import factorial

import numpy as np
import pandas as pd
import pytest
from helpers import STAG_HUNT, TYPE_GAMES, typed_subjects
from scipy.special import softmax

from gamelearn import choice
from gamelearn.choice import _standard
from gamelearn.datasets import as_experiment, load_haruvy_stahl
from gamelearn.games import swap_players
from gamelearn.heuristics import fit_conditional_logit, prescriptions
from gamelearn.solvers import logit_qre

PENNIES = np.array([[[9, 0], [0, 1]], [[0, 1], [1, 0]]])
GAMES = np.random.default_rng(2).integers(1, 60, (30, 2, 3, 3)).astype(float)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_the_qre_is_the_literatures_in_any_unit(unit):
    games = unit * np.array([PENNIES, swap_players(PENNIES)])
    model = choice.LogitQRE().fit(games, 1000 * np.array(logit_qre(PENNIES, 2)))
    assert model.params_["precision"] == pytest.approx(2 / unit, rel=1e-4)
    assert model.predict_proba(games)[0, 0] == pytest.approx(0.861, abs=1e-3)
    assert model.summary_["status"].item() == "ok"


def test_a_qre_fit_follows_each_branch_once_for_many_precisions(monkeypatch):
    calls = []

    def counting(games, precision):
        calls.append(precision)
        return logit_qre(games, precision)

    class OneByOne(choice.LogitQRE):
        def shares(self, prepared, params):
            return super().shares(prepared, params)

    monkeypatch.setattr(_standard, "logit_qre", counting)
    counts = np.round(50 * logit_qre(GAMES, 0.1)[0])
    together = choice.LogitQRE().fit(GAMES, counts).summary_
    n_together = len(calls)
    calls.clear()
    apart = OneByOne().fit(GAMES, counts).summary_
    assert all(np.ndim(precision) == 0 for precision in calls)  # a subclass's shares are used
    assert n_together < len(calls) / 3
    pd.testing.assert_frame_equal(together, apart, rtol=1e-5, atol=0)


def test_a_pass_may_hold_precisions_too_sharp_for_some_games():
    games = [GAMES[0], 1e4 * GAMES[1], PENNIES]
    likelihood = choice.LogitQRE().likelihood(as_experiment(games, [[1, 2, 3], [3, 2, 1], [1, 1]]))
    candidates = [{"precision": precision} for precision in (50, 0.001, 0, 3, 0.001, 1e-5)]
    for values, terms in zip(candidates, likelihood.each(candidates), strict=True):
        shares = choice.LogitQRE().with_values(values).predict_proba(games)
        np.testing.assert_allclose(
            np.exp(terms[likelihood.terms]), np.concatenate(shares), atol=1e-9
        )


def test_comparisons_do_not_depend_on_each_studys_unit():
    counts = np.round(50 * logit_qre(GAMES[:8], 0.1)[0])
    in_cents = GAMES[:8] * np.repeat([1, 100], 4)[:, None, None, None]
    models = {"QRE": choice.make_models()["logit QRE"]}
    scores = [choice.compare_models(models, g, counts, cv=2).table for g in (GAMES[:8], in_cents)]
    assert scores[0]["nll"].item() == pytest.approx(scores[1]["nll"].item())
    data = as_experiment(in_cents, counts)
    data.records["study"] = data.record_places // 4
    with pytest.warns(UserWarning, match="units differ"):
        choice.LogitQRE().fit(data)
    one_free = set(choice.HaruvyStahl.parameters) - {"precision_worldly"}
    with pytest.warns(UserWarning, match="units differ"):
        choice.HaruvyStahl(refit=True, utility="given", fixed=one_free).fit(data)
    apart = choice.LogitQRE(by="study").fit(data).params_
    assert apart == pytest.approx({"precision[0]": 0.1, "precision[1]": 0.001}, rel=0.05)


def crra(games, r):
    return games ** (1 - r) / (1 - r)


def fehr_schmidt(games, alpha, beta):
    other = games[:, ::-1]
    return games - alpha * np.maximum(other - games, 0) - beta * np.maximum(games - other, 0)


@pytest.mark.parametrize(
    ("utility", "utilities", "truth"),
    [
        ("crra", crra(GAMES, 0.45), {"precision": 0.6, "risk_aversion": 0.45}),
        ("crra", crra(GAMES, 1.5), {"precision": 9, "risk_aversion": 1.5}),
        ("inequity", fehr_schmidt(GAMES, 0.8, 0.3), {"precision": 0.06, "envy": 0.8, "guilt": 0.3}),
    ],
)
def test_utilities_are_estimated_too(utility, utilities, truth):
    counts = 200 * softmax(truth["precision"] * utilities[:, 0].mean(axis=2), axis=1)
    model = choice.PlayerType("level 1", utility=utility).fit(GAMES, counts)
    assert model.params_ == pytest.approx(truth, rel=1e-3)
    assert (model.summary_["status"] == "ok").all()


def test_a_risk_averse_qre():
    games = GAMES[:10, :, :2, :2]
    model = choice.LogitQRE(utility="crra").fit(games, 100 * logit_qre(crra(games, 0.45), 0.6)[0])
    assert model.params_ == pytest.approx({"precision": 0.6, "risk_aversion": 0.45}, rel=1e-3)


@pytest.mark.parametrize(
    "kind",
    [
        choice.NoisyEquilibrium,
        choice.LevelK,
        choice.CognitiveHierarchy,
        choice.PoissonHierarchy,
        choice.HeuristicLogit,
        choice.HaruvyStahl,
    ],
)
def test_every_model_sees_the_utilities(kind):
    data, tastes = typed_subjects(40, 0), {"envy": 0.75, "guilt": 0.25}
    averse = kind(utility="inequity", fixed=tastes).fit(data)
    plain = kind(utility="given").with_values(averse.values())
    np.testing.assert_allclose(
        averse.predict_proba(TYPE_GAMES), plain.predict_proba(fehr_schmidt(TYPE_GAMES, 0.75, 0.25))
    )
    assert np.abs(averse.predict_proba(TYPE_GAMES) - plain.predict_proba(TYPE_GAMES)).max() > 0.01


def test_losses_need_an_endowment():
    counts = np.ones((30, 3))
    with pytest.raises(ValueError, match="payoff of -9.*endowment"):
        choice.PlayerType(utility="crra").fit(GAMES - 10, counts)
    values = {"precision": 1, "risk_aversion": 0.5}
    endowed = choice.PlayerType(utility=choice.CRRA(endowment=10)).with_values(values)
    expected = softmax(crra(GAMES, 0.5)[:, 0].mean(axis=2), axis=1)
    np.testing.assert_allclose(endowed.predict_proba(GAMES - 10), expected)


def poisson_hierarchy(game, tau):
    weights = [tau**k / factorial(k) for k in range(25)]
    payoffs = game[0], game[1].T
    levels = [[np.full(len(side), 1 / len(side))] for side in payoffs]
    for k in range(1, 25):
        beliefs = [np.average(side, axis=0, weights=weights[:k]) for side in levels[::-1]]
        for side, matrix, belief in zip(levels, payoffs, beliefs):
            is_best = np.isclose(matrix @ belief, (matrix @ belief).max(), rtol=1e-12)
            side.append(is_best / is_best.sum())
    return np.average(levels[0], axis=0, weights=weights)


def test_the_error_free_hierarchy():
    games = [*GAMES[:, :, :, :2].round(-1)]
    expected = np.array([poisson_hierarchy(game, 1.6) for game in games])
    model = choice.PoissonHierarchy().fit(games, 100 * expected)
    assert model.params_["tau"] == pytest.approx(1.6, rel=1e-4)
    np.testing.assert_allclose(model.predict_proba(games), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("rule", "action"),
    [
        ("level 1", 0),
        ("level 2", 1),
        ("maximax", 2),
        ("maximin", 3),
        ("altruistic", 4),
        ("minimax regret", 5),
        ("dominance 1", 1),
        ("nash", 1),
    ],
)
def test_each_type_plays_its_rule(rule, action):
    row = [[50, 80, 10], [60, 0, 0], [0, 0, 85], [30, 30, 30], [0, 20, 0], [20, 50, 40]]
    col = [[9, 0, 0], [9, 0, 0], [9, 0, 0], [9, 0, 0], [500, 0, 0], [9, 0, 0]]
    for errors, values in ("logit", {"precision": 500}), ("tremble", {"eps": 0}):
        model = choice.PlayerType(rule, errors).with_values(values)
        assert model.predict_proba((row, col))[action] == pytest.approx(1, abs=1e-6)


def test_both_ways_to_the_conditional_logit_agree():
    data = typed_subjects(100, 0, GAMES)
    model = choice.HeuristicLogit(2, cluster="game").fit(data)
    weights = prescriptions(data.games, max_level=2)
    features = np.stack(list(weights.values()), axis=-1)
    results = fit_conditional_logit(features, data.counts, names=list(weights))
    np.testing.assert_allclose(model.summary_["estimate"], results.params, atol=1e-4)
    np.testing.assert_allclose(model.summary_["std_err"], results.bse, rtol=1e-3)


def test_shares_in_place_of_counts_give_a_warning():
    with pytest.warns(UserWarning, match="look like shares"):
        choice.NoisyEquilibrium().fit(STAG_HUNT, [0.3, 0.7])


def test_labels_reach_the_results():
    study = load_haruvy_stahl()
    model = choice.LevelK(1).fit(study)
    line = model.evaluate(study).set_index(["game", "action"]).loc["16", "B"]
    assert (line["count"], line["predicted"]) == (study.counts[3, 1], model.predict(study)[3, 1])
    comparison = choice.compare_models({"level 1": model}, study)
    assert (
        comparison.by_action().set_index(["game", "action"]).loc["16", "B"]["level 1"]
        == (comparison.predictions["level 1"][3, 1])
    )
