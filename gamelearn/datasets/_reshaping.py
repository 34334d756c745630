"""Tables that hold several choices on a line: a column for each game, or for each player."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.headers import Naming, places_called, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.parsing import Source
from gamelearn._utils.tidy import Tidy
from gamelearn.datasets._columns import PAIR_ACTIONS, is_ignored

_BEFORE_A_TITLE = re.compile(r"(game|choice|action|g(?=_?\d))_?")


def read_wide(source: Source, naming: Naming, titles: Collection[str]) -> Tidy | None:
    """Read a sheet with a line for each subject and a column for each game, if it is one."""
    widths = [sum(map(bool, line.cells)) for line in source.head]
    for line, width in zip(source.head, widths):
        claims = naming.claims(line.cells)
        if "game" in claims or "count" in claims:
            return None
        lacks_only_a_corner = width >= 2 and width == max(widths) - 1
        is_full = width == max(widths) or lacks_only_a_corner
        if is_full or "subject" in claims:
            taken = set(places_called(line.cells, naming.ignored)).union(*claims.values())
            headers = [header for place, header in enumerate(line.cells) if place not in taken]
            if any(title_in(header, titles) for header in headers):
                return a_line_for_each_game(source.table_below(line).named(naming), naming, titles)
            if is_full:
                return None
    return None


def a_line_for_each_player(table: Tidy) -> Tidy:
    """Turn each line that holds a pair's two actions into two."""
    for name in ("subject", "player", "opponent_action"):  # it cannot be that of both
        if name in table:
            table = table.set_aside(name, table[name].header)
    row, col = (table[name] for name in PAIR_ACTIONS)
    known = {name: column for name, column in table.known.items() if name not in PAIR_ACTIONS}
    lines = np.repeat(np.arange(len(table)), 2)
    sides = np.tile([0, 1], len(table))
    both = Column.stack([row, col])
    doubled = replace(table, known=known).take(lines)
    return doubled.assign(
        player=Column.from_text("player", ["row", "col"]).take(sides),
        action=both.take(sides * len(table) + lines),
        opponent_action=both.take((1 - sides) * len(table) + lines),
    )


def title_in(header: str, titles: Collection[str]) -> str:
    """Return the game that a header names, as "3", "Game 3" and "g3" do, or nothing."""
    if label_key(header) in titles:
        return label_key(header)
    name = spelled(header.removeprefix("player."))
    prefix = _BEFORE_A_TITLE.match(name)
    names = [name, name[prefix.end() :]] if prefix else [name]
    for candidate in filter(None, names):
        for title in titles:
            if spelled(title) == candidate:
                return title
    return ""


def a_line_for_each_game(table: Tidy, naming: Naming, titles: Collection[str]) -> Tidy:
    """Turn the columns that are named after games into lines."""
    games = {}
    for key, column in table.others.items():
        title = title_in(column.header, titles)
        if title and not is_ignored(column.header, naming):
            games[key] = title
    actions = Column.stack([table.others[key] for key in games])
    if "subject" not in table:
        table = table.assign(subject=Column.from_text("subject", table.line_of.astype(str)))
    lines = np.repeat(np.arange(len(table)), len(games))
    places = np.tile(np.arange(len(games)), len(table))
    long = table.without(games).take(lines)
    return long.assign(
        game=Column.from_text("game", list(games.values())).take(places),
        action=replace(actions.take(places * len(table) + lines), header="action"),
    )
