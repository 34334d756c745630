"""The five commands on group games."""

import json

import numpy as np
import pandas as pd
import pytest

from gamelearn import games
from gamelearn.choice import LogitQRE, simulate_subjects
from gamelearn.datasets import Design
from gamelearn.dynamics import ConditionalCooperation

GOODS = "public_goods:n_players=3,endowment=10,mpcr=1/2"


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    game = games.make_public_goods(3, endowment=10, mpcr=0.5)
    design = Design("fixed", n_players=18, n_sessions=2, n_periods=6)
    records = (
        ConditionalCooperation(eps=0).simulate_play(game, design=design, random_state=0).records
    )
    path = tmp_path_factory.mktemp("groups") / "play.csv"
    records.drop(columns="opponent_action").to_csv(path, index=False)
    return path


def test_solve(run, tmp_path):
    game = "volunteer:n_players=3,benefit=1,cost=0.2,nobody=0.2"
    assert "There is no other" in run("solve", game, "--out", tmp_path)
    assert pd.read_csv(tmp_path / "equilibria.csv")["share_1"].tolist() == pytest.approx([0.5])
    found = json.loads(run("solve", "minimum_effort:efforts=110..170..10", "--json"))
    assert found["actions"] == list(range(110, 171, 10))
    assert (len(found["equilibria"]), found["is_complete"]) == (28, False)


def test_a_table_is_solved_like_the_named_game(run, tmp_path):
    (tmp_path / "t.csv").write_text(",3,2,1\n3,90,70,50\n2,-,80,60\n1,-,-,70\n")
    sources = (
        f"{tmp_path / 't.csv'}:n_players=5,statistic=group_min",
        "minimum_effort:n_players=5,efforts=1..3",
    )
    first, second = (
        json.loads(run("solve", source, "--json")) | {"title": ""} for source in sources
    )
    assert first == second
    run("solve", f"{tmp_path / 't.csv'}:n_players=5", error="A table needs both")


@pytest.mark.parametrize("command", ["solve", "predict", "forecast"])
def test_a_group_of_two_gets_the_answers_of_its_matrix(run, tmp_path, command):
    (tmp_path / "m.csv").write_text(",0,1\n0,0,100\n1,80,80\n")
    sources = (
        [tmp_path / "m.csv", "--matrix", "symmetric"],
        ["volunteer:n_players=2,benefit=100,cost=20"],
    )
    options = ["--matching", "fixed"] if command == "forecast" else []
    first, second = (
        json.loads(run(command, *source, *options, "--json")) | {"title": ""} for source in sources
    )
    assert first == second


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("volunteer:players=3", "for n_players, benefit"),
        ("volunteer:cost=0,2", "got '2'"),
        ("volunteer:cost=__import__('os')", "cost must be a number"),
        ("volunteer:n_players=2.5", "n_players must be an integer"),
        ("minimum_effort:efforts=1..10000000000", "FIRST..LAST"),
        ("minimum_effort:efforts=1..7..4", "FIRST..LAST"),
        ("beauty_contest:n_players=9000", "limit is"),
        ("voluntear:cost=1", "not a group game"),
    ],
)
def test_a_bad_game_is_refused(run, source, error):
    run("solve", source, error=error)


def test_predict(run, saved, play, tmp_path):
    text = run(
        "predict", "beauty_contest", "--out", tmp_path, "--population", saved, warning="no part"
    )
    assert "need the payoff matrix" in text
    shares = pd.read_csv(tmp_path / "prediction.csv")
    assert (len(shares), shares["Poisson hierarchy"].idxmax()) == (101, 33)
    run("predict", GOODS, "--data", play, error=f"--data {GOODS}")
    fitted = json.loads(run("predict", GOODS, "--data", GOODS, "--data", play, "--json"))
    assert fitted["models"][0] == "cognitive hierarchy with habits"


def test_fit_and_then_forecast(run, play, tmp_path):
    text = run("fit", GOODS, play, "--out", tmp_path, "--jobs", 1)
    assert "Mean actions in some periods" in text
    ranked = pd.read_csv(tmp_path / "ranking.csv")["model"].tolist()
    assert ranked[0] == "conditional cooperation"
    assert {"repeat last choice", "EWA with habits"} < set(ranked)

    model = tmp_path / "model-conditional-cooperation.npz"
    run(
        "forecast", GOODS, "--model", model, "--players", 9, "--periods", 6, "--out", tmp_path / "f"
    )
    observed = pd.read_csv(play).groupby("period")["action"].mean()
    assert np.abs(pd.read_csv(tmp_path / "f/means.csv")["mean"] - observed.to_numpy()).max() < 1.5


def test_forecast_says_what_cannot_apply(run):
    text = run("forecast", "volunteer:n_players=5", "--paths", 50, "--details")
    assert "25 players" in text
    assert "pretrained dynamic needs" in text
    run("forecast", "volunteer", "--rules", "pretrained", error="needs the payoff matrix")
    run("forecast", "volunteer", "--players", 20, error="multiple of the group's 6")


def test_groups_of_two_are_partners_and_have_means(run, tmp_path):
    assert (
        "fixed matching" in run("forecast", "minimum_effort:n_players=2", "--out", tmp_path).lower()
    )
    assert pd.read_csv(tmp_path / "means.csv")["mean"].between(1, 7).all()


def test_several_games_are_fitted_and_compared(run, tmp_path):
    sizes = 2, 4, 8
    people = [LogitQRE().with_values({"precision": 6})] * 600
    data = simulate_subjects(people, [games.make_volunteer(n) for n in sizes], random_state=0)
    data.records.to_csv(tmp_path / "choices.csv", index=False)
    sources = [f"volunteer:n_players={n},game={name}" for name, n in enumerate(sizes, 1)]
    sources.append(tmp_path / "choices.csv")
    (estimate,) = json.loads(run("fit", *sources, "--model", "qre", "--json"))["estimates"]
    assert estimate["low"] < 6 < estimate["high"]
    ranking = json.loads(run("compare", *sources, "--json", "--jobs", 1))["ranking"]
    losses = {row["model"]: row["nll"] for row in ranking}
    assert losses["logit QRE"] < losses["uniform"] - 0.03
    assert "pretrained" not in losses
    run("fit", *sources, "--habits", error="--habits is for group games that have eight")


def test_one_game_is_compared_on_held_out_subjects(run, play, tmp_path):
    text = run("compare", GOODS, play, "--out", tmp_path, "--jobs", 1, warning="first period")
    assert "holds out each subject" in text
