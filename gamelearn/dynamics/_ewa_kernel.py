"""The likelihood of single subjects under EWA, compiled. ``EWA.update`` is its oracle.

The innermost loops run over the agents, and have no calls in them, so that they vectorise.
"""

from collections.abc import Sequence
from math import ceil, gcd
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.datasets import number_groups
from gamelearn.dynamics._filter import Filter
from gamelearn.dynamics._responses import logs
from gamelearn.estimation import Varied, count_draws

_PARAMETERS = "phi", "rho", "n0", "delta", "eps", "inertia", "nearness", "roundness"
_PHI, _RHO, _N0, _DELTA, _EPS, _INERTIA, _NEARNESS, _ROUNDNESS = range(len(_PARAMETERS))
_NOTHING = -1
_LARGEST_LEAD = 690.0  # its exponential is about 1 / TINY
# A subject's probabilities are multiplied in runs, which saves most logarithms. Under a draw that
# makes a choice less likely than this, the subject has no weight that could matter.
_LEAST_FACTOR = 1e-30
_FACTORS_PER_LOG = 10
_NEARLY_GONE = 1e-100  # lest a fading weight become subnormal, which is slow

_LOG_2 = np.log(2.0)
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023
_ROUNDER = (
    1.5 * 2**_FRACTION_BITS
)  # added to a number, it leaves the nearest integer in the last bits


class _Choices(NamedTuple):
    """One block's choices. A *turn* holds at most one of each agent, and each step has some."""

    first: Array  # the starting probabilities, (n_actions, n_agents)
    first_logits: Array
    values: Array  # of each action, (n_lessons, n_actions, n_agents)
    shares: Array
    chosen: Array  # (n_turns, n_agents)
    steps: Array  # of each turn
    places: Array  # of each cell, in the flattened ``chosen``
    positions: Array  # of the actions, from 0 to 1
    played: Array  # the position of each lesson's own action, (n_lessons, n_agents)
    degrees: Array  # of the actions' roundness


_LAID_OUT: WeakKeyDictionary[Filter, _Choices] = WeakKeyDictionary()


def ewa_log_proba(follow: Filter, candidates: Sequence[Varied]) -> Array:
    """Return what ``follow.log_proba`` would, for single subjects with no period 0."""
    choices = _choices_of(follow)
    proba = np.empty((len(candidates), len(choices.places)))
    for place, values in enumerate(candidates):
        by_turn = _products(choices, values, n_factors=1, least_factor=TINY)
        by_turn.take(choices.places, out=proba[place])
    return np.log(proba, out=proba)


def ewa_totals(follow: Filter, values: Varied) -> Array:
    """Return the sum of those for each draw and agent, given values by draw and agent."""
    products = _products(_choices_of(follow), values, _FACTORS_PER_LOG, _LEAST_FACTOR)
    return np.log(products, out=products).sum(axis=1).reshape(-1, follow.n_agents)


def _products(choices: _Choices, values: Varied, n_factors: int, least_factor: float) -> Array:
    """Multiply the probabilities of so many turns in a row, by pass, run of turns, draw and agent.

    Draws in a row that differ only in the precision share one pass.
    """
    n_turns, n_agents = choices.chosen.shape
    n_draws = count_draws(values)
    n_passes = _count_passes([values[name] for name in _PARAMETERS], n_draws)
    tables = np.empty((n_passes, len(_PARAMETERS), n_agents))
    for place, name in enumerate(_PARAMETERS):
        value = values[name]
        tables[:, place] = value[:: n_draws // n_passes] if isinstance(value, np.ndarray) else value
    precisions = np.empty((n_passes, n_draws // n_passes, n_agents))
    precisions.reshape(-1, n_agents)[:] = values["lam"]
    products = np.ones((n_passes, ceil(n_turns / n_factors), *precisions.shape[1:]))
    for table, of_pass, out in zip(tables, precisions, products):
        has_habits = bool(table[_INERTIA:].any())
        _multiply(choices, table, of_pass, n_factors, least_factor, has_habits, out)
    return products


def _count_passes(others: list[float | Array], n_draws: int) -> int:
    """Count the equally long stretches of draws within which some values stay as they are."""
    is_new = np.zeros(n_draws - 1, dtype=bool)
    for value in others:
        if isinstance(value, np.ndarray) and len(value) > 1:
            is_new |= (value[1:] != value[:-1]).any(axis=1)
    return n_draws // gcd(n_draws, *np.flatnonzero(is_new) + 1) if is_new.any() else 1


def _choices_of(follow: Filter) -> _Choices:
    if follow not in _LAID_OUT:
        _LAID_OUT[follow] = _lay_out(follow)
    return _LAID_OUT[follow]


def _lay_out(follow: Filter) -> _Choices:
    # A block of single subjects has one side.
    (side,), (cells,), (first,) = follow.sides, follow.cells, follow.first
    (role,) = follow.roles
    steps = np.repeat(range(follow.n_steps), [here.stop - here.start for here in cells.at_step])
    # An agent chooses several times in one step, if some periods taught them nothing.
    moments = number_groups([steps, cells.agents])
    order = np.argsort(moments, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(moments[order], moments[order])
    n_turns = np.ones(steps.max() + 1, dtype=int)
    np.maximum.at(n_turns, steps, ranks + 1)
    turns = (np.cumsum(n_turns) - n_turns)[steps] + ranks
    chosen = np.full((n_turns.sum(), follow.n_agents), float(_NOTHING))
    chosen[turns, cells.agents] = cells.actions
    return _Choices(
        first=np.array(first, order="C"),
        first_logits=np.array(logs(first), order="C"),
        values=np.ascontiguousarray(role.payoffs[:, side.seen[:, 0]].swapaxes(0, 1)),
        shares=np.ascontiguousarray(side.shares),
        chosen=chosen,
        steps=np.repeat(np.arange(len(n_turns)), n_turns),
        places=turns * follow.n_agents + cells.agents,
        positions=np.array(role.places),
        played=np.ascontiguousarray(role.places @ side.shares),
        degrees=role.degrees_of_roundness,
    )


@kernel
def _multiply(
    choices: _Choices,
    table: Array,
    precisions: Array,
    n_factors: int,
    least_factor: float,
    has_habits: bool,
    products: Array,
) -> None:
    """Multiply ``products`` by the probability of each choice.

    A logit is a *base*, plus the precision times the attraction. The base is what is left of the
    first period's logit, plus any habits.
    """
    chosen, bases = choices.chosen, choices.first_logits.copy()
    n_actions, n_agents = bases.shape
    attractions = np.zeros((n_actions, n_agents))
    experience = table[_N0].copy()
    left = np.ones(n_agents)
    own_base, own_attraction = np.zeros(n_agents), np.zeros(n_agents)  # of the choice
    base_lead, attraction_lead = np.empty(n_agents), np.empty(n_agents)  # of a rival
    kept, fresh = np.empty(n_agents), np.empty(n_agents)
    odds = np.zeros(precisions.shape)  # against the choice
    step = 0
    for turn in range(len(chosen)):
        run = turn // n_factors
        if choices.steps[turn] == 0:
            for agent in range(n_agents):
                choice = int(chosen[turn, agent])
                chance = 1.0 if choice == _NOTHING else choices.first[choice, agent]
                for draw in range(len(odds)):
                    products[run, draw, agent] *= max(chance, least_factor)
            continue
        if choices.steps[turn] > step:
            _learn(choices, step, table, attractions, experience, left, kept, fresh)
            _set_bases(choices, step, table, left, has_habits, bases)
            step += 1

        for action in range(n_actions):
            for agent in range(n_agents):
                is_chosen = chosen[turn, agent] == action
                logit, attraction = bases[action, agent], attractions[action, agent]
                other_logit, other_attraction = own_base[agent], own_attraction[agent]
                own_base[agent] = logit if is_chosen else other_logit
                own_attraction[agent] = attraction if is_chosen else other_attraction
        for rival in range(n_actions - 1):
            _find_lead(bases, chosen[turn], rival, own_base, base_lead)
            _find_lead(attractions, chosen[turn], rival, own_attraction, attraction_lead)
            for draw in range(len(odds)):
                for agent in range(n_agents):
                    lead = base_lead[agent] + precisions[draw, agent] * attraction_lead[agent]
                    odds[draw, agent] += _exp(min(max(lead, -_LARGEST_LEAD), _LARGEST_LEAD))
        for draw in range(len(odds)):
            for agent in range(n_agents):
                eps = table[_EPS, agent]
                chance = max(
                    (1 - eps) / (1 + odds[draw, agent]) + eps * (1 / n_actions), least_factor
                )
                products[run, draw, agent] *= 1.0 if chosen[turn, agent] == _NOTHING else chance
                odds[draw, agent] = 0.0


@inline
def _learn(
    choices: _Choices,
    step: int,
    table: Array,
    attractions: Array,
    experience: Array,
    left: Array,
    kept: Array,
    fresh: Array,
) -> None:
    """Let the past fade, and add a period's rewards. The last two arrays are for its own use."""
    values, shares = choices.values, choices.shares
    for agent in range(len(left)):
        grown = table[_RHO, agent] * experience[agent] + 1
        fresh[agent] = 1 / grown
        kept[agent] = table[_PHI, agent] * experience[agent] * fresh[agent]
        experience[agent] = grown
    for agent in range(len(left)):
        left[agent] = max(left[agent] * kept[agent], _NEARLY_GONE)
    for action in range(len(attractions)):
        for agent in range(len(left)):
            delta = table[_DELTA, agent]
            weight = delta + (1 - delta) * shares[step, action, agent]
            reward = fresh[agent] * weight * values[step, action, agent]
            attractions[action, agent] = kept[agent] * attractions[action, agent] + reward


@inline
def _set_bases(
    choices: _Choices, step: int, table: Array, left: Array, has_habits: bool, bases: Array
) -> None:
    """Write the part of each logit that the precision does not multiply."""
    first_logits, shares, played = choices.first_logits, choices.shares, choices.played
    for action in range(len(bases)):
        for agent in range(len(left)):
            bases[action, agent] = left[agent] * first_logits[action, agent]
        if has_habits:
            position, degree = choices.positions[action], choices.degrees[action]
            for agent in range(len(left)):
                bases[action, agent] += (
                    table[_INERTIA, agent] * shares[step, action, agent]
                    - table[_NEARNESS, agent] * abs(position - played[step, agent])
                    + table[_ROUNDNESS, agent] * degree
                )


@inline
def _find_lead(table: Array, chosen: Array, rival: int, of_chosen: Array, leads: Array) -> None:
    """Write how far one of the actions that each agent did not choose is ahead in a table."""
    for agent in range(len(leads)):
        before, after = table[rival, agent], table[rival + 1, agent]
        leads[agent] = (before if rival < chosen[agent] else after) - of_chosen[agent]


@inline
def _exp(x: float) -> float:
    """Return the exponential, as a power of 2 times that of the rest. The library's is a call."""
    rounded = x * (1 / _LOG_2) + _ROUNDER
    rest = x - (rounded - _ROUNDER) * _LOG_2
    exponent_bits = (np.float64(rounded).view(np.int64) + _EXPONENT_BIAS) << _FRACTION_BITS
    # Padé's approximation of order 5, which is exact to 15 digits for so small a rest.
    square = rest * rest
    even = 30240 + square * (3360 + square * 30)
    odd = rest * (15120 + square * (420 + square))
    return (even + odd) / (even - odd) * np.int64(exponent_bits).view(np.float64)
