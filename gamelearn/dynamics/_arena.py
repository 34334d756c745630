"""A game as each population sees it, and the first period's probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.numbers import parse_labels
from gamelearn._utils.stats import share, softmax
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice import ChoiceModel, HaruvyStahl, PretrainedModel, degrees_of_roundness
from gamelearn.dynamics._first_period import FirstPeriod
from gamelearn.dynamics._setting import Setting
from gamelearn.dynamics._units import PayoffRange, in_points, looks_like_points
from gamelearn.games import AnyGame, GroupGame, as_game, is_symmetric, swap_players

Initial: TypeAlias = str | ArrayLike | ChoiceModel | FirstPeriod

#: The first periods of Haruvy and Stahl (2000).
INITIALS = "uniform", "level1", "hs99", "period0", "period0_sampled", "actual"
_LEVEL1_PRECISION = 0.0952  # per point; Haruvy and Stahl (2007), Table 1
_SUM_TOLERANCE = 5e-3  # so that probabilities may be given to three decimals


@dataclass(frozen=True, eq=False)
class Role:
    """A game from one player's side, who chooses its rows.

    Attributes
    ----------
    game : ndarray of shape (2, n_actions, n_other_actions)
        This player's payoffs and then the opponent's, as given. A larger group has only the first.
    payoffs : ndarray of shape (n_actions, n_other_actions)
        This player's payoffs, as in :class:`Feedback`.
    labels, other_labels : tuple of str
        The names of the two players' actions.
    group : GroupGame or None
        If there is one, its outcomes take the place of the opponent's actions.
    """

    game: Array
    payoffs: Array
    labels: tuple[str, ...]
    other_labels: tuple[str, ...]
    group: GroupGame | None = None
    _find_setting: Callable[[], Setting] | None = None

    @property
    def n_players(self) -> int:
        """The number of those who play one game together."""
        return 2 if self.group is None else self.group.n_players

    @cached_property
    def places(self) -> Array:
        """The actions' numbers on a scale from 0 to 1. If they have none, their order serves."""
        return _from_0_to_1(action_numbers(self.labels))

    @cached_property
    def other_places(self) -> Array:
        """Likewise, the opponent's actions, or the others' mean or other statistic."""
        numbers = self.group.outcomes.levels if self.group else action_numbers(self.other_labels)
        return _from_0_to_1(numbers)

    @cached_property
    def degrees_of_roundness(self) -> Array:
        """How round each action's number is, from 0 to 2."""
        return degrees_of_roundness(action_numbers(self.labels))

    @cached_property
    def at_random(self) -> Array:
        """The chance of meeting each action or outcome, if all others choose uniformly."""
        if self.group is None:
            return share(np.ones(len(self.other_labels)))
        return share(self.group.outcomes.chances(share(np.ones(len(self.labels)))))

    @cached_property
    def setting(self) -> Setting:
        """What each subject knows as a match begins, under random and fixed matching."""
        if self._find_setting is None:
            raise ValueError(
                "This rule is for single subjects, who each meet one opponent. It needs random or "
                "fixed matching, and not mean matching."
            )
        return self._find_setting()

    def within(self, find_setting: Callable[[], Setting]) -> Self:
        """Return the role of some subjects. Their setting is only found if a rule asks for it."""
        return replace(self, _find_setting=find_setting)


@dataclass(frozen=True, eq=False)
class Arena:
    """Each population's role, and its payoffs on the scale 0-100."""

    roles: tuple[Role, ...]
    points: tuple[Array, ...]

    @property
    def n_actions(self) -> list[int]:
        """The number of each population's actions."""
        return [len(role.labels) for role in self.roles]


def action_labels(game: GamesLike) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the rows and of the columns; numbers from 1 for an array."""
    if isinstance(game, AnyGame):
        return game.row_labels, game.col_labels
    n_rows, n_cols = as_game(game).shape[1:]
    return _numbers_from_1(n_rows), _numbers_from_1(n_cols)


@lru_cache(maxsize=64)
def action_numbers(labels: tuple[str, ...]) -> Array:
    """Return the numbers that label some actions; if they are none, or not distinct, 1, 2, 3 ..."""
    numbers = parse_labels(labels) or []
    are_distinct = len(set(numbers)) == len(labels)
    return np.array(numbers if are_distinct else range(1, len(labels) + 1), dtype=float)


def checked_payoffs(game: GamesLike) -> Array:
    """Return the payoffs of one game of either kind, by player."""
    return game.payoffs if isinstance(game, GroupGame) else as_game(game)


def _from_0_to_1(numbers: Array) -> Array:
    return (numbers - numbers.min()) / np.ptp(numbers)


def _numbers_from_1(n_actions: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, n_actions + 1))


def make_arena(game: GamesLike, n_populations: int, payoff_range: PayoffRange) -> Arena:
    """Seat one or two populations at a game."""
    payoffs = checked_payoffs(game)
    group = game if isinstance(game, GroupGame) else None
    if min(payoffs.shape[1:]) < 2:
        raise ValueError(f"Each player needs at least 2 actions; got shape {payoffs.shape}.")
    if n_populations == 1 and group is None and not is_symmetric(payoffs):
        raise ValueError(
            "This game is asymmetric, so it needs two populations: pass n_players=(n_row, n_col) "
            "to simulate, and runs as a tuple (row_counts, col_counts)."
        )
    rows, cols = action_labels(game)
    if n_populations == 1:
        met = cols if group else rows
        roles = [Role(payoffs, in_points(payoffs, payoff_range), rows, met, group)]
    else:
        swapped = swap_players(game if group else payoffs)
        roles = [
            Role(payoffs, in_points(payoffs, payoff_range), rows, cols, group),
            Role(swapped, in_points(swapped, payoff_range), cols, rows, group),
        ]
    if payoff_range is None and not looks_like_points(payoffs):
        payoff_range = "own"  # a level-1 start needs points, though the rule does without
    return Arena(tuple(roles), tuple(in_points(role.game, payoff_range) for role in roles))


def initial_name(initial: Initial) -> str | None:
    """Return the name of an initial condition, if it has one."""
    return initial if isinstance(initial, str) else None


def first_proba(initial: Initial, arena: Arena) -> list[Array]:
    """Return each population's starting probabilities; uniform if a period 0 comes first."""
    vectors = [np.asarray(side, dtype=np.float64) for side in _unchecked_proba(initial, arena)]
    is_valid = len(vectors) == len(arena.roles) and all(
        _is_distribution(vector, n_actions) for vector, n_actions in zip(vectors, arena.n_actions)
    )
    if not is_valid:
        raise ValueError(
            "initial must give each population a probability for each action, summing to 1; "
            f"got {initial!r}."
        )
    return [vector / vector.sum() for vector in vectors]


def _unchecked_proba(initial: Initial, arena: Arena) -> list[Any]:
    if isinstance(initial, str):
        return _named_proba(initial, arena)
    if hasattr(initial, "predict_proba"):
        return [np.ravel(initial.predict_proba(r.group or r.game[None])) for r in arena.roles]
    if isinstance(initial, tuple | list) and len(initial) == 2 and np.ndim(initial[0]) == 1:
        return list(initial)  # a vector for each population
    return [initial] * len(arena.roles)


def _named_proba(name: str, arena: Arena) -> list[Array]:
    if name == "hs99":
        return _unchecked_proba(HaruvyStahl(), arena)
    if name == "pretrained":
        return _unchecked_proba(PretrainedModel(), arena)
    if name == "level1":
        values = (points @ role.at_random for points, role in zip(arena.points, arena.roles))
        return [softmax(_LEVEL1_PRECISION * of_role) for of_role in values]
    if name in INITIALS:
        return [np.full(n_actions, 1 / n_actions) for n_actions in arena.n_actions]
    raise ValueError(
        f"initial must be one of {', '.join(map(repr, INITIALS))}, 'pretrained', 'auto', a "
        f"vector or a choice model; got {name!r}."
    )


def _is_distribution(vector: Array, n_actions: int) -> bool:
    if vector.shape != (n_actions,):
        return False
    return bool((vector >= 0).all() and abs(vector.sum() - 1) < _SUM_TOLERANCE)
