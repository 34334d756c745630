"""Sorting choices into runs, and checking that no period is skipped."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import RUN_LABELS
from gamelearn.datasets._grouping import (
    combine,
    count_groups,
    count_within,
    first_members,
    group_by,
)
from gamelearn.datasets._lookup import ROLE_WORDS
from gamelearn.datasets._matching import have_one_line_a_period
from gamelearn.datasets._reading import Choices
from gamelearn.datasets._records import CONDITIONS


class RunNumbers(NamedTuple):
    """Each line's run and its period in it, from 0, and the runs' names."""

    run_of: Array
    period_of: Array
    names: list[str]


def find_runs(choices: Choices) -> RunNumbers:
    """Sort all lines into runs, those without a choice too."""
    table = choices.table
    if "match" in table and "subject" in table:
        _check_matches(table)
    run_of = group_by(table, [*CONDITIONS, *RUN_LABELS], choices.game_of)
    firsts = first_members(run_of)
    periods = table["period"].to_series().to_numpy()
    spans = pd.Series(periods).groupby(run_of).agg(["min", "max"])
    ends = spans["max"].to_numpy()
    starts = _starts(table, firsts, spans["min"].to_numpy(), ends)

    labels = [table[name].take(firsts).cells() for name in RUN_LABELS if name in table]
    names = [" ".join(parts) for parts in zip(*labels)] or [""] * len(firsts)
    runs = RunNumbers(run_of, periods - starts[run_of], names)
    _check_no_gaps(choices, runs, starts, ends - starts + 1)
    return runs


def _check_matches(table: Tidy) -> None:
    """Refuse a column of matches that numbers each period's pairs, and no stretches of periods."""
    people = group_by(table, ["study", "treatment", "session", "game", "subject"])
    periods = table["period"].to_series().to_numpy()
    matches = table["match"].codes
    if not have_one_line_a_period(table, people):  # each match counts from 1
        return
    order = np.lexsort([periods, people])
    is_same_person = np.diff(people[order]) == 0
    n_steps = is_same_person.sum()
    n_changes = np.sum(is_same_person & (np.diff(matches[order]) != 0))
    # Somebody who never returns to a match changes once for each match but their first.
    n_later_matches = count_groups(combine([people, matches])) - count_groups(people)
    is_returning = n_changes > n_later_matches
    is_always_changing = n_changes > 0 and n_changes == n_steps
    if is_returning or is_always_changing:
        header = table["match"].header
        raise ValueError(
            f"{table.name}: a match is a stretch of periods, after which learning starts afresh, "
            f"but {header!r} changes back and forth, or in every period. If it numbers each "
            f"period's pairs, pass columns={{'pair': {header!r}}}; if not, "
            f"columns={{'ignore': {header!r}}}."
        )


def _starts(table: Tidy, firsts: Array, own_starts: Array, ends: Array) -> Array:
    """Return the period in which each run should start: that of the others of its game.

    A match starts when it does, and so does a run that follows on another game or treatment.
    """
    if "match" in table:
        return own_starts
    runs = table.take(firsts)
    conditions = group_by(runs, ["study", "treatment", "game"])
    starts = pd.Series(own_starts).groupby(conditions).transform("min").to_numpy(copy=True)
    late = np.flatnonzero(own_starts > starts)
    if not late.size:
        return starts

    sessions = group_by(runs, ["study", "session"])
    conditions_ending: dict[tuple[int, int], set[int]] = {}  # by session and period
    for session, end, condition in zip(sessions, ends, conditions):
        conditions_ending.setdefault((session, end), set()).add(condition)
    for run in late:
        just_ended = conditions_ending.get((sessions[run], own_starts[run] - 1), set())
        if just_ended - {conditions[run]}:
            starts[run] = own_starts[run]
    return starts


def _check_no_gaps(choices: Choices, runs: RunNumbers, starts: Array, lengths: Array) -> None:
    """Refuse a period without lines. Where choices are counted, each population needs some.

    A pair whose subjects are named may miss up to half of its periods, with a warning.
    """
    table = choices.table
    sides = np.zeros_like(choices.role_of) if "subject" in table else choices.role_of
    has_two_sides = np.bincount(runs.run_of, sides) > 0
    is_filled = choices.counts > 0
    n_periods = _count_periods(runs, sides, is_filled)
    is_short = n_periods < lengths[:, None]
    is_short[~has_two_sides, 1] = False
    if not is_short.any():
        return

    # A line that has neither a choice nor all its labels may belong to any run.
    excused = set(choices.unplaced["period"].keys)
    may_skip = _are_named_pairs(table, runs) & (n_periods[:, 0] >= lengths / 2)
    warning = ""
    for run, side in np.argwhere(is_short):
        if may_skip[run] and warning:
            continue
        is_of_side = (runs.run_of == run) & (sides == side) & is_filled
        played = set((starts[run] + runs.period_of[is_of_side]).tolist())
        expected = range(starts[run], starts[run] + lengths[run])
        period = _first_gap(expected, played, excused)
        if period is None:
            continue
        who = f" for the {ROLE_WORDS[side]} players" if has_two_sides[run] else ""
        message = f"{_name_run(table, runs, run)} has a missing period, {period}{who}."
        if not may_skip[run]:
            raise ValueError(message)
        warning = f"{message} A pair learns nothing from a period that it misses."
    if warning:
        warnings.warn(warning, stacklevel=4)


def _count_periods(runs: RunNumbers, sides: Array, is_filled: Array) -> Array:
    """Count the periods in which each side of each run has lines, in shape (n_runs, 2)."""
    populations = (2 * runs.run_of + sides)[is_filled]
    firsts = first_members(combine([populations, runs.period_of[is_filled]]))
    return np.bincount(populations[firsts], minlength=2 * len(runs.names)).reshape(-1, 2)


def _are_named_pairs(table: Tidy, runs: RunNumbers) -> Array:
    """Mark the runs of up to two named subjects, who know their opponent's action."""
    if "subject" not in table or "opponent_action" not in table:
        return np.zeros(len(runs.names), dtype=bool)
    return count_within(runs.run_of, table["subject"].codes) <= 2


def _first_gap(expected: range, played: set[int], excused: set[str]) -> int | None:
    for period in expected:
        if period not in played and str(period) not in excused:
            return period
    return None


def _name_run(table: Tidy, runs: RunNumbers, run: int) -> str:
    first = int(np.argmax(runs.run_of == run))
    within = "".join(
        f" of {name} {table[name].text(first)!r}"
        for name in ("match", "game", "treatment", "study")
        if name in table and len(table[name].values) > 1
    )
    return f"{table.name}: run {runs.names[run]!r}{within}"
