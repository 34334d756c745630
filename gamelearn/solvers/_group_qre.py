"""The symmetric logit equilibria of a group game, along the principal branch.

All players share one mix, so there is an equation for each action, however large the group:
``logits = precision * gains(softmax(logits))``. Actions that pay alike, such as mirror images,
share one logit too. That leaves the principal branch as it is, and removes those that break the
symmetry. A *point* holds these logits, and then the precision per payoff range.
"""

import numpy as np

from gamelearn._utils.stats import share, softmax
from gamelearn._utils.typing import Array
from gamelearn.games import GroupGame
from gamelearn.solvers._checks import check_reach
from gamelearn.solvers._group_values import Gains

_FIRST_STEP = 0.5
_USUAL_MISS = 0.02  # of a predicted point, in logits; the steps adapt to keep it
_LARGEST_MISS = 0.1
_MOST_GROWTH = 3.0
_SHORT_STEP = 1e-4  # times 1 + the precision; so near is a turn or a bifurcation approached
_TINY_STEP = 1e-10
_CONVERGED = 1e-7  # the last correction, whose own error is far smaller
_SINGULAR = 1e-8  # of the largest slope
_LARGEST_RESIDUAL = 1e-4  # in logits
_MOST_CORRECTIONS = 8
_MOST_AT_A_TURN = 60  # corrections, since there Newton's method only halves the error
_MOST_STEPS = 10_000
_SLOPES_AT_ONCE = 1_000_000


class SymmetricBranch:
    """The principal branch of a group game. It is traced as far as it is asked for, once."""

    def __init__(self, game: GroupGame) -> None:
        self._gains = Gains(game)
        classes = self._gains.alike_actions()
        self._members = np.eye(classes.max() + 1)[:, classes]  # by class and action
        self._means = share(self._members)
        start = np.zeros(len(self._members) + 1)
        self._points = [start]
        self._step = _FIRST_STEP
        upward = np.eye(len(start))[-1]
        self._tangent, self._orientation = self._direction(self._equations(start)[1], upward)
        self._reach = [0.0]  # the highest precision up to each point

    @property
    def span(self) -> float:
        """The range of the game's payoffs."""
        return self._gains.span

    def at(self, precisions: Array) -> Array:
        """Return the mix at the first passage of each precision, which is per unit of payoff."""
        wanted = self.span * precisions.ravel()
        check_reach(wanted.max())
        while self._reach[-1] <= wanted.max():
            self._advance()
        points = np.array(self._points)
        after = np.searchsorted(self._reach, wanted, side="right")
        low, high = points[after - 1], points[after]
        progress = (wanted - low[:, -1]) / (high[:, -1] - low[:, -1])
        guesses = low + progress[:, None] * (high - low)
        n_parts = 1 + guesses.size * guesses.shape[1] // _SLOPES_AT_ONCE
        parts = np.array_split(guesses, min(n_parts, len(guesses)))
        logits = np.vstack([self._at_own_precision(part) for part in parts])
        return softmax(logits @ self._members).reshape(*precisions.shape, -1)

    def _equations(self, points: Array) -> tuple[Array, Array]:
        """Return how far some points miss the equations, and the slopes of that."""
        logits, precisions = points[..., :-1], points[..., -1:]
        gains, slopes = self._gains.with_slopes(logits @ self._members, self._members)
        gains, slopes = gains @ self._means.T, self._means @ slopes
        by_logit = np.eye(logits.shape[-1]) - precisions[..., None] * slopes
        return logits - precisions * gains, np.concatenate([by_logit, -gains[..., None]], axis=-1)

    def _at_own_precision(self, points: Array) -> Array:
        """Correct the logits of some points, whose precisions stay."""
        live = np.arange(len(points))
        for _ in range(_MOST_AT_A_TURN):
            misses, slopes = self._equations(points[live])
            corrections = np.array([_solve(*system)[0] for system in zip(slopes[..., :-1], misses)])
            points[live, :-1] -= corrections
            is_moving = np.abs(corrections).max(axis=1) > _CONVERGED
            live = live[is_moving | (np.abs(misses).max(axis=1) > _LARGEST_RESIDUAL)]
            if not live.size:
                return points[:, :-1]
        raise _stuck()

    def _advance(self) -> None:
        """Add a point, after halving the step until it surely stays on the branch."""
        here = self._points[-1]
        while self._step > _TINY_STEP and len(self._points) < _MOST_STEPS:
            predicted = here + self._step * self._tangent
            if found := self._corrected(predicted):
                point, slopes = found
                tangent, orientation = self._direction(slopes, self._tangent)
                # A change of orientation is a bifurcation, or else a leap to another branch.
                keeps_orientation = orientation * self._orientation >= 0
                keeps_direction = tangent[-1] * self._tangent[-1] > 0  # of the precision
                is_short = self._step < _SHORT_STEP * (1 + here[-1])
                if (keeps_orientation and keeps_direction) or is_short:
                    miss = np.abs(point - predicted).max() + _CONVERGED
                    self._step *= min(np.sqrt(_USUAL_MISS / miss), _MOST_GROWTH)
                    self._tangent, self._orientation = tangent, orientation
                    self._points.append(point)
                    self._reach.append(max(self._reach[-1], point[-1]))
                    return
            self._step /= 2
        raise _stuck()

    def _corrected(self, predicted: Array) -> tuple[Array, Array] | None:
        """Return the point of the branch that is level with a predicted one, and its slopes."""
        point = predicted.copy()
        for _ in range(_MOST_CORRECTIONS):
            misses, slopes = self._equations(point)
            correction, _ = _solve(np.vstack([slopes, self._tangent]), np.append(misses, 0))
            point -= correction
            if np.abs(point - predicted).max() > _LARGEST_MISS:
                break
            if np.abs(correction).max() < _CONVERGED * (1 + point[-1]):
                return point, slopes
        return None

    @staticmethod
    def _direction(slopes: Array, before: Array) -> tuple[Array, float]:
        """Return the unit tangent that goes on from an earlier one, and any clear orientation."""
        system = np.vstack([slopes, before])
        turn, is_regular = _solve(system, np.append(slopes @ before, 0))
        tangent = before - turn
        orientation = np.linalg.slogdet(system).sign if is_regular else 0
        return tangent / np.linalg.norm(tangent), orientation


def _solve(matrix: Array, right_side: Array) -> tuple[Array, bool]:
    """Solve a system, and say if it is regular. What floats cannot determine is left as it is.

    With many efforts and a cost of 1/n, shifting everyone's effort hardly changes any gain.
    """
    if np.linalg.cond(matrix, p=1) < 1 / _SINGULAR:
        return np.linalg.solve(matrix, right_side), True
    solution, _, rank, _ = np.linalg.lstsq(matrix, right_side, rcond=_SINGULAR)
    return solution, bool(rank == len(matrix))


def _stuck() -> ArithmeticError:
    return ArithmeticError(
        "The branch of this group game could not be followed to this precision. Ask for a lower "
        "one, or use symmetric_equilibria."
    )
