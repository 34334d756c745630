"""Observed play, stacked so that a dynamic can follow many runs or subjects at once.

An *agent* is whoever has a state: a run's population under mean matching, and otherwise a subject.
A *step* counts the periods that an agent has learned from. A period in which it met nobody, or an
unknown action, is no step, so the next choice is predicted as that period's was. A period that it
does learn from is a *lesson*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets import MISSING, RepeatedPlay, first_members, largest_within, number_groups
from gamelearn.games import AnyGame, is_symmetric

_SLIGHT_PADDING = 2000  # cells, which cost less than another loop over the periods


class Side(NamedTuple):
    """The agents that have one role. Those that end early go on with play that nothing reads."""

    role: int  # 0 for rows, and 1 for columns
    records: Array  # the positions of its records
    agents: Array  # of each record
    steps: Array  # of each record
    shares: Array  # (n_steps - 1, n_actions, n_agents)
    # The opponents' shares, likewise. For single subjects it has one row: the action that they met.
    seen: Array
    n_players: Array | None  # (n_steps - 1, 1, n_agents), for a population that plays itself


class Block(NamedTuple):
    """Agents who play one game, for about as long."""

    game: AnyGame
    runs: Array  # of each agent
    n_populations: int
    sides: list[Side]
    sizes: list[int] | None  # of the populations at the start; None for single subjects


class _Choices(NamedTuple):
    """The choices of one side of a block."""

    role: int
    records: Array
    agents: Array
    steps: Array
    teaches: Array  # whether the agent learns from the record's period


def blocks_of_runs(play: RepeatedPlay, most_agents: int) -> Iterator[Block]:
    """Stack the runs that share a game and the sizes of their populations."""
    runs = play.record_places
    n_present = _count_present(play)
    is_lone = play.n_populations[runs] == 1
    teaches = np.where(is_lone, n_present[:, 0] >= 2, n_present.min(axis=1) >= 1)
    if not teaches.any():
        raise ValueError(
            "No run can be followed, since nobody has anybody to meet. A run needs two players of "
            "one population, or one of each."
        )
    steps = _count_steps(runs, play.record_periods, teaches)

    sizes = np.full((len(play), 2), 2)  # which stays only for a run that never learns
    is_first = teaches & (steps == 0)
    sizes[runs[is_first]] = np.maximum(n_present[is_first], 1)
    kinds = number_groups([play.game_numbers, play.n_populations, *sizes.T])
    for records, agents in _stacks(runs, kinds, steps, most_agents):
        members = runs[records[first_members(agents)]]  # the run of each agent
        run = members[0]
        n_populations = play.n_populations[run]
        choices = []
        for role in range(n_populations):
            has_role = play.record_sides[records] == role
            kept = records[has_role]
            choices.append(_Choices(role, kept, agents[has_role], steps[kept], teaches[kept]))
        sides = _sides_of_runs(play, choices, members, steps[records].max())
        yield Block(
            play.games[run], members, n_populations, sides, sizes[run, :n_populations].tolist()
        )


def blocks_of_subjects(play: RepeatedPlay, selected: Array, most_agents: int) -> Iterator[Block]:
    """Stack the subjects who share a game and a role, and have some of the ``selected`` records."""
    histories = play.record_histories
    assert histories is not None
    opponent_actions = play.record_opponent_actions
    teaches = (opponent_actions != MISSING) & (play.weights > 0)
    steps = _count_steps(histories, play.record_periods, teaches)
    firsts = first_members(histories)
    run_of = play.record_places[firsts]
    role_of = play.record_sides[firsts]
    kinds = number_groups([play.game_numbers[run_of], play.n_populations[run_of], role_of])
    wanted = np.unique(histories[selected])
    followed = np.flatnonzero(np.isin(histories, wanted))
    owners = np.searchsorted(wanted, histories[followed])
    for places, agents in _stacks(owners, kinds[wanted], steps[followed], most_agents):
        records = followed[places]
        members = histories[records[first_members(agents)]]  # the subject of each agent
        run = run_of[members[0]]
        role = role_of[members[0]]
        n_actions = play.n_actions[run, role]
        choices = _Choices(role, records, agents, steps[records], teaches[records])
        shape = choices.steps.max(), len(members)
        played = _tally(choices, play.record_executed, play.weights, n_actions, shape)
        met = np.zeros((shape[0], 1, shape[1]), dtype=np.int64)
        is_read = choices.teaches & (choices.steps < shape[0])
        met[choices.steps[is_read], 0, agents[is_read]] = opponent_actions[records[is_read]]
        side = Side(
            role=role,
            records=records,
            agents=agents,
            steps=choices.steps,
            shares=played / played.sum(axis=1, keepdims=True),
            seen=met,
            n_players=None,
        )
        # The opponents themselves may be absent, as when a computer plays the other role.
        game = play.games[run]
        are_alike = game.n_players > 2 or is_symmetric(game.payoffs)
        n_populations = play.n_populations[run] if are_alike else 2
        yield Block(game, run_of[members], n_populations, [side], sizes=None)


def _count_present(play: RepeatedPlay) -> Array:
    """Count, for each record, the row and the column players who chose in its run and period."""
    moments = number_groups([play.record_places, play.record_periods])
    n_present = np.zeros((moments.max() + 1, 2))
    np.add.at(n_present, (moments, play.record_sides), play.weights)
    return n_present[moments]


def _sides_of_runs(
    play: RepeatedPlay, choices: list[_Choices], runs: Array, n_lessons: int
) -> list[Side]:
    """Stack each population's choices, in a block whose agents are these runs."""
    n_actions = play.n_actions[runs[0]]
    shape = n_lessons, len(runs)
    counts = [
        _tally(side, play.record_executed, play.weights, n_actions[side.role], shape)
        for side in choices
    ]
    totals = [side.sum(axis=1, keepdims=True) for side in counts]
    shares = [side / total for side, total in zip(counts, totals)]
    opposing_shares = shares[::-1]  # a lone population meets itself
    return [
        Side(
            role=side.role,
            records=side.records,
            agents=side.agents,
            steps=side.steps,
            shares=shares[side.role],
            seen=opposing_shares[side.role],
            n_players=totals[0] if len(choices) == 1 else None,
        )
        for side in choices
    ]


def _count_steps(owners: Array, periods: Array, teaches: Array) -> Array:
    """Count, for each record, the earlier periods that its run or subject learned from."""
    width = periods.max() + 1
    moments = owners * width + periods
    lessons = np.unique(moments[teaches])
    return np.searchsorted(lessons, moments) - np.searchsorted(lessons, owners * width)


def _stacks(
    owners: Array, kinds: Array, steps: Array, most_agents: int
) -> Iterator[tuple[Array, Array]]:
    """Yield the records of each block, and their agents in it.

    Runs or subjects of one kind go together, the longest first, until padding would make up more
    than half of the block.
    """
    lengths = largest_within(owners, steps) + 1
    block_of = np.empty(len(kinds), dtype=int)
    agent_of = np.empty(len(kinds), dtype=int)
    block = -1
    kind = -1  # of the block that is being filled; no owner has this one
    n_agents = 0
    longest = 0
    n_filled = 0  # the sum of its agents' lengths
    for owner in np.lexsort([-lengths, kinds]).tolist():
        n_filled += lengths[owner]
        is_sparse = longest * (n_agents + 1) > 2 * n_filled + _SLIGHT_PADDING
        if kinds[owner] != kind or n_agents == most_agents or is_sparse:
            block += 1
            kind = kinds[owner]
            longest = lengths[owner]
            n_filled = lengths[owner]
            n_agents = 0
        block_of[owner] = block
        agent_of[owner] = n_agents
        n_agents += 1

    record_blocks = block_of[owners]
    order = np.argsort(record_blocks, kind="stable")
    block_ends = np.cumsum(np.bincount(record_blocks))
    for records in np.split(order, block_ends[:-1]):
        yield records, agent_of[owners[records]]


def _tally(
    choices: _Choices, actions: Array, weights: Array, n_actions: int, shape: tuple[int, int]
) -> Array:
    """Count actions by step, action and agent. Past an agent's end, each is counted once."""
    n_lessons, n_agents = shape
    is_read = choices.teaches & (choices.steps < n_lessons)
    records = choices.records[is_read]
    counts = np.zeros((n_lessons, n_actions, n_agents))
    cells = choices.steps[is_read], actions[records], choices.agents[is_read]
    np.add.at(counts, cells, weights[records])
    return np.where(counts.any(axis=1, keepdims=True), counts, 1.0)
