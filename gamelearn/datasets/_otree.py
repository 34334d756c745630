"""oTree's exports: one app with a row for each player and round, or all apps side by side."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_labels, from_codes, keys_of, mark
from gamelearn._utils.headers import Naming, column_name, places_called
from gamelearn._utils.labels import label_key
from gamelearn._utils.parsing import Source
from gamelearn._utils.tables import Line
from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import (
    GUESSED_IN_EXPORTS,
    PERIOD_GROUP,
    RECORD_COLUMNS,
    SEAT,
    TRUTHS,
    Declared,
)
from gamelearn.datasets._grouping import first_members, lie_within, number_groups
from gamelearn.datasets._reshaping import a_row_for_each_game, game_columns

OTREE_FIELDS = re.compile(
    r"app|participant\.(_\w+|id_in_session|code|label|visited|payoff|time_started\w*|mturk_\w+)"
    r"|session\.(code|label|comment|is_demo|mturk_\w+|config\.name)"
    r"|(\w+\.\d+\.)?(player\.(id_in_group|payoff)|group\.id_in_subsession|subsession\.round_number)"
)
_MARKS = "participant.id_in_session", "participant.code", "session.code"
_DEFAULTS = {
    "session": "session.code",
    "period": "subsession.round_number",
    PERIOD_GROUP: "group.id_in_subsession",
    SEAT: "player.id_in_group",
}
_MODELS = "player", "group", "subsession", "participant", "session.config", "session"
_FIELD_OF_A_ROUND = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)", re.IGNORECASE)
_DATE_OF_EXPORT = re.compile(r"[-_ ](\(accessed )?\d{4}-\d\d-\d\d.*")


def is_otree_header(headers: Collection[str]) -> bool:
    """Say whether a line has at least two of the headers that every export of oTree has."""
    return len(set(_MARKS).intersection(map(str.lower, headers))) >= 2


def find_otree_header(source: Source) -> Line | None:
    """Return the header of an export, spelled as oTree spells it."""
    for number, cells in source.head:
        if is_otree_header(cells):
            usual = [cell.lower().replace(" ", "_") for cell in cells]
            is_as_written = all(
                header in cells for header in usual if OTREE_FIELDS.fullmatch(header)
            )
            return Line(number, cells if is_as_written else usual)
    return None


def own_fields(headers: Collection[str]) -> list[str]:
    """List the fields that may hold the choice, for an error message."""
    fields = [
        header for header in headers if "player." in header and not OTREE_FIELDS.match(header)
    ]
    return [*dict.fromkeys(re.sub(r"\.\d+\.", ".", f) for f in fields if not f.endswith(".role"))]


def read_otree(exports: Sequence[Tidy], declared: Declared, titles: Collection[str]) -> Tidy | None:
    """Put the apps that have choices under each other. An app may be named after its game."""
    naming = declared.naming
    wide = [export for export in exports if any(map(_FIELD_OF_A_ROUND.fullmatch, export.others))]
    apps = [app for export in wide for app in _apps_of_wide(export, declared, titles)]
    for export in exports:
        if export not in wide and _has_choices(list(export.others), naming, titles):
            apps.append((_DATE_OF_EXPORT.sub("", Path(export.name).stem), export))
    # The user may put an app's name before the field, and may have renamed that app's own file.
    prefixes = {name.lower().split(".")[0] for name in naming.mapped.get("action", [])}
    apps = [(app, table) for app, table in apps if app.lower() in prefixes] or apps
    if not apps:
        return None
    table = stack_tables([_named(app, table, declared, titles) for app, table in apps])
    if len(apps) > 1:
        table = _of_several_apps(table, declared)
    return table.assign(app=None, left_out=_reasons_to_leave_out(table))


def _named(app: str, table: Tidy, declared: Declared, titles: Collection[str]) -> Tidy:
    """Identify the columns of one app."""
    apps = from_codes(np.zeros(len(table), dtype=int), [app], "app")
    if "app" not in table.others:
        table = replace(table, others=table.others.assign(app=apps))
    guessed = [name for name in RECORD_COLUMNS if name != "count"]  # columns that the user added
    table = declared.name_export(table, _defaults(table), guessed).assign(app=apps)
    if "action" in table and table["action"].name.startswith(("group.", "subsession.")):
        field = table["action"].name
        other = next((header for header in table.others if header.startswith("group.")), "group.x")
        raise ValueError(
            f"{table.name}: {field!r} is the same for both members of a group, so it is not each "
            "one's action. Name the field of each role in its place, as in "
            f"{declared.pasted(action=[], row_action=[field], col_action=[other])}."
        )
    if "action" not in table and "row_action" not in table:
        return a_row_for_each_game(table, declared.naming, titles)
    return table.assign(game=apps) if "game" not in table and label_key(app) in titles else table


def _has_choices(fields: list[str], naming: Naming, titles: Collection[str]) -> bool:
    """Say whether an app has the field that the user has named, or else one that needs no name."""
    if theirs := naming.mapped.get("action") or naming.mapped.get("row_action"):
        return bool(places_called(fields, theirs))
    names = [column_name(field.removeprefix("player.")) for field in fields]
    of_players = [field for field in fields if field.startswith("player.")]
    return "action" in names or bool(game_columns(of_players, naming, titles))


def _apps_of_wide(
    table: Tidy, declared: Declared, titles: Collection[str]
) -> Iterator[tuple[str, Tidy]]:
    """Put each app's rounds under each other. Other apps of one round are kept as covariates."""
    apps: dict[str, dict[str, dict[str, str]]] = {}  # each round's fields, by their headers
    for header in table.others:
        if parts := _FIELD_OF_A_ROUND.fullmatch(header):
            app, number, field = parts.groups()
            apps.setdefault(app, {}).setdefault(number, {})[header] = field
    played = {
        app: rounds
        for app, rounds in apps.items()
        if _has_choices([*next(iter(rounds.values())).values()], declared.naming, titles)
    }
    of_rounds = [
        header
        for app, rounds in apps.items()
        if app in played or len(rounds) > 1
        for fields in rounds.values()
        for header in fields
    ]
    has_several_rounds = any(len(rounds) > 1 for rounds in played.values())
    for name in declared.naming.mapped.get("action", []):
        if has_several_rounds and (parts := _FIELD_OF_A_ROUND.fullmatch(name)):
            raise ValueError(
                f"{table.name}: {name!r} is the choice of round {parts[2]} alone. Pass "
                f"{declared.pasted(action=[f'{parts[1]}.{parts[3]}'])} for all rounds, and select "
                "a period afterwards if you want one."
            )
    shared = table.others.drop(columns=of_rounds)
    for app, rounds in played.items():
        tables = []
        for number, fields in rounds.items():
            cells = table.others[list(fields)].rename(columns=fields)
            # A session without this app, or with fewer rounds, leaves all these cells empty.
            is_there = np.any([mark(column, bool) for _, column in cells.items()], axis=0)
            cells[_DEFAULTS["period"]] = int(number)
            tables.append(replace(table, others=shared.join(cells)).take(is_there))
        if any(map(len, tables)):
            yield app, stack_tables(tables)


def _of_several_apps(table: Tidy, declared: Declared) -> Tidy:
    """Read once what two downloads hold, and refuse several apps that nothing tells apart."""

    def group(*names: str) -> Array:
        return number_groups([as_labels(table[name]) for name in names if name in table])

    # Only the wide export has the settings, which may name the treatment.
    stages = [
        name for name in ("treatment", "match") if name in table and _is_filled(table[name]).all()
    ]
    rows = group("app", "session", "subject", "period", "game", "action", "row_action", *stages)
    table = table.take(table.sheet_of == table.sheet_of[first_members(rows)][rows])
    if not lie_within(group("session", "treatment", "game", "match", "subject"), group("app")):
        apps = table["app"].unique().tolist()
        field = table["action" if "action" in table else "row_action"].name
        raise ValueError(
            f"{table.name} has choices in several apps: {', '.join(apps)}. If each is a supergame, "
            f"pass {declared.pasted(match=['app'])}; 'treatment' and 'game' take 'app' too. To "
            f"read one app, pass {declared.pasted(action=[f'{apps[-1]}.{field}'])}."
        )
    return table


def _reasons_to_leave_out(table: Tidy) -> pd.Series:
    """Name the slots that nobody took and, if there is other play, demo sessions and bots."""
    reasons = ["of slots that nobody took", "of demo sessions", "of bots", None]
    flags = {"participant.visited": False, "session.is_demo": True, "participant._is_bot": True}
    codes = np.full(len(table), -1)
    for code, (field, truth) in enumerate(flags.items()):
        if field in table.others:
            is_out = _mark_truth(table.others[field], truth)
            if code == 0 or np.any((codes < 0) & ~is_out):
                codes[(codes < 0) & is_out] = code
    return from_codes(codes, reasons, "left_out")


def _mark_truth(cells: pd.Series, truth: bool) -> Array:
    return mark(cells, lambda text: TRUTHS.get(label_key(text)) is truth)


def _defaults(table: Tidy) -> dict[str, str]:
    """Return the field that each of our columns comes from, unless the user says otherwise."""
    filled = [field for field, cells in table.others.items() if _is_filled(cells).any()]
    defaults = dict(_DEFAULTS)
    has_numbers = "participant.id_in_session" in filled and "session.code" in filled
    defaults["subject"] = "participant.id_in_session" if has_numbers else "participant.code"
    for model in _MODELS:
        for field in table.others:
            owner, _, name = field.rpartition(".")
            ours = column_name(name)
            is_personal = ours in ("action", "executed", "timeout")
            fits = owner == "player" if is_personal else field in filled
            if owner == model and ours in GUESSED_IN_EXPORTS and fits:
                defaults.setdefault(ours, field)
    if "session.config.name" in filled and len(keys_of(table.others["session.config.name"])) > 1:
        defaults.setdefault("treatment", "session.config.name")
    # A column that the user has added under one of our names comes first.
    return {ours: field for ours, field in defaults.items() if ours not in filled}


def _is_filled(cells: pd.Series) -> pd.Series:
    return cells.notna() & (cells != "")
