"""Where a history restarts: stretches of periods, the runs, and the periods that a run skips."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_plain
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import STAGE, TEAMS
from gamelearn.datasets._grouping import (
    codes_of,
    count_groups,
    count_within,
    first_members,
    group_by,
    largest_within,
    lie_within,
    number_groups,
)
from gamelearn.datasets._lookup import ROLE_NAMES


class Stretches(NamedTuple):
    """The stretches of periods in which a column keeps its value, where there are several."""

    lengths: Array
    return_to_a_value: bool
    number_of: Array  # each row's stretch within its session, from 1


class RunNumbers(NamedTuple):
    """Each row's run and its period in it, from 0, and the runs' names."""

    run_of: Array
    period_of: Array
    names: list[str]


def find_stretches(table: Tidy, cells: pd.Series, *, by_subject: bool = False) -> Stretches | None:
    """Return a column's stretches, or None if it varies within a period, or never changes."""
    names = [*STAGE] if "session" in table else [*STAGE, "run", "group"]
    if by_subject:
        names = [*STAGE, "subject"]
    moments = group_by(table, [*names, "period"])
    if "period" not in table or not lie_within(moments, cells):
        return None
    firsts = first_members(moments)
    sessions = group_by(table, names)
    order = np.lexsort([as_plain(table["period"].iloc[firsts]), sessions[firsts]])
    sessions, codes = sessions[firsts[order]], codes_of(cells)[firsts[order]]

    is_new_session = np.diff(sessions, prepend=-1) != 0
    is_start = is_new_session | (codes != np.roll(codes, 1))
    session_of = sessions[is_start]
    is_cut = np.bincount(session_of)[session_of] > 1
    if not is_cut.any():
        return None
    n_so_far = np.cumsum(is_start)
    numbers = np.empty_like(order)
    numbers[order] = n_so_far - n_so_far[is_new_session][sessions] + 1
    n_values = count_groups(number_groups([session_of, codes[is_start]]))
    return Stretches(
        lengths=np.diff(np.flatnonzero(is_start), append=len(order))[is_cut],
        return_to_a_value=n_values < len(session_of),
        number_of=numbers[moments],
    )


def with_matches(table: Tidy) -> Tidy:
    """Check the matches. Without any, a treatment that comes back starts one with each stretch."""
    if "match" in table and "subject" in table:
        stretches = find_stretches(table.assign(match=None), table["match"], by_subject=True)
        if stretches and (stretches.return_to_a_value or stretches.lengths.max() == 1):
            header = table["match"].name
            raise ValueError(
                f"{table.name}: a match is a stretch of periods, after which learning starts "
                f"afresh, but {header!r} changes back and forth, or in every period. If it numbers "
                f"each period's pairs, add columns={{'pair': {header!r}}}; if not, "
                f"columns={{'ignore': {header!r}}}."
            )
    elif "match" not in table and "treatment" in table:
        stretches = find_stretches(table.assign(treatment=None), table["treatment"])
        if stretches and stretches.return_to_a_value and stretches.lengths.min() > 1:
            return table.assign(match=pd.Series(stretches.number_of, name="match"))
    return table


def find_runs(choices: Choices) -> tuple[RunNumbers, str]:
    """Sort all rows into runs, those without a choice too. Also return any doubt about a gap."""
    table = choices.table
    run_of = group_by(table, [*STAGE, *TEAMS])
    firsts = first_members(run_of)
    periods = as_plain(table["period"]).to_numpy()
    starts = -largest_within(run_of, -periods)
    # The runs of a stage start together, unless its subjects may come from others at any time.
    stages = group_by(table, STAGE)[firsts]
    if "match" not in table and ("session" in table or not stages.any()):
        starts = -largest_within(stages, -starts)[stages]
    of_runs = table.take(firsts)
    labels = [of_runs.texts(name) for name in ("session", *TEAMS) if name in table]
    names = [" ".join(parts) for parts in zip(*labels)] or [""] * len(firsts)
    runs = RunNumbers(run_of, periods - starts[run_of], names)
    return runs, _check_no_gaps(choices, runs, starts)


def _check_no_gaps(choices: Choices, runs: RunNumbers, starts: Array) -> str:
    """Refuse a period without rows. Where choices are counted, each population needs some.

    A pair whose subjects are named may miss up to half of its periods. Return a warning of that.
    """
    table = choices.table
    sides = [] if "subject" in table else ["player"]
    populations = group_by(table, [*STAGE, *TEAMS, *sides])
    moments = group_by(table, [*STAGE, *TEAMS, *sides, "period"])
    filled = first_members(moments)[np.bincount(moments, choices.counts) > 0]  # a row of each
    firsts = first_members(populations)
    n_periods = np.bincount(populations[filled], minlength=len(firsts))
    lengths = largest_within(runs.run_of, runs.period_of)[runs.run_of[firsts]] + 1
    short = np.flatnonzero(n_periods < lengths)
    if not short.size:
        return ""
    may_skip = np.zeros(len(firsts), dtype=bool)
    if not sides and "opponent_action" in table:
        may_skip = (count_within(populations, table["subject"]) <= 2) & (2 * n_periods >= lengths)
    by_population = filled[np.argsort(populations[filled], kind="stable")]
    periods = np.split(runs.period_of[by_population], np.cumsum(n_periods))
    for population in short[np.argsort(may_skip[short], kind="stable")]:  # the errors first
        row, played = firsts[population], set(periods[population].tolist())
        start = starts[runs.run_of[row]]
        gaps = (str(start + step) for step in range(lengths[population]) if step not in played)
        # A row that was left out may belong to any run.
        period = next((gap for gap in gaps if gap not in choices.dropped_periods), None)
        if period is not None:
            message = f"{_name_run(table, runs, row)} has a missing period, {period}"
            if sides and "player" in table:
                message += f" for the {ROLE_NAMES[choices.role_of[row]]} players"
            if not may_skip[population]:
                raise ValueError(f"{message}.{_about_changing_games(table)}")
            return f"{message}. A pair learns nothing from a period that it misses."
    return ""


def _about_changing_games(table: Tidy) -> str:
    subjects = group_by(table, ["study", "session", "subject"])
    if "subject" not in table or "game" not in table or lie_within(subjects, table["game"]):
        return ""
    return (
        " A history is of one game, played without a break. If the games take turns, read the "
        "choices as one-shot."
    )


def _name_run(table: Tidy, runs: RunNumbers, row: int) -> str:
    names = [name for name in ("match", "game", "treatment", "study") if name in table]
    labels = [
        f" of {name} {table.text(name, row)!r}" for name in names if table[name].nunique() > 1
    ]
    return f"{table.name}: run {runs.names[runs.run_of[row]]!r}{''.join(labels)}"
