"""Parameters that differ by treatment, or by any other column."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import first_members, number_groups
from gamelearn.estimation._batches import Batched, Values, remembering
from gamelearn.estimation._likelihood import Likelihood
from gamelearn.estimation._search import Maximum, maximize, maximize_near

By: TypeAlias = str | Mapping[str, str] | None
Labels: TypeAlias = Mapping[str, object]  # a value for each column

MAX_TREATMENTS = 50


def columns_of(by: By) -> list[str]:
    """Return the columns that a model's ``by`` names."""
    if by is None:
        return []
    if not isinstance(by, str | Mapping):
        raise ValueError(f"by must be a column, or a dict from parameters to columns; got {by!r}.")
    return [by] if isinstance(by, str) else list(dict.fromkeys(by.values()))


def is_kind(name: str, kind: str) -> bool:
    """Say whether a parameter is ``kind`` itself or one of its variants, as "tau[high]" is."""
    return name == kind or name.startswith(f"{kind}[")


@dataclass(frozen=True)
class Treatments:
    """The column by which each parameter differs, or None for one that does not."""

    column_of: Mapping[str, str | None]

    @classmethod
    def of(cls, by: By, names: Collection[str]) -> Self:
        """Read a model's ``by``, given the names of its free parameters."""
        if not isinstance(by, Mapping):
            return cls(dict.fromkeys(names, by))
        column_of: dict[str, str | None] = dict.fromkeys(names)
        for kind, column in by.items():
            variants = [name for name in names if is_kind(name, kind)]
            if not variants:
                raise ValueError(f"by must name parameters among {list(names)}; got {kind!r}.")
            column_of |= dict.fromkeys(variants, column)
        return cls(column_of)

    @property
    def columns(self) -> list[str]:
        """The columns by which some parameter differs."""
        return [column for column in dict.fromkeys(self.column_of.values()) if column is not None]

    def name(self, parameter: str, labels: Labels) -> str:
        """Name a parameter in one treatment."""
        column = self.column_of[parameter]
        return parameter if column is None else f"{parameter}[{labels[column]}]"

    def values(self, values: Values, labels: Labels) -> dict[str, float]:
        """Return one treatment's values, under the parameters' plain names."""
        names = {parameter: self.name(parameter, labels) for parameter in self.column_of}
        if not set(names.values()) <= set(values):
            wanted = ", ".join(f"{column} {labels[column]!r}" for column in self.columns)
            raise ValueError(f"The model was fitted on no choices with {wanted}.")
        return {parameter: values[name] for parameter, name in names.items()}

    def number(self, records: pd.DataFrame) -> Array:
        """Number each record's treatment from 0."""
        for column in self.columns:
            if (n_empty := records[column].isna().sum()) > 0:
                raise ValueError(f"The {column} is missing in {n_empty:,} records.")
        everyone = np.zeros(len(records), dtype=int)
        return number_groups([everyone, *(records[column] for column in self.columns)])

    def each(self, records: pd.DataFrame) -> Iterator[tuple[Labels, Array]]:
        """Yield each treatment's labels, and a mask of its records."""
        numbers = self.number(records)
        if numbers.max() >= MAX_TREATMENTS:
            raise ValueError(
                f"by makes {numbers.max() + 1:,} groups; the limit is {MAX_TREATMENTS}. For "
                "differences between subjects, use a Mixture, or select each subject in turn."
            )
        for number, first in enumerate(first_members(numbers)):
            yield {c: records[c].iloc[first] for c in self.columns}, numbers == number

    def spread(self, pooled: Likelihood) -> Likelihood:
        """Return the likelihood in which the parameters differ by treatment."""
        if not self.columns:
            return pooled
        if any(len({self.column_of[n] for n in shares.names}) > 1 for shares in pooled.shares):
            raise ValueError("Shares make room for each other, so by must name all or none.")
        terms = np.empty(len(pooled.terms), dtype=np.int64)
        treatments = []  # each one's labels, the terms that it uses, and its function of them
        n_terms = 0
        for labels, is_member in self.each(pooled.records):
            used, places = np.unique(pooled.terms[is_member], return_inverse=True)
            terms[is_member] = n_terms + places
            n_terms += len(used)
            treatments.append((labels, used, remembering(pooled.log_proba)))

        def one_pass(candidates: Sequence[Values]) -> list[Array]:
            by_treatment = []
            for labels, used, log_proba in treatments:
                plain = [self.values(values, labels) for values in candidates]
                by_treatment.append([terms[used] for terms in log_proba.each(plain)])
            return [np.concatenate(pieces) for pieces in zip(*by_treatment)]

        log_proba = Batched(one_pass, pooled.batched.size)
        all_labels = [labels for labels, _, _ in treatments]
        parameters = {
            self.name(name, labels): parameter
            for name, parameter in pooled.parameters.items()
            for labels in all_labels
        }
        shares = {
            shares._replace(names=tuple(self.name(name, labels) for name in shares.names)): None
            for shares in pooled.shares
            for labels in all_labels
        }
        return replace(
            pooled, parameters=parameters, log_proba=log_proba, terms=terms, shares=list(shares)
        )

    def search(self, pooled: Likelihood) -> Maximum:
        """Maximise the likelihood that :meth:`spread` makes of a pooled one.

        Small searches find their peaks more surely than one large one, so each treatment is first
        searched for its own parameters, with the common ones as in a pooled fit.
        """
        together = maximize(pooled)
        if not self.columns:
            return together
        common = {n: together.values[n] for n, column in self.column_of.items() if column is None}
        values = dict(common)
        doubt = ""
        rivals: list[Values] = []
        for labels, is_member in self.each(pooled.records):
            weights = np.where(is_member, pooled.weights, 0)
            n_choices = pooled.n_choices * is_member.mean()
            alone = replace(pooled, weights=weights, n_choices=n_choices, starts=[together.values])
            found = maximize(alone.holding(common))
            values |= self._named(found.values, labels)
            rivals += [self._named(rival, labels) for rival in found.rivals]
            doubt = doubt or found.doubt
        spread = self.spread(pooled)
        if common or len(self.columns) > 1:  # the treatments are tied together
            return maximize(replace(spread, starts=[values]))
        found = maximize_near(spread, values)
        return found._replace(doubt=found.doubt or doubt, rivals=rivals)

    def _named(self, values: Values, labels: Labels) -> dict[str, float]:
        return {self.name(parameter, labels): value for parameter, value in values.items()}
