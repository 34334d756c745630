"""Noticing choices that do not line up with their payoffs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._lookup import ROLE_NAMES, actions_of, seen_by
from gamelearn.games import AnyGame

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


def doubt_about_labels(choices: Choices) -> str:
    """Name the games whose commonest choice is dominated and helps nobody, if that is telling."""
    if choices.is_of_groups:  # the others' gains, which may explain a choice, are not known
        return ""
    studies: dict[str, list[_Oddity | None]] = {}
    for game, role, tally in _tallies(choices):
        if tally.sum() < _FEWEST_CHOICES:
            continue
        pointless = _pointless_actions(seen_by(game.payoffs, role))
        if pointless:
            study = game.description
            studies.setdefault(study, []).append(_oddity(game, role, tally, pointless))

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


def _tallies(choices: Choices) -> Iterator[tuple[AnyGame, int, Array]]:
    """Yield each game and role, with the count of each action."""
    width = max(max(game.payoffs.shape[1:]) for game in choices.games)
    cells = (2 * choices.game_of + choices.role_of) * width + choices.action_of
    counts = choices.of_chosen(choices.counts)
    tallies = np.bincount(choices.of_chosen(cells), counts, 2 * len(choices.games) * width)
    for game, by_role in zip(choices.games, tallies.reshape(-1, 2, width)):
        for role, tally in enumerate(by_role):
            yield game, role, tally[: len(actions_of(game, role))]


def _oddity(game: AnyGame, role: int, tally: Array, pointless: dict[int, Array]) -> _Oddity | None:
    """Describe the commonest choice, if it is pointless and leads by more than chance."""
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
        text=f"in {called}, {share:.0%} of the {ROLE_NAMES[role]} players' choices are "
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
    # What both get if a rival action meets the opponent's best reply to it.
    opponents = payoffs[1, rivals]
    rival_of, replies = np.nonzero(opponents == opponents.max(axis=1, keepdims=True))
    selfish_outcomes = payoffs[:, rivals[rival_of], replies]
    both_gain = (payoffs[:, action, :, None] > selfish_outcomes[:, None, :]).all(axis=0)
    return bool(both_gain.any())
