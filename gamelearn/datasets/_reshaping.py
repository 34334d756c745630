"""Plain tables in other layouts: with a column for each game, or with Qualtrics' headers."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from gamelearn._utils.cells import from_codes, interleaved
from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.parsing import Source
from gamelearn._utils.tables import Line
from gamelearn._utils.tidy import Tidy

_IMPORT_ID = re.compile(r'\{"ImportId"', re.IGNORECASE)
_BEFORE_A_TITLE = re.compile(r"^(game|choice|action|g(?=_?\d))_?")


def without_qualtrics_headers(table: Tidy) -> Tidy:
    """Drop the questions' texts and their import ids, which Qualtrics puts below the header."""
    has_ids = len(table) > 2 and any(map(_IMPORT_ID.match, map(str, table.others.iloc[1])))
    return table.take(np.arange(2, len(table))) if has_ids else table


def find_wide_header(source: Source, naming: Naming, titles: Collection[str]) -> Line | None:
    """Return the header of a sheet with a row for each subject and a column for each game."""
    widths = [sum(map(bool, line.cells)) for line in source.head]
    for line, width in zip(source.head, widths):
        claims = naming.claims(line.cells)
        if "game" in claims or "count" in claims:
            return None
        is_full = width >= max(max(widths) - 1, min(max(widths), 2))  # its corner may be empty
        if (is_full or "subject" in claims) and game_columns(line.cells, naming, titles):
            return line
        if is_full:
            return None
    return None


def game_columns(
    headers: Collection[str], naming: Naming, titles: Collection[str]
) -> dict[str, str]:
    """Return the headers that name a game, as "3", "Game 3" and "g3" do, each with its title."""
    by_spelling = {spelled(title): title for title in titles if spelled(title)}
    games = {}
    for header in headers:
        name = spelled(header.removeprefix("player."))
        title = by_spelling.get(name) or by_spelling.get(_BEFORE_A_TITLE.sub("", name))
        if title and not naming.ignores(header):
            games[header] = label_key(header) if label_key(header) in titles else title
    return games


def a_row_for_each_game(table: Tidy, naming: Naming, titles: Collection[str]) -> Tidy:
    """Turn the columns that are named after games into rows."""
    games = game_columns(list(table.others), naming, titles)
    actions = interleaved([table.others[header] for header in games]).rename("action")
    if "subject" not in table:
        table = table.assign(subject=pd.Series(table.line_of, name="subject"))
    rows, places = np.divmod(np.arange(len(actions)), len(games))
    table = replace(table, others=table.others.drop(columns=list(games))).take(rows)
    return table.assign(game=from_codes(places, list(games.values()), "game"), action=actions)
