"""Whose history each choice belongs to, and the matching of each run."""

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import STAGE, TEAMS
from gamelearn.datasets._grouping import (
    count_groups,
    first_members,
    group_by,
    largest_within,
    lie_within,
    number_groups,
)
from gamelearn.datasets._lookup import MISSING
from gamelearn.datasets._meetings import NOBODY, partners_in
from gamelearn.datasets._runs import RunNumbers
from gamelearn.datasets._units import Units

#: The matching of a run whose partners stay for a while and then change, with no match to say so.
STRETCHES = "changing at times"
#: The matching of a run that the records do not show.
UNKNOWN = "unknown"

_MIRRORED_SHARE = 0.7  # of the subjects; it allows for fixed pairs in which some partners leave
# Three standard errors, doubled since up to four subjects keep their partners by one draw.
_BEYOND_CHANCE = 6


def number_histories(choices: Choices, units: Units) -> Array | None:
    """Give a subject a history in each run, and in each role if roles differ.

    Without subjects, a population of one is a subject. Counts of several have no histories.
    """
    table = choices.table
    do_roles_matter = choices.has_two_roles | ("subject" not in table or "player" in units.within)
    if not do_roles_matter.all():
        table = table.assign(player=pd.Series(np.where(do_roles_matter, choices.role_of, 0)))
    names = [*STAGE, *TEAMS, "subject", "player"]
    histories = group_by(table, names)
    if "subject" in table and "count" not in table:
        return histories
    n_at_once = np.bincount(group_by(table, [*names, "period"]), choices.counts)
    return histories if n_at_once.max() <= 1 else None


def opponents_in_twos(choices: Choices, runs: RunNumbers) -> Array:
    """Return the actions met in runs of two players, who can only have met each other."""
    is_there = choices.has_chosen & (choices.counts > 0)
    moments = number_groups([runs.run_of, runs.period_of, is_there])
    fullest = largest_within(runs.run_of, np.bincount(moments, is_there)[moments])
    partners = partners_in(moments)
    is_known = (partners != NOBODY) & (fullest[runs.run_of] == 2)
    is_known &= ~choices.has_two_roles | (choices.role_of != choices.role_of[partners])
    return np.where(is_known, choices.executed_of[partners], MISSING)


def matchings_of_partners(
    choices: Choices, runs: RunNumbers, histories: Array, partners: Array
) -> Array:
    """Return each run's matching, given the row of each subject's partner."""
    if "pair" in choices.table:  # only pairs that last keep that name
        return np.full(len(runs.names), "fixed", dtype=object)
    # Sorted, these keys list each history's partners, and the periods with each of them.
    n_histories = count_groups(histories)
    n_periods = count_groups(runs.period_of) + 1
    keys = (histories * n_histories + histories[partners]) * n_periods + runs.period_of
    keys = np.sort(keys[partners != NOBODY])
    owners = keys // (n_histories * n_periods)
    n_meetings = np.bincount(owners, minlength=n_histories)
    n_partners = np.bincount(owners, np.diff(keys // n_periods, prepend=-1) > 0, n_histories)
    n_stays = np.bincount(owners[1:], np.diff(keys) == 1, n_histories)

    firsts = first_members(histories)
    run_of = runs.run_of[firsts]
    treatment_of = group_by(choices.table, ["study", "treatment", "game"])[firsts]
    changes = n_partners > 1
    by_chance = np.bincount(treatment_of, changes * (n_meetings - 1) / np.maximum(n_partners, 1))
    surplus = np.bincount(treatment_of, changes * n_stays) - by_chance
    matchings = np.full(len(runs.names), "random", dtype=object)
    matchings[run_of[(surplus > _BEYOND_CHANCE * np.sqrt(by_chance))[treatment_of]]] = STRETCHES
    matchings[(np.bincount(run_of) <= 2) & (np.bincount(run_of, changes) == 0)] = "fixed"
    return matchings


def matchings_of_actions(choices: Choices, runs: RunNumbers, histories: Array) -> tuple[Array, str]:
    """Return each run's matching, where only the opponents' actions are known; and any doubt.

    In fixed pairs, each history mirrors another. Under any matching, each period mirrors itself.
    A short run may look fixed by chance, so all runs of a treatment are judged together.
    """
    table = choices.table
    moments = group_by(table, [*STAGE, *TEAMS, "period"])
    is_seen = choices.has_chosen & (choices.opponent_of != MISSING) & (choices.counts > 0)
    width = max(max(game.payoffs.shape) for game in choices.games)

    def hashed(played: Array, met: Array) -> Array:
        return pd.util.hash_array((moments * width + played) * width + met) * is_seen

    own = hashed(choices.executed_of, choices.opponent_of)
    mirrored = hashed(choices.opponent_of, choices.executed_of)
    treatments = group_by(table, ["study", "treatment", "game"])
    is_fixed = _is_usual(
        _share_mirrored(_add_up(histories, own), _add_up(histories, mirrored)),
        treatments[first_members(histories)],
    )
    n_seen = np.bincount(moments, is_seen)[moments]
    is_even = (n_seen % 2 == 0) & (n_seen > 0)
    is_mirrored = _add_up(moments, own - mirrored).to_numpy()[moments] == 0
    is_closed = _is_usual(is_even & is_mirrored, treatments)
    by_treatment = np.select([is_fixed, is_closed], ["fixed", "random"], UNKNOWN).astype(object)

    is_whole = n_seen == largest_within(runs.run_of, np.bincount(moments)[moments])[runs.run_of]
    meets_computers = choices.has_two_roles & (np.ptp(choices.role_of) == 0)
    is_copy = np.array_equal(own, mirrored) and not lie_within(moments, choices.executed_of)
    is_suspect = is_whole & is_even & (~is_mirrored | is_copy) & ~meets_computers
    row = int(is_suspect.argmax())
    doubt = (
        f"{table.where(row)}: the opponents' actions are not the other subjects' own, first in "
        f"period {table.text('period', row)}. Unless some subjects were left out, check that "
        "opponent_action is of the same period or, if moves could go wrong, name those that were "
        "carried out with columns={'executed': ...}."
    )
    return by_treatment[treatments[first_members(runs.run_of)]], doubt if is_suspect.any() else ""


def _add_up(groups: Array, hashes: Array) -> pd.Series:
    """Return a hash for each group, whatever the order of its rows."""
    sums = np.zeros(count_groups(groups), dtype=np.uint64)
    np.add.at(sums, groups, hashes)
    return pd.Series(sums)


def _share_mirrored(paths: pd.Series, mirrored_paths: pd.Series) -> Array:
    """Return, for each history, the share of those like it for which there is a mirror image."""
    tallies = paths.value_counts()
    n_alike = paths.map(tallies).to_numpy()
    n_mirrors = mirrored_paths.map(tallies).fillna(0).to_numpy()
    # Those who always met their own action mirror each other, two by two.
    n_paired = n_alike - n_alike % 2
    return np.where(paths == mirrored_paths, n_paired, np.minimum(n_alike, n_mirrors)) / n_alike


def _is_usual(is_mirrored: Array, treatments: Array) -> Array:
    """Mark the treatments in which enough is mirrored."""
    return np.bincount(treatments, is_mirrored) >= _MIRRORED_SHARE * np.bincount(treatments)
