"""Finding the tables of payoffs and of choices among the files that a user points to."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from gamelearn._utils.headers import Naming
from gamelearn._utils.labels import label_key
from gamelearn._utils.parsing import Source, file_sources, frame_source, is_binary_workbook
from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn._utils.typing import FilePath
from gamelearn.datasets._columns import CHOICE_TABLE, PAIR_ACTIONS, ChoiceTable, check_mapped
from gamelearn.datasets._grouping import combine, first_members
from gamelearn.datasets._otree import (
    OTREE,
    count_otree_marks,
    find_otree_header,
    player_fields,
    read_otree,
)
from gamelearn.datasets._reshaping import read_wide
from gamelearn.datasets._ztree import is_ztree_header, read_ztree, subjects_tables
from gamelearn.games import PAYOFF_COLUMNS, PAYOFF_TABLE, Game, games_from_tidy

#: A file, a folder, a DataFrame, or a game that stands for its payoffs.
SourceLike: TypeAlias = FilePath | pd.DataFrame | Game
#: Games by their study and title, as labels are compared.
Games: TypeAlias = dict[tuple[str, str], Game]

_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".dta"
_SOURCES_SHOWN = 4
_CHARACTERS_SHOWN = 300


class Tables(NamedTuple):
    """What was found."""

    games: Games
    choices: ChoiceTable


def find_tables(given: Sequence[SourceLike], naming: Naming, *, is_repeated: bool) -> Tables:
    """Return the games, and the table of choices or of repeated play."""
    if not given:
        raise ValueError("Pass at least one file, folder or DataFrame.")
    sources = [source for each in given for source in _open(each, naming)]
    games = _given_games(given)
    payoff_headers = []
    if not games:
        payoff_source, payoffs = _payoff_table(sources, replace(naming, names=PAYOFF_TABLE))
        games = games_from_tidy(payoffs)
        payoff_headers = payoffs.headers
    titles = {title for _, title in games} - {""}

    required = ["period"] if is_repeated else []
    found = [table for source in sources for table in _tables_in(source, naming, titles, required)]
    if not found:
        others = [each for each in sources if not payoff_headers or each is not payoff_source]
        wide = (read_wide(source, naming, titles) for source in others)
        found = [ChoiceTable(table) for table in wide if table is not None]
        found = [each for each in found if all(name in each.table for name in required)]
    what = "play" if is_repeated else "choices"
    if not found:
        layouts = [[*required, "action"], [*required, *PAIR_ACTIONS]]
        raise _no_table(what, layouts, others or sources, naming)
    choices = _joined(found, what)
    headers = [header for each in found for header in each.table.headers]
    check_mapped(naming, headers, payoff_headers)
    return Tables(games, choices)


def _open(given: SourceLike, naming: Naming) -> Sequence[Source]:
    """Return the sheets of a file, folder or DataFrame."""
    if isinstance(given, Game):
        return []
    if isinstance(given, pd.DataFrame):
        return [frame_source(given)]
    paths = _files_in(Path(given)) if Path(given).is_dir() else [given]

    def merit(cells: list[str]) -> int:
        return len(_names_in(cells, naming))

    return [source for path in paths for source in file_sources(path, merit)]


def known_columns(path: FilePath, naming: Naming) -> set[str]:
    """Return the names of ours in the likeliest header of each table of a file or folder."""
    known: set[str] = set()
    for source in _open(path, naming):
        known |= max(
            (_names_in(line.cells, naming) for line in source.head), key=len, default=set()
        )
    return known


def _names_in(cells: list[str], naming: Naming) -> set[str]:
    """Return the names of ours that a line claims. An export's header has all those of choices."""
    if count_otree_marks(cells) > 1 or is_ztree_header(cells):
        return set(CHOICE_TABLE)
    return set(replace(naming, names={*CHOICE_TABLE, *PAYOFF_TABLE}).claims(cells))


def _files_in(folder: Path) -> Sequence[FilePath]:
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in _SUFFIXES and path.is_file()
        if not path.name.startswith((".", "~$"))
    ]
    if not paths:
        raise ValueError(f"{folder} holds no .csv or .xlsx file, and none of Stata or z-Tree.")
    readable = [p for p in paths if p.suffix.lower() != ".xls" or not is_binary_workbook(p)]
    return readable or paths


def _given_games(given: Sequence[SourceLike]) -> Games:
    listed = [source for source in given if isinstance(source, Game)]
    games = {("", label_key(game.title)): game for game in listed}
    if len(games) < len(listed):
        raise ValueError("Games are told apart by their titles, and two have the same one.")
    return games


def _payoff_table(sources: list[Source], naming: Naming) -> tuple[Source, Tidy]:
    found = [
        (source, header)
        for source in sources
        if not find_otree_header(source) and (header := source.find_header(naming, PAYOFF_COLUMNS))
    ]
    if not found:
        raise _no_table("payoffs", [PAYOFF_COLUMNS], sources, naming)
    if len(found) > 1:
        places = " and ".join(source.sheet.name for source, _ in found[:2])
        raise ValueError(f"There are tables of payoffs in both {places}; expected one.")
    source, header = found[0]
    return source, source.table_below(header).named(naming)


def _tables_in(
    source: Source, naming: Naming, titles: Collection[str], required: list[str]
) -> list[ChoiceTable]:
    """Return the tables of choices that one sheet holds: none, one, or one for each oTree app."""
    if header := find_otree_header(source):
        apps = read_otree(source.table_below(header), naming, titles)
        return [
            app for app in apps if not len(app.table) or set(required) <= app.table.known.keys()
        ]
    if _is_ztree(source):
        return read_ztree(subjects_tables(source), naming)
    if header := source.find_header(naming, [*required, "action"], [*required, *PAIR_ACTIONS]):
        return [ChoiceTable(source.table_below(header).named(naming))]
    return []


def _is_ztree(source: Source) -> bool:
    return any(is_ztree_header(line.cells) for line in source.head)


def _joined(found: list[ChoiceTable], what: str) -> ChoiceTable:
    """Join tables of one layout that hold different sessions."""
    left_out: Counter[str] = Counter()
    for each in found:
        left_out.update(each.left_out)
    filled = [each for each in found if len(each.table)]
    if not filled:
        raise ValueError(f"{found[0].table.name} has no choices: nobody played.")

    first = filled[0]
    holders: dict[tuple[str, ...], Tidy] = {}
    for each in filled if len(filled) > 1 else []:
        differing = set(each.table.known) ^ set(first.table.known)
        if each.program == OTREE:  # where an app names no roles, they follow from the seats
            differing.discard("player")
        if differing or each.program != first.program:
            raise _two_tables(what, first, each.table)
        for session in _sessions(each):
            if holders.setdefault(session, each.table) is not each.table:
                raise _two_tables(what, each._replace(table=holders[session]), each.table)
    return ChoiceTable(stack_tables([each.table for each in filled]), first.program, left_out)


def _sessions(choices: ChoiceTable) -> list[tuple[str, ...]]:
    """List the sessions that a table holds. One of oTree may have an app for each game."""
    table = choices.table
    if "session" not in table:
        return [()]
    names = ["study", "session", "game" if choices.program == OTREE else "treatment"]
    columns = [table[name] for name in names if name in table]
    firsts = first_members(combine([column.codes for column in columns]))
    return [tuple(label_key(column.text(first)) for column in columns) for first in firsts]


def _two_tables(what: str, first: ChoiceTable, second: Tidy) -> ValueError:
    if first.program == OTREE and first.table.name == second.name:
        return ValueError(
            f"{second.name} has choices in several apps, or was passed twice. Name one app, as in "
            "columns={'action': 'app.player.choice'}, or name each app's game after it."
        )
    return ValueError(
        f"There are tables of {what} in both {first.table.name} and {second.name}; expected one. "
        "Tables are joined only if they have the same columns, and different sessions in a "
        "session column."
    )


def _no_table(
    what: str, layouts: Sequence[Sequence[str]], sources: list[Source], naming: Naming
) -> ValueError:
    wanted = " or ".join(", ".join(layout) for layout in layouts)
    found = [
        f"{source.sheet.name} has {', '.join(_likely_header(source))[:_CHARACTERS_SHOWN]}"
        for source in sources[:_SOURCES_SHOWN]
        if source.head
    ]
    example = layouts[0][-1]
    advice = f"Map other names with columns=, as in columns={{{example!r}: 'your name'}}."
    if mapped := {ours: theirs for ours, theirs in naming.mapped.items() if ours in layouts[0]}:
        names = ", ".join(repr(name) for theirs in mapped.values() for name in theirs)
        advice = f"By columns=, it was looked for under {names}."
    return ValueError(
        f"Found no table of {what}: it needs the columns {wanted}, with a line for each record. "
        f"{advice} {'; '.join(found) or 'The input is empty'}."
    )


def _likely_header(source: Source) -> list[str]:
    if header := find_otree_header(source):
        return player_fields(header.cells)
    if _is_ztree(source):
        headers = (header for table in subjects_tables(source) for header in table.headers)
        return list(dict.fromkeys(headers))
    return max(([cell for cell in line.cells if cell] for line in source.head), key=len)
