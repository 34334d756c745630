"""The one step that resolves a design, for files, arrays and simulated play alike.

It says who is one subject, who met whom, where a history restarts, and the matching. All else
takes these from the records.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gamelearn._utils.tables import Sheet
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets import _matching
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import CONDITIONS, PERIOD_GROUP, RECORD_COLUMNS, SEAT, STAGE
from gamelearn.datasets._experiment import Experiment, sort_into_views
from gamelearn.datasets._grouping import first_members, largest_within, number_groups
from gamelearn.datasets._lookup import MISSING, has_two_roles
from gamelearn.datasets._meetings import NOBODY, pairing_column, with_lasting_groups, with_opponents
from gamelearn.datasets._members import matchings_of_groups, with_members
from gamelearn.datasets._play import RepeatedPlay
from gamelearn.datasets._records import is_column_player
from gamelearn.datasets._runs import find_runs, with_matches
from gamelearn.datasets._units import Units, count_twins, find_units
from gamelearn.games import AnyGame

_ABOUT_STRETCHES = (
    "Partners stay together for a while and then change, but no column names the matches, so each "
    "subject has one history. If there were supergames, name them with columns={'match': ...}."
)


def resolve_experiment(choices: Choices) -> tuple[Experiment, Choices]:
    """Resolve the design of one-shot choices. Also return them with the actions that they met."""
    units = find_units(choices.table, is_repeated=False)
    if choices.is_of_groups:
        try:
            choices, _ = with_members(choices)
        except ValueError as doubt:  # a one-shot model does not need to know who met whom
            warnings.warn(str(doubt), stacklevel=4)
    elif PERIOD_GROUP in choices.table:
        choices, _ = with_opponents(choices)
    choices = _with_teams(choices, units, ["study", "session", "treatment", "match"])
    places = map(choices.of_chosen, [choices.game_of, choices.action_of, choices.opponent_of])
    experiment = sort_into_views(choices.records(), choices.games, *places)
    return replace(experiment, units=units), choices


def resolve_play(
    choices: Choices, matching: str | None = None
) -> tuple[RepeatedPlay, Choices, list[str]]:
    """Likewise for repeated play, whose matching may be known. Also return any doubts."""
    choices = replace(choices, table=with_matches(choices.table))
    if choices.is_of_groups:
        choices, is_joined = with_members(choices)
    else:
        choices, partners = with_opponents(choices)
    units = find_units(choices.table, is_repeated=True)
    choices = _with_teams(choices, units, STAGE)
    runs, about_gaps = find_runs(choices)
    histories = _matching.number_histories(choices, units)
    doubts = [about_gaps]

    table = choices.table
    matchings = np.full(len(runs.names), matching or _matching.UNKNOWN, dtype=object)
    names_partners = np.full(len(matchings), matching is not None)
    if histories is not None and choices.is_of_groups:
        matchings = matchings_of_groups(choices, runs, histories, is_joined)
        names_partners = matchings != _matching.UNKNOWN
    elif histories is not None and "opponent_action" not in table:
        choices = replace(choices, opponent_of=_matching.opponents_in_twos(choices, runs))
        matchings[runs.run_of[choices.opponent_of != MISSING]] = "fixed"
    elif histories is not None and partners is not None:
        matchings = _matching.matchings_of_partners(choices, runs, histories, partners)
        names_partners[runs.run_of[partners != NOBODY]] = True
    elif histories is not None and not matching:
        matchings, about_opponents = _matching.matchings_of_actions(choices, runs, histories)
        doubts.append(about_opponents)
    if "count" in table and "subject" not in table and "opponent_action" not in table:
        matchings[:] = "mean"
    if _matching.STRETCHES in matchings and "match" not in table:
        doubts.append(_ABOUT_STRETCHES)

    # The choices that were made become the records. A run that has none is left out.
    chosen = choices.of_chosen

    def renumbered(groups: Array) -> Array:
        return groups if choices.has_chosen.all() else number_groups([chosen(groups)])

    records = choices.records()
    places, periods = renumbered(runs.run_of), chosen(runs.period_of)
    firsts = first_members(places)
    present = chosen(runs.run_of)[firsts]
    games = [choices.games[game] for game in chosen(choices.game_of)[firsts]]
    labels = {
        **{name: records[name].take(firsts).to_numpy() for name in CONDITIONS if name in records},
        "game": [game.title for game in games],
        "run": [runs.names[run] for run in present],
        "n_periods": largest_within(places, periods) + 1,
    }
    play = RepeatedPlay(
        records=records,
        record_places=places,
        record_actions=chosen(choices.action_of),
        record_executed=chosen(choices.executed_of),
        record_opponent_actions=chosen(choices.opponent_of),
        record_periods=periods,
        record_histories=None if histories is None else renumbered(histories),
        units=units,
        games=games,
        runs=pd.DataFrame(labels),
        matchings=matchings[present],
        names_partners=names_partners[present],
        n_populations=largest_within(places, chosen(choices.role_of)) + 1,
        n_earlier=np.zeros(len(present), dtype=int),
    )
    return play, choices, doubts


def _with_teams(choices: Choices, units: Units, stage: Sequence[str]) -> Choices:
    """Name the pairs and groups that last for a stage, and set an export's own numbers aside."""
    table = choices.table
    is_followed = "subject" in table and "period" in table and not count_twins(table, units.within)
    if is_followed and pairing_column(table):
        table = with_lasting_groups(choices, [*stage, "run", *units.within, "subject"])
    for name in (PERIOD_GROUP, SEAT):
        if name in table:
            table = table.set_aside(name, table[name].name if "." in table[name].name else name)
    return replace(choices, table=table)


def as_choices(
    records: pd.DataFrame,
    games: Sequence[AnyGame],
    game_of: Array,
    action_of: Array,
    opponent_of: Array | None = None,
    executed_of: Array | None = None,
) -> Choices:
    """Take records of our own, given each one's place among ``games`` and among their actions."""
    rows = np.arange(len(records))
    others = records.drop(columns=[name for name in RECORD_COLUMNS if name in records])
    known = {name: cells for name, cells in records.items() if name not in others}
    return Choices(
        table=Tidy(
            [Sheet("the records", [])], np.zeros_like(rows), rows, others, known, is_text=False
        ),
        games=games,
        game_of=game_of,
        role_of=is_column_player(records).astype(int),
        has_two_roles=has_two_roles(games)[game_of],
        action_of=action_of,
        executed_of=action_of if executed_of is None else executed_of,
        opponent_of=np.full(len(records), MISSING) if opponent_of is None else opponent_of,
        counts=records["count"].to_numpy() if "count" in records else np.ones_like(rows),
    )


def make_experiment(records: pd.DataFrame, games: Sequence[AnyGame], *places: Array) -> Experiment:
    """Resolve one-shot records of our own; see :func:`as_choices`."""
    return resolve_experiment(as_choices(records, games, *places))[0]


def make_play(
    records: pd.DataFrame, games: Sequence[AnyGame], *places: Array, matching: str | None = None
) -> RepeatedPlay:
    """Likewise for repeated play. A simulation also knows the actions met, and its matching."""
    return resolve_play(as_choices(records, games, *places), matching)[0]
