import json
from fractions import Fraction as F

import numpy as np
import pytest
from helpers import STAG_HUNT, brute_force, exact_profiles, integer_games, relabelled_games
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from gamelearn.games import Game, read_nfg, swap_players
from gamelearn.solvers import expected_payoffs, lemke_howson, nash_equilibria, pure_nash, regret


def assert_solved(game, expected, degenerate):
    """Check the floats, and not only the fractions, which come from another algorithm."""
    found = nash_equilibria(game)
    assert exact_profiles(found) == expected
    assert found.degenerate.tolist() == [degenerate]
    floats, exact = np.hstack([found.row, found.col]), np.hstack(found.to_fractions())
    np.testing.assert_allclose(floats, exact.astype(float), rtol=0, atol=1e-10)
    np.testing.assert_array_equal(floats == 0, exact == 0)


@given(integer_games())
def test_matches_the_definition(game):
    assert_solved(game, *brute_force(game))


@given(integer_games(largest=6))
def test_no_deviation_pays_and_generic_games_have_an_odd_number(game):
    found = nash_equilibria(game)
    assert regret([game] * len(found), found.row, found.col).max() < 1e-9
    assert len(found) % 2 == 1 or (found.degenerate[0] and len(found) > 0)
    is_pure = (found.row.max(axis=1) == 1) & (found.col.max(axis=1) == 1)
    assert is_pure.sum() == pure_nash(game).sum()


@given(relabelled_games())
def test_relabelling_and_swapping_relabel_the_answer(case):
    game, moved, rows, cols = case
    found = nash_equilibria(game)
    profiles = exact_profiles(found)
    expected = [(tuple(x[i] for i in rows), tuple(y[j] for j in cols)) for x, y in profiles]
    assert_solved(moved, sorted(expected), found.degenerate[0])
    assert_solved(swap_players(game), sorted((y, x) for x, y in profiles), found.degenerate[0])


SCALES = st.sampled_from([2.0**-30, 2.0**-7, 3.0, 1e9, 2.0**30, F(1, 10**9), F(1, 3)])


@given(integer_games(), SCALES, SCALES, st.sampled_from([0, 7, -(2**20)]))
def test_affine_rescaling_changes_nothing(game, first, second, shift):
    found = nash_equilibria(game)
    assert_solved(
        [game[0] * first + shift, game[1] * second], exact_profiles(found), found.degenerate[0]
    )


@given(integer_games(), st.sampled_from([10, 97, 10**9]))
def test_typed_decimals_and_ratios_keep_their_ties(game, divisor):
    found = nash_equilibria(game)
    assert_solved(game / divisor, exact_profiles(found), found.degenerate[0])


@given(integer_games(largest=5))
def test_zero_sum_value_agrees_with_linear_programming(game):
    matrix, (m, n) = game[0], game.shape[1:]
    bounds = [(0, None)] * m + [(None, None)]
    program = linprog(
        [0] * m + [-1], np.c_[-matrix.T, np.ones(n)], np.zeros(n), [[1] * m + [0]], [1], bounds
    )
    found = nash_equilibria((matrix, -matrix))
    values = expected_payoffs([(matrix, -matrix)] * len(found), found.row, found.col)[:, 0]
    np.testing.assert_allclose(values, -program.fun, atol=1e-8)


@pytest.mark.parametrize("shape", [(1, 3), (2, 2), (3, 3), (2, 5), (4, 3)])
def test_a_batch_agrees_with_its_games(shape):
    rng = np.random.default_rng(0)
    ties = rng.integers(0, 3, (150, 2, *shape))
    kinds = [ties, ties / 10, ties * np.pi + np.e, rng.normal(size=ties.shape)]
    games = rng.permutation(np.concatenate(kinds))
    found, singles = nash_equilibria(games), [nash_equilibria(game) for game in games]
    assert found.counts.tolist() == [len(single) for single in singles]
    assert (np.diff(found.game) >= 0).all()
    for name in ("row", "col", "degenerate"):
        np.testing.assert_array_equal(
            getattr(found, name), np.concatenate([getattr(s, name) for s in singles])
        )


def test_threads_give_the_same_answer():
    games = np.random.default_rng(0).integers(0, 5, (20_000, 2, 3, 3))
    assert nash_equilibria(games).to_frame().equals(nash_equilibria(games, n_jobs=2).to_frame())


HARD = {
    "constant": np.full((2, 2, 3), 0.7),
    "zero row": [[[0, 0, 0], [2, -1, 0]], [[0, 0, 0], [-1, 3, 0]]],
    "twin actions": [[[1, 0, 0], [0, 1, 1], [0, 1, 1]], [[0, 1, 1], [1, 0, 0], [1, 0, 0]]],
    "huge beside tiny": [
        [[1e15, 0, 0], [0, 2**-40, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 2**60, 0], [0, 0, 1]],
    ],
    "largest floats": [[[2.0**1023, -(2.0**1023)], [0, 1]], [[0, 2.0**1023], [1, 0]]],
    "smallest floats": [[[3 * 2.0**-1070, 0], [0, 2.0**-1070]], [[0, 1], [1, 0]]],
    "one ulp apart": [[[1, 1], [1 + 2**-52, 1 - 2**-53]], [[1, 0], [0, 1]]],
    "past a float's digits": [[[2**60, 0], [2**60 + 1, -1]], [[1, 0], [0, 1]]],
    "close fractions": [[[F(1), 0], [1 + F(1, 10**30), -1]], [[1, 0], [0, 1]]],
    "one column": [[[1], [2], [2]], [[0], [5], [1]]],
    "tall": [[[5, 0], [4, 2], [3, 3], [2, 4], [0, 5]], [[1, 0], [0, 1], [1, 1], [2, 0], [0, 3]]],
}


@pytest.mark.parametrize("game", HARD.values(), ids=HARD)
def test_hard_kinds_of_game(game):
    exact = Game(game).fractions
    expected, degenerate = brute_force(exact)
    found = nash_equilibria(game)
    assert (exact_profiles(found), found.degenerate[0]) == (expected, degenerate)
    row, col = lemke_howson(game)
    distances = np.abs(np.array([x + y for x, y in expected], dtype=float) - np.r_[row, col])
    assert distances.max(axis=1).min() < 1e-9


@pytest.mark.parametrize("n", [7, 12])
def test_coordination_games_have_an_equilibrium_for_every_support(n):
    found = nash_equilibria((np.eye(n), np.eye(n)))
    assert len({row.tobytes() for row in found.row > 0}) == len(found) == 2**n - 1


def test_random_large_games_agree_with_exact_pivoting():
    for game in np.random.default_rng(1).normal(size=(4, 2, 8, 7)):
        found = nash_equilibria(game)
        np.testing.assert_allclose(found.row, found.to_fractions()[0].astype(float), atol=1e-10)
        assert len(found) % 2 == 1


def test_a_huge_game_is_refused():
    with pytest.raises(ValueError, match="121x121 .* lemke_howson"):
        nash_equilibria(np.zeros((2, 121, 121)))


def test_the_result_does_not_follow_later_changes_to_the_input():
    game = STAG_HUNT.copy()
    found = nash_equilibria(game)
    game[:] = 0
    assert found.to_frame(fractions=True)["row_0"].tolist() == [1, 0, F(2, 3)]


def test_reference_games(reference):
    files = json.loads((reference / "nfg/expected.json").read_text())
    reported = json.loads((reference / "solver/reported_games.json").read_text())
    for name, entry in (files | reported).items():
        matrices = [[[F(cell) for cell in row] for row in entry[side]] for side in "AB"]
        game = read_nfg(reference / "nfg" / name) if name in files else Game(matrices)
        expected = [(tuple(map(F, e["x"])), tuple(map(F, e["y"]))) for e in entry["equilibria"]]
        for form in (game, game.payoffs):
            assert_solved(form, sorted(expected), entry["degenerate"])


def test_a_batch_is_its_parts_however_unevenly_the_equilibria_fall():
    rng = np.random.default_rng(0)
    sparse, tied = rng.uniform(size=(9000, 2, 3, 3)), rng.integers(0, 2, (9000, 2, 3, 3))
    whole = nash_equilibria(np.concatenate([sparse, tied, sparse[:100]]))
    parts = [nash_equilibria(part) for part in (sparse, tied, sparse[:100])]
    for name in "counts", "row", "col", "degenerate":
        expected = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_array_equal(getattr(whole, name), expected)
