"""scikit-learn's own checks.

They use widths that no game has and targets that are not counts, so each estimator is checked
through a subclass that tiles the input to a 2x2 game and turns the target into choices.
"""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted, validate_data

from gamelearn import GameSampler, HeuristicFeaturizer, PopulationLearner, choice, dynamics
from gamelearn.population import SgroiZizzoLearner

CHECKPOINTS = (
    PopulationLearner([(), (3,)], n_generations=50, random_state=0).fit(GameSampler(2)).checkpoints_
)


def as_games(X):
    """Tile each row to 8 payoffs in [-1, 1]; rows that differ stay different games."""
    return np.sin(X[:, np.arange(8) % X.shape[1]] * np.arange(1.0, 9) + np.arange(8)).reshape(
        -1, 2, 2, 2
    )


def tiled(kind):
    needs_counts = issubclass(kind, choice.ChoiceModel)

    def wrap(name):
        def method(self, X, y=None):
            if getattr(self, "_is_inside", False):  # the estimator is calling itself
                return getattr(kind, name)(self, X, *([y] if takes_y else []))
            is_fresh = name == "fit" or (
                name == "partial_fit" and not hasattr(self, "n_features_in_")
            )
            if "fit" not in name:
                check_is_fitted(self)
            if needs_counts and takes_y:
                X, y = validate_data(self, X, y, reset=is_fresh, multi_output=True, y_numeric=True)
                y = np.eye(2)[np.reshape(y, (len(X), -1))[:, 0].astype(int) % 2] + 1
            else:
                X, y = validate_data(self, X, reset=is_fresh), None
            columns = {key: value for key, value in vars(self).items() if key.endswith("_in_")}
            self._is_inside = True
            try:
                result = getattr(kind, name)(self, as_games(X), *([y] if takes_y else []))
            finally:
                del self._is_inside
                vars(self).update(columns)
            return result.reshape(len(X), -1) if isinstance(result, np.ndarray) else result

        takes_y = name in ("fit", "partial_fit", "score")
        method.__name__ = name
        return method

    names = "fit", "partial_fit", "score", "transform", "predict", "predict_proba"
    methods = {name: wrap(name) for name in names if hasattr(kind, name)}
    name = f"Tiled{kind.__name__}"
    globals()[name] = type(name, (kind,), {**methods, "__module__": __name__})
    return globals()[name]


ESTIMATORS = [
    tiled(choice.PretrainedModel)(),
    tiled(GameSampler)(2),
    tiled(HeuristicFeaturizer)(),
    tiled(PopulationLearner)([(), (3,)]),
    tiled(choice.Uniform)(),
    tiled(choice.NoisyEquilibrium)(),
    tiled(choice.LogitQRE)(),
    tiled(choice.LevelK)(1),
    tiled(choice.CognitiveHierarchy)(2),
    tiled(choice.HeuristicLogit)(1),
    tiled(choice.HaruvyStahl)(),
    tiled(choice.PopulationChoiceModel)(CHECKPOINTS),
    tiled(choice.FineTunedPopulation)(CHECKPOINTS, n_steps=5),
    tiled(choice.HumanDataScorer)(CHECKPOINTS, scales=(1.0,), scoring="likelihood", cv=2),
    tiled(choice.CorrectedHierarchy)(n_units=2, penalties=(1.0,)),
    tiled(choice.StackedModel)((choice.Uniform(),), weights="equal"),
]


def expected_failures(estimator):
    if isinstance(estimator, HeuristicFeaturizer):
        reason = "It scores only after a fit with choices, which a transformer's checks omit."
        return {"check_fit_score_takes_y": reason, "check_pipeline_consistency": reason}
    if isinstance(estimator, choice.HumanDataScorer | choice.CorrectedHierarchy):
        return {"check_fit2d_1sample": "It refuses one game, but says games and not samples."}
    return {}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        *dynamics.make_dynamics(["level1"]).values(),
        SgroiZizzoLearner((4,)),
        PopulationLearner("heterogeneous"),
    ],
    ids=repr,
)
def test_estimators_that_take_runs_or_need_many_games_keep_the_conventions(estimator):
    assert clone(estimator).get_params() == estimator.get_params()
    assert type(estimator).__name__ in estimator._repr_html_()
    with pytest.raises(ValueError, match="Invalid parameter"):
        estimator.set_params(unknown=1)
