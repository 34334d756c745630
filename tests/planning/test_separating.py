"""Games that tell models apart."""

import numpy as np
import pytest
from scipy.special import rel_entr
from sklearn.base import clone

from gamelearn.choice import CognitiveHierarchy, LogitQRE, Uniform, game_groups, make_types
from gamelearn.dynamics import EWA
from gamelearn.estimation import only_for_scoring
from gamelearn.games import is_symmetric
from gamelearn.planning import separating_games, separation
from gamelearn.solvers import nash_equilibria, pure_nash

MODELS = {
    "QRE": LogitQRE(utility="rescaled").with_values({"precision": 4}),
    "hierarchy": CognitiveHierarchy().with_values({"tau": 1.5, "precision": 6}),
}
TYPES = make_types(["level 1", "level 2", "nash"])


def accuracy(games, n_subjects, rng):
    """Return how often the true model has the lower AIC, once both are fitted."""
    verdicts = []
    for name in [*MODELS] * 20:
        counts = rng.multinomial(n_subjects, MODELS[name].predict_proba(games))
        with only_for_scoring():
            aic = {rival: clone(model).fit(games, counts).aic_ for rival, model in MODELS.items()}
        verdicts.append(min(aic, key=aic.get) == name)
    return np.mean(verdicts)


def test_they_find_the_true_model_with_under_half_the_subjects_of_random_games():
    rng = np.random.default_rng(0)
    games = separating_games(MODELS, shape=(3, 3), n_games=10)
    assert games.shape == (10, 2, 3, 3)
    assert set(np.unique(games)) <= set(range(10))
    assert len(set(game_groups(games))) == 10
    at_random = [accuracy(rng.integers(10, size=games.shape), 8, rng) for _ in range(3)]
    assert accuracy(games, 4, rng) > np.mean(at_random)


def test_constraints_hold():
    games = separating_games(TYPES, n_games=4, symmetric=True, unique_equilibrium=True)
    assert is_symmetric(games).all()
    assert (nash_equilibria(games).counts == 1).all()

    def has_no_pure_equilibrium(games):
        return ~pure_nash(games).any(axis=(1, 2))

    payoffs = range(10, 51, 10)
    games = separating_games(TYPES, (2, 4), 3, payoffs=payoffs, where=has_no_pure_equilibrium)
    assert games.shape == (3, 2, 2, 4)
    assert has_no_pure_equilibrium(games).all()
    assert set(np.unique(games)) <= set(payoffs)


def test_a_seed_repeats_and_another_differs():
    first, again, other = (separating_games(TYPES, n_games=2, random_state=n) for n in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_separation_is_the_divergence_from_the_best_fit_of_the_rival():
    games = np.random.default_rng(0).integers(10, size=(6, 2, 3, 3))
    truth = MODELS["hierarchy"].predict_proba(games)
    rivals = [LogitQRE(utility="rescaled").with_values({"precision": p}) for p in np.r_[1:12:0.1]]
    least = min(rel_entr(truth, rival.predict_proba(games)).sum() for rival in rivals)
    table = separation(MODELS, games).set_index(["truth", "rival"])["divergence"]
    assert table["hierarchy", "QRE"] == pytest.approx(least, rel=0.08)  # with its tremble


def test_a_special_case_does_not_blind_the_search():
    models = {"uniform": Uniform(), **{name: TYPES[name] for name in ("level 1", "level 2")}}
    table = separation(models, separating_games(models, n_games=4))
    is_nested = table["truth"] == "uniform"
    assert (table["divergence"][is_nested] < 1e-6).all()
    assert (table["divergence"][~is_nested] > 1).all()


def test_two_values_of_one_model_are_parted_as_they_are():
    models = [TYPES["level 1"].with_values({"precision": value}) for value in (3, 9)]

    def gap(games):
        return np.abs(models[0].predict_proba(games) - models[1].predict_proba(games)).mean()

    at_random = np.random.default_rng(0).integers(10, size=(200, 2, 3, 3))
    assert gap(separating_games(models, n_games=3)) > 1.3 * gap(at_random)


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([Uniform()], {}, "2 to 12 models"),
        ([Uniform(), Uniform()], {}, "predict the same"),
        ([Uniform(), EWA()], {}, "no model of one-shot choice"),
        (TYPES, {"shape": (2, 3), "symmetric": True}, "is square"),
        (TYPES, {"shape": (3, 30)}, "Each of shape"),
        (TYPES, {"payoffs": [0.5, 1]}, "whole numbers"),
        (TYPES, {"where": lambda games: True}, "True or False for each"),
        (TYPES, {"shape": (2, 2), "payoffs": [0, 1], "n_games": 100}, "different ones met"),
    ],
)
def test_bad_arguments_are_named(models, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        separating_games(models, **options)
