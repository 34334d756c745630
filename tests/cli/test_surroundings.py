"""Commands on machines that are set up in other ways."""

import errno
import subprocess
import sys

import matplotlib
import pytest

FORECAST = "forecast", "stag_hunt", "--payoff-range", 0, 4, "--paths", 50


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_mount_without_locks_can_be_written_to(run, tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    # Under ENOSYS, a newer filelock warns in its own words, and locks in another way.
    warning = "lock" if code == errno.ENOSYS else "cannot be locked"
    run("predict", "stag_hunt", "--out", tmp_path, warning=warning)
    assert (tmp_path / "report.html").exists()


def test_a_report_ignores_the_users_matplotlib_settings(run, tmp_path):
    run(*FORECAST, "--out", tmp_path / "plain")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        run(*FORECAST, "--out", tmp_path / "styled")
        assert matplotlib.rcParams["text.usetex"]
    plain, styled = ((tmp_path / name / "report.html").read_text() for name in ("plain", "styled"))
    assert plain == styled


def test_solving_a_game_loads_no_estimator_library():
    script = """
import sys
from gamelearn.cli._main import cli
cli.main(["solve", "stag_hunt"], standalone_mode=False)
print(sorted({"sklearn", "statsmodels", "matplotlib"} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines()[-1] == "[]"
