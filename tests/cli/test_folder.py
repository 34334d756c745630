"""No command writes over its input, and a folder's results change all at once."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import typed_subjects, write_study

from gamelearn.cli import _saved

GRID = ',Stag,Hare\nStag,"4,4","0,3"\nHare,"3,0","2,2"\n'
FIRST = "fit", "haruvy-stahl", "--model", "noisy-equilibrium"
SECOND = "fit", "haruvy-stahl", "--select", "game=1", "--model", "level-k", "--overwrite"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize(
    ("command", "name"),
    [("solve", "branches.csv"), ("predict", "prediction.csv"), ("forecast", "forecast.csv")],
)
def test_a_game_is_never_written_over(run, tmp_path, command, name):
    (tmp_path / name).write_text(GRID)
    run(command, tmp_path / name, "--out", tmp_path, "--overwrite", error="which is an input")
    assert contents(tmp_path) == {name: GRID.encode()}


@pytest.mark.parametrize(("command", "name"), [("fit", "periods.csv"), ("compare", "ranking.csv")])
def test_data_are_never_written_over_under_any_path(run, tmp_path, command, name):
    study = typed_subjects(5, 0)
    data, out = write_study(tmp_path / "data", study.games, study.counts), tmp_path / "out"
    out.mkdir()
    (data / "choices.csv").rename(out / name)
    (data / "choices.csv").symlink_to(out / name)
    before = contents(out)
    for inputs in [data], [data / "games.csv", data / ".." / "out" / name]:
        run(command, *inputs, "--out", out, "--overwrite", error="which is an input")
    run(command, data, "--out", data, error="must not be the data folder")
    assert contents(out) == before


def test_a_saved_model_may_lie_beside_its_predictions(run, tmp_path):
    run(*FIRST, "--out", tmp_path)
    path = tmp_path / "model-noisy-equilibrium.npz"
    options = "stag_hunt", "--model", path, "--out", tmp_path, "--overwrite"
    run("predict", *options)
    run("predict", *options, "--data", "haruvy-stahl", "--model", "uniform", error="is an input")
    assert path.exists()


def test_a_prediction_without_data_leaves_no_model_of_the_one_before(run, tmp_path):
    run("predict", "stag_hunt", "--data", "haruvy-stahl", "--model", "level-k", "--out", tmp_path)
    options = "--out", tmp_path, "--overwrite"
    run("predict", "entry", "--model", tmp_path / "model-level-k.npz", *options)
    assert "model-level-k.npz" in contents(tmp_path)
    run("predict", "entry", *options)
    assert set(contents(tmp_path)) == {"prediction.csv", "report.html"}


@pytest.fixture
def runs(run, tmp_path):
    """A folder with the first run's results and a user's file, and what the second run gives."""
    run(*FIRST, "--out", tmp_path / "out")
    run(*SECOND, "--out", tmp_path / "second")
    for folder in "out", "second":
        (tmp_path / folder / "notes.txt").write_text("mine")
    return tmp_path / "out", contents(tmp_path / "out"), contents(tmp_path / "second")


def names_and_tables(found):
    return {name: content if name.endswith(".csv") else None for name, content in found.items()}


def test_a_run_that_is_interrupted_while_it_writes_changes_nothing(run, runs, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out, first, _ = runs
    monkeypatch.setattr(_saved, "write_models", interrupt)
    run(*SECOND, "--out", out, error="Interrupted")
    assert contents(out) == first
    assert not [path for path in out.iterdir() if path.is_dir()]


def test_no_moment_shows_two_runs_and_a_killed_run_is_completed(run, runs, monkeypatch, tmp_path):
    out, first, second = runs
    moments = []

    def watched(source, target):
        if Path(target).parent == out:  # what a kill at this moment would leave
            moments.append(shutil.copytree(out, tmp_path / f"moment {len(moments)}"))
        return os.replace(source, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched)
        run(*SECOND, "--out", out)
    new = contents(out)
    assert names_and_tables(new) == names_and_tables(second) != names_and_tables(first)
    assert len(moments) > 5
    for folder in moments:
        assert contents(folder).items() <= new.items()
        run(*FIRST, "--out", folder, error="already holds")
        assert contents(folder) == new


def test_an_earlier_games_branches_go_and_another_commands_files_stay(run, tmp_path):
    (tmp_path / "large.csv").write_text(
        "\n".join(",".join(str(r * c % 7) for c in range(31)) for r in range(31))
    )
    out = tmp_path / "out"
    run("predict", "stag_hunt", "--out", out)
    run("solve", "stag_hunt", "--out", out, "--overwrite")
    assert "branches.csv" in contents(out)
    run(
        "solve",
        tmp_path / "large.csv",
        "--matrix",
        "symmetric",
        "--one",
        "--out",
        out,
        "--overwrite",
    )
    assert set(contents(out)) == {"prediction.csv", "equilibria.csv", "report.html"}


def test_a_folder_may_have_the_name_of_the_game_or_the_model(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        run("predict", "stag_hunt", "--out", "stag_hunt", "--overwrite")
        run(*FIRST, "--out", "noisy-equilibrium", "--overwrite")
    run("solve", "missing.csv", "--out", "unused", error="no such file")
    assert {path.name for path in tmp_path.iterdir()} == {"stag_hunt", "noisy-equilibrium"}
