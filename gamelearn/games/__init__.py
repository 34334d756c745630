"""Validation, named games, and reading and writing game files."""

from gamelearn.games._game import Game
from gamelearn.games._named import load_game
from gamelearn.games._nfg import read_nfg, write_nfg
from gamelearn.games._table import read_table
from gamelearn.games._transform import make_symmetric, normalize, swap_players
from gamelearn.games._validation import check_games

__all__ = [
    "Game",
    "check_games",
    "load_game",
    "make_symmetric",
    "normalize",
    "read_nfg",
    "read_table",
    "swap_players",
    "write_nfg",
]
