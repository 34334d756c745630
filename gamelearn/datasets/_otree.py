"""oTree's exports: one app with a line for each player and round, or all apps side by side."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gamelearn._utils.column import Column
from gamelearn._utils.headers import Naming, column_name, places_called, spelled
from gamelearn._utils.labels import label_key
from gamelearn._utils.parsing import Source
from gamelearn._utils.tables import Line
from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import (
    PERIOD_GROUP,
    RECORD_COLUMNS,
    SEAT,
    ChoiceTable,
    is_ignored,
    name_export,
)
from gamelearn.datasets._reshaping import a_line_for_each_game, title_in

OTREE = "oTree"
_MARKS = "participant.id_in_session", "participant.code", "session.code"
_DEFAULTS = {
    "session": "session.code",
    "period": "subsession.round_number",
    PERIOD_GROUP: "group.id_in_subsession",
    SEAT: "player.id_in_group",
}
# An experimenter's own fields of these names are recognised, on the first model that fills one.
_GUESSED = "study", "treatment", "match", "game", "player"
_MODELS = "player", "group", "subsession", "participant", "session.config", "session"
_FIELD_OF_A_ROUND = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)")
_TEST_FLAGS = {"of demo sessions": "session.is_demo", "of bots": "participant._is_bot"}
_DATE_OF_EXPORT = re.compile(r"[-_ ]\d{4}-\d\d-\d\d.*")

#: The columns of one round of an app, by their fields, such as ``player.pick``.
Fields: TypeAlias = dict[str, Column]


def is_otree_header(headers: Collection[str]) -> bool:
    """Say whether a line has at least two of the headers that every export of oTree has."""
    return len(set(_MARKS).intersection(headers)) >= 2


def find_otree_header(source: Source) -> Line | None:
    """Return the header of an export."""
    return next((line for line in source.head if is_otree_header(line.cells)), None)


def read_otree(table: Tidy, naming: Naming, titles: Collection[str]) -> list[ChoiceTable]:
    """Return a table for each app that has choices. An app may be named after its game."""
    if any(map(is_of_wide_export, table.others)):
        apps = _apps_of_wide(table, naming, titles)
    elif any(_has_choices(field, [], naming, titles) for field in table.others):
        apps = {_DATE_OF_EXPORT.sub("", Path(table.name).stem): table}
    else:
        return []

    found = []
    for app, rounds in apps.items():
        played, left_out = _without_tests(rounds)
        if len(played):
            played = name_export(played, naming, _defaults(played), RECORD_COLUMNS)
            if "action" not in played:
                played = a_line_for_each_game(played, naming, titles)
            elif "game" not in played and label_key(app) in titles:
                played = played.assign(game=Column.constant("app", app, len(played)))
        found.append(ChoiceTable(played, OTREE, left_out))
    return found


def is_of_wide_export(header: str) -> bool:
    """Say whether a header names an app and a round, as ``survey.1.player.age`` does."""
    return _FIELD_OF_A_ROUND.fullmatch(header) is not None


def player_fields(headers: Collection[str]) -> list[str]:
    """List the fields that may hold the choice, for an error message."""
    fields = (re.sub(r"\.\d+\.", ".", header) for header in headers if "player." in header)
    built_in = ".id_in_group", ".role", ".payoff"
    return [field for field in dict.fromkeys(fields) if not field.endswith(built_in)]


def _has_choices(field: str, prefixes: list[str], naming: Naming, titles: Collection[str]) -> bool:
    """Say whether a field holds choices. In a wide export, the user may put a prefix before it."""
    if "action" not in naming.mapped:
        is_of_a_game = field.startswith("player.") and title_in(field, titles)
        return _is_called_action(field) or bool(is_of_a_game and not is_ignored(field, naming))
    theirs = naming.mapped["action"]
    if not prefixes:
        return bool(places_called([field], theirs))
    names = [field.rpartition(".")[2], field, *(f"{prefix}.{field}" for prefix in prefixes)]
    return bool(set(map(spelled, theirs)) & set(map(spelled, names)))


def _is_called_action(field: str) -> bool:
    return column_name(field.removeprefix("player.")) == "action"


def _apps_of_wide(table: Tidy, naming: Naming, titles: Collection[str]) -> dict[str, Tidy]:
    """Put each app's rounds under each other, as in that app's own export."""
    shared = {}
    apps: dict[str, dict[str, Fields]] = {}
    for header, column in table.others.items():
        if parts := _FIELD_OF_A_ROUND.fullmatch(header):
            app, number, field = parts.groups()
            apps.setdefault(app, {}).setdefault(number, {})[field] = column
        else:
            shared[header] = column

    tables = {}
    for app, rounds in apps.items():
        surveys = _surveys_beside(app, apps)
        played = []
        for number, fields in rounds.items():
            prefixes = [app, f"{app}.{number}"]
            if any(_has_choices(field, prefixes, naming, titles) for field in fields):
                columns = shared | _as_in_own_export(fields, number, len(table)) | surveys
                # A session without this app, or with fewer rounds, leaves all these cells empty.
                is_absent = np.all([column.is_empty() for column in fields.values()], axis=0)
                played.append(replace(table, others=columns).take(~is_absent))
        if played:
            tables[app] = stack_tables(played)
    return tables


def _surveys_beside(app: str, apps: dict[str, dict[str, Fields]]) -> dict[str, Column]:
    """Return the columns of the other apps that have a single round, under their full headers."""
    surveys: dict[str, Column] = {}
    for other, rounds in apps.items():
        if other != app and len(rounds) == 1:
            (fields,) = rounds.values()
            surveys |= {column.header: column for column in fields.values()}
    return surveys


def _as_in_own_export(fields: Fields, round_number: str, n_lines: int) -> Fields:
    """Take the app and the round out of the headers, and give the round a column."""
    columns = {field: replace(column, header=field) for field, column in fields.items()}
    period = _DEFAULTS["period"]
    columns.setdefault(period, Column.constant(period, round_number, n_lines))
    return columns


def _without_tests(table: Tidy) -> tuple[Tidy, dict[str, int]]:
    """Leave out slots that nobody took and, if there is other play, demo sessions and bots."""
    is_unused = _has_flag(table, "participant.visited", "0", "false")
    left_out = {"of slots that nobody took": int(is_unused.sum())}
    is_kept = ~is_unused
    for kind, field in _TEST_FLAGS.items():
        is_test = is_kept & _has_flag(table, field, "1", "true")
        if (is_kept & ~is_test).any():
            left_out[kind] = int(is_test.sum())
            is_kept &= ~is_test
    return table.take(is_kept), left_out


def _has_flag(table: Tidy, field: str, *keys: str) -> Array:
    if field not in table.others:
        return np.zeros(len(table), dtype=bool)
    return table.others[field].mark(lambda text: label_key(text) in keys)


def _defaults(table: Tidy) -> dict[str, str]:
    """Return the field that each of our columns comes from, unless the user says otherwise."""
    filled = [field for field, column in table.others.items() if not column.is_empty().all()]
    defaults = dict(_DEFAULTS)
    has_numbers = "participant.id_in_session" in filled and "session.code" in filled
    defaults["subject"] = "participant.id_in_session" if has_numbers else "participant.code"
    for model in _MODELS:
        for field in filled:
            owner, _, name = field.rpartition(".")
            if owner == model and column_name(name) in _GUESSED:
                defaults.setdefault(column_name(name), field)
    for field in table.others:
        if _is_called_action(field):
            defaults.setdefault("action", field)
    configs = table.others.get("session.config.name")
    if configs is not None and len(configs.values) > 1:
        defaults.setdefault("treatment", "session.config.name")
    # A column that the user has added under one of our names comes first.
    return {ours: field for ours, field in defaults.items() if ours not in filled}
