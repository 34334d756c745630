"""Whether paths of the replicator equation stay near a rest point. The manual lists the tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.typing import Array
from gamelearn.solvers._exact_algebra import lowest_sign

_ROUNDING = 1e-12  # of an eigenvalue, in a well-conditioned matrix whose largest entry is 1
_WORST_ROUNDING = 1e-3  # of one that is repeated


@dataclass(frozen=True)
class Side:
    """One population at a rest point.

    A *move* shifts a little weight from the first action that is played to another.

    Attributes
    ----------
    payoffs : ndarray of Python integers from 0 up, with a row for each of its actions
    payoff_range : float
        What the largest of those stands for.
    weights, opponents : ndarray of Python integers
        Its own shares and those that it plays against, each times some number.
    """

    payoffs: Array
    payoff_range: float
    weights: Array
    opponents: Array

    @cached_property
    def shares(self) -> Array:
        """The shares as floats."""
        return (self.weights / self.weights.sum()).astype(float)

    @cached_property
    def base(self) -> int:
        """The first action that is played."""
        return int(np.flatnonzero(self.weights)[0])

    @cached_property
    def free_moves(self) -> Array:
        """The other actions that are played. Such a move can go either way."""
        return np.flatnonzero(self.weights)[1:]

    @cached_property
    def gains(self) -> Array:
        """What each action earns above those that are played."""
        return (self.payoffs - self.payoffs[self.base]) @ self.opponents

    @cached_property
    def tied_moves(self) -> Array:
        """The actions that are not played, and would earn just as much."""
        return np.flatnonzero((self.gains == 0) & (self.weights == 0))

    @cached_property
    def moves(self) -> Array:
        """The free moves, and then the tied ones."""
        return np.concatenate([self.free_moves, self.tied_moves])

    @property
    def is_best_reply(self) -> bool:
        """Whether no action earns more."""
        return self.gains.max() == 0

    def interaction(self, opponent: "Side") -> Array:
        """Return how the gain from each move changes with each of the opponent's moves."""
        gains = self.payoffs[self.moves] - self.payoffs[self.base]
        return gains[:, opponent.moves] - gains[:, [opponent.base]]

    def in_units(self, integers: Array, denominator: int = 1) -> Array:
        """Turn differences of payoffs into floats in the game's own unit."""
        largest = max(self.payoffs.max(), 1)
        return (integers / (largest * denominator)).astype(float) * self.payoff_range


def defence(side: Side) -> int:
    """Return the sign of one population's lead over its strongest mutant, when both meet that.

    It is 1 for an evolutionarily stable strategy, and 0 for one that is only neutrally stable.
    """
    return lowest_sign(-side.interaction(side), n_free=len(side.free_moves))


def eigenvalues(sides: Sequence[Side]) -> Array:
    """Return the eigenvalues, from the largest real part down. An extinct action's is its gain."""
    among_played = np.linalg.eigvals(_joined(_jacobian_blocks(sides)))
    extinct = [side.in_units(side.gains[side.weights == 0], side.opponents.sum()) for side in sides]
    return np.sort_complex(np.concatenate([among_played, *extinct]))[::-1]


def stability(sides: Sequence[Side]) -> str:
    """Judge the rest point of one population or two."""
    if not all(side.is_best_reply for side in sides):
        return "unstable"
    if not any(side.moves.size for side in sides):  # a strict equilibrium
        return "stable"
    growth = _growth_among_played(sides)
    if growth > 0:
        return "unstable"
    if len(sides) == 1:
        return _of_one_population(sides[0], attracts_among_played=growth < 0)
    return _of_two_populations(*sides)


def _jacobian_blocks(sides: Sequence[Side]) -> list[Array]:
    """Return how each side's log-odds respond to its opponent's, among the actions played."""
    blocks = []
    for side, opponent in zip(sides, reversed(sides)):
        shares = opponent.shares[opponent.free_moves]
        interaction = side.interaction(opponent)[: len(side.free_moves), : len(shares)]
        blocks.append(side.in_units(interaction) @ (np.diag(shares) - np.outer(shares, shares)))
    return blocks


def _joined(blocks: list[Array]) -> Array:
    if len(blocks) == 1:
        return blocks[0]
    row, col = blocks
    n_rows, n_cols = row.shape
    return np.block([[np.zeros((n_rows, n_rows)), row], [col, np.zeros((n_cols, n_cols))]])


def _growth_among_played(sides: Sequence[Side]) -> int:
    """Return the sign of the largest real part of those eigenvalues.

    It is 0 if rounding hides it, and -1 at a pure point, which has none.
    """
    blocks = [over_largest(block) for block in _jacobian_blocks(sides)]
    jacobian = _joined(blocks)
    if not jacobian.size:
        return -1
    values, vectors = np.linalg.eig(jacobian)
    rounding = min(_ROUNDING * np.linalg.cond(vectors), _WORST_ROUNDING)
    largest = values.real.max()
    return int(np.sign(largest)) if abs(largest) > rounding else 0


def _of_one_population(side: Side, *, attracts_among_played: bool) -> str:
    if attracts_among_played:
        drifts = _drifts(side)
        if (drifts > 0).any():
            return "unstable"
        if len(drifts) <= 1 and (drifts < 0).all():
            return "stable"
    lead = defence(side)
    if lead > 0:
        return "stable"
    return "neutral" if lead == 0 or _is_centre(side) else "undecided"


def _drifts(side: Side) -> Array:
    """Return the sign of each tied action's gain when it is rare, once the others have adjusted."""
    n_free = len(side.free_moves)
    interaction = side.in_units(side.interaction(side))
    adjustments = np.linalg.solve(interaction[:n_free, :n_free], interaction[:n_free, n_free:])
    direct = interaction.diagonal()[n_free:]
    indirect = interaction[n_free:, :n_free].T * adjustments
    drifts = direct - indirect.sum(axis=0)
    scale = np.abs(direct) + np.abs(interaction).max(initial=0) * np.abs(adjustments).sum(axis=0)
    return np.where(np.abs(drifts) > np.sqrt(_ROUNDING) * scale, np.sign(drifts), 0)


def _is_centre(side: Side) -> bool:
    """Among three actions, a point with imaginary eigenvalues is ringed by closed orbits."""
    if len(side.free_moves) != 2 or side.tied_moves.size:
        return False
    interaction = side.interaction(side)
    weights = side.weights[side.free_moves]
    # The trace of the Jacobian in ``_jacobian_blocks``, times the square of the total weight.
    trace = interaction.diagonal() @ weights * side.weights.sum() - weights @ interaction @ weights
    (a, b), (c, d) = interaction
    return trace == 0 and a * d > b * c


def _of_two_populations(row: Side, col: Side) -> str:
    """Judge an equilibrium that is not strict, and so does not attract."""
    row_gains, col_gains = row.interaction(col), col.interaction(row).T
    is_free = np.zeros(row_gains.shape, dtype=bool)
    is_free[: len(row.free_moves)] = True
    is_free[:, : len(col.free_moves)] = True
    # What each side gains from each pair of moves, in each direction that they can take.
    forward = zip(row_gains.flat, col_gains.flat)
    backward = zip(-row_gains[is_free], -col_gains[is_free])
    if _are_opposed([*forward, *backward]):
        return "neutral"
    for i, j in product(_moves_along_an_edge(row), _moves_along_an_edge(col)):
        directions = (1, -1) if is_free[i, j] else (1,)
        for direction in directions:
            pair = direction * row_gains[i, j], direction * col_gains[i, j]
            if min(pair) >= 0 and max(pair) > 0:
                return "unstable"
    return "undecided"


def _are_opposed(gains: list[tuple[int, int]]) -> bool:
    """Say whether some positive rate of exchange makes ``row + rate * col`` never positive."""
    if any(row > 0 and col == 0 for row, col in gains):
        return False
    lowest_rate = max((Fraction(-row, col) for row, col in gains if col < 0), default=0)
    highest_rates = [Fraction(-row, col) for row, col in gains if col > 0]
    return all(rate > 0 and rate >= lowest_rate for rate in highest_rates)


def _moves_along_an_edge(side: Side) -> range:
    """Return the places of the moves that keep the population to two actions."""
    if len(side.free_moves) > 1:
        return range(0)
    if len(side.free_moves) == 1:
        return range(1)
    return range(len(side.tied_moves))
