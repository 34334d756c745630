"""Finding an experiment's games in a table with a row for each cell, or for each game."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import isqrt
from typing import TypeAlias

import numpy as np
import pandas as pd

from gamelearn._utils.cells import interleaved
from gamelearn._utils.headers import Naming
from gamelearn._utils.parsing import Source
from gamelearn._utils.tidy import Tidy
from gamelearn.datasets._grouping import first_members, group_by
from gamelearn.games import PAYOFF_COLUMNS, PAYOFF_TABLE, AnyGame

#: Games by their study and title, as labels are compared.
Games: TypeAlias = dict[tuple[str, str], AnyGame]


def find_payoff_table(sources: Sequence[Source], naming: Naming) -> Tidy | None:
    """Return the one table of payoffs. Columns that ``payoffs`` lists are named by place."""
    listed = {str(place): [cell] for place, cell in enumerate(naming.mapped.get("payoffs", []))}
    names = ("study", "game", *listed) if listed else PAYOFF_TABLE
    naming = replace(naming, names=names, mapped={**naming.mapped, **listed})
    tables = [
        source.table_below(header, naming).named(naming)
        for source in sources
        if (header := source.find_header(naming, listed or PAYOFF_COLUMNS))
    ]
    if len(tables) > 1:
        first, second, *_ = (table.name for table in tables)
        raise ValueError(f"There are tables of payoffs in both {first} and {second}; expected one.")
    return tables[0] if tables else None


def a_row_for_each_cell(table: Tidy, actions: Collection[str]) -> Tidy:
    """Reshape a table with a row for each game, which may be repeated for each of its choices.

    The games' actions count from 0 or from 1, as the ``actions`` that were chosen do.
    """
    if "row" in table:
        return table
    listed = sorted((name for name in table.known if name.isdecimal()), key=int)
    table = table.take(first_members(group_by(table, ["study", "game", *listed])))
    is_one_matrix = isqrt(len(listed)) ** 2 == len(listed)
    size = isqrt(len(listed) if is_one_matrix else len(listed) // 2)
    if len(listed) not in (size**2, 2 * size**2) or (len(table) > 1 and "game" not in table):
        raise ValueError(
            f"{table.name}: a row for each game needs a game column, and n * n payoffs if the "
            f"games are symmetric or else twice as many; got {len(listed)}. For other shapes, give "
            "a row for each cell, with the columns game, row, col, row_payoff and col_payoff."
        )
    if actions and set(actions) <= set(map(str, range(1, size))):
        raise ValueError(
            "The actions may count from 0 or from 1, since nobody chose the first or the last. Say "
            f"which with values={{'action': {{'0': '0'}}}} or "
            f"values={{'action': {{'{size}': '{size}'}}}}."
        )
    cells = [table[name] for name in listed]
    games, rows, cols = np.indices((len(table), size, size)).reshape(3, -1)
    transposed = [cells[place] for place in np.arange(size**2).reshape(size, size).T.ravel()]
    first_action = 0 if "0" in actions else 1
    return table.take(games).assign(
        row=pd.Series(rows + first_action),
        col=pd.Series(cols + first_action),
        row_payoff=interleaved(cells[: size**2]),
        col_payoff=interleaved(transposed if is_one_matrix else cells[size**2 :]),
    )
