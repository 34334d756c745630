"""Connected sets, their products, and perfect equilibria."""

import json
from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest
from helpers import integer_games, relabelled_games
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components

from gamelearn.games import load_game, read_nfg, swap_players
from gamelearn.solvers import _sets, nash_equilibria, regret


def is_equilibrium(game, row, col):
    """In exact arithmetic."""
    own, other = game[0] @ col, row @ game[1]
    return row @ own == own.max() and other @ col == other.max()


def is_segment(game, rows, cols, a, b):
    """Gains are linear along a segment, so two inner points speak for all of it."""
    return all(
        is_equilibrium(game, t * rows[a] + (1 - t) * rows[b], t * cols[a] + (1 - t) * cols[b])
        for t in (F(1, 3), F(2, 3))
    )


def linked_by_segments(game, rows, cols):
    """Link two extreme equilibria if the points between them are equilibria too."""
    are_linked = np.eye(len(rows))
    for a, b in combinations(range(len(rows)), 2):
        are_linked[a, b] = is_segment(game, rows, cols, a, b)
    return connected_components(are_linked, directed=False)[1]


def survives_trembles(payoffs, strategy):
    """Say whether the strategy is a best reply to some belief that plays every action."""
    gains = (payoffs - strategy @ payoffs).astype(float)
    return linprog(np.zeros(gains.shape[1]), gains, np.zeros(len(gains)), bounds=(1, None)).success


def is_perfect(game, row, col):
    return survives_trembles(game[0], row) and survives_trembles(game[1].T, col)


def partition(found):
    """Describe the sets and the perfect equilibria, free of the order of the list."""
    sets = {}
    for row, col, label, perfect in zip(*found.to_fractions(), found.component, found.perfect):
        sets.setdefault(label, set()).add((tuple(row), tuple(col), perfect))
    return set(map(frozenset, sets.values()))


def test_the_entry_game():
    found = nash_equilibria(load_game("entry"))
    frame = found.to_frame(sets=True)
    assert frame["component"].tolist() == [0, 1, 1]
    assert frame["perfect"].tolist() == [True, False, False]
    enter, stay_out = found.products(fractions=True)
    assert (enter.row.tolist(), enter.col.tolist(), enter.perfect) == ([[1, 0]], [[0, 1]], True)
    assert stay_out.row.tolist() == [[0, 1]]
    assert stay_out.col.tolist() == [[1, 0], [F(2, 3), F(1, 3)]]
    assert (stay_out.component, stay_out.corners.tolist(), stay_out.perfect) == (1, [[1, 2]], False)


def test_gambits_degenerate_games(reference):
    expected = json.loads((reference / "nfg" / "expected.json").read_text())
    degenerate = {name: case for name, case in expected.items() if case["degenerate"]}
    assert len(degenerate) == 22
    for name, case in degenerate.items():
        game = read_nfg(reference / "nfg" / name)
        listed = [[[F(p) for p in pair[side]] for pair in case["equilibria"]] for side in "xy"]
        rows, cols = map(np.array, listed)
        sets = {}
        for row, col, label in zip(rows, cols, linked_by_segments(game.fractions, rows, cols)):
            entry = tuple(row), tuple(col), is_perfect(game.fractions, row, col)
            sets.setdefault(label, set()).add(entry)
        assert partition(nash_equilibria(game)) == set(map(frozenset, sets.values())), name


@given(integer_games())
def test_components_and_perfection_match_the_definitions(game):
    found = nash_equilibria(game)
    rows, cols = found.to_fractions()
    assert found.component.tolist() == linked_by_segments(game, rows, cols).tolist()
    assert found.perfect.tolist() == [is_perfect(game, *pair) for pair in zip(rows, cols)]


@given(integer_games(largest=6))
def test_every_game_has_a_perfect_equilibrium(game):
    assert nash_equilibria(game).perfect.any()


@given(integer_games(largest=5), st.integers(0, 100))
def test_mixtures_within_a_product_are_equilibria(game, seed):
    rng = np.random.default_rng(seed)
    for product in nash_equilibria(game).products(fractions=True):
        sides = product.row, product.col
        weights = [rng.integers(1, 9, len(side)).astype(object) for side in sides]
        row, col = (w @ side / w.sum() for w, side in zip(weights, sides))
        assert is_equilibrium(game, row, col)
        assert product.perfect == is_perfect(game, row, col)


@given(integer_games())
def test_products_are_maximal_and_hold_every_segment(game):
    found = nash_equilibria(game)
    rows, cols = found.to_fractions()
    corner_sets = [set(product.corners.flat) for product in found.products()]
    assert not any(a <= b or b <= a for a, b in combinations(corner_sets, 2))
    assert set.union(*corner_sets) == set(range(len(found)))
    for a, b in combinations(range(len(found)), 2):
        share_a_product = any({a, b} <= corners for corners in corner_sets)
        assert share_a_product == is_segment(game, rows, cols, a, b)


@given(relabelled_games(), st.sampled_from([1 / 7, 1e-9, 10**20]))
def test_labels_and_units_change_nothing(case, unit):
    game, moved, rows, cols = case
    sets = partition(nash_equilibria(game))
    relabelled = {
        frozenset((tuple(x[i] for i in rows), tuple(y[j] for j in cols), p) for x, y, p in members)
        for members in sets
    }
    rescaled = np.array([(moved[0].astype(object) + 3) * unit, moved[1]])
    assert partition(nash_equilibria(rescaled)) == relabelled
    swapped = {frozenset((y, x, p) for x, y, p in members) for members in sets}
    assert partition(nash_equilibria(swap_players(game))) == swapped


def test_perfect_corners_do_not_make_a_product_perfect():
    # Half of each of the first two rows is dominated by the third; neither alone is.
    game = [[0, 4, 0], [0, 0, 4], [0, 3, 3]], [[1, 0, 0]] * 3
    found = nash_equilibria(game)
    (product,) = found.products()
    assert found.perfect.tolist() == [True] * 3
    assert not product.perfect


def test_vertices_that_floats_merge_stay_apart():
    big = 10**30
    row = [[0, 1, 0, 0], [1, 0, 1, 1]]
    col = [[0, big, 2 * big - 1, 0], [2 * big - 1, big, 0, 2 * big - 1]]
    game = np.array([row, col], dtype=object)
    found = nash_equilibria(game)
    assert len(np.unique(found.row, axis=0)) < len(set(map(tuple, found.to_fractions()[0])))
    assert found.component.tolist() == linked_by_segments(game, *found.to_fractions()).tolist()


@pytest.mark.parametrize("unit", [1, np.sqrt(2)])
def test_a_batch_numbers_its_sets_throughout(unit):
    games = np.random.default_rng(0).integers(0, 3, (200, 2, 3, 3)) ** unit
    found = nash_equilibria(games)
    singly = [nash_equilibria(game) for game in games]
    offsets = np.cumsum([0] + [one.component.max() + 1 for one in singly])
    labels = [one.component + offset for one, offset in zip(singly, offsets)]
    np.testing.assert_array_equal(found.component, np.concatenate(labels))
    np.testing.assert_array_equal(found.perfect, np.concatenate([one.perfect for one in singly]))
    for product in found.products():
        centre = product.row.mean(axis=0), product.col.mean(axis=0)
        assert regret(games[product.game], *centre).max() < 1e-12


def test_without_ties_each_equilibrium_is_alone_and_perfect():
    found = nash_equilibria(np.random.default_rng(0).random((50, 2, 3, 4)))
    assert found.component.tolist() == list(range(len(found)))
    assert found.perfect.all()
    assert [product.corners.item() for product in found.products()] == list(range(len(found)))


def test_too_many_products_are_refused(monkeypatch):
    monkeypatch.setattr(_sets, "MAX_PRODUCTS", 3)
    with pytest.raises(ValueError, match="over 3 products"):
        nash_equilibria((1 - np.eye(4), 1 - np.eye(4))).products()
