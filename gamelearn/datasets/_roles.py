"""Telling the row players from the column players."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import LABELS, SEAT, is_ignored
from gamelearn.datasets._grouping import combine, first_members
from gamelearn.datasets._lookup import by_label_or_number, has_two_roles
from gamelearn.games import Game

_UNKNOWN = -1
_WORDS = {"row": 0, "row_player": 0, "col": 1, "column": 1, "col_player": 1, "column_player": 1}
#: These are roles in a column of roles, but may mean something else in another.
SHORT_ROLES = {
    "r": 0,
    "c": 1,
    "p1": 0,
    "p2": 1,
    "player_1": 0,
    "player_2": 1,
    "player1": 0,
    "player2": 1,
}
_FROM_ONE = {"1": 0, "2": 1}
_MOST_SPELLINGS = 50  # a column with more values than this holds no roles


def with_role_column(table: Tidy, naming: Naming) -> Tidy:
    """Identify a column that says only row or column, in a table that has no ``player``."""
    if "player" in table:
        return table
    labels = {table[name].header: table[name] for name in LABELS if name in table}
    found = [
        key
        for key, column in {**labels, **table.others}.items()
        if _says_row_or_column(column) and not is_ignored(column.header, naming)
    ]
    if len(found) > 1:
        raise ValueError(
            f"{table.name}: {found[0]!r} and {found[1]!r} could both be the role. Say which it "
            f"is, as in columns={{'player': {found[0]!r}}}."
        )
    if not found:
        return table
    (key,) = found
    return table.identify(player=key) if key in table.others else table.assign(player=labels[key])


def _says_row_or_column(column: Column) -> bool:
    if len(column.values) > _MOST_SPELLINGS:
        return False
    words = {spelled(text) for text in column.texts if not is_missing(text)}
    return bool(words & _WORDS.keys()) and words <= {*_WORDS, "r", "c"}


def find_roles(table: Tidy, games: Sequence[Game], game_of: Array, is_blank: Array) -> Array:
    """Return 0 for each record of a row player, and 1 for a column player.

    ``is_blank`` marks the records without a choice, whose role may stay open.
    """

    def read(column: Column) -> Array:
        roles = _named_roles(column, games, game_of)
        is_unnamed = column.is_empty()
        if is_unnamed.any():
            roles[is_unnamed & ~has_two_roles(games, game_of)] = 0
        if SEAT in table:
            roles = _by_seat(table, column, roles, game_of, is_blank)
        roles[(roles == _UNKNOWN) & is_blank & is_unnamed] = 0
        if (roles == _UNKNOWN).any():
            record = int(np.argmax(roles == _UNKNOWN))
            raise ValueError(
                f"{table.where(record)}: the player must be row or col; got "
                f"{column.text(record)!r}. Name the column of roles with columns={{'player': ...}}."
            )
        return roles

    if "player" in table:
        return by_label_or_number(read, table["player"])
    if SEAT in table:
        return read(Column.constant("player", "", len(table)))
    return np.zeros(len(table), dtype=np.int64)


def _named_roles(column: Column, games: Sequence[Game], game_of: Array) -> Array:
    """Read roles that are words, numbers, or the names of a game's players."""
    roles = _WORDS | SHORT_ROLES
    # A 1 is the column player beside a 0, and the row player beside a 2.
    has_zero, has_two = "0" in column.keys, "2" in column.keys
    if has_zero and not has_two:
        roles |= {"0": 0, "1": 1}
    elif has_two and not has_zero:
        roles |= _FROM_ONE
    kinds = combine([game_of, column.codes])
    found = []
    for first in first_members(kinds):
        key = label_key(column.text(first))
        players = [*map(label_key, games[game_of[first]].players)]
        if key and not key.isdigit() and players.count(key) == 1:
            found.append(players.index(key))
        else:
            found.append(roles.get(key.replace(" ", "_"), _UNKNOWN))
    return np.array(found)[kinds]


def _by_seat(table: Tidy, names: Column, roles: Array, game_of: Array, is_blank: Array) -> Array:
    """Give the other roles by the place in the group, in which order oTree hands out its own."""
    is_open = roles == _UNKNOWN
    if not is_open.any():
        return roles
    seats = table[SEAT]
    by_seat = np.array([_FROM_ONE.get(key, _UNKNOWN) for key in seats.keys])[seats.codes]
    is_extra = is_open & ~is_blank & (by_seat == _UNKNOWN)
    if is_extra.any():
        record = int(is_extra.argmax())
        raise ValueError(
            f"{table.where(record)}: the game has two roles, but {seats.header} is "
            f"{seats.text(record)!r}. Name the column of roles with columns={{'player': ...}} "
            f"or, if all are row players, pass columns={{'ignore': {seats.header!r}}}."
        )
    # A role's name that is seen in both seats does not follow from the seat.
    kinds = combine([game_of, names.codes])
    changes_seat = (by_seat != by_seat[first_members(kinds)][kinds]) & ~names.is_empty()
    return np.where(is_open & ~changes_seat, by_seat, roles)
