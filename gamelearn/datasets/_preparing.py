"""From a user's plain table to its choices as numbers, or to an error that names the cause."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_labels, as_plain, distinct, from_codes, keys_of, mark
from gamelearn._utils.headers import places_called
from gamelearn._utils.labels import is_missing, label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import (
    ACTIONS,
    FLAGS,
    LEFT_OUT,
    MISSING_CHOICE,
    PAIR_ACTIONS,
    PERIOD_GROUP,
    PRACTICE,
    SAMPLE,
    SEAT,
    TEAMS,
    Declared,
)
from gamelearn.datasets._counts import check_no_totals, read_counts, with_count_column
from gamelearn.datasets._doubts import Structure
from gamelearn.datasets._grouping import count_groups, count_within, group_by
from gamelearn.datasets._lookup import (
    MISSING,
    action_keys,
    action_labels,
    find_actions,
    find_games,
    find_roles,
    has_two_roles,
)
from gamelearn.datasets._payoffs import Games
from gamelearn.datasets._sources import Found
from gamelearn.datasets._units import check_no_duplicates
from gamelearn.datasets._values import mark_flagged, whole_periods, with_our_values

_INITIAL_VALUES = "0", "-1"  # of an export's field, until somebody chooses


def prepare(
    found: Found, declared: Declared, is_repeated: bool | None
) -> tuple[Choices, Tidy, bool]:
    """Return the choices, the rows that were left out, and whether it is repeated play."""
    games = list(found.games.values())
    actions = action_keys(games)
    table = with_our_values(found.table, declared, found.games)
    has_both_actions = "action" not in table
    # Such a row is a pair's, unless each member has one and we can tell them apart.
    has_roles = SEAT in table or ("player" in table and table["player"].nunique() > 1)
    has_pairs = has_both_actions and not (has_roles and "subject" in table)
    if has_both_actions:
        row_action, col_action = (table[name] for name in PAIR_ACTIONS)
        table = table.assign(
            action=row_action, opponent_action=col_action, row_action=None, col_action=None
        )
    table = _without_filled_in(table, declared, actions, has_both_actions)
    table, dropped = _split_off_no_data(table, declared, actions)
    if has_pairs:
        table = _a_row_for_each_player(table)

    game_of = find_games(table, list(found.games))
    table = _with_titles(table, found.games, game_of)
    needs_role = has_two_roles(games)[game_of]
    lacks_role = needs_role & ("player" not in table)
    role_of = find_roles(table, games, needs_role & _mark_chosen(table, actions))
    if "player" in table or role_of.any():
        table = table.assign(player=from_codes(role_of, ["row", "col"], "player"))
    if has_both_actions:
        table = _with_actions_by_role(table, role_of)
    table = with_count_column(table, declared.naming)

    if is_repeated is None:
        is_repeated = _is_repeated(table)
    elif is_repeated and "period" not in table:
        raise ValueError(
            f"{table.name} needs a period column to be repeated play; it has "
            f"{', '.join(table.headers)}. Name it with columns={{'period': ...}}."
        )
    counts = read_counts(table, must_be_whole=is_repeated)
    if "count" in table:
        check_no_totals(table, counts)
        table = table.assign(count=pd.Series(counts, name=table["count"].name))
    are_distinct = (
        "count" in table or "subject" in table or (has_pairs and (is_repeated or "pair" in table))
    )
    if not declared.ignore_rest:
        has_chosen = _mark_chosen(table, actions)
        structure = Structure(
            table, games, has_chosen, lacks_role & has_chosen, are_distinct, is_repeated
        )
        structure.check(_undeclared(table, found, declared), declared)

    places = {}
    for name in ACTIONS:
        if name in table:
            sides = 2 * game_of + (1 - role_of if name == "opponent_action" else role_of)
            places[name] = find_actions(table, name, games, sides)
            table = table.assign(
                **{name: action_labels(games, sides, places[name], table[name].name)}
            )
    _check_rows(table, declared, are_distinct=are_distinct, is_repeated=is_repeated)
    for name in FLAGS:
        if name in table:
            table = table.set_aside(name)
    executed_of = places.get("executed", places["action"])
    choices = Choices(
        table=table,
        games=games,
        game_of=game_of,
        role_of=role_of,
        has_two_roles=needs_role,
        action_of=places["action"],
        executed_of=np.where(executed_of == MISSING, places["action"], executed_of),
        opponent_of=places.get("opponent_action", np.full(len(table), MISSING)),
        counts=counts,
        dropped_periods=keys_of(dropped["period"]) if "period" in dropped else (),
    )
    if not choices.of_chosen(counts).any():
        raise ValueError(f"{table.name} has no choices: all are missing, or all counts are zero.")
    return choices, dropped, is_repeated


def _mark_chosen(table: Tidy, actions: Collection[str]) -> Array:
    return mark(table["action"], lambda text: not is_missing(text) or label_key(text) in actions)


def _without_filled_in(
    table: Tidy, declared: Declared, actions: Collection[str], has_both: bool
) -> Tidy:
    """Blank what a program filled in for a subject who did not choose."""
    is_filled_in = mark_flagged(table, "timeout", declared)
    is_numbered = PERIOD_GROUP in table and all(action.isdecimal() for action in actions)
    # If nobody chose the last action, the field may just count from 0.
    if is_numbered and max(actions, key=int) in keys_of(table["action"]):
        initial = set(_INITIAL_VALUES).difference(actions)
        is_filled_in |= mark(table["action"], lambda text: label_key(text) in initial)
    if not is_filled_in.any():
        return table
    names = ["action", "opponent_action"] if has_both else ["action"]
    return table.assign(**{name: as_labels(table[name]).mask(is_filled_in) for name in names})


def _split_off_no_data(
    table: Tidy, declared: Declared, actions: Collection[str]
) -> tuple[Tidy, Tidy]:
    """Separate tests, practice, and the rows without choice or labels of those who have left."""
    labels = [name for name in SAMPLE if name in table and not (name == "player" and SEAT in table)]
    reasons = table.known.get(LEFT_OUT, from_codes(np.zeros(len(table), dtype=int), [None], ""))
    is_practice = mark_flagged(table, "practice", declared)
    is_unplaced = np.any([table[name].isna() for name in labels], axis=0)
    if "subject" in table and is_unplaced.any():
        is_unplaced &= table["subject"].notna().to_numpy() & ~_mark_chosen(table, actions)
    else:
        is_unplaced = np.zeros(len(table), dtype=bool)
    is_out = reasons.notna().to_numpy() | is_practice | is_unplaced
    if is_out.all():
        raise ValueError(f"{table.name} has no choices: all rows are tests or practice, or unused.")
    ours = np.where(is_practice[is_out], PRACTICE, MISSING_CHOICE)
    dropped = table.take(np.flatnonzero(is_out))
    given = as_plain(reasons[is_out]).astype(object)
    dropped = dropped.assign(left_out=given.where(given.notna(), ours))

    table = table.assign(left_out=None).take(~is_out)
    for name in labels:
        table.check_filled(name, table[name].isna().to_numpy())
    return table, dropped


def _a_row_for_each_player(table: Tidy) -> Tidy:
    for name in ("subject", "player", "executed"):  # it cannot be that of both
        if name in table:
            table = table.set_aside(name)
    pairs, roles = np.divmod(np.arange(2 * len(table)), 2)
    return table.take(pairs).assign(player=from_codes(roles, ["row", "col"], "player"))


def _with_actions_by_role(table: Tidy, role_of: Array) -> Tidy:
    """Swap the two actions of the column players' rows, which hold the row player's first."""
    row_codes, row_texts = distinct(table["action"])
    col_codes, col_texts = distinct(table["opponent_action"])
    both = row_codes, col_codes + len(row_texts)
    texts = [*row_texts, *col_texts]
    return table.assign(
        action=from_codes(np.where(role_of, *both[::-1]), texts, table["action"].name),
        opponent_action=from_codes(np.where(role_of, *both), texts, table["opponent_action"].name),
    )


def _with_titles(table: Tidy, games: Games, game_of: Array) -> Tidy:
    """Give the games their titles and their studies, and the periods their numbers."""
    header = table["game"].name if "game" in table else "game"
    titles = [game.title or title for (_, title), game in games.items()]
    table = table.assign(game=from_codes(game_of, titles, header))
    if "study" not in table and any(study for study, _ in games):
        studies = from_codes(game_of, [game.description for game in games.values()], "study")
        table = table.assign(study=as_labels(studies))
    return table.assign(period=whole_periods(table)) if "period" in table else table


def _is_repeated(table: Tidy) -> bool:
    """Say whether most choices are of subjects, or groups, who play one game in several periods."""
    who = ["subject"] if "subject" in table else TEAMS
    plays = group_by(table, ["study", "treatment", "session", "game", *who])
    return "period" in table and bool(
        np.mean(count_within(plays, table["period"])[plays] > 1) > 0.5
    )


def _undeclared(table: Tidy, found: Found, declared: Declared) -> list[pd.Series]:
    """Return the columns that neither the platform nor the user has said anything about."""
    naming = declared.naming
    named = [*naming.ignored, *(name for names in naming.mapped.values() for name in names)]
    if "subject" not in table:
        named.append("n")  # the size of a sample, if it is not the count
    spoken_for = places_called(list(table.others), named)
    return [
        cells
        for place, (header, cells) in enumerate(table.others.items())
        if place not in spoken_for and not found.platform_fields.fullmatch(header)
    ]


def _check_rows(table: Tidy, declared: Declared, *, are_distinct: bool, is_repeated: bool) -> None:
    """Refuse duplicates, and single choices no two of which are alike, as in a table of counts."""
    if not are_distinct and count_groups(group_by(table, [*SAMPLE, "action"])) == len(table):
        raise ValueError(
            f"{table.name} needs a count column or, if each row is one choice, a subject column; "
            f"it has {', '.join(table.headers)}. Name either with columns=."
        )
    # Covariates may tell rows apart, though not a subject's in one history. An index may not.
    covariates = (
        cells
        for header, cells in table.others.items()
        if declared.naming.ignores(header) or (declared.ignore_rest and not cells.is_unique)
    )
    if are_distinct:
        check_no_duplicates(table, () if is_repeated and "subject" in table else covariates)
