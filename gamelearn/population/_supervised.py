"""The baseline that is taught equilibrium play, rather than finding it."""

import copy
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer
from gamelearn._utils.features import check_columns, recording_columns
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.games import as_batch, check_games
from gamelearn.population._snapshot import check_range, check_size
from gamelearn.population._sources import check_payoffs, largest_payoff
from gamelearn.population._topologies import check_topology
from gamelearn.solvers import pure_nash

_LEARNING_RATE = 0.003  # of Adam; the paper names none
_GAMES_PER_HELD_OUT = 10


class SgroiZizzoLearner(BaseEstimator):
    """One network, taught the row action of each game's unique pure equilibrium.

    This is the learner of Sgroi and Zizzo as Spiliopoulos (2008, section 2.2) describes it.
    That leaves the details open: here the output is a softmax, trained with Adam on the
    cross-entropy in batches of 200 until the loss on a held-out tenth stops falling.

    Parameters
    ----------
    topology : tuple of int, default=(50, 50, 50)
    patience : int, default=10
        Passes without a lower held-out loss before training stops. The best pass is kept.
    max_epochs : int, default=1000
    random_state : int or numpy generator, optional

    Attributes
    ----------
    network_ : sklearn.neural_network.MLPClassifier
    loss_curve_ : list of float
        The held-out loss after each pass.
    n_actions_ : int

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> sampler = GameSampler(n_actions=2, mix=1, random_state=0)
    >>> learner = SgroiZizzoLearner((20,), max_epochs=50, random_state=0).fit(sampler.sample(2000))
    >>> learner.score(sampler.sample(1000)) > 0.8
    True
    """

    def __init__(
        self,
        topology: tuple[int, ...] = (50, 50, 50),
        *,
        patience: int = 10,
        max_epochs: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.topology = topology
        self.patience = patience
        self.max_epochs = max_epochs
        self.random_state = random_state

    @progress_bar("Fitting")
    def fit(self, X: GamesLike, y: None = None) -> Self:
        """Learn from those of the square games ``X`` that have exactly one pure equilibrium."""
        games = check_games(X, flat=True)
        n_actions = games.shape[2]
        check_payoffs(games)
        check_size(games.shape[2:], n_actions)
        patience = check_integer(self.patience, "patience", 1)
        games, actions = _lessons(games, minimum=2 * _GAMES_PER_HELD_OUT)
        rng = make_rng(self.random_state)
        held_out, taught = np.split(
            rng.permutation(len(games)), [len(games) // _GAMES_PER_HELD_OUT]
        )
        network = MLPClassifier(
            check_topology(self.topology),
            activation="tanh",
            alpha=0,
            learning_rate_init=_LEARNING_RATE,
            random_state=np.random.RandomState(rng.integers(2**31)),
        )
        inputs = games.reshape(len(games), -1)
        classes = np.arange(n_actions)
        best = network
        losses = []
        for epoch in range(check_integer(self.max_epochs, "max_epochs", 1)):
            network.partial_fit(inputs[taught], actions[taught], classes=classes)
            proba = network.predict_proba(inputs[held_out])
            losses.append(log_loss(actions[held_out], proba, labels=classes))
            best_epoch = np.argmin(losses)
            if best_epoch == epoch:
                best = copy.deepcopy(network)
            elif epoch - best_epoch >= patience:
                break
        with recording_columns(self, X, inputs.shape[1]):
            self.network_ = best
            self.loss_curve_ = losses
            self.n_actions_ = n_actions
            self._bound = max(1.0, largest_payoff(games))
        return self

    def predict_proba(self, X: GamesLike) -> Array:
        """Return the network's play as the row player, of shape (n_games, n_actions)."""
        check_is_fitted(self)
        check_columns(self, X)
        games, is_single = as_batch(X, flat=True)
        check_size(games.shape[2:], self.n_actions_)
        check_range(games, self._bound)
        proba = self.network_.predict_proba(games.reshape(len(games), -1))
        return proba[0] if is_single else proba

    def score(self, X: GamesLike, y: None = None, *, tolerance: float = 0.5) -> float:
        """Return the share of games in which every output is within ``tolerance`` of the ideal.

        Only games with exactly one pure equilibrium count. Sgroi and Zizzo use 0.05 and 0.5.
        """
        check_columns(self, X)
        games, actions = _lessons(check_games(X, flat=True), minimum=1)
        miss = self.predict_proba(games) - np.eye(self.n_actions_)[actions]
        return float((np.abs(miss).max(axis=1) < tolerance).mean())


def _lessons(games: Array, minimum: int) -> tuple[Array, Array]:
    """Return the games with exactly one pure equilibrium, and the row of each."""
    is_nash = pure_nash(games)
    is_unique = is_nash.sum(axis=(1, 2)) == 1
    if is_unique.sum() < minimum:
        raise ValueError(
            f"{is_unique.sum()} of these games have exactly one pure equilibrium; at least "
            f"{minimum} must. GameSampler(mix=1) draws such games."
        )
    return games[is_unique], is_nash[is_unique].any(axis=2).argmax(axis=1)
