"""The record of play during training, in windows that widen as the generations grow."""

from dataclasses import dataclass, replace
from itertools import accumulate
from math import prod
from typing import Self

import numpy as np
import pandas as pd

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._engine import Draws, Play
from gamelearn.population._seats import opposite, payoff
from gamelearn.population._society import NOBODY

N_BINS = 10
MAX_PAIRED_AGENTS = 100  # pairings grow with the square of the agents
# Where the totals lie. A class of games has all four, a number of dominant actions the first two.
_PLAYS, _NASH, _PAYOFF, _FIRST_BIN = range(4)
_EARNED = 1  # a pairing has its plays, and this


def window_end(generation: int) -> int:
    """Return where the window that follows ``generation`` ends.

    Windows are 100 generations wide up to 10,000, and then there are 90 to each power of ten.
    """
    width = 10 ** max(2, len(str(generation)) - 2)
    return (generation // width + 1) * width


def window_ends(n_generations: int) -> list[int]:
    """Return the last generation of each window of a run."""
    ends = [0]
    while ends[-1] < n_generations:
        ends.append(min(window_end(ends[-1]), n_generations))
    return ends[1:]


@dataclass(frozen=True)
class History:
    """Running totals, one flat row per window. Rows are replaced, never changed."""

    most_equilibria: int  # a game with more counts among those with this many
    n_agents: int
    n_generations: int = 0
    rows: tuple[Array, ...] = ()

    @property
    def row_size(self) -> int:
        """The number of totals in a window."""
        return sum(map(prod, self._shapes()))

    def extended(self, draws: Draws, play: Play) -> Self:
        """Return the history with more generations. Totals do not depend on how they are cut."""
        n_rows, n_cols = draws.shapes.T
        most_equilibria = int(np.minimum(n_rows, n_cols).max())
        if most_equilibria > self.most_equilibria:
            return self._widened(most_equilibria).extended(draws, play)
        rows = list(self.rows)
        start = done = self.n_generations
        end = start + len(draws.games)
        most_actions = play.proba.shape[-1]
        is_best = np.empty((2, most_actions, most_actions), dtype=bool)
        while done < end:
            stop = min(window_end(done), end)
            is_open = done > 0 and window_end(done - 1) == window_end(done)  # its window has begun
            totals = rows.pop().copy() if is_open else np.zeros(self.row_size)
            _tally(*self._split(totals), draws, play, done - start, stop - start, is_best)
            rows.append(totals)
            done = stop
        return replace(self, n_generations=done, rows=tuple(rows))

    def to_frame(self) -> pd.DataFrame:
        """Return the means of each window. A class of games that did not occur is NaN."""
        by_class, by_dominant, by_pairing = self._split(np.array(self.rows))
        plays = by_class[:, :, _PLAYS]
        classes = range(self.most_equilibria + 1)
        agents = range(by_pairing.shape[1])
        ratios = {
            "payoff": (by_class[:, :, _PAYOFF].sum(axis=1), plays.sum(axis=1)),
            "nash": (by_class[:, 1:, _NASH].sum(axis=1), plays[:, 1:].sum(axis=1)),
        }
        for k in classes[1:]:
            ratios[f"nash_{k}_equilibria"] = by_class[:, k, _NASH], plays[:, k]
        for k in range(3):
            ratios[f"nash_{k}_dominant"] = by_dominant[:, k, _NASH], by_dominant[:, k, _PLAYS]
        for k in classes:
            ratios[f"payoff_{k}_equilibria"] = by_class[:, k, _PAYOFF], plays[:, k]
        for k in classes:
            bins = by_class[:, k, _FIRST_BIN:]
            for b in range(N_BINS):
                ratios[f"output_{k}_equilibria_bin_{b}"] = bins[:, b], bins.sum(axis=1)
        for i in agents:
            for j in agents:
                if i != j:
                    totals = by_pairing[:, i, j]
                    ratios[f"payoff_{i}_vs_{j}"] = totals[:, _EARNED], totals[:, _PLAYS]
        with np.errstate(invalid="ignore"):
            means = {name: total / count for name, (total, count) in ratios.items()}
        return pd.DataFrame({"generation": window_ends(self.n_generations), **means})

    def _widened(self, most_equilibria: int) -> Self:
        """Make room for the classes of larger games."""
        end = prod(self._shapes()[0])
        room = np.zeros((most_equilibria - self.most_equilibria) * (_FIRST_BIN + N_BINS))
        rows = tuple(np.insert(row, end, room) for row in self.rows)
        return replace(self, most_equilibria=most_equilibria, rows=rows)

    def _shapes(self) -> list[tuple[int, ...]]:
        paired = min(self.n_agents, MAX_PAIRED_AGENTS)
        return [(self.most_equilibria + 1, _FIRST_BIN + N_BINS), (3, 2), (paired, paired, 2)]

    def _split(self, rows: Array) -> list[Array]:
        shapes = self._shapes()
        ends = accumulate(map(prod, shapes))
        return [
            rows[..., end - prod(shape) : end].reshape(*rows.shape[:-1], *shape)
            for end, shape in zip(ends, shapes)
        ]


@kernel
def _tally(
    by_class: Array,
    by_dominant: Array,
    by_pairing: Array,
    draws: Draws,
    play: Play,
    start: int,
    stop: int,
    is_best: Array,
) -> None:
    """Add the generations from ``start`` to ``stop`` to a window's totals."""
    games, shapes, seating, _ = draws
    proba, actions = play
    _, n_rounds, n_seats = actions.shape
    for t in range(start, stop):
        n_dominant = 0
        for role in range(2):
            if _mark_best_replies(games, t, role, shapes, is_best) == 1:
                n_dominant += 1
        n_equilibria = _count_equilibria(is_best, shapes[t, 0], shapes[t, 1])
        n_plays = n_in_equilibrium = 0
        total = 0.0
        for turn in range(n_rounds):
            for seat in range(n_seats):
                agent, other = seating[t, seat], seating[t, opposite(seat)]
                if agent == NOBODY:
                    break
                role = seat % 2
                row, col = actions[t, turn, seat - role], actions[t, turn, seat - role + 1]
                earned = games[t, role, row, col]
                n_plays += 1
                total += earned
                if _is_nash(is_best, row, col):
                    n_in_equilibrium += 1
                if max(agent, other) < len(by_pairing):
                    by_pairing[agent, other, _PLAYS] += 1
                    by_pairing[agent, other, _EARNED] += earned
                for action in range(shapes[t, role]):
                    bin_index = min(int(proba[t, turn, seat, action] * N_BINS), N_BINS - 1)
                    by_class[n_equilibria, _FIRST_BIN + bin_index] += 1
        by_class[n_equilibria, _PLAYS] += n_plays
        by_class[n_equilibria, _NASH] += n_in_equilibrium
        by_class[n_equilibria, _PAYOFF] += total
        if n_equilibria > 0:
            by_dominant[n_dominant, _PLAYS] += n_plays
            by_dominant[n_dominant, _NASH] += n_in_equilibrium


@inline
def _mark_best_replies(games: Array, t: int, role: int, shapes: Array, is_best: Array) -> int:
    """Fill ``is_best[role, action, other_action]``, and count the actions that are ever best.

    The solvers give the same, but would take a twentieth of the training time.
    """
    n_actions, n_other_actions = shapes[t, role], shapes[t, 1 - role]
    for other_action in range(n_other_actions):
        best = -np.inf
        for action in range(n_actions):
            best = max(best, payoff(games, t, role, 0, action, other_action))
        for action in range(n_actions):
            earned = payoff(games, t, role, 0, action, other_action)
            is_best[role, action, other_action] = earned == best
    n_ever_best = 0
    for action in range(n_actions):
        is_ever_best = False
        for other_action in range(n_other_actions):
            is_ever_best |= is_best[role, action, other_action]
        if is_ever_best:
            n_ever_best += 1
    return n_ever_best


@inline
def _is_nash(is_best: Array, row: int, col: int) -> bool:
    return is_best[0, row, col] & is_best[1, col, row]


@inline
def _count_equilibria(is_best: Array, n_rows: int, n_cols: int) -> int:
    """Count the pure equilibria, up to the most that a game without ties can have."""
    count = 0
    for row in range(n_rows):
        for col in range(n_cols):
            if _is_nash(is_best, row, col):
                count += 1
    return min(count, n_rows, n_cols)
