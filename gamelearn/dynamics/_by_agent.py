"""Following single subjects, each under values of their own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from gamelearn._utils.typing import Array
from gamelearn.datasets import first_members, lie_within
from gamelearn.dynamics._filter import Filter
from gamelearn.dynamics._following import Following
from gamelearn.estimation import LEFT_OUT, Cells, Sums, Values, Varied, count_draws, draw_of

#: The log-probability of each of a block's choices, for each set of values by agent.
LogProba: TypeAlias = Callable[[Filter, Sequence[Varied]], Array]
#: The sums of those by draw and agent; None if there is no quick way to them.
Totals: TypeAlias = Callable[[Filter, Sequence[Varied]], list[Array] | None]

_TRIED_AGENTS = 7


class _Block(NamedTuple):
    """The part of a block that has choices in some cells."""

    follow: Filter
    owners: Array  # of each agent
    members: csr_array  # turns its terms into the cells' sums
    #: Turns the agents' totals into those sums, if each has all their choices in one cell, once.
    of_agents: csr_array | None


def sums_by_agent(
    following: Following,
    cells: Cells,
    *,
    log_proba: LogProba,
    totals: Totals,
    trial: Values | None,
) -> Sums | None:
    """Return the cells' sums in one pass; None unless each agent has a single owner.

    A rule that is not known to take a value for each agent is first tried at the ``trial`` values.
    Only the parameters that vary then come as columns.
    """
    blocks = []
    start = 0
    for follow in following.filters:
        if not follow.is_plain:
            return None
        terms = following.terms - start
        start += follow.n_terms
        records = np.flatnonzero(
            (cells.of_records != LEFT_OUT) & (terms >= 0) & (terms < follow.n_terms)
        )
        if records.size:
            blocks.append(_block(follow, terms[records], records, cells))
    if None in blocks:
        return None
    if trial is not None and not _takes_columns(following.filters[0], log_proba, trial, cells):
        return None

    def each(candidates: Sequence[Varied]) -> Array:
        n_draws = count_draws(candidates[0])
        sums = np.zeros((len(candidates), n_draws, len(cells.owners)))
        for follow, owners, members, of_agents in filter(None, blocks):
            by_agent = [{n: _of(value, owners) for n, value in v.items()} for v in candidates]
            if of_agents is not None and (found := totals(follow, by_agent)) is not None:
                for of_draws, of_candidate in zip(sums, found):
                    of_draws += (of_agents @ of_candidate.T).T
                continue
            rows = [draw_of(values, draw) for values in by_agent for draw in range(n_draws)]
            by_row = sums.reshape(len(rows), -1)
            n_together = len(rows) if trial is None else n_draws
            for start in range(0, len(rows), n_together):
                for first in range(start, start + n_together, following.n_abreast):
                    some = slice(first, min(first + following.n_abreast, start + n_together))
                    by_row[some] += log_proba(follow, rows[some]) @ members.T
        return sums

    return Sums(each, is_quick=True)


def _takes_columns(follow: Filter, log_proba: LogProba, values: Values, cells: Cells) -> bool:
    """Say whether a rule gives the same with a value for each agent, as with each value in turn."""
    follow = follow.of_cells(np.flatnonzero(follow.cells[0].agents < _TRIED_AGENTS))
    is_odd = np.arange(follow.n_agents) % 2
    pairs = {}
    for name, p in cells.varying.items():
        low = max(p.low, p.start - p.typical_size)
        high = min(p.high, p.start + p.typical_size)
        pairs[name] = np.linspace(low, high, 4)[1:3]
    in_turn = [{**values, **{n: pair[side].item() for n, pair in pairs.items()}} for side in (0, 1)]
    even, odd = (log_proba(follow, [each])[0] for each in in_turn)
    expected = np.where(is_odd[follow.cells[0].agents], odd, even)
    columns: Varied = {**values, **{name: pair[None, is_odd] for name, pair in pairs.items()}}
    try:
        return np.allclose(log_proba(follow, [columns, columns]), expected)
    except Exception:  # whatever a user's rule makes of a column
        return False


def _block(follow: Filter, terms: Array, records: Array, cells: Cells) -> _Block | None:
    kept, terms = np.unique(terms, return_inverse=True)
    follow = follow.of_cells(kept)
    agents = follow.cells[0].agents[terms]
    of_records = cells.of_records[records]
    if not lie_within(agents, cells.owners[of_records]):
        return None
    weights = cells.weights[records].astype(float)
    members = csr_array((weights, (of_records, terms)), (len(cells.owners), len(kept)))
    own_cells = of_records[first_members(agents)]
    of_agents = None
    if lie_within(agents, of_records) and (np.bincount(terms, weights) == 1).all():
        places = own_cells, np.arange(follow.n_agents)
        of_agents = csr_array(
            (np.ones(follow.n_agents), places), (len(cells.owners), follow.n_agents)
        )
    return _Block(follow, cells.owners[own_cells], members, of_agents)


def _of(value: float | Array, owners: Array) -> float | Array:
    """Hand each agent their owner's values, unless all have the same."""
    return (
        value.take(owners, axis=1)
        if isinstance(value, np.ndarray) and value.shape[1] > 1
        else value
    )
