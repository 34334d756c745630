"""The four main classes together, as a user of scikit-learn would try them."""

import pickle

import numpy as np
import pytest
from helpers import assert_same_run
from scipy import stats
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from gamelearn import (
    GameSampler,
    HeuristicFeaturizer,
    HumanDataScorer,
    PopulationChoiceModel,
    PopulationLearner,
    analysis,
)
from gamelearn.choice import (
    GameKFold,
    Uniform,
    compare_models,
    likelihood_scorer,
    make_human_scorer,
    make_models,
    spearman_scorer,
)
from gamelearn.datasets import as_experiment, load_haruvy_stahl
from gamelearn.games import normalize
from gamelearn.plotting import SearchDisplay, TrainingDisplay
from gamelearn.population import Equivariant
from gamelearn.sampling import GameStream
from gamelearn.solvers import pure_nash
from gamelearn.storage import load_model, save_model

GAMES = GameSampler(3, random_state=0).sample(600)
COUNTS = np.random.default_rng(0).multinomial(40, softmax(2 * GAMES[:, 0, :, 0], axis=1))
STUDY = load_haruvy_stahl()
SMALL = [(), (6,), (6,), Equivariant((3,))]


class CommonInterest(GameStream):
    def draw(self, positions, rng):
        return rng.uniform(-1, 1, (len(positions), 1, 3, 3)).repeat(2, axis=1)


def small(**settings):
    usual = {"topologies": SMALL, "n_generations": 400, "n_rounds": 2, "random_state": 0}
    return PopulationLearner(**usual | settings)


def between_players(games):
    return np.corrcoef(games[:, 0].ravel(), games[:, 1].ravel())[0, 1]


OTHER_VALUES = {
    PopulationLearner: {
        "topologies": [(), (5,)],
        "n_generations": 900,
        "solver": "adam",
        "learning_rate": 0.1,
        "momentum": 0.5,
        "softmax_gradient": "diagonal",
        "matching": "wealth",
        "turnover": "poverty",
        "n_rounds": 3,
        "memory": 1,
        "checkpoints": [7],
        "engine": "numpy",  # which rounds otherwise
        "random_state": 1,
    },
    GameSampler: {
        "n_actions": 2,
        "distribution": stats.norm(0, 0.5),
        "correlation": 0.5,
        "mix": "balanced",
        "family": "symmetric",
        "smoothing": 1000,
        "random_state": 1,
    },
    HeuristicFeaturizer: {"max_level": 2, "heuristics": ["level1"], "equilibrium": True},
    HumanDataScorer: {
        "generations": [1000],
        "scales": [0.25],
        "centre": False,
        "scoring": "likelihood",
        "cv": 3,
        "pooled": True,
    },
}


def each_setting(kind):
    return pytest.mark.parametrize(("name", "value"), OTHER_VALUES[kind].items())


def test_every_setting_is_tried(learner):
    for estimator in small(), GameSampler(), HeuristicFeaturizer(), HumanDataScorer(learner):
        untried = estimator.get_params(deep=False).keys() - OTHER_VALUES[type(estimator)].keys()
        assert untried == ({"checkpoints"} if type(estimator) is HumanDataScorer else set())


@pytest.mark.parametrize("source", [GAMES, GameSampler(3), CommonInterest()], ids=type)
@each_setting(PopulationLearner)
def test_no_setting_of_a_learner_is_ignored(source, name, value):
    def outcome(learner):
        learner.fit(source)
        weights = [population.weights.tobytes() for population in learner.checkpoints_.values()]
        return weights, "deaths" in learner.history_

    assert outcome(small(**{name: value})) != outcome(small())


@each_setting(GameSampler)
def test_no_setting_of_a_sampler_is_ignored(name, value):
    usual = GameSampler(3, random_state=0)
    other = clone(usual).set_params(**{name: value})
    if name == "smoothing":
        usual.fit(GAMES[:20])
        other.fit(GAMES[:20])
    assert not np.array_equal(usual.sample(50), other.sample(50))
    assert not np.array_equal(usual.test_games(), other.test_games())
    assert not np.array_equal(*(each.training_games(range(50), 0) for each in (usual, other)))


def test_a_sampler_says_where_a_setting_cannot_matter():
    with pytest.warns(UserWarning, match="only scales the games .* correlation"):
        make_pipeline(GameSampler(correlation=0.5), small()).fit(GAMES)
    with pytest.warns(UserWarning, match="only its mix of classes, whatever its correlation"):
        GameSampler(correlation=0.5).fit(GAMES).score(GAMES)
    assert GameSampler(mix="balanced").fit(GAMES).score(GAMES) == pytest.approx(np.log(1 / 4))
    assert GameSampler(mix=1).fit(GAMES).score(GAMES) == -np.inf


@each_setting(HeuristicFeaturizer)
def test_no_setting_of_a_featurizer_is_ignored(name, value):
    usual, other = HeuristicFeaturizer(), HeuristicFeaturizer(**{name: value})
    assert usual.fit_transform(GAMES).shape != other.fit_transform(GAMES).shape
    assert usual.fit(GAMES, COUNTS).score(GAMES, COUNTS) != other.fit(GAMES, COUNTS).score(
        GAMES, COUNTS
    )


@each_setting(HumanDataScorer)
def test_no_setting_of_a_scorer_is_ignored(learner, name, value):
    usual = HumanDataScorer(learner).fit(GAMES[:20], COUNTS[:20])
    other = HumanDataScorer(learner, **{name: value}).fit(GAMES[:20], COUNTS[:20])
    assert usual.held_out_score_ != other.held_out_score_


def test_a_scale_that_cannot_matter_is_not_searched():
    learner = small(topologies=[Equivariant((3,))] * 2).fit(GAMES)
    assert set(HumanDataScorer(learner).fit(STUDY).cv_results_["param_scale"]) == {1}
    with pytest.warns(UserWarning, match="scale changes nothing"):
        PopulationChoiceModel(learner, scale=0.3).predict_proba(GAMES)


@pytest.mark.parametrize("n_generations", [250, 600, 5000])
def test_an_array_is_played_in_order_for_as_long_as_asked(n_generations):
    unrolled = np.tile(GAMES, (9, 1, 1, 1))[:n_generations]
    assert_same_run(
        small(n_generations=n_generations).fit(GAMES), small(n_generations=None).fit(unrolled)
    )


def test_so_is_a_list_of_several_shapes():
    games = GameSampler([2, (2, 3), 4], random_state=0).sample(70)
    learner = small(topologies=[Equivariant((3,))] * 2)
    assert_same_run(
        clone(learner).set_params(n_generations=210).fit(games),
        learner.set_params(n_generations=None).fit(games * 3),
    )


def test_a_search_tells_a_long_run_from_a_short_one():
    learner = PopulationLearner([(10,)] * 4, random_state=0)
    search = GridSearchCV(learner, {"n_generations": [100, 20_000]}, cv=2)
    short, long = search.fit(GAMES).cv_results_["mean_test_score"]
    assert long > short + 0.1
    assert search.best_estimator_.n_generations_ == 20_000


@pytest.mark.parametrize("stream", [GameSampler(3, random_state=0), CommonInterest()], ids=type)
def test_scores_and_searches_on_a_stream(stream):
    learner = small().fit(stream)
    fresh = stream.test_games()
    assert learner.score(stream) == learner.score(stream) == learner.score(fresh)
    assert not np.isin(fresh[:50], stream.training_games(range(400), 0)).any()
    assert not np.isin(fresh[:50], stream.sample(400)).any()
    search = GridSearchCV(small(), {"learning_rate": [1e-9, 0.05]}, cv=2)
    with pytest.raises(TypeError, match=r"stream.sample\(100_000\)"):
        search.fit(stream)
    with pytest.raises(TypeError, match="endless stream"):
        cross_val_score(small(), stream)
    assert search.fit(stream.sample(1000)).best_params_ == {"learning_rate": 0.05}


@pytest.mark.parametrize(
    ("name", "scoring"), [("spearman", spearman_scorer), ("likelihood", likelihood_scorer)]
)
def test_the_scorers_results_are_those_of_a_grid_search(learner, name, scoring):
    grid = {"generation": [1000, 5000, 20_000], "scale": [0.2, 0.6, 2.0]}
    games, counts, cv = GAMES[:17], COUNTS[:17] + np.arange(17)[:, None], GameKFold(4)
    theirs = GridSearchCV(PopulationChoiceModel(learner), grid, scoring=scoring, cv=cv)
    ours = HumanDataScorer(
        learner, generations=grid["generation"], scales=grid["scale"], scoring=name, cv=cv
    )
    theirs.fit(games, counts)
    ours.fit(games, counts)
    for column in ours.cv_results_.keys() - {"params", "in_sample_score"}:
        np.testing.assert_allclose(ours.cv_results_[column], theirs.cv_results_[column])
    assert (ours.best_params_, ours.best_index_) == (theirs.best_params_, theirs.best_index_)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert ours.in_sample_score_ == pytest.approx(ours.score(games, counts))


def test_a_fitted_learner_serves_as_its_checkpoints(learner, tmp_path):
    expected = HumanDataScorer(learner.checkpoints_).fit(STUDY).predict_proba(GAMES)
    save_model(HumanDataScorer(learner).fit(STUDY), tmp_path / "scorer.npz")
    for scorer in clone(HumanDataScorer(learner)).fit(STUDY), load_model(tmp_path / "scorer.npz"):
        np.testing.assert_array_equal(scorer.predict_proba(GAMES), expected)
    with pytest.raises(NotFittedError, match="has been fitted"):
        HumanDataScorer(small()).fit(STUDY)


def test_more_checkpoints_earn_nothing_on_choices_that_are_noise():
    many = small(n_generations=300, learning_rate=0.3, checkpoints=range(0, 300, 10)).fit(GAMES)
    scores, flattered = [], []
    for seed in range(12):
        games = GAMES[5 * seed : 5 * seed + 5]
        noise = np.random.default_rng(seed).integers(1, 30, (5, 3))
        scores.append(make_human_scorer(games, noise, scales=[0.5, 2])(many, GAMES))
        flattered.append(HumanDataScorer(many, scales=[0.5, 2]).fit(games, noise).best_score_)
    assert np.mean(scores) < 0.15 < 0.35 < np.mean(flattered)


def test_a_pipeline_is_tuned_against_people():
    scorer = pickle.loads(pickle.dumps(make_human_scorer(STUDY, scoring="likelihood")))
    pipeline = make_pipeline(GameSampler(), small(n_generations=5000, n_rounds=1))
    grid = {"populationlearner__learning_rate": [1e-9, 0.02]}
    untrained, trained = (
        GridSearchCV(pipeline, grid, scoring=scorer, cv=2).fit(GAMES).cv_results_["mean_test_score"]
    )
    assert trained > untrained
    with pytest.raises(ValueError, match="scoring must be"):
        make_human_scorer(STUDY, scoring="accuracy")
    with pytest.raises(ValueError, match="Too few games"):
        make_human_scorer(GAMES[:1], COUNTS[:1])


def test_centred_play_ignores_each_players_unit_and_origin(learner):
    restated = GAMES * np.array([3, 40])[:, None, None] + np.array([100, -7])[:, None, None]
    model = PopulationChoiceModel(learner)
    np.testing.assert_allclose(model.predict_proba(restated), model.predict_proba(GAMES), atol=1e-9)
    np.testing.assert_array_equal(
        model.set_params(centre=False).predict_proba(restated),
        learner.predict_proba(normalize(restated)),
    )


def kind(games):
    return games[:, 1].mean(axis=2)


def test_a_users_heuristic_is_recovered_and_predicts():
    rules = {"safe": "minimax", "kind": kind, "deep": "level7"}

    def player(games):
        logits = 1.5 * np.eye(3)[kind(games).argmax(axis=1)]
        logits += 0.5 * np.eye(3)[games[:, 0].min(axis=2).argmax(axis=1)]
        return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)

    featurizer = HeuristicFeaturizer(heuristics=rules)
    held_out = cross_val_predict(featurizer, GAMES, player(GAMES), cv=3)
    np.testing.assert_allclose(held_out, player(GAMES), atol=1e-6)
    table = analysis.extract_rules(player, GAMES, heuristics=rules).set_index("heuristic")
    assert table["coef"].to_dict() == pytest.approx({"safe": 0.5, "kind": 1.5, "deep": 0}, abs=1e-6)
    hits = analysis.heuristic_hits(player, GAMES, heuristics=[kind])
    assert hits.loc[0, ["heuristic", "modal"]].tolist() == ["kind", 1]


def test_chosen_heuristics_are_those_of_the_full_table(learner):
    featurizer = HeuristicFeaturizer(equilibrium=True).set_output(transform="pandas")
    full = featurizer.fit_transform(GAMES)
    featurizer.set_params(heuristics=["dominated", "level2", "equilibrium"], equilibrium=False)
    part = featurizer.fit_transform(GAMES)
    assert part.shape[1] == 9
    assert part.equals(full[part.columns])
    history = analysis.rule_history(learner, GAMES, heuristics=[kind], generations=[1000])
    assert history["heuristic"].tolist() == ["kind"]


def test_values_that_tie_but_for_rounding_share_the_weight():
    game = np.array([[[0.1, 0.2], [0.3, 0.0]]] * 2)
    total = HeuristicFeaturizer(heuristics={"sum": lambda games: games[:, 0].sum(axis=2)})
    assert total.transform(game).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heuristics": "minimax"}, "a list or a dict"),
        ({"heuristics": []}, "a list or a dict"),
        ({"heuristics": ["maximin"]}, "one of minimax, .* got 'maximin'"),
        ({"heuristics": ["level0"]}, "got 'level0'"),
        ({"heuristics": [lambda games: games[:, 0, 0]] * 2}, "share a name"),
        ({"heuristics": {"cells": lambda games: games[:, 0]}}, r"'cells' .* got shape \(1, 3, 3\)"),
        ({"heuristics": {"odd": lambda games: games[:, 0, 0] * np.nan}}, "NaN"),
        ({"heuristics": ["level1"], "max_level": 2}, "max_level=2 is for the default"),
    ],
)
def test_bad_heuristics(settings, message):
    with pytest.raises(ValueError, match=message):
        HeuristicFeaturizer(**settings).fit(GAMES)


@pytest.mark.parametrize("correlation", [-1, -0.6, 0.3, 1])
@pytest.mark.parametrize("distribution", [None, stats.expon(0, 0.5)])
def test_payoffs_have_their_correlation_and_keep_their_distribution(correlation, distribution):
    sampler = GameSampler(3, distribution=distribution, correlation=correlation, random_state=0)
    games = sampler.sample(10_000)
    own, other = games[:, 0].ravel(), games[:, 1].ravel()
    assert stats.spearmanr(own, other).statistic == pytest.approx(correlation, abs=0.008)
    assert stats.kstest(other, (distribution or stats.uniform(-1, 2)).cdf).statistic < 0.006
    assert abs(np.corrcoef(games[:, 0, 0, 1], games[:, 1, 1, 0])[0, 1]) < 0.04
    if distribution is None and abs(correlation) == 1:
        np.testing.assert_array_equal(other, correlation * own)


def test_a_class_of_correlated_games_is_drawn_as_it_comes():
    natural = GameSampler(3, correlation=-0.6, random_state=0).sample(60_000)
    is_in_class = analysis.observe(lambda games: games[:, 0, 0] * 0 + 1 / 3, natural).n_equilibria
    planted = GameSampler(3, correlation=-0.6, mix=2, random_state=1).sample(4000)
    expected = between_players(natural[is_in_class == 2])
    assert between_players(planted) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"correlation": 1.5}, "correlation must be"),
        ({"correlation": 0.5, "family": "zero_sum"}, "needs family='general'"),
        ({"correlation": 1, "mix": 0}, "impossible or too rare"),
    ],
)
def test_bad_correlations(settings, message):
    with pytest.raises(ValueError, match=message):
        GameSampler(**settings).sample(5)


OPPOSED = GameSampler(3, correlation=-0.7, random_state=0)
HISTOGRAM = stats.rv_histogram(([1, 3], [-1, 0, 1]))()


@pytest.mark.parametrize(
    ("source", "correlation", "n_games"),
    [
        (OPPOSED, -0.7, 60_000),
        (GameSampler(3, distribution=stats.norm(0, scale=0.4), family="zero_sum"), -1, 60_000),
        (GameSampler(3, distribution=HISTOGRAM, correlation=1), 1, 12_000),
        (CommonInterest(), 1, 12_000),
        (OPPOSED.sample(700), -0.7, 700),
    ],
    ids=["sampler", "scipy's distribution", "own distribution", "stream", "array"],
)
def test_a_population_is_analysed_on_games_like_its_own(tmp_path, source, correlation, n_games):
    learner = PopulationLearner([()] * 2, n_generations=12_000, random_state=0).fit(source)
    games = analysis.observe(learner).games
    assert between_players(games) == pytest.approx(correlation, abs=0.02)
    assert len(games) == (10_000 if n_games == 12_000 else n_games)
    learner.save(tmp_path / "population.npz")
    save_model(PopulationChoiceModel(learner), tmp_path / "model.npz")
    for player in (
        learner.checkpoints_[9000],
        PopulationLearner.load(tmp_path / "population.npz"),
        load_model(tmp_path / "model.npz").checkpoints.last,
    ):
        np.testing.assert_array_equal(analysis.observe(player).games, games)


def test_the_games_of_an_analysis_follow_a_learned_mix_and_a_change_of_stream():
    sampler = GameSampler(3, smoothing=0).fit(GameSampler(3, mix=2).sample(50))
    learner = small().fit(sampler)
    assert set(analysis.observe(learner).n_equilibria) == {2}
    learner.partial_fit(CommonInterest()).partial_fit(CommonInterest())
    games = analysis.observe(learner).games
    assert (len(games), between_players(games)) == (800, pytest.approx(1))
    uniform = analysis.observe(learner.partial_fit(GameSampler(3))).games
    np.testing.assert_array_equal(uniform, analysis.uniform_games((3, 3)))


def test_a_long_tail_does_not_stop_an_analysis():
    sampler = GameSampler(2, distribution=stats.t(3, scale=0.3), random_state=0)
    assert 50_000 < len(analysis.observe(small().fit(sampler)).games) < 60_000


def test_a_search_or_a_pipeline_serves_as_its_learner(tmp_path):
    opposed = GameSampler(2, correlation=-0.8, random_state=0).sample(800)
    pipeline = make_pipeline(GameSampler(2), small(checkpoints=[100]))
    search = GridSearchCV(pipeline, {"populationlearner__learning_rate": [0.05]}, cv=2).fit(opposed)
    learner = search.best_estimator_[-1]
    for wrapper in search, search.best_estimator_:
        assert analysis.equilibrium_play(wrapper).equals(analysis.equilibrium_play(learner))
        assert analysis.rule_history(wrapper).equals(analysis.rule_history(learner))
        np.testing.assert_array_equal(
            analysis.observe(wrapper, 100 * opposed).row,
            learner.agent_proba(normalize(100 * opposed)),
        )
        save_model(PopulationChoiceModel(wrapper), tmp_path / "model.npz")
        model = load_model(tmp_path / "model.npz")
        assert between_players(analysis.observe(model).games) < -0.7
        np.testing.assert_array_equal(
            model.predict_proba(opposed), PopulationChoiceModel(learner).predict_proba(opposed)
        )


def test_a_scorer_refuses_the_settings_of_its_learner(learner):
    scorer = HumanDataScorer(learner)
    assert not [name for name in scorer.get_params() if "__" in name]
    with pytest.raises(ValueError, match="make_human_scorer"):
        GridSearchCV(scorer, {"checkpoints__learning_rate": [0.1]}, cv=2).fit(STUDY)
    with pytest.raises(NotFittedError, match="list each one's checkpoints_"):
        GridSearchCV(scorer, {"checkpoints": [learner]}, cv=2, error_score="raise").fit(STUDY)


@pytest.mark.parametrize(
    "settings",
    [
        {"scales": [-1]},
        {"scales": 0.5},
        {"scales": []},
        {"generations": 9},
        {"generations": [None]},
    ],
    ids=str,
)
def test_a_bad_grid_is_refused_before_a_search_can_hide_it(learner, settings):
    with pytest.raises(ValueError, match=r"(scales?|generations) must be"):
        make_human_scorer(STUDY, **settings)
    with pytest.raises(ValueError, match=r"(scales?|generations) must be"):
        HumanDataScorer(learner, **settings).fit(STUDY)


def test_partial_fit_plays_an_array_once_unless_told():
    assert_same_run(
        small().partial_fit(GAMES, n_generations=900), small(n_generations=900).fit(GAMES)
    )
    assert small().fit(GAMES).partial_fit(GAMES[:50]).n_generations_ == 450
    with pytest.warns(UserWarning, match="n_generations=400 had no effect"):
        assert small().partial_fit(GAMES).n_generations_ == 600


def test_a_few_further_games_do_not_replace_a_sampler(tmp_path):
    learner = small().fit(OPPOSED).partial_fit(GAMES[:300])
    assert between_players(analysis.observe(learner).games) == pytest.approx(-0.7, abs=0.02)
    learner.save(tmp_path / "population.npz")
    learner = PopulationLearner.load(tmp_path / "population.npz").partial_fit(GAMES[300:])
    np.testing.assert_array_equal(analysis.observe(learner).games, GAMES)


@pytest.mark.parametrize(("correlation", "classes"), [(-1, {0, 1}), (1, {1, 2, 3})])
def test_a_mix_of_classes_leaves_out_what_a_perfect_correlation_rules_out(correlation, classes):
    sampler = GameSampler(3, correlation=correlation, random_state=0)
    fitted = clone(sampler).fit(sampler.sample(50))
    for each in fitted, sampler.set_params(mix="balanced"):
        assert set(pure_nash(each.sample(3000)).sum(axis=(1, 2))) == classes


def test_a_featurizer_in_a_pipeline_leaves_the_target_to_the_last_step():
    features = HeuristicFeaturizer(heuristics=["level1"])
    is_first = GAMES[:, 0].mean(axis=2).argmax(axis=1) == 0
    seconds = 2.5 + 4 * is_first
    assert make_pipeline(features, Ridge()).fit(GAMES, seconds).score(GAMES, seconds) > 0.99
    labels = np.where(is_first, "slow", "quick")
    assert make_pipeline(features, RidgeClassifier()).fit(GAMES, labels).score(GAMES, labels) == 1
    assert make_pipeline(features, Ridge()).fit(GAMES, COUNTS)[0].coef_[0] > 0


def test_a_bare_learner_is_never_taken_for_a_model_of_people(learner):
    people = load_haruvy_stahl()
    games = normalize(people.games)
    for model in learner, GridSearchCV(learner, {"learning_rate": [0.01]}):
        with pytest.raises(TypeError, match="Rank HumanDataScorer"):
            compare_models({"ours": model, "uniform": Uniform()}, games, people.counts)
    for call in learner.score, PopulationLearner().fit:
        with pytest.raises(TypeError, match=r"HumanDataScorer\(learner\)"):
            call(people)
    with pytest.warns(UserWarning, match="ignores y"):
        learner.score(games, people.counts)


def test_a_ranking_warns_of_a_scorer_that_chooses_by_another_measure(learner):
    with pytest.warns(UserWarning, match="scoring='likelihood'"):
        compare_models({"ours": HumanDataScorer(learner)}, load_haruvy_stahl())


def test_a_coefficient_that_is_not_identified_is_not_passed_off_as_zero():
    with pytest.warns(UserWarning, match="do not identify .*level2"):
        HeuristicFeaturizer().fit(load_haruvy_stahl())


def test_a_learner_and_a_search_serve_where_checkpoints_do(learner):
    assert "population" in make_models(learner)
    search = GridSearchCV(PopulationLearner([()] * 2), {"learning_rate": [0.01]}, cv=2)
    search.fit(GameSampler(2).sample(400))
    assert TrainingDisplay.from_estimator(search).ax_.lines
    with pytest.raises(ValueError, match=r"got one over \['learning_rate'\]"):
        SearchDisplay.from_estimator(search)


def test_a_wrong_kind_of_argument_is_sent_to_the_right_place(learner):
    with pytest.raises(TypeError, match="extract_rules"):
        HeuristicFeaturizer().fit(learner)
    with pytest.raises(TypeError, match=r"GameSampler\(\)"):
        PopulationLearner().fit(GameSampler)
    with pytest.raises(ValueError, match="read_experiment"):
        HumanDataScorer(learner).fit(load_haruvy_stahl().records)
    mixed = as_experiment([np.eye(n)[None].repeat(2, 0) for n in (2, 3)], [[1, 2], [1, 2, 3]])
    with pytest.raises(ValueError, match=r"select\(shape='3x3'\)"):
        HumanDataScorer(learner).fit(mixed)
