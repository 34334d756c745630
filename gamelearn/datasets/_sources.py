"""Finding the tables of payoffs and of play among the files that a user points to."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from gamelearn._utils.labels import label_key
from gamelearn._utils.tables import Sheet
from gamelearn._utils.tidy import Tidy, find_tables, load_sheets
from gamelearn.games import Game
from gamelearn.games._tidy import PAYOFF_COLUMNS, game_keys, games_from_tidy

_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx", ".xlsm"


def load_all(sources: tuple[Any, ...], names: Collection[str]) -> list[Sheet]:
    """Return the sheets of some files, folders and DataFrames."""
    if not sources:
        raise ValueError("Pass at least one file, folder or DataFrame.")
    sheets = []
    for source in sources:
        if isinstance(source, Game):
            continue
        if hasattr(source, "columns") or not Path(source).is_dir():
            sheets += load_sheets(source, names)
            continue
        paths = sorted(p for p in Path(source).iterdir() if p.suffix.lower() in _SUFFIXES)
        if not (paths := [path for path in paths if not path.name.startswith((".", "~$"))]):
            raise ValueError(f"{source} holds no .csv or .xlsx file.")
        sheets += [sheet for path in paths for sheet in load_sheets(path, names)]
    return sheets


def one_table(sheets: list[Sheet], what: str, *headers: Collection[str]) -> Tidy:
    """Return the one table with the columns of one of ``headers``."""
    for columns in headers:
        tables = list(find_tables(sheets, columns))
        if len(tables) > 1:
            places = " and ".join(table.sheet.name for table in tables[:2])
            raise ValueError(f"There are tables of {what} in both {places}; expected one.")
        if tables:
            return tables[0]
    wanted = " or ".join(", ".join(columns) for columns in headers)
    found = [
        f"{sheet.name} has {', '.join(_likely_header(sheet))[:100]}"
        for sheet in sheets[:4]
        if sheet.lines
    ]
    raise ValueError(
        f"Found no table of {what}: it needs the columns {wanted}, with a line for each record "
        f"(pandas.melt reshapes a wide table). {'; '.join(found) or 'The input is empty'}."
    )


def read_games(sources: tuple[Any, ...], sheets: list[Sheet]) -> dict[tuple[str, str], Game]:
    """Return the games among the sources, or else those of the table of payoffs."""
    given = [source for source in sources if isinstance(source, Game)]
    games = {("", label_key(game.title)): game for game in given}
    if len(games) < len(given):
        raise ValueError("Games are told apart by their titles, and two have the same one.")
    return games or games_from_tidy(one_table(sheets, "payoffs", PAYOFF_COLUMNS))


def _likely_header(sheet: Sheet) -> list[str]:
    return max(([cell for cell in line.cells if cell] for line in sheet.lines[:10]), key=len)


def games_of(table: Tidy, games: dict[tuple[str, str], Game]) -> list[tuple[str, str]]:
    """Return the key in ``games`` of each record. The study, or a lone game, may go unnamed."""
    keys, found = game_keys(table), {}
    for record, key in enumerate(keys):
        if key in found:
            continue
        matches = [key] if key in games else [k for k in games if _fits(key, k)]
        if len(matches) > 1 and "game" not in table:
            raise ValueError(
                f"{table.sheet.name} needs a game column; it has {', '.join(table.columns)}."
            )
        if len(matches) != 1:
            problem = "needs a study column" if matches else "is not in the table of payoffs"
            name = table.labels("game")[record]
            raise ValueError(f"{table.where(record)}: the game {name!r} {problem}.")
        found[key] = matches[0]
    return [found[key] for key in keys]


def _fits(key: tuple[str, str], known: tuple[str, str]) -> bool:
    (study, game), (known_study, known_game) = key, known
    return (not study or known_study in ("", study)) and (not game or game == known_game)
