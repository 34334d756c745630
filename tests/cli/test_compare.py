import json

import numpy as np
import pandas as pd
import pytest
from helpers import write_study
from scipy.special import softmax

from gamelearn import choice
from gamelearn.datasets import load_haruvy_stahl

HOSTILE = ["=1+1", "<script>x</script>", "$\\oops{$"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three 3x3 games that the pretrained model learned from, and one of another size."""
    rng = np.random.default_rng(0)
    games = [*load_haruvy_stahl().games[:3], rng.integers(0, 100, (2, 2, 3))]
    counts = [rng.multinomial(200, softmax(game[0].mean(axis=1) / 10)) for game in games]
    return write_study(tmp_path_factory.mktemp("study"), games, counts, [*HOSTILE, "odd"])


@pytest.fixture(scope="module")
def first_rankings():
    """Holds what the first run of the command computed."""
    return []


@pytest.fixture
def compare(run, study, saved, first_rankings, monkeypatch):
    """Run the command on the study. Ranking is slow, so later runs reuse the first one's."""
    compare_by_shape = choice.compare_by_shape

    def compare_once(*args, **kwargs):
        assert kwargs["subjects"] == "lab"
        if not first_rankings:
            first_rankings.append(compare_by_shape(*args, **kwargs))
        return first_rankings[0]

    monkeypatch.setattr(choice, "compare_by_shape", compare_once)
    settings = "--population", saved, "--subjects", "lab", "--jobs", 1
    return lambda *options, **expected: run("compare", study, *settings, *options, **expected)


def test_each_shape_has_its_ranking(compare):
    result = json.loads(compare("--json"))
    nll = pd.DataFrame(result["ranking"]).set_index(["shape", "model"])["nll"]
    assert nll["3x3", "uniform"] == pytest.approx(np.log(3))
    assert nll["3x3", "cognitive hierarchy"] < nll["3x3", "uniform"]
    assert "fine-tuned population" in nll["3x3"]
    assert "fine-tuned population" not in nll["all"]
    for note in "on their own: 2x3", "Left out for all games: population, fine-tuned":
        assert note in " ".join(result["notes"])


def test_the_files_keep_labels_as_text(compare, tmp_path):
    compare("--out", tmp_path)
    assert pd.read_csv(tmp_path / "predictions.csv")["game"][0] == "'=1+1"
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    compare("--out", tmp_path, error="--overwrite")


def test_the_output_says_that_the_pretrained_model_knew_these_games(compare):
    text = compare()
    models = [line.split()[0] for line in text.splitlines() if "in-sample in" in line]
    assert models == ["pretrained", "pretrained"]  # once in each ranking
    assert "learned from the games of 3 of these 4 views" in text


def test_what_cannot_be_ranked_is_refused(run, tmp_path, saved):
    data = write_study(tmp_path, np.arange(16).reshape(2, 2, 2, 2) ** 2 % 7, [[3, 4]] * 2)
    run("compare", data, error="Too few games")
    run("compare", data, "--population", saved, error="plays 3x3 games")
    run("compare", data / "games.csv", error="no table of choices")
