"""What an experiment measures, as a number for each record."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_option
from gamelearn._utils.labels import label_key
from gamelearn._utils.numbers import parse_labels
from gamelearn._utils.typing import Array
from gamelearn.datasets import MISSING, Data, RepeatedPlay, first_members, number_groups
from gamelearn.games import AnyGame, GroupGame, holds_groups

_PLAYERS = "row", "col"
_WHOSE = {"row": " of the row players", "col": " of the column players"}
_SHOWN = 12  # actions or columns, in a message


class Outcome(NamedTuple):
    """A measure of each record, which is NaN where it does not apply."""

    title: str
    values: Array
    kind: Literal["share", "action", "payoff", "column"]
    lowest: float  # that the games allow
    highest: float


class Seat(NamedTuple):
    """One role in one game."""

    player: str
    actions: tuple[str, ...]
    payoffs: Array  # by own action, and by the action or the group's outcome that it meets


def measure(data: Data, outcome: object, player: str | None) -> Outcome:
    """See the ``outcome`` and ``player`` of :func:`treatment_table`."""
    seats, seat_of = seats_of(data)
    has_both_roles = len({seat.player for seat in seats}) == 2
    if player is None and outcome is None and has_both_roles:
        player = "row"  # the roles' actions may share their names and nothing else
    if player is not None:
        check_option(player, "player", sorted({seat.player for seat in seats}, reverse=True))
    is_wanted = np.array([player in (None, seat.player) for seat in seats])
    wanted = [seat for seat, is_in in zip(seats, is_wanted) if is_in]
    name = _usual_outcome(wanted, holds_groups(data.games)) if outcome is None else str(outcome)

    actions = {action for seat in wanted for action in seat.actions}
    if label_key(name) in map(label_key, actions):
        found = _share(data, seats, seat_of, label_key(name))
    elif name == "action":
        found = _mean_action(data, seats, seat_of, wanted)
    elif name == "payoff" and name not in data.records:
        ends = _ends(seat.payoffs for seat in wanted)
        found = Outcome("Mean payoff", _earned(data, seats, seat_of), "payoff", *ends)
    else:
        found = _column(data, name, wanted)
    values = np.where(is_wanted[seat_of], found.values, np.nan)
    if np.isnan(values).all():
        raise ValueError(f"No record has a value for the outcome {name!r}.")
    whose = ""
    if has_both_roles:
        measured = {seats[seat].player for seat in np.unique(seat_of[~np.isnan(values)])}
        whose = " of both roles" if len(measured) == 2 else _WHOSE[measured.pop()]
    return found._replace(title=found.title + whose, values=values)


def seats_of(data: Data) -> tuple[list[Seat], Array]:
    """Return the roles that chose in each game, and each record's among them."""
    if isinstance(data, RepeatedPlay):
        seat_of = number_groups([data.game_numbers[data.record_places], data.record_sides])
        firsts = first_members(seat_of)
        runs, sides = data.record_places[firsts], data.record_sides[firsts]
        return [_seat(data.games[run], side) for run, side in zip(runs, sides)], seat_of
    tables = [game.payoffs if isinstance(game, AnyGame) else game for game in data.games]
    views = zip(data.places["player"], data.places["actions"], tables)
    seats = [Seat(player, tuple(actions), payoffs[0]) for player, actions, payoffs in views]
    return seats, data.record_places


def earned_payoffs(data: Data) -> Array:
    """Return what each record's choice earned; NaN where the action that it met is unknown."""
    return _earned(data, *seats_of(data))


def _earned(data: Data, seats: Sequence[Seat], seat_of: Array) -> Array:
    met = data.record_opponent_actions
    own = data.record_executed if isinstance(data, RepeatedPlay) else data.record_actions
    earned = np.full(len(own), np.nan)
    if isinstance(data, RepeatedPlay) and (data.matchings == "mean").any():
        whole, positions = data.surroundings
        earned = _against_everyone(whole)[positions]
    for seat, rows in pd.Series(seat_of).groupby(seat_of).indices.items():
        known = rows[met[rows] != MISSING]
        earned[known] = seats[seat].payoffs[own[known], met[known]]
    if np.isnan(earned).all():
        raise ValueError(
            "The records do not show which action each choice met, so its payoff is unknown. Add "
            "a column opponent_action, or name your own column of earnings as the outcome."
        )
    return earned


def _usual_outcome(seats: Sequence[Seat], are_amounts: bool) -> str:
    """Name the mean of a group game's many actions, or else the first that all games have."""
    listed = list(dict.fromkeys(seat.actions for seat in seats))
    if are_amounts and max(map(len, listed)) > 2:
        return "action"
    keys = [set(map(label_key, actions)) for actions in listed]
    shared = (action for action in listed[0] if all(label_key(action) in own for own in keys))
    return next(shared, "payoff")


def _against_everyone(play: RepeatedPlay) -> Array:
    """Return the payoffs under mean matching, where nobody meets themselves."""
    seats, seat_of = seats_of(play)
    moments = number_groups([play.record_places, play.record_periods])
    counts = np.zeros((moments.max() + 1, 2, play.n_actions.max()))
    np.add.at(counts, (moments, play.record_sides, play.record_actions), play.weights)
    is_lone = play.n_populations[play.record_places] == 1
    is_by_mean = play.matchings[play.record_places] == "mean"
    earned = np.full(len(moments), np.nan)
    for number, seat in enumerate(seats):
        n_actions, n_other_actions = seat.payoffs.shape
        rows = np.flatnonzero(is_by_mean & (seat_of == number))
        actions = play.record_actions[rows]
        others = counts[moments[rows], 1 - play.record_sides[rows], :n_other_actions]
        if n_actions == n_other_actions:
            peers = counts[moments[rows], 0, :n_actions] - np.eye(n_actions)[actions]
            others = np.where(is_lone[rows, None], peers, others)
        n_others = others.sum(axis=1)
        totals = (seat.payoffs[actions] * others).sum(axis=1)
        earned[rows] = totals / np.where(n_others > 0, n_others, np.nan)
    return earned


def _seat(game: AnyGame, side: int) -> Seat:
    if side and not isinstance(game, GroupGame):
        return Seat("col", game.col_labels, game.payoffs[1].T)
    return Seat(_PLAYERS[side], game.row_labels, game.payoffs[0])


def _by_action(data: Data, seat_of: Array, numbers: Sequence[Array]) -> Array:
    """Look up each record's action, given a number for each action of each seat."""
    starts = np.cumsum([0, *map(len, numbers)])
    return np.concatenate(numbers)[starts[seat_of] + data.record_actions]


def _share(data: Data, seats: Sequence[Seat], seat_of: Array, key: str) -> Outcome:
    """Those who could not choose the action do not count."""
    marks = [np.array([label_key(action) == key for action in seat.actions]) for seat in seats]
    label = next(seat.actions[own.argmax()] for seat, own in zip(seats, marks) if own.any())
    numbers = [own if own.any() else np.full(len(own), np.nan) for own in marks]
    return Outcome(f"Share of {label}", _by_action(data, seat_of, numbers), "share", 0, 1)


def _mean_action(
    data: Data, seats: Sequence[Seat], seat_of: Array, wanted: Sequence[Seat]
) -> Outcome:
    amounts = {actions: parse_labels(actions) for actions in {seat.actions for seat in seats}}
    for seat in wanted:
        if amounts[seat.actions] is None:
            raise ValueError(
                f"A mean action needs actions that are numbers; got {_listed(seat.actions)}. Name "
                "one of them as the outcome."
            )
    numbers = [np.full(len(seat.actions), amounts[seat.actions], dtype=float) for seat in seats]
    ends = _ends(np.array(amounts[seat.actions], float) for seat in wanted)
    return Outcome("Mean action", _by_action(data, seat_of, numbers), "action", *ends)


def _column(data: Data, name: str, seats: Sequence[Seat]) -> Outcome:
    if name not in data.records:
        actions = dict.fromkeys(action for seat in seats for action in seat.actions)
        columns = data.records.select_dtypes(["number", "bool"])
        raise ValueError(
            f"The outcome must be an action ({_listed(list(actions))}), 'action' for their mean, "
            f"'payoff', or a column of numbers ({_listed(list(columns))}); got {name!r}."
        )
    cells = data.records[name].astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    is_wrong = ~np.isfinite(numbers) & cells.notna() & (cells != "")
    if is_wrong.any():
        raise ValueError(
            f"The outcome {name!r} must hold numbers or truth values; got "
            f"{cells[is_wrong].iloc[0]!r}."
        )
    return Outcome(f"Mean of {name}", numbers.to_numpy(), "column", numbers.min(), numbers.max())


def _ends(tables: Iterable[Array]) -> tuple[float, float]:
    ends = np.array([(table.min(), table.max()) for table in tables])
    return float(ends.min()), float(ends.max())


def _listed(names: Sequence[object]) -> str:
    return ", ".join(map(str, names[:_SHOWN])) + (", ..." if len(names) > _SHOWN else "")
