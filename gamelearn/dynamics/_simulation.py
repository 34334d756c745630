"""Drawing paths of play."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets import Design
from gamelearn.dynamics._arena import Role
from gamelearn.dynamics._design import Simulation, draw_lengths
from gamelearn.dynamics._draws import draw_actions, draw_choices
from gamelearn.dynamics._feedback import Feedback, SubjectFeedback, one_hot
from gamelearn.dynamics._pairing import draw_order, meet, meet_in_groups, round_robin
from gamelearn.dynamics._play import Populations, Rule, for_each_agent, observed
from gamelearn.dynamics._setting import Setting

_VALUES_PER_CHUNK = 24_000  # the arrays of a chunk of runs then stay in the cache
# With many actions a chunk is larger, since a draw takes a numpy call for each action.
_STATES_PER_CHUNK, _MOST_VALUES_PER_CHUNK = 2000, 240_000


class Round(NamedTuple):
    """One period of some sessions. Each population has an array by session and subject."""

    sessions: slice
    match: int
    period: int
    actions: list[Array]
    executed: list[Array]
    opponent_actions: list[Array]
    order: Array  # in which they were seated


def draw_runs(simulation: Simulation, rng: np.random.Generator) -> Any:
    """Return what :meth:`Dynamic.simulate` does."""
    lengths = draw_lengths(simulation, rng)
    populations: list[Any] = []
    for counts in draw_counts(simulation, lengths, rng):
        runs = counts.reshape(lengths.size, *counts.shape[2:])
        if simulation.design.n_periods is None:
            populations.append([run[:length].copy() for run, length in zip(runs, lengths.flat)])
        else:
            populations.append(runs)
    return populations[0] if len(populations) == 1 else tuple(populations)


def draw_counts(simulation: Simulation, lengths: Array, rng: np.random.Generator) -> list[Array]:
    """Return each population's counts, by session, match, period and action.

    ``lengths`` is by session and match. Past its length, a match holds counts that mean nothing.
    """
    paths = empty_counts(simulation, lengths)
    if simulation.design.matching != "mean":
        for played in play_in_pairs(simulation, lengths, rng):
            add_counts(paths, played)
        return paths
    # Subjects who are alike share one state.
    n_states = [1 if simulation.are_alike else size for size in simulation.design.sizes]
    runs_per_chunk = _runs_per_chunk(n_states, simulation.arena.n_actions)
    for start in range(0, len(lengths), runs_per_chunk):
        chunk = slice(start, start + runs_per_chunk)
        rules = [simulation.rule(len(lengths[chunk]) * n, rng) for n in n_states]
        for match, longest in enumerate(lengths[chunk].max(axis=0)):
            of_match = [path[chunk, match, :longest] for path in paths]
            _play_in_groups(simulation, rules, n_states, of_match, rng)
    return paths


def empty_counts(simulation: Simulation, lengths: Array) -> list[Array]:
    """Make room for :func:`draw_counts`."""
    shape = *lengths.shape, lengths.max()
    # The sessions lie innermost in memory, since each period is written for all of them at once.
    return [np.zeros((*shape, n), dtype=np.int64, order="F") for n in simulation.arena.n_actions]


def add_counts(paths: list[Array], played: Round) -> None:
    """Write one period's counts."""
    for path, chosen in zip(paths, played.actions):
        path[played.sessions, played.match, played.period] = count_by_row(chosen, path.shape[3])


def count_by_row(numbers: Array, n_values: int) -> Array:
    """Count how often each number from 0 occurs in each row."""
    n_rows = len(numbers)
    cells = numbers + n_values * np.arange(n_rows)[:, None]
    return np.bincount(cells.ravel(), minlength=n_rows * n_values).reshape(n_rows, n_values)


def trace_means(rule: Rule, role: Role, first: Array, design: Design) -> Array:
    """Return the paths of one population whose shares always equal its probabilities."""
    (size,) = design.sizes
    populations = Populations([rule], [role], [first])
    path = [first]
    for _ in range(design.most_periods - 1):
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
    simulation: Simulation,
    rules: list[Rule],
    n_states: list[int],
    paths: list[Array],
    rng: np.random.Generator,
) -> None:
    """Fill the paths of some runs under mean matching. A run has one state, or one a subject."""
    roles = simulation.arena.roles
    sizes = simulation.design.sizes
    n_runs, n_periods, _ = paths[0].shape
    first = [for_each_agent(proba, n_runs * n) for proba, n in zip(simulation.first, n_states)]
    populations = Populations(rules, roles, first)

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

    uniform = [for_each_agent(proba, n_runs) for proba in simulation.first]
    if simulation.initial == "period0":
        see(uniform)
    elif simulation.initial == "period0_sampled":
        learn([rng.multinomial(size, proba) for size, proba in zip(sizes, uniform)])
    for period in range(n_periods):
        if period == 0 and simulation.first_counts:
            counts = [for_each_agent(side, len(paths[0])) for side in simulation.first_counts]
        else:
            counts = draw()
        for path, side in zip(paths, counts):
            path[:, period] = side
        if period < n_periods - 1:
            learn(counts)


def play_in_pairs(
    simulation: Simulation, lengths: Array, rng: np.random.Generator
) -> Iterator[Round]:
    """Yield each period of each chunk of the sessions, under random or fixed matching."""
    size = simulation.design.sizes[0]  # two populations are of one size
    n_actions = simulation.arena.n_actions
    runs_per_chunk = _runs_per_chunk([size] * len(n_actions), n_actions)
    for start in range(0, len(lengths), runs_per_chunk):
        sessions = slice(start, min(start + runs_per_chunk, len(lengths)))
        n_subjects = len(lengths[sessions]) * size
        rules = [simulation.rule(n_subjects, rng) for _ in n_actions]
        yield from play_sessions(simulation, rules, sessions, lengths[sessions].max(axis=0), rng)


def play_sessions(
    simulation: Simulation,
    rules: list[Rule],
    sessions: slice,
    lengths: Array,
    rng: np.random.Generator,
) -> Iterator[Round]:
    """Yield each period of some sessions, given each population's rule and each match's length."""
    design, roles = simulation.design, simulation.arena.roles
    shape = n_sessions, size = sessions.stop - sessions.start, design.sizes[0]
    first = [for_each_agent(proba, n_sessions * size) for proba in simulation.first]
    settings = [Setting.of(design, role.payoffs.shape, n_sessions * size) for role in roles]
    group = roles[0].group if roles[0].n_players > 2 else None
    for match, length in enumerate(lengths):
        seating = draw_order(shape, rng) if group else round_robin(design, match)[None]
        seated = [role.within(setting.itself) for role, setting in zip(roles, settings)]
        subjects = Populations(rules, seated, first)
        if simulation.initial in ("period0", "period0_sampled"):
            subjects.learn(_imagined_period(simulation, n_sessions * size, rng))
        for period in range(length):
            if period == 0 and simulation.first_counts:
                actions = [_deal(counts, n_sessions, rng) for counts in simulation.first_counts]
            else:
                subjects.check()
                actions = [draw_actions(proba, rng).reshape(shape) for proba in subjects.proba]
            executed = _carried_out(simulation, actions, rng)
            order = seating if design.matching == "fixed" else draw_order(shape, rng)
            met = [meet_in_groups(group, executed[0], order)] if group else meet(executed, order)
            yield Round(sessions, match, period, actions, executed, met, order)
            if period == 0 and match < len(lengths) - 1:
                seen = _seen_by_subjects(simulation, executed, met)
                settings = [setting.after(opening) for setting, opening in zip(settings, seen)]
            if period < length - 1:
                subjects.learn(_seen_by_subjects(simulation, executed, met))


def _carried_out(
    simulation: Simulation, actions: list[Array], rng: np.random.Generator
) -> list[Array]:
    """Replace some choices, under noise, by any one of the other actions."""
    if not simulation.design.noise:
        return actions
    executed = []
    for chosen, n_actions in zip(actions, simulation.arena.n_actions):
        slips = rng.random(chosen.shape) < simulation.design.noise
        executed.append((chosen + slips * rng.integers(1, n_actions, chosen.shape)) % n_actions)
    return executed


def _deal(counts: Array, n_runs: int, rng: np.random.Generator) -> Array:
    """Hand out counted actions to the subjects of each run, at random."""
    actions = np.repeat(np.arange(len(counts)), counts.astype(int))
    return rng.permuted(np.tile(actions, (n_runs, 1)), axis=1)


def _seen_by_subjects(
    simulation: Simulation, actions: list[Array], met: list[Array]
) -> list[Feedback]:
    return [
        SubjectFeedback(role.payoffs, one_hot(chosen, len(role.labels)), opposed)
        for role, chosen, opposed in zip(simulation.arena.roles, actions, met)
    ]


def _imagined_period(
    simulation: Simulation, n_agents: int, rng: np.random.Generator
) -> list[Feedback]:
    """Return a period of uniform play, which each subject imagines for themselves."""
    roles = simulation.arena.roles
    if simulation.initial == "period0_sampled":
        actions = [rng.integers(len(role.labels), size=n_agents) for role in roles]
        met = [rng.choice(len(role.at_random), n_agents, p=role.at_random) for role in roles]
        return _seen_by_subjects(simulation, actions, met)
    feedback = []
    for role in roles:
        shares = np.full((len(role.labels), n_agents), 1 / len(role.labels)).T
        other_shares = np.tile(role.at_random[:, None], n_agents).T
        feedback.append(Feedback(role.payoffs, shares, other_shares, n_players=None))
    return feedback
