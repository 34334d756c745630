"""What a model hands over to be estimated."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.estimation._batches import Batched, LogProba, Values, as_batched
from gamelearn.estimation._cells import Cells, Sums
from gamelearn.estimation._parameters import Parameter, Shares
from gamelearn.estimation._unit import PayoffUnit

_ROUNDING = 1e-9  # in a sum of shares


class FirstStep(Protocol):
    """What a model estimates from the records before its parameters, such as the first period."""

    @property
    def n_parameters(self) -> int: ...

    def at(self, labels: Mapping[str, object]) -> Self:
        """Return the part that belongs to one treatment."""


class FirstStepError(NamedTuple):
    """How the sampling error of a first step reaches the other estimates."""

    #: Gives the likelihood with the first step moved slightly, in each of some directions.
    nudged: "Callable[[], list[Likelihood]]"
    #: From how far each of those lowers each record's slopes, what each record adds to its own.
    knock_on: Callable[[Sequence[Array]], Array]


class Focus(Protocol):
    """A ``log_proba`` that is accurate only near some values, such as an adaptive quadrature."""

    @property
    def log_proba(self) -> Batched: ...

    @property
    def is_costly(self) -> bool: ...

    def near(self, values: Values) -> Self:
        """Return one that is accurate near these values; itself, if it is."""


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
        By default, the sets that the parameters declare.
    starts : sequence of mappings
        Good values to start a search from, beside the parameters' starting values.
    n_probes : int
        How many candidate points a search tries for each parameter, to find where to start; 0 if
        there is only one local maximum.
    situations : ndarray of int of shape (n_records,), optional
        Equal for records that faced the same choice, such as one game. By default all did.
    design : mapping of str to str, optional
        The settings that the model may have taken from the records, such as the matching.
    unit, initial : optional
        The unit of the payoffs, where the estimates depend on it, and an estimated first period.
    first_step_error : optional
        The effect of that first period's own error.
    n_subjects : int, optional
        The number of records, if each holds all of a subject's choices. BIC then counts those.
    loosened : callable, optional
        Gives the likelihood with an arbitrary cut-off, such as a highest level, moved far out.
    own_sums : callable, optional
        A faster way than ``log_proba`` to let values differ between subjects. It turns
        :class:`Cells` into :class:`Sums`, or into None if it cannot serve them.
    focus : optional
        Where ``log_proba`` is accurate, if not everywhere; see :meth:`near`.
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
    unit: PayoffUnit | None = None
    initial: FirstStep | None = None
    first_step_error: FirstStepError | None = None
    n_subjects: int | None = None
    loosened: "Callable[[], Likelihood] | None" = None
    own_sums: Callable[[Cells], Sums | None] | None = None
    focus: Focus | None = None

    def __post_init__(self) -> None:
        if not self.shares:
            object.__setattr__(self, "shares", Shares.among(self.parameters))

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

    def near(self, values: Values) -> Self:
        """Return the likelihood in a form that is accurate near some values; itself, if it is."""
        if self.focus is None or (focus := self.focus.near(values)) is self.focus:
            return self
        return replace(self, log_proba=focus.log_proba, focus=focus)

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
            focus=None,
        )
