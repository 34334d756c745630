"""Choices that lie between the actions of a game in which any number may be chosen."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamelearn._utils.cells import distinct, from_codes
from gamelearn._utils.numbers import parse_amount
from gamelearn._utils.tidy import Tidy, unused_name
from gamelearn._utils.typing import Array
from gamelearn._utils.words import counted
from gamelearn.games import AnyGame, GroupGame


def with_nearest_actions(table: Tidy, games: Sequence[AnyGame], game_of: Array) -> Tidy:
    """Take each such choice for the nearest action, and keep it as ``action_original``."""
    continuous = [
        (place, game)
        for place, game in enumerate(games)
        if isinstance(game, GroupGame) and game.continuous
    ]
    if not continuous:
        return table
    codes, texts = distinct(table["action"])
    numbers = np.array([parse_amount(text) for text in texts], dtype=float)[codes]
    moved = np.zeros(len(table), dtype=bool)
    for place, game in continuous:
        is_inside = (game.actions[0] < numbers) & (numbers < game.actions[-1])
        is_between = (game_of == place) & is_inside & ~np.isin(numbers, game.actions)
        codes = np.where(is_between, len(texts) + game.nearest(numbers), codes)
        texts = [*texts, *game.row_labels]
        moved |= is_between
    if not moved.any():
        return table
    header = unused_name("action_original", table.others)
    warnings.warn(
        f"Taken for the nearest action: {counted(moved.sum(), 'choice')} (first in "
        f"{table.where(int(moved.argmax()))}). The records keep the numbers as {header}.",
        stacklevel=5,
    )
    table = replace(table, others=table.others.assign(**{header: numbers}))
    return table.assign(action=from_codes(codes, texts, table["action"].name))
