"""A game as each population sees it, and the first period's probabilities."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.choice import ChoiceModel, HaruvyStahl
from gamelearn.games import swap_players

Initial: TypeAlias = str | ArrayLike | ChoiceModel
PayoffRange: TypeAlias = tuple[float, float] | None

INITIALS = "uniform", "level1", "hs99", "period0", "period0_sampled", "actual"
_LEVEL1_PRECISION = 0.0952  # Haruvy and Stahl (2007), Table 1
_NARROWEST_SPAN = 20
_SYMMETRY = 2e-6  # of half the payoff range; it allows for the rounding of float32


@dataclass(frozen=True, eq=False)
class Arena:
    """For each population, the game from its side, and its own payoffs on the scale 0-100."""

    views: tuple[Array, ...]
    payoffs: tuple[Array, ...]


def is_symmetric(game: Array) -> bool:
    """Say whether one population can play the game."""
    if game[0].shape != game[1].T.shape:
        return False
    return np.allclose(game[0], game[1].T, rtol=0, atol=_SYMMETRY * np.ptp(game / 2))


def make_arena(game: Array, n_populations: int, payoff_range: PayoffRange) -> Arena:
    """Seat one or two populations at a game."""
    if min(game.shape[1:]) < 2:
        raise ValueError(f"Each player needs at least 2 actions; got shape {game.shape}.")
    if n_populations == 1 and not is_symmetric(game):
        raise ValueError(
            "This game is asymmetric, so it needs two populations: pass n_players=(n_row, n_col) "
            "to simulate, and runs as a tuple (row_counts, col_counts)."
        )
    low, high = _checked_range(game, payoff_range)
    views = (game, swap_players(game))[:n_populations]
    return Arena(
        views, tuple(100 * ((view[0] / 2 - low / 2) / (high / 2 - low / 2)) for view in views)
    )


def first_proba(initial: Initial, arena: Arena) -> list[Array]:
    """Return each population's starting probabilities; uniform if a period 0 comes first."""
    if hasattr(initial, "predict_proba"):
        proba = [initial.predict_proba(view[None])[0] for view in arena.views]
    elif isinstance(initial, tuple | list) and len(initial) == 2 and np.ndim(initial[0]) == 1:
        proba = list(initial)
    elif not isinstance(initial, str):
        proba = [initial] * len(arena.views)
    elif initial == "hs99":
        return first_proba(HaruvyStahl(), arena)
    elif initial == "level1":
        proba = [softmax(_LEVEL1_PRECISION * own.mean(axis=1)) for own in arena.payoffs]
    elif initial in INITIALS:
        proba = [np.full(len(own), 1 / len(own)) for own in arena.payoffs]
    else:
        raise ValueError(
            f"initial must be one of {', '.join(map(repr, INITIALS))}, a vector or a choice "
            f"model; got {initial!r}."
        )
    vectors, sizes = [np.asarray(own, dtype=np.float64) for own in proba], map(len, arena.payoffs)
    if [own.shape for own in vectors] != [(size,) for size in sizes] or not all(
        (own >= 0).all() and abs(own.sum() - 1) < 5e-3 for own in vectors
    ):
        raise ValueError(
            "initial must give each population a probability for each action, summing to 1; "
            f"got {initial!r}."
        )
    return [own / own.sum() for own in vectors]


def _checked_range(game: Array, payoff_range: PayoffRange) -> tuple[float, float]:
    smallest, largest = game.min(), game.max()
    found = f"these run from {smallest:g} to {largest:g}"
    if payoff_range is None:
        if smallest < 0 or largest > 100 or largest < smallest + _NARROWEST_SPAN:
            raise ValueError(
                f"The dynamics' parameters assume payoffs of 0-100; {found}. Pass "
                "payoff_range=(low, high), the payoffs that stand for 0 and 100 in your units."
            )
        return 0.0, 100.0
    ends = np.asarray(payoff_range, dtype=np.float64)
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] >= ends[1]:
        raise ValueError(f"payoff_range must be (low, high) with low < high; got {payoff_range!r}.")
    if smallest < ends[0] or largest > ends[1]:
        raise ValueError(f"payoff_range={tuple(ends.tolist())} must hold all payoffs; {found}.")
    return ends[0], ends[1]
