"""One-shot models on group games."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import poisson
from small_groups import Listed, listed_games

from gamelearn import choice, games, load_model, save_model
from gamelearn.choice import CognitiveHierarchy, LevelK, LogitQRE, PlayerType, PoissonHierarchy
from gamelearn.datasets import as_experiment, read_experiment
from gamelearn.estimation import Mixture, draw_subjects, likelihood_ratio_test
from gamelearn.solvers import symmetric_equilibria

RULES = "level 2", "nash", "dominance 1", "maximax", "maximin", "minimax regret", "altruistic"
MODELS = [
    LogitQRE().with_values({"precision": 0.3}),
    LogitQRE(utility="inequity").with_values({"precision": 0.3, "envy": 1, "guilt": 0.2}),
    choice.NoisyEquilibrium().with_values({"noise": 0.2}),
    LevelK(2).with_values({"precision": 9, "share_1": 0.4, "share_2": 0.3}),
    CognitiveHierarchy().with_values({"tau": 1.2, "precision": 9}),
    PoissonHierarchy().with_values({"tau": 1.2}),
    *(PlayerType(rule).with_values({"precision": 5}) for rule in RULES),
    choice.PretrainedModel(),
    choice.HaruvyStahl(),
]


@given(listed_games(n_players=(2, 2)))
@settings(max_examples=15)
def test_a_group_of_two_is_predicted_as_its_matrix(listed):
    matrix = games.make_symmetric(listed.tensor)
    for model in MODELS:
        assert_allclose(model.predict_proba(listed.game), model.predict_proba(matrix), atol=1e-7)


@given(listed_games(n_players=(3, 5)))
def test_the_hierarchy_equals_that_of_the_enumeration(listed):
    weights = poisson.pmf(range(8), 1.5)
    levels = [np.full(len(listed.tensor), 1 / len(listed.tensor))]
    for level in range(1, 8):
        below = np.average(levels, axis=0, weights=weights[:level])
        levels.append(softmax(0.2 * listed.values(below)))
    model = CognitiveHierarchy(utility="given").with_values({"tau": 1.5, "precision": 0.2})
    expected = np.average(levels, axis=0, weights=weights)
    assert_allclose(model.predict_proba(listed.game), expected, atol=1e-8)


def test_the_types_equal_those_of_the_enumeration():
    listed = Listed(
        lambda own, top: np.sin(own * (1 + 2 * top) + own**2), 3, [0, 1, 2], "others_max"
    )
    table = listed.tensor.reshape(3, -1)
    level1 = np.eye(3)[listed.values(np.ones(3) / 3).argmax()]
    joint = [
        [listed.tensor[a, b, b] + 2 * listed.tensor[b, a, b] for b in range(3)] for a in range(3)
    ]
    expected = {
        "level 2": listed.values(level1),
        "maximax": table.max(axis=1),
        "maximin": table.min(axis=1),
        "minimax regret": (table - table.max(axis=0)).min(axis=1),
        "altruistic": np.max(joint, axis=1),
    }
    for rule, values in expected.items():
        model = PlayerType(rule, utility="given").with_values({"precision": 1})
        assert_allclose(model.predict_proba(listed.game), softmax(values))


@pytest.mark.parametrize(("level0", "guesses"), [("uniform", [33, 22, 15]), ("90", [60, 40, 27])])
def test_the_levels_of_a_large_contest(level0, guesses):
    contest = games.make_beauty_contest(200)
    types = (PlayerType(f"level {k}", "tremble", level0=level0) for k in (1, 2, 3))
    assert [t.with_values({"eps": 0.01}).predict_proba(contest).argmax() for t in types] == guesses


def test_parameters_are_recovered_from_subjects_who_differ():
    contests = [games.make_beauty_contest(15, factor=f) for f in (1 / 3, 1 / 2, 2 / 3, 4 / 3)]
    truth = {"tau": 1.5, "precision": 80, "roundness": 0.6, "sd(precision)": 0.5}
    population = CognitiveHierarchy(habits=True).with_values(truth)
    data = choice.simulate_subjects(
        draw_subjects(population, 400, random_state=0), contests, random_state=1
    )
    model = CognitiveHierarchy(habits=True, random=["precision"]).fit(data)
    table = model.conf_int(0.99)
    assert table["low"].le(pd.Series(truth)[table.index]).all()
    assert table["high"].ge(pd.Series(truth)[table.index]).all()
    plain = CognitiveHierarchy(random=["precision"]).fit(data)
    assert likelihood_ratio_test(plain, model).pvalue < 1e-6


def test_a_mixture_finds_the_types():
    contests = [games.make_beauty_contest(15, factor=f) for f in (1 / 2, 2 / 3, 4 / 3)]
    kinds = choice.make_types(["level 1", "level 2"])
    first, second = (kind.with_values({"precision": 300}) for kind in kinds.values())
    data = choice.simulate_subjects([first] * 140 + [second] * 60, contests, random_state=0)
    fit = Mixture(kinds, shared=["precision"]).fit(data)
    assert fit.params_["share[level 1]"] == pytest.approx(0.7, abs=0.02)


def test_risk_aversion_changes_a_groups_payoffs():
    model = LogitQRE(utility="crra").with_values({"precision": 3, "risk_aversion": 0.5})
    game = games.make_volunteer(4, nobody=0.2)
    rooted = game.with_table(2 * np.sqrt(game.payoffs[0]))
    expected = LogitQRE().with_values({"precision": 3}).predict_proba(rooted)
    assert_allclose(model.predict_proba(game), expected)


def test_arrays_of_counts_and_a_saved_fit(tmp_path):
    both = [games.make_public_goods(4), games.make_volunteer(5)]
    truth = LogitQRE(utility="rescaled", habits=True).with_values({"precision": 4, "roundness": 1})
    counts = [1000 * shares for shares in truth.predict_proba(both)]
    save_model(LogitQRE(utility="rescaled", habits=True).fit(both, counts), tmp_path / "qre.npz")
    assert load_model(tmp_path / "qre.npz").params_ == pytest.approx(truth.params_, rel=1e-3)


@pytest.mark.parametrize(
    ("numbers", "rounder"),
    [
        (np.arange(21), {0: 2, 5: 1, 10: 2, 15: 1, 20: 2}),
        (np.arange(11) / 10, {0: 2, 0.5: 1, 1: 2}),
        (np.arange(0, 40, 5), {0: 1, 10: 1, 20: 1, 30: 1}),
        (np.arange(1, 8), {}),
    ],
)
def test_round_numbers(numbers, rounder):
    degrees = choice.degrees_of_roundness(numbers)
    assert {number: degree for number, degree in zip(numbers, degrees) if degree} == rounder


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (choice.PretrainedModel(), "PretrainedModel"),
        (choice.HeuristicLogit(), "HeuristicLogit"),
        (choice.HaruvyStahl(), "HaruvyStahl"),
        (choice.CorrectedHierarchy(), "CorrectedHierarchy"),
        (choice.LogitReply(), "LogitReply"),
        (LogitQRE(utility="inequity"), "InequityAversion"),
    ],
)
def test_what_needs_a_matrix_says_so(model, named):
    with pytest.raises(ValueError, match=f"{named} needs the payoff matrix of two.*group of 6"):
        model.fit(games.make_volunteer(6), [30, 10])


def test_models_that_coincide_are_not_told_apart():
    data = as_experiment(games.make_public_goods(3, mpcr=0.5), np.arange(40, 19, -1))
    (test,) = choice.fit_study(data).tests.itertuples()
    assert "predict alike" in test.note


def test_level_0_is_found_by_its_label_in_a_prediction():
    group = games.make_minimum_effort(2, efforts=range(4))
    matrix = games.Game(group, row_labels=group.row_labels, col_labels=group.row_labels)
    model = PlayerType("level 0", "tremble", level0="2").with_values({"eps": 0.01})
    for game in group, matrix:
        shares = choice.predict_game(game, {"zero": model}).shares
        assert shares.query("zero > 0.9")["action"].tolist() == ["2", "2"]


def test_a_reply_to_observed_play_in_groups_of_two():
    pairs = [games.make_volunteer(2, cost=cost) for cost in (0.2, 0.7)]
    counts = [[10, 30], [25, 15]]
    fits = [choice.LogitReply().fit(X, counts) for X in (pairs, games.check_games(pairs))]
    assert fits[0].params_ == fits[1].params_


@pytest.mark.filterwarnings("ignore:Several periods")
def test_goeree_holt_and_smith(reference):
    by_name = {f"n{n}": games.make_volunteer(n, nobody=0.2) for n in (2, 3, 6, 9, 12)}
    data = read_experiment(by_name, reference / "groups/goeree_holt_smith/play.csv")
    qre = LogitQRE().fit(data)
    assert qre.params_["precision"] == pytest.approx(11.02, abs=0.005)
    assert qre.log_likelihood_ == pytest.approx(-2391.594, abs=0.001)
    assert_allclose(qre.predict_proba(data)[:, 1], [0.6698, 0.5, 0.3083, 0.2356, 0.1964], atol=1e-4)
    nash = np.vstack([symmetric_equilibria(game) for game in data.games])
    assert data.log_likelihoods(nash).sum() == pytest.approx(-2461.442, abs=0.001)


@pytest.mark.filterwarnings("ignore:Taken for the nearest")
def test_nagels_guesses_take_about_one_step(reference):
    factors = {"p1_2": 1 / 2, "p2_3": 2 / 3, "p4_3": 4 / 3}
    by_name = {name: games.make_beauty_contest(16, factor=p) for name, p in factors.items()}
    data = read_experiment(by_name, reference / "groups/nagel/play.csv")
    assert_allclose(data.counts @ np.arange(101) / [48, 67, 51], [27.05, 36.73, 60.12], atol=0.03)
    assert 0.7 < CognitiveHierarchy().fit(data).params_["tau"] < 1.5
