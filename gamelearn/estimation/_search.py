"""The search for the global maximum of a likelihood."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._local_search import Point, Surface

_SAME_MAXIMUM = 0.5  # an estimate this far below the maximum is one standard error from it
_UNSEEN = 0.02  # the share of starts that may be expected to lead to maxima not yet found
_MOST_SEARCHES = 32
_MOST_SEARCHES_ON_A_LINE = 8
_HOP = 0.2  # in coordinates
_MOST_HOPS = 6
_MOST_POLISHED = 3
_SECANTS = 3
_MOST_LOWER = 2
_MOST_REFOCUSINGS = 6
_ABOUT_AS_HIGH = 1.92  # the fall in log-likelihood at the end of a 95% interval
_APART = 0.3  # in coordinates
_ROUNDING = 1e-12  # coordinates, or their spread, below this are 0


class Maximum(NamedTuple):
    """The best values found, their log-likelihood, and what casts doubt on them, if anything."""

    values: dict[str, float]
    height: float
    doubt: str = ""
    rivals: Sequence[Values] = ()  # the ends of other local searches, which fit about as well
    others: Sequence[Values] = ()  # the next few local maxima, however far below


End = TypeVar("End", Point, Maximum)  # of a local search, before or after its polish


def maximize(likelihood: Likelihood) -> Maximum:
    """Search locally from many starts, until it is unlikely that a maximum has been missed.

    The starting values come first, and then the most promising of many candidate points. Each new
    local maximum asks for more searches (Boender and Rinnooy Kan 1987).
    """
    if not likelihood.parameters:
        return Maximum({}, likelihood.total({}))
    if likelihood.focus is not None:  # far from its focus, it cannot tell good values from bad
        likelihood, end = search_locally(likelihood, likelihood.starts[0])
        return maximize_near(likelihood, end.values)
    surface = Surface(likelihood)
    ends = _search_from_starts(surface)
    is_rough = len(ends) == _MOST_SEARCHES
    if is_rough:
        ends = _with_hops(surface, ends)

    contenders = _contenders(ends)
    maxima = [_finish(surface, point) for point in contenders]
    if is_rough and _highest(maxima).height > _highest(ends).height + _SAME_MAXIMUM:
        # The searches all stalled below this maximum, so only other polished ones can confirm it.
        for point in _runners_up(ends, contenders):
            if not _is_lone(maxima):
                break
            maxima.append(_finish(surface, point))
        is_unconfirmed = _is_lone(maxima)
    else:
        is_unconfirmed = is_rough and _is_lone(_distinct(ends))
    found = _highest(maxima)
    doubt = found.doubt
    if is_unconfirmed and not doubt:
        doubt = f"only one of {len(ends)} local searches reached it, so there may be a higher one"
    near = [point.coordinates for point in ends if point.height > found.height - _ABOUT_AS_HIGH]
    rivals = [surface.space.values_at(coordinates) for coordinates in near]
    others = [surface.space.values_at(point.coordinates) for point in _lower_maxima(ends)]
    return found._replace(doubt=doubt, rivals=rivals, others=others)


def search_locally(
    likelihood: Likelihood, values: Values, held: Values | None = None, damping: float | None = None
) -> tuple[Likelihood, Maximum]:
    """Get near the local maximum that some values lead to, with the likelihood kept in focus."""
    held = held or {}
    values = {**values, **held}
    likelihood = likelihood.near(values)
    for _ in range(_MOST_REFOCUSINGS):
        surface = Surface(likelihood.holding(held), damping, _SECANTS)
        start = surface.space.coordinates(surface.space.point_of(values))
        (end,) = surface.search_from([start]) if start.size else surface.visit([start])
        values |= surface.space.values_at(end.coordinates)
        before, likelihood = likelihood, likelihood.near(values)
        if likelihood is before:
            return likelihood, Maximum(values, end.height)
    return likelihood, Maximum(values, likelihood.total(values))


def maximize_near(likelihood: Likelihood, values: Values) -> Maximum:
    """Find the local maximum that some values lead to."""
    surface = Surface(likelihood)
    start = surface.space.coordinates(surface.space.point_of(values))
    return _finish(surface, surface.search_from([start])[0])


def _search_from_starts(surface: Surface) -> list[Point]:
    """Return the end of each search. One that headed for a known end returns that very object."""
    ends: list[Point] = []
    starts = _starts(surface)
    while True:
        wave = list(islice(starts, min(_n_searches_wanted(ends), surface.n_abreast)))
        if not wave:
            return ends
        ends += surface.search_from(wave, ends)


def _with_hops(surface: Surface, ends: list[Point]) -> list[Point]:
    """Add searches from around a lone maximum, since it may have a higher neighbour."""
    rng = np.random.default_rng(0)
    for _ in range(_MOST_HOPS):
        if not _is_lone(_distinct(ends)):
            break
        best = _highest(ends).coordinates
        ends = ends + surface.search_from([best + rng.normal(0, _HOP, len(best))])
    return ends


def _starts(surface: Surface) -> Iterator[Array]:
    """Yield the given starts, the candidates that beat their neighbours, and the others."""
    likelihood = surface.likelihood
    space = surface.space
    given = [space.point_of(values) for values in (*likelihood.starts, {})]
    yield from map(space.coordinates, np.unique(given, axis=0))
    if not likelihood.n_probes or not likelihood.n_free:
        return
    candidates = space.candidates(likelihood.n_probes * likelihood.n_free)
    heights = np.array([point.height for point in surface.visit(candidates)])
    spread = candidates / np.maximum(np.ptp(candidates, axis=0), _ROUNDING)
    n_neighbours = min(2 * likelihood.n_free + 2, len(candidates))
    _, neighbours = KDTree(spread).query(spread, k=range(1, n_neighbours + 1))
    is_beaten = heights[neighbours].max(axis=1) > heights
    order = np.lexsort([-heights, is_beaten])
    if likelihood.n_free == 1:  # on a line the candidates are dense, and show every maximum
        order = order[: min(np.sum(~is_beaten), _MOST_SEARCHES_ON_A_LINE)]
    yield from candidates[order]


def _n_searches_wanted(ends: list[Point]) -> int:
    """Return how many more searches will do, if they find no new maximum."""
    gaps = np.diff(sorted(point.height for point in ends))
    n_maxima = 1 + np.count_nonzero(gaps > _SAME_MAXIMUM)
    for n_searches in range(len(ends), _MOST_SEARCHES):
        if n_maxima * (n_maxima + 1) < _UNSEEN * n_searches * (n_searches - 1):
            return n_searches - len(ends)
    return _MOST_SEARCHES - len(ends)


def _distinct(ends: list[Point]) -> list[Point]:
    """Leave out the searches that just headed for another's end."""
    return list({id(point): point for point in ends}.values())


def _highest(ends: Sequence[End]) -> End:
    return max(ends, key=lambda end: end.height)


def _is_lone(ends: Sequence[End]) -> bool:
    """Say whether no other end is about as high as the highest."""
    heights = np.array([end.height for end in ends])
    return np.count_nonzero(heights > heights.max() - _SAME_MAXIMUM) == 1


def _contenders(ends: list[Point]) -> list[Point]:
    """Return the best search, and a few that ended elsewhere and nearly as high."""
    best, *others = sorted(ends, key=lambda point: -point.height)
    kept = [best]
    for point in others:
        is_apart = all(point.distance_to(other) > _APART for other in kept)
        if is_apart and point.height > best.height - _ABOUT_AS_HIGH:
            kept.append(point)
    return kept[:_MOST_POLISHED]


def _lower_maxima(ends: list[Point]) -> list[Point]:
    """Return the best few searches that ended clearly below, and far from, all better ones."""
    best, *others = sorted(ends, key=lambda point: -point.height)
    kept = [best]
    for point in others:
        is_apart = all(point.distance_to(other) > _APART for other in kept)
        if is_apart and point.height < kept[-1].height - _SAME_MAXIMUM:
            kept.append(point)
    return kept[1 : 1 + _MOST_LOWER]


def _runners_up(ends: list[Point], contenders: list[Point]) -> list[Point]:
    """Return the best few searches that are not among the contenders."""
    taken = {id(point) for point in contenders}
    others = [point for point in _distinct(ends) if id(point) not in taken]
    return sorted(others, key=lambda point: -point.height)[:_MOST_POLISHED]


def _finish(surface: Surface, point: Point) -> Maximum:
    best, is_reached = surface.polish(point)
    values = surface.space.point_at(best.coordinates)
    values[np.abs(values) < _ROUNDING * surface.space.scale] = 0
    doubt = "" if is_reached else "the likelihood was still rising when the search stopped"
    return Maximum(surface.space.named(values), best.height, doubt)
