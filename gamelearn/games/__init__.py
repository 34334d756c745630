"""Validation, named games, games in groups, and reading and writing game files."""

from gamelearn.games._exact import to_integers
from gamelearn.games._game import LONGEST_RATIO, AnyGame, Game, labelled, readable, titled
from gamelearn.games._group import GroupGame
from gamelearn.games._group_makers import (
    GROUP_MAKERS,
    make_beauty_contest,
    make_cournot,
    make_market_entry,
    make_median_effort,
    make_minimum_effort,
    make_public_goods,
    make_volunteer,
)
from gamelearn.games._group_table import read_group_table
from gamelearn.games._named import GAME_NAMES, load_game
from gamelearn.games._nfg import read_nfg, write_nfg
from gamelearn.games._rounding import ordinary_size, settle, whole_steps
from gamelearn.games._shapes import (
    AnyBatch,
    Batch,
    Games,
    Shape,
    as_matrices,
    check_one_kind,
    holds_groups,
    is_ragged,
    payoffs_of,
    places_by_shape,
    shape_name,
    size_name,
    split_any,
    split_games,
)
from gamelearn.games._statistics import STATISTICS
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
    check_pair,
    comparable,
    exact_payoffs,
    payoff_array,
)

__all__ = [
    "GAME_NAMES",
    "GROUP_MAKERS",
    "LONGEST_RATIO",
    "PAYOFF_COLUMNS",
    "PAYOFF_TABLE",
    "STATISTICS",
    "AnyBatch",
    "AnyGame",
    "Batch",
    "Game",
    "Games",
    "GroupGame",
    "Shape",
    "action_orders",
    "as_batch",
    "as_exact_batch",
    "as_game",
    "as_matrices",
    "check_counts",
    "check_game",
    "check_games",
    "check_one_kind",
    "check_pair",
    "comparable",
    "exact_payoffs",
    "games_from_tidy",
    "holds_groups",
    "is_ragged",
    "is_symmetric",
    "labelled",
    "load_game",
    "make_beauty_contest",
    "make_cournot",
    "make_market_entry",
    "make_median_effort",
    "make_minimum_effort",
    "make_public_goods",
    "make_symmetric",
    "make_volunteer",
    "normalize",
    "ordinary_size",
    "payoff_array",
    "payoffs_of",
    "places_by_shape",
    "read_group_table",
    "read_nfg",
    "read_table",
    "readable",
    "relabellings",
    "settle",
    "shape_name",
    "size_name",
    "split_any",
    "split_games",
    "swap_players",
    "titled",
    "to_integers",
    "unit_payoffs",
    "whole_steps",
    "with_both_players",
    "write_nfg",
]
