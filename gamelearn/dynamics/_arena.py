"""A game as each population sees it, and the first period's probabilities."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice import ChoiceModel, HaruvyStahl, PretrainedModel
from gamelearn.dynamics._units import PayoffRange, in_points, looks_like_points
from gamelearn.games import Game, as_game, swap_players

Initial: TypeAlias = str | ArrayLike | ChoiceModel

#: The first periods of Haruvy and Stahl (2000).
INITIALS = "uniform", "level1", "hs99", "period0", "period0_sampled", "actual"
_LEVEL1_PRECISION = 0.0952  # per point; Haruvy and Stahl (2007), Table 1
_SYMMETRY = 2e-6  # of half the payoff range; it allows for the rounding of float32


@dataclass(frozen=True, eq=False)
class Role:
    """A game from one player's side, who chooses its rows.

    Attributes
    ----------
    game : ndarray of shape (2, n_actions, n_other_actions)
        This player's payoffs and then the opponent's, as given.
    payoffs : ndarray of shape (n_actions, n_other_actions)
        This player's payoffs, as in :class:`Feedback`.
    labels, other_labels : tuple of str
        The names of the two players' actions.
    """

    game: Array
    payoffs: Array
    labels: tuple[str, ...]
    other_labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Arena:
    """Each population's role, and its payoffs on the scale 0-100."""

    roles: tuple[Role, ...]
    points: tuple[Array, ...]

    @property
    def n_actions(self) -> list[int]:
        """The number of each population's actions."""
        return [len(role.labels) for role in self.roles]


def is_symmetric(game: Array) -> bool:
    """Say whether one population can play the game."""
    if game[0].shape != game[1].T.shape:
        return False
    return np.allclose(game[0], game[1].T, rtol=0, atol=_SYMMETRY * np.ptp(game / 2))


def action_labels(game: GamesLike) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the rows and of the columns; numbers from 1 for an array."""
    if isinstance(game, Game):
        return game.row_labels, game.col_labels
    rows, cols = (tuple(str(n + 1) for n in range(size)) for size in as_game(game).shape[1:])
    return rows, cols


def make_arena(game: GamesLike, n_populations: int, payoff_range: PayoffRange) -> Arena:
    """Seat one or two populations at a game."""
    payoffs = as_game(game)
    if min(payoffs.shape[1:]) < 2:
        raise ValueError(f"Each player needs at least 2 actions; got shape {payoffs.shape}.")
    if n_populations == 1 and not is_symmetric(payoffs):
        raise ValueError(
            "This game is asymmetric, so it needs two populations: pass n_players=(n_row, n_col) "
            "to simulate, and runs as a tuple (row_counts, col_counts)."
        )
    rows, cols = action_labels(game)
    views = (payoffs, swap_players(payoffs))[:n_populations]
    labels = [(rows, rows)] if n_populations == 1 else [(rows, cols), (cols, rows)]
    roles = [Role(v, in_points(v, payoff_range), *names) for v, names in zip(views, labels)]
    if payoff_range is None and not looks_like_points(payoffs):
        payoff_range = "own"
    return Arena(tuple(roles), tuple(in_points(view, payoff_range) for view in views))


def initial_name(initial: Initial) -> str | None:
    """Return the name of an initial condition, if it has one."""
    return initial if isinstance(initial, str) else None


def first_proba(initial: Initial, arena: Arena) -> list[Array]:
    """Return each population's starting probabilities; uniform if a period 0 comes first."""
    if hasattr(initial, "predict_proba"):
        proba = [initial.predict_proba(role.game[None])[0] for role in arena.roles]
    elif isinstance(initial, tuple | list) and len(initial) == 2 and np.ndim(initial[0]) == 1:
        proba = list(initial)
    elif not isinstance(initial, str):
        proba = [initial] * len(arena.roles)
    elif initial == "hs99":
        return first_proba(HaruvyStahl(), arena)
    elif initial == "pretrained":
        return first_proba(PretrainedModel(), arena)
    elif initial == "level1":
        proba = [softmax(_LEVEL1_PRECISION * points.mean(axis=1)) for points in arena.points]
    elif initial in INITIALS:
        proba = [np.full(size, 1 / size) for size in arena.n_actions]
    else:
        raise ValueError(
            f"initial must be one of {', '.join(map(repr, INITIALS))}, 'pretrained', a vector or "
            f"a choice model; got {initial!r}."
        )
    vectors = [np.asarray(side, dtype=np.float64) for side in proba]
    if [vector.shape for vector in vectors] != [(size,) for size in arena.n_actions] or not all(
        (vector >= 0).all() and abs(vector.sum() - 1) < 5e-3 for vector in vectors
    ):
        raise ValueError(
            "initial must give each population a probability for each action, summing to 1; "
            f"got {initial!r}."
        )
    return [vector / vector.sum() for vector in vectors]
