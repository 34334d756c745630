import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import write_study
from scipy.special import softmax

COMMANDS = ["", "train", "solve", "fit", "compare", "predict", "forecast", "replicate"]
HOSTILE = ["=1+1", "<script>x</script>", "$\\oops{$"]


@pytest.mark.parametrize("command", [*COMMANDS, "replicate spiliopoulos", "replicate haruvy-stahl"])
def test_help_has_an_example(run, command):
    assert f"gamelearn {command}" in run(*command.split(), "--help").partition("Example:")[2]


def modules_after(*statements):
    """Run statements in turn in a new Python, and return the modules it holds after each."""
    script = ["import sys"]
    for statement in statements:
        script += [statement, "print('modules:', *sys.modules)"]
    output = subprocess.check_output([sys.executable, "-c", "\n".join(script)], text=True)
    return [set(line.split()) for line in output.splitlines() if line.startswith("modules:")]


def test_imports_stay_light():
    def command(text):
        return f"with suppress(SystemExit): main({text.split()})"

    after_help, after_fit, after_forecast, after_all = modules_after(
        f"from contextlib import suppress; from gamelearn.cli import main\n{command('fit --help')}",
        command("fit haruvy-stahl --model level-k"),
        command("forecast stag_hunt --matching fixed --paths 10"),
        "from gamelearn import *; import gamelearn.plotting, gamelearn.cli._rankings",
    )
    assert not {"numpy", "pandas", "numba"} & after_help
    assert "gamelearn.cli._estimates" in after_fit
    assert "gamelearn.dynamics" not in after_fit
    assert "gamelearn.dynamics" in after_forecast
    assert "gamelearn.plotting" not in after_forecast
    assert not {"matplotlib", "jinja2", "statsmodels"} & after_all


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
