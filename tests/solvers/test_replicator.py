"""The replicator equation, its rest points and their stability."""

import numpy as np
import pytest
from helpers import integer_games, relabelled_games, symmetric_matrices
from hypothesis import given
from scipy.integrate import solve_ivp
from scipy.special import expit

from gamelearn.games import load_game, make_symmetric
from gamelearn.solvers import (
    _rest_points,
    evolutionarily_stable,
    nash_equilibria,
    replicator_paths,
    rest_points,
)


def velocity(game, row, col):
    own, other = game[0] @ col, row @ game[1]
    return np.r_[row * (own - row @ own), col * (other - other @ col)]


def verdicts(points):
    shares = points.row if points.n_populations == 1 else np.hstack([points.row, points.col])
    return dict(zip(map(tuple, shares.round(3).tolist()), points.stability))


def test_a_constant_lead_gives_the_logistic_curve():
    times = np.array([3, 0, 0.5, 3])
    path = replicator_paths([[2, 2], [0, 0]], [0.5, 0.5], times=times)
    np.testing.assert_allclose(path[:, 0], expit(2 * times), atol=1e-9)


def test_two_populations_follow_the_plain_equation():
    rng = np.random.default_rng(0)
    games = rng.normal(size=(3, 2, 2, 4))
    rows, col = rng.dirichlet([1, 1], 2), np.array([0.2, 0.3, 0, 0.5])
    paths = np.concatenate(replicator_paths(games, rows, col, times=[1, 5]), axis=-1)
    assert paths.shape == (3, 2, 2, 6)
    assert not paths[..., 4].any()
    for index, start in np.ndindex(3, 2):
        plain = solve_ivp(
            lambda _, z, game=games[index]: velocity(game, z[:2], z[2:]),
            (0, 5),
            np.r_[rows[start], col],
            t_eval=[1, 5],
            rtol=1e-11,
            atol=1e-12,
        )
        np.testing.assert_allclose(paths[index, start], plain.y.T, atol=1e-7)


def test_the_orbits_of_rock_paper_scissors_are_closed():
    game, start = load_game("rock_paper_scissors"), [0.7, 0.2, 0.1]
    path = replicator_paths(game, start, times=np.linspace(0, 500, 50_001))
    np.testing.assert_allclose(path.prod(axis=1), np.prod(start), rtol=1e-7)
    distance = np.abs(path[-2000:] - start).max(axis=1)
    assert distance.min() < 1e-3 < 0.5 < distance.max()
    points = rest_points(game)
    assert points.stability.tolist() == ["unstable"] * 3 + ["neutral"]
    np.testing.assert_allclose(sorted(points.eigenvalues[-1].imag), np.array([-1, 1]) / np.sqrt(3))


def test_a_tiny_share_comes_back():
    path = replicator_paths(load_game("hawk_dove"), [1e-300, 1], times=[300, 400])
    assert path[0, 0] < 1e-30
    assert path[1, 0] == pytest.approx(2 / 3)


def test_blocks_and_units_do_not_change_a_path():
    rng = np.random.default_rng(1)
    games, starts = make_symmetric(rng.normal(size=(2, 3, 3))), rng.dirichlet([1] * 3, 1500)
    ends = replicator_paths(games, starts, times=4)
    alone = replicator_paths(1e9 * games[1] + 5e9, starts[-1], times=4e-9)
    np.testing.assert_allclose(ends[1, -1], alone, atol=1e-8)
    np.testing.assert_allclose(replicator_paths(games[0], starts, times=0), starts)


@pytest.mark.parametrize(
    ("game", "n_populations", "expected"),
    [
        ("hawk_dove", 1, {(0.667, 0.333): "stable"}),
        ("stag_hunt", 1, {(1, 0): "stable", (0, 1): "stable", (0.667, 0.333): "unstable"}),
        ("chicken", 1, {(0.9, 0.1): "stable"}),
        (
            "chicken",
            2,
            {(1, 0, 0, 1): "stable", (0, 1, 1, 0): "stable", (0.9, 0.1, 0.9, 0.1): "unstable"},
        ),
        ("matching_pennies", None, {(0.5, 0.5, 0.5, 0.5): "neutral"}),
        (
            "entry",
            None,
            {(1, 0, 0, 1): "stable", (0, 1, 1, 0): "neutral", (0, 1, 0.667, 0.333): "unstable"},
        ),
        ([[1, 0], [0, 0]], 1, {(1, 0): "stable", (0, 1): "unstable"}),
        ([[0, -2, 1], [1, 0, -2], [-2, 1, 0]], 1, {(0.333, 0.333, 0.333): "unstable"}),
        ([[0, -1, 1], [2, 0, -1], [-2, 1, 0]], 1, {(0.2, 0.4, 0.4): "neutral"}),
        (
            [[0, 6, -4], [-3, 0, 5], [-1, 3, 0]],
            1,
            {
                (1, 0, 0): "stable",
                (0.8, 0, 0.2): "unstable",
                (0.333, 0.333, 0.333): "stable",
            },
        ),
    ],
)
def test_textbook_equilibria(game, n_populations, expected):
    game = load_game(game) if isinstance(game, str) else game
    points = rest_points(game, n_populations=n_populations)
    found = verdicts(points)
    assert {point: found[point] for point, nash in zip(found, points.nash) if nash} == expected
    assert set(points.stability[~points.nash]) <= {"unstable"}


@given(integer_games())
def test_rest_points_stand_still_and_hold_the_extreme_equilibria(game):
    points = rest_points(game, n_populations=2)
    for row, col in zip(points.row, points.col):
        np.testing.assert_allclose(velocity(game, row, col), 0, atol=1e-12)
    found = nash_equilibria(game)
    listed = np.hstack([points.row, points.col])[points.nash].round(9).tolist()
    assert sorted(listed) == sorted(np.hstack([found.row, found.col]).round(9).tolist())


@pytest.mark.parametrize("n_populations", [1, 2])
def test_eigenvalues_match_finite_differences(n_populations):
    game = make_symmetric(np.random.default_rng(0).normal(size=(3, 3)) - 3 * np.eye(3))
    points = rest_points(game, n_populations=n_populations)
    assert (points.row > 0).all(axis=1).any()

    def flow(free):
        row, col = (np.r_[part, 1 - part.sum()] for part in (free[:2], free[-2:]))
        return velocity(game, row, col)[[0, 1, 3, 4][: len(free)]]

    for row, col, values in zip(points.row, points.col, points.eigenvalues):
        free = np.r_[row[:2], col[:2]][: 2 * n_populations]
        jacobian = [(flow(free + h) - flow(free - h)) / 2e-6 for h in 1e-6 * np.eye(len(free))]
        np.testing.assert_allclose(np.poly(values), np.poly(jacobian), atol=1e-6)


@given(symmetric_matrices())
def test_a_stable_strategy_attracts(matrix):
    found = verdicts(rest_points(matrix))
    for strategy in evolutionarily_stable(matrix).strategy:
        assert found[tuple(strategy.round(3))] == "stable"
        start = 0.9999 * strategy + 0.0001 / len(matrix)
        path = replicator_paths(matrix, start, times=[0, 5, 10])
        divergence = -np.log(path[:, strategy > 0]) @ strategy[strategy > 0]
        assert (np.diff(divergence) < 1e-12).all()
        if strategy.max() == 1 and (matrix @ strategy).tolist().count(max(matrix @ strategy)) == 1:
            np.testing.assert_allclose(path[-1], strategy, atol=1e-6)


@pytest.mark.parametrize("n_populations", [1, 2])
def test_verdicts_agree_with_paths_from_nearby(n_populations):
    rng = np.random.default_rng(0)
    games = rng.integers(0, 3, (12, 2, 3, 3))
    games = make_symmetric(games[:, 0]) if n_populations == 1 else games[..., :2]
    points = rest_points(games, n_populations=n_populations)
    assert {"stable", "neutral", "unstable"} <= set(points.stability)
    for line in np.flatnonzero(points.nash & (points.stability != "undecided")):
        rest = [points.row[line], points.col[line]][:n_populations]
        starts = [0.995 * side + 0.005 * rng.dirichlet([0.1] * len(side), 60) for side in rest]
        paths = replicator_paths(games[points.game[line]], *starts, times=np.geomspace(1, 3000, 30))
        paths = paths if n_populations == 1 else np.concatenate(paths, axis=-1)
        leaves = np.abs(paths - np.concatenate(rest)).max() > 0.1
        assert leaves == (points.stability[line] == "unstable"), line


@given(relabelled_games(integer_games(largest=3)))
def test_labels_and_units_change_no_verdict(case):
    game, moved, rows, cols = case
    order = rows + [len(rows) + j for j in cols]
    found = verdicts(rest_points(game, n_populations=2))
    expected = {tuple(point[i] for i in order): verdict for point, verdict in found.items()}
    assert verdicts(rest_points((moved[0] / 7, 1e9 * moved[1] + 3), n_populations=2)) == expected


def test_what_is_refused(monkeypatch):
    stag, entry = load_game("stag_hunt"), load_game("entry")
    with pytest.raises(ValueError, match="not symmetric.*Pass col"):
        replicator_paths(entry, [0.5, 0.5], times=1)
    with pytest.raises(ValueError, match="row must hold probabilities"):
        replicator_paths(stag, [5, 5], times=1)
    with pytest.raises(ValueError, match=r"col must have shape \(2,\)"):
        replicator_paths(stag, [0.5, 0.5], [1], times=1)
    with pytest.raises(ValueError, match="as many starts"):
        replicator_paths(stag, [[1, 0]] * 2, [[1, 0]] * 3, times=1)
    with pytest.raises(ValueError, match="times must be finite"):
        replicator_paths(stag, [0.5, 0.5], times=-1)
    with pytest.raises(ValueError, match=r"the limit is 1e\+06"):
        replicator_paths(stag, [0.5, 0.5], times=1e6)
    with pytest.raises(ValueError, match="the limit is 200,000,000"):
        replicator_paths(stag, [[1, 0]] * 20_000, times=np.arange(20_000))
    with pytest.raises(ValueError, match="not symmetric.*n_populations=2"):
        rest_points(entry, n_populations=1)
    with pytest.raises(ValueError, match="11x11 is too large"):
        rest_points(np.eye(11))
    monkeypatch.setattr(_rest_points, "MAX_POINTS", 3)
    with pytest.raises(ValueError, match="over 3 rest points"):
        rest_points(entry)


def test_two_populations_that_start_alike_stay_alike():
    rng = np.random.default_rng(0)
    games = make_symmetric(rng.uniform(0, 10, (40, 3, 3)))
    start = rng.dirichlet(np.ones(3))
    alone = replicator_paths(games, start, times=200)
    row, col = replicator_paths(games, start, start, times=200)
    np.testing.assert_allclose([row, col], [alone, alone], atol=1e-6)
    # The order of the columns, and the column player's zero, change nothing.
    shuffled = games[..., [2, 0, 1]] + np.array([0, 7.3])[:, None, None]
    row, col = replicator_paths(shuffled, start, start[[2, 0, 1]], times=200)
    np.testing.assert_allclose([row, col[:, [1, 2, 0]]], [alone, alone], atol=1e-6)


def test_a_slight_lead_still_parts_two_populations():
    chicken = make_symmetric([[0, 10], [9, 9]])
    row, col = replicator_paths(chicken, [0.3 + 1e-9, 0.7 - 1e-9], [0.3, 0.7], times=200)
    np.testing.assert_allclose([row, col], np.eye(2), atol=1e-6)


def test_unstable_rest_points_rest():
    for game in np.random.default_rng(1).uniform(0, 10, (40, 2, 3, 3)):
        found = nash_equilibria(game)
        row, col = replicator_paths(game, found.row, found.col, times=200)
        np.testing.assert_allclose([row, col], [found.row, found.col], atol=1e-12)
    hunt = [[9, 0], [7, 6]]
    np.testing.assert_allclose(replicator_paths(hunt, [0.75, 0.25], times=1e4), [0.75, 0.25])


def test_actions_that_are_alike_keep_equal_shares():
    coordination = [[0.7, 0.1, 0.3], [0.1, 0.7, 0.3], [0.2, 0.2, 0.1]]
    end = replicator_paths(coordination, [0.1, 0.1, 0.8], times=2000)
    np.testing.assert_allclose(end, [0.5, 0.5, 0], atol=1e-9)
