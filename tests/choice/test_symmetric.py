"""Players who see a game alike cannot play its asymmetric equilibria."""

import numpy as np
import pytest
from helpers import symmetric_matrices
from hypothesis import given

from gamelearn.choice import NoisyEquilibrium, PlayerType
from gamelearn.games import make_symmetric
from gamelearn.heuristics import mean_equilibrium, prescriptions

CHICKEN = make_symmetric([[0, 10], [9, 9]])


@pytest.mark.parametrize(
    "game", [CHICKEN, CHICKEN[:, :, ::-1], CHICKEN * np.array([1, 5])[:, None, None]]
)
def test_only_the_symmetric_equilibrium_counts(game):
    for shares in (
        NoisyEquilibrium().with_values({"noise": 1e-4}).predict(game),
        PlayerType("nash", "tremble").with_values({"eps": 1e-4}).predict(game),
        prescriptions(game, equilibrium=True)["equilibrium"],
    ):
        np.testing.assert_allclose(shares, [0.1, 0.9], atol=1e-4)
    # Against it, both actions pay alike.
    logit = PlayerType("nash").with_values({"precision": 100})
    np.testing.assert_allclose(logit.predict(game), 0.5)


def test_players_with_roles_may_play_all():
    model = NoisyEquilibrium(symmetric=False).with_values({"noise": 1e-4})
    np.testing.assert_allclose(model.predict(CHICKEN), [1.1 / 3, 1.9 / 3], atol=1e-4)


@given(symmetric_matrices())
def test_both_players_get_one_strategy(matrix):
    np.testing.assert_allclose(
        *mean_equilibrium(make_symmetric(matrix[None]).astype(float)), atol=1e-9
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_large_game_gets_a_symmetric_equilibrium(seed):
    matrix = np.random.default_rng(seed).uniform(1, 2, (14, 14)) * (1 - np.eye(14))
    (row,), (col,) = mean_equilibrium(make_symmetric(matrix[None]))
    np.testing.assert_allclose(row, col)
    assert row @ matrix @ row == pytest.approx((matrix @ row).max())
