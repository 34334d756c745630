import inspect
import json
import sys
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from data.models_v1 import make
from helpers import TYPE_GAMES, typed_subjects
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from gamelearn import GameSampler, PopulationLearner, choice, dynamics, load_model, save_model
from gamelearn.estimation import LikelihoodModel, Mixture, Parameter, results_table, wald_test
from gamelearn.games import load_game
from gamelearn.population import Equivariant
from gamelearn.storage._kinds import OUR_KINDS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

STORED = Path(__file__).parent / "data" / "models_v1"
PREDICTED = STORED / "predicted.json"
STUDY = typed_subjects(24, 0)
DILEMMA = load_game("prisoners_dilemma")
PLAY = dynamics.EWA(matching="fixed", payoff_range="own").simulate_play(
    DILEMMA, 3, n_players=8, n_periods=8, random_state=0
)


def grown(*topologies):
    learner = PopulationLearner(topologies, n_generations=50, checkpoints=[0], random_state=0)
    return learner.fit(GameSampler(3)).checkpoints_


def unfitted():
    """Return a model of every class, some of them with their less usual settings."""
    rules = dynamics.make_dynamics(matching="fixed")
    return {
        **choice.make_models(grown((), (3,))),
        "own_population": choice.PopulationChoiceModel(grown(Equivariant((2,)), ())),
        "folds": choice.StackedModel([choice.Uniform(), choice.LevelK(1)], cv=choice.GameKFold(2)),
        "by_arm": choice.LogitQRE(utility=choice.CRRA(5), by="arm", fixed={"risk_aversion": 0.2}),
        "inequity": choice.LevelK(1, utility=choice.InequityAversion()),
        "types": Mixture(choice.make_types(["uniform", "level 1"]), shared=["precision"]),
        **{name.split("/")[0]: rule for name, rule in rules.items()},
        "started": dynamics.Reinforcement(initial=choice.PretrainedModel(), payoff_range=(0, 5)),
        "vector": dynamics.FictitiousPlay(initial=np.array([0.4, 0.6]), fixed=["eps"]),
        "automaton": dynamics.make_strategies("Cooperate")["tit_for_tat"],
        "history": dynamics.HistoryModel(random_state=np.random.default_rng(0)),
    }


def data_of(model):
    return PLAY if isinstance(model, dynamics.Dynamic) else STUDY


def through_file(model, folder, *, subjects=True, **options):
    save_model(model, folder / "model.npz", subjects=subjects)
    return load_model(folder / "model.npz", **options)


@pytest.mark.parametrize(("name", "model"), unfitted().items())
def test_a_fitted_model_comes_back_whole(name, model, tmp_path):
    data = data_of(model)
    fitted = clone(model).fit(data)
    loaded = through_file(fitted, tmp_path)
    assert vars(loaded).keys() == vars(fitted).keys()
    assert '"own":' not in str(np.load(tmp_path / "model.npz")["header"])  # the format names all
    np.testing.assert_array_equal(loaded.log_likelihoods(data), fitted.log_likelihoods(data))
    if hasattr(fitted, "summary_"):
        pd.testing.assert_frame_equal(loaded.conf_int(), fitted.conf_int(), check_exact=True)
        assert repr(loaded) == repr(fitted)
    if isinstance(model, dynamics.Dynamic):
        runs = [m.simulate(DILEMMA, 5, n_periods=3, random_state=0) for m in (loaded, fitted)]
        np.testing.assert_array_equal(*runs)


def test_every_model_of_the_package_can_be_saved():
    exported = [
        getattr(package, name) for package in (choice, dynamics) for name in package.__all__
    ]
    bases = choice.ChoiceModel, LikelihoodModel, choice.Utility
    kinds = [kind for kind in exported if inspect.isclass(kind) and issubclass(kind, bases)]
    assert {kind for kind in kinds if not inspect.isabstract(kind)} <= set(OUR_KINDS.values())


def test_tests_and_posteriors_work_on_a_loaded_model(tmp_path):
    study = typed_subjects(24, 0)
    study.records["session"] = pd.to_datetime(["2024-03-01", "2024-03-02"])[
        study.records["subject"] % 2
    ]
    study.records["subject"] //= 2
    mixture = unfitted()["types"].fit(study)
    loaded = through_file(mixture, tmp_path)
    assert loaded.posterior_.index.nlevels == 2
    pd.testing.assert_frame_equal(loaded.posterior_, mixture.posterior_)
    mixture.posterior_.index = [time(9, subject) for subject in range(len(mixture.posterior_))]
    assert through_file(mixture, tmp_path).posterior_.index[1] == "09:01:00"
    assert wald_test(loaded, {"precision": 5}) == wald_test(mixture, {"precision": 5})


def behaviour(model):
    """Return what a model predicts for one game, or after one history of a pair."""
    if isinstance(model, dynamics.Dynamic):
        history = np.eye(2, dtype=int)[[[0, 1, 1, 0]]], np.eye(2, dtype=int)[[[1, 1, 0, 0]]]
        return model.predict_proba(DILEMMA, history)[0].ravel().tolist()
    if getattr(model, "by", None):
        model = model.at(arm="a")
    return model.predict_proba(np.arange(18).reshape(2, 3, 3) ** 2 % 11).tolist()


@pytest.mark.parametrize(("name", "expected"), json.loads(PREDICTED.read_text()).items())
def test_files_of_version_1_keep_opening(name, expected):
    assert behaviour(load_model(STORED / f"{name}.npz")) == pytest.approx(expected, rel=1e-5)


def test_a_fit_that_named_the_pretrained_start_keeps_its_weights(tmp_path):
    with np.load(STORED / "started.npz") as stored:
        arrays = dict(stored)
    header = json.loads(str(arrays["header"]))
    header["settings"]["initial"] = "pretrained"
    header["fitted"].setdefault("params_", {})
    np.savez(tmp_path / "named.npz", **{**arrays, "header": json.dumps(header)})
    save_model(load_model(tmp_path / "named.npz"), tmp_path / "again.npz")
    expected = json.loads(PREDICTED.read_text())["started"]
    assert behaviour(load_model(tmp_path / "again.npz")) == pytest.approx(expected, rel=1e-5)


FIGURES = json.loads((STORED / "figures.json").read_text())


@pytest.mark.parametrize(("name", "expected"), FIGURES.items())
def test_files_of_version_1_keep_their_estimates_and_scores(name, expected, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "skops.io", None)  # so that nothing can rely on it
    data = make.studies()[expected["is_repeated"]]
    model = load_model(STORED / f"{name}.npz")
    for opened in model, through_file(model, tmp_path):
        found = {"is_repeated": expected["is_repeated"], **make.figures(opened, data)}
        pd.testing.assert_frame_equal(
            pd.json_normalize(found), pd.json_normalize(expected), rtol=1e-6
        )
    assert '"own":' not in str(np.load(tmp_path / "model.npz")["header"])
    if "intervals" in expected:
        assert "Log-likelihood" in str(results_table({name: model}))


def test_a_rule_of_version_1_fits_as_it_did():
    refitted = clone(load_model(STORED / "default_ewa.npz")).fit(make.studies()[1])
    assert refitted.log_likelihood_ == pytest.approx(FIGURES["default_ewa"]["in_sample"], abs=0.05)
    assert load_model(STORED / "unfitted.npz").values() == dynamics.EWA(lam=0.1).values()


def test_a_mixture_saves_no_identifier_unless_asked(tmp_path):
    study = typed_subjects(24, 0)
    study.records["subject"] = study.records["subject"].map("person{}@example.org".format)
    mixture = unfitted()["types"].fit(study)
    for subjects in True, False:
        loaded = through_file(mixture, tmp_path, subjects=subjects)
        text = "".join(str(array.tolist()) for array in np.load(tmp_path / "model.npz").values())
        assert ("example.org" in text) == hasattr(loaded, "posterior_") == subjects
    pd.testing.assert_frame_equal(loaded.posterior(study), mixture.posterior_)


def test_a_file_remembers_the_unit_and_the_first_period(tmp_path):
    loaded = through_file(dynamics.EWA().fit(PLAY), tmp_path)
    assert loaded.initial_.to_frame()["count"].sum() == 24
    with pytest.raises(ValueError, match="another unit"):
        loaded.simulate(100 * DILEMMA.payoffs)
    in_cents = through_file(loaded.with_exchange_rate(0.01), tmp_path)
    np.testing.assert_array_equal(
        in_cents.simulate(100 * DILEMMA.payoffs, 5, random_state=0),
        loaded.simulate(DILEMMA, 5, random_state=0),
    )


def test_boosted_trees_are_saved_without_scikit_learn(tmp_path, monkeypatch):
    fitted = dynamics.HistoryModel(random_state=0).fit(PLAY)
    monkeypatch.setitem(sys.modules, "skops.io", None)
    loaded = through_file(fitted, tmp_path)
    assert not isinstance(loaded.estimator_, HistGradientBoostingClassifier)
    arrays = dict(np.load(path := tmp_path / "model.npz"))
    np.savez(path, **arrays | {"array_3": 0 * arrays["array_3"]})  # each node leads to the first
    with pytest.raises(ValueError, match="not trees"):
        load_model(path)


def test_another_classifier_is_saved_with_a_warning_and_its_version_is_blamed(
    tmp_path, monkeypatch
):
    fitted = dynamics.HistoryModel(estimator=LogisticRegression(max_iter=500)).fit(PLAY)
    with pytest.warns(UserWarning, match="sure to open only under scikit-learn"):
        assert through_file(fitted, tmp_path).score(PLAY) == fitted.score(PLAY)
    monkeypatch.delattr(sys.modules[LogisticRegression.__module__], "LogisticRegression")
    with pytest.raises(ValueError, match="does not open under scikit-learn .* that saved it"):
        load_model(tmp_path / "model.npz")


def test_numbers_that_are_not_finite_are_neither_saved_nor_loaded(tmp_path):
    model = choice.CognitiveHierarchy().fit(STUDY)
    save_model(model, path := tmp_path / "model.npz")
    for source in path, STORED / "equilibrium.npz":
        arrays = dict(np.load(source))
        estimate = repr(next(iter(load_model(source).params_.values())))
        for changes in (
            {"header": str(arrays["header"]).replace(estimate, "NaN")},
            {"header": str(arrays["header"]).replace(estimate, "Infinity")},
            {"array_3": np.nan * arrays["array_3"]},
        ):
            np.savez(tmp_path / "spoilt.npz", **arrays | changes)
            with pytest.raises(ValueError, match="finite"):
                load_model(tmp_path / "spoilt.npz")
    model.params_["tau"] = np.nan
    with pytest.raises(ValueError, match="cannot be saved"):
        save_model(model, path)


@dataclass(frozen=True)
class Doubled(choice.Utility):
    factor: float = 2.0

    def __call__(self, games, params):
        return self.factor * games


class Forgetful(choice.Utility):
    def __init__(self, factor):
        self.times = factor

    def __call__(self, games, params):
        return self.times * games


class LogitQRE(choice.ParametricModel):
    """A user's class, with the name of one of ours."""

    parameters: ClassVar = {"lean": Parameter(0.5, 0, 1)}

    def shares(self, prepared, params):
        return np.tile([params["lean"], *[(1 - params["lean"]) / 2] * 2], (len(prepared), 1))


def test_a_users_own_classes_are_passed_again(tmp_path):
    model = LogitQRE(utility=Doubled(3)).fit(STUDY)
    model.extras_ = {"tags": {"a"}, "grid": np.array([["a", 1], [None, 2.5]], dtype=object)}
    loaded = through_file(model, tmp_path, classes=[LogitQRE, Doubled])
    np.testing.assert_equal(loaded.extras_, model.extras_)
    assert (type(loaded), loaded.utility) == (LogitQRE, Doubled(3))
    np.testing.assert_array_equal(loaded.predict(TYPE_GAMES), model.predict(TYPE_GAMES))
    with pytest.raises(ValueError, match=r"classes=\[LogitQRE\]"):
        load_model(tmp_path / "model.npz", classes=[Doubled])


def test_what_cannot_be_loaded_is_not_saved_and_spoils_no_file(tmp_path):
    through_file(choice.Uniform(), tmp_path)
    with_code = make_pipeline(FunctionTransformer(through_file), LogisticRegression())
    for model, cause in [
        (dynamics.HistoryModel(estimator=with_code), "not safe to load"),
        (choice.LevelK(fixed=len), "builtin_function_or_method, which cannot be saved"),
        (choice.LevelK(utility=Forgetful(2)), "has none for factor"),
        (PopulationLearner(), "save method of its own"),
    ]:
        with pytest.raises(TypeError, match=cause):
            save_model(model, tmp_path / "model.npz")
    assert isinstance(load_model(tmp_path / "model.npz"), choice.Uniform)


def test_other_and_damaged_files_are_refused(tmp_path):
    save_model(choice.LevelK().fit(STUDY), path := tmp_path / "model.npz")
    whole, arrays = path.read_bytes(), dict(np.load(path))
    renamed = str(arrays["header"]).replace("LevelK", "Popen")
    for changes, cause in [
        ({"version": 3}, "Upgrade gamelearn"),
        ({"format": "gamelearn.population"}, r"open it with PopulationLearner.load"),
        ({"header": renamed}, "holds a Popen"),
        ({"header": "[1]"}, "holds no model"),
        ({"array_0": np.array([{}])}, "allow_pickle=False"),
    ]:
        np.savez(path, **arrays | changes)
        with pytest.raises(ValueError, match=cause):
            load_model(path)
    for damaged in whole[:-50], whole.replace("share".encode("utf-32-le"), bytes(20), 1):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="not a whole gamelearn model file"):
            load_model(path)
