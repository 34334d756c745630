"""From a user's plain table to its choices as numbers, or to an error that names the cause."""

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_labels, distinct, from_codes, keys_of, mark
from gamelearn._utils.headers import places_called
from gamelearn._utils.labels import is_missing, label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import (
    ACTIONS,
    PAIR_ACTIONS,
    SAMPLE,
    SEAT,
    TEAMS,
    Declared,
)
from gamelearn.datasets._counts import read_counts, with_count_column
from gamelearn.datasets._doubts import Structure
from gamelearn.datasets._grouping import count_groups, count_within, group_by
from gamelearn.datasets._guesses import with_nearest_actions
from gamelearn.datasets._lookup import (
    MISSING,
    action_keys,
    action_labels,
    as_actions,
    find_actions,
    find_games,
    find_roles,
    has_large_groups,
    has_two_roles,
)
from gamelearn.datasets._omissions import mark_chosen, split_off_no_data, without_filled_in
from gamelearn.datasets._payoffs import Games
from gamelearn.datasets._sources import Found
from gamelearn.datasets._stated import with_stated_outcomes
from gamelearn.datasets._units import check_no_duplicates
from gamelearn.datasets._values import mark_flagged, whole_periods, with_our_values
from gamelearn.games import AnyGame, check_pair


def prepare(
    found: Found, declared: Declared, is_repeated: bool | None
) -> tuple[Choices, Tidy, bool]:
    """Return the choices, the rows that were left out, and whether it is repeated play."""
    games = list(found.games.values())
    actions = action_keys(games)
    table = with_our_values(found.table, declared, found.games)
    has_both_actions = "action" not in table
    if has_both_actions:
        check_pair(max(game.n_players for game in games), "A table of row_action and col_action")
    is_late = mark_flagged(table, "timeout", declared)
    # What a program chose for a late subject is no choice, but it counted in their group's outcome.
    keeps_late_moves = has_large_groups(games) and is_late.any() and "executed" not in table
    if keeps_late_moves:
        is_action = mark(table["action"], lambda text: label_key(text) in actions)
        table = table.assign(executed=as_labels(table["action"]).where(is_late & is_action))
    for name in PAIR_ACTIONS if has_both_actions else ["action"]:
        table = without_filled_in(table, name, is_late, actions)
    is_practice = mark_flagged(table, "practice", declared)
    table, dropped = split_off_no_data(table, is_practice, mark_chosen(table, actions))
    has_pairs = has_both_actions and not _has_both_members(table)
    if has_pairs:
        table = _a_row_for_each_player(table)

    game_of = find_games(table, list(found.games))
    table = _with_titles(table, found.games, game_of)
    two_roles = has_two_roles(games)[game_of]
    has_chosen = mark_chosen(table, actions)
    lacks_role = two_roles & has_chosen & ("player" not in table)
    role_of = find_roles(table, games, (two_roles | has_both_actions) & has_chosen)
    if "player" in table or role_of.any():
        table = table.assign(player=from_codes(role_of, ["row", "col"], "player"))
    if has_both_actions:
        table = _with_actions_by_role(table, games, role_of)

    is_repeated = _is_repeated(table, is_repeated)
    table = with_count_column(table, declared.naming)
    counts = read_counts(table, must_be_whole=is_repeated)
    is_one_row_a_pair = has_pairs and (is_repeated or "pair" in table)
    are_distinct = "count" in table or "subject" in table or is_one_row_a_pair
    if not declared.ignore_rest:
        structure = Structure(table, has_chosen, lacks_role, are_distinct, is_repeated)
        structure.check(_undeclared(table, found, declared), declared, found.platform_fields)

    table = with_nearest_actions(table, games, game_of)
    table, places = _with_actions(table, games, game_of, role_of)
    if keeps_late_moves:
        table = table.assign(executed=None)
    _check_rows(table, declared, are_distinct=are_distinct, is_repeated=is_repeated)
    if not counts[places["action"] != MISSING].any():
        raise ValueError(f"{table.name} has no choices: all are missing, or all counts are zero.")
    executed_of = places.get("executed", places["action"])
    choices = Choices(
        table=table,
        games=games,
        game_of=game_of,
        role_of=role_of,
        has_two_roles=two_roles,
        action_of=places["action"],
        executed_of=np.where(executed_of == MISSING, places["action"], executed_of),
        opponent_of=places.get("opponent_action", np.full(len(table), MISSING)),
        counts=counts,
        dropped_periods=keys_of(dropped["period"]) if "period" in dropped else (),
    )
    return with_stated_outcomes(choices, declared), dropped, is_repeated


def _has_both_members(table: Tidy) -> bool:
    """Say whether each member of a pair has a row, and we can tell the two apart."""
    has_roles = SEAT in table or ("player" in table and table["player"].nunique() > 1)
    return has_roles and "subject" in table


def _a_row_for_each_player(table: Tidy) -> Tidy:
    for name in ("subject", "player", "executed"):  # it cannot be that of both
        if name in table:
            table = table.set_aside(name)
    pairs, roles = np.divmod(np.arange(2 * len(table)), 2)
    return table.take(pairs).assign(player=from_codes(roles, ["row", "col"], "player"))


def _with_actions_by_role(table: Tidy, games: list[AnyGame], role_of: Array) -> Tidy:
    """Give each row the action of its own role, and that of the other if it has it."""
    row_codes, row_texts = distinct(as_actions(table["row_action"], games, role=0))
    col_codes, col_texts = distinct(as_actions(table["col_action"], games, role=1))
    col_codes = col_codes + len(row_texts)
    texts = [*row_texts, *col_texts]
    own = from_codes(np.where(role_of, col_codes, row_codes), texts, table["row_action"].name)
    met = from_codes(np.where(role_of, row_codes, col_codes), texts, table["col_action"].name)
    table = table.assign(action=own, row_action=None, col_action=None)
    return table if all(map(is_missing, keys_of(met))) else table.assign(opponent_action=met)


def _with_titles(table: Tidy, games: Games, game_of: Array) -> Tidy:
    """Give the games their titles and their studies, and the periods their numbers."""
    header = table["game"].name if "game" in table else "game"
    titles = [game.title or title for (_, title), game in games.items()]
    table = table.assign(game=from_codes(game_of, titles, header))
    if "study" not in table and any(study for study, _ in games):
        studies = from_codes(game_of, [game.description for game in games.values()], "study")
        table = table.assign(study=as_labels(studies))
    return table.assign(period=whole_periods(table)) if "period" in table else table


def _is_repeated(table: Tidy, is_declared: bool | None) -> bool:
    """Unless told, say whether most choices are by those who play one game in several periods."""
    if is_declared and "period" not in table:
        raise ValueError(
            f"{table.name} needs a period column to be repeated play; it has "
            f"{', '.join(table.headers)}. Name it with columns={{'period': ...}}."
        )
    if is_declared is not None or "period" not in table:
        return bool(is_declared)
    who = ["subject"] if "subject" in table else TEAMS
    plays = group_by(table, ["study", "treatment", "session", "game", *who])
    return bool(np.mean(count_within(plays, table["period"])[plays] > 1) > 0.5)


def _with_actions(
    table: Tidy, games: list[AnyGame], game_of: Array, role_of: Array
) -> tuple[Tidy, dict[str, Array]]:
    """Look each column of actions up, and give it the games' own labels."""
    places = {}
    for name in ACTIONS:
        if name in table:
            sides = 2 * game_of + (1 - role_of if name == "opponent_action" else role_of)
            places[name] = find_actions(table, name, games, sides)
            labels = action_labels(games, sides, places[name], table[name].name)
            table = table.assign(**{name: labels})
    return table, places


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
