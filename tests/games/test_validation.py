from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import STAG_HUNT, integer_games, symmetric_matrices
from hypothesis import given
from hypothesis import strategies as st

from gamelearn.games import (
    Game,
    as_batch,
    as_exact_batch,
    check_games,
    exact_payoffs,
    is_symmetric,
    load_game,
    make_symmetric,
    normalize,
    swap_players,
)


@pytest.mark.parametrize(
    ("games", "message"),
    [
        ([[[1, np.nan]], [[0, 0]]], "player 0, row 0, column 1 is NaN"),
        ([[[1, 0]], [[np.inf, 0]]], "player 1, row 0, column 0 is infinite"),
        ([[[1, 2], [3]], [[1, 2], [3, 4]]], "ragged"),
        (np.empty((0, 2, 3, 3)), "empty"),
        ([], "empty"),
        (np.zeros((3, 2, 2)), "Two-player"),
        (np.zeros((2, 2)), "Two-player"),
        ([[["a"]], [["b"]]], "real numbers"),
        ([[[1j]], [[0]]], "real numbers"),
        ([[[10**400]], [[0]]], "range"),
    ],
)
def test_bad_games_name_the_cause(games, message):
    with pytest.raises(ValueError, match=message):
        check_games(games)


def test_flat_games_are_own_then_other_payoffs_row_by_row():
    flat = pd.DataFrame([[4, 0, 3, 2, 4, 3, 0, 2]])
    np.testing.assert_array_equal(check_games(flat, flat=True), [STAG_HUNT])
    with pytest.raises(ValueError, match=r"2\*n\*n"):
        check_games(np.zeros((1, 9)), flat=True)


def test_other_libraries_games_are_read_through_their_public_attributes():
    game = np.arange(12).reshape(2, 2, 3)
    foreign = [
        SimpleNamespace(payoff_matrices=tuple(game)),
        SimpleNamespace(payoff_profile_array=np.moveaxis(game, 0, -1)),
        SimpleNamespace(to_arrays=lambda: list(game.astype(object))),
    ]
    np.testing.assert_array_equal(check_games(foreign), [game] * 3)


@given(integer_games())
def test_swapping_gives_the_column_players_view(game):
    swapped = swap_players(game)
    np.testing.assert_array_equal(swapped[0], game[1].T)
    np.testing.assert_array_equal(swap_players(swapped), game)


def test_normalize_divides_each_game_on_its_own():
    scaled = normalize([STAG_HUNT, -50 * STAG_HUNT, 0 * STAG_HUNT])
    np.testing.assert_array_equal(scaled, [STAG_HUNT / 4, -STAG_HUNT / 4, 0 * STAG_HUNT])


def test_typed_floats_keep_their_exact_meaning():
    game = Game([[[0.1, 1 / 3]], [[np.pi, 0.1]]])
    assert game.fractions[0].tolist() == [[Fraction(1, 10), Fraction(1, 3)]]
    assert game.fractions[1].tolist() == [[Fraction(np.pi), Fraction(0.1)]]


@pytest.mark.parametrize(
    "game",
    [
        [[[1, 2**60 + 1]], [[3, 4]]],
        [[[0.1 + 0.2, 0.3]], [[1 / 3, 4]]],
        np.array([[[0.1, 0.3]], [[1, 4]]], dtype=np.float32),
        [[[Fraction(1, 3), 0.1 + 0.2]], [[2**60 + 1, 4]]],
    ],
)
def test_one_pass_gives_the_floats_and_the_exact_payoffs_of_two(game):
    batch, exact, is_single = as_exact_batch(game)
    assert is_single
    assert batch.tolist() == as_batch(game)[0].tolist()
    assert exact.tolist() == exact_payoffs(game, batch).tolist()


def test_named_games():
    np.testing.assert_array_equal(load_game("stag_hunt"), make_symmetric([[4, 0], [3, 2]]))
    assert not load_game("matching_pennies").payoffs.sum(axis=0).any()
    with pytest.raises(ValueError, match="stag_hunt"):
        load_game("stag")


@given(symmetric_matrices(), st.sampled_from([0.1, 7.3, 1e9]))
def test_symmetry_holds_in_any_unit_only_on_request(matrix, unit):
    game = make_symmetric(matrix)
    assert is_symmetric(game)
    assert is_symmetric(unit * game.astype(np.float32))
    rescaled = game[0], unit * (game[1] + 100)
    assert is_symmetric(rescaled, any_unit=True)
    assert not is_symmetric(rescaled)


def test_symmetry_is_marked_for_each_game():
    hunt, pennies = make_symmetric([[4, 0], [3, 2]]), ([[1, 0], [0, 1]], [[0, 1], [1, 0]])
    nearly = hunt + np.array([0, 0, 0, 0, 0, 0, 0, 1e-4]).reshape(2, 2, 2)
    for any_unit in False, True:
        marks = is_symmetric([hunt, pennies, nearly], any_unit=any_unit)
        assert marks.tolist() == [True, False, False]
    assert not is_symmetric(np.zeros((2, 2, 3)))
