"""``gamelearn describe``, and the same table in the report of a fit."""

import json
from pathlib import Path

import pandas as pd
import pytest

from gamelearn.analysis import treatment_table
from gamelearn.datasets import read_repeated_play

FILES = [
    Path(__file__).parents[2] / "docs" / "files" / name for name in ("games.csv", "export.csv")
]
COLUMNS = {"action": "player.pick", "game": "subsession.treatment"}
DATA = *FILES, "--column", "action=player.pick", "--column", "game=subsession.treatment"


@pytest.fixture(scope="module")
def play():
    return read_repeated_play(*FILES, columns=COLUMNS)


def test_it_prints_the_design_and_the_table_and_writes_them(run, play, tmp_path):
    printed = run("describe", *DATA, "--outcome", "Hare", "--test", "rank", "--out", tmp_path)
    table = treatment_table(play, "Hare", test="rank")
    assert printed.index("What was read") < printed.index("Share of Hare")
    assert "Mann-Whitney" in printed
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tests.csv"), table.tests)
    assert len(pd.read_csv(tmp_path / "units.csv")) == 12
    assert (tmp_path / "table.tex").read_text() == table.to_latex()
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    assert "Means by period" in (tmp_path / "report.html").read_text()


def test_json_has_the_figures_and_the_cautions(run, play):
    sessions = [word for n in range(1, 7) for word in ("--select", f"session=s0{n}")]
    answer = json.loads(run("describe", *DATA, *sessions, "--outcome", "payoff", "--json"))
    expected = treatment_table(play.select(session=[f"s0{n}" for n in range(1, 7)]), "payoff")
    assert [row["mean"] for row in answer["means"]] == expected.means["mean"].tolist()
    assert (answer["unit"], answer["data"][0]["sessions"]) == ("session", 3)
    assert "too few units" in answer["notes"][-1]


def test_an_unknown_outcome_is_one_line(run):
    run("describe", *DATA, "--outcome", "Deer", error="an action (Stag, Hare)")


def test_the_report_of_a_fit_opens_with_the_table(run, tmp_path):
    run("fit", *DATA, "--model", "reinforcement", "--hold-out", "none", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert page.index("What was read") < page.index("p: safe vs. bold") < page.index("<h2>Results")
