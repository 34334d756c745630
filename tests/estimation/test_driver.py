"""One driver for any models and any data."""

import numpy as np
import pandas as pd
import pytest
from helpers import typed_subjects

from gamelearn import choice, dynamics
from gamelearn._utils.tables import format_pvalue
from gamelearn.choice import LogitQRE
from gamelearn.datasets import load_haruvy_stahl
from gamelearn.estimation import (
    cluster_bootstrap,
    cross_validate,
    fit_models,
    likelihood_ratio_test,
)
from gamelearn.games import load_game

HUNT = load_game("stag_hunt")
STUDY = typed_subjects(40, 0)
PLAY = dynamics.EWA(matching="fixed", lam=1).simulate_play(HUNT, 6, n_players=6, random_state=0)


def test_each_front_gives_the_one_ranking():
    models = {"uniform": choice.Uniform(), "level 1": choice.LevelK(1)}
    pd.testing.assert_frame_equal(
        choice.compare_models(models, STUDY, cv=5).table,
        fit_models(models, STUDY, hold_out="game").ranking,
    )
    rules = {"EWA": dynamics.EWA(), "history model": dynamics.HistoryModel(random_state=0)}
    expected = cross_validate(rules, PLAY, hold_out="run", cv=5)
    pd.testing.assert_frame_equal(dynamics.horse_race(rules, PLAY), expected)
    pd.testing.assert_frame_equal(dynamics.fit_play(PLAY, ["EWA"]).ranking, expected)


def test_models_without_parameters_to_read_are_only_ranked():
    models = {"level 1": choice.LevelK(1), "pretrained": choice.PretrainedModel()}
    fits = fit_models(models, STUDY, hold_out="subject")
    assert (list(fits.models), set(fits.ranking["model"])) == (["level 1"], set(models))
    assert not hasattr(models["level 1"], "params_")
    with pytest.raises(ValueError, match="at least one parametric model"):
        fit_models({"pretrained": choice.PretrainedModel()}, STUDY)


def test_its_tests_are_those_of_separate_fits():
    model = choice.CognitiveHierarchy(by="arm")
    fits = fit_models({"": model}, STUDY, restrictions=[{"tau": 1}])
    narrower = (
        {"by": None},
        {"by": {"precision": "arm"}},
        {"by": {"tau": "arm"}},
        {"by": "arm", "fixed": {"tau": 1}},
    )
    expected = [
        likelihood_ratio_test(choice.CognitiveHierarchy(**settings).fit(STUDY), fits.models[""])
        for settings in narrower
    ]
    assert fits.tests["df"].tolist() == [2, 1, 1, 2]
    np.testing.assert_allclose(fits.tests["pvalue"], [test.pvalue for test in expected], rtol=0.01)
    with pytest.raises(ValueError, match="which no model estimates"):
        fit_models({"": model}, STUDY, restrictions=[{"tua": 1}])


def test_special_cases_are_tested_and_subjects_counted_under_any_names():
    fits = fit_models({"big": dynamics.EWA(free=["n0"]), "small": dynamics.Reinforcement()}, PLAY)
    assert fits.tests["hypothesis"].tolist() == ["small (delta = rho = 0, n0 = 1)"]
    table = fits.table().frame
    assert table.loc["Subjects"].tolist() == ["36", "36"]
    assert table.loc["p against big", "small"] != ""


def test_results_print_as_short_tables():
    level_1 = choice.LevelK(1).fit(STUDY)
    for result, word in [
        (dynamics.fit_play(PLAY, ["EWA"], hold_out="game"), "lam (precision)"),
        (choice.fit_study(STUDY, ["level-k"]), "Log-likelihood"),
        (choice.compare_models({"level 1": level_1}, STUDY, cv=2), "completeness"),
        (cluster_bootstrap(level_1, STUDY, 5), "std_err"),
        (choice.predict_game(HUNT), "Stag"),
        (dynamics.make_outlook(HUNT, matching="fixed", n_runs=20), "Stag"),
    ]:
        assert word in repr(result)
        assert "array(" not in repr(result)
        assert len(repr(result).splitlines()) < 25


def test_a_rule_shows_only_what_its_users_and_authors_need():
    shown = {name for name in dir(dynamics.EWA) if callable(getattr(dynamics.EWA, name))}
    assert {name for name in shown if not name.startswith("_")} == {
        *("get_params", "set_params", "get_metadata_routing"),
        *("start", "begin", "update", "likelihood", "estimate"),
        *("fit", "score", "evaluate", "predict_proba", "log_likelihoods", "conf_int"),
        *("simulate", "simulate_play", "mean_paths", "prepare"),
        *("values", "at", "with_values", "with_exchange_rate"),
        *("variation", "scoring_likelihood"),
    }


def test_the_table_has_the_tests_of_equal_treatments():
    fits = fit_models({"QRE": LogitQRE()}, load_haruvy_stahl().select(game=[1, 13]), by="game")
    pvalue = fits.tests.set_index("hypothesis").loc["precision equal in each game", "pvalue"]
    assert fits.table().frame.loc["p: precision equal in each game", "QRE"] == format_pvalue(pvalue)
