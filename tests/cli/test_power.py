"""``gamelearn power``."""

import json
from pathlib import Path

import pandas as pd
import pytest

from gamelearn import save_model
from gamelearn.datasets import Design, read_games
from gamelearn.dynamics import EWA
from gamelearn.planning import power, simulate_experiment

GAMES = Path(__file__).parents[2] / "docs" / "files" / "games.csv"
DESIGN = Design(n_players=8, n_sessions=5, n_periods=6)
OPTIONS = "--players", 8, "--sessions", 5, "--periods", 6, "--simulations", 200, "--jobs", 1


def test_it_gives_the_librarys_answer_and_writes_it(run, tmp_path):
    pay = "--per-point", 0.5, "--show-up-fee", 4
    printed = run("power", GAMES, *OPTIONS, "--window", "last", *pay, "--out", tmp_path)
    expected = power(read_games(GAMES), None, DESIGN, periods="last", n_simulations=200)
    assert "safe: 5 sessions of 8 players; 6 periods; random matching" in printed
    assert " ".join(expected.summary().split()) in " ".join(printed.split())
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "curve.csv"), expected.curve)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "payments.csv"), expected.payments(0.5, 4))
    assert "Share of Stag, last 2 periods" in (tmp_path / "report.html").read_text()


def test_a_repeated_option_makes_treatments_of_one_game(run):
    options = "--matching", "random", "--matching", "fixed", "--matching", "fixed"
    options += "--noise", 0, "--noise", 0, "--noise", 0.1
    answer = json.loads(run("power", "prisoners_dilemma", *OPTIONS, *options, "--json"))
    names = ["matching random, noise 0.0", "matching fixed, noise 0.0", "matching fixed, noise 0.1"]
    assert list(answer["designs"]) == names
    assert [row["n_units"] for row in answer["means"]] == [5, 20, 20]
    assert answer["power"] == min(pair["power"] for pair in answer["pairs"])


def test_a_saved_pilot_is_the_truth_with_its_treatments_and_its_matching(run, tmp_path):
    games = read_games(GAMES)
    design = Design("fixed", n_players=8, n_sessions=5, n_periods=6)
    fit = EWA(by={"lam": "treatment"}, fixed={"phi": 0.8, "rho": 0.8, "delta": 0.5}, random=())
    fit.fit(simulate_experiment(games, None, design, random_state=0))
    save_model(fit, tmp_path / "pilot.npz")
    answer = json.loads(run("power", GAMES, *OPTIONS, "--model", tmp_path / "pilot.npz", "--json"))
    assert answer["power"] == power(games, fit, design, n_simulations=200).power
    arguments = "--model", tmp_path / "pilot.npz", "--parameter", "lam", "--simulations", 3
    assert "Against lam equal in each treatment" in run("power", GAMES, *OPTIONS, *arguments)


def test_group_games_are_named_as_they_were_written(run):
    games = "volunteer:n_players=3", "volunteer:n_players=6,game=six"
    answer = json.loads(run("power", *games, "--periods", 3, "--simulations", 50, "--json"))
    assert list(answer["designs"]) == ["volunteer:n_players=3", "six"]
    assert answer["designs"]["six"]["matching"] == "fixed"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["stag_hunt"], "differ in their game or in their design"),
        ([GAMES, *["--periods", 5] * 3], "give a game once or 3 times"),
        ([GAMES, "--parameter", "delta=x"], "NAME=NUMBER"),
        (["battle_of_the_sexes", "--players", 8], "--players 4 --opponents 4 for a session of 8"),
        ([GAMES, "--per-point", 0], "--per-point must be"),
        ([GAMES, "--at", "treatment=a"], "pass --model"),
    ],
)
def test_a_mistake_is_one_line(run, arguments, error):
    run("power", *arguments, error=error)
