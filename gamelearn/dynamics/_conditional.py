"""Two rules that heed what was chosen, and not what it paid."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.dynamics._arena import Role
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._responses import tremble
from gamelearn.estimation import Parameter

_FAR = 300.0  # a score whose exponential can still be squared


class _Memory(NamedTuple):
    role: Role
    experience: float | Array
    belief: float | Array  # of what the others give
    own: float | Array


class ConditionalCooperation(Dynamic):
    """Contributions follow what the others gave, as Fischbacher and Gächter (2010) found.

    The form is ours: a regression on past play, censored at both ends as in a Tobit. Amounts are
    shares of the way from the lowest action to the highest. A subject aims at
    ``base + slope * belief + persistence * own``, misses by a logistic error, and takes the nearest
    action. ``belief`` and ``own`` are fading means of the others' and of their own past choices.
    In a game that pays by the others' minimum, maximum or median, the belief is about that.

    Parameters
    ----------
    base : float, default=-0.1
    slope : float, default=0.5
        The response to the others. With ``slope + persistence < 1`` or a negative ``base``,
        cooperation decays.
    persistence : float, default=0.6
        The weight of a subject's own past.
    memory : float, default=0.5
        The weight that is left to a period after each later one.
    spread : float, default=0.15
        The scale of the error. With only two actions a fit holds it, as a logit holds its scale.
    eps : float, default=0.02
        The chance of a tremble to uniform play. A fit holds it at 0, unless ``free`` names it.
    matching, initial, habits, free, fixed, by, cluster
        See :class:`Dynamic`. The defaults above are round numbers.
    random, correlated, covariates, subject
        Likewise. Subjects are alike unless ``random`` names something, such as ``slope``.

    Examples
    --------
    >>> from gamelearn.games import make_public_goods
    >>> game = make_public_goods(4, endowment=20, mpcr=0.4)
    >>> runs = ConditionalCooperation(slope=0.3).simulate(game, n_periods=10, random_state=0)
    >>> (runs.mean(axis=0) @ game.actions / 24)[[0, -1]].round()      # mean contributions
    array([10.,  3.])
    """

    base: float = -0.1
    slope: float = 0.5
    persistence: float = 0.6
    memory: float = 0.5
    spread: float = 0.15
    eps: float = 0.02

    parameters: ClassVar = {
        "base": Parameter(base, -10.0, 10.0, payoff_power=0, size=0.3),
        "slope": Parameter(slope, -10.0, 10.0),
        "persistence": Parameter(persistence, -10.0, 10.0),
        "memory": Parameter(memory, 0.0, 1.0),
        "spread": Parameter(spread, 0.005, 5.0, link="log"),
        "eps": Parameter(eps, 0.0, 1.0, held=0.0),
    }
    vectorized: ClassVar = True
    usual_matching: ClassVar = "fixed"

    def begin(self, proba: Array, role: Role) -> tuple[_Memory, Array]:
        """Start with nothing to remember."""
        return _Memory(role, experience=0.0, belief=0.0, own=0.0), proba

    def update(self, state: _Memory, feedback: Feedback) -> tuple[_Memory, Array]:
        """Move both means toward the period's choices, and aim anew."""
        role = state.role
        experience = self.memory * state.experience + 1
        belief = state.belief + (feedback.mean_of(role.other_places) - state.belief) / experience
        own = state.own + (feedback.shares @ role.places[:, None] - state.own) / experience
        aim = self.base + self.slope * belief + self.persistence * own
        proba = _nearest_to(aim, self.spread, role.places)
        return _Memory(role, experience, belief, own), tremble(proba, self.eps)

    def _parameters_to_fit(self, games: Sequence[Array], matching: str) -> dict[str, Parameter]:
        parameters = super()._parameters_to_fit(games, matching)
        if all(payoffs.shape[1] == 2 for payoffs in games):
            parameters["spread"] = parameters["spread"]._replace(held=self.spread)
        return parameters


class RepeatLast(Dynamic):
    """Each subject repeats their last choice. It is the baseline that a learning rule must beat.

    Parameters
    ----------
    eps : float, default=0.5
        The chance of a uniform choice instead.
    matching, initial, habits, fixed, by, cluster
        See :class:`Dynamic`.
    random, correlated, covariates, subject
        Likewise.
    """

    eps: float = 0.5

    parameters: ClassVar = {"eps": Parameter(eps, 1e-4, 1.0, payoff_power=0)}
    vectorized: ClassVar = True

    def update(self, state: Array, feedback: Feedback) -> tuple[Array, Array]:
        """Take the period's choices."""
        return state, tremble(feedback.shares, self.eps)


def _nearest_to(aim: Array, spread: float | Array, places: Array) -> Array:
    """Return the chance that each action is the nearest to an aim with a logistic error."""
    order = np.argsort(places)
    cuts = (places[order][:-1] + places[order][1:]) / 2
    scores = ((cuts[:, None] - aim.T) / np.transpose(spread)).clip(-_FAR, _FAR)
    # With the odds of lying above each cut, no small chance is a difference of large ones.
    odds = np.exp(-scores)
    below, above = 1 / (1 + odds), odds / (1 + odds)
    between = np.diff(-odds, axis=0) * below[:-1] * below[1:]
    return np.vstack([below[:1], between, above[-1:]])[np.argsort(order)].T
