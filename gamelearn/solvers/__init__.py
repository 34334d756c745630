"""Equilibria, dominance and equilibrium selection, for one game or a batch."""

from gamelearn.solvers._dominance import (
    Elimination,
    dominant_actions,
    dominated_actions,
    iterated_dominance,
)
from gamelearn.solvers._equilibria import Equilibria, nash_equilibria
from gamelearn.solvers._lemke_howson import lemke_howson
from gamelearn.solvers._qre import logit_qre
from gamelearn.solvers._replies import best_replies, expected_payoffs, pure_nash, regret
from gamelearn.solvers._selection import Selection, payoff_dominant, risk_dominant

__all__ = [
    "Elimination",
    "Equilibria",
    "Selection",
    "best_replies",
    "dominant_actions",
    "dominated_actions",
    "expected_payoffs",
    "iterated_dominance",
    "lemke_howson",
    "logit_qre",
    "nash_equilibria",
    "payoff_dominant",
    "pure_nash",
    "regret",
    "risk_dominant",
]
