"""Whole branches of logit equilibria."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import STAG_HUNT, branch_by_integration, integer_games, relabelled_games
from hypothesis import given, settings
from scipy.optimize import brentq
from scipy.special import logit, softmax

from gamelearn.games import load_game, make_symmetric, read_nfg
from gamelearn.solvers import (
    _tracing,
    action_classes,
    logit_branches,
    logit_qre,
    nash_equilibria,
    principal_branch,
    regret,
)


def assert_fixed_points(game, precision, row, col):
    replies = precision[:, None] * (col @ game[0].T), precision[:, None] * (row @ game[1])
    for shares, values in zip((row, col), replies):
        np.testing.assert_allclose(softmax(values, axis=1), shares, atol=1e-7)


def ends(branches):
    pairs = [end for branch in branches for end in (branch.origin, branch.limit) if end is not None]
    return sorted(np.concatenate(pair).round(7).tolist() for pair in pairs)


def extreme_equilibria(game):
    found = nash_equilibria(game)
    return sorted(np.hstack([found.row, found.col]).round(7).tolist())


def distances(precision, shares, branch, unit):
    """Return how far each point is from the line through a branch's points."""
    curve = np.column_stack([np.log1p(unit * branch.precision), branch.row, branch.col])
    points = np.column_stack([np.log1p(unit * precision), shares])[:, None]
    starts, steps = curve[:-1], np.diff(curve, axis=0)
    along = (((points - starts) * steps).sum(axis=2) / (steps**2).sum(axis=1)).clip(0, 1)
    return np.abs(starts + along[..., None] * steps - points).max(axis=2).min(axis=1)


@settings(max_examples=60)
@given(integer_games())
def test_every_point_is_a_fixed_point_and_every_end_an_equilibrium(game):
    branches = logit_branches(game)
    assert (branches[0].origin, branches[0].precision[0]) == (None, 0)
    for branch in branches:
        assert_fixed_points(game, branch.precision, branch.row, branch.col)
        assert regret(game, *branch.limit).max() < 1e-10
        np.testing.assert_allclose(branch.row[-1], branch.limit[0], atol=0.03)
        is_rising = np.diff(branch.precision) > 0
        np.testing.assert_array_equal(is_rising[1:] != is_rising[:-1], branch.turning[1:-1])


@pytest.mark.parametrize("kind", ["plain", "symmetric", "penalty", "two units", "nearly tied"])
def test_each_equilibrium_ends_one_branch_when_there_are_no_ties(kind):
    rng = np.random.default_rng(0)
    games = rng.random((20, 2, 4, 4))
    if kind == "symmetric":
        games = make_symmetric(games[:, 0])
    elif kind == "penalty":
        games[:, :, 0, 1] = -1e6
    elif kind == "two units":
        games[:, 1] *= 1e5
    elif kind == "nearly tied":
        games = rng.integers(0, 3, games.shape) + 1e-4 * games
    traced = logit_branches(games)
    assert max(map(len, traced)) > 1
    for game, branches in zip(games, traced):
        np.testing.assert_allclose(ends(branches), extreme_equilibria(game), atol=1e-6)


def test_both_tracers_match_an_integration_through_the_turns():
    games = np.random.default_rng(3).uniform(-1, 1, (25, 2, 3, 3))
    n_turns = 0
    for game, branch in zip(games, principal_branch(games)):
        path = branch_by_integration(game, 15).T
        assert distances(path[:, -1], path[:, :-1], branch, 1).max() < 5e-3
        np.testing.assert_allclose(np.concatenate(logit_qre(game, 15)), path[-1, :-1], atol=1e-5)
        is_rising = np.diff(path[:, -1]) > 0
        turns = path[1:-1, -1][is_rising[1:] != is_rising[:-1]]
        ours = branch.precision[branch.turning & (branch.precision < 15)]
        np.testing.assert_allclose(ours, turns, rtol=1e-2)
        n_turns += len(turns)
        np.testing.assert_allclose(branch.limit, logit_qre(game, 4e5), atol=1e-3)
    assert n_turns > 0


def test_the_second_branch_of_the_stag_hunt():
    # On it, logit(p) = precision * (3p - 2), and at its turn the two sides' slopes agree too.
    share = brentq(lambda p: 3 * p * (1 - p) * logit(p) - (3 * p - 2), 0.7, 0.99)
    principal, second = logit_branches(load_game("stag_hunt"))
    np.testing.assert_array_equal(principal.limit, [[0, 1], [0, 1]])
    np.testing.assert_allclose([second.origin[0], second.limit[0]], [[1, 0], [2 / 3, 1 / 3]])
    (turn,) = second.to_frame().query("turning").itertuples()
    assert turn.precision == pytest.approx(logit(share) / (3 * share - 2), rel=1e-9)
    assert turn.row_0 == turn.col_0 == pytest.approx(share, abs=1e-5)


def test_chicken_stays_symmetric_where_its_other_branch_crosses():
    principal, other = logit_branches(load_game("chicken"))
    np.testing.assert_allclose(principal.limit, [[0.9, 0.1]] * 2)
    np.testing.assert_array_equal(other.origin, other.limit[::-1])
    (turn,) = np.flatnonzero(other.turning)
    crossing = logit_qre(load_game("chicken"), other.precision[turn])
    np.testing.assert_allclose([other.row[turn], other.col[turn]], crossing, atol=1e-4)


def test_a_limit_inside_a_set_of_equilibria():
    # Entering is dominated, so the incumbent's choice comes to be free, and even.
    game = [[-10, -5], [0, 0]], [[-10, 20], [50, 50]]
    np.testing.assert_allclose(principal_branch(game).limit, [[0, 1], [0.5, 0.5]], atol=1e-12)


def test_only_entry_ends_a_branch_of_the_entry_game():
    # Staying out needs fighting to be likelier than yielding, which no logit reply makes it.
    assert ends(logit_branches(load_game("entry"))) == [[1, 0, 0, 1]]


def test_a_limit_that_is_approached_too_slowly_to_reach():
    own = [[1, 0, 1, 1], [0, 1, 0, 0], [1, 1, 0, 1], [1, 1, 1, 0]]
    other = [[1, 1, 1, 0], [1, 0, 1, 1], [0, 0, 1, 1], [0, 1, 0, 0]]
    row, col = principal_branch((own, other)).limit
    np.testing.assert_allclose([row, 3 * col], [[0, 0, 0.5, 0.5], [0, 1, 1, 1]], atol=1e-9)


@settings(max_examples=60)
@given(relabelled_games())
def test_labels_and_units_change_nothing(case):
    game, moved, rows, cols = case
    branch, again = principal_branch(game), principal_branch(1e6 * moved + 5)
    np.testing.assert_allclose(again.limit[0], branch.limit[0][rows], atol=1e-5)
    np.testing.assert_allclose(again.limit[1], branch.limit[1][cols], atol=1e-5)
    turns = 1e6 * again.precision[again.turning]
    np.testing.assert_allclose(turns, branch.precision[branch.turning], rtol=1e-6)


def test_a_winding_branch_is_followed_or_else_cut_off_with_a_warning(monkeypatch):
    claims = np.arange(23)
    dilemma = make_symmetric(
        np.minimum.outer(claims, claims) + 2 * np.sign(claims - claims[:, None])
    )
    whole = principal_branch(dilemma)
    assert whole.turning.sum() > 20
    assert whole.limit[0][0] == 1
    monkeypatch.setattr(_tracing, "_MOST_TRIES", 1000)
    with pytest.warns(UserWarning, match="beyond 1,000 steps"):
        cut = principal_branch(dilemma)
    assert cut.limit is None
    np.testing.assert_array_equal(cut.row, whole.row[: len(cut)])


def files_without_ties(reference):
    expected = json.loads((reference / "nfg" / "expected.json").read_text())
    return [reference / "nfg" / name for name, case in expected.items() if not case["degenerate"]]


def test_every_equilibrium_of_gambits_games_ends_a_branch(reference):
    for game in map(read_nfg, files_without_ties(reference)):
        np.testing.assert_allclose(ends(logit_branches(game)), extreme_equilibria(game), atol=1e-6)


#: By file: the precision and all shares at each point of pygambit 16.7's
#: ``qre.logit_solve_branch(game, maxregret=1e-8)``.
PYGAMBIT = Path(__file__).parents[1] / "data" / "pygambit_branches.npz"


def test_principal_branches_agree_with_pygambit(reference):
    answers = np.load(PYGAMBIT)
    n_whole = 0
    for path in files_without_ties(reference):
        game = read_nfg(path).payoffs
        precision, shares = answers[path.name][:, 0], answers[path.name][:, 1:]

        # At a bifurcation pygambit gives up the game's symmetry. We go straight on.
        (classes,) = action_classes(game[None])
        gaps = np.abs(shares[:, :, None] - shares[:, None, :]) * (classes[:, None] == classes)
        is_compared = np.maximum.accumulate(gaps.max(axis=(1, 2))) < 1e-5
        branch = principal_branch(game)
        if is_compared.all():
            np.testing.assert_allclose(np.concatenate(branch.limit), shares[-1], atol=1e-6)
            n_whole += 1
        is_compared &= precision <= branch.precision[-1]
        precision, shares = precision[is_compared], shares[is_compared]
        assert distances(precision, shares, branch, np.ptp(game)).max() < 5e-3
        np.testing.assert_allclose(np.hstack(logit_qre(game, precision)), shares, atol=2e-5)
    assert n_whole == 18


def test_what_is_refused():
    with pytest.raises(ValueError, match="limit is 300 in all"):
        principal_branch(np.zeros((2, 151, 150)))
    with pytest.raises(ValueError, match="16x16 is too large.*principal_branch"):
        logit_branches(np.zeros((2, 16, 16)))
    with pytest.raises(ValueError, match="2,047 extreme equilibria"):
        logit_branches(make_symmetric(np.eye(11)))
    with pytest.raises(ValueError, match="smaller penalty, or one unit"):
        principal_branch(STAG_HUNT * np.array([1, 1e12])[:, None, None])
