"""Who met whom in each period, what action each met, and which pairs and groups last."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.cells import as_labels, as_plain, distinct, from_codes, mark, respelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import PERIOD_GROUP, STAGE
from gamelearn.datasets._grouping import (
    count_groups,
    first_members,
    group_by,
    largest_within,
    number_groups,
    varies_within,
)
from gamelearn.datasets._lookup import MISSING

#: Stands for the partner of a subject who is not in a group of two.
NOBODY = -1


def pairing_column(table: Tidy) -> str:
    """Name the column that joins the rows of a period most closely, if there is one."""
    return next((name for name in ("pair", PERIOD_GROUP, "group") if name in table), "")


def partners_in(groups: Array) -> Array:
    """Return the other member of each row's group, or ``NOBODY`` unless it has two."""
    rows = np.arange(len(groups))
    # In a group of two, the sum of both places less one's own is the other's.
    sums = np.bincount(groups, rows).astype(np.int64)
    return np.where((np.bincount(groups) == 2)[groups], sums[groups] - rows, NOBODY)


def find_partners(table: Tidy, has_chosen: Array) -> Array | None:
    """Return the row of each subject's partner, or ``NOBODY``; None if no column names any."""
    if not pairing_column(table) or "count" in table:
        return None
    partners = partners_in(number_meetings(table))
    partners[~_is_played_in_pairs(table, has_chosen)] = NOBODY
    return partners if partners.max() > NOBODY else None


def number_meetings(table: Tidy, group_sizes: Array | int = 2) -> Array:
    """Group the rows of those who played together, in games of so many players."""
    names = [*STAGE, "run", "group", pairing_column(table), "period"]
    if "treatment" in table and "opponent_action" not in table:
        # Partners may differ in treatment, if it is their own.
        across = group_by(table, [name for name in names if name != "treatment"])
        n_members = np.bincount(across)[across]
        if (n_members <= group_sizes).all() and (n_members == group_sizes).any():
            return across
    return group_by(table, names)


def _is_played_in_pairs(table: Tidy, has_chosen: Array) -> Array:
    """Mark the rows of sessions whose groups are pairs, and not what is left of larger ones."""
    if pairing_column(table) == "pair":
        return np.ones(len(table), dtype=bool)
    meetings, sessions = number_meetings(table), group_by(table, STAGE)
    sizes = np.bincount(meetings)[meetings] * has_chosen
    are_pairs = np.bincount(sessions, sizes == 2) > np.bincount(sessions, sizes > 2)
    return are_pairs[sessions] & mark(table[pairing_column(table)], bool)


def with_opponents(choices: Choices) -> tuple[Choices, Array | None]:
    """Check the pairs, and fill in the opponents' actions. Also return each row's partner."""
    table = choices.table
    name = pairing_column(table)
    # A group whose opponents' actions are known may hold several pairs.
    if name and "count" not in table and not (name == "group" and "opponent_action" in table):
        _check_sizes(table, choices.has_chosen)
    partners = find_partners(table, choices.has_chosen)
    if partners is None:
        return choices, None
    met = np.where(partners == NOBODY, MISSING, choices.executed_of[partners])
    have_both_chosen = choices.has_chosen & (met != MISSING)
    is_alike = (
        have_both_chosen & choices.has_two_roles & (choices.role_of == choices.role_of[partners])
    )
    if is_alike.any() and name == "group":  # of two who did not meet each other
        return choices, None
    if is_alike.any():
        row = int(is_alike.argmax())
        raise ValueError(
            f"{table.where(row)}: the game has two roles, but the partner on line "
            f"{table.line_of[partners[row]]} has the same one. Name the column of roles with "
            "columns={'player': ...}."
        )
    if "opponent_action" not in table:
        return choices.having_met(met), partners
    is_wrong = have_both_chosen & (choices.opponent_of != MISSING) & (choices.opponent_of != met)
    if is_wrong.any():
        raise _contradiction(table, np.flatnonzero(is_wrong), partners[is_wrong])
    return choices, partners


def _check_sizes(table: Tidy, has_chosen: Array) -> None:
    meetings = number_meetings(table)
    is_crowded = (np.bincount(meetings, has_chosen) > 2)[meetings] & has_chosen
    if is_crowded.any() and (is_wrong := is_crowded & _is_played_in_pairs(table, has_chosen)).any():
        members = np.flatnonzero(is_wrong & (meetings == meetings[is_wrong.argmax()])).tolist()
        first, second, third, *more = members
        size = len(members) if more else "three"
        when = f" in period {table.text('period', first)}" if "period" in table else ""
        raise ValueError(
            f"{table.where(third)} is in a group of {size}{when}, with lines "
            f"{table.line_of[first]} and {table.line_of[second]}, but a pair has two members. If "
            "the pairs' numbers start afresh in each session, group or match, name that column "
            "with columns=."
        )


def _contradiction(table: Tidy, rows: Array, partners: Array) -> ValueError:
    """Word the error, and point to a column that holds the moves which were carried out."""
    seen = respelled(table["opponent_action"].iloc[rows], label_key)
    moves = table.others.iloc[partners].items()
    executed = (header for header, cells in moves if respelled(cells, label_key).equals(seen))
    row, partner = rows[0], partners[0]
    return ValueError(
        f"{table.where(row)}: the opponent's action is {table.text('opponent_action', row)!r}, "
        f"but the partner chose {table.text('action', partner)!r} on line "
        f"{table.line_of[partner]}. If moves could go wrong, name those that were carried out, as "
        f"in columns={{'executed': {next(executed, 'your name')!r}}}."
    )


def with_lasting_groups(choices: Choices, spell: Sequence[str]) -> Tidy:
    """Keep the names ``pair`` and ``group`` for subjects who stay together.

    They must do so for a ``spell``: the rows that agree in these columns are one subject's.
    """
    table, has_chosen = choices.table, choices.has_chosen
    name = pairing_column(table)
    meetings = number_meetings(table, choices.group_sizes)
    sessions = group_by(table, [label for label in STAGE if label in spell and label != "match"])
    spells = group_by(table, spell)
    # Whoever never chose, as when only one role's field is read, still shows who was rematched.
    is_silent = np.bincount(spells, has_chosen)[spells] == 0
    is_met = np.bincount(meetings, has_chosen)[meetings] > 0
    is_there = has_chosen | (is_silent & is_met & mark(table[name], bool))

    def changes_in_session(values: Array, rows: Array) -> Array:
        changes = varies_within(spells[rows], values[rows])
        return (np.bincount(sessions[rows], changes, sessions.max() + 1) > 0)[sessions]

    holds_pairs = name != "group" and "group" in table
    if holds_pairs and changes_in_session(distinct(table["group"])[0], is_there).any():
        table = table.set_aside("group", "period_group")
    numbers, texts = distinct(table[name])
    is_renumbered = changes_in_session(numbers, is_there)
    sizes = np.bincount(meetings)[meetings]
    largest = sizes[is_there].max()
    if name != PERIOD_GROUP:
        # A larger group is a run even if its members change, unless each saw one opponent.
        if not is_renumbered.any() or (largest > 2 and "opponent_action" not in table):
            return table
        table = table.set_aside(name, f"period_{name}")

    # Groups that are numbered anew may still be the same. Each is known by one of its members.
    leaders = largest_within(meetings, spells)[meetings]
    has_met = is_there & (sizes >= min(largest, 2))
    is_rematched = is_renumbered & changes_in_session(leaders, has_met)
    leaders = np.where(is_renumbered, largest_within(spells, leaders * has_met)[spells], spells)
    lasting = "pair" if largest == 2 else "group"
    if is_rematched.any():
        lasting = "run"
    is_numbered = "" not in texts or not np.any(is_there & (numbers == texts.index("")))
    if is_rematched.all() or largest == 1 or lasting in table or not is_numbered:
        return table
    first_choices = first_members(spells)
    chosen = np.flatnonzero(is_there)
    periods = as_plain(table["period"]).to_numpy()
    backwards = chosen[np.argsort(periods[chosen], kind="stable")][::-1]
    first_choices[spells[backwards]] = backwards
    codes = numbers[first_choices[leaders]]
    # A group keeps its first number, unless it shares that with one that began in another period.
    is_renamed = is_renumbered & ~is_rematched & has_met
    teams = number_groups([group_by(table, [*STAGE, "run", "group"]), codes])
    if is_renamed.any() and varies_within(teams[is_renamed], leaders[is_renamed]).any():
        codes = number_groups([np.where(is_renumbered, leaders, -1 - numbers)])
        texts = [str(number + 1) for number in range(count_groups(codes))]
    # If only some sessions are rematched, each of those is one run.
    codes = np.where(is_rematched, len(texts), codes)
    return table.assign(**{lasting: as_labels(from_codes(codes, [*texts, "everyone"], lasting))})
