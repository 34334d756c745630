"""scikit-learn's own checks.

They use widths that no game has and targets that are not counts, so each estimator is checked
through a subclass that tiles the input to a 2x2 game and turns the target into choices. It
validates nothing, and passes on whatever is wrong with the input, for our own checks to find.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from gamelearn import GameSampler, HeuristicFeaturizer, PopulationLearner, choice, dynamics
from gamelearn.population import SgroiZizzoLearner

LEARN_FROM_CHOICES = choice.ChoiceModel, HeuristicFeaturizer
TAKE_TARGETS = "fit", "partial_fit", "score"
CHECKPOINTS = (
    PopulationLearner([(), (3,)], n_generations=50, random_state=0).fit(GameSampler(2)).checkpoints_
)


def as_games(X):
    """Tile each row to 8 payoffs in [-1, 1]; rows that differ stay different games."""
    if issparse(X):
        return X
    rows = np.asarray(X)
    if rows.ndim != 2 or rows.size == 0:
        return rows
    tiled_rows = rows[:, np.arange(8) % rows.shape[1]]
    try:
        is_sound = not np.iscomplexobj(rows) and np.isfinite(rows.astype(float)).all()
    except TypeError:
        is_sound = False
    if not is_sound:
        return tiled_rows
    return np.sin(tiled_rows.astype(float) * np.arange(1, 9) + np.arange(8))


def width_of(X):
    return X.shape[1:] if issparse(X) else np.asarray(X).shape[1:]


def as_counts(y):
    """Turn each target into two counts, which are not finite if the target is not."""
    if y is None or np.asarray(y).size == 0:
        return y
    first_column = np.asarray(y).reshape(len(np.asarray(y)), -1)[:, 0].real.astype(float)
    with np.errstate(invalid="ignore"):
        is_odd = np.floor(first_column) % 2
    return np.column_stack([2 - is_odd, 1 + is_odd])


def tiled(estimator):
    kind = type(estimator)

    def wrap(name):
        def method(self, X, y=None):
            original = getattr(kind, name)
            if not getattr(self, "_is_inside", False):  # or the estimator is calling itself
                if name == "fit" or (name == "partial_fit" and not hasattr(self, "_width")):
                    self._width = width_of(X)
                if width_of(X) == getattr(self, "_width", width_of(X)):
                    X = as_games(X)
                y = as_counts(y) if isinstance(self, LEARN_FROM_CHOICES) else None
            with patch.object(self, "_is_inside", True, create=True):
                return original(self, X, y) if name in TAKE_TARGETS else original(self, X)

        method.__name__ = name
        return method

    names = *TAKE_TARGETS, "transform", "predict", "predict_proba"
    methods = {name: wrap(name) for name in names if hasattr(kind, name)}
    name = f"Tiled{kind.__name__}"
    globals()[name] = type(name, (kind,), {**methods, "__module__": __name__})
    return globals()[name](**estimator.get_params(deep=False))


ESTIMATORS = [
    choice.PretrainedModel(),
    GameSampler(2),
    HeuristicFeaturizer(),
    PopulationLearner([(), (3,)]),
    choice.Uniform(),
    choice.NoisyEquilibrium(),
    choice.LogitQRE(),
    choice.LevelK(1),
    choice.CognitiveHierarchy(2),
    choice.HeuristicLogit(1),
    choice.HaruvyStahl(),
    choice.PopulationChoiceModel(CHECKPOINTS),
    choice.FineTunedPopulation(CHECKPOINTS, n_steps=5),
    choice.HumanDataScorer(CHECKPOINTS, scales=(1.0,), scoring="likelihood", cv=2),
    choice.CorrectedHierarchy(n_units=2, penalties=(1.0,)),
    choice.StackedModel((choice.Uniform(),), weights="equal"),
]


OWN_WORDS = "It refuses this in words about payoffs, as test_bad_payoffs_are_refused shows."
OWN_WIDTH = "It records the tiled width; see test_the_width_of_flat_games_is_recorded."


def expected_failures(estimator):
    failures = {
        "check_complex_data": OWN_WORDS,
        "check_dtype_object": OWN_WORDS,
        "check_estimators_empty_data_messages": OWN_WORDS,
        "check_fit2d_predict1d": OWN_WORDS,
        "check_n_features_in": OWN_WIDTH,
        "check_n_features_in_after_fitting": OWN_WIDTH,
    }
    if isinstance(estimator, choice.HumanDataScorer | choice.CorrectedHierarchy):
        failures["check_fit2d_1sample"] = "It refuses one game, but says games and not samples."
    return failures


@parametrize_with_checks(
    [tiled(estimator) for estimator in ESTIMATORS], expected_failed_checks=expected_failures
)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without which the check of dispatch is skipped
    check(estimator)


FLAT_GAMES = GameSampler(2, random_state=0).sample(12).reshape(12, 8)
BAD_PAYOFFS = [
    (FLAT_GAMES + 1j, "must be real numbers"),
    (np.full((12, 8), {}), "must be real numbers"),
    (FLAT_GAMES[:0], "empty"),
    (FLAT_GAMES[:, :0], "empty"),
    (FLAT_GAMES[0], r"got shape \(8,\)"),
    (FLAT_GAMES[:, :7], "8, 18, 32"),
]


def fit(estimator, X):
    counts = as_counts(np.arange(12)) if isinstance(estimator, choice.ChoiceModel) else None
    return clone(estimator).fit(X, counts)


def ask(fitted, X):
    return fitted.transform(X) if hasattr(fitted, "transform") else fitted.predict_proba(X)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_bad_payoffs_are_refused(estimator):
    fitted = fit(estimator, FLAT_GAMES)
    for X, message in BAD_PAYOFFS:
        with pytest.raises(ValueError, match=message):
            fit(estimator, X)
        with pytest.raises(ValueError, match=message):
            ask(fitted, X)
    np.testing.assert_allclose(ask(fitted, FLAT_GAMES.astype(object)), ask(fitted, FLAT_GAMES))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_the_width_of_flat_games_is_recorded(estimator):
    assert not hasattr(estimator, "n_features_in_")
    table = pd.DataFrame(FLAT_GAMES, columns=list("abcdefgh"))
    fitted = fit(estimator, table)
    assert fitted.n_features_in_ == 8
    with pytest.raises(ValueError, match="same order"):
        ask(fitted, table[list("bacdefgh")])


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
