"""The unit in which a dynamic counts payoffs.

Default parameters are for payoffs of 0-100, which we call points. ``payoff_range`` turns payoffs
into points. Without it they stay as given, and a precision is per unit of payoff.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.estimation import Parameter, in_unit

PayoffRange: TypeAlias = tuple[float, float] | Literal["own"] | None

_NARROWEST_SPAN = 20
_SUBJECTS_PRECISION = 0.02  # per point; in real studies it lies between 0.001 and 0.1


def looks_like_points(game: Array) -> bool:
    """Say whether the default parameters can be used on payoffs as they are."""
    lowest, highest = game.min(), game.max()
    return bool(lowest >= 0 and highest <= 100 and highest >= lowest + _NARROWEST_SPAN)


def check_points(games: Sequence[Array], reason: str) -> None:
    """Refuse payoffs that are not on the scale 0-100, and say why they must be."""
    for game in games:
        if not looks_like_points(game):
            raise ValueError(
                f"{reason}; {_extent(game)}. Pass "
                "payoff_range=(low, high), the payoffs that stand for 0 and 100 in your units: as "
                "a rule, the worst and the best that a subject could earn in a period."
            )


def in_points(game: Array, payoff_range: PayoffRange) -> Array:
    """Return the row player's payoffs, with the ends of any ``payoff_range`` at 0 and 100."""
    payoffs = game[0]
    if payoff_range is None:
        return payoffs
    low, high = _checked_range(game, payoff_range)
    if low == high:
        return np.zeros_like(payoffs)
    return 100 * ((payoffs / 2 - low / 2) / (high / 2 - low / 2))  # halves cannot overflow


def for_single_subjects(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """Centre the search on a lower precision, since one opponent's choice is noisy evidence."""
    lowered = dict(parameters)
    for name, p in parameters.items():
        if p.payoff_power == -1:
            lowered[name] = p._replace(start=max(min(p.start, _SUBJECTS_PRECISION), p.low))
    return lowered


def per_unit(parameters: Mapping[str, Parameter], games: Sequence[Array]) -> dict[str, Parameter]:
    """Convert parameters from points to the unit of some games.

    A rule may respond to the payoffs' size or only to their differences, so a range allows for
    both.
    """
    spans = [float(np.ptp(game)) for game in games if np.ptp(game) > 0]
    if not spans or all(map(looks_like_points, games)):
        return dict(parameters)
    # The widest range of a game's payoffs and 0 stands for their size.
    size = max(float(np.ptp([0, game.min(), game.max()])) for game in games)
    return in_unit(parameters, size / 100, [min(spans) / 100])


def _checked_range(game: Array, payoff_range: PayoffRange) -> tuple[float, float]:
    if isinstance(payoff_range, str) and payoff_range == "own":
        return game[0].min(), game[0].max()
    ends = np.asarray([] if isinstance(payoff_range, str) else payoff_range, dtype=np.float64)
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] >= ends[1]:
        raise ValueError(
            f"payoff_range must be (low, high) with low < high, or 'own'; got {payoff_range!r}."
        )
    if game.min() < ends[0] or game.max() > ends[1]:
        raise ValueError(
            f"payoff_range={tuple(ends.tolist())} must hold all payoffs; {_extent(game)}."
        )
    return ends[0], ends[1]


def _extent(game: Array) -> str:
    return f"these run from {game.min():g} to {game.max():g}"
