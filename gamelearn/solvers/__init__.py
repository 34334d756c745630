"""Equilibria, dominance, stability and selection, for one game or a batch."""

from gamelearn.solvers._branches import Branch, logit_branches, principal_branch
from gamelearn.solvers._correlated import correlated_equilibrium
from gamelearn.solvers._dominance import (
    Elimination,
    dominant_actions,
    dominated_actions,
    iterated_dominance,
)
from gamelearn.solvers._enumeration import nash_equilibria
from gamelearn.solvers._equilibria import Equilibria, Product
from gamelearn.solvers._evolution import StableStrategies, evolutionarily_stable
from gamelearn.solvers._frames import action_columns
from gamelearn.solvers._group_qre import SymmetricBranch
from gamelearn.solvers._lemke_howson import lemke_howson
from gamelearn.solvers._minor_tables import has_tables
from gamelearn.solvers._qre import logit_qre
from gamelearn.solvers._replicator import replicator_paths
from gamelearn.solvers._replies import (
    BestReplies,
    action_values,
    best_replies,
    expected_payoffs,
    is_best,
    pure_nash,
    regret,
)
from gamelearn.solvers._rest_points import RestPoints, rest_points
from gamelearn.solvers._selection import Selection, payoff_dominant, risk_dominant
from gamelearn.solvers._symmetric import find_symmetric, symmetric_equilibria
from gamelearn.solvers._symmetry import action_classes, class_means, is_mirrored

__all__ = [
    "BestReplies",
    "Branch",
    "Elimination",
    "Equilibria",
    "Product",
    "RestPoints",
    "Selection",
    "StableStrategies",
    "SymmetricBranch",
    "action_classes",
    "action_columns",
    "action_values",
    "best_replies",
    "class_means",
    "correlated_equilibrium",
    "dominant_actions",
    "dominated_actions",
    "evolutionarily_stable",
    "expected_payoffs",
    "find_symmetric",
    "has_tables",
    "is_best",
    "is_mirrored",
    "iterated_dominance",
    "lemke_howson",
    "logit_branches",
    "logit_qre",
    "nash_equilibria",
    "payoff_dominant",
    "principal_branch",
    "pure_nash",
    "regret",
    "replicator_paths",
    "rest_points",
    "risk_dominant",
    "symmetric_equilibria",
]
