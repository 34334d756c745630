"""What the commands say of the data, and the options that declare them."""

import json
import re
import shlex

import numpy as np
import pytest
from labs import PENNIES, lab_play

from gamelearn.cli import main
from gamelearn.cli._keywords import with_options

QUICK = "--model", "reinforcement", "--hold-out", "game", "--jobs", 1


@pytest.fixture
def files(tmp_path):
    """A stag hunt that starts with Stag at 3 in 4, and then has only Hare."""
    play = lab_play().eval("treatment = session % 2")
    is_stag = (play["period"] == 1) & (play["subject"] < 7)
    play.assign(action=np.where(is_stag, "Stag", "Hare")).to_csv(tmp_path / "play.csv", index=False)
    return "stag_hunt", tmp_path / "play.csv"


def test_the_words_of_an_error_can_be_pasted(run, tmp_path, capsys):
    (tmp_path / "games.csv").write_text("game,a,b,c,d,e,f,g,h\nx,9,0,0,1,0,1,1,0")
    play = lab_play(PENNIES).replace({"Heads": 0, "Tails": 1, "row": "Käufer", "col": "Verkäufer"})
    play = play.rename(columns={"player": "wer ist's", "action": "Wahl"}).eval("chat = session % 2")
    play.to_csv(tmp_path / "play.csv", index=False)
    arguments = ["fit", str(tmp_path), "--column", "action=Wahl"]
    for end in r"\. \S+games.csv has", ", with the roles":
        with pytest.raises(SystemExit):
            main(arguments)
        arguments += shlex.split(re.search(f"as in (--.*?){end}", capsys.readouterr().err)[1])
    rows = json.loads(run(*arguments, *QUICK, "--json"))["data"]
    assert [(row["treatment"], row["roles"]) for row in rows] == [
        (1, "row and col"),
        (0, "row and col"),
    ]


def test_one_option_ignores_the_rest(run, tmp_path):
    lab_play().eval("chat = session % 2").to_csv(tmp_path / "play.csv", index=False)
    run(
        "fit",
        "stag_hunt",
        tmp_path,
        error="--column ignore=chat, or keep all that are left with --ignore-rest",
    )
    assert "384" in run("fit", "stag_hunt", tmp_path, "--ignore-rest", *QUICK)
    run("fit", "stag_hunt", tmp_path, "--value", "Stag=1", error="COLUMN:YOURS=OURS")


def test_a_warning_names_the_option_that_settles_it(run, tmp_path):
    lab_play(stretch=4).to_csv(tmp_path / "play.csv", index=False)
    run("fit", "stag_hunt", tmp_path, *QUICK, warning="name them with --column match=NAME")


def test_a_users_text_that_looks_like_a_keyword_does_no_harm():
    assert "{a b}" in with_options("unknown action 'columns={a b}'")
    assert (
        with_options("columns={'ignore': ['}', 'a b']}")
        == "--column 'ignore=}' --column 'ignore=a b'"
    )


def test_a_command_and_its_report_begin_with_what_was_read(run, files, tmp_path):
    out = run("fit", *files, *QUICK, "--out", tmp_path / "fit")
    title, header, first, *_ = out.splitlines()
    assert title == "What was read"
    row = dict(zip(header.split(), first.split()))
    assert [row[name] for name in ("sessions", "subjects", "matching", "periods")] == [
        "2",
        "16",
        "random",
        "12",
    ]
    assert re.search(
        r"</h1>\s*<section><h2>What was read", (tmp_path / "fit/report.html").read_text()
    )


def test_a_prediction_is_fitted_to_the_first_period_alone(run, files, tmp_path):
    arguments = (
        "predict",
        "stag_hunt",
        "--data",
        files[0],
        "--data",
        files[1],
        "--model",
        "heuristic logit",
    )
    result = json.loads(run(*arguments, "--json", warning="only their first period"))
    assert [row["choices"] for row in result["data"]] == [16, 16]
    assert result["shares"][0]["heuristic logit"] == pytest.approx(0.75, abs=0.03)
    out = run(*arguments, "--out", tmp_path / "prediction")
    for text in out, (tmp_path / "prediction/report.html").read_text():
        assert "Left out in each treatment: 176 rows after the first period." in text
