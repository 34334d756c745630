import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from gamelearn import GameSampler, HumanDataScorer, PopulationChoiceModel, PopulationLearner
from gamelearn.choice import (
    ChoiceModel,
    CognitiveHierarchy,
    CorrectedHierarchy,
    FineTunedPopulation,
    GameKFold,
    StackedModel,
    Uniform,
    compare_models,
    likelihood_scorer,
    log_likelihood_score,
    spearman_scorer,
)
from gamelearn.datasets import read_experiment

GAMES, FRESH = (50 * GameSampler(3, random_state=0).sample(300) + 50).reshape(2, 150, 2, 3, 3)


def draw(proba, n_subjects=300):
    return np.random.default_rng(0).multinomial(n_subjects, proba)


def cautious(games):
    """A rule that neither self-play nor the hierarchy knows."""
    return softmax(games[:, 0].min(axis=2) / 15, axis=1)


@pytest.fixture(scope="module")
def planted(learner):
    spans = np.ptp(GAMES, axis=(2, 3), keepdims=True)
    centred = (GAMES - GAMES.mean(axis=(2, 3), keepdims=True)) / spans
    return draw(learner.checkpoints_[5000].predict_proba(0.4 * centred))


@pytest.mark.parametrize("scoring", [None, likelihood_scorer, spearman_scorer])
def test_a_grid_search_finds_the_planted_generation(learner, planted, scoring):
    grid = {"generation": [1000, 5000, 20_000], "scale": [0.4, 1.0]}
    search = GridSearchCV(
        PopulationChoiceModel(learner.checkpoints_), grid, scoring=scoring, cv=GameKFold(3)
    )
    assert search.fit(GAMES, planted).best_params_ == {"generation": 5000, "scale": 0.4}


def test_the_scorer_finds_it_too(learner, planted):
    scorer = HumanDataScorer(learner.checkpoints_, scoring="likelihood").fit(GAMES, planted)
    assert scorer.best_params_ == {"generation": 5000, "scale": 0.4}
    assert scorer.best_score_ == pytest.approx(scorer.cv_results_["mean_test_score"].max())
    assert len(scorer.cv_results_["params"]) == 110


@pytest.mark.parametrize("pooled", [False, True])
def test_the_held_out_score_comes_from_searches_that_did_not_see_the_games(learner, pooled):
    games, noise = GAMES[:6], np.random.default_rng(1).integers(1, 30, (6, 3))
    scorer = HumanDataScorer(learner, scoring="likelihood", pooled=pooled).fit(games, noise)
    apart = [
        clone(scorer).fit(np.delete(games, i, 0), np.delete(noise, i, 0)).predict(games[i])
        for i in range(6)
    ]
    assert scorer.held_out_score_ == pytest.approx(log_likelihood_score(noise, apart))
    assert scorer.held_out_score_ < scorer.in_sample_score_
    assert str(scorer).endswith(
        f"{scorer.in_sample_score_:.3f} in-sample, {scorer.held_out_score_:.3f} held out"
    )


def test_the_networks_learn_a_planted_rule_for_fresh_games(learner):
    counts = draw(cautious(GAMES))

    def error(model):
        return np.abs(model.fit(GAMES, counts).predict_proba(FRESH) - cautious(FRESH)).mean()

    baseline = error(CognitiveHierarchy())
    assert (
        error(FineTunedPopulation(learner.checkpoints_, n_agents=2, random_state=0))
        < 0.8 * baseline
    )
    assert error(CorrectedHierarchy(random_state=0)) < 0.5 * baseline


@pytest.mark.parametrize("n", [2, 3, 4])
def test_fine_tuning_ignores_labels_and_units_and_leaves_the_checkpoints(n):
    sampler, rng = GameSampler(n, random_state=0), np.random.default_rng(0)
    checkpoints = (
        PopulationLearner([(), (9,)], n_generations=300, random_state=0).fit(sampler).checkpoints_
    )
    before, games = checkpoints.last.weights.copy(), (9 * sampler.sample(12)).round()
    games[0] = 3
    counts = rng.integers(1, 20, (12, n))
    model = FineTunedPopulation(checkpoints, n_steps=30, random_state=0)
    proba, (rows, cols) = (
        model.fit(games, counts).predict_proba(games),
        (np.roll(range(n), k) for k in (1, -1)),
    )
    np.testing.assert_allclose(
        model.predict_proba(games[:, :, rows][..., cols]), proba[:, rows], atol=1e-12
    )
    np.testing.assert_allclose(
        model.fit(games * 0.07, counts).predict_proba(games * 0.07), proba, atol=1e-9
    )
    np.testing.assert_array_equal(checkpoints.last.weights, before)


def test_stacking_recovers_a_planted_mixture_of_generations(learner):
    # At a small scale, the young population plays too much like Uniform to be told from it.
    models = [PopulationChoiceModel(learner, g, scale=2) for g in (1000, 20_000)] + [Uniform()]
    mixture = np.tensordot([0.3, 0.7, 0], [model.predict_proba(GAMES) for model in models], axes=1)
    np.testing.assert_allclose(
        StackedModel(models).fit(GAMES, draw(mixture)).weights_, [0.3, 0.7, 0], atol=0.04
    )


def test_a_comparison_scores_held_out_games_only():
    class Memory(ChoiceModel):
        def estimate(self, data):
            self.seen_ = data.games

        def predict_batch(self, games):
            assert not np.isin(games, self.seen_).any()
            return np.full(games.shape[::2], 1 / 3)

    games = np.concatenate([GAMES[:12], GAMES[:12, :, ::-1]])
    counts = draw(softmax(games[:, 0].mean(axis=2) / 10, axis=1))
    table = compare_models(
        {"memory": Memory(), "hierarchy": CognitiveHierarchy()}, games, counts
    ).table
    best, worst = table.itertuples()
    assert (best.model, best.gap, worst.spearman, worst.completeness) == ("hierarchy", 0, 0, 0)
    assert worst.nll == pytest.approx(np.log(3))
    assert 0 < worst.low < worst.gap < worst.high
    floor = -(counts * np.log(np.maximum(counts, 1) / 300)).sum() / counts.sum()
    assert best.completeness == pytest.approx(worst.gap / (np.log(3) - floor))


@pytest.mark.parametrize("kind", [PopulationChoiceModel, HumanDataScorer, FineTunedPopulation])
def test_bad_populations(learner, kind):
    with pytest.raises(ValueError, match="play 3x3 games; got 2x2"):
        kind(learner.checkpoints_).fit(GAMES[:5, :, :2, :2], np.ones((5, 2)))
    with pytest.raises(TypeError, match="checkpoints_"):
        kind(learner.checkpoints_.last).fit(GAMES[:5], np.ones((5, 3)))


def test_too_few_games_and_unknown_generations(learner):
    copies = [GAMES[0], 2 * GAMES[0]], np.ones((2, 3))
    with pytest.raises(ValueError, match="Too few games"):
        HumanDataScorer(learner.checkpoints_).fit(*copies)
    with pytest.raises(ValueError, match="Too few games"):
        compare_models({"uniform": Uniform()}, *copies)
    with pytest.raises(ValueError, match="generation must be one of"):
        PopulationChoiceModel(learner.checkpoints_, 1234).fit(*copies)


def test_the_lab_games(reference):
    lab = read_experiment(reference / "human").select(shape="3x3")
    models = {"plain": CognitiveHierarchy(), "corrected": CorrectedHierarchy(random_state=0)}
    nll = compare_models(models, lab.games, lab.counts, cv=5).table.set_index("model")["nll"]
    assert nll["corrected"] + 0.01 < nll["plain"] < 0.81
