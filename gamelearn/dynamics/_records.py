"""Simulated choices, as the records of an experiment."""

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.datasets import Design, RepeatedPlay, as_play, make_play
from gamelearn.dynamics._design import Simulation, draw_lengths
from gamelearn.dynamics._pairing import number_pairs
from gamelearn.dynamics._simulation import draw_runs, play_in_pairs
from gamelearn.games import AnyGame

_MAX_RECORDS = 20_000_000


def draw_counted_records(
    simulation: Simulation, game: GamesLike, rng: np.random.Generator
) -> RepeatedPlay:
    """Return the counts of groups. Several matches of a session stay in that session."""
    play = as_play(game, draw_runs(simulation, rng))
    if simulation.design.n_matches == 1:
        return play
    session, match = np.divmod(play.record_places, simulation.design.n_matches)
    records = play.records.drop(columns="run").assign(session=session + 1, match=match + 1)
    return make_play(records, play.games[:1], np.zeros_like(match), play.record_actions)


def draw_records(simulation: Simulation, game: AnyGame, rng: np.random.Generator) -> RepeatedPlay:
    """Return each choice, by session, match, period and subject."""
    lengths = draw_lengths(simulation, rng)
    size = sum(simulation.design.sizes)
    n_records = int(lengths.sum()) * size
    if n_records > _MAX_RECORDS:
        raise ValueError(f"These runs have {n_records:,} records; the limit is {_MAX_RECORDS:,}.")
    starts = lengths.cumsum().reshape(lengths.shape) - lengths
    moves = np.empty((3, lengths.sum(), size), dtype=np.int64)
    groups = np.empty_like(moves[0]) if game.n_players > 2 else None
    for played in play_in_pairs(simulation, lengths, rng):
        goes_on = played.period < lengths[played.sessions, played.match]
        rows = starts[played.sessions, played.match][goes_on] + played.period
        for table, sides in zip(moves, (played.actions, played.opponent_actions, played.executed)):
            table[rows] = np.hstack(sides)[goes_on]
        if groups is not None:
            groups[rows] = np.argsort(played.order[goes_on]) // game.n_players
    actions, met, executed = moves.reshape(3, -1)

    design = simulation.design
    columns, side = _labels(design, lengths, groups)
    names = np.array([*game.row_labels, *game.col_labels], dtype=object)
    offsets = np.array([0, len(game.row_labels)])  # where each side's names start
    columns["action"] = names[offsets[side] + actions]
    if design.noise:
        columns["executed"] = names[offsets[side] + executed]
    columns["opponent_action"] = names[offsets[1 - side] + met]
    game_of = np.zeros_like(actions)
    return make_play(
        pd.DataFrame(columns), [game], game_of, actions, met, executed, matching=design.matching
    )


def _labels(design: Design, lengths: Array, groups: Array | None) -> tuple[dict[str, Array], Array]:
    """Return the columns that say who chose and when, and each record's role."""
    size = sum(design.sizes)
    is_played = np.arange(lengths.max()) < lengths[..., None]
    session, match, period = (numbers.repeat(size) for numbers in np.nonzero(is_played))
    subject = np.tile(np.arange(size), lengths.sum())
    side = subject // design.sizes[0]

    columns = {"session": session + 1}
    if groups is not None:
        columns["group"] = groups.ravel() + 1
    elif design.matching == "fixed":
        pairs = np.array([number_pairs(design, number) for number in range(design.n_matches)])
        columns["pair"] = pairs[match, subject] + 1
    columns["subject"] = subject + 1
    if design.n_matches > 1:
        columns["match"] = match + 1
    columns["period"] = period + 1
    if len(design.sizes) == 2:
        columns["player"] = np.array(["row", "col"])[side]
    return columns, side
