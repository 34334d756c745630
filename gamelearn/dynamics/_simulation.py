"""Drawing paths of play."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, make_play
from gamelearn.dynamics._arena import Role
from gamelearn.dynamics._crowd import DrawRule
from gamelearn.dynamics._design import Design
from gamelearn.dynamics._draws import draw_actions, draw_choices
from gamelearn.dynamics._feedback import Feedback, one_hot
from gamelearn.dynamics._play import Populations, Rule, for_each_agent, observed
from gamelearn.games import Game

_VALUES_PER_CHUNK = 24_000  # the arrays of a chunk of runs then stay in the cache
# With many actions a chunk is larger, since a draw takes a numpy call for each action.
_STATES_PER_CHUNK, _MOST_VALUES_PER_CHUNK = 2000, 240_000
_MAX_RECORDS = 20_000_000


class _Round(NamedTuple):
    """One period of some runs of single subjects. Each array is by run and subject."""

    runs: slice
    period: int
    actions: list[Array]  # for each population
    opponent_actions: list[Array]


def draw_counts(
    rule: DrawRule, design: Design, rng: np.random.Generator, *, are_alike: bool
) -> list[Array]:
    """Return each population's counts, of shape (n_runs, n_periods, n_actions).

    Under mean matching, subjects who ``are_alike`` share one state.
    """
    shape = design.n_runs, design.n_periods
    # The runs lie innermost in memory, since each period is written for all of them at once.
    paths = [np.empty((*shape, n), dtype=np.int64, order="F") for n in design.arena.n_actions]
    if design.matching == "mean":
        n_states = [1 if are_alike else size for size in design.sizes]  # in each run
        runs_per_chunk = _runs_per_chunk(n_states, design.arena.n_actions)
        for start in range(0, design.n_runs, runs_per_chunk):
            chunk = [path[start : start + runs_per_chunk] for path in paths]
            _play_in_groups(rule, design, n_states, chunk, rng)
        return paths
    for runs, period, actions, _ in _play_in_pairs(rule, design, rng):
        for path, chosen in zip(paths, actions):
            n_runs = len(chosen)
            n_actions = path.shape[2]
            cells = chosen + n_actions * np.arange(n_runs)[:, None]
            counts = np.bincount(cells.ravel(), minlength=n_runs * n_actions)
            path[runs, period] = counts.reshape(n_runs, n_actions)
    return paths


def draw_records(
    rule: DrawRule, design: Design, game: Game, rng: np.random.Generator
) -> RepeatedPlay:
    """Return the choices of single subjects. Each run is a session, and each fixed pair a run."""
    shape = design.n_runs, design.n_periods, sum(design.sizes)
    n_records = prod(shape)
    if n_records > _MAX_RECORDS:
        raise ValueError(f"These runs have {n_records:,} records; the limit is {_MAX_RECORDS:,}.")
    actions = np.empty(shape, dtype=np.int64)
    met = np.empty(shape, dtype=np.int64)
    for runs, period, chosen, opposed in _play_in_pairs(rule, design, rng):
        actions[runs, period] = np.hstack(chosen)
        met[runs, period] = np.hstack(opposed)
    return _as_records(design, game, actions, met)


def _as_records(design: Design, game: Game, actions: Array, met: Array) -> RepeatedPlay:
    """Label the actions that were chosen and met, which come by session, period and subject."""
    session, period, subject = np.indices(actions.shape).reshape(3, -1)
    side, seat = np.divmod(subject, design.sizes[0])
    has_two_roles = len(design.sizes) == 2

    columns = {"session": session + 1}
    if design.matching == "fixed":
        columns["pair"] = (seat if has_two_roles else seat // 2) + 1
    columns["subject"] = subject + 1
    columns["period"] = period + 1
    if has_two_roles:
        columns["player"] = np.array(["row", "col"])[side]
    labels = np.array([*game.row_labels, *game.col_labels], dtype=object)
    offsets = np.array([0, len(game.row_labels)])  # where each side's labels start
    columns["action"] = labels[offsets[side] + actions.ravel()]
    columns["opponent_action"] = labels[offsets[1 - side] + met.ravel()]
    game_of = np.zeros(actions.size, dtype=int)
    records = pd.DataFrame(columns)
    return make_play(
        records, [game], game_of, actions.ravel(), met.ravel(), matching=design.matching
    )


def trace_means(rule: Rule, role: Role, first: Array, size: int, n_periods: int) -> Array:
    """Return the paths of one population whose shares always equal its probabilities."""
    populations = Populations([rule], [role], [first])
    path = [first]
    for _ in range(n_periods - 1):
        populations.learn(observed([role], path[-1:], size))
        populations.check()
        path.append(populations.proba[0].copy(order="F"))
    return np.stack(path, axis=1)


def _runs_per_chunk(n_states: list[int], n_actions: list[int]) -> int:
    """Return how many runs to play at once, given each population's states in a run."""
    n_values = int(np.dot(n_states, n_actions))
    wanted = np.clip(_STATES_PER_CHUNK * max(n_actions), _VALUES_PER_CHUNK, _MOST_VALUES_PER_CHUNK)
    return max(1, int(wanted) // n_values)


def _play_in_groups(
    rule: DrawRule,
    design: Design,
    n_states: list[int],
    paths: list[Array],
    rng: np.random.Generator,
) -> None:
    """Fill the paths of some runs under mean matching. A run has one state, or one a subject."""
    roles = design.arena.roles
    sizes = design.sizes
    n_runs = len(paths[0])
    first = [for_each_agent(proba, n_runs * n) for proba, n in zip(design.first, n_states)]
    populations = Populations([rule(len(side), rng) for side in first], roles, first)

    def draw() -> list[Array]:
        populations.check()
        sides = zip(sizes, n_states, populations.proba)
        by_state = [draw_choices(size // n, proba, rng) for size, n, proba in sides]
        return [
            side if n == 1 else side.reshape(n_runs, n, -1).sum(axis=1)
            for side, n in zip(by_state, n_states)
        ]

    def see(shares: list[Array]) -> None:
        feedback = []
        for side, n in enumerate(n_states):
            seen = [each if n == 1 else each.repeat(n, axis=0) for each in shares]
            feedback.append(observed(roles, seen, sizes[0])[side])
        populations.learn(feedback)

    def learn(counts: list[Array]) -> None:
        see([np.divide(side, size, order="F") for side, size in zip(counts, sizes)])

    uniform = [for_each_agent(proba, n_runs) for proba in design.first]
    if design.initial == "period0":
        see(uniform)
    elif design.initial == "period0_sampled":
        learn([rng.multinomial(size, proba) for size, proba in zip(sizes, uniform)])
    for period in range(design.n_periods):
        if period == 0 and design.first_counts:
            counts = [for_each_agent(side, len(paths[0])) for side in design.first_counts]
        else:
            counts = draw()
        for path, side in zip(paths, counts):
            path[:, period] = side
        if period < design.n_periods - 1:
            learn(counts)


def _play_in_pairs(rule: DrawRule, design: Design, rng: np.random.Generator) -> Iterator[_Round]:
    """Yield each period of each chunk of the runs, under random or fixed matching."""
    roles = design.arena.roles
    size = design.sizes[0]  # two populations are of one size
    runs_per_chunk = _runs_per_chunk([size] * len(roles), design.arena.n_actions)
    for start in range(0, design.n_runs, runs_per_chunk):
        n_runs = min(runs_per_chunk, design.n_runs - start)
        first = [for_each_agent(proba, n_runs * size) for proba in design.first]
        subjects = Populations([rule(len(side), rng) for side in first], roles, first)
        if design.initial in ("period0", "period0_sampled"):
            subjects.learn(_imagined_period(design, n_runs * size, rng))
        for period in range(design.n_periods):
            if period == 0 and design.first_counts:
                actions = [_deal(counts, n_runs, rng) for counts in design.first_counts]
            else:
                subjects.check()
                drawn = [draw_actions(proba, rng) for proba in subjects.proba]
                actions = [side.reshape(n_runs, size) for side in drawn]
            met = _meet(actions, design.matching, rng)
            yield _Round(slice(start, start + n_runs), period, actions, met)
            if period < design.n_periods - 1:
                subjects.learn(_seen_in_pairs(design, actions, met))


def _deal(counts: Array, n_runs: int, rng: np.random.Generator) -> Array:
    """Hand out counted actions to the subjects of each run, at random."""
    actions = np.repeat(np.arange(len(counts)), counts.astype(int))
    return rng.permuted(np.tile(actions, (n_runs, 1)), axis=1)


def _meet(actions: list[Array], matching: str, rng: np.random.Generator) -> list[Array]:
    """Pair the subjects of each run, and return the action that each of them meets."""
    n_runs, size = actions[0].shape
    order = np.tile(np.arange(size), (n_runs, 1))
    if matching == "random":
        rng.permuted(order, axis=1, out=order)
    runs = np.arange(n_runs)[:, None]
    met = [np.empty_like(side) for side in actions]
    if len(actions) == 1:  # neighbours in the order meet
        left, right = order[:, 0::2], order[:, 1::2]
        met[0][runs, left] = actions[0][runs, right]
        met[0][runs, right] = actions[0][runs, left]
    else:  # the row players meet the column players in that order
        met[0] = actions[1][runs, order]
        met[1][runs, order] = actions[0]
    return met


def _seen_in_pairs(design: Design, actions: list[Array], met: list[Array]) -> list[Feedback]:
    feedback = []
    for role, chosen, opposed in zip(design.arena.roles, actions, met):
        n_actions, n_other_actions = role.payoffs.shape
        shares = one_hot(chosen, n_actions)
        other_shares = one_hot(opposed, n_other_actions)
        feedback.append(Feedback(role.payoffs, shares, other_shares, n_players=None))
    return feedback


def _imagined_period(design: Design, n_agents: int, rng: np.random.Generator) -> list[Feedback]:
    """Return a period of uniform play, which each subject imagines for themselves."""
    roles = design.arena.roles
    if design.initial == "period0_sampled":
        actions = [rng.integers(len(role.labels), size=n_agents) for role in roles]
        met = [rng.integers(len(role.other_labels), size=n_agents) for role in roles]
        return _seen_in_pairs(design, actions, met)
    feedback = []
    for role in roles:
        shares, other_shares = (np.full((n, n_agents), 1 / n).T for n in role.payoffs.shape)
        feedback.append(Feedback(role.payoffs, shares, other_shares, n_players=None))
    return feedback
