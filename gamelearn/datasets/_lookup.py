"""Looking up each row's game, role and actions."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from gamelearn._utils.cells import distinct, from_codes, keys_of, mark, respelled
from gamelearn._utils.headers import spelled
from gamelearn._utils.labels import is_missing, label_key
from gamelearn._utils.numbers import is_amount
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._batches import by_shape
from gamelearn.datasets._columns import SEAT, TRUTHS
from gamelearn.datasets._grouping import first_members, group_by, number_groups
from gamelearn.games import AnyGame, GroupGame, holds_groups, is_symmetric

#: Stands for an action that was not chosen, or is not known.
MISSING = -1
#: What messages call the roles 0 and 1.
ROLE_NAMES = "row", "column"
#: These are roles in a column of any name.
PLAIN_ROLES = {"row": 0, "row player": 0, "col": 1, "column": 1, "column player": 1}
ROLE_WORDS = PLAIN_ROLES | {"r": 0, "c": 1, "p1": 0, "p2": 1, "player 1": 0, "player 2": 1}
_ACTIONS_SHOWN = 20


def _look_up(cells: pd.Series, kinds: Array, find: Callable[[str, int], int]) -> Array:
    """Call ``find`` with the text and the row of each distinct cell among rows of each kind."""
    codes, texts = distinct(cells)
    groups = number_groups([kinds, codes])
    return np.array([find(texts[codes[row]], row) for row in first_members(groups)])[groups]


def find_games(table: Tidy, keys: Sequence[tuple[str, str]]) -> Array:
    """Return each row's place among ``keys``. The study, or a lone game, may go unnamed."""
    places_by_title: dict[str, list[int]] = {"": list(range(len(keys)))}
    for place, (_, title) in enumerate(keys):
        if title:
            places_by_title.setdefault(title, []).append(place)

    def find(title: str, row: int) -> int:
        study = label_key(table.text("study", row)) if "study" in table else ""
        places = places_by_title.get(label_key(title), [])
        places = [place for place in places if not study or keys[place][0] in ("", study)]
        if len(places) == 1:
            return places[0]
        if places and not title:
            titles = places_by_title.keys() - {""}
            named = (cells.name for cells in table.columns(table.known) if keys_of(cells) <= titles)
            raise ValueError(
                f"{table.name} needs a game column; it has {', '.join(table.headers)}. Name it, as "
                f"in columns={{'game': {next(named, 'your name')!r}}}."
            )
        problem = (
            "needs a study column"
            if places
            else "is not in the table of payoffs, or among the games given"
        )
        of_study = f" of study {table.text('study', row)!r}" if study else ""
        raise ValueError(f"{table.where(row)}: the game {title!r}{of_study} {problem}.")

    titles = table.known.get("game", from_codes(np.zeros(len(table), dtype=int), [None], "game"))
    return _look_up(titles, group_by(table, ["study"]), find)


def role_meanings(cells: pd.Series, games: Sequence[AnyGame]) -> dict[str, int]:
    """Return the roles that a column's values stand for: words, numbers, or players' names."""
    keys = keys_of(cells)
    meanings = {key: ROLE_WORDS.get(key.replace("_", " ")) for key in keys}
    if ("0" in keys) != ("2" in keys):  # a 1 is the column player beside a 0
        meanings |= {"0": 0, "1": 1} if "0" in keys else {"1": 0, "2": 1}
    seats = {(label_key(name), role) for game in games for role, name in enumerate(game.players)}
    meanings |= {
        name: role for name, role in seats if (name, 1 - role) not in seats and not name.isdigit()
    }
    return {key: role for key, role in meanings.items() if key in keys and role is not None}


def find_roles(table: Tidy, games: Sequence[AnyGame], needs_role: Array) -> Array:
    """Return 0 for a row player and 1 for a column player. oTree's seat serves where no role is."""
    roles = np.full(len(table), MISSING)
    if "player" in table:
        meanings = {"": MISSING, **role_meanings(table["player"], games)}
        codes, texts = distinct(table["player"])
        unknown = sorted(text for text in texts if label_key(text) not in meanings)
        if example := dict(zip(unknown, ("row", "col"))):
            row = int(mark(table["player"], lambda text: text in example).argmax())
            raise ValueError(
                f"{table.where(row)}: the player must be row or col; got {texts[codes[row]]!r}. "
                f"Say which is which, as in values={{'player': {example!r}}} or the other way "
                "round. If another column holds the roles, name it with columns={'player': ...}."
            )
        roles = np.array([meanings[label_key(text)] for text in texts])[codes]
    is_open = needs_role & (roles == MISSING)
    if SEAT in table and is_open.any():
        seats = table[SEAT]
        roles[is_open] = mark(seats, lambda text: label_key(text) == "2")[is_open]
        is_extra = is_open & mark(seats, lambda text: label_key(text) not in ("1", "2"))
        if is_extra.any():
            row = int(is_extra.argmax())
            raise ValueError(
                f"{table.where(row)}: the game has two roles, but {seats.name} is "
                f"{table.text(SEAT, row)!r}. Name the column of roles with "
                f"columns={{'player': ...}} or, if all are row players, add "
                f"columns={{'ignore': {seats.name!r}}}."
            )
    return np.maximum(roles, 0)


def find_actions(table: Tidy, name: str, games: Sequence[AnyGame], sides: Array) -> Array:
    """Return each cell's place among the actions of its side, 2 * game + role; or ``MISSING``."""
    spellings = cache(lambda labels: _spellings(labels, str(table[name].name)))

    def find(text: str, row: int) -> int:
        labels = actions_of(games[sides[row] // 2], sides[row] % 2)
        place = spellings(labels).get(text, spellings(labels).get(label_key(text)))
        if place is not None or is_missing(text):
            return MISSING if place is None else place
        game = games[sides[row] // 2]
        if isinstance(game, GroupGame) and (len(labels) > 2 or game.continuous) and is_amount(text):
            raise ValueError(
                f"{table.where(row)}: unknown action {text!r}; the game has {_listed(labels)}. "
                "Give it the experiment's actions or, for amounts between them, make it "
                "continuous. If it marks a missing choice, pass "
                f"values={{'action': {{{text!r}: ''}}}}."
            )
        texts = distinct(table[name])[1]
        unknown = sorted(
            t for t in texts if label_key(t) not in spellings(labels) and not is_missing(t)
        )
        # By convention, a 1 beside a 0 stands for the action that comes first.
        example = dict(zip(unknown[::-1] if unknown == ["0", "1"] else unknown, labels))
        by_role = ""
        if has_two_roles([game]).any() and set(map(label_key, unknown)) <= TRUTHS.keys():
            by_role = " If each role has a field of its own, declare row_action and col_action."
        whose = "the opponent's" if name == "opponent_action" else "this player's"
        raise ValueError(
            f"{table.where(row)}: unknown action {text!r}; {whose} actions are "
            f"{_listed(labels)}. If you spell them otherwise, say which is "
            f"which, as in values={{'action': {example!r}}}. Map a missing choice to ''.{by_role}"
        )

    return _look_up(table[name], sides, find)


def as_actions(cells: pd.Series, games: Sequence[AnyGame], role: int) -> pd.Series:
    """Write a role's field that is true or false, and is named after an action, as its actions."""
    labels, *others = {actions_of(game, role) for game in games}
    if others or len(labels) != 2:
        return cells
    named = {key: labels[place] for key, place in _spellings(labels, str(cells.name)).items()}
    return respelled(cells, lambda text: named.get(text, named.get(label_key(text), text)))


def _listed(labels: Sequence[str]) -> str:
    is_long = len(labels) > _ACTIONS_SHOWN
    return ", ".join([*labels[:3], "...", labels[-1]] if is_long else labels)


def action_labels(
    games: Sequence[AnyGame], sides: Array, places: Array, header: object
) -> pd.Series:
    """Return the games' own labels for some actions."""
    of_sides = [(None, *actions_of(game, role)) for game in games for role in (0, 1)]
    starts = np.cumsum([0, *map(len, of_sides)])
    labels = [label for of_side in of_sides for label in of_side]
    # Each side's labels come after a None, at which the place MISSING arrives.
    return from_codes(starts[sides] + 1 + places, labels, header)


def action_keys(games: Iterable[AnyGame]) -> Collection[str]:
    """Return the actions of all games, as labels are compared."""
    sides = [(game, role) for game in games for role in range(len(game.payoffs))]
    return {label_key(label) for game, role in sides for label in actions_of(game, role)}


def actions_of(game: AnyGame, role: int) -> tuple[str, ...]:
    """Return the labels of the row player's actions, for role 0, or the column player's.

    In a group game, the others' outcomes take the place of those.
    """
    return game.col_labels if role else game.row_labels


def seen_by(payoffs: Array, role: int) -> Array:
    """Return a game's payoffs as role 0 or 1 sees them, always as the row player."""
    return payoffs[::-1].mT if role else payoffs


def has_large_groups(games: Iterable[AnyGame]) -> bool:
    """Say whether some game has more than two players."""
    return any(game.n_players > 2 for game in games)


def has_two_roles(games: Sequence[AnyGame]) -> Array:
    """Mark the games that pay their players differently, or give them different actions."""
    if holds_groups(games):
        return np.zeros(len(games), dtype=bool)
    differ = [[*map(label_key, g.row_labels)] != [*map(label_key, g.col_labels)] for g in games]
    has_roles = np.array(differ)
    for places, payoffs in by_shape([game.payoffs for game in games]):
        has_roles[places] |= ~is_symmetric(payoffs)
    return has_roles


def _spellings(labels: tuple[str, ...], header: str) -> dict[str, int]:
    """Map the ways in which a column may name the actions to their places."""
    keys = [*map(label_key, labels)]
    places = {key: keys.index(key) for key in keys}
    places |= {label: labels.index(label) for label in labels}
    # A field that is true or false: its values are the actions, or its name is one of them.
    truths = [TRUTHS.get(key) for key in keys]
    if set(truths) != {True, False}:
        truths = [spelled(label) == spelled(header.rpartition(".")[2]) for label in labels]
    if len(keys) == 2 and set(truths) == {True, False}:
        return {key: truths.index(truth) for key, truth in TRUTHS.items()} | places
    return places
