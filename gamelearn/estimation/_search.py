"""The search for the highest of a likelihood's peaks."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.spatial import KDTree

from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._climbing import Peak, Surface
from gamelearn.estimation._likelihood import Likelihood

_SAME_PEAK = 0.5  # an estimate this far below the top is one standard error from it
_UNSEEN = 0.02  # the share of starts that may be expected to lead to peaks not yet found
_MOST_CLIMBS = 32
_MOST_CLIMBS_ON_A_LINE = 8
_HOP = 0.2  # in coordinates
_MOST_HOPS = 6
_MOST_POLISHED = 3
ABOUT_AS_HIGH = 1.92  # the fall in log-likelihood at the end of a 95% interval
_APART = 0.3  # in coordinates
_ROUNDING = 1e-12  # coordinates, or their spread, below this are 0


class Maximum(NamedTuple):
    """The best values found, their log-likelihood, and what casts doubt on them, if anything."""

    values: dict[str, float]
    height: float
    doubt: str = ""
    rivals: Sequence[Values] = ()  # the ends of other climbs, which fit about as well


End = TypeVar("End", Peak, Maximum)  # of a climb, before or after its polish


def maximize(likelihood: Likelihood) -> Maximum:
    """Climb from many starts, until it is unlikely that a peak has been missed.

    The starts are the usual values, and then the most promising of many probes. Each new peak
    shows a rougher surface, and asks for more climbs (Boender and Rinnooy Kan 1987).
    """
    if not likelihood.parameters:
        return Maximum({}, likelihood.total({}))
    surface = Surface(likelihood)
    peaks = _climb_from_starts(surface)
    is_rough = len(peaks) == _MOST_CLIMBS
    if is_rough:
        peaks = _with_hops(surface, peaks)

    contenders = _contenders(peaks)
    tops = [_finish(surface, peak) for peak in contenders]
    if is_rough and _highest(tops).height > _highest(peaks).height + _SAME_PEAK:
        # The climbs all stalled below this top, so only other polished ones can confirm it.
        for peak in _runners_up(peaks, contenders):
            if not _is_lone(tops):
                break
            tops.append(_finish(surface, peak))
        is_unconfirmed = _is_lone(tops)
    else:
        is_unconfirmed = is_rough and _is_lone(_distinct(peaks))
    found = _highest(tops)
    doubt = found.doubt
    if is_unconfirmed and not doubt:
        doubt = f"only one of {len(peaks)} searches reached this peak, so there may be a higher one"
    near = [peak.coordinates for peak in peaks if peak.height > found.height - ABOUT_AS_HIGH]
    rivals = [surface.space.values_at(coordinates) for coordinates in near]
    return found._replace(doubt=doubt, rivals=rivals)


def maximize_near(likelihood: Likelihood, values: Values) -> Maximum:
    """Climb the peak that some values lie on."""
    surface = Surface(likelihood)
    start = surface.space.coordinates(surface.space.point_of(values))
    return _finish(surface, surface.climb([start])[0])


def _climb_from_starts(surface: Surface) -> list[Peak]:
    """Return the end of each climb. One that headed for a known peak ends as that very object."""
    peaks: list[Peak] = []
    starts = _starts(surface)
    while True:
        wave = list(islice(starts, min(_n_climbs_wanted(peaks), surface.n_abreast)))
        if not wave:
            return peaks
        peaks += surface.climb(wave, peaks)


def _with_hops(surface: Surface, peaks: list[Peak]) -> list[Peak]:
    """Add climbs from around the top while it is lone, since it may have a higher neighbour."""
    rng = np.random.default_rng(0)
    for _ in range(_MOST_HOPS):
        if not _is_lone(_distinct(peaks)):
            break
        best = _highest(peaks).coordinates
        peaks = peaks + surface.climb([best + rng.normal(0, _HOP, len(best))])
    return peaks


def _starts(surface: Surface) -> Iterator[Array]:
    """Yield the given starts, the probes that stand above their neighbours, and the others."""
    likelihood = surface.likelihood
    space = surface.space
    given = [space.point_of(values) for values in (*likelihood.starts, {})]
    yield from map(space.coordinates, np.unique(given, axis=0))
    if not likelihood.n_probes or not likelihood.n_free:
        return
    probes = space.probes(likelihood.n_probes * likelihood.n_free)
    heights = np.array([peak.height for peak in surface.visit(probes)])
    spread = probes / np.maximum(np.ptp(probes, axis=0), _ROUNDING)
    n_neighbours = min(2 * likelihood.n_free + 2, len(probes))
    _, neighbours = KDTree(spread).query(spread, k=range(1, n_neighbours + 1))
    is_overtopped = heights[neighbours].max(axis=1) > heights
    order = np.lexsort([-heights, is_overtopped])
    if likelihood.n_free == 1:  # on a line the probes are dense, and show every peak
        order = order[: min(np.sum(~is_overtopped), _MOST_CLIMBS_ON_A_LINE)]
    yield from probes[order]


def _n_climbs_wanted(peaks: list[Peak]) -> int:
    """Return how many more climbs will do, if they find no new peak."""
    gaps = np.diff(sorted(peak.height for peak in peaks))
    n_peaks = 1 + np.count_nonzero(gaps > _SAME_PEAK)
    for n_climbs in range(len(peaks), _MOST_CLIMBS):
        if n_peaks * (n_peaks + 1) < _UNSEEN * n_climbs * (n_climbs - 1):
            return n_climbs - len(peaks)
    return _MOST_CLIMBS - len(peaks)


def _distinct(peaks: list[Peak]) -> list[Peak]:
    """Leave out the climbs that just headed for another's peak."""
    return list({id(peak): peak for peak in peaks}.values())


def _highest(ends: Sequence[End]) -> End:
    return max(ends, key=lambda end: end.height)


def _is_lone(ends: Sequence[End]) -> bool:
    """Say whether no other end is about as high as the highest."""
    heights = np.array([end.height for end in ends])
    return np.count_nonzero(heights > heights.max() - _SAME_PEAK) == 1


def _contenders(peaks: list[Peak]) -> list[Peak]:
    """Return the best climb, and a few that ended elsewhere and nearly as high."""
    best, *others = sorted(peaks, key=lambda peak: -peak.height)
    kept = [best]
    for peak in others:
        is_apart = all(peak.distance_to(other) > _APART for other in kept)
        if is_apart and peak.height > best.height - ABOUT_AS_HIGH:
            kept.append(peak)
    return kept[:_MOST_POLISHED]


def _runners_up(peaks: list[Peak], contenders: list[Peak]) -> list[Peak]:
    """Return the best few climbs that are not among the contenders."""
    taken = {id(peak) for peak in contenders}
    others = [peak for peak in _distinct(peaks) if id(peak) not in taken]
    return sorted(others, key=lambda peak: -peak.height)[:_MOST_POLISHED]


def _finish(surface: Surface, peak: Peak) -> Maximum:
    top, is_reached = surface.polish(peak)
    point = surface.space.point_at(top.coordinates)
    point[np.abs(point) < _ROUNDING * surface.space.scale] = 0
    doubt = "" if is_reached else "the likelihood was still rising when the search stopped"
    return Maximum(surface.space.named(point), top.height, doubt)
