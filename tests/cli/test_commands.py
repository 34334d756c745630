import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import write, write_study
from scipy.special import softmax

from gamelearn.games import Game, load_game, make_symmetric, write_nfg

COMMANDS = ["", "train", "solve", "compare", "predict", "forecast", "replicate"]
HOSTILE = ["=1+1", "<script>x</script>", "$\\oops{$"]


@pytest.mark.parametrize("command", [*COMMANDS, "replicate spiliopoulos", "replicate haruvy-stahl"])
def test_help_has_an_example(run, command):
    assert f"gamelearn {command}" in run(*command.split(), "--help").partition("Example:")[2]


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import gamelearn, gamelearn.cli", {"numpy", "matplotlib", "statsmodels"}),
        ("from gamelearn import *; import gamelearn.plotting", {"matplotlib", "statsmodels"}),
    ],
)
def test_imports_stay_light(statement, unwanted):
    script = f"{statement}; import sys; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_solve(run, tmp_path):
    text = run("solve", write(tmp_path, "g.csv", ",S,H\nS,4,0\nH,3,2"), "--matrix", "symmetric")
    assert "2/3 S + 1/3 H" in text
    assert "Payoff dominant: (S, S)\nRisk dominant: (H, H)" in text
    write_nfg(load_game("prisoners_dilemma"), tmp_path / "pd.nfg")
    result = json.loads(run("solve", tmp_path / "pd.nfg", "--json"))
    assert result["equilibria"] == [{"row": ["0", "1"], "col": ["0", "1"], "payoffs": ["1", "1"]}]
    assert result["dominated"]["col"]["strictly"] == ["Cooperate"]
    run("solve", "missing.nfg", error="no such file")
    run("solve", write(tmp_path, "bad.nfg", "NFG 2"), error="line 1")


def test_solve_points_a_huge_game_to_one_equilibrium(run, tmp_path):
    write_nfg(make_symmetric(np.eye(50)), tmp_path / "big.nfg")
    run("solve", tmp_path / "big.nfg", error="--one")
    assert "One equilibrium" in run("solve", tmp_path / "big.nfg", "--one")


def test_compare_ranks_by_shape_and_keeps_labels_as_text(run, tmp_path, saved):
    rng = np.random.default_rng(0)
    games = [rng.integers(0, 100, (2, *shape)) for shape in [(3, 3)] * 4 + [(2, 3)]]
    counts = [rng.multinomial(200, softmax(game[0].mean(axis=1) / 10)) for game in games]
    data, out = (
        write_study(tmp_path / "data", games, counts, [*HOSTILE, "more", "odd"]),
        tmp_path / "out",
    )
    result = json.loads(
        run("compare", data, "--out", out, "--population", saved, "--jobs", 1, "--json")
    )
    ranking = pd.DataFrame(result["ranking"]).set_index(["shape", "model"])["nll"]
    assert (
        ranking["3x3", "cognitive hierarchy"]
        < ranking["3x3", "uniform"]
        == pytest.approx(np.log(3))
    )
    assert "fine-tuned population" in ranking["3x3"]
    assert "fine-tuned population" not in ranking["all"]
    for note in "on their own: 2x3", "Left out for all games: population, fine-tuned":
        assert note in " ".join(result["notes"])
    assert pd.read_csv(out / "predictions.csv")["game"][0] == "'=1+1"
    page = (out / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    run("compare", data, "--out", out, error="--overwrite")


def test_compare_says_that_the_pretrained_model_knew_these_games(run, saved):
    text = run("compare", "haruvy-stahl", "--subjects", "lab", "--population", saved, "--jobs", 1)
    (line,) = (line for line in text.splitlines() if "in-sample in" in line)
    assert line.startswith("pretrained")
    assert "learned from the games of 5 of these 5 views" in text


def test_compare_refuses_what_it_cannot_rank(run, tmp_path, saved):
    data = write_study(tmp_path, np.arange(16).reshape(2, 2, 2, 2) ** 2 % 7, [[3, 4]] * 2)
    run("compare", data, error="Too few games")
    run("compare", data, "--population", saved, error="plays 3x3 games")
    run("compare", data / "games.csv", error="no table of choices")


def test_solve_prints_decimals_for_long_fractions_and_keeps_them_in_json(run, tmp_path):
    game = Game(np.random.default_rng(0).random((2, 3, 3)) + np.eye(3))
    write_nfg(game, path := tmp_path / "g.nfg")
    assert max(map(len, run("solve", path).split())) < 16
    mixed = json.loads(run("solve", path, "--json"))["equilibria"][-1]["row"]
    assert sum(map(Fraction, mixed)) == 1
    assert f"{float(Fraction(mixed[0])):#.6g} [1]" in run("solve", path)
