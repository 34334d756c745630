"""Noticing choices that do not line up with their payoffs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets._lookup import actions_of, seen_by
from gamelearn.datasets._records import combine, first_members
from gamelearn.games import Game

_FEWEST_CHOICES = 10  # fewer can be anybody's mistakes
_STANDARD_ERRORS = 2  # by which the dominated action must lead the one that dominates it
# Among the many games of a study, a few mislead most people. So the study is suspected if this
# share of its games with a pointless action are odd, and one game only if it is overwhelming.
_SHARE_OF_GAMES = 0.25
_OVERWHELMING_SHARE = 0.8
_OVERWHELMING_CHOICES = 30
_GAMES_SHOWN = 3


class _Oddity(NamedTuple):
    is_overwhelming: bool
    text: str


def doubt_about_labels(
    games: Sequence[Game], game_of: Array, role_of: Array, action_of: Array, counts: Array
) -> str:
    """Name the games whose commonest choice is dominated and helps nobody, if that is telling."""
    sides = combine([2 * game_of + role_of])
    width = action_of.max() + 1
    tallies = np.bincount(sides * width + action_of, counts, (sides.max() + 1) * width)
    studies: dict[str, list[_Oddity | None]] = {}
    for first, tally in zip(first_members(sides), tallies.reshape(-1, width)):
        game, role = games[game_of[first]], role_of[first]
        payoffs = seen_by(game.payoffs, role)
        if tally.sum() >= _FEWEST_CHOICES and (pointless := _pointless_actions(payoffs)):
            own = np.zeros(payoffs.shape[1])
            own[:width] = tally[: len(own)]
            studies.setdefault(game.description, []).append(_oddity(game, role, own, pointless))

    texts = []
    for tested in studies.values():
        odd = [oddity for oddity in tested if oddity]
        is_common = len(odd) >= _SHARE_OF_GAMES * len(tested)
        texts += [oddity.text for oddity in odd if is_common or oddity.is_overwhelming]
    if not texts:
        return ""
    more = f"; and so in {len(texts) - _GAMES_SHOWN} more" if len(texts) > _GAMES_SHOWN else ""
    return (
        f"The most frequent choice is strictly dominated: {'; '.join(texts[:_GAMES_SHOWN])}{more}. "
        "Check that the actions' labels, the roles or the two players' payoffs are not swapped."
    )


def _oddity(game: Game, role: int, tally: Array, pointless: dict[int, Array]) -> _Oddity | None:
    commonest = int(tally.argmax())
    if commonest not in pointless:
        return None
    rivals = pointless[commonest]
    better = rivals[tally[rivals].argmax()]
    lead = tally[commonest] - tally[better]
    if lead <= _STANDARD_ERRORS * np.sqrt(tally[commonest] + tally[better]):
        return None
    share = tally[commonest] / tally.sum()
    labels = actions_of(game, role)
    called = f"game {game.title!r}" if game.title else "the game"
    return _Oddity(
        is_overwhelming=share >= _OVERWHELMING_SHARE and tally.sum() >= _OVERWHELMING_CHOICES,
        text=f"in {called}, {share:.0%} of the {'column' if role else 'row'} players' choices are "
        f"{labels[commonest]!r}, although {labels[better]!r} always pays more",
    )


def _pointless_actions(payoffs: Array) -> dict[int, Array]:
    """Map each dominated action that is not a way to cooperate to the actions that dominate it."""
    own = payoffs[0]
    pointless = {}
    for action in np.flatnonzero((own < own.max(axis=0)).all(axis=1)).tolist():
        rivals = np.flatnonzero((own > own[action]).all(axis=1))
        if rivals.size and not _is_cooperative(payoffs, action, rivals):
            pointless[action] = rivals
    return pointless


def _is_cooperative(payoffs: Array, action: int, rivals: Array) -> bool:
    """Say whether both can gain from an action, or it always gives more than it costs."""
    totals = payoffs.sum(axis=0)
    if (totals[action] > totals[rivals]).all():
        return True
    other = payoffs[1, rivals]
    rival_of, replies = np.nonzero(other == other.max(axis=1, keepdims=True))
    selfish_outcomes = payoffs[:, rivals[rival_of], replies]
    both_gain = (payoffs[:, action, :, None] > selfish_outcomes[:, None, :]).all(axis=0)
    return bool(both_gain.any())
