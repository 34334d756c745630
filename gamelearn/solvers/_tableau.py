"""Exact pivoting on Python integers."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from gamelearn._utils.typing import Array


@dataclass(frozen=True)
class Tableau:
    """A vertex of ``{x >= 0: A x <= b}``, in integers that share the denominator ``scale``.

    The entries of ``x`` are variables 0 to ``n - 1`` and the slacks follow. Row ``r`` of
    ``cells`` says ``scale * basic[r] + cells[r, :-1] @ free = cells[r, -1]``. Rows past the
    basic variables are carried as objectives.
    """

    cells: Array
    basic: tuple[int, ...]
    free: tuple[int, ...]
    scale: int = 1

    @classmethod
    def of_best_replies(cls, payoffs: Array) -> Self:
        """Start at the origin of the polytope of mixtures of the *columns* of ``payoffs``.

        A row's slack is zero where it is a best reply. Payoffs must be integers from 0 up.
        """
        n_rows, n_cols = payoffs.shape
        cells = np.column_stack([payoffs + 1, np.ones(n_rows, dtype=object)])
        return cls(cells, tuple(range(n_cols, n_cols + n_rows)), tuple(range(n_cols)))

    def leaving_row(self, column: int) -> int | None:
        """Return the row that first stops a free variable from growing, if any does.

        Ties are broken lexicographically, which rules out cycling.
        """
        rates = self.cells[: len(self.basic), column].tolist()
        rows = [row for row, rate in enumerate(rates) if rate > 0]
        if not rows:
            return None
        rows = _smallest_ratios(rows, self.cells[:, -1].tolist(), rates)
        slack = len(self.free)
        while len(rows) > 1:
            if slack in self.free:
                rows = _smallest_ratios(rows, self.cells[:, self.free.index(slack)].tolist(), rates)
            else:
                rows = [row for row in rows if self.basic[row] != slack]
            slack += 1
        return rows[0]

    def pivot(self, row: int, column: int) -> Self:
        """Swap a basic variable for a free one. The division is always exact."""
        old = self.cells
        pivot = old[row, column]
        cells = (old * pivot - np.outer(old[:, column], old[row])) // self.scale
        cells[row] = old[row]
        cells[:, column] = -old[:, column]
        cells[row, column] = self.scale
        basic, free = list(self.basic), list(self.free)
        basic[row], free[column] = free[column], basic[row]
        return type(self)(cells, tuple(basic), tuple(free), pivot)

    def weights(self) -> list[int]:
        """Return ``x``, times ``scale``."""
        values = dict(zip(self.basic, self.cells[:, -1]))
        return [values.get(variable, 0) for variable in range(len(self.free))]


def to_strategy(weights: list[int]) -> list[Fraction]:
    """Scale weights to probabilities."""
    total = sum(weights)
    return [Fraction(weight, total) for weight in weights]


def maximise(objective: Array, constraints: Array, limits: Array) -> Tableau | None:
    """Find the best ``x >= 0`` with ``constraints @ x <= limits``, or None if there is no end.

    No limit may be negative. The tableau's last row holds the free variables' prices.
    """
    n_rows, n_cols = constraints.shape
    cells = np.zeros((n_rows + 1, n_cols + 1), dtype=object)
    cells[:-1] = np.column_stack([constraints, limits])
    cells[-1, :-1] = -objective
    tableau = Tableau(cells, tuple(range(n_cols, n_cols + n_rows)), tuple(range(n_cols)))
    while True:
        column = int(np.argmin(tableau.cells[-1, :-1]))
        if tableau.cells[-1, column] >= 0:
            return tableau
        row = tableau.leaving_row(column)
        if row is None:
            return None
        tableau = tableau.pivot(row, column)


def is_improvable(objective: Array, constraints: Array) -> bool:
    """Say whether some ``x >= 0`` with ``constraints @ x <= 0`` has ``objective @ x > 0``."""
    return maximise(objective, constraints, np.zeros(len(constraints), dtype=object)) is None


def _smallest_ratios(rows: list[int], tops: list[int], bottoms: list[int]) -> list[int]:
    smallest = rows[:1]
    for row in rows[1:]:
        excess = tops[row] * bottoms[smallest[0]] - tops[smallest[0]] * bottoms[row]
        if excess < 0:
            smallest = [row]
        elif excess == 0:
            smallest.append(row)
    return smallest
