import json

import numpy as np
import pandas as pd
import pytest
from helpers import TYPE_GAMES, typed_subjects

from gamelearn.choice import CognitiveHierarchy, fit_study

ARMS = {"a": "=1+1", "b": "<script>50%_"}


@pytest.fixture(scope="module")
def data():
    return typed_subjects(40, 0)


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    game, row, col = np.indices((12, 3, 3)).reshape(3, -1)
    cells = {"game": game + 1, "row": row + 1, "col": col + 1}
    payoffs = {"row_payoff": TYPE_GAMES[:, 0].ravel(), "col_payoff": TYPE_GAMES[:, 1].ravel()}
    pd.DataFrame(cells | payoffs).to_csv(folder / "games.csv", index=False)
    lines = data.records.assign(treatment=data.records["arm"].map(ARMS))
    lines = lines[["subject", "treatment", "game", "action"]].rename(columns={"action": "pick"})
    lines.to_stata(folder / "choices.dta", write_index=False)
    return folder


def test_the_estimates_are_the_librarys(run, data, folder, tmp_path):
    options = "--column", "action=pick", "--by", "treatment", "--model", "CH", "--model", "types"
    result = json.loads(run("fit", folder, *options, "--out", tmp_path, "--json"))
    estimates = pd.DataFrame(result["estimates"]).set_index(["model", "parameter"])
    expected = CognitiveHierarchy(by="arm").fit(data).conf_int().loc["tau[a]"]
    found = estimates.loc["cognitive hierarchy", "tau[=1+1]"]
    np.testing.assert_allclose(found[:4].astype(float), expected[:4].astype(float), rtol=1e-3)
    assert [(m["cluster"], m["n_clusters"]) for m in result["models"]] == [("subject", 40)] * 2
    assert result["tests"][0]["test"] == "likelihood ratio"
    assert result["tests"][0]["pvalue"] > 0.05

    assert pd.read_csv(tmp_path / "fit.csv")["treatment"][0] == "'=1+1"
    assert r"50\%\_" in (tmp_path / "table.tex").read_text()
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    for part in "&lt;script&gt;", "Tests", "The fit by game":
        assert part in page


def test_the_output_says_what_was_pooled_and_clustered(run, folder):
    command = "fit", folder, "--column", "action=pick", "--model", "noisy equilibrium"
    text = " ".join(run(*command).split())
    assert "--by treatment lets them differ" in text
    assert "clustered by subject (40 clusters)" in text
    text = " ".join(run(*command, "--cluster", "none", "--select", "treatment==1+1").split())
    assert "240 choices" in text
    assert "as independent" in text


def test_a_utility_is_tested_against_none(run, folder):
    options = "--column", "action=pick", "--model", "level-k", "--utility", "inequity"
    assert "envy = guilt = 0" in run("fit", folder, *options)


def test_mistakes_name_their_cause(run, folder):
    run("fit", folder, error="--column")
    run("fit", folder, "--column", "pick", error="OURS=YOURS")
    run("fit", "haruvy-stahl", "--model", "oracle", error="'logit QRE'")
    run("fit", "haruvy-stahl", "--by", "treatment", error="no column 'treatment'")
    run("fit", "haruvy-stahl", "--model", "types", error="who made each choice")


def test_the_command_offers_the_models_that_the_library_does(run, data):
    with pytest.raises(ValueError, match="must be one of") as refusal:
        fit_study(data, ["EWA"])
    advice = "The data were taken as one-shot choices; --repeated"
    run("fit", "haruvy-stahl", "--model", "EWA", error=f"{refusal.value} {advice}")


def test_one_game_is_not_called_games(run):
    text = run("fit", "haruvy-stahl", "--select", "game=16", "--model", "noisy-equilibrium")
    assert " choices in 1 game. " in text


def test_a_table_of_an_earlier_fit_of_repeated_play_is_pointed_out(run, tmp_path):
    (tmp_path / "ranking.csv").write_text("model\nEWA\n")
    options = "--model", "noisy-equilibrium", "--out", tmp_path, "--overwrite"
    run("fit", "haruvy-stahl", *options, warning="ranking.csv is left from an earlier run")
    assert (tmp_path / "ranking.csv").exists()
