import io
import json
import signal
import subprocess
import sys
import time
from contextlib import redirect_stderr

import numba
import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from gamelearn import GameSampler, PopulationLearner
from gamelearn.cli import _report, main
from gamelearn.population import _layout, _strip_kernel
from gamelearn.sampling import _stream

SHORT = "--actions", 2, "--population", "heterogeneous", "--seed", 3


def weights(learner):
    return np.array([population.weights for population in learner.checkpoints_.values()])


def grown(n_generations):
    learner = PopulationLearner("heterogeneous", n_generations=n_generations, random_state=3)
    return learner.fit(GameSampler(2))


@pytest.fixture(autouse=True)
def _few_test_games(monkeypatch):
    """These tests are of options and files, so the figures need not be precise."""
    monkeypatch.setattr(_stream, "_N_TEST_GAMES", 2000)


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(_report, "_image", lambda display: "")


@pytest.fixture(scope="module")
def unbroken():
    return grown(300_000)


def test_a_run_leaves_its_files_and_is_never_overwritten_unasked(run, tmp_path):
    result = json.loads(run("train", "--out", tmp_path, *SHORT, "--generations", 1500, "--json"))
    assert result["generations"] == 1500
    assert pd.read_csv(tmp_path / "history.csv")["generation"].iloc[-1] == 1500
    page, model = (tmp_path / "report.html").read_text(), (tmp_path / "population.npz").read_bytes()
    assert f"{result['figures'][0]['ours']:.3f}" in page
    assert page.count('src="data:image') == page.count("src=") == 6

    run("train", "--out", tmp_path, error="--resume to go on or --overwrite")
    run("train", "--out", tmp_path, "--resume", "--seed", 4, error="--seed 3, not 4")
    run("train", "--out", tmp_path, "--resume", "--generations", 9, error="already at generation")
    assert (tmp_path / "population.npz").read_bytes() == model
    run("train", "--out", tmp_path, "--resume", "--generations", 2500)
    np.testing.assert_array_equal(
        weights(PopulationLearner.load(tmp_path / "population.npz")), weights(grown(2500))
    )


@pytest.mark.parametrize(
    ("stop", "after"),
    [
        (signal.SIGINT, "population.npz"),
        (signal.SIGKILL, "population.npz"),
        (signal.SIGKILL, ".gamelearn-pending.json"),
    ],
)
@pytest.mark.usefixtures("no_pictures")
def test_resuming_ends_as_an_unbroken_run_does(run, tmp_path, unbroken, stop, after):
    arguments = "train", "--out", tmp_path, *SHORT, "--generations", 300_000
    with subprocess.Popen(
        [sys.executable, "-m", "gamelearn", *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / after).exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        errors = process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in errors
    assert not (tmp_path / "report.html").exists()
    run("train", "--out", tmp_path, "--resume")
    resumed = PopulationLearner.load(tmp_path / "population.npz")
    np.testing.assert_array_equal(weights(resumed), weights(unbroken))
    assert resumed.history_.equals(unbroken.history_)


@pytest.mark.usefixtures("no_pictures")
def test_compiling_is_announced_once_and_before_the_bar_starts(tmp_path, monkeypatch):
    def compile_again(n_registers):
        with monkeypatch.context() as patch:
            patch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "empty"))
            kept.append(_strip_kernel._compile_passes(n_registers))
        return kept[-1]

    kept = []
    monkeypatch.setattr(_layout, "passes_for", compile_again)
    _layout.lay_out.cache_clear()
    arguments = ["train", "--out", str(tmp_path), "--actions", "2", "--generations", "3"]
    with redirect_stderr(io.StringIO()) as errors, pytest.raises(SystemExit, match="0"):
        main(arguments)
    _layout.lay_out.cache_clear()
    assert errors.getvalue().startswith("Compiling")
    assert errors.getvalue().count("Compiling") == 1
    assert "Growing" in errors.getvalue()


def test_a_failed_overwrite_keeps_the_old_run(run, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device", "population.npz")

    for name in "population.npz", "report.html":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(PopulationLearner, "save", full)
    run("train", "--out", tmp_path, "--overwrite", "--generations", 10, error="No space")
    assert (
        (tmp_path / "population.npz").read_text() == (tmp_path / "report.html").read_text() == "old"
    )


def test_bad_folders_and_options(run, tmp_path):
    (tmp_path / "file").touch()
    run("train", "--out", tmp_path / "file/below", error="Cannot write to")
    run("train", "--out", tmp_path, "--generations", 0, error="--generations")
    run("train", "--out", tmp_path, "--resume", error="no run to resume")
    with FileLock(tmp_path / ".gamelearn.lock"):
        run("train", "--out", tmp_path, error="Another gamelearn run")
    (tmp_path / "population.npz").write_text("?")
    run("train", "--out", tmp_path, "--resume", error="not a whole gamelearn population")


@pytest.mark.usefixtures("no_pictures")
def test_an_overwrite_that_never_began_leaves_the_old_run_to_resume(run, tmp_path, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    run("train", "--out", tmp_path, *SHORT, "--generations", 300)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(PopulationLearner, "partial_fit", interrupted)
        again = "--overwrite", "--generations", 100, "--seed", 9
        run("train", "--out", tmp_path, *again, error="still holds the earlier one")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    run("train", "--out", tmp_path, "--resume")
    assert (tmp_path / "population.npz").read_bytes() == before["population.npz"]


def test_equivariant_agents_grow_on_a_mix_of_shapes_and_resume(run, tmp_path):
    options = "--population", "equivariant", "--actions", "2X3, 2", "--solver", "adam"
    printed = run("train", "--out", tmp_path, *options, "--generations", 2)
    assert "random 2x3, 2x2 games" in printed
    assert "1 pure equilibrium, 2x2" in printed
    run("train", "--out", tmp_path, "--resume", "--actions", 3, error="--actions 2x3,2, not 3")
    run("train", "--out", tmp_path, "--resume", "--solver", "sgd", error="--solver adam, not sgd")
    run("train", "--out", tmp_path, "--resume", "--generations", 300)
    whole = PopulationLearner("equivariant", n_generations=300, solver="adam", random_state=0)
    np.testing.assert_array_equal(
        weights(PopulationLearner.load(tmp_path / "population.npz")),
        weights(whole.fit(GameSampler([(2, 3), (2, 2)]))),
    )
    assert "population" in run("predict", "stag_hunt", "--population", tmp_path)


@pytest.mark.parametrize(
    ("actions", "error"),
    [
        ("2,3", "needs --population equivariant"),
        ("3x", "is not like"),
        ("2x21", "2 to 20 actions"),
        ("3,3x3", "twice"),
    ],
)
def test_bad_shapes(run, tmp_path, actions, error):
    run("train", "--out", tmp_path / "run", "--actions", actions, error=error)
    assert not (tmp_path / "run").exists()
