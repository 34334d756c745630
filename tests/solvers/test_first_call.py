"""A few small games are solved without compiling, and with the answers of compiled code."""

import math
import subprocess
import sys

import numpy as np
import pytest

from gamelearn._utils import lazy_kernel
from gamelearn.solvers import lemke_howson, logit_branches, logit_qre, nash_equilibria


def equilibria(games):
    found = nash_equilibria(games)
    return [found.game, found.row, found.col, found.degenerate]


def quantal_responses(games):
    return logit_qre(games[:3] / np.ptp(games), [0, 2, 1e5])


def branches(games):
    return [branch.to_frame() for branch in logit_branches(games[0])]


@pytest.mark.parametrize("solve", [equilibria, lemke_howson, quantal_responses, branches])
@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 4)])
def test_plain_python_gives_the_bits_of_compiled_code(solve, shape, monkeypatch):
    rng = np.random.default_rng(0)
    ties = rng.integers(0, 3, (70, 2, *shape))  # more games than a word has bits
    for games in rng.normal(size=ties.shape), ties, ties * np.pi + 1e6:
        monkeypatch.setattr(lazy_kernel, "_MOST_PLAIN_WORK", math.inf)
        plain = solve(games)
        monkeypatch.setattr(lazy_kernel, "_MOST_PLAIN_WORK", 0)
        for ours, compiled in zip(plain, solve(games), strict=True):
            np.testing.assert_array_equal(ours, compiled)


def test_small_calls_add_up_to_a_reason_to_compile():
    @lazy_kernel.LazyKernel
    def square(number):
        return number * number  # compiled integers have 64 bits, and Python's have no limit

    work = lazy_kernel._MOST_PLAIN_WORK // 2
    assert [square.for_work(work)(2**32) for _ in range(4)] == [2**64, 2**64, 0, 0]


def test_a_few_small_games_compile_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    program = """
from gamelearn import solvers
from gamelearn.games import load_game
for game in map(load_game, ["stag_hunt", "matching_pennies", "rock_paper_scissors"]):
    solvers.nash_equilibria(game)
    solvers.lemke_howson(game)
    solvers.logit_qre(game, 2)
    solvers.logit_branches(game)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert not list(tmp_path.rglob("*.nbc"))
