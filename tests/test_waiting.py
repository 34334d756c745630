"""Progress bars, and the processes that help a command."""

import gc
import os
import time

import pytest
from joblib import delayed

from gamelearn._utils import progress
from gamelearn._utils.progress import as_command, progress_bar
from gamelearn._utils.workers import run_tasks, with_helpers


@pytest.fixture
def impatient(monkeypatch):
    for name in "_PATIENCE", "_SCREEN_INTERVAL", "_LOG_INTERVAL":
        monkeypatch.setattr(progress, name, 0.01)


def work(**options):
    with progress_bar("Whole", **options), progress_bar("Part"):
        time.sleep(0.3)


@pytest.mark.usefixtures("impatient")
def test_only_the_outermost_clock_shows_and_only_to_somebody(capsys, monkeypatch):
    work()
    assert capsys.readouterr().err == ""
    with as_command():
        work(show=False)
        assert capsys.readouterr().err == ""
        work()
    shown = capsys.readouterr().err
    assert "Whole: 00:00" in shown
    assert "Part" not in shown
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    work()
    assert "Whole: 00:00" in capsys.readouterr().err


@pytest.mark.usefixtures("impatient")
def test_a_log_gets_its_first_sign_of_life_as_soon_as_a_screen(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_INTERVAL", 1000)
    with as_command():
        work()
    assert capsys.readouterr().err.count("Whole: 00:00") == 1


def test_quick_work_shows_nothing(capsys):
    with as_command(), progress_bar("Quick", 1) as bar:
        bar.update()
    assert capsys.readouterr().err == ""


def test_an_interruption_while_a_bar_is_made_leaves_no_traceback(monkeypatch):
    def interrupted(bar, *arguments, **options):
        bar.disable = False  # as far as tqdm had got
        raise KeyboardInterrupt

    ignored = []
    monkeypatch.setattr("sys.unraisablehook", ignored.append)
    monkeypatch.setattr("tqdm.tqdm.__init__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        work(show=True)
    gc.collect()
    assert ignored == []


def test_helpers_share_the_tasks_and_keep_their_order(tmp_path):
    parent = os.getpid()

    def task(number):
        if os.getpid() != parent:
            (tmp_path / "helped").touch()
        elif not (tmp_path / "helped").exists():
            time.sleep(0.1)
        return number, os.getpid()

    with with_helpers("math"):
        numbers, processes = zip(*run_tasks([delayed(task)(n) for n in range(600)], 2, "Working"))
    assert numbers == tuple(range(600))
    (helper,) = set(processes) - {parent}
    assert parent in processes
    with pytest.raises(ProcessLookupError):
        os.kill(helper, 0)


def test_a_helpers_error_is_raised():
    parent = os.getpid()

    def task():
        time.sleep(0.1)
        if os.getpid() != parent:
            raise ValueError("in a helper")

    with with_helpers("math"), pytest.raises(ValueError, match="in a helper"):
        run_tasks([delayed(task)()] * 600, 2, "Working")
