import numpy as np
import pytest
from helpers import assert_same_run

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import (
    Adam,
    ConjugateGradient,
    Equivariant,
    Solver,
    SolverState,
    VariableStep,
)


def steps(solver, gradients, rate=0.1):
    state = SolverState(np.zeros((solver.n_vectors, len(gradients[0]))), np.zeros(solver.n_scalars))
    return np.array([solver.step(np.array(g, dtype=float), state, rate) for g in gradients])


def test_adam_is_the_ratio_of_two_weighted_means():
    gradients = np.random.default_rng(0).normal(size=(30, 4))
    mean = np.average(gradients, axis=0, weights=0.9 ** np.arange(30)[::-1])
    square = np.average(gradients**2, axis=0, weights=0.999 ** np.arange(30)[::-1])
    np.testing.assert_allclose(steps(Adam(), gradients)[-1], -0.1 * mean / square**0.5, rtol=1e-6)


def test_the_variable_step_grows_along_a_slope_and_shrinks_across_a_valley():
    slope, valley = (steps(VariableStep(0.01), g)[:, 0] for g in ([[1]] * 400, [[1], [-1]] * 200))
    np.testing.assert_allclose(slope[:3], -0.1 * np.exp([0, 0.01, 0.02]))
    np.testing.assert_allclose([slope[-1], valley[-1]], [-1, 0.01])


def test_given_exact_line_searches_conjugate_gradients_solve_a_quadratic_in_n_steps():
    curvature, point = np.array([1.0, 1.5, 2.5]), np.ones(3)
    state = SolverState(np.zeros((2, 3)), np.zeros(0))
    for _ in range(3):
        assert np.abs(point).max() > 1e-3
        gradient = curvature * point
        direction = ConjugateGradient().step(gradient, state, 1.0)
        point -= direction * (gradient @ direction) / (direction @ (curvature * direction))
    np.testing.assert_allclose(point, 0, atol=1e-12)


def test_conjugate_gradients_never_step_uphill():
    rng = np.random.default_rng(0)
    gradients = rng.normal(size=(500, 2)) * rng.lognormal(size=(500, 1))
    assert (np.sum(steps(ConjugateGradient(), gradients) * gradients, axis=1) < 0).all()


@pytest.mark.parametrize("solver", ["adam", "variable_step", "conjugate_gradient"])
@pytest.mark.parametrize("agent", [(20,), Equivariant((12, 12))], ids=repr)
def test_each_solver_learns_with_its_defaults(solver, agent):
    learner = PopulationLearner([agent] * 4, n_generations=30_000, solver=solver, random_state=0)
    games = GameSampler(2, mix=1, random_state=1).sample(2000)
    assert learner.fit(GameSampler(2)).score(games) > 0.6  # guessing scores 0.25
    assert learner.learning_rate_ == (0.001 if solver == "adam" else 0.01)


class HomeMadeMomentum(Solver):
    n_vectors = 1

    def step(self, gradient, state, learning_rate):
        state.vectors[0] = 0.5 * state.vectors[0] - learning_rate * gradient
        return state.vectors[0]


def test_a_home_made_solver_trains_and_goes_on_after_loading(tmp_path):
    games = GameSampler(2, random_state=0).sample(200)
    own = PopulationLearner([(5,), ()], solver=HomeMadeMomentum(), random_state=0).fit(games[:80])
    own.save(tmp_path / "p")
    loaded = PopulationLearner.load(tmp_path / "p", solver=HomeMadeMomentum())
    assert_same_run(loaded.partial_fit(games[80:]), own.partial_fit(games[80:]))
    ours = PopulationLearner([(5,), ()], momentum=0.5, random_state=0).fit(games)
    np.testing.assert_allclose(own.transform(games), ours.transform(games), atol=1e-5)


def test_a_solver_that_takes_over_starts_afresh():
    games = GameSampler(2, random_state=0).sample(101)
    learner = PopulationLearner([(), ()], solver="conjugate_gradient", random_state=0)
    before = learner.fit(games[:100]).checkpoints_.last.weights
    after = learner.set_params(solver="adam").partial_fit(games[100:]).checkpoints_.last.weights
    np.testing.assert_allclose(np.abs(after - before), 0.001, rtol=0.01)  # Adam's first step


@pytest.mark.parametrize(
    ("solver", "name"),
    [(Adam, "beta_2"), (VariableStep, "smoothing"), (ConjugateGradient, "max_beta")],
)
def test_bad_settings(solver, name):
    with pytest.raises(ValueError, match=name):
        solver(**{name: 1})
