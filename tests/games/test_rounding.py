import numpy as np
import pytest

from gamelearn.games import Game, _rounding, check_games


@pytest.mark.parametrize("n_payoffs", [2, 4, 9, 30])
def test_the_kernel_finds_the_steps_that_numpy_finds(n_payoffs):
    rng = np.random.default_rng(0)
    shape = 500, n_payoffs
    n_levels = rng.choice([1, 3, 40, 1000, 10**7], (500, 1))
    units = 10 ** rng.uniform(-12, 12, (500, 1))
    on_grids = (rng.integers(n_levels, size=shape) + rng.normal(size=(500, 1))) * units
    extremes = rng.choice([-1.7e308, 0, 5e-324, 1.7e308], shape)
    ordered = np.sort(np.vstack([on_grids, rng.normal(size=shape), extremes]), axis=1)
    tolerance = _rounding.tolerances(ordered).ravel()
    steps = _rounding._grid_step(ordered, tolerance)
    np.testing.assert_array_equal(_rounding._grid_step_kernel(ordered, tolerance), steps)
    assert np.count_nonzero(steps[:500]) > 100


def test_one_small_game_needs_no_compiling(monkeypatch):
    monkeypatch.delattr(_rounding, "_grid_step_kernel")
    steps = np.arange(18).reshape(2, 3, 3)
    fractions = Game(steps * np.pi).fractions[0]
    assert (fractions / fractions[0, 1]).tolist() == steps[0].tolist()
    widened = check_games((steps * np.pi).astype(np.float32))[0, 0]
    np.testing.assert_allclose(widened / widened[0, 1], steps[0], rtol=1e-15)
