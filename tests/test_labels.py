"""Reordering a game's actions reorders every answer, and changes nothing else.

Two things are left out, since order is part of their definition: the path of ``lemke_howson``
from a label, and the paper's networks, which have an input for each cell.
"""

from functools import partial
from itertools import permutations

import numpy as np
import pytest
from grids import all_pay, computed
from helpers import integer_games, relabelled_games
from hypothesis import given, settings
from hypothesis import strategies as st

from gamelearn import choice, dynamics, solvers
from gamelearn._utils.labels import label_key
from gamelearn.choice._haruvy_stahl import _opponents_equilibrium
from gamelearn.datasets import load_haruvy_stahl
from gamelearn.games import make_symmetric
from gamelearn.heuristics import prescriptions


@st.composite
def symmetric_games(draw):
    matrix = draw(integer_games(smallest=2))[0]
    n = min(matrix.shape)
    return make_symmetric(matrix[:n, :n])


CASES = relabelled_games(integer_games() | symmetric_games())
BY_ROW = {
    "dominant": partial(solvers.dominant_actions, weak=True),
    "dominated": partial(solvers.dominated_actions, weak=True, mixed=True),
    "survivors": lambda game: solvers.iterated_dominance(game, weak=True).rows,
    "logit QRE": lambda game: solvers.logit_qre(game, [0.5, 3, 10, 100])[0].T,
    "heuristics": lambda game: np.column_stack([*prescriptions(game, equilibrium=True).values()]),
    "HS99": choice.HaruvyStahl().predict_proba,
}
BY_CELL = {
    "pure": solvers.pure_nash,
    "payoff dominant": lambda game: solvers.payoff_dominant(game).cells,
    "risk dominant": lambda game: solvers.risk_dominant(game).cells,
}


@given(CASES)
def test_solvers_and_heuristics(case):
    game, moved, rows, cols = case
    for name, answer in BY_ROW.items():
        np.testing.assert_allclose(answer(moved), answer(game)[rows], atol=1e-6, err_msg=name)
    for name, answer in BY_CELL.items():
        np.testing.assert_array_equal(answer(moved), answer(game)[rows][:, cols], err_msg=name)


@pytest.fixture(scope="module")
def models(learner):
    study = load_haruvy_stahl()
    models = choice.make_models()
    ensemble = models.pop("ensemble").fit(study.games, study.counts)
    models["fine-tuned"] = choice.FineTunedPopulation(learner.checkpoints_, random_state=0)
    fitted = {"ensemble": ensemble}
    for name, model in models.items():
        if model in ensemble.models:  # it has just been fitted, and is slow to fit
            fitted[name] = ensemble.models_[ensemble.models.index(model)]
        else:
            fitted[name] = model.fit(study.games, study.counts)
    return fitted


@settings(max_examples=60)
@given(CASES)
def test_choice_models(models, case):
    game, moved, rows, _ = case
    for name, model in models.items():
        if name != "fine-tuned" or game.shape == (2, 3, 3):
            expected = model.predict_proba(game)[rows]
            np.testing.assert_allclose(
                model.predict_proba(moved), expected, atol=1e-5, err_msg=name
            )


@pytest.mark.parametrize("name", dynamics.make_dynamics(["hs99"]))
def test_dynamics(name):
    game = make_symmetric([[0, 90, 20], [60, 10, 30], [20, 20, 25]])
    runs = tuple(np.random.default_rng(0).multinomial(10, [1 / 3] * 3, (2, 3, 5)))
    model, order = dynamics.make_dynamics(["hs99"])[name], [2, 0, 1]
    moved = model.score(game[..., order], (runs[0], runs[1][..., order]))
    assert moved == pytest.approx(model.score(game, runs))


def test_hs99_finds_the_symmetric_equilibrium_of_chicken_under_any_order():
    chicken = make_symmetric([[0, -1], [1, -10]])
    for game in chicken, chicken[..., ::-1]:
        yields = _opponents_equilibrium(game[None].astype(float))[0]
        assert yields[game[1, 0] == 0] == pytest.approx(0.9)


def test_the_qre_of_a_symmetric_game_stays_symmetric():
    game = make_symmetric([[2, 4, 0], [0, 1, 4], [3, 3, 2]])
    expected = solvers.logit_qre(game, 10)[0]
    for rows in map(list, permutations(range(3))):
        for cols in map(list, permutations(range(3))):
            row, col = solvers.logit_qre(game[:, rows][..., cols], 10)
            np.testing.assert_allclose([row, col], [expected[rows], expected[cols]], atol=1e-8)


def test_the_one_equilibrium_that_stands_for_a_large_game():
    rng = np.random.default_rng(0)
    cyclic = np.roll(np.eye(14), 1, axis=1)
    blocks = np.kron(np.diag(np.arange(1, 8)), np.eye(2))
    for game in (
        computed(all_pay, 15),
        np.array([np.eye(14), cyclic]),
        np.array([blocks, blocks[:, np.arange(14) ^ 1]]),
    ):
        rows, cols = rng.permutation(len(game[0])), rng.permutation(len(game[0]))
        assert not solvers.pure_nash(game).any()
        row, moved = (
            prescriptions(view, equilibrium=True)["equilibrium"]
            for view in (game, game[:, rows][..., cols])
        )
        np.testing.assert_allclose(moved, row[rows], atol=1e-9)


@pytest.mark.parametrize(("label", "same"), [("-0.0", "0"), ("-1e+05", "-100000")])
def test_negative_numbers_are_compared_as_positive_ones_are(label, same):
    assert label_key(label) == label_key(same)
