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
    find_otree_header,
    is_otree_header,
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
_HIDDEN = ".", "~$"  # the latter is the lock of a workbook that is open in Excel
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
    sources = [source for argument in given for source in _open(argument, naming)]
    games = _given_games(given)
    payoff_headers = []
    other_sources = sources
    if not games:
        payoff_source, payoffs = _payoff_table(sources, replace(naming, names=PAYOFF_TABLE))
        games = games_from_tidy(payoffs)
        payoff_headers = payoffs.headers
        other_sources = [source for source in sources if source is not payoff_source]
    titles = {title for _, title in games} - {""}

    what = "play" if is_repeated else "choices"
    required = ["period"] if is_repeated else []
    found = [table for source in sources for table in _tables_in(source, naming, titles, required)]
    if not found:
        found = _wide_tables(other_sources, naming, titles, required)
    if not found:
        layouts = [[*required, "action"], [*required, *PAIR_ACTIONS]]
        raise _no_table(what, layouts, other_sources or sources, naming)
    joined = _joined(found, what)
    headers = [header for choices in found for header in choices.table.headers]
    check_mapped(naming, headers, payoff_headers)
    return Tables(games, joined)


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
        names_by_line = [_names_in(line.cells, naming) for line in source.head]
        known |= max(names_by_line, key=len, default=set())
    return known


def _names_in(cells: list[str], naming: Naming) -> set[str]:
    """Return the names of ours that a line claims. An export's header has all those of choices."""
    if is_otree_header(cells) or is_ztree_header(cells):
        return set(CHOICE_TABLE)
    return set(replace(naming, names={*CHOICE_TABLE, *PAYOFF_TABLE}).claims(cells))


def _files_in(folder: Path) -> Sequence[FilePath]:
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not path.name.startswith(_HIDDEN)
    ]
    if not paths:
        raise ValueError(f"{folder} holds no .csv or .xlsx file, and none of Stata or z-Tree.")
    readable = [path for path in paths if not _is_old_workbook(path)]
    return readable or paths  # if none is, reading one says why


def _is_old_workbook(path: Path) -> bool:
    """Tell Excel's binary ``.xls`` from that of z-Tree, which is text."""
    return path.suffix.lower() == ".xls" and is_binary_workbook(path)


def _given_games(given: Sequence[SourceLike]) -> Games:
    listed = [source for source in given if isinstance(source, Game)]
    games = {("", label_key(game.title)): game for game in listed}
    if len(games) < len(listed):
        raise ValueError("Games are told apart by their titles, and two have the same one.")
    return games


def _payoff_table(sources: list[Source], naming: Naming) -> tuple[Source, Tidy]:
    found = []
    for source in sources:
        if find_otree_header(source):
            continue
        if header := source.find_header(naming, PAYOFF_COLUMNS):
            found.append((source, header))
    if not found:
        raise _no_table("payoffs", [PAYOFF_COLUMNS], sources, naming)
    if len(found) > 1:
        places = " and ".join(source.sheet.name for source, _ in found[:2])
        raise ValueError(f"There are tables of payoffs in both {places}; expected one.")
    source, header = found[0]
    return source, source.named_table(header, naming)


def _tables_in(
    source: Source, naming: Naming, titles: Collection[str], required: list[str]
) -> list[ChoiceTable]:
    """Return the tables of choices that one sheet holds: none, one, or one for each oTree app."""
    if header := find_otree_header(source):
        apps = read_otree(source.table_below(header), naming, titles)
        # An app in which nobody played is kept for its count of the lines left out.
        return [app for app in apps if not len(app.table) or _has_all(app.table, required)]
    if _is_ztree(source):
        return read_ztree(subjects_tables(source), naming)
    if header := source.find_header(naming, [*required, "action"], [*required, *PAIR_ACTIONS]):
        return [ChoiceTable(source.named_table(header, naming))]
    return []


def _wide_tables(
    sources: list[Source], naming: Naming, titles: Collection[str], required: list[str]
) -> list[ChoiceTable]:
    """Return the sheets that have a column for each game, with a line for each choice."""
    found = []
    for source in sources:
        table = read_wide(source, naming, titles)
        if table is not None and _has_all(table, required):
            found.append(ChoiceTable(table))
    return found


def _has_all(table: Tidy, names: list[str]) -> bool:
    return all(name in table for name in names)


def _is_ztree(source: Source) -> bool:
    return any(is_ztree_header(line.cells) for line in source.head)


def _joined(found: list[ChoiceTable], what: str) -> ChoiceTable:
    """Join tables of one layout that hold different sessions."""
    left_out: Counter[str] = Counter()
    for choices in found:
        left_out.update(choices.left_out)
    filled = [choices for choices in found if len(choices.table)]
    if not filled:
        raise ValueError(f"{found[0].table.name} has no choices: nobody played.")
    if len(filled) > 1:
        _check_joinable(filled, what)
    table = stack_tables([choices.table for choices in filled])
    return ChoiceTable(table, filled[0].program, left_out)


def _check_joinable(found: list[ChoiceTable], what: str) -> None:
    """Refuse tables of different layouts, and two that hold the same session."""
    first = found[0]
    holder_of: dict[tuple[str, ...], ChoiceTable] = {}
    for choices in found:
        differing = set(choices.table.known) ^ set(first.table.known)
        if choices.program == OTREE:  # where an app names no roles, they follow from the seats
            differing.discard("player")
        if differing or choices.program != first.program:
            raise _two_tables(what, first, choices.table)
        for session in _sessions(choices):
            holder = holder_of.setdefault(session, choices)
            if holder is not choices:
                raise _two_tables(what, holder, choices.table)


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
    mapped = [theirs for ours, theirs in naming.mapped.items() if ours in layouts[0]]
    if mapped:
        names = ", ".join(repr(name) for theirs in mapped for name in theirs)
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
    filled_cells = [[cell for cell in line.cells if cell] for line in source.head]
    return max(filled_cells, key=len)
