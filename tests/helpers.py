"""Generators and independent answers that several test files share."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.integrate import solve_ivp
from scipy.special import softmax

from gamelearn.choice import make_types, simulate_subjects
from gamelearn.datasets import make_experiment
from gamelearn.games import Game

STAG_HUNT = np.array([[[4, 0], [3, 2]], [[4, 3], [0, 2]]])


@st.composite
def integer_games(draw, largest=4, smallest=1):
    """Games whose few payoff values force ties."""
    shape = 2, draw(st.integers(smallest, largest)), draw(st.integers(smallest, largest))
    top = draw(st.sampled_from([1, 2, 5, 30]))
    return draw(arrays(np.int64, shape, elements=st.integers(-top, top), fill=st.nothing()))


@st.composite
def symmetric_matrices(draw):
    """The row player's payoffs in a symmetric game with ties."""
    game = draw(integer_games())
    size = min(game.shape[1:])
    return game[0, :size, :size]


@st.composite
def relabelled_games(draw, games=integer_games()):  # noqa: B008
    game = draw(games)
    rows, cols = (list(draw(st.permutations(range(n)))) for n in game.shape[1:])
    return game, game[:, rows][:, :, cols], rows, cols


def exact_profiles(found):
    return sorted((tuple(row), tuple(col)) for row, col in zip(*found.to_fractions()))


def _solve(rows):
    """Gauss-Jordan elimination in fractions; None if singular."""
    rows = [[Fraction(value) for value in row] for row in rows]
    for k in range(len(rows)):
        pivot = next((row for row in rows[k:] if row[k]), None)
        if pivot is None:
            return None
        del rows[k + rows[k:].index(pivot)]
        pivot = [value / pivot[k] for value in pivot]
        rows = [[a - row[k] * b for a, b in zip(row, pivot)] for row in rows]
        rows.insert(k, pivot)
    return [row[-1] for row in rows]


def _vertices(payoffs):
    """Every mixture of rows at which enough constraints are tight, with its best replies."""
    m, n = len(payoffs), len(payoffs[0])
    constraints = [[int(i == k) for i in range(m)] + [0, 0] for k in range(m)]
    constraints += [[payoffs[i][j] for i in range(m)] + [-1, 0] for j in range(n)]
    found = {}
    for tight in combinations(constraints, m):
        if solution := _solve([*tight, [1] * m + [0, 1]]):
            *mixture, value = solution
            values = [sum(p * row[j] for p, row in zip(mixture, payoffs)) for j in range(n)]
            if min(mixture) >= 0 and max(values) == value:
                found[tuple(mixture)] = {j for j in range(n) if values[j] == value}
    return found


def brute_force(game):
    """The extreme equilibria, and whether the game is degenerate, from the definitions."""
    rows, cols = _vertices(game[1].tolist()), _vertices(game[0].T.tolist())

    def support(mixture):
        return {i for i, p in enumerate(mixture) if p}

    profiles = [
        (x, y) for x in rows for y in cols if support(x) <= cols[y] and support(y) <= rows[x]
    ]
    vertices = [*rows.items(), *cols.items()]
    return sorted(profiles), any(len(best) > len(support(x)) for x, best in vertices)


def branch_by_integration(game, top):
    """Follow the null direction of a numerical Jacobian, oriented by its determinant."""
    m, n = game.shape[1:]

    def residual(z):
        replies = softmax(z[-1] * game[0] @ z[m:-1]), softmax(z[-1] * z[:m] @ game[1])
        return np.concatenate(replies) - z[:-1]

    def direction(_, z):
        jacobian = np.array([residual(z + h) - residual(z - h) for h in 1e-6 * np.eye(len(z))]).T
        null = np.linalg.svd(jacobian)[2][-1]
        return null * np.linalg.slogdet(np.vstack([jacobian, null]))[0] * (-1) ** (m + n)

    def arrived(_, z):
        return z[-1] - top

    arrived.terminal = True
    start = np.r_[np.full(m, 1 / m), np.full(n, 1 / n), 0]
    return solve_ivp(direction, (0, 1e3), start, events=arrived, rtol=1e-9, atol=1e-11).y


def write(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def write_study(folder, games, counts, names=None):
    """Write games and row players' counts as the two tidy tables."""
    names = names or [f"g{i}" for i in range(len(games))]
    payoffs, choices = ["game,row,col,row_payoff,col_payoff"], ["game,player,action,count"]
    for name, game, line in zip(names, games, counts):
        payoffs += [
            f"{name},{i},{j},{game[0, i, j]},{game[1, i, j]}" for i, j in np.ndindex(game.shape[1:])
        ]
        choices += [f"{name},row,{action},{count}" for action, count in enumerate(line)]
    folder.mkdir(exist_ok=True)
    write(folder, "games.csv", "\n".join(payoffs))
    write(folder, "choices.csv", "\n".join(choices))
    return folder


TYPE_GAMES = np.random.default_rng(0).integers(0, 101, (12, 2, 3, 3))
TYPE_SHARES = {"uniform": 0.25, "level 1": 0.45, "level 2": 0.3}


def typed_subjects(n_subjects, seed, games=TYPE_GAMES, shares=TYPE_SHARES, precision=10.0):
    """Subjects who keep a level, so that LevelK(2) is true of the pool. ``arm`` is a placebo."""
    rng = np.random.default_rng(seed)
    types = {n: m.with_values({"precision": precision}) for n, m in make_types(shares).items()}
    names = rng.choice(list(shares), n_subjects, p=list(shares.values()))
    data = simulate_subjects([types[name] for name in names], games, random_state=rng)
    data.records["arm"] = np.where(data.records["subject"] % 2, "a", "b")
    data.records["truth"] = names[data.records["subject"] - 1]
    return data


def relabelled(data, **columns):
    """Resolve the design of :func:`typed_subjects` anew, with other labels. None drops one."""
    records = data.records.assign(**columns).dropna(axis=1)
    games = [Game(payoffs, title=str(place + 1)) for place, payoffs in enumerate(TYPE_GAMES)]
    game_of = records["game"].astype(int).to_numpy() - 1
    return make_experiment(records, games, game_of, data.record_actions)


def assert_same_run(a, b):
    """Two learners hold the same bits."""
    assert list(a.checkpoints_) == list(b.checkpoints_)
    for ours, theirs in zip(a.checkpoints_.values(), b.checkpoints_.values()):
        np.testing.assert_array_equal(ours.weights, theirs.weights)
        np.testing.assert_array_equal([ours.ids, ours.ages], [theirs.ids, theirs.ages])
    pd.testing.assert_frame_equal(a.history_, b.history_, check_exact=True)
    pd.testing.assert_frame_equal(a.agents_, b.agents_, check_exact=True)
    assert a.shapes_ == b.shapes_
