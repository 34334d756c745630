"""The pretrained model's networks, which weigh each rule's vote for each action.

A network reads an action's cues and the kind of subjects. It gives the logarithm of a weight for
each voter, and last of one for the action as a whole. An action's share is in proportion to its
weighted votes. The layers have a leading axis over the networks.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.choice._adam import descend
from gamelearn.choice._cues import Description, describe
from gamelearn.datasets import Experiment
from gamelearn.population import Network, backward, forward

#: The last input of a network, for each kind of subjects.
SUBJECTS = {"lab": 1.0, "online": -1.0, None: 0.0}

# Any model's error in a game is about the sampling error of 30 choices, so more of them add little.
_ENOUGH_CHOICES = 30
_ACTIONS_PER_STEP = 1000
_ACTIONS_PER_PASS = 1000  # keeps a prediction's work in the cache
_PAYOFFS_PER_PASS = 100_000


class Lesson(NamedTuple):
    """What networks are to learn. The games lie batch after batch."""

    description: Description
    subjects: Array  # each action's last input
    targets: Array  # (n_networks, n_actions): the observed shares, times the weight of their game

    def samples(self, rng: np.random.Generator) -> Iterator["Lesson"]:
        """Yield endless draws of games, by their weight, with the same loss on average.

        Few games are all kept.
        """
        cues, votes, sizes = self.description
        if len(cues) <= _ACTIONS_PER_STEP:
            yield from repeat(self)
        starts = self.description.starts
        weights = np.add.reduceat(self.targets.sum(axis=0, dtype=float), starts)
        chances = weights / weights.sum()
        n_drawn = int(np.ceil(_ACTIONS_PER_STEP / (chances @ sizes)))
        while True:
            games = rng.choice(len(sizes), n_drawn, p=chances)
            drawn_sizes = sizes[games]
            drawn_starts = np.cumsum(drawn_sizes) - drawn_sizes
            shifts = np.repeat(starts[games] - drawn_starts, drawn_sizes)
            rows = np.arange(len(shifts)) + shifts
            targets = self.targets[:, rows] / np.repeat(n_drawn * chances[games], drawn_sizes)
            description = Description(cues[rows], votes[rows], drawn_sizes)
            yield Lesson(description, self.subjects[rows], targets.astype(self.targets.dtype))


def evidence(data: Experiment) -> Array:
    """Return how much each view has to teach, from 0 to 1."""
    n_choices = data.views["n_choices"].to_numpy()
    return n_choices / (n_choices + _ENOUGH_CHOICES)


def make_lesson(data: Experiment, subjects: Array, weights: Array) -> Lesson:
    """Gather a lesson, given each view's subjects and, for each network, each view's weight."""
    parts = [
        Description(cues.astype(np.float32), votes.astype(np.float32), sizes)
        for batch in data.batches
        for cues, votes, sizes in _descriptions(batch.games)
    ]
    description = Description(*map(np.concatenate, zip(*parts)))
    views = np.concatenate([np.repeat(places, games.shape[2]) for places, games in data.batches])
    counts = np.concatenate([data.counts_of(batch).ravel() for batch in data.batches])
    targets = weights[:, views] * counts / description.totals(counts)
    return Lesson(description, subjects[views].astype(np.float32), targets.astype(np.float32))


def newborn(lesson: Lesson, n_units: int, rng: np.random.Generator) -> Network:
    """Return networks that give every voter the same weight."""
    n_networks = len(lesson.targets)
    n_inputs = lesson.description.cues.shape[1] + 1
    n_outputs = lesson.description.votes.shape[1] + 1
    hidden = rng.normal(0, n_inputs**-0.5, (n_networks, n_inputs + 1, n_units))
    output = np.zeros((n_networks, n_units + 1, n_outputs))
    return [hidden.astype(np.float32), output.astype(np.float32)]


def predict_shares(networks: Network, games: Array, subjects: float) -> Array:
    """Return the mean of the networks' shares in games of one shape."""
    networks = [layer.astype(np.float64) for layer in networks]
    parts = [
        vote(networks, part, np.full(len(part.cues), subjects)).shares.mean(axis=0)
        for part in _descriptions(games)
    ]
    return np.concatenate(parts).reshape(len(games), -1)


class Vote(NamedTuple):
    """The result of a vote, with the steps that lead to it."""

    shares: Array  # (n_networks, n_actions)
    weighted_votes: Array  # (n_networks, n_actions, n_voters)
    activations: list[Array]


def vote(networks: Network, description: Description, subjects: Array) -> Vote:
    """Let each network weigh the votes for each action."""
    activations, outputs = forward(networks, np.column_stack([description.cues, subjects]))
    weights = np.exp(outputs, out=outputs)
    weighted_votes = weights[..., :-1] * description.votes
    support = weights[..., -1] * np.einsum("nav->na", weighted_votes)
    return Vote(support / description.totals(support), weighted_votes, activations)


def gradients(networks: Network, lesson: Lesson) -> Network:
    """Return the gradient of the negative log-likelihood of the targets."""
    shares, weighted_votes, activations = vote(networks, lesson.description, lesson.subjects)
    error = shares * lesson.description.totals(lesson.targets) - lesson.targets
    per_vote = error / np.einsum("nav->na", weighted_votes)
    output_error = np.concatenate([per_vote[..., None] * weighted_votes, error[..., None]], axis=-1)
    return backward(networks, activations, output_error)


def train(
    start: Network,
    centre: Network,
    lesson: Lesson,
    *,
    penalty: float,
    n_steps: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Network:
    """Minimise the lesson's loss, plus ``penalty / 2`` times the squared way from ``centre``."""
    networks = [layer.copy() for layer in start]
    samples = lesson.samples(rng)

    def penalised_gradients() -> Network:
        slopes = gradients(networks, next(samples))
        return [
            slope + penalty * (layer - middle)
            for slope, layer, middle in zip(slopes, networks, centre)
        ]

    descend(networks, penalised_gradients, n_steps, learning_rate)
    return networks


def _descriptions(games: Array) -> Iterator[Description]:
    """Describe games of one shape, a few at a time."""
    n_rows = games.shape[2]
    n_payoffs = games[0].size
    step = max(1, min(_ACTIONS_PER_PASS // n_rows, _PAYOFFS_PER_PASS // n_payoffs))
    for start in range(0, len(games), step):
        yield describe(games[start : start + step])
