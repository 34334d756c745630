"""The quick draws are right, and an outlook that stops early is as accurate as it says."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare, multinomial

from gamelearn.dynamics import EWA, _outlook_runs, make_outlook
from gamelearn.dynamics._draws import draw_choices

COORDINATION = [[60, 0], [0, 60]]
DILEMMA = [[60, 0], [100, 40]]


def test_each_players_ticket_gives_the_multinomial():
    chances = np.array([0.5, 0.2, 0.3])
    counts = draw_choices(5, np.tile(chances, (100_001, 1)), np.random.default_rng(0))
    outcomes = [each for each in product(range(6), repeat=3) if sum(each) == 5]
    observed = [(counts == outcome).all(axis=1).sum() for outcome in outcomes]
    assert chisquare(observed, len(counts) * multinomial.pmf(outcomes, 5, chances)).pvalue > 0.01


def test_a_certain_action_is_always_drawn():
    proba = np.tile(np.eye(3), (200, 1))
    np.testing.assert_array_equal(draw_choices(64, proba, np.random.default_rng(0)), 64 * proba)


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(_outlook_runs, "_LITTLE_WORK", 0)


@pytest.mark.usefixtures("hurried")
@pytest.mark.parametrize(
    ("game", "matching", "fewest", "most"),
    [
        (DILEMMA, "mean", 500, 1000),
        (COORDINATION, "mean", 9000, 10_000),
        (DILEMMA, "fixed", 501, 10_000),
    ],
)
def test_runs_stop_once_the_errors_are_small(game, matching, fewest, most):
    rules = {"ewa": EWA(initial="uniform")}
    settings = {"rules": rules, "matching": matching, "n_players": 4 if matching == "fixed" else 25}
    found = [make_outlook(game, **settings, random_state=seed) for seed in range(1, 21)]
    exact = make_outlook(game, **settings, n_runs=200_000)
    assert exact.fewest_runs == 200_000
    assert all(fewest <= outlook.fewest_runs <= most for outlook in found)

    def figures(outlook):
        return np.r_[outlook.regions["probability"], outlook.paths[0].ravel()]

    misses = np.array([figures(outlook) for outlook in found]) - figures(exact)
    assert np.sqrt((misses**2).mean(axis=0)).max() < 1.5 * 0.005  # twenty seeds measure it roughly


def test_little_work_is_not_cut_short():
    assert make_outlook(DILEMMA, rules={"ewa": EWA()}).fewest_runs == 10_000


def test_too_much_work_is_refused_before_any():
    with pytest.raises(ValueError, match="the limit is 500,000,000"):
        make_outlook(DILEMMA, n_periods=100_000)
