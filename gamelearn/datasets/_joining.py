"""Simulated treatments as one experiment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import RECORD_COLUMNS
from gamelearn.datasets._play import RepeatedPlay
from gamelearn.games import titled

_AS_THEY_ARE = (
    "record_actions",
    "record_opponent_actions",
    "record_executed",
    "record_periods",
    "matchings",
    "names_partners",
    "n_populations",
    "n_earlier",
)


def join_treatments(plays: Mapping[Any, RepeatedPlay]) -> RepeatedPlay:
    """Join simulations of one game each, which is named after its treatment. Sessions run on."""
    parts = list(plays.values())
    histories = [play.record_histories for play in parts if play.record_histories is not None]
    if 0 < len(histories) < len(parts):
        raise ValueError("Either all treatments have mean matching, or none.")
    records, runs, games = [], [], []
    n_sessions = 0
    for name, play in plays.items():
        sessions = play.records["session"] if "session" in play.records else play.record_places + 1
        own = play.records.drop(columns="run", errors="ignore")
        records.append(own.assign(treatment=name, game=str(name), session=sessions + n_sessions))
        runs.append(play.runs.assign(treatment=name, game=str(name)))
        games += [titled(play.games[0], str(name))] * len(play)
        n_sessions += sessions.max()
    arrays: dict[str, Any] = {
        name: np.concatenate([vars(play)[name] for play in parts]) for name in _AS_THEY_ARE
    }
    joined = RepeatedPlay(
        records=_stacked(records),
        runs=pd.concat(runs, ignore_index=True).fillna({"match": 1}),
        games=games,
        record_places=_running_on([play.record_places for play in parts]),
        record_histories=_running_on(histories) if histories else None,
        **arrays,
    )
    return joined.with_design({name: next(iter(p.stated.values())) for name, p in plays.items()})


def _running_on(numberings: list[Array]) -> Array:
    starts = np.cumsum([0, *(numbers.max() + 1 for numbers in numberings)])
    return np.concatenate([numbers + start for numbers, start in zip(numberings, starts)])


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Give each table the columns that only others needed."""
    if len({("pair" in table, "group" in table) for table in tables}) > 1:  # as a reader does
        tables = [table.rename(columns={"pair": "run", "group": "run"}) for table in tables]
    columns = [name for name in RECORD_COLUMNS if any(name in table for table in tables)]
    filled = []
    for table in tables:
        usual = {"run": 0, "match": 1, "player": "row", "executed": table["action"]}
        lacking = {name: usual[name] for name in columns if name not in table}
        filled.append(table.assign(**lacking)[columns])
    return pd.concat(filled, ignore_index=True)
