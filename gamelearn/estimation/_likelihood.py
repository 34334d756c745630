"""What a model hands over to be estimated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_real
from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Batched, LogProba, Values, as_batched

_ROUNDING = 1e-9  # in a sum of shares


class Parameter(NamedTuple):
    """A parameter's usual value, which also sets its scale, and its bounds."""

    start: float
    low: float
    high: float


class Shares(NamedTuple):
    """Parameters that sum to ``total`` or, unless they are ``exhaustive``, to less."""

    names: tuple[str, ...]
    total: float = 1.0
    exhaustive: bool = False


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The log-likelihood of each record, as a function of some parameters.

    Many records say the same, such as "Stag in game 3". So a model computes one *term* for each
    thing that can be said, and the records point to their terms.

    Attributes
    ----------
    parameters : mapping of str to Parameter
    log_proba : callable
        From a mapping of the parameters' values to the finite log-probability of each term. It
        may be :class:`Batched`.
    records : DataFrame
        Its columns name the clusters and the treatments.
    terms, weights : ndarray of shape (n_records,)
        Each record's term, and how many times it counts.
    n_choices : float
    shares : sequence of Shares
    starts : sequence of mappings
        Good values to start a search from, beside the parameters' usual ones.
    n_probes : int
        How many points a search tries for each parameter, to find where to start; 0 if there is
        only one peak.
    situations : ndarray of int of shape (n_records,), optional
        Equal for records that faced the same choice, such as one game. By default all did.
    design : mapping of str to str, optional
        The settings that the model may have taken from the records, such as the matching.
    """

    parameters: Mapping[str, Parameter]
    log_proba: LogProba
    records: pd.DataFrame
    terms: Array
    weights: Array
    n_choices: float
    shares: Sequence[Shares] = ()
    starts: Sequence[Values] = ()
    n_probes: int = 48
    situations: Array | None = None
    design: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def term_weights(self) -> Array:
        """How many times each term counts, up to the last that a record points to."""
        return np.bincount(self.terms, self.weights)

    @property
    def n_free(self) -> int:
        """The number of parameters, less one for each set of shares with a given sum."""
        given_sums = [shares for shares in self.shares if shares.exhaustive]
        return len(self.parameters) - len(given_sums)

    @cached_property
    def batched(self) -> Batched:
        """``log_proba``, for several sets of values."""
        return as_batched(self.log_proba)

    def each(self, candidates: Sequence[Values]) -> Iterator[Array]:
        """Yield, for each set of values, the terms that ``term_weights`` weighs."""
        return (terms[: len(self.term_weights)] for terms in self.batched.each(candidates))

    def totals(self, candidates: Sequence[Values]) -> Array:
        """Return the log-likelihood of all records, for each set of values."""
        return np.array([self.term_weights @ terms for terms in self.each(candidates)])

    def total(self, values: Values) -> float:
        """Return the log-likelihood of all records."""
        return float(self.totals([values])[0])

    def counted(self) -> Self:
        """Leave out the records that have no weight."""
        kept = self.weights > 0
        if kept.all():
            return self
        return replace(
            self,
            records=self.records[kept],
            terms=self.terms[kept],
            weights=self.weights[kept],
            situations=None if self.situations is None else self.situations[kept],
        )

    def holding(self, fixed: Values) -> Self:
        """Return the likelihood of the other parameters, with these held at some values."""
        if not fixed:
            return self
        shares = []
        for names, total, exhaustive in self.shares:
            free = tuple(name for name in names if name not in fixed)
            left = total - sum(fixed.get(name, 0) for name in names)
            is_unfilled = exhaustive and not free and left > _ROUNDING
            if left < -_ROUNDING or is_unfilled:
                raise ValueError(f"The fixed shares sum to {total - left:g}, and not to {total:g}.")
            if free:
                shares.append(Shares(free, max(left, 0), exhaustive))

        def one_pass(candidates: Sequence[Values]) -> Sequence[Array] | Array:
            return self.batched.one_pass([{**fixed, **values} for values in candidates])

        return replace(
            self,
            parameters={name: p for name, p in self.parameters.items() if name not in fixed},
            log_proba=Batched(one_pass, self.batched.size),
            shares=shares,
        )


def fixed_values(
    fixed: Sequence[str] | Values, parameters: Mapping[str, Parameter]
) -> dict[str, float]:
    """Return the value of each fixed parameter; one that is only named keeps its usual value."""
    names = [fixed] if isinstance(fixed, str) else list(fixed)
    if unknown := sorted(set(names) - set(parameters)):
        raise ValueError(f"fixed must be among {list(parameters)}; got {unknown}.")
    values = {}
    for name in names:
        start, low, high = parameters[name]
        value = fixed[name] if isinstance(fixed, Mapping) else start
        values[name] = check_real(value, name, low, high)
    return values
