import json

import numpy as np
import pandas as pd
import pytest
from helpers import typed_subjects, write_study

from gamelearn import PopulationLearner, load_model, save_model
from gamelearn.choice import HaruvyStahl, LevelK, PretrainedModel
from gamelearn.datasets import load_haruvy_stahl
from gamelearn.dynamics import EWA
from gamelearn.games import Game, load_game, make_symmetric, swap_players, write_nfg

HOSTILE = ["=1+1", "<script>x</script>", "$\\oops{$"]
HUNT = load_game("stag_hunt")


@pytest.fixture
def shares(run):
    return lambda *options: pd.DataFrame(json.loads(run("predict", *options, "--json"))["shares"])


@pytest.fixture
def grown(monkeypatch, learner):
    """List the populations that are asked for, and hand out a small one."""
    calls = []

    def fit(_, games):
        calls.append(games)
        return learner

    monkeypatch.setattr(PopulationLearner, "fit", fit)
    return calls


def test_the_pretrained_model_leads_with_its_intervals(shares):
    table = shares("battle_of_the_sexes", "--players", 60, "--subjects", "Online")
    assert list(table) == ["player", "action", "pretrained", "low", "high", "HS99, published"]
    model, game = PretrainedModel(subjects="online"), swap_players(load_game("battle_of_the_sexes"))
    expected = [model.predict(game), *model.predict_interval(game, 60), HaruvyStahl().predict(game)]
    np.testing.assert_allclose(table.iloc[2:, 2:].T, expected)


def test_a_population_is_grown_only_for_a_model_that_has_one(run, shares, grown):
    shares("rock_paper_scissors")
    fitted = shares("rock_paper_scissors", "--data", "haruvy-stahl")
    assert list(fitted)[2:] == [
        "pretrained",
        "low",
        "high",
        "corrected hierarchy",
        "cognitive hierarchy",
    ]
    shares("stag_hunt", "--data", "haruvy-stahl", "--model", "ensemble")
    run("predict", "stag_hunt", "--data", "haruvy-stahl", "--model", "population", error="its size")
    run("predict", "stag_hunt", "--model", "fine-tuned population", error="pass --data")
    run("forecast", "stag_hunt", "--matching", "fixed", "--paths", 10)
    assert grown == []
    table = shares("rock_paper_scissors", "--model", "population")
    assert table["population"].sum() == pytest.approx(2)
    assert len(grown) == 1


def test_a_saved_population_is_asked_too(run, shares, saved):
    game = "rock_paper_scissors", "--population", saved
    assert list(shares(*game))[-1] == "population"
    tuned = shares(*game, "--data", "haruvy-stahl")["fine-tuned population"]
    np.testing.assert_allclose(tuned, 1 / 3, atol=1e-4)
    run("predict", "stag_hunt", "--population", saved, error="play 3x3 games")
    run("predict", *game, "--model", "pretrained", warning="The population takes no part")


def test_models_by_name(run, shares):
    fitted = "stag_hunt", "--data", "haruvy-stahl", "--model"
    table = shares(*fitted, "Level-k", "--model", "pretrained")
    assert list(table)[2:] == ["pretrained", "low", "high", "level-k"]
    for name, model in {"level-k": LevelK(), "pretrained": PretrainedModel()}.items():
        np.testing.assert_allclose(table[name][:2], model.fit(load_haruvy_stahl()).predict(HUNT))
    run("predict", *fitted, "oracle", error="logit QRE")
    run("predict", "stag_hunt", "--model", "level-k", error="pass --data")
    run("predict", *fitted, "level-k", "--subjects", "lab", error="is for the pretrained model")


def test_many_numbered_actions_are_summed_up(run, tmp_path):
    own, other = np.mgrid[180:301, 180:301]
    claims = [str(claim) for claim in range(180, 301)]
    payoffs = make_symmetric(np.minimum(own, other) + 5 * np.sign(other - own))
    write_nfg(Game(payoffs, row_labels=claims, col_labels=claims), path := tmp_path / "g.nfg")
    options = "predict", path, "--model", "pretrained"
    text = run(*options, "--out", tmp_path)
    proba = PretrainedModel().predict(payoffs)
    assert len(text.splitlines()) < 40
    _model, mean, mode, at_mode = text.partition("at_mode")[2].split()[:4]
    assert (mean, mode, at_mode) == (f"{proba @ own[:, 0]:.3f}", "300", f"{proba[-1]:.3f}")
    assert f"290 to 300  {proba[-11:].sum():.3f}  ####" in text
    assert "one of those that it was pretrained on" in " ".join(text.split())
    assert len(pd.read_csv(tmp_path / "prediction.csv")) == 242
    assert json.loads(run(*options, "--json"))["summary"][1]["mode"] == 300


def test_the_report_keeps_labels_as_text(run, tmp_path):
    names = [f"plan {letter}" for letter in "abcdefghijklmno"]
    payoffs = np.random.default_rng(0).integers(0, 9, (2, 3, 15))
    game = Game(payoffs, row_labels=HOSTILE, col_labels=names, title=HOSTILE[1])
    write_nfg(game, path := tmp_path / "g.nfg")
    text = run("predict", path, "--out", tmp_path)
    assert text.count("plan ") == 12
    assert "pretrained on" not in " ".join(text.split())
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert page.count("<img") == 2
    assert pd.read_csv(tmp_path / "prediction.csv")["action"][0] == "'=1+1"
    run("predict", path, "--out", tmp_path, error="--overwrite")


def test_an_adapted_model_is_saved_and_used_again(run, shares, tmp_path):
    data = "--data", "haruvy-stahl"
    first = shares("stag_hunt", *data, "--model", "pretrained", "--out", tmp_path)
    path = tmp_path / "model-pretrained.npz"
    np.testing.assert_array_equal(shares("stag_hunt", "--model", path), first)
    run("predict", "stag_hunt", "--model", path, *data, error="used as it is")
    both = shares("stag_hunt", "--model", "pretrained", "--model", path)
    assert list(both)[2:] == ["pretrained", "low", "high", str(path)]
    for name in "prediction.csv", "report.html":
        (tmp_path / name).unlink()
    run("predict", "stag_hunt", *data, "--out", tmp_path, error="already holds model-pretrained")
    again = "--out", tmp_path, "--overwrite", "--model", "level-k"
    run("predict", "stag_hunt", *data, *again)
    assert [found.name for found in tmp_path.glob("*.npz")] == ["model-level-k.npz"]


def test_the_models_of_fit_predict_for_one_treatment(run, shares, tmp_path):
    study = typed_subjects(20, 0)
    data, out = write_study(tmp_path / "data", study.games, study.counts), tmp_path / "out"
    lines = pd.read_csv(data / "choices.csv")
    lines.assign(arm=np.where(lines.index < 18, 1, 2)).to_csv(data / "choices.csv", index=False)
    run("fit", data, "--model", "logit-QRE", "--by", "arm", "--out", out)
    path = out / "model-logit-qre.npz"
    second_arm = "stag_hunt", "--model", path, "--at", "arm=2"
    run("predict", *second_arm, error="in the unit of the fit, with --exchange-rate RATE")
    table = shares(*second_arm, "--exchange-rate", 25)
    expected = load_model(path).at(arm=2).predict(25 * np.asarray(HUNT))
    np.testing.assert_allclose(table[str(path)][:2], expected)
    run("predict", "stag_hunt", "--model", path, error="--at arm=VALUE")
    run("predict", "stag_hunt", "--model", path, "--at", "arm=3", error="no choices with arm")
    run("predict", "stag_hunt", "--at", "arm=2", error="no saved model differs")


def test_files_that_hold_no_choice_model(run, tmp_path, saved):
    save_model(EWA(), tmp_path / "ewa.npz")
    run("predict", "stag_hunt", "--model", tmp_path / "ewa.npz", error="pass it to forecast")
    run("predict", "stag_hunt", "--model", saved, error="PopulationLearner.load")
    run("predict", "stag_hunt", "--model", tmp_path / "none.npz", error="No such file")


def test_a_population_is_not_said_to_have_learned_from_games_of_other_sizes(run, tmp_path, saved):
    rng = np.random.default_rng(0)
    games = [rng.integers(0, 100, (2, size, size)) for size in (3, 3, 2)]
    data = write_study(tmp_path, games, [[5, 3, 2], [1, 8, 1], [6, 4]])
    command = "predict", "rock_paper_scissors", "--population", saved, "--model", "population"
    caveat = "used only the games of a size it plays"
    assert caveat in " ".join(run(*command, "--data", data).split())
    assert caveat not in " ".join(run(*command, "--data", "haruvy-stahl").split())
