"""What is computed for many values or folds at once is what each would get alone."""

import numpy as np
import pytest
from sklearn.base import clone

from gamelearn import GameSampler, HumanDataScorer, choice
from gamelearn.choice._catalogue import parametric_models
from gamelearn.datasets import as_experiment
from gamelearn.estimation import make_folds
from gamelearn.estimation._space import Space


def random_study(shapes):
    rng = np.random.default_rng(0)
    games = [(5 * game).round() for game in GameSampler(shapes, random_state=0).sample(12)]
    return as_experiment(games, [rng.integers(1, 20, game.shape[1]) for game in games])


class Blunter(choice.CognitiveHierarchy):
    def shares(self, prepared, params):
        return super().shares(prepared, {**params, "precision": min(params["precision"], 3)})


@pytest.mark.parametrize(
    "model",
    [
        *parametric_models().values(),
        choice.LevelK(level0=0),
        choice.PoissonHierarchy(level0=0),
        choice.HaruvyStahl(refit=True, utility="given"),
        Blunter(),
    ],
    ids=repr,
)
def test_many_values_at_once(model):
    likelihood = model.likelihood(random_study([(2, 3), (3, 3), (4, 2)]))
    space = Space(likelihood)
    candidates = [space.values_at(point) for point in space.candidates(7)]
    alone = [likelihood.total(values) for values in candidates]
    np.testing.assert_allclose(likelihood.totals(candidates), alone, rtol=1e-8)


def test_folds_share_a_populations_play(learner):
    study = random_study(3)
    scorer = HumanDataScorer(learner, scoring="likelihood")
    found = choice.compare_models({"population": scorer}, study, cv=3).predictions["population"]
    for train, test in make_folds(study, cv=3, random_state=0):
        alone = clone(scorer).fit(study.take(train)).predict_proba(study.take(test))
        np.testing.assert_allclose(found[np.unique(study.record_places[test])], alone)
    assert not hasattr(scorer, "_known_play")
