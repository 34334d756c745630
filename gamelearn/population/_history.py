"""The record of play during training, in windows that widen as the generations grow."""

from dataclasses import dataclass, replace
from itertools import accumulate
from math import prod
from typing import Self

import numpy as np
import pandas as pd

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._numpy_engine import Draws, Play

N_BINS = 10
MAX_PAIRED_AGENTS = 100  # pairings grow with the square of the agents
_PLAYS, _NASH, _PAYOFF, _FIRST_BIN = 0, 1, 2, 3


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

    n_actions: int
    n_agents: int
    n_generations: int = 0
    rows: tuple[Array, ...] = ()

    @property
    def row_size(self) -> int:
        """The number of totals in a window."""
        return sum(map(prod, self._shapes()))

    def extended(self, draws: Draws, play: Play) -> Self:
        """Return the history with more generations. Totals do not depend on how they are cut."""
        games = draws.games
        rows, start, done = list(self.rows), self.n_generations, self.n_generations
        while done < start + len(games):
            stop = min(window_end(done), start + len(games))
            is_open = done > 0 and window_end(done - 1) > done
            rows.append(rows.pop().copy() if is_open else np.zeros(self.row_size))
            _tally(*self._split(rows[-1]), games, draws.seating, *play, done - start, stop - start)
            done = stop
        return replace(self, n_generations=done, rows=tuple(rows))

    def to_frame(self) -> pd.DataFrame:
        """Return the means of each window. A class of games that did not occur is NaN."""
        by_class, by_dominant, by_pairing = self._split(np.array(self.rows))
        plays = by_class[:, :, _PLAYS]
        classes = range(self.n_actions + 1)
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
                    ratios[f"payoff_{i}_vs_{j}"] = by_pairing[:, i, j, 1], by_pairing[:, i, j, 0]
        with np.errstate(invalid="ignore"):
            means = {name: total / count for name, (total, count) in ratios.items()}
        return pd.DataFrame({"generation": window_ends(self.n_generations), **means})

    def _shapes(self) -> list[tuple[int, ...]]:
        paired = min(self.n_agents, MAX_PAIRED_AGENTS)
        return [(self.n_actions + 1, _FIRST_BIN + N_BINS), (3, 2), (paired, paired, 2)]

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
    games: Array,
    seating: Array,
    proba: Array,
    actions: Array,
    start: int,
    stop: int,
) -> None:
    n_playing, n_actions = proba.shape[1:]
    is_best = np.empty((2, n_actions, n_actions), dtype=np.bool_)
    for t in range(start, stop):
        k, n_dominant = _classify(games, t, is_best)
        n_met, total = 0, 0.0
        for seat in range(n_playing):
            role = seat & 1
            row, col = actions[t, seat - role], actions[t, seat - role + 1]
            payoff = games[t, role, row, col]
            n_met += is_best[0, row, col] & is_best[1, col, row]
            total += payoff
            agent, other = seating[t, seat], seating[t, seat ^ 1]
            if max(agent, other) < len(by_pairing):
                by_pairing[agent, other, 0] += 1
                by_pairing[agent, other, 1] += payoff
            for action in range(n_actions):
                by_class[k, _FIRST_BIN + min(int(proba[t, seat, action] * N_BINS), N_BINS - 1)] += 1
        by_class[k, _PLAYS] += n_playing
        by_class[k, _NASH] += n_met
        by_class[k, _PAYOFF] += total
        if k > 0:
            by_dominant[n_dominant, _PLAYS] += n_playing
            by_dominant[n_dominant, _NASH] += n_met


@inline
def _classify(games: Array, t: int, is_best: Array) -> tuple[int, int]:
    """Count a game's pure equilibria, and its players with a dominant action.

    ``is_best[player, own, other]`` receives the best replies. The solvers give the same counts,
    but would take a twentieth of the training time.
    """
    n = games.shape[2]
    for other in range(n):
        row_top, col_top = games[t, 0, 0, other], games[t, 1, other, 0]
        for own in range(1, n):
            row_top = max(row_top, games[t, 0, own, other])
            col_top = max(col_top, games[t, 1, other, own])
        for own in range(n):
            is_best[0, own, other] = games[t, 0, own, other] == row_top
            is_best[1, own, other] = games[t, 1, other, own] == col_top
    n_nash = n_dominant = 0
    for player in range(2):
        n_ever_best = 0  # an action is dominant if no other is ever a best reply
        for own in range(n):
            is_ever_best = False
            for other in range(n):
                is_ever_best |= is_best[player, own, other]
                n_nash += is_best[player, own, other] & is_best[1 - player, other, own]
            n_ever_best += is_ever_best
        n_dominant += n_ever_best == 1
    return min(n_nash // 2, n), n_dominant
