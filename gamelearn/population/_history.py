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
from gamelearn.population._society import NOBODY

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
        most_equilibria = int(np.minimum(*draws.shapes.T).max())
        if most_equilibria > self.most_equilibria:
            return self._widened(most_equilibria).extended(draws, play)
        rows = list(self.rows)
        start = done = self.n_generations
        end = start + len(draws.games)
        while done < end:
            stop = min(window_end(done), end)
            is_open = done > 0 and window_end(done - 1) > done
            rows.append(rows.pop().copy() if is_open else np.zeros(self.row_size))
            _tally(*self._split(rows[-1]), draws, play, done - start, stop - start)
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
                    ratios[f"payoff_{i}_vs_{j}"] = by_pairing[:, i, j, 1], by_pairing[:, i, j, 0]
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
) -> None:
    games, shapes, seating, _ = draws
    proba, actions = play
    _, n_rounds, n_seats, most_actions = proba.shape
    is_best = np.empty((2, most_actions, most_actions), dtype=np.bool_)
    for t in range(start, stop):
        k, n_dominant = _classify(games, t, shapes[t, 0], shapes[t, 1], is_best)
        n_plays, n_met, total = 0, 0, 0.0
        for turn in range(n_rounds):
            for seat in range(n_seats):
                agent, other = seating[t, seat], seating[t, seat ^ 1]
                if agent == NOBODY:
                    break
                role = seat & 1
                row, col = actions[t, turn, seat - role], actions[t, turn, seat - role + 1]
                payoff = games[t, role, row, col]
                n_plays += 1
                n_met += is_best[0, row, col] & is_best[1, col, row]
                total += payoff
                if max(agent, other) < len(by_pairing):
                    by_pairing[agent, other, 0] += 1
                    by_pairing[agent, other, 1] += payoff
                for action in range(shapes[t, role]):
                    bin_index = min(int(proba[t, turn, seat, action] * N_BINS), N_BINS - 1)
                    by_class[k, _FIRST_BIN + bin_index] += 1
        by_class[k, _PLAYS] += n_plays
        by_class[k, _NASH] += n_met
        by_class[k, _PAYOFF] += total
        if k > 0:
            by_dominant[n_dominant, _PLAYS] += n_plays
            by_dominant[n_dominant, _NASH] += n_met


@inline
def _classify(games: Array, t: int, n_rows: int, n_cols: int, is_best: Array) -> tuple[int, int]:
    """Count a game's pure equilibria, and its players with a dominant action.

    ``is_best[player, own, other]`` receives the best replies. The solvers give the same counts,
    but would take a twentieth of the training time.
    """
    for col in range(n_cols):
        top = games[t, 0, 0, col]
        for row in range(1, n_rows):
            top = max(top, games[t, 0, row, col])
        for row in range(n_rows):
            is_best[0, row, col] = games[t, 0, row, col] == top
    for row in range(n_rows):
        top = games[t, 1, row, 0]
        for col in range(1, n_cols):
            top = max(top, games[t, 1, row, col])
        for col in range(n_cols):
            is_best[1, col, row] = games[t, 1, row, col] == top
    n_nash = n_dominant = 0
    for player in range(2):
        n_own, n_other = (n_cols, n_rows) if player else (n_rows, n_cols)
        n_ever_best = 0  # an action is dominant if no other is ever a best reply
        for own in range(n_own):
            is_ever_best = False
            for other in range(n_other):
                is_ever_best |= is_best[player, own, other]
                n_nash += is_best[player, own, other] & is_best[1 - player, other, own]
            n_ever_best += is_ever_best
        n_dominant += n_ever_best == 1
    return min(n_nash // 2, n_rows, n_cols), n_dominant
