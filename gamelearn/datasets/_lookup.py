"""Looking up each record's game and action."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._batches import by_shape
from gamelearn.datasets._grouping import combine, first_members, group_by
from gamelearn.games import Game, is_symmetric

#: Stands for the action of a record whose choice is missing.
MISSING = -1
#: What messages call the roles 0 and 1.
ROLE_WORDS = "row", "column"
_SAME_TRUTH = {"1": "true", "true": "1", "0": "false", "false": "0"}
_ACTIONS_SHOWN = 20


def by_label_or_number(read: Callable[[Column], Array], column: Column) -> Array:
    """Read a column by Stata's value labels or, if they don't fit, by the numbers behind them."""
    try:
        return read(column)
    except ValueError as error:
        if column.unlabelled is None:
            raise
        try:
            return read(column.unlabelled)
        except ValueError:
            raise error from None


def find_games(table: Tidy, keys: Sequence[tuple[str, str]]) -> Array:
    """Return each record's place among ``keys``. The study, or a lone game, may go unnamed."""
    places_by_title: dict[str, list[int]] = {"": list(range(len(keys)))}
    for place, (_, title) in enumerate(keys):
        if title:
            places_by_title.setdefault(title, []).append(place)

    def find(titles: Column, record: int) -> int:
        study = label_key(table["study"].text(record)) if "study" in table else ""
        places = places_by_title.get(label_key(titles.text(record)), [])
        places = [place for place in places if not study or keys[place][0] in ("", study)]
        if len(places) == 1:
            return places[0]
        if places and "game" not in table:
            raise ValueError(_without_game_column(table, places_by_title))
        problem = "needs a study column" if places else "is not in the table of payoffs"
        called = f"game {titles.text(record)!r}" if "game" in table else "game"
        if study:
            called += f" of study {table['study'].text(record)!r}"
        raise ValueError(f"{table.where(record)}: the {called} {problem}.")

    def read(titles: Column) -> Array:
        kinds = group_by(table, ["study"], titles.codes)
        return np.array([find(titles, first) for first in first_members(kinds)])[kinds]

    titles = table["game"] if "game" in table else Column.constant("game", "", len(table))
    return by_label_or_number(read, titles)


def _without_game_column(table: Tidy, titles: Collection[str]) -> str:
    """Word the error, and point to a column that holds only games' names, as a treatment may."""
    start = f"{table.name} needs a game column; it has {', '.join(table.headers)}."
    for column in (*table.known.values(), *table.others.values()):
        names = set(column.keys)
        if len(names) > 1 and names.issubset(titles):
            return (
                f"{start} If {column.header} names the game, say so with "
                f"columns={{'game': {column.header!r}}}."
            )
    return f"{start} Name it with columns={{'game': ...}}."


def find_actions(
    table: Tidy, name: str, games: Sequence[Game], game_of: Array, role_of: Array
) -> Array:
    """Return the place of each cell of a column among the actions of a role, or ``MISSING``."""

    def read(column: Column) -> Array:
        kinds = combine([2 * game_of + role_of, column.codes])
        spellings_of: dict[tuple[str, ...], dict[str, int]] = {}
        places = []
        for first in first_members(kinds):
            labels = actions_of(games[game_of[first]], role_of[first])
            if labels not in spellings_of:
                spellings_of[labels] = _spellings(labels, column.header)
            spellings = spellings_of[labels]
            text = column.text(first)
            place = spellings.get(text, spellings.get(label_key(text)))
            if place is None and not is_missing(text):
                whose = "this player's" if name == "action" else "the opponent's"
                raise ValueError(
                    f"{table.where(first)}: unknown action {text!r}; {whose} actions are "
                    f"{', '.join(labels[:_ACTIONS_SHOWN])}."
                )
            places.append(MISSING if place is None else place)
        return np.array(places)[kinds]

    return by_label_or_number(read, table[name])


def action_labels(
    games: Sequence[Game], game_of: Array, role_of: Array, action_of: Array
) -> Column:
    """Return the games' own labels for some actions."""
    kinds = combine([2 * game_of + role_of, action_of])
    labels: list[str | None] = []
    for first in first_members(kinds):
        actions = actions_of(games[game_of[first]], role_of[first])
        action = action_of[first]
        labels.append(None if action == MISSING else actions[action])
    codes, values = pd.factorize(np.array(labels, dtype=object), use_na_sentinel=False)
    return Column("action", codes[kinds], pd.Index(values), is_text=False)


def actions_of(game: Game, role: int) -> tuple[str, ...]:
    """Return the labels of the row player's actions, for role 0, or the column player's."""
    return game.col_labels if role else game.row_labels


def seen_by(payoffs: Array, role: int) -> Array:
    """Return a game's payoffs as role 0 or 1 sees them, always as the row player."""
    return payoffs[::-1].mT if role else payoffs


def has_two_roles(games: Sequence[Game], game_of: Array) -> Array:
    """Mark the records whose game pays its players differently, or gives them other actions."""
    differ = [
        [*map(label_key, game.row_labels)] != [*map(label_key, game.col_labels)] for game in games
    ]
    has_roles = np.array(differ)
    for places, payoffs in by_shape([game.payoffs for game in games]):
        has_roles[places] |= ~is_symmetric(payoffs)
    return has_roles[game_of]


def _spellings(labels: tuple[str, ...], header: str) -> dict[str, int]:
    """Map the ways in which a column may name the actions to their places."""
    places = {label: place for place, label in enumerate(labels)}
    keys = [*map(label_key, labels)]
    for place, key in enumerate(keys):
        places.setdefault(key, place)
    if len(keys) != 2:
        return places
    # A field that is true or false: its values are the actions, or its name is one of them.
    names = [*map(spelled, labels)]
    field = spelled(header.rpartition(".")[2])
    if _SAME_TRUTH.keys() >= set(keys):
        for place, key in enumerate(keys):
            places.setdefault(_SAME_TRUTH[key], place)
    elif field in names:
        if_true = names.index(field)
        if_false = 1 - if_true
        truths = {"1": if_true, "true": if_true, "0": if_false, "false": if_false}
        for key, place in truths.items():
            places.setdefault(key, place)
    return places
