"""The cache of compiled code, tried on a small kernel in a copy of the package's plumbing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gamelearn

KERNEL = """
from gamelearn._utils.compile import kernel
from gamelearn.helper import offset

@kernel
def shifted(x):
    return x + offset()
"""
HELPER = """
from gamelearn._utils.compile import inline

@inline
def offset():
    return {}
"""
CALL = "from gamelearn.shift import shifted as f; print(f({}), len(f.compiled.stats.cache_hits))"
FULL_DISK = """
from numba.core.caching import IndexDataCacheFile
def fail(*_): raise OSError(28, "No space left on device")
IndexDataCacheFile._save_data = fail
"""


def run(script, folder=None, **environment):
    command = [sys.executable, "-B", "-c", script]
    env = os.environ | environment
    return subprocess.check_output(command, text=True, cwd=folder, env=env).strip()


@pytest.fixture
def call(tmp_path):
    package = tmp_path / "gamelearn"
    shutil.copytree(Path(gamelearn.__file__).parent / "_utils", package / "_utils")
    (package / "__init__.py").touch()
    (package / "shift.py").write_text(KERNEL)
    (package / "helper.py").write_text(HELPER.format(1))

    def called(argument, before=""):
        cache = str(tmp_path / "cache")
        return run(before + CALL.format(argument), tmp_path, NUMBA_CACHE_DIR=cache)

    return called


def test_a_change_to_an_imported_module_compiles_again(call, tmp_path):
    assert [call(10), call(10)] == ["11 0", "11 1"]
    (tmp_path / "gamelearn/helper.py").write_text(HELPER.format(2))
    assert call(10) == "12 0"


def test_a_reloaded_kernel_runs_its_new_code(call):
    edit = """
import importlib, pathlib, gamelearn.shift as module
module.shifted(10)
path = pathlib.Path(module.__file__)
path.write_text(path.read_text().replace("offset()", "offset() * 2"))
importlib.reload(module)
"""
    assert call(10, edit) == "12 0"


def test_a_failed_write_never_points_to_other_code(call, tmp_path):
    assert call(10) == "11 0"
    (tmp_path / "gamelearn/shift.py").write_text(KERNEL.replace("x +", "x -"))
    assert [call(0.5, FULL_DISK), call(0.5)] == ["-0.5 0", "-0.5 0"]


def test_a_damaged_file_is_replaced(call, tmp_path):
    call(10)
    for suffix in "nbi", "nbc":
        (path,) = tmp_path.glob(f"cache/*/*.{suffix}")
        path.write_bytes(path.read_bytes()[:40])
        assert [call(10), call(10)] == ["11 0", "11 1"]


def test_all_runs_without_the_compiler(capsys):
    script = """
import numpy as np
from gamelearn import GameSampler, PopulationLearner, solvers
games = np.random.default_rng(0).integers(0, 4, (70, 2, 3, 3)) / 7
games[0] = 0.5
learner = PopulationLearner([(3,)] * 2, n_generations=20, random_state=0).fit(GameSampler(3))
print(solvers.nash_equilibria(games).counts, solvers.lemke_howson(games)[0].round(6).tolist())
print(solvers.logit_qre(games[1], 2)[0].round(6), learner.predict_proba(games[1]).round(3))
"""
    exec(script, {})
    plain = run(script, NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error::RuntimeWarning")
    assert plain == capsys.readouterr().out.strip()
