"""Fitting a model whose parameters differ between subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from gamelearn._utils.checks import as_names
from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Values
from gamelearn.estimation._integral import Integrals
from gamelearn.estimation._layout import Layout
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._local_search import Surface
from gamelearn.estimation._nodes import SharedNodes
from gamelearn.estimation._parameters import Parameter, declared, only_among
from gamelearn.estimation._quadrature import LAST_LEVEL, total_error
from gamelearn.estimation._search import Maximum, maximize_near, search_locally
from gamelearn.estimation._treatments import By, Treatments
from gamelearn.estimation._variation import Variation

# These are in points of log-likelihood. An estimate k standard errors off loses k * k / 2.
_UNMOVED = 0.005
_UNTRUSTED = 0.125
_NO_LOSS = 1e-3
_SAME_HEIGHT = 0.005
_ABOUT_AS_HIGH = 1.92
_WITHIN_REACH = 20.0  # of a bump, once the other parameters follow

_DAMPING = 0.1
_SMALL = 1e-3
_SCANNED = 21  # values of a weight
_MOST_BUMPS = 2
_MORE_POINTS = 4  # on a line
_LEAST_PRECISE_LEVEL = 2


class Integration(NamedTuple):
    """The ``n_points`` for each subject that a fit needed, and its log-likelihood's ``error``."""

    n_points: int
    error: float


class Differences:
    """What such a fit maximises. It stands in for :class:`Treatments`, on which it builds.

    Its ``likelihood`` is that of a :class:`Layout`, and gains points as the search needs them.
    """

    def __init__(
        self,
        whole: Likelihood,
        variation: Variation,
        subjects: Array | None,
        covariates: Array,
        fixed: Sequence[str] | Values,
        by: By,
    ) -> None:
        self.whole = whole
        self._alike = Treatments(whole, only_among(fixed, whole.parameters), _own_part(by, whole))
        added = self._with_base_type(variation, as_names(fixed))
        medians = {name: _as_median(variation.parameters[name]) for name in variation.random}
        extended = replace(whole, parameters={**whole.parameters, **medians, **added})
        self.treatments = Treatments(extended, fixed, by)
        self.held = self.treatments.held
        self.variation = variation
        self._layout = Layout(self.treatments, variation, subjects, covariates)
        self.rows = self._layout.rows
        self.numbers = self._layout.numbers
        self.likelihood = self._layout.likelihood(self._layout.integrals(whole, level=0))
        #: The same with more points, for the exact maximum and its curvature.
        self.precise = self.likelihood

    @property
    def integrals(self) -> Integrals:
        """The nodes that ``likelihood`` uses by now."""
        return self.likelihood.focus  # type: ignore[return-value]

    def maximize(self) -> Maximum:
        """Search from each local maximum of the model in which all subjects are alike."""
        alike = self._alike_maximum
        own = self._alike.likelihood.parameters
        ours = self.likelihood.parameters
        # A spread may move the maximum far, and an effect on a share of 0 has no slope.
        starts = [alike.values, *alike.others, {}]
        by_name = [{n: values.get(n, p.start) for n, p in own.items()} for values in starts]
        return self._maximize([_handed_down(own, values, ours) for values in by_name])

    def maximize_from(self, larger: Mapping[str, Parameter], values: Values) -> Maximum:
        """Search from a larger model's estimates too."""
        if not self.treatments.columns:
            return self.maximize()
        return self._maximize([_handed_down(larger, values, self.likelihood.parameters)])

    def maximize_near(self, values: Values) -> Maximum:
        """Find the local maximum that some values lead to."""
        return self._maximize([values])

    def refine(self, values: Values) -> Maximum:
        """Add points to ``likelihood``, until more would not move its maximum near some values."""
        shift = np.inf
        while True:
            self.likelihood, best = search_locally(self.likelihood, values)
            values = best.values
            self.likelihood = self._layout.likelihood(self.integrals.unfocused()).near(values)
            if (integrals := self._finer(self.integrals)) is None:
                break
            finer = self._layout.likelihood(integrals).near(values)
            shift = Surface(self.likelihood, _DAMPING).shift_to(Surface(finer), values)
            if shift < _UNMOVED * self._leeway:
                break
            self.likelihood = finer
        if shift > max(_UNTRUSTED, _UNMOVED * self._leeway):
            return best._replace(doubt="the integral over the subjects' draws did not settle")
        return best

    def measure(self, found: Maximum) -> tuple[Maximum, Integration]:
        """Compute the log-likelihood anew, with ever more points, until it stays as it is."""
        weights = self.likelihood.term_weights
        integrals = self.integrals
        if integrals.level == LAST_LEVEL:  # which can only be compared with the one before
            integrals = self._layout.integrals(self.whole, LAST_LEVEL - 1, like=integrals)
        terms, error = integrals.near(found.values).log_proba(found.values), np.inf
        while error > _SAME_HEIGHT * self._leeway and (finer := self._finer(integrals)):
            integrals = finer.near(found.values)
            before, terms = terms, integrals.log_proba(found.values)
            error = total_error(weights * (terms - before))
        height = float(weights @ terms)
        n_points = max(len(integral.nodes) for integral in integrals.each)
        return found._replace(height=height), Integration(n_points, error)

    def with_whole(self, whole: Likelihood) -> Likelihood:
        """Return ``likelihood`` for a slightly different model of the same records."""
        integrals = self._layout.integrals(whole, self.integrals.level, like=self.integrals)
        pairs = zip(integrals.each, self.integrals.each)
        return self._layout.likelihood(
            Integrals([replace(new, focus=old.focus) for new, old in pairs])
        )

    def at_level(self, level: int) -> Likelihood:
        """Return ``likelihood`` with the points of some level."""
        return self._layout.likelihood(
            self._layout.integrals(self.whole, level, like=self.integrals)
        )

    def idle_effects(self, values: Values) -> list[str]:
        """Name the effects on shares that are 0, which any value would fit."""
        idle = []
        for versions, _ in self.treatments.each:
            for (name, _), effect in self.variation.effects.items():
                is_free_share = name in versions and versions[name].share_of is not None
                if is_free_share and effect.name in versions and values[versions[name].name] == 0:
                    idle.append(versions[effect.name].name)
        return idle

    def records_of(self, name: str) -> Array:
        """Mark the records that a parameter of ``likelihood`` bears on."""
        return np.bincount(self.rows[self.whole.weights > 0], self.treatments.records_of(name)) > 0

    @property
    def _leeway(self) -> int:
        """More random parameters bring more estimates, among which an error is shared out."""
        return max(len(self.variation.random), 1) ** 2

    @cached_property
    def _alike_maximum(self) -> Maximum:
        return self._alike.maximize()

    def _with_base_type(self, variation: Variation, fixed: list[str]) -> dict[str, Parameter]:
        """Hold the effects on the largest of a mixture's shares at 0, as only odds can shift."""
        added = dict(variation.added)
        for shares in self._alike.pooled.shares:
            effects = {key: p for key, p in variation.effects.items() if key[0] in shares.names}
            for place in {place for _, place in effects} if shares.exhaustive else ():
                of_place = {name: p for (name, at), p in effects.items() if at == place}
                is_pinned = any(p.name in fixed for p in of_place.values())
                if len(of_place) == len(shares.names) and not is_pinned:
                    base = of_place[max(of_place, key=self._least_share)]
                    added[base.name] = base._replace(held=0.0)
        return declared(added)

    def _least_share(self, name: str) -> float:
        """Return a share in the treatment where it is smallest."""
        parameters = self._alike.likelihood.parameters
        values = self._alike_maximum.values
        return min(values[n] for n, p in parameters.items() if p.pooled_name == name)

    def _maximize(self, starts: Sequence[Values]) -> Maximum:
        if not self.likelihood.parameters:
            self.likelihood = self.likelihood.near({})
            return Maximum({}, self.likelihood.total({}))
        ends = [self._search_from(start) for start in starts]
        if self.variation.random:
            ends += [self._search_from(start) for start in self._bumps(self._crossed(ends))]
        best = self.refine(self._crossed(ends).values)
        self.precise = self._with_more_points(best.values)
        found = self._without_idle_spreads(maximize_near(self.precise, best.values))
        near = [end.values for end in ends if end.height > best.height - _ABOUT_AS_HIGH]
        return found._replace(doubt=found.doubt or best.doubt, rivals=near)

    def _search_from(self, start: Values) -> Maximum:
        self.likelihood, end = search_locally(self.likelihood, start)
        return end

    def _bumps(self, best: Maximum) -> list[Values]:
        """Look along each weight's whole range for signs of another maximum.

        The most precise subjects turn a change in the best reply into a step in the likelihood.
        """
        likelihood = self.likelihood = self.likelihood.near(best.values)
        dense = self._layout.likelihood(
            self.integrals.unfocused()
        )  # a few points would pass over such a step
        bumps = []
        for name, p in likelihood.parameters.items():
            if p.link == "logit" and p.share_of is None:
                grid, step = np.linspace(p.low, p.high, _SCANNED, retstep=True)
                points = [best.values | {name: value} for value in grid.tolist()]
                heights = likelihood.totals(points)
                near = np.flatnonzero(heights > best.height - 2 * _WITHIN_REACH)
                heights[near] = dense.totals([points[place] for place in near])
                for place in np.flatnonzero(heights == maximum_filter1d(heights, 3)):
                    is_other = abs(grid[place] - best.values[name]) > step
                    if is_other and heights[place] > best.height - _WITHIN_REACH:
                        bumps.append((heights[place], points[place]))
        return [point for _, point in sorted(bumps, key=lambda bump: -bump[0])[:_MOST_BUMPS]]

    def _with_more_points(self, values: Values) -> Likelihood:
        if any(isinstance(integral.nodes, SharedNodes) for integral in self.integrals.each):
            return self.at_level(min(self.integrals.level + 1, LAST_LEVEL)).near(values)
        if len(self.variation.random) == 1:
            return self._layout.likelihood(self.integrals.unfocused(_MORE_POINTS)).near(values)
        level = max(self.integrals.level + 1, _LEAST_PRECISE_LEVEL)
        return self.at_level(min(level, LAST_LEVEL)).near(values)

    def _crossed(self, ends: Sequence[Maximum]) -> Maximum:
        """Return the highest end, with any treatment's values from another where those gain."""
        best = max(ends, key=lambda end: end.height)
        parameters = self.likelihood.parameters
        for treatment in dict.fromkeys(p.treatment for p in parameters.values() if p.treatment):
            names = [name for name, p in parameters.items() if p.treatment == treatment]
            for end in ends:
                values = best.values | {name: end.values[name] for name in names}
                if (height := self.likelihood.near(values).total(values)) > best.height:
                    best = Maximum(values, height)
        return best

    def _without_idle_spreads(self, found: Maximum) -> Maximum:
        """Put a spread at 0 if that loses nothing. It has no slope there, so a search stalls."""
        spreads = {spread.name for spread in self.variation.spreads}
        for name, parameter in self.likelihood.parameters.items():
            if parameter.pooled_name in spreads:
                values = found.values | {name: 0.0}
                if (height := self.precise.total(values)) > found.height - _NO_LOSS:
                    found = found._replace(values=values, height=height)
        return found

    def _finer(self, integrals: Integrals) -> Integrals | None:
        if integrals.level >= LAST_LEVEL:
            return None
        return self._layout.integrals(self.whole, integrals.level + 1, like=integrals)


def _as_median(parameter: Parameter) -> Parameter:
    """Search for a lognormal's median in logs all the way, as a wide spread takes it far down."""
    if parameter.link != "log":
        return parameter
    return parameter._replace(size=_SMALL * parameter._replace(size=None).typical_size)


def _own_part(by: By, whole: Likelihood) -> By:
    """Return the part of ``by`` that is not about spreads or effects."""
    if not isinstance(by, Mapping):
        return by
    parameters = declared(whole.parameters).values()
    return {name: c for name, c in by.items() if any(p.answers_to(name) for p in parameters)}


def _handed_down(
    theirs: Mapping[str, Parameter], values: Values, ours: Mapping[str, Parameter]
) -> dict[str, float]:
    """Give our parameters the values of another fit's: their own, or the mean of treatments'."""
    start = {}
    for name, parameter in ours.items():
        versions = [v for n, v in values.items() if theirs[n].pooled_name == parameter.pooled_name]
        start[name] = values.get(name, float(np.mean(versions or parameter.start)))
    return start
