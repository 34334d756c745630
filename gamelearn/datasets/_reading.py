"""From a user's tables to records: the steps that both readers share."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import Naming
from gamelearn._utils.labels import label_key
from gamelearn._utils.tidy import Tidy, unused_name
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import (
    LABELS,
    PAIR_ACTIONS,
    RECORD_COLUMNS,
    SEAT,
    ChoiceTable,
    Columns,
    is_ignored,
    parse_columns,
)
from gamelearn.datasets._counts import (
    check_not_shares,
    read_counts,
    with_count_column,
)
from gamelearn.datasets._doubts import (
    check_no_count,
    check_no_role,
    check_no_run,
    doubt_about_treatments,
)
from gamelearn.datasets._duplicates import check_no_duplicates
from gamelearn.datasets._earnings import doubt_about_earnings
from gamelearn.datasets._lines import Lines
from gamelearn.datasets._lookup import (
    action_labels,
    find_actions,
    find_games,
    has_two_roles,
)
from gamelearn.datasets._matching import find_export_groups, with_lasting_groups
from gamelearn.datasets._missing import (
    check_no_notes,
    doubt_about_dropouts,
    without_initial_values,
    without_late_choices,
    without_missing_labels,
)
from gamelearn.datasets._opponents import find_opponents, with_opponents_of_export
from gamelearn.datasets._otree import is_of_wide_export
from gamelearn.datasets._pairing import Pairing
from gamelearn.datasets._reshaping import a_line_for_each_player
from gamelearn.datasets._roles import find_roles, with_role_column
from gamelearn.datasets._sources import Games, SourceLike, find_tables
from gamelearn.datasets._swapped import doubt_about_labels
from gamelearn.datasets._totals import check_no_sums, check_no_total_lines

_LARGEST_PERIOD = 10**15
_TO_THE_USER = 3  # the stack level of the call to a reader


class _Layout(NamedTuple):
    is_export: bool  # of oTree or z-Tree
    has_pairs: bool  # a line of the input holds both players' actions
    is_repeated: bool


@dataclass(frozen=True, eq=False)
class Choices(Lines):
    """A table's lines, and what a reader has to say about them."""

    unplaced: Tidy  # further lines without a choice, which also lack a label such as their game
    left_out: Mapping[str, int]
    pairing: Pairing = field(default_factory=Pairing)
    doubts: Sequence[str] = ()  # to warn of; an empty text is no doubt

    @property
    def n_missing(self) -> int:
        return round(self.counts[~self.has_chosen].sum()) + len(self.unplaced)

    def made(self) -> Self:
        """Keep the choices that were made."""
        kept = self.has_chosen
        return replace(
            self,
            table=self.table.take(kept),
            game_of=self.game_of[kept],
            role_of=self.role_of[kept],
            action_of=self.action_of[kept],
            counts=self.counts[kept],
        )

    def records(self) -> pd.DataFrame:
        """Return the known columns under our names, and then the others under the user's."""
        table = self.table
        columns = {name: table[name].to_series() for name in RECORD_COLUMNS if name in table}
        if "count" in table:
            columns["count"] = pd.Series(self.counts)
        for header, column in table.others.items():
            name = f"{header}_original" if header in RECORD_COLUMNS else header
            columns[unused_name(name, columns)] = column.as_typed().to_series()
        return pd.DataFrame(columns, copy=False)

    def warn(self) -> None:
        """Say what was left out, and what may have been misread."""
        of_the_payoffs = doubt_about_labels(self), doubt_about_earnings(self)
        for message in (self._what_was_left_out(), *self.doubts, *of_the_payoffs):
            if message:
                warnings.warn(message, stacklevel=_TO_THE_USER)

    def _what_was_left_out(self) -> str:
        parts = [f"{_counted(n, 'line')} {kind}" for kind, n in self.left_out.items() if n]
        if self.n_missing:
            missing = np.flatnonzero(~self.has_chosen)
            first = self.table.where(int(missing[0])) if missing.size else self.unplaced.where(0)
            parts.insert(0, f"{_counted(self.n_missing, 'missing choice')} (first in {first})")
        return f"Left out: {'; '.join(parts)}." if parts else ""


def read_choices(
    sources: Sequence[SourceLike], columns: Columns | None, *, is_repeated: bool
) -> Choices:
    """Read and check the choices in some sources."""
    naming = parse_columns(columns)
    games, found = find_tables(sources, naming, is_repeated=is_repeated)
    layout = _Layout(
        is_export=bool(found.program),
        has_pairs="action" not in found.table,
        is_repeated=is_repeated,
    )
    choices = _look_up(found, games, naming, layout)

    table = _with_actions(choices)
    export_groups = find_export_groups(table)
    if export_groups is not None and "opponent_action" not in table:
        table = with_opponents_of_export(replace(choices, table=table), export_groups.partner_of)
    unknown = _unknown(table, naming)
    if SEAT in table:
        table = table.set_aside(SEAT, table[SEAT].header)
    as_numbered = table
    table = with_lasting_groups(table, export_groups, choices.has_chosen, by_game=is_repeated)
    _check_lines(table, unknown, choices.counts, naming, layout)

    by_name_only = layout.is_export or is_repeated  # a column that splits runs has been refused
    doubts = [
        doubt_about_dropouts(table, choices.has_chosen, naming),
        doubt_about_treatments(table, unknown, choices.has_chosen, by_name_only=by_name_only),
    ]
    choices = replace(choices, table=table, doubts=doubts)
    if not is_repeated or layout.has_pairs:
        return choices
    table, pairing, doubt = find_opponents(choices, as_numbered, export_groups)
    return replace(choices, table=table, pairing=pairing, doubts=[*doubts, doubt])


def _look_up(found: ChoiceTable, keyed_games: Games, naming: Naming, layout: _Layout) -> Choices:
    """Find each line's game, role, action and count."""
    games = list(keyed_games.values())
    actions = {label_key(label) for game in games for label in game.row_labels + game.col_labels}
    titles = {title for _, title in keyed_games}

    table = _with_all_known(found.table, naming, titles)
    check_no_total_lines(table, actions | titles)
    if layout.is_export:
        table = without_initial_values(table, actions)
    table = without_late_choices(table, naming)
    table, unplaced = _split_off_unplaced(table, actions, layout)
    game_of = find_games(table, list(keyed_games))
    table = _with_labels(table, keyed_games, game_of)

    is_asymmetric = has_two_roles(games, game_of)
    check_no_role(table, _unknown(table, naming), is_asymmetric, by_name_only=layout.is_export)
    role_of = find_roles(table, games, game_of, _mark_blanks(table, actions))
    if "player" in table or role_of.any():
        table = table.assign(player=_column_of("player", ["row", "col"], role_of))

    action_of = find_actions(table, "action", games, game_of, role_of)
    counts = read_counts(table, must_be_whole=layout.is_repeated)
    choices = Choices(table, games, game_of, role_of, action_of, counts, unplaced, found.left_out)
    if not counts[choices.has_chosen].any():
        raise ValueError(f"{table.name} has no choices: all counts are zero.")
    return choices


def _check_lines(
    table: Tidy, unknown: list[Column], counts: Array, naming: Naming, layout: _Layout
) -> None:
    """Refuse a table whose lines cannot simply be added up."""
    is_one_line_a_pair = layout.has_pairs and (layout.is_repeated or "pair" in table)
    if layout.is_repeated:
        check_no_run(table, unknown, by_name_only=layout.is_export)
    if not layout.is_export and not is_one_line_a_pair:
        check_no_count(table, unknown, naming)
    check_no_sums(table, counts)
    check_not_shares(table, counts)
    _check_duplicates(table, naming, layout, is_one_line_a_pair=is_one_line_a_pair)


def _check_duplicates(
    table: Tidy, naming: Naming, layout: _Layout, *, is_one_line_a_pair: bool
) -> None:
    """Refuse equal lines. Which further columns may tell them apart depends on the layout."""
    others = list(table.others.values())
    ignored = [column for column in others if is_ignored(column.header, naming)]
    # A column with a new value on every line is an index, and must not hide a duplicate.
    further = ignored + [column for column in others if len(column.values) < len(table)]
    if "opponent_action" in table:
        further.append(table["opponent_action"])
    if layout.is_export:
        check_no_duplicates(table, [])
    elif "count" in table:
        check_no_duplicates(table, further)
    elif is_one_line_a_pair:
        check_no_duplicates(table, ignored)
    elif "subject" in table:
        check_no_duplicates(table, [] if layout.is_repeated else further)


def _with_all_known(table: Tidy, naming: Naming, titles: Collection[str]) -> Tidy:
    """Give a table a line for each choice, and identify the columns that its header leaves open."""
    if "action" not in table:
        table = a_line_for_each_player(table)
    table = without_missing_labels(with_role_column(table, naming), titles)
    unused = [name for name in PAIR_ACTIONS if name in table]
    unused += [name for name in LABELS if name in table and table[name].is_empty().all()]
    for name in unused:
        table = table.set_aside(name, table[name].header)
    return with_count_column(table, naming)


def _mark_blanks(table: Tidy, actions: Collection[str]) -> Array:
    """Mark the lines that hold no choice in any game."""
    return table["action"].mark(lambda text: is_missing(text) and label_key(text) not in actions)


def _split_off_unplaced(
    table: Tidy, actions: Collection[str], layout: _Layout
) -> tuple[Tidy, Tidy]:
    """Separate the lines that lack a choice and a label, as a subject's do who has left."""
    labels = [*LABELS, "period", "game"]
    if not layout.is_export:  # in which a role may follow from the seat
        labels.append("player")
    is_blank = _mark_blanks(table, actions)
    if is_blank.all():
        raise ValueError(f"{table.name} has no choices: all are missing.")
    check_no_notes(table, is_blank)
    is_unplaced = np.zeros(len(table), dtype=bool)
    if "subject" in table and is_blank.any():
        lacks_label = np.any([table[name].is_empty() for name in labels if name in table], axis=0)
        is_unplaced = is_blank & lacks_label & ~table["subject"].is_empty()
    placed = table.take(~is_unplaced)
    for name in labels:
        placed.check_filled(name)
    return placed, table.take(is_unplaced)


def _with_labels(table: Tidy, games: Games, game_of: Array) -> Tidy:
    """Give the labels one spelling each, the periods their numbers, and the games their titles."""
    labels = {name: table[name].as_labels() for name in LABELS if name in table}
    header = table["game"].header if "game" in table else "game"
    labels["game"] = _column_of(header, [game.title for game in games.values()], game_of)
    if "study" not in table and any(study for study, _ in games):
        studies = [game.description for game in games.values()]
        labels["study"] = _column_of("study", studies, game_of).as_labels()
    if "period" in table:
        labels["period"] = _periods(table)
    return table.assign(**labels)


def _periods(table: Tidy) -> Column:
    """Return the periods as integers, so that 1 and 1.0 are one."""
    column = table["period"].unlabelled or table["period"]
    periods = column.integers
    if periods is None:
        numbers = table.assign(period=column).numbers("period")
        for code, number in enumerate(numbers):
            if number.denominator > 1 or abs(number) > _LARGEST_PERIOD:
                record = int(np.argmax(column.codes == code))
                raise ValueError(f"{table.where(record)}: the period must be a whole number.")
        periods = np.array(numbers, dtype=np.int64)
    merged, periods = pd.factorize(periods)
    return Column(column.header, merged[column.codes], pd.Index(periods), is_text=False)


def _column_of(header: str, labels: Sequence[str], places: Array) -> Column:
    """Make a column from each record's place among some labels."""
    return Column.from_series(header, pd.Series(labels)).take(places)


def _with_actions(lines: Lines) -> Tidy:
    """Give the actions, and the opponents' where a column holds them, the games' own labels."""
    table = lines.table
    labels = action_labels(lines.games, lines.game_of, lines.role_of, lines.action_of)
    table = table.assign(action=replace(labels, header=table["action"].header))
    if "opponent_action" not in table:
        return table
    other_role = 1 - lines.role_of
    met = find_actions(table, "opponent_action", lines.games, lines.game_of, other_role)
    labels = action_labels(lines.games, lines.game_of, other_role, met)
    return table.assign(opponent_action=replace(labels, header=table["opponent_action"].header))


def _unknown(table: Tidy, naming: Naming) -> list[Column]:
    """Return the columns that neither we nor the user have said anything about."""
    return [
        column
        for column in table.others.values()
        if not is_ignored(column.header, naming) and not is_of_wide_export(column.header)
    ]


def _counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"
