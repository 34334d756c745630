"""Validation, named games, and reading and writing game files."""

from gamelearn.games._exact import to_integers
from gamelearn.games._game import LONGEST_RATIO, Game, readable
from gamelearn.games._named import GAME_NAMES, load_game
from gamelearn.games._nfg import read_nfg, write_nfg
from gamelearn.games._rounding import ordinary_size, settle, whole_steps
from gamelearn.games._shapes import (
    Batch,
    Shape,
    is_ragged,
    places_by_shape,
    shape_name,
    split_games,
)
from gamelearn.games._symmetry import is_symmetric
from gamelearn.games._table import read_table
from gamelearn.games._tidy import PAYOFF_COLUMNS, PAYOFF_TABLE, games_from_tidy
from gamelearn.games._transform import (
    action_orders,
    as_game,
    make_symmetric,
    normalize,
    relabellings,
    swap_players,
    unit_payoffs,
    with_both_players,
)
from gamelearn.games._validation import (
    as_batch,
    as_exact_batch,
    check_counts,
    check_game,
    check_games,
    comparable,
    exact_payoffs,
    payoff_array,
)

__all__ = [
    "GAME_NAMES",
    "LONGEST_RATIO",
    "PAYOFF_COLUMNS",
    "PAYOFF_TABLE",
    "Batch",
    "Game",
    "Shape",
    "action_orders",
    "as_batch",
    "as_exact_batch",
    "as_game",
    "check_counts",
    "check_game",
    "check_games",
    "comparable",
    "exact_payoffs",
    "games_from_tidy",
    "is_ragged",
    "is_symmetric",
    "load_game",
    "make_symmetric",
    "normalize",
    "ordinary_size",
    "payoff_array",
    "places_by_shape",
    "read_nfg",
    "read_table",
    "readable",
    "relabellings",
    "settle",
    "shape_name",
    "split_games",
    "swap_players",
    "to_integers",
    "unit_payoffs",
    "whole_steps",
    "with_both_players",
    "write_nfg",
]
