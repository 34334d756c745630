"""Counting the choices in a table, whether it lists counts or single choices."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.games import Game

_KNOWN = "study", "game", "player", "action", "count", "n"
_SHARES = "share", "shares", "proportion", "probability", "percent", "percentage", "frequency"
_ROLES = {"row": 0, "r": 0, "row player": 0, "col": 1, "column": 1, "c": 1, "column player": 1}


class Choice(NamedTuple):
    """What one record says. Choices with the same ``cell`` and ``role`` are counted together."""

    record: int
    cell: Hashable
    game: Game
    role: int
    action: str


def tally(
    table: Tidy, choices: Sequence[Choice], used: Collection[str] = ()
) -> dict[tuple[Any, int], Array]:
    """Return the counts of each cell and role. ``used`` names the columns that make the cells.

    Lines that differ in a further column, such as a session, are pooled.
    """
    # A column with a new value on every line is an index, and must not hide a duplicate.
    others = [
        cells
        for name, cells in table.columns.items()
        if name not in (*_KNOWN, *used)
        and (name in ("subject", "session", "period") or len(set(cells)) < len(cells))
    ]
    counted_by = _count_column(table)
    is_counted = counted_by is not None
    is_by_person = not is_counted and "subject" in table
    if "action" not in table:  # a line holds both players of a pair, who choose once
        is_by_person, others = not is_counted, []
    counts = table.counts(counted_by) if counted_by else [1] * len(table.numbers)
    tallies: dict[tuple[Any, int], Array] = {}
    seen: dict[tuple[Any, ...], int] = {}
    for record, cell, game, role, label in choices:
        labels = (game.row_labels, game.col_labels)[role]
        action = _action_index(table, record, label, labels)
        line = cell, role, None if is_by_person else action, *(cells[record] for cells in others)
        if (is_counted or is_by_person) and (first := seen.setdefault(line, record)) != record:
            raise ValueError(
                f"{table.where(record)} is a duplicate of line {table.numbers[first]}."
            )
        tallies.setdefault((cell, role), np.zeros(len(labels), dtype=np.int64))[action] += counts[
            record
        ]
    if not is_counted and not is_by_person:
        _check_single_choices(table, used, max(own.max() for own in tallies.values()))
    return tallies


def role_column(table: Tidy) -> str:
    """Name the column of roles: ``player``, or else any that says only row or column."""
    if "player" not in table:
        for name, cells in table.columns.items():
            words = {label_key(cell) for cell in set(cells)}
            if not name.endswith("action") and words <= set(_ROLES) and words - {"r", "c"}:
                return name
    return "player"


def read_roles(table: Tidy) -> list[int]:
    """Return 0 for each record of a row player, and 1 for a column player."""
    labels = [label_key(label) for label in table.labels(role_column(table), "row")]
    roles = dict(_ROLES)
    if ("0" in labels) != ("2" in labels):  # a lone 1 could be either player
        roles |= {"0": 0, "1": 1} if "0" in labels else {"1": 0, "2": 1}
    for record, label in enumerate(labels):
        if label not in roles:
            raise ValueError(
                f"{table.where(record)}: the player must be row or col; got {label!r}."
            )
    return [roles[label] for label in labels]


def _count_column(table: Tidy) -> str | None:
    """Name the column of counts. Beside shares or subjects, n is the size of the sample."""
    if "count" in table:
        return "count"
    return (
        "n" if "n" in table and not any(name in table for name in ("subject", *_SHARES)) else None
    )


def _action_index(table: Tidy, record: int, label: str, labels: tuple[str, ...]) -> int:
    if label in labels:
        return labels.index(label)
    keys = [label_key(known) for known in labels]
    if label_key(label) not in keys:
        raise ValueError(
            f"{table.where(record)}: unknown action {label!r}; this player's actions are "
            f"{', '.join(labels[:20])}."
        )
    return keys.index(label_key(label))


def _check_single_choices(table: Tidy, used: Collection[str], largest_tally: int) -> None:
    """Refuse to count each line as one choice if another column might hold the counts."""
    if shares := [name for name in _SHARES if name in table]:
        raise ValueError(
            f"{table.sheet.name} has a {shares[0]} column, but counts are needed, not shares. "
            "Put the number of subjects who chose each action in a column called count."
        )
    if largest_tally < 2 or set(table.columns) - {*_KNOWN, *used, role_column(table)}:
        raise ValueError(
            f"{table.sheet.name} needs a count column or, if each line is one choice, a subject "
            f"column; it has {', '.join(table.columns)}."
        )
