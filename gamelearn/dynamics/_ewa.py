"""Experience-weighted attraction, its two special cases, and its self-tuning form."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._ewa_kernel import ewa_log_proba, ewa_totals
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._filter import Filter
from gamelearn.dynamics._habits import HABITS
from gamelearn.dynamics._play import Rule
from gamelearn.dynamics._responses import PAYOFF_ROUNDING, logs, precision, tremble
from gamelearn.estimation import Parameter, Varied

_MOST_EXPERIENCE = 100.0


class Attractions(NamedTuple):
    """The state of EWA."""

    logits: Array  # the attractions, times the precision
    experience: float | Array

    def after(
        self, reward: Array, *, lam: float, phi: float | Array, rho: float | Array
    ) -> "Attractions":
        """Let the past fade, and add a period's reward."""
        experience = rho * self.experience + 1
        logits = phi * self.experience / experience * self.logits + lam / experience * reward
        return Attractions(logits, experience)


class _CaseOfEWA(Dynamic):
    """A rule whose likelihood the compiled code gives."""

    nesting_settings: ClassVar = ("free", "constrain_n0")
    constrain_n0 = False

    def _parameters_to_fit(self, games: Sequence[Array], matching: str) -> dict[str, Parameter]:
        parameters = super()._parameters_to_fit(games, matching)
        if self.constrain_n0:
            del parameters["n0"]
            parameters["n0_share"] = Parameter(0.5, 0.0, 1.0)
        return parameters

    def values(self) -> dict[str, float]:
        """Return the value of every parameter: as fitted, as fixed, or else the constructor's."""
        return self._with_n0(super().values())

    def _with_n0(self, values: Mapping[str, Any]) -> dict[str, Any]:
        if "n0_share" not in values:
            return dict(values)
        long_run = 1 / np.maximum(1 - self._as_ewa(values)["rho"], 1 / _MOST_EXPERIENCE)
        return {**values, "n0": values["n0_share"] * long_run}

    def _rule_for(self, candidates: Sequence[Varied], n_agents: int) -> Rule:
        return super()._rule_for([self._with_n0(values) for values in candidates], n_agents)

    def _is_built_in(self) -> bool:
        return type(self) in (EWA, Reinforcement, FictitiousPlay)  # a subclass may differ

    def _is_compiled(self, values: Varied) -> bool:
        """Say if the compiled code serves. With habits and trembles, it has the wrong order."""
        return self._is_built_in() and not (self.habits and np.any(values["eps"]))

    def _log_proba(self, follow: Filter, candidates: Sequence[Varied]) -> Array:
        if not (follow.is_plain and all(map(self._is_compiled, candidates))):
            return super()._log_proba(follow, candidates)
        return ewa_log_proba(follow, [self._as_ewa(self._with_n0(v)) for v in candidates])

    def _totals(self, follow: Filter, candidates: Sequence[Varied]) -> list[Array] | None:
        if not all(map(self._is_compiled, candidates)):
            return None
        return [ewa_totals(follow, self._as_ewa(self._with_n0(values))) for values in candidates]

    def _as_ewa(self, values: Varied) -> Varied:
        """Add the values of those parameters of EWA that the rule lacks."""
        completed = dict(values)
        for name in HABITS:
            completed[name] = values.get(name, 0.0) if self.habits else 0.0
        for name, equal in self.special_case_of.get(EWA, {}).items():
            completed[name] = values[equal] if isinstance(equal, str) else equal
        return completed


class EWA(_CaseOfEWA):
    """Experience-weighted attraction (Camerer and Ho, 1999).

    For single subjects this is their model, with a tremble. Their ``kappa`` is ``1 - rho / phi``,
    and ``initial="uniform"`` starts all attractions at 0. For a population it is a
    reconstruction, whose defaults were fitted to the tables of Haruvy and Stahl (2000).

    A fit estimates the first period, ``lam``, ``phi``, ``rho`` and ``delta``. It holds ``eps`` at 0
    and ``n0`` at 1, unless ``free`` or ``fixed`` names them. So do its special cases.

    Parameters
    ----------
    lam : float, default=0.2097
        The precision of the logit choice. It trades off against ``phi`` and ``n0``.
    phi : float, default=0.44
        The weight of past attractions.
    rho : float, default=0.611
        The weight of past experience.
    n0 : float, default=1.974
        The experience at the start.
    delta : float, default=0.698
        The weight of forgone payoffs.
    eps : float, default=0.0687
        The chance of a tremble to uniform play.
    constrain_n0 : bool, default=False
        Estimate ``n0`` under their constraint ``n0 <= 1 / (1 - rho)``, by which experience never
        falls. The estimate is ``n0_share = n0 * (1 - rho)``, and :meth:`values` has ``n0`` too.
    matching, initial, payoff_range, free, fixed, by, cluster
        See :class:`Dynamic`.
    random, correlated, covariates, subject
        Likewise.

    Examples
    --------
    >>> from gamelearn.dynamics import region_probabilities
    >>> game = [[20, 0, 60], [0, 60, 0], [10, 25, 25]]
    >>> runs = EWA(initial="hs99").simulate(game, 10_000, n_players=25, random_state=0)
    >>> region_probabilities(runs[:, -1]).round(1)
    array([0.9, 0.1, 0. , 0. ])
    """

    lam: float = 0.2097
    phi: float = 0.44
    rho: float = 0.611
    n0: float = 1.974
    delta: float = 0.698
    eps: float = 0.0687
    constrain_n0: bool = False

    parameters: ClassVar = {
        "lam": precision(lam),
        "phi": Parameter(phi, 0.0, 1.0),
        "rho": Parameter(rho, 0.0, 1.0),
        "n0": Parameter(n0, 0.0, _MOST_EXPERIENCE, held=1.0),
        "delta": Parameter(delta, 0.0, 1.0),
        "eps": Parameter(eps, 0.0, 1.0, held=0.0),
    }
    vectorized: ClassVar = True

    def start(self, proba: Array, payoffs: Array) -> Attractions:
        """Start from the attractions that give the first period's play."""
        return Attractions(logs(proba), self.n0)

    def update(self, state: Attractions, feedback: Feedback) -> tuple[Attractions, Array]:
        """Blend forgone and earned payoffs into the attractions."""
        reward = self.delta * feedback.values + (1 - self.delta) * feedback.shares * feedback.earned
        state = state.after(reward, lam=self.lam, phi=self.phi, rho=self.rho)
        return state, tremble(softmax(state.logits), self.eps)


class Reinforcement(_CaseOfEWA):
    """Only the chosen action gains, by what it earned: EWA with ``delta = rho = 0`` and ``n0 = 1``.

    Parameters
    ----------
    lam : float, default=0.01
        The precision of the logit choice.
    phi : float, default=0.8
        The weight of past attractions.
    eps : float, default=0.05
        The chance of a tremble to uniform play.
    matching, initial, payoff_range, free, fixed, by, cluster
        See :class:`Dynamic`. The defaults are round numbers; :func:`make_dynamics` has fitted ones.
    random, correlated, covariates, subject
        Likewise.
    """

    lam: float = 0.01
    phi: float = 0.8
    eps: float = 0.05

    parameters: ClassVar = {
        "lam": precision(lam),
        "phi": Parameter(phi, 0.0, 1.0),
        "eps": Parameter(eps, 0.0, 1.0, held=0.0),
    }
    vectorized: ClassVar = True
    special_case_of: ClassVar = {EWA: {"delta": 0.0, "rho": 0.0, "n0": 1.0}}

    def start(self, proba: Array, payoffs: Array) -> Array:
        """Start from the attractions, kept times ``lam``, that give the first period's play."""
        return logs(proba)

    def update(self, state: Array, feedback: Feedback) -> tuple[Array, Array]:
        """Add what was earned."""
        state = self.phi * state + self.lam * feedback.shares * feedback.earned
        return state, tremble(softmax(state), self.eps)


class FictitiousPlay(_CaseOfEWA):
    """A logit reply to a fading mean of past play: EWA with ``delta = 1`` and ``rho = phi``.

    ``phi=1`` is classical fictitious play, and ``phi=0`` is Cournot's reply to the last period.

    Parameters
    ----------
    lam : float, default=0.05
        The precision of the reply.
    phi : float, default=0.8
        The weight of past play.
    n0 : float, default=1.0
        The weight of the first belief, in periods.
    eps : float, default=0.05
        The chance of a tremble to uniform play.
    constrain_n0 : bool, default=False
        See :class:`EWA`.
    matching, initial, payoff_range, free, fixed, by, cluster
        See :class:`Dynamic`. The defaults are round numbers; :func:`make_dynamics` has fitted ones.
    random, correlated, covariates, subject
        Likewise.
    """

    lam: float = 0.05
    phi: float = 0.8
    n0: float = 1.0
    eps: float = 0.05
    constrain_n0: bool = False

    parameters: ClassVar = {
        "lam": precision(lam),
        "phi": Parameter(phi, 0.0, 1.0),
        "n0": Parameter(n0, 0.0, _MOST_EXPERIENCE, held=1.0),
        "eps": Parameter(eps, 0.0, 1.0, held=0.0),
    }
    vectorized: ClassVar = True
    special_case_of: ClassVar = {EWA: {"delta": 1.0, "rho": "phi"}}

    def start(self, proba: Array, payoffs: Array) -> Attractions:
        """Start from the attractions that give the first period's play."""
        return Attractions(logs(proba), self.n0)

    def update(self, state: Attractions, feedback: Feedback) -> tuple[Attractions, Array]:
        """Move the attractions toward each action's payoff."""
        state = state.after(feedback.values, lam=self.lam, phi=self.phi, rho=self.phi)
        return state, tremble(softmax(state.logits), self.eps)


class _Tuning(NamedTuple):
    attractions: Attractions
    seen: Array  # the sum of the opponents' shares so far


class SelfTuningEWA(Dynamic):
    """EWA that forgets when it is surprised, and heeds only what would have paid as well.

    This is the model of Ho, Camerer and Chong (2007). It is not invariant to shifts of the
    payoffs. A population compares each payoff with its mean earnings, which is our extension.

    Parameters
    ----------
    lam : float, default=0.05
        The precision of the logit choice.
    eps : float, default=0.05
        The chance of a tremble to uniform play.
    matching, initial, payoff_range, free, fixed, by, cluster
        See :class:`Dynamic`. The defaults are round numbers; :func:`make_dynamics` has fitted ones.
    random, correlated, covariates, subject
        Likewise.
    """

    lam: float = 0.05
    eps: float = 0.05

    parameters: ClassVar = {"lam": precision(lam), "eps": Parameter(eps, 0.0, 1.0, held=0.0)}
    vectorized: ClassVar = True

    def start(self, proba: Array, payoffs: Array) -> _Tuning:
        """Start from the first period's play, with the experience of one period."""
        nothing_seen = np.zeros((len(proba), payoffs.shape[1]), order="F")
        return _Tuning(Attractions(logs(proba), 1.0), nothing_seen)

    def update(self, state: _Tuning, feedback: Feedback) -> tuple[_Tuning, Array]:
        """Set ``phi`` by the surprise at the opponent's play, and ``delta`` by the payoffs."""
        seen = state.seen + feedback.other_shares
        frequencies = seen / seen.sum(axis=1, keepdims=True)
        surprise = ((feedback.other_shares - frequencies) ** 2).sum(axis=1, keepdims=True)
        phi = 1 - surprise / 2

        earnings = (feedback.shares * feedback.values).sum(axis=1, keepdims=True)
        rounding = PAYOFF_ROUNDING * np.abs(earnings)
        is_heeded = feedback.values >= earnings - rounding
        reward = np.where(is_heeded, feedback.values, feedback.shares * feedback.earned)
        attractions = state.attractions.after(reward, lam=self.lam, phi=phi, rho=phi)
        return _Tuning(attractions, seen), tremble(softmax(attractions.logits), self.eps)
