import numpy as np
import pytest
from helpers import assert_same_run, integer_games, relabelled_games
from hypothesis import given
from hypothesis import strategies as st

from gamelearn import GameSampler, PopulationLearner, analysis, choice
from gamelearn.datasets import load_haruvy_stahl
from gamelearn.games import swap_players
from gamelearn.population import Equivariant
from gamelearn.solvers import pure_nash

SMALL = [Equivariant((6, 6)), Equivariant((5,))]


@pytest.fixture(scope="module")
def grown():
    learner = PopulationLearner([Equivariant()] * 10, n_generations=100_000, random_state=0)
    return learner.set_params(checkpoints=[3000]).fit(GameSampler(3))


@pytest.mark.parametrize(("shape", "target"), [(3, 0.80), ((2, 4), 0.80), (5, 0.55)])
def test_agents_grown_on_3x3_games_reach_equilibrium_in_others(grown, shape, target):
    assert grown.score(GameSampler(shape, mix=1, random_state=1).sample(5000)) >= target


@given(case=relabelled_games(integer_games(5)))
def test_relabelling_actions_relabels_play(grown, case):
    game, relabelled, rows, _ = case
    expected = grown.agent_proba(game)[:, rows]
    np.testing.assert_allclose(grown.agent_proba(relabelled), expected, atol=1e-12)


@given(
    game=integer_games(), unit=st.sampled_from([1e-300, 0.01, 7, 5e306]), zero=st.integers(-5, 5)
)
def test_the_unit_and_the_zero_of_payoffs_change_nothing(grown, game, unit, zero):
    expected = grown.agent_proba(game)
    np.testing.assert_allclose(grown.agent_proba(unit * (game + zero)), expected, atol=1e-9)


def test_the_network_cell_by_cell():
    rng, agent = np.random.default_rng(0), Equivariant((3, 3))
    network = [rng.normal(0, 0.5, shape) for shape in agent.layer_shapes((2, 3), 0)]
    game = np.array([[[0, 1, 2], [3, 4, 2]], [[2, 8, 6], [4, 2, 2]]])
    values = np.stack(
        [game[0] / 2 - 1, (game[1] - 5) / 3, game[0] / 4 - 1, game[1] / 4 - 1], axis=2
    )
    for depth, layer in enumerate(network[:2]):
        new = np.empty((2, 3, 3))
        for i, j in np.ndindex(2, 3):
            row, col = values[i], values[:, j]
            inputs = np.r_[values[i, j], row.mean(0), row.max(0), col.mean(0), col.max(0), 1]
            new[i, j] = np.tanh(inputs @ layer)
        values = values + new if depth else new
    expected = [np.r_[row.mean(0), row.max(0)] @ network[2] for row in values]
    logits, _ = agent.forward(network, game[None], np.zeros((1, 0, 2)))
    np.testing.assert_allclose(logits[0], expected)


def test_newborns_play_uniformly():
    learner = PopulationLearner("equivariant", checkpoints=[0], random_state=0)
    newborns = learner.fit(GameSampler(2).sample(1)).checkpoints_[0]
    np.testing.assert_allclose(newborns.agent_proba(GameSampler((4, 2)).sample(3)), 0.25)
    assert newborns.networks[0][1][:-1].std() == pytest.approx(1.3 / np.sqrt(5 * 24), rel=0.05)


@pytest.mark.parametrize("shape", [(3, 3), (1, 7), (20, 11)])
def test_large_batches_which_run_compiled_agree_with_small_ones(grown, shape):
    games = np.random.default_rng(0).integers(0, 100, (3000, 2, *shape))
    expected = grown.agent_proba(games[-20:])
    np.testing.assert_allclose(grown.agent_proba(games)[:, -20:], expected, atol=2e-5)


def test_training_does_not_depend_on_the_unit():
    games = GameSampler((2, 3), random_state=0).sample(500)
    small, large = (PopulationLearner(SMALL, random_state=0).fit(k * games) for k in (1, 1024))
    np.testing.assert_array_equal(small.checkpoints_.last.weights, large.checkpoints_.last.weights)
    np.testing.assert_allclose(1024 * small.agents_["wealth"], large.agents_["wealth"])


def test_a_list_of_several_shapes_is_played_predicted_and_scored():
    games = [*GameSampler(2).sample(120), *GameSampler([2, (4, 3), 5], mix=1).sample(80)]
    whole = PopulationLearner(SMALL, random_state=0).fit(games)
    parts = PopulationLearner(SMALL, random_state=0).fit(games[:110]).partial_fit(games[110:])
    assert_same_run(whole, parts)
    assert set(whole.shapes_) == {(2, 2), (4, 3), (5, 5)}
    assert "nash_5_equilibria" in whole.history_
    for game, proba in zip(games, whole.predict_proba(games), strict=True):
        np.testing.assert_allclose(proba, whole.predict_proba(game))
    scores = [whole.score(game) for game in games if pure_nash(game).any()]
    assert whole.score(games) == pytest.approx(np.mean(scores))
    with pytest.raises(ValueError, match="one shape"):
        whole.transform(games)
    with pytest.raises(ValueError, match="one shape at a time"):
        analysis.observe(whole, GameSampler([2, (2, 3)]))


def test_a_mixed_population_is_held_to_its_strictest_agent():
    learner = PopulationLearner([Equivariant((4,)), (5,)], n_generations=50).fit(GameSampler(2))
    with pytest.raises(ValueError, match=r"got 3x3. Agent 1, \(5,\), is built for one shape"):
        learner.predict_proba(GameSampler(3).sample())
    with pytest.raises(ValueError, match="normalize"):
        learner.fit(100 * GameSampler(2).sample(10))


@pytest.mark.parametrize("shape", [(2, 4), (4, 3)])
@pytest.mark.parametrize(
    "name",
    sorted(
        set(analysis.__all__)
        - {"Observation", "observe", "sweep", "uniform_games"}
        - {"TreatmentTable", "treatment_table"}
    ),
)
def test_every_analysis_takes_them_in_any_shape(grown, name, shape):
    table = getattr(analysis, name)(grown, GameSampler(shape, random_state=0).sample(600))
    assert np.isfinite(table.select_dtypes(float).iloc[0]).any()


def test_analyses_default_to_the_shape_of_training():
    learner = PopulationLearner(SMALL, n_generations=10).fit(GameSampler([(2, 4), (3, 3)]))
    for player in learner, learner.checkpoints_.last:
        assert analysis.observe(player).games.shape[2:] == (2, 4)


def test_they_predict_people_but_are_not_fine_tuned(grown):
    game = GameSampler((2, 5), random_state=0).sample()
    model = choice.PopulationChoiceModel(grown.checkpoints_, centre=False)
    for view in game, swap_players(game):
        np.testing.assert_allclose(model.predict_proba(50 * view), grown.predict_proba(view))
    assert "fine-tuned population" not in choice.make_models(grown.checkpoints_)
    with pytest.raises(ValueError, match="needs the paper's networks"):
        choice.FineTunedPopulation(grown.checkpoints_).fit(load_haruvy_stahl())


def test_bad_widths_and_games_past_the_limits():
    for widths in (), 24, (8, 0):
        with pytest.raises(ValueError, match="width|layer size"):
            Equivariant(widths)
    with pytest.raises(ValueError, match="up to 100,000 cells; got 400x400"):
        PopulationLearner([Equivariant((1000,))] * 2).fit(GameSampler(400))
    with pytest.raises(ValueError, match="the limit is 1e"):
        PopulationLearner(SMALL).fit(1e200 * GameSampler(2).sample(3))


def test_the_search_over_generations_takes_both_roles_of_any_shape(grown):
    games = GameSampler([(2, 3), (3, 2), (4, 4)], random_state=0).sample(30)
    truth = grown.checkpoints_[3000].predict_proba(games)
    counts = [1000 * shares for shares in truth]
    search = choice.HumanDataScorer(grown, scoring="likelihood", centre=False).fit(games, counts)
    assert search.best_params_["generation"] == 3000
    assert search.held_out_score_ == pytest.approx(choice.log_likelihood_score(counts, truth))


def test_they_are_fitted_to_choices_in_a_shape_that_they_did_not_grow_on():
    learner = PopulationLearner(SMALL, n_generations=500, random_state=0).fit(GameSampler(2))
    models = choice.make_predictors(
        (3, 3), load_haruvy_stahl(), ["population"], learner.checkpoints_
    )
    assert models["population"].shapes_ == [(3, 3)]


def test_flat_games_are_not_taken_for_square_by_a_population_of_another_shape():
    games = GameSampler((2, 8), random_state=0).sample(10)
    learner = PopulationLearner(SMALL).fit(games)
    for method in learner.predict_proba, learner.score, learner.partial_fit:
        with pytest.raises(ValueError, match=r"got shape \(10, 32\)"):
            method(games.reshape(10, -1))
