import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import write

from gamelearn import solvers
from gamelearn.games import Game, load_game, make_symmetric, write_nfg
from gamelearn.solvers import _sets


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


def test_solve_prints_decimals_for_long_fractions_and_keeps_them_in_json(run, tmp_path):
    game = Game(np.random.default_rng(0).random((2, 3, 3)) + np.eye(3))
    write_nfg(game, path := tmp_path / "g.nfg")
    assert max(map(len, run("solve", path).split())) < 16
    mixed = json.loads(run("solve", path, "--json"))["equilibria"][-1]["row"]
    assert sum(map(Fraction, mixed)) == 1
    assert f"{float(Fraction(mixed[0])):#.6g} [1]" in run("solve", path)


def saved_game(folder, payoffs, **labels):
    write_nfg(Game(payoffs, **labels), folder / "game.nfg")
    return folder / "game.nfg"


def test_a_set_is_printed_as_a_set(run):
    text = run("solve", "entry")
    assert "Equilibria (1 isolated, and 1 set):" in text
    assert "Row: Enter;  Column: Yield;  payoffs 20, 20;  perfect" in text
    assert (
        "Stay out, against Fight with a chance from 2/3 to 1;  payoffs 0, 50;  none perfect" in text
    )
    result = json.loads(run("solve", "entry", "--json"))
    assert result["perfect"] == [True, False, False]
    assert result["sets"][1] == {
        "equilibria": [1, 2],
        "products": [{"corners": [[1, 2]], "perfect": False}],
    }
    assert result["logit_limit"] == {"row": [1, 0], "col": [0, 1]}
    assert result["evolutionarily_stable"] is None


def test_a_set_of_several_products(run, tmp_path):
    labels = {"row_labels": "AB", "col_labels": "XY"}
    text = run("solve", saved_game(tmp_path, ([[1, 1], [0, 1]], [[1, 1], [1, 1]]), **labels))
    assert "A set of 2 parts that touch:" in text
    assert "A, against any mixture of X and Y;  payoffs 1, 1;  all perfect" in text
    assert "any mixture of A and B, against Y;  payoffs 1, 1;  partly perfect" in text
    assert "Its perfect corners: (A, X), (A, Y)" in text


def test_a_set_with_many_corners_is_summed_up(run, tmp_path):
    demands = np.arange(7)[:, None]
    text = run("solve", saved_game(tmp_path, make_symmetric(demands * (demands + demands.T <= 6))))
    assert "corners)" in text
    assert max(map(len, text.splitlines())) < 400


def test_too_many_products_leave_the_corners(run, tmp_path, monkeypatch):
    monkeypatch.setattr(_sets, "MAX_PRODUCTS", 1)
    text = run("solve", saved_game(tmp_path, make_symmetric(1 - np.eye(3))))
    assert "Extreme equilibria (7)" in text
    assert "Left out the sets of equilibria" in text


def test_a_limit_inside_a_set_claims_no_more_digits_than_it_has(run, tmp_path):
    game = [[0, 1, 1], [0, 2, 1], [2, 0, 1]], [[0, 2, 0], [0, 1, 2], [1, 1, 2]]
    assert "logit equilibria: about (0.333 [1] + 0.33" in run("solve", saved_game(tmp_path, game))


def test_what_is_selected_in_chicken(run):
    text = run("solve", "chicken")
    assert "Evolutionarily stable: 9/10 Swerve + 1/10 Straight\n" in text
    assert "logit equilibria: (9/10 Swerve + 1/10 Straight, 9/10 Swerve + 1/10 Straight)" in text
    assert "1/3 (Swerve, Straight) + 1/3 (Straight, Swerve);  payoffs 0, 0" in text


@pytest.mark.parametrize(
    ("name", "n_pictures", "n_branches"), [("stag_hunt", 3, 2), ("rock_paper_scissors", 3, 1)]
)
def test_the_report(run, tmp_path, name, n_pictures, n_branches):
    result = json.loads(run("solve", name, "--out", tmp_path, "--json"))
    assert len(result["files"]) == 3
    assert (tmp_path / "report.html").read_text().count("<img") == n_pictures
    assert pd.read_csv(tmp_path / "branches.csv")["branch"].nunique() == n_branches
    assert len(pd.read_csv(tmp_path / "equilibria.csv")) == len(result["equilibria"])
    run("solve", name, "--out", tmp_path, error="--overwrite")


def test_a_report_holds_what_the_size_allows_and_keeps_labels_as_text(run, tmp_path):
    labels = {"row_labels": ["=1+1", "<script>x</script>", "$\\oops{$"], "players": ("<b>", "$")}
    game = saved_game(tmp_path, np.random.default_rng(0).integers(0, 3, (2, 3, 4)), **labels)
    run("solve", game, "--out", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("<img") == 2
    assert "<script>" not in page
    assert "<b>" not in page

    game = saved_game(tmp_path, make_symmetric(np.eye(50)))
    run("solve", game, "--one", "--out", tmp_path / "out", "--overwrite")
    assert "<img" not in (tmp_path / "out" / "report.html").read_text()
    assert not (tmp_path / "out" / "branches.csv").exists()


def test_a_huge_penalty_leaves_out_only_the_logit_equilibria(run, tmp_path):
    game = saved_game(tmp_path, make_symmetric([[4, -(10**18)], [3, 2]]))
    text = run("solve", game, "--out", tmp_path / "out")
    assert "Left out the logit limit" in text
    assert "Equilibria (3)" in (tmp_path / "out" / "report.html").read_text()


def test_the_game_file_is_never_replaced(run, tmp_path):
    game = write(tmp_path, "equilibria.csv", ",S,H\nS,4,0\nH,3,2")
    run("solve", game, "--matrix", "symmetric", "--out", tmp_path, "--overwrite", error="replace")


def test_a_report_traces_each_branch_and_finds_the_rest_points_once(run, tmp_path, monkeypatch):
    def refuse(*_, **__):
        pytest.fail("logit_branches and replicator_flow already give this")

    monkeypatch.setattr(solvers, "principal_branch", refuse)
    monkeypatch.setattr(solvers, "rest_points", refuse)
    text = run("solve", "matching_pennies", "--out", tmp_path)
    assert "logit equilibria: (1/2 Heads + 1/2 Tails, 1/2 Heads + 1/2 Tails)" in text
    assert "Two populations" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("labels", "first", "second"),
    [(["1", "2"], "[1]", "[2]"), (["-1", "-.5"], "[-1]", "[-.5]"), (["C", "-"], "C", "-")],
)
def test_an_action_is_written_one_way_in_all_lines(run, tmp_path, labels, first, second):
    dilemma = make_symmetric([[3, 0], [5, 1]])
    game = saved_game(tmp_path, dilemma, row_labels=labels, col_labels=labels)
    text = run("solve", game)
    assert f"Row: {second};  Column: {second};" in text
    assert f"Row: {first} (strictly)\n  Column: {first} (strictly)" in text
    assert f"Risk dominant: ({second}, {second})" in text
    result = json.loads(run("solve", game, "--json"))
    assert result["dominated"]["row"]["strictly"] == [labels[0]]
    assert result["risk_dominant"]["cells"] == [[labels[1], labels[1]]]


def test_risk_dominance_names_its_criterion_beyond_2x2(run):
    assert "Risk dominant, by the best-reply volumes of Spil" in run("solve", "rock_paper_scissors")
