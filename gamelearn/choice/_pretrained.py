"""A model of people that comes fitted."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, FilePath, GamesLike, Seed
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._intervals import (
    MAX_SUBJECTS,
    best_concentration,
    concentration_fit,
    share_intervals,
)
from gamelearn.choice._pretraining import (
    Pretraining,
    digests,
    read_pretraining,
    shipped_pretraining,
)
from gamelearn.choice._voting import SUBJECTS, evidence, make_lesson, predict_shares, train
from gamelearn.datasets import Experiment, gather
from gamelearn.games import split_games

_PENALTY = 1.5  # on the way from the pretrained weights, against the summed loss of all views
_LEARNING_RATE = 0.015
_FEWEST_STEPS, _MOST_STEPS = 150, 800
_SPREAD_OF_STUDIES = 0.7  # the standard deviation of the logarithm of a study's concentration


class Interval(NamedTuple):
    """The lowest and the highest likely shares, each in the form of ``predict_proba``."""

    low: Array
    high: Array


@dataclass(kw_only=True, repr=False, eq=False)
class PretrainedModel(ChoiceModel):
    """What people do when they play a game once, as learned from twelve studies. It needs no fit.

    Fifteen rules of thumb vote for the actions, and five small networks :ref:`weigh the votes
    <pretrained>`. It serves games up to 121x121. The labels and the order of actions do not matter,
    and neither does a unit or an origin that the two players' payoffs share. ``fit`` adapts it to
    your study, and more games move it further.

    Parameters
    ----------
    subjects : {"lab", "online"}, optional
        Students in a laboratory, or the wider public, as recruited online. By default, both.
    weights : path, optional
        A file as ``benchmarks/pretrain.py`` writes it; by default the package's own.
    random_state : int or numpy generator, default=0
        Only a fit draws from it.

    Attributes
    ----------
    networks_ : list of ndarray
        The adapted layers, with a leading axis over the networks.
    concentration_ : float
        Its error in new games of your study is about the sampling error of so many subjects.
    digests_ : ndarray
        Hashes of the games that it was pretrained on, for :meth:`has_seen`.

    Notes
    -----
    **Data.** 146,443 one-shot choices in 2,502 games. Cite the studies: in the lab, Stahl and
    Wilson (1994, 1995), Goeree and Holt (2001), Haruvy, Stahl and Wilson (2001), Cooper and Van
    Huyck (2003), Haruvy and Stahl (2007), Stahl and Haruvy (2008), Rogers, Palfrey and Camerer
    (2009), and Stewart, Gächter, Noguchi and Mullett (2016); with the public, Poncela-Casasnovas
    et al. (2016), Zhu, Peterson, Enke and Griffiths (2025), and Callaway, Griffiths and Karreskog
    (working paper). Another 794 choices are first periods among strangers, from Cason, Friedman
    and Hopkins (2010), Wang, Xu and Zhou (2014), Bland (2019), Montero-Porras et al. (2022), and
    five studies that LiCalzi and Mühlenbernd (2022) collected.

    **Scores.** With each one-shot study held out whole, its mean loss per choice is 0.801, against
    0.864 for the cognitive hierarchy and 1.064 for guessing. It beats guessing on all twelve. Its
    90% intervals hold 91% of a study's shares on average. The same studies also served to choose
    its settings, so these figures are optimistic; :ref:`leaderboard` has more, and the references.

    **Where it is weak.**

    - It sees only the payoffs' proportions: no stakes, losses, labels, round numbers or framing.
    - All but ten of its one-shot games are 2x2 or 3x3, and only four have over five actions.
    - It knows few games in which one player has no choice or nothing at stake. Between 100 and 0,
      with 0 for the other player either way, it has a sixth of people take the equal split.
    - In symmetric 2x2 games it lies between students, who all but never take a plainly bad action,
      and the public, who often do. ``subjects`` changes that little; ``fit`` it to a pilot.
    - Studies differ: in single ones, the 90% intervals held from 72% to all of the shares.
    - It is for one-shot play. Held out, it does worse than guessing on the first period of six of
      nine repeated studies. In their dilemmas even strangers cooperate more than it expects.
    - Callaway's and Poncela-Casasnovas's subjects saw the outcomes of earlier, different games.

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> battle = load_game("battle_of_the_sexes")
    >>> PretrainedModel().predict_proba(battle).round(1)
    array([0.6, 0.4])
    >>> low, high = PretrainedModel().predict_interval(battle, n_subjects=25)
    >>> low.round(1), high.round(1)
    (array([0.3, 0.2]), array([0.8, 0.7]))
    """

    requires_fit: ClassVar = False

    subjects: str | None = None
    weights: FilePath | None = None
    random_state: Seed = 0

    def estimate(self, data: Experiment) -> None:
        """Adapt the networks to the records, and measure the error that is left.

        Each network goes without one fold of the games, so its predictions of those are held out.
        """
        pretraining = self._pretraining()
        rng = make_rng(self.random_state)
        start = pretraining.networks
        n_networks = len(start[0])
        shuffled_games = rng.permutation(data.copies.max() + 1)
        fold_of = shuffled_games[data.copies] % n_networks
        is_taught = fold_of != np.arange(n_networks)[:, None]
        subjects = np.full(len(data), self._subjects_input())
        self.networks_ = train(
            start,
            centre=start,
            lesson=make_lesson(data, subjects, np.where(is_taught, evidence(data), 0)),
            penalty=_PENALTY,
            n_steps=int(np.clip(len(data) // 2, _FEWEST_STEPS, _MOST_STEPS)),
            learning_rate=_LEARNING_RATE,
            rng=rng,
        )
        log_likelihood = concentration_fit(*self._held_out(data, fold_of))

        def log_posterior(concentration: float) -> float:
            surprise = np.log(concentration / pretraining.concentration) / _SPREAD_OF_STUDIES
            return log_likelihood(concentration) - surprise**2 / 2

        self.concentration_ = best_concentration(log_posterior)
        self.digests_ = pretraining.digests

    def predict_batch(self, games: Array) -> Array:
        """Average the networks' shares."""
        return predict_shares(self._knowledge().networks, games, self._subjects_input())

    def predict_interval(
        self, X: Experiment | GamesLike, n_subjects: ArrayLike, *, level: float = 0.9
    ) -> Interval:
        """Return the range of each action's share among a new group of row players.

        It allows for chance, and for the model's own error in a study that it has not seen. After
        a fit, that is its error in new games of the same study.

        Parameters
        ----------
        X : Experiment or games
        n_subjects : int, or one for each game
            The size of the group, up to 100,000.
        level : float, default=0.9
            How often an interval holds its share, on average over actions and games.

        Returns
        -------
        low, high : ndarray
            In the form of :meth:`predict_proba`.
        """
        level = check_real(level, "level", 0, 1, "()")
        concentration = self._knowledge().concentration
        proba = self.predict_proba(X)
        if proba.dtype != object:
            n_games, n_actions = np.atleast_2d(proba).shape
            sizes = np.repeat(_group_sizes(n_subjects, n_games), n_actions)
            low, high = _bounds(proba.ravel(), sizes, concentration, level)
            return Interval(low.reshape(proba.shape), high.reshape(proba.shape))

        lengths = [len(shares) for shares in proba]  # the games differ in shape
        sizes = np.repeat(_group_sizes(n_subjects, len(proba)), lengths)
        low, high = _bounds(np.concatenate(proba), sizes, concentration, level)
        starts = np.cumsum(lengths)[:-1]
        return Interval(
            np.fromiter(np.split(low, starts), dtype=object),
            np.fromiter(np.split(high, starts), dtype=object),
        )

    @property
    def error_of_share(self) -> float:
        """The variance of a true share around a predicted one p, over ``p * (1 - p)``."""
        return 1 / (1 + self._knowledge().concentration)

    def has_seen(self, X: Experiment | GamesLike) -> Array:
        """Mark the games that it was pretrained on, in either role and any order and units."""
        batches = X.batches if isinstance(X, Experiment) else split_games(X)
        known = self._knowledge().digests
        marks = [np.isin(digests(batch.games), known) for batch in batches]
        return gather(batches, marks).astype(bool)

    def _pretraining(self) -> Pretraining:
        return shipped_pretraining() if self.weights is None else read_pretraining(self.weights)

    def _knowledge(self) -> Pretraining:
        """Return what a fit found, or before one, the pretraining."""
        if hasattr(self, "digests_"):
            return Pretraining(self.networks_, self.concentration_, self.digests_)
        return self._pretraining()

    def _subjects_input(self) -> float:
        if not isinstance(self.subjects, str | None) or self.subjects not in SUBJECTS:
            raise ValueError(f"subjects must be 'lab', 'online' or None; got {self.subjects!r}.")
        return SUBJECTS[self.subjects]

    def _held_out(self, data: Experiment, fold_of: Array) -> tuple[list[Array], list[Array]]:
        """Return the views' counts, and their shares under the network that went without them."""
        counts: list[Array] = []
        proba: list[Array] = []
        for fold in np.unique(fold_of):
            network = [layer[[fold]] for layer in self.networks_]
            for batch in data.batches:
                is_in_fold = fold_of[batch.places] == fold
                if is_in_fold.any():
                    counts.extend(data.counts_of(batch)[is_in_fold])
                    games = batch.games[is_in_fold]
                    proba.extend(predict_shares(network, games, self._subjects_input()))
        return counts, proba


def _bounds(shares: Array, sizes: Array, concentration: float, level: float) -> Array:
    """Return the low and the high end for each share, given the size of its group."""
    bounds = np.empty((2, len(shares)))
    for size in np.unique(sizes):
        has_size = sizes == size
        bounds[:, has_size] = share_intervals(shares[has_size], size, concentration, level)
    return bounds


def _group_sizes(n_subjects: ArrayLike, n_games: int) -> Array:
    sizes = np.asarray(n_subjects)
    if sizes.shape not in ((), (n_games,)):
        raise ValueError(
            f"n_subjects must be a number, or one for each of the {n_games:,} games; got shape "
            f"{sizes.shape}."
        )
    for size in set(sizes.ravel().tolist()):
        check_integer(size, "n_subjects", 1, MAX_SUBJECTS)
    return np.broadcast_to(sizes, n_games).astype(int)
