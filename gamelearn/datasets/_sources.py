"""Finding the games and the choices among the files that a user points to."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from gamelearn._utils.cells import keys_of, respelled
from gamelearn._utils.headers import Naming
from gamelearn._utils.labels import label_key
from gamelearn._utils.parsing import Source, file_sources, frame_source, is_binary_workbook
from gamelearn._utils.tables import cell_text
from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn._utils.typing import FilePath, GamesLike
from gamelearn.datasets._columns import (
    ACTIONS,
    CHOICE_TABLE,
    FLAGS,
    PAIR_ACTIONS,
    SAMPLE,
    Declared,
    declare,
)
from gamelearn.datasets._lookup import ROLE_WORDS, action_keys
from gamelearn.datasets._otree import (
    OTREE_FIELDS,
    find_otree_header,
    is_otree_header,
    own_fields,
    read_otree,
)
from gamelearn.datasets._payoffs import Games, a_row_for_each_cell, find_payoff_table
from gamelearn.datasets._reshaping import (
    a_row_for_each_game,
    find_wide_header,
    game_columns,
    without_qualtrics_headers,
)
from gamelearn.datasets._ztree import ZTREE_FIELDS, is_ztree_header, read_ztree, treatment_tables
from gamelearn.games import (
    PAYOFF_TABLE,
    AnyGame,
    Game,
    GroupGame,
    check_one_kind,
    games_from_tidy,
    holds_groups,
    read_tables,
    titled,
)

#: A file, a folder, a DataFrame, a game that stands for its payoffs, or games by their titles.
SourceLike: TypeAlias = FilePath | pd.DataFrame | AnyGame | Mapping[Any, GamesLike]

_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".dta"
_HIDDEN = ".", "~$"  # the latter is the lock of a workbook that is open in Excel
_COPY = 0.9  # of the rows; a copy may have lost some
_SOURCES_SHOWN = 4
_CHARACTERS_SHOWN = 300


class Found(NamedTuple):
    """The games, and a plain table of choices whose known columns are identified."""

    games: Games
    table: Tidy
    platform_fields: re.Pattern[str]  # the headers that are not the experimenter's


def find_tables(given: Sequence[SourceLike], declared: Declared, matrix: str | None) -> Found:
    """Open all sources, and find what they hold."""
    if not given:
        raise ValueError("Pass at least one file, folder or DataFrame.")
    for item in given:
        if not isinstance(item, str | PathLike | pd.DataFrame | AnyGame | Mapping):
            raise TypeError(
                "A source must be a file, folder, DataFrame or Game, or a dict of games; got "
                f"{type(item).__name__}. Pass several files as separate arguments, and an array of "
                "payoffs as a Game."
            )
    naming = declared.naming
    paths = [path for item in given if isinstance(item, str | PathLike) for path in _files(item)]
    sheets = {path: file_sources(path, lambda cells: _count_names(cells, naming)) for path in paths}
    sources = [source for path in paths for source in sheets[path]]
    sources += [frame_source(item) for item in given if isinstance(item, pd.DataFrame)]

    listed = [item for item in given if isinstance(item, AnyGame)]
    if len(listed) == 1 and isinstance(listed[0], GroupGame):  # its title only says its kind
        listed = [titled(listed[0], "")]
    for by_title in (item for item in given if isinstance(item, Mapping)):
        listed += [titled(game, cell_text(title)) for title, game in by_title.items()]
    payoffs = None if listed else find_payoff_table(sources, naming)
    games: Games
    if payoffs is not None:
        games = {**games_from_tidy(a_row_for_each_cell(payoffs, actions=()))}
    else:
        games = _with_grids(listed, sheets, declared, matrix, sources)
    table, fields = _find_choices(sources, _with_vocabulary(declared, games), games)
    declared.check_found([*table.headers, *(payoffs.headers if payoffs else [])])

    if payoffs is not None and "payoffs" in naming.mapped:
        meanings = declared.values.get("action", {})
        chosen = {
            key
            for name in (*ACTIONS, *PAIR_ACTIONS)
            if name in table
            for key in keys_of(table[name])
        }
        actions = {*(chosen - meanings.keys()), *meanings.values()} - {""}
        games = {**games_from_tidy(a_row_for_each_cell(payoffs, actions))}
    # A lone game that only its file has named may have any name in the choices.
    is_unnamed = not any(game.title for game in listed) and (not payoffs or "game" not in payoffs)
    if len(games) == 1 and is_unnamed and "game" in table and len(keys_of(table["game"])) == 1:
        games = {("", keys_of(table["game"]).pop()): next(iter(games.values()))}
    return Found(games, table, fields)


def read_games(*paths: FilePath, matrix: str | None = None) -> dict[str, Game]:
    """Read the games of an experiment that has no choices yet.

    Parameters
    ----------
    *paths : str or path
        Each is a :ref:`table with a row for each cell <experiment-tables>` of each ``game``, or
        :ref:`one game's grid <payoff-tables>`, which is named after its file. A workbook may have
        a grid on each sheet.
    matrix : {"symmetric", "zero_sum"}, optional
        What a grid of the row player's payoffs alone stands for.

    Returns
    -------
    dict of str to Game

    Examples
    --------
    >>> read_games("games.csv")
    {'safe': <Game 'safe', 2x2>, 'bold': <Game 'bold', 2x2>}
    """
    naming = declare(None, None, ignore_rest=False).naming
    games: dict[str, Game] = {}
    for path in paths:
        sources = file_sources(path, lambda cells: _count_names(cells, naming))
        table = find_payoff_table(sources, naming)
        if table is None:
            found = read_tables(path, matrix=matrix)
        else:
            found = list(games_from_tidy(table).values())
        for game in found:
            title = game.title or Path(path).stem
            if title in games:
                raise ValueError(f"{path}: a second game is called {title!r}; rename one.")
            games[title] = titled(game, title)
    return games


def _files(given: FilePath) -> Sequence[FilePath]:
    """List a folder's tables. Excel's binary ``.xls`` is passed over, but z-Tree's is text."""
    if not Path(given).is_dir():
        return [given]
    paths = [
        path
        for path in sorted(Path(given).iterdir())
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not path.name.startswith(_HIDDEN)
    ]
    if not paths:
        raise ValueError(f"{given} holds no .csv or .xlsx file, and none of Stata or z-Tree.")
    readable = [p for p in paths if p.suffix.lower() != ".xls" or not is_binary_workbook(p)]
    return readable or paths  # if none is, reading one says why


def _count_names(cells: list[str], naming: Naming) -> int:
    """Count the names of ours that a line claims. An export's header has all those of choices."""
    if is_otree_header(cells) or is_ztree_header(cells):
        return len(CHOICE_TABLE)
    return len(replace(naming, names={*CHOICE_TABLE, *PAYOFF_TABLE, "payoffs"}).claims(cells))


def _with_grids(
    listed: list[AnyGame],
    sheets: dict[FilePath, Sequence[Source]],
    declared: Declared,
    matrix: str | None,
    sources: list[Source],
) -> Games:
    """Add the files that are grids of payoffs to the games that were given."""
    failures = []
    for path, of_file in sheets.items():
        lines = [line.cells for source in of_file for line in source.head]
        is_grid = all(_count_names(cells, declared.naming) < 2 for cells in lines)
        if is_grid and not holds_groups(listed):
            try:
                listed = [*listed, *read_tables(path, matrix=matrix)]
            except ValueError as error:
                failures.append(f" As a grid: {error}")
    if not listed:
        headers = map(_likely_header, sources)
        of_games = (cells[1:] for cells in headers if [*declared.naming.claims(cells)] == ["game"])
        example = next(of_games, ["UL", "UR", "DL", "DR"])
        raise ValueError(
            "Found no table of payoffs: it needs the columns row, col, row_payoff and col_payoff, "
            "or others that columns= maps to them. For a row for each game, list the row player's "
            "cells row by row, and then the column player's unless the game is symmetric, as in "
            f"{declared.pasted(payoffs=example)}. {_list_headers(sources)}{''.join(failures[:1])}"
        )
    check_one_kind(listed)
    games = {("", label_key(game.title)): game for game in listed}
    if len(games) < len(listed):
        raise ValueError(
            "Games are told apart by their titles, and two have the same one. Name them in a dict."
        )
    return games


def _with_vocabulary(declared: Declared, games: Games) -> Declared:
    """List the words that each column may hold. Other value labels give way to their numbers."""
    players = {label_key(name) for game in games.values() for name in game.players}
    words: dict[str, Collection[str]] = dict.fromkeys(["period", "count", *FLAGS], ())
    words |= dict.fromkeys([*ACTIONS, *PAIR_ACTIONS], action_keys(games.values()))
    words |= {"game": {title for _, title in games}, "player": {*ROLE_WORDS, *players, *"012"}}
    spelled = {key for meanings in declared.values.values() for key in meanings}
    vocabulary = {name: {*keys, *spelled} for name, keys in words.items()}
    return replace(declared, naming=replace(declared.naming, vocabulary=vocabulary))


def _find_choices(
    sources: list[Source], declared: Declared, games: Games
) -> tuple[Tidy, re.Pattern[str]]:
    """Bring the choices to a plain table, in whichever layout they are."""
    naming = declared.naming
    titles = {title for _, title in games} - {""}
    otree, ztree, others = [], [], []
    for source in sources:
        if header := find_otree_header(source):
            otree.append(source.table_below(header, naming))
        elif _is_ztree(source):
            ztree.append(source)
        else:
            others.append(source)
    layouts = {
        OTREE_FIELDS: read_otree(otree, declared, titles),
        ZTREE_FIELDS: read_ztree(ztree, declared),
        re.compile(""): _read_plain(others, naming, titles),
    }
    found = [(table, fields) for fields, table in layouts.items() if table is not None]
    if len(found) > 1:
        raise _two_tables(found[0][0], found[1][0])
    if not found:
        mapped = ", ".join(map(repr, naming.mapped.get("action", [])))
        advice = "Name it, as in columns={'action': 'your name'}."
        raise ValueError(
            "Found no table of choices: it needs a column action, or row_action and col_action. "
            f"{f'By columns=, it was looked for under {mapped}.' if mapped else advice} "
            f"{_list_headers(sources)}"
        )
    return found[0]


def _read_plain(sources: list[Source], naming: Naming, titles: Collection[str]) -> Tidy | None:
    """Join the tables that have a row for each choice or, if none has, a column for each game."""
    headers = [source.find_header(naming, ["action"], PAIR_ACTIONS) for source in sources]
    is_wide = not any(headers)
    if is_wide:
        headers = [find_wide_header(source, naming, titles) for source in sources]
    found = [(source, header) for source, header in zip(sources, headers) if header]
    names = [Path(source.sheet.name).name for source, _ in found]
    wants_file = any("file" in theirs for theirs in naming.mapped.values())
    tables = []
    for number, (source, header) in enumerate(found, start=1):
        as_actions = {"action": list(game_columns(header.cells, naming, titles))} if is_wide else {}
        table = source.table_below(header, replace(naming, mapped={**naming.mapped, **as_actions}))
        table = without_qualtrics_headers(table)
        if wants_file and "file" not in table.others:
            name = names[number - 1] if len(set(names)) == len(names) else number
            table = replace(table, others=table.others.assign(file=name))
        table = table.named(naming)
        if len(found) > 1 and "session" not in table:
            table = table.assign(session=pd.Series(number, table.others.index, name=""))
        tables.append(a_row_for_each_game(table, naming, titles) if is_wide else table)
    if not tables:
        return None
    _check_joinable(tables)
    labels = [name for name in SAMPLE if name in tables[0] and tables[0][name].name]
    for source in (source for source, header in zip(sources, headers) if not header):
        if "period" in labels and source.find_header(naming, labels):
            raise ValueError(
                f"{source.sheet.name} has the labels of {tables[0].name}, but no column of "
                "actions. List its name for them too, as in columns={'action': ['action', "
                "'your name']}, or pass only the files to be read."
            )
    return stack_tables(tables)


def _check_joinable(tables: list[Tidy]) -> None:
    """Refuse tables of different layouts, and a file that is a session and repeats another."""
    contents: dict[Tidy, Counter[tuple[str, ...]]] = {}
    for table in tables:
        if table.known.keys() - FLAGS != tables[0].known.keys() - FLAGS:
            raise _two_tables(tables[0], table)
        if "session" in table and not table["session"].name:
            rows = _count_rows(table)
            for earlier, earlier_rows in contents.items():
                is_as_long = min(len(table), len(earlier)) >= _COPY * max(len(table), len(earlier))
                if is_as_long and (rows <= earlier_rows or earlier_rows <= rows):
                    raise _two_tables(earlier, table)
            contents[table] = rows


def _count_rows(table: Tidy) -> Counter[tuple[str, ...]]:
    """Count the rows that agree in their known columns, as labels are compared."""
    names = sorted(table.known.keys() - {"session", *FLAGS})
    columns = [respelled(table[name], label_key).astype(object).fillna("") for name in names]
    return Counter(zip(*columns))


def _two_tables(first: Tidy, second: Tidy) -> ValueError:
    return ValueError(
        f"There are tables of choices in both {first.name} and {second.name}; expected one. "
        "Tables are joined only if they have the same known columns, and different choices."
    )


def _list_headers(sources: list[Source]) -> str:
    found = [
        f"{source.sheet.name} has {', '.join(_likely_header(source))[:_CHARACTERS_SHOWN]}"
        for source in sources[:_SOURCES_SHOWN]
        if source.head
    ]
    return f"{'; '.join(found) or 'The input is empty'}."


def _is_ztree(source: Source) -> bool:
    return any(is_ztree_header(line.cells) for line in source.head)


def _likely_header(source: Source) -> list[str]:
    if header := find_otree_header(source):
        return own_fields(header.cells)
    if _is_ztree(source):
        return [
            *dict.fromkeys(name for table in treatment_tables(source) for name in table.headers)
        ]
    return max(([cell for cell in line.cells if cell] for line in source.head), key=len, default=[])
