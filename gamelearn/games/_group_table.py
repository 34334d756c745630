"""The payoffs of a group game, as an experiment's instructions print them."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gamelearn._utils.labels import is_missing
from gamelearn._utils.numbers import is_amount, parse_numbers
from gamelearn._utils.tables import Line, Sheet
from gamelearn._utils.typing import Array, FilePath
from gamelearn.games._group import GroupGame
from gamelearn.games._splitting import splittings
from gamelearn.games._statistics import nearest_of

_DASHES = "-\N{EN DASH}\N{EM DASH}"
_OR_MORE = re.compile(r"(?<=\d)\s*(\+|or more)$", re.IGNORECASE)
_SLACK = 1e-9
_MOST_DECIMALS = 9


class _Table(NamedTuple):
    actions: Array
    statistics: Array
    payoffs: Array  # NaN where a cell is blank
    highest: float  # a statistic whose column serves all higher ones
    rounding: float  # of the statistics, by the decimals that are printed

    def columns_of(self, values: Array) -> tuple[Array, Array]:
        """Return the column that is nearest to each value of the statistic, and how far it is."""
        order = np.argsort(self.statistics)
        capped = np.minimum(values, self.highest)
        columns = order[nearest_of(self.statistics[order], capped)]
        return columns, np.abs(self.statistics[columns] - capped)


def read_group_table(path: FilePath, *, n_players: int, statistic: str) -> GroupGame:
    """Read a group game from a table with a row for each action, in a text file or a workbook.

    The header lists the values of the statistic, and each row starts with a player's own action.
    Both may be in any order. A cell that cannot occur may be blank or a dash; see
    :ref:`the example <group-tables>`.

    Parameters
    ----------
    path : path-like
    n_players, statistic
        See :class:`GroupGame`.

    Returns
    -------
    GroupGame
        Its title is the file's name.
    """
    table = _read(path)
    slack = table.rounding if statistic.endswith("mean") else _SLACK
    advice = (
        "The rows must be a player's own actions. Check n_players, and whether the columns count "
        "that action (group_...) or not (others_...)."
    )

    def payoff(own: Array, value: Array) -> Array:
        rows = np.abs(np.subtract.outer(own, table.actions)).argmin(axis=-1)
        columns, gaps = table.columns_of(value)
        payoffs = table.payoffs[rows, columns]
        is_absent = np.isnan(payoffs) | (gaps > slack)
        if is_absent.any():
            raise ValueError(
                f"{path} has no payoff for the action {np.extract(is_absent, own)[0]:g} where the "
                f"{statistic} is {np.extract(is_absent, value)[0]:g}, which can happen with "
                f"{n_players} players. {advice}"
            )
        return payoffs

    title = Path(path).stem
    game = GroupGame(
        payoff, n_players=n_players, actions=table.actions, statistic=statistic, title=title
    )
    used, _ = table.columns_of(np.unique(game.outcomes.seen()))
    if (unused := np.delete(table.statistics, used)).size:
        raise ValueError(
            f"{path} has a column for {unused[0]:g}, which the {statistic} cannot be with "
            f"{n_players} players. {advice}"
        )
    return game


def _read(path: FilePath) -> _Table:
    """Read the file under whichever separator gives the most numbers."""
    sheets = [sheet for some in splittings(path) for sheet in some]
    separated = [sheet for sheet in sheets if not sheet.is_spaced and _header_of(sheet)]
    sheet = max(separated or sheets, key=lambda s: sum(len(_numbers_in(line)) for line in s.lines))
    header = _header_of(sheet)
    below = [line for line in sheet.lines if header and line.number > header.number]
    rows = [line for line in below if _numbers_in(line) and not line.cells[0].startswith("#")]
    if header is None or not rows:
        raise ValueError(
            f"{path} needs a header whose cells are the statistic's values, as plain numbers, and "
            "below it a row for each action, which starts with that action."
        )
    heads = _heads_of(header, sheet)
    grid = _grid_of(rows, len(heads), sheet)
    cells = [(header.number, _OR_MORE.sub("", head)) for head in heads]
    cells += [(line.number, cell) for line, of_line in zip(rows, grid) for cell in of_line if cell]
    numbers = np.array(parse_numbers(cells, sheet, "entry"), dtype=float)

    statistics = numbers[: len(heads)]
    body = np.full(np.shape(grid), np.nan)
    body[np.array(grid) != ""] = numbers[len(heads) :]
    is_open = np.array([_OR_MORE.search(head) is not None for head in heads])
    highest = min(statistics[is_open], default=np.inf)
    is_listed_twice = len(set(statistics)) < len(heads) or statistics.max() > highest
    if is_listed_twice or np.isnan(body).all(axis=0).any():
        raise ValueError(
            f"{sheet.name}, line {header.number} must list each value of the statistic once, above "
            f"its column of payoffs; it has {', '.join(heads)}."
        )
    if len(set(body[:, 0])) < len(body):
        raise ValueError(f"{sheet.name} has two rows for one action; it must hold a single table.")
    return _Table(body[:, 0], statistics, body[:, 1:], highest, _rounding_of(statistics))


def _rounding_of(printed: Array) -> float:
    """Return half a unit of the last decimal that is printed. Whole numbers are taken as exact."""
    n_decimals = 0
    while n_decimals < _MOST_DECIMALS and (printed.round(n_decimals) != printed).any():
        n_decimals += 1
    return _SLACK + 0.5 / 10**n_decimals if n_decimals else _SLACK


def _header_of(sheet: Sheet) -> Line | None:
    """Return the first line with two numbers or more. Between spaces, a title may have those."""
    for line in sheet.lines:
        numbers = _numbers_in(line)
        if len(numbers) >= 2 and not line.cells[0].startswith("#"):
            is_title = sheet.is_spaced and _heads_of(line, sheet) != numbers
            if not is_title:
                return line
    return None


def _heads_of(header: Line, sheet: Sheet) -> list[str]:
    """Return a header's cells from its first number to its last filled one."""
    cells = _from_first_number(header, sheet)
    return cells[: max(place for place, cell in enumerate(cells) if cell) + 1]


def _numbers_in(line: Line) -> list[str]:
    return [cell for cell in line.cells if is_amount(_OR_MORE.sub("", cell))]


def _from_first_number(line: Line, sheet: Sheet) -> list[str]:
    """Drop the words before it, which name an axis."""
    cells = [cell for cell in line.cells if cell or not sheet.is_spaced]
    return cells[cells.index(_numbers_in(line)[0]) :]


def _grid_of(rows: list[Line], n_columns: int, sheet: Sheet) -> list[list[str]]:
    """Return each row's action and payoffs."""
    start = min(line.cells.index(_numbers_in(line)[0]) for line in rows)
    width = 1 + n_columns
    grid = []
    for line in rows:
        cells = _from_first_number(line, sheet) if sheet.is_spaced else line.cells[start:]
        cells = ["" if is_missing(cell.strip(_DASHES)) else cell for cell in cells]
        if not cells[0] or any(cells[width:]) or (sheet.is_spaced and len(cells) < width):
            raise ValueError(
                f"{sheet.name}, line {line.number} must have an action and {n_columns} payoffs, "
                "one for each number in the header. Write a dash for one that cannot occur."
            )
        grid.append((cells + [""] * width)[:width])
    return grid
