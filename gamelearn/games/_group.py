"""A symmetric game of any number of players."""

import copy
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.games._statistics import Total, make_statistic, nearest_of, number_labels

if TYPE_CHECKING:
    import pandas as pd

#: A player's payoff, given their own action and the statistic.
Payoff: TypeAlias = Callable[[Any, Any], Any]

MAX_PLAYERS = 20_000
MAX_ACTIONS = 1001
MAX_CELLS = 50_000_000  # 400 MB; a contest of 4,900 players with 101 guesses
MAX_GENERAL_CELLS = 5_000_000  # a fit then takes about a minute

_CHANCES_AT_ONCE = 1_000_000
_N_SPOT_CHECKS = 50
_SAME_PAYOFF = 1e-13  # of the largest
_SUM_TOLERANCE = 1e-6


class GroupGame:
    """A symmetric game in which a payoff depends on one's own action and one statistic.

    See :ref:`groups`. The ``make_*`` functions build the usual ones. A group of two is taken
    wherever a :class:`Game` is.

    Parameters
    ----------
    payoff : function
        Takes a player's action and the statistic, and returns the payoff. It is called while the
        game is made, with arrays if it can take them.
    n_players : int
        The size of a group.
    actions : sequence of numbers
        They are sorted, and label themselves.
    statistic : str
        "others_sum", "others_mean", "others_min", "others_max" or "others_median". With "group"
        for "others", it counts the player's own action too.
    continuous : bool, default=False
        Whether people may choose any number in the actions' range. A reader then takes each choice
        for the nearest action.
    title : str, default=""

    Attributes
    ----------
    n_players, statistic, continuous, title
        As given.
    actions : ndarray of shape (n_actions,)
    row_labels, col_labels : tuple of str
        The names of the actions, and of the *outcomes*: the values of the others' statistic.
    payoffs : ndarray of shape (1, n_actions, n_outcomes)
        ``payoffs[0]`` is a player's table. In a group of two, ``payoffs[1]`` is the other's.

    Examples
    --------
    >>> def payoff(gift, total):          # a project that needs two gifts
    ...     return (10 if total >= 2 else 0) - 4 * gift
    >>> game = GroupGame(payoff, n_players=4, actions=[0, 1], statistic="group_sum")
    >>> game.to_frame()
    others_sum    0     1     2     3
    action
    0           0.0   0.0  10.0  10.0
    1          -4.0   6.0   6.0   6.0
    >>> game.values([0.5, 0.5])
    array([5.  , 4.75])
    """

    #: As in a :class:`Game`, for the code that takes either.
    players: tuple[str, ...] = ()
    description = ""

    def __init__(
        self,
        payoff: Payoff,
        *,
        n_players: int,
        actions: Iterable[float],
        statistic: str,
        continuous: bool = False,
        title: str = "",
    ) -> None:
        if not callable(payoff):
            raise TypeError(
                "payoff must be a function of a player's action and the statistic; got "
                f"{type(payoff).__name__}. For a table, use read_group_table."
            )
        self.n_players = check_integer(n_players, "n_players", 2, MAX_PLAYERS)
        self.actions = _checked_actions(actions)
        self.statistic = statistic
        self.continuous = bool(continuous)
        self.title = title
        self.row_labels = number_labels(self.actions)
        #: The outcomes, their chances, and who meets which.
        self.outcomes = make_statistic(statistic, self.actions, self.n_players)
        n_cells = len(self.actions) * len(self.outcomes.levels)
        if n_cells > MAX_CELLS:
            raise ValueError(
                f"The table of this game would have {n_cells:,} payoffs; the limit is "
                f"{MAX_CELLS:,}. Take fewer actions, or a smaller group."
            )
        table = _tabulate(payoff, self.actions[:, None], self.outcomes.seen())
        self.payoffs = self._by_role(table)
        self._parabolas = self._find_parabolas(table)
        if self._parabolas is None and n_cells > MAX_GENERAL_CELLS:
            raise ValueError(
                f"The table of this game has {n_cells:,} payoffs. The limit is "
                f"{MAX_GENERAL_CELLS:,}, unless they are at most quadratic in a sum or a mean."
            )

    @cached_property
    def col_labels(self) -> tuple[str, ...]:
        """The names of the outcomes."""
        return self.outcomes.labels()

    @property
    def has_linear_gains(self) -> bool:
        """Whether what one action pays more than another is linear in the others' sum."""
        if self._parabolas is None:
            return False
        curvatures = self._parabolas[2]
        return bool(np.ptp(curvatures) <= _SAME_PAYOFF * np.abs(self._parabolas).max())

    def values(self, others: ArrayLike) -> Array:
        """Return each action's expected payoff, if each of the others draws from a mix.

        Parameters
        ----------
        others : array-like of shape (n_actions,) or (..., n_actions)
            Probabilities.

        Returns
        -------
        values : ndarray of the same shape
        """
        mixes = np.asarray(others, dtype=np.float64)
        if mixes.shape[-1:] != self.actions.shape:
            raise ValueError(
                f"others must give a probability to each of the {len(self.actions)} actions; got "
                f"shape {mixes.shape}."
            )
        totals = mixes.sum(axis=-1, keepdims=True)
        if not (mixes.min() > -_SUM_TOLERANCE and np.abs(totals - 1).max() < _SUM_TOLERANCE):
            raise ValueError("others must hold probabilities: none negative, and summing to 1.")
        mixes = mixes / totals
        if self._parabolas is None:
            return self._over_outcomes(mixes)
        # Such payoffs depend only on the mean and the variance of the others' mean.
        places = self._on_unit_scale(self.actions)
        mean = mixes @ places
        variance = (mixes @ places**2 - mean**2) / (self.n_players - 1)
        return np.stack([np.ones_like(mean), mean, mean**2 + variance], axis=-1) @ self._parabolas

    def realized(self, members: ArrayLike) -> Array:
        """Return what each member of a group earns.

        Parameters
        ----------
        members : array-like of shape (n_players,) or (..., n_players)
            Their actions.

        Returns
        -------
        payoffs : ndarray of the same shape
        """
        chosen = np.asarray(members, dtype=np.float64)
        places = self.nearest(chosen)
        if chosen.shape[-1:] != (self.n_players,) or not np.allclose(self.actions[places], chosen):
            raise ValueError(
                f"members must hold an action of the game for each of {self.n_players} players."
            )
        return self.payoffs[0][places, self.outcomes.met_by(places)]

    def nearest(self, numbers: Array) -> Array:
        """Return the place of the action that is nearest to each number; of two, the higher."""
        return nearest_of(self.actions, numbers)

    def with_table(self, table: Array) -> Self:
        """Return the game with other payoffs, by action and outcome."""
        game = copy.copy(self)
        vars(game).update(payoffs=self._by_role(table), _parabolas=self._find_parabolas(table))
        return game

    def scaled(self, rate: float) -> Self:
        """Return the game with its payoffs multiplied by ``rate``, as in another unit."""
        return self.with_table(rate * self.payoffs[0])

    def to_frame(self) -> "pd.DataFrame":
        """Return the payoffs, by a player's action and by the others' statistic."""
        import pandas as pd

        rows = pd.Index(self.row_labels, name="action")
        cols = pd.Index(self.col_labels, name=f"others_{self.outcomes.measure}")
        return pd.DataFrame(self.payoffs[0], index=rows, columns=cols)

    def __eq__(self, other: object) -> bool:
        names = "n_players", "statistic", "continuous", "title", "actions", "payoffs"
        return isinstance(other, GroupGame) and all(
            np.array_equal(vars(self)[name], vars(other)[name]) for name in names
        )

    def __repr__(self) -> str:
        return (
            f"<GroupGame {self.title!r}, {self.n_players:,} players, {len(self.actions)} actions>"
        )

    def _by_role(self, table: Array) -> Array:
        payoffs = np.stack([table, table.T]) if self.n_players == 2 else table[None]
        payoffs.flags.writeable = False
        return payoffs

    def _over_outcomes(self, mixes: Array) -> Array:
        """Weigh the payoffs by the outcomes' chances, for some of the mixes at a time."""
        table = self.payoffs[0]
        rows = mixes.reshape(-1, len(table))
        size = max(1, _CHANCES_AT_ONCE // table.shape[1])
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        values = np.vstack([self.outcomes.chances(part) @ table.T for part in parts])
        return values.reshape(mixes.shape)

    def _find_parabolas(self, table: Array) -> Array | None:
        """Return each action's three coefficients, if its payoff is at most quadratic in a sum."""
        places = self._on_unit_scale(self.outcomes.levels)
        if not isinstance(self.outcomes, Total) or len(places) < 3:
            return None
        powers = np.vander(places, 3, increasing=True)
        nodes = [0, len(places) // 2, -1]
        coefficients = np.linalg.solve(powers[nodes], table[:, nodes].T)
        tolerance = _SAME_PAYOFF * np.abs(table[:, nodes]).max()
        misfits = (np.abs(powers @ curve - row).max() for curve, row in zip(coefficients.T, table))
        return coefficients if all(misfit <= tolerance for misfit in misfits) else None

    def _on_unit_scale(self, numbers: Array) -> Array:
        return (numbers - self.actions[0]) / (self.actions[-1] - self.actions[0])


def _checked_actions(actions: Iterable[float]) -> Array:
    if isinstance(actions, range) and len(actions) > MAX_ACTIONS:  # which may be vast
        raise ValueError(f"The limit is {MAX_ACTIONS:,} actions; got {len(actions):,}.")
    try:
        numbers = np.sort(np.array(list(actions), dtype=np.float64))
    except (TypeError, ValueError):
        raise ValueError(f"actions must be a sequence of numbers; got {actions!r}.") from None
    is_valid = numbers.ndim == 1 and 2 <= len(numbers) <= MAX_ACTIONS and np.isfinite(numbers).all()
    if not is_valid or len(set(number_labels(numbers))) < len(numbers):
        raise ValueError(
            f"actions must be 2 to {MAX_ACTIONS:,} different finite numbers; got "
            f"{np.array2string(numbers, threshold=12)}."
        )
    numbers = np.array(number_labels(numbers), dtype=np.float64)  # 0.1 * 3 becomes 0.3
    numbers.flags.writeable = False
    return numbers


def _tabulate(payoff: Payoff, actions: Array, statistics: Array) -> Array:
    """Call a user's function on whole arrays or, if it gets those wrong, cell by cell."""
    actions, statistics = np.broadcast_arrays(actions, statistics)
    cell_by_cell = np.vectorize(partial(_one_payoff, payoff), otypes=[np.float64])
    spots = np.linspace(0, actions.size - 1, _N_SPOT_CHECKS).astype(int)
    at_spots = cell_by_cell(actions.flat[spots], statistics.flat[spots])
    table = None
    with suppress(TypeError, ValueError, LookupError, AttributeError), np.errstate(all="ignore"):
        table = np.array(np.broadcast_to(payoff(actions, statistics), actions.shape), dtype=float)
    if table is None or not np.allclose(table.flat[spots], at_spots, atol=0):
        if actions.size > MAX_GENERAL_CELLS:
            raise ValueError(
                f"The payoff function would be called {actions.size:,} times; the limit is "
                f"{MAX_GENERAL_CELLS:,}. Write it for arrays, with np.where in place of if."
            )
        table = cell_by_cell(actions, statistics)
    if not np.isfinite(table).all():
        cell = tuple(np.argwhere(~np.isfinite(table))[0])
        raise ValueError(
            f"Payoffs must be finite; that of the action {actions[cell]:g}, at a statistic of "
            f"{statistics[cell]:g}, is {table[cell]}."
        )
    return table


def _one_payoff(payoff: Payoff, action: float, statistic: float) -> float:
    """Call a user's function on one cell. Whole numbers come as integers, which can index."""
    arguments = [int(x) if float(x).is_integer() else float(x) for x in (action, statistic)]
    try:
        return payoff(*arguments)
    except (ArithmeticError, LookupError) as error:
        raise ValueError(
            f"The payoff of the action {action:g}, at a statistic of {statistic:g}, could not be "
            f"computed: {error!r}."
        ) from error
