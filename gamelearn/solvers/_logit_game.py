"""One game, made ready to trace: where its branches start, and how far they are followed."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.solvers._qre import CELLS_PER_BLOCK, uniform_point, unlabelled
from gamelearn.solvers._qre_limit import limit_of
from gamelearn.solvers._symmetry import joint_matrix
from gamelearn.solvers._tracing import Tracer, taken
from gamelearn.solvers._tracing_kernel import Places

_SMALLEST_USUAL_LOSS = 1e-9  # as a share of the largest
_FOLLOWED = 1e8  # the precision to which a branch is followed, per smallest difference in payoffs
_SHOWN = 1e4  # the precision to which a table shows it, per usual loss
_HIGHEST = 1e13  # per largest loss; floats resolve little more
_SEEDS = 1e3, 50.0  # precisions per usual loss, at which to search if no branch is found at once
_ROOM = 100  # a search starts this many times below the top, which leaves room to read the limit
_PAST_LAST_TURN = 10  # a table goes on to at least this many times the last turn's precision
_SEARCH = {"maxiter": 60}
_RARE = 1e-3  # where that search starts a tied action that the equilibrium does not play


class LogitGame:
    """Holds each action's loss against the best reply, with the largest as the ``unit``.

    Precisions in its places are per that unit.
    """

    def __init__(self, game: Array) -> None:
        row_losses = game[0].max(axis=0, keepdims=True) - game[0]
        col_losses = game[1].max(axis=1, keepdims=True) - game[1]
        losses = np.stack([row_losses, col_losses])
        self.unit = losses.max() or 1.0
        self.n_rows = game.shape[1]
        self.scaled = -losses / self.unit
        self._usual_loss = min(_usual_loss(-payoffs) for payoffs in self.scaled)
        if self._usual_loss < _SMALLEST_USUAL_LOSS:
            raise ValueError(
                f"A game's largest difference in payoffs is {1 / self._usual_loss:.3g} times a "
                f"player's usual one; the limit is {1 / _SMALLEST_USUAL_LOSS:.0e}. Use a smaller "
                "penalty, or one unit for both players."
            )
        smallest = min(_smallest_difference(self.scaled[0]), _smallest_difference(self.scaled[1].T))
        self._top = _FOLLOWED / max(smallest, _FOLLOWED / _HIGHEST)

    def follow(self, known: Places) -> Places:
        """Go on from the last of some places, to the end of their branch."""
        return self._tracer.follow(known, self._top)

    def follow_principal(self, payoffs: Array, order: Array) -> Places:
        """Follow the branch from uniform play, given what ``unlabelled`` makes of the game."""
        tracer = Tracer(payoffs, self.n_rows)
        start = tracer.settle(uniform_point(*self.scaled.shape[1:]))
        assert start is not None  # uniform play is the answer at precision 0
        places = tracer.follow(start, self._top)
        entries = np.append(order, -1)
        return places._replace(point=places.point[:, entries], heading=places.heading[:, entries])

    def limit(self, places: Places) -> tuple[Array, Array] | None:
        """Return the equilibrium to which the last places tend."""
        return limit_of(self.scaled, places)

    def places_near(self, row: Array, col: Array) -> Iterator[Places]:
        """Yield places on the branches that may tend to an equilibrium, the likeliest first."""
        from scipy.optimize import root

        high = self._top / _ROOM
        place = self._tracer.settle(np.r_[self._logs_near(row, col, high), high])
        if place is not None:
            yield place
        for precision in np.divide(_SEEDS, self._usual_loss):
            guess = self._logs_near(row, col, precision)
            logs = root(
                self._misses, guess, args=(precision,), method="lm", jac=True, options=_SEARCH
            ).x
            place = self._tracer.settle(np.r_[logs, precision])
            if place is not None:
                yield place

    def without_tails(self, places: Places) -> Places:
        """Drop the places at either end whose precision is so high that little changes."""
        precision = places.point[:, -1]
        last_event = precision[places.is_turn].max() if places.is_turn.any() else precision.min()
        highest = max(_SHOWN / self._usual_loss, _PAST_LAST_TURN * last_event)
        return taken(places, precision <= highest)

    @cached_property
    def _payoffs(self) -> Array:
        return joint_matrix(self.scaled[None])[0]

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._payoffs, self.n_rows)

    def _logs_near(self, row: Array, col: Array, precision: float) -> Array:
        row_values, col_values = self.scaled[0] @ col, row @ self.scaled[1]
        losses = np.r_[row_values.max() - row_values, col_values.max() - col_values]
        shares = np.r_[row, col]
        logs = np.log(np.where(shares > 0, shares, _RARE))
        return np.where(shares == 0, logs - precision * losses, logs)

    def _misses(self, logs: Array, precision: float) -> tuple[Array, Array]:
        """Return how far the logs are from those of the replies to them, and the Jacobian."""
        is_row = np.arange(len(logs)) < self.n_rows
        same_player = is_row[:, None] == is_row
        shares = np.exp(self._normalised(logs))
        replies = self._normalised(precision * self._payoffs @ shares)
        identity = np.eye(len(logs))
        shares_by_logs = shares[:, None] * (identity - same_player * shares)
        replies_by_shares = precision * (identity - same_player * np.exp(replies)) @ self._payoffs
        return logs - replies, identity - replies_by_shares @ shares_by_logs

    def _normalised(self, logs: Array) -> Array:
        row, col = logs[: self.n_rows], logs[self.n_rows :]
        return np.concatenate([row - np.logaddexp.reduce(row), col - np.logaddexp.reduce(col)])


def principal_places(games: Sequence[LogitGame]) -> Iterator[Places]:
    """Follow the branch that starts from uniform play, in each of some games of one shape."""
    n_actions = sum(games[0].scaled.shape[1:])
    games_per_block = max(1, CELLS_PER_BLOCK // n_actions**2)
    for start in range(0, len(games), games_per_block):
        block = games[start : start + games_per_block]
        matrices, orders = unlabelled(np.array([game.scaled for game in block]))
        for game, payoffs, order in zip(block, matrices, orders):
            yield game.follow_principal(payoffs, order)


def _usual_loss(losses: Array) -> float:
    """Return the lower median of the losses above 0, or 1 for a player who has none."""
    positive = np.sort(losses[losses > 0])
    return float(positive[(positive.size - 1) // 2]) if positive.size else 1.0


def _smallest_difference(payoffs: Array) -> float:
    """Return the least by which two rows differ in a column, if they do; at most 1."""
    differences = np.diff(np.sort(payoffs, axis=0), axis=0)
    return differences[differences > 0].min(initial=1.0)
