"""The opponents in repeated play: finding them, and checking what the lines say of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import PERIOD_GROUP, RUN_LABELS
from gamelearn.datasets._duplicates import check_one_choice_a_period
from gamelearn.datasets._grouping import combine, group_by, group_sizes
from gamelearn.datasets._lines import Lines
from gamelearn.datasets._lookup import MISSING, action_labels, find_actions, has_two_roles
from gamelearn.datasets._matching import NOBODY, PeriodGroups, partners_in
from gamelearn.datasets._pairing import Meetings, Pairing
from gamelearn.datasets._records import CONDITIONS

_MOMENT = *CONDITIONS, "game", "period"
_LINES_SHOWN = 3
# Lines that no column joins are taken for partners if most come in twos, and few disagree.
_LEAST_IN_TWOS = 0.5
_MOST_DISAGREEING = 0.25


class Opponents(NamedTuple):
    """What was learned of the opponents."""

    table: Tidy  # with their actions, if those follow from the pairs
    pairing: Pairing = Pairing()
    doubt: str = ""  # says that the opponents' actions do not add up, if so


def with_opponents_of_export(lines: Lines, partners: Array) -> Tidy:
    """Give an export the opponents' actions, from the partners' own lines."""
    is_wrong = _meets_own_role(lines, partners)
    if is_wrong.any():
        raise ValueError(
            f"{lines.table.where(int(is_wrong.argmax()))}: the game has two roles, but both "
            "subjects of this group have the same one. Name the column of roles with "
            "columns={'player': ...}."
        )
    if np.all(partners == NOBODY):
        return lines.table
    return _with_partners_actions(lines, partners)


def find_opponents(
    lines: Lines, as_numbered: Tidy, export_groups: PeriodGroups | None
) -> Opponents:
    """Check the groups of each period, and fill in the opponents' actions where they are pairs.

    ``as_numbered`` is the same table, before the numbers of passing pairs were set aside.
    """
    table = lines.table
    if "count" in table or not ("subject" in table or "player" in table):
        return Opponents(table)
    if "subject" in table:
        check_one_choice_a_period(table.take(lines.has_chosen), lines.role_of[lines.has_chosen])

    joined_by = _column_of_groups(as_numbered)
    groups, partners = export_groups or _find_groups(as_numbered, joined_by)
    crowded = _check_sizes(lines, groups, joined_by) if joined_by else ""
    are_pairs = bool(joined_by and np.bincount(groups).max() == 2)
    if joined_by == "pair":
        _check_roles(lines, partners)
    meetings = _changing_meetings(table, partners) if are_pairs else None
    pairing = Pairing(is_named=are_pairs, meetings=meetings, crowded=crowded)

    if "opponent_action" in table:
        met = find_actions(table, "opponent_action", lines.games, lines.game_of, 1 - lines.role_of)
        are_named = are_pairs or export_groups is not None
        _check_against_partners(lines, met, partners, are_named=are_named)
        return Opponents(table, pairing, _doubt_about_meetings(lines, met, groups))
    if are_pairs and not _meets_own_role(lines, partners).any():
        table = _with_partners_actions(lines, partners)
    return Opponents(table, pairing)


def _with_partners_actions(lines: Lines, partners: Array) -> Tidy:
    met = np.where(partners == NOBODY, MISSING, lines.action_of[partners])
    labels = action_labels(lines.games, lines.game_of, 1 - lines.role_of, met)
    return lines.table.assign(opponent_action=replace(labels, header="opponent_action"))


def _column_of_groups(table: Tidy) -> str:
    """Name the column that joins the lines of a period most closely, if there is one."""
    for name in (PERIOD_GROUP, "pair", "group"):
        if name in table:
            return name
    return ""


def _find_groups(table: Tidy, joined_by: str) -> PeriodGroups:
    """Find the groups of each period in a table that is no export."""
    groups = _number_groups(table, joined_by)
    partners = partners_in(groups)
    if joined_by:
        partners[table[joined_by].is_empty()] = NOBODY
    return PeriodGroups(groups, partners)


def _number_groups(table: Tidy, joined_by: str) -> Array:
    labels = [*_MOMENT, *RUN_LABELS]
    if joined_by and "treatment" in table and "opponent_action" not in table:
        # Partners may differ in treatment, if it is their own.
        across = group_by(table, [name for name in labels if name != "treatment"])
        if np.bincount(across).max() == 2:
            return across
    return group_by(table, labels)


def _changing_meetings(table: Tidy, partners: Array) -> Meetings | None:
    """List who met whom, if the subjects are named and may change partners within a run."""
    if "subject" not in table or "pair" in table:  # only pairs that last keep that name
        return None
    people = group_by(table, [*CONDITIONS, *RUN_LABELS, "game", "player", "subject"])
    periods = table["period"].to_series().to_numpy()
    paired = np.flatnonzero(partners != NOBODY)
    return Meetings(periods[paired], people[paired], people[partners[paired]])


def _check_sizes(lines: Lines, groups: Array, joined_by: str) -> str:
    """Refuse a larger group among pairs. Where larger ones are the design, describe the first."""
    table = lines.table
    sizes = np.bincount(groups, lines.has_chosen).astype(int)[groups]
    n_so_far = pd.Series(lines.has_chosen).groupby(groups).cumsum().to_numpy()
    is_extra = lines.has_chosen & (n_so_far > 2)
    if not is_extra.any():
        return ""

    def describe(record: int) -> str:
        first, second = table.line_of[(groups == groups[record]) & lines.has_chosen][:2]
        size = "three" if sizes[record] == 3 else sizes[record]
        return (
            f"{table.where(record)} is in a group of {size} in period "
            f"{table['period'].text(record)}, with lines {first} and {second}"
        )

    if joined_by == "pair":
        is_wrong = is_extra
    elif joined_by == "group" and "group" in table:
        # A lasting group may hold several pairs, or a crowd. But three cannot each meet one other.
        see_one_opponent = "opponent_action" in table
        is_wrong = is_extra & (_fullest(table, groups) == 3) & see_one_opponent
    else:
        sessions = group_by(table, ["study", "treatment", "session", "game"])
        has_mostly_pairs = np.bincount(sessions, sizes == 2) > np.bincount(sessions, sizes > 2)
        is_wrong = is_extra & has_mostly_pairs[sessions]
    if is_wrong.any():
        raise ValueError(
            f"{describe(int(np.argmax(is_wrong)))}, but a pair has two members. If the pairs' "
            "numbers start afresh in each session or group, name that column with columns=."
        )
    return describe(int(np.argmax(is_extra)))


def _meets_own_role(lines: Lines, partners: Array) -> Array:
    """Mark the choices, in games with two roles, whose partner has the same one."""
    is_asymmetric = has_two_roles(lines.games, lines.game_of)
    is_alike = lines.role_of == lines.role_of[partners]
    return is_asymmetric & is_alike & _have_both_chosen(lines, partners)


def _have_both_chosen(lines: Lines, partners: Array) -> Array:
    return (partners != NOBODY) & lines.has_chosen & lines.has_chosen[partners]


def _check_roles(lines: Lines, partners: Array) -> None:
    is_wrong = _meets_own_role(lines, partners)
    if is_wrong.any():
        record = int(is_wrong.argmax())
        raise ValueError(
            f"{lines.table.where(record)}: the game has two roles, but the partner on line "
            f"{lines.table.line_of[partners[record]]} has the same one."
        )


def _check_against_partners(lines: Lines, met: Array, partners: Array, *, are_named: bool) -> None:
    """Refuse an opponent's action that is not on the partner's own line."""
    table = lines.table
    is_comparable = _have_both_chosen(lines, partners)
    is_comparable &= (met != MISSING) & ~_meets_own_role(lines, partners)
    is_wrong = is_comparable & (met != lines.action_of[partners])
    # Two lines that no column joins may be all that is left of a larger group.
    seem_partners = is_comparable.mean() > _LEAST_IN_TWOS and is_wrong.mean() < _MOST_DISAGREEING
    if is_wrong.any() and (are_named or seem_partners):
        record = int(is_wrong.argmax())
        partner = int(partners[record])
        raise ValueError(
            f"{table.where(record)}: the opponent's action is "
            f"{table['opponent_action'].text(record)!r}, but the partner chose "
            f"{table['action'].text(partner)!r} on line {table.line_of[partner]}."
        )


def _doubt_about_meetings(lines: Lines, met: Array, groups: Array) -> str:
    """Say so if some choice in a whole group has no line to match it from the other side."""
    table = lines.table
    is_surplus = _is_in_whole_group(lines, met, groups) & _lacks_counterpart(lines, met, groups)
    if not is_surplus.any():
        return ""
    first = int(is_surplus.argmax())
    suspects = table.line_of[is_surplus & (groups == groups[first])][:_LINES_SHOWN]
    return (
        f"{table.name}: the opponents' actions are not the other subjects' own, first in period "
        f"{table['period'].text(first)}; see line {', '.join(map(str, suspects))}. Unless some "
        "subjects were left out, check that opponent_action is of the same period."
    )


def _is_in_whole_group(lines: Lines, met: Array, groups: Array) -> Array:
    """Mark the lines of periods in which an even number chose, as many as the run ever has."""
    n_complete = np.bincount(groups, lines.has_chosen & (met != MISSING))[groups]
    return (n_complete == _fullest(lines.table, groups)) & (n_complete % 2 == 0)


def _fullest(table: Tidy, groups: Array) -> Array:
    """Return, for each line, the most lines that a group of its run has in any period."""
    runs = group_by(table, [*CONDITIONS, *RUN_LABELS, "game"])
    return pd.Series(group_sizes(groups)).groupby(runs).transform("max").to_numpy()


def _lacks_counterpart(lines: Lines, met: Array, groups: Array) -> Array:
    """Mark the choices of A against B that outnumber those of B against A in their group."""
    has_roles = has_two_roles(lines.games, lines.game_of)
    # Both lines of a meeting get the same outcome, and opposite sides. Without roles, the side
    # is 1 for the one who chose the later action.
    sides = np.where(has_roles, lines.role_of, lines.action_of > met)
    outcomes = np.where(sides == 0, [lines.action_of, met], [met, lines.action_of])
    meetings = combine([groups, *outcomes])
    counts = np.bincount(2 * meetings + sides, minlength=2 * meetings.max() + 2).reshape(-1, 2)
    ours, theirs = counts[meetings, sides], counts[meetings, 1 - sides]
    is_own_counterpart = ~has_roles & (lines.action_of == met)
    meets_computers = has_roles & (np.ptp(lines.role_of) == 0)  # only one role has lines
    return np.where(is_own_counterpart, ours % 2 == 1, ours > theirs) & ~meets_computers
