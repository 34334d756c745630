import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_run, integer_games
from hypothesis import given
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError, UndefinedMetricWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from gamelearn import GameSampler, PopulationLearner
from gamelearn.games import normalize, swap_players
from gamelearn.population import RandomDeath, SgroiZizzoLearner, WealthMatching
from gamelearn.solvers import dominant_actions, pure_nash

SMALL = [(), (6,), (9, 4)]
GAMES = GameSampler(3, random_state=1).sample(300)


@pytest.mark.parametrize(
    "sampler", [GameSampler(3), GameSampler(2, mix="balanced", random_state=5)]
)
@pytest.mark.parametrize("momentum", [0, 0.5])
def test_a_run_has_the_same_bits_however_it_is_split(tmp_path, sampler, momentum):
    whole = PopulationLearner(SMALL, n_generations=12_345, momentum=momentum, random_state=0)
    parts = clone(whole)
    for count in 1, 999, 1, 2047, 9000:
        parts.partial_fit(sampler, n_generations=count)
        sampler.sample(3)
        parts.save(tmp_path / "p.npz")
        parts = PopulationLearner.load(tmp_path / "p.npz")
    parts = pickle.loads(pickle.dumps(parts)).partial_fit(sampler, n_generations=297)
    assert_same_run(parts, whole.fit(sampler))


def test_an_array_is_played_once_through():
    whole = PopulationLearner(SMALL, random_state=0).fit(GAMES[:50]).fit(GAMES)
    online = clone(whole).partial_fit(GAMES[0]).partial_fit(GAMES[1:].reshape(-1, 18))
    assert whole.n_generations_ == 300
    assert_same_run(whole, online)


def test_either_seed_can_be_held_fixed():
    def grown(seed, source):
        return PopulationLearner(SMALL, n_generations=200, random_state=seed).fit(source)

    sampler = GameSampler(3, random_state=7)
    stream = sampler.training_games(range(200), learner_seed=0)
    for seed in 1, 2:
        assert_same_run(grown(seed, sampler), grown(seed, stream))
    assert not np.allclose(grown(1, sampler).transform(GAMES), grown(2, sampler).transform(GAMES))


def test_a_rare_outlier_does_not_end_a_run():
    sampler = GameSampler(2, distribution=stats.laplace(0, 1.2), random_state=0)
    learner = PopulationLearner(SMALL, n_generations=5000, checkpoints={10}).fit(sampler)
    assert learner.checkpoints_.last.payoff_bound > 10


def test_numpys_global_state_is_left_alone():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    sampler = GameSampler(2, distribution=stats.norm(0, 0.5))
    PopulationLearner(SMALL, n_generations=50).fit(sampler).score(sampler.sample(20))
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_predictions_and_score(learner):
    row, col = learner.agent_proba(GAMES), learner.agent_proba(swap_players(GAMES))
    np.testing.assert_allclose(row.sum(axis=2), 1)
    np.testing.assert_allclose(learner.predict_proba(GAMES[7]), row[:, 7].mean(axis=0))
    np.testing.assert_array_equal(learner.transform(GAMES)[:, 3:6], row[1])
    is_nash = pure_nash(GAMES)
    met = [
        np.einsum("gi,gij,gj->g", row[a], is_nash, col[b]) for a, b in np.ndindex(4, 4) if a != b
    ]
    assert learner.score(GAMES) == pytest.approx(
        np.mean(met, axis=0)[is_nash.any(axis=(1, 2))].mean()
    )
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(learner.score(GameSampler(3, mix=0).sample(5)))


def test_history_records_the_play_that_a_still_population_predicts():
    game = GameSampler(3, mix=1, random_state=0).sample(1)
    still = PopulationLearner([(), (5,)], learning_rate=1e-12, random_state=0).fit(
        game.repeat(10_000, 0)
    )
    history, row, col = (
        still.history_.mean(),
        still.agent_proba(game[0]),
        still.agent_proba(swap_players(game[0])),
    )
    earned = (row[0] @ game[0, 0] @ col[1] + row[1] @ game[0, 1] @ col[0]) / 2
    assert history["nash_1_equilibria"] == pytest.approx(still.score(game), abs=0.02)
    assert history["payoff_0_vs_1"] == pytest.approx(earned, abs=0.02)
    bins = np.histogram([row, col], 10, (0, 1))[0] / 12
    np.testing.assert_allclose(history.filter(like="output_1"), bins, atol=0.02)
    assert np.isnan(history["nash_2_equilibria"])


@given(integer_games(4, 2))
def test_history_classes_games_as_the_solvers_do(game):
    line = (
        PopulationLearner([(), ()], random_state=0).fit(normalize(game)).history_.iloc[0].dropna()
    )
    n_nash = min(pure_nash(game).sum(), *game.shape[1:])
    n_dominant = dominant_actions(game).sum() + dominant_actions(swap_players(game)).sum()
    assert f"payoff_{n_nash}_equilibria" in line
    assert (f"nash_{n_dominant}_dominant" in line) == (n_nash > 0)


def test_history_and_checkpoints_grow_with_the_logarithm():
    learner = PopulationLearner([(), ()], n_generations=250_500, random_state=0).fit(GameSampler(2))
    assert len(learner.history_) == 100 + 90 + 16
    assert learner.history_["generation"].iloc[-1] == 250_500
    assert learner.checkpoints_.generations[-5:] == (80_000, 90_000, 100_000, 200_000, 250_500)


def test_checkpoints_are_read_only_and_outlive_training():
    learner = PopulationLearner(SMALL, checkpoints=[10, 500], random_state=0).fit(GAMES)
    kept = learner.checkpoints_
    before = kept.last.predict_proba(GAMES)
    assert list(learner.partial_fit(GAMES).checkpoints_) == [10, 500, 600]
    assert clone(kept) is kept
    np.testing.assert_array_equal(kept[300].predict_proba(GAMES), before)
    for checkpoints in kept, pickle.loads(pickle.dumps(kept)):
        with pytest.raises(ValueError, match="read-only"):
            checkpoints.last.networks[0][0][:] = 0


def test_pipelines_and_searches():
    points = pd.DataFrame(100 * GAMES.reshape(-1, 18)).add_prefix("p")
    pipeline = make_pipeline(GameSampler(), PopulationLearner(SMALL, random_state=0))
    search = GridSearchCV(pipeline, {"populationlearner__learning_rate": [1e-9, 0.1]}, cv=2).fit(
        points
    )
    assert search.best_params_ == {"populationlearner__learning_rate": 0.1}
    table = pipeline.set_output(transform="pandas").fit_transform(points)
    assert list(table.columns[2:4]) == ["agent0_action2", "agent1_action0"]
    with pytest.raises(ValueError, match="feature names"):
        pipeline.predict_proba(points.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("settings", "games", "error", "message"),
    [
        ({}, GAMES * np.nan, ValueError, "NaN"),
        ({}, GAMES[:0], ValueError, "empty"),
        ({}, GAMES[:, :, :1], ValueError, "from 2x2 up; got 1x3"),
        ({}, [GAMES[0], GAMES[0, :, :2]], ValueError, r"got 2x3. Agent 0, \(\), is built"),
        ({}, 50 * GAMES, ValueError, "normalize"),
        ({}, 4.5 * (GAMES + 1), ValueError, "normalize"),
        ({}, np.concatenate([GAMES] * 4 + [4.5 * (GAMES + 1)]), ValueError, "normalize"),
        ({}, GameSampler(3, distribution=stats.uniform(0, 100)), ValueError, "normalize"),
        ({"topologies": [(5,)]}, GAMES, ValueError, "from 2 to"),
        ({"topologies": (50, 50, 50)}, GAMES, ValueError, "one topology per agent"),
        ({"topologies": [(0,), (2.5,)]}, GAMES, ValueError, "layer size"),
        ({"topologies": "mixed"}, GAMES, ValueError, "heterogeneous"),
        ({"topologies": [(10**6, 10**6)] * 2}, GAMES, ValueError, "the limit|changed"),
        ({"n_generations": 10**15}, GameSampler(3), ValueError, "n_generations"),
        ({"learning_rate": -1}, GAMES, ValueError, "learning_rate"),
        ({"momentum": 1}, GAMES, ValueError, "momentum"),
        ({"checkpoints": 5}, GAMES, ValueError, "checkpoints"),
        ({"solver": "lbfgs"}, GAMES, ValueError, "'conjugate_gradient'"),
        ({"solver": "adam", "momentum": 0.5}, GAMES, ValueError, "momentum needs solver='sgd'"),
        ({"matching": WealthMatching}, GAMES, ValueError, "not an object such as"),
        ({"turnover": 0.01}, GAMES, ValueError, "turnover must be one of"),
        ({"n_rounds": 0}, GAMES, ValueError, "n_rounds"),
        ({"memory": 1}, GAMES, ValueError, "needs n_rounds of at least 2"),
        ({}, iter(GAMES), TypeError, "GameStream"),
        ({}, GameSampler([3, (4, 4)]), ValueError, "play 3x3 games; got 4x4"),
        (
            {"learning_rate": 1e300, "turnover": RandomDeath(1)},
            GAMES,
            FloatingPointError,
            "diverged",
        ),
        ({"engine": "jax"}, GAMES, ValueError, "engine"),
        ({"learning_rate": 1e6}, GAMES, FloatingPointError, "diverged"),
        ({"learning_rate": 1e300, "engine": "numpy"}, GAMES, FloatingPointError, "diverged"),
        ({"learning_rate": 1e300}, GAMES, FloatingPointError, "diverged"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_bad_input_names_the_cause_and_keeps_the_fit(settings, games, error, message, method):
    learner = PopulationLearner(SMALL, random_state=0).fit(GAMES)
    with pytest.raises(error, match=message):
        getattr(learner.set_params(**settings), method)(games)
    assert_same_run(learner, PopulationLearner(SMALL, random_state=0).fit(GAMES))


def test_games_that_a_population_cannot_play(learner):
    with pytest.raises(ValueError, match="play 3x3 games; got 2x2"):
        learner.predict_proba(GAMES[:, :, :2, :2])
    with pytest.raises(ValueError, match="normalize"):
        learner.predict_proba(5 * GAMES)
    assert learner.predict_proba(normalize(5 * GAMES)).shape == (300, 3)
    with pytest.raises(NotFittedError):
        PopulationLearner().predict_proba(GAMES)


def test_the_supervised_baseline_learns_equilibria_and_stops():
    sampler = GameSampler(2, random_state=0)
    taught = SgroiZizzoLearner((20,), patience=3, random_state=0).fit(sampler.sample(3000))
    assert np.argmin(taught.loss_curve_) == len(taught.loss_curve_) - 4
    fresh = sampler.sample(2000)
    assert 0.3 < taught.score(fresh, tolerance=0.05) < taught.score(fresh)
    assert taught.score(fresh) > 0.9
    with pytest.raises(ValueError, match="exactly one pure equilibrium"):
        taught.fit(GameSampler(2, mix=2).sample(100))


def test_the_papers_networks_learn_both_roles_of_one_shape():
    sampler = GameSampler((2, 3), random_state=0)
    learner = PopulationLearner([(20,)] * 4, n_generations=40_000, random_state=0).fit(sampler)
    games = sampler.sample(2000)
    for view in games, swap_players(games):
        assert learner.predict_proba(view)[dominant_actions(view)].mean() > 0.75
    assert (learner.shapes_, learner.n_actions_) == (((2, 3),), 2)
    with pytest.raises(ValueError, match="play 2x3 games; got 3x3"):
        learner.predict_proba(GAMES)
