"""What ``gamelearn solve`` asks the solvers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gamelearn import solvers
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import Array
from gamelearn.games import Game, is_symmetric

_MAX_EXACT_CELLS = 40 * 40
_MAX_CORRELATED_ACTIONS = 15  # beyond this, its program may take longer than all the rest
MAX_DRAWN_ACTIONS = 60  # of both players together, in a game whose logit branches are drawn
_MAX_DRAWN_EQUILIBRIA = 15  # with more, the other branches would hide the principal one
_ROUNDING = 1e-9  # of a sum, relative to its terms
_DOMINANCE = {
    "strictly": {"weak": False, "mixed": False},
    "strictly_by_mixture": {"weak": False, "mixed": True},
    "weakly": {"weak": True, "mixed": False},
    "weakly_by_mixture": {"weak": True, "mixed": True},
}
#: Beyond 2x2 there are several; this is that of solvers.risk_dominant.
RISK_CRITERION = "the best-reply volumes of Spiliopoulos (2008)"


# The fields of these tuples are keys of the JSON.
class Profile(NamedTuple):
    """A strategy for each player."""

    row: Array
    col: Array


class Equilibrium(NamedTuple):
    """An extreme equilibrium, and what it pays each player."""

    row: Array
    col: Array
    payoffs: Array


class Product(NamedTuple):
    """Those fields of a :class:`~gamelearn.solvers.Product` that are printed."""

    corners: Array
    perfect: bool


class EquilibriumSet(NamedTuple):
    """A connected set, by the places of its extreme equilibria in the list of all."""

    equilibria: Array
    products: list[Product]


class Correlated(NamedTuple):
    """A correlated equilibrium, and what it pays each player."""

    proba: Array
    payoffs: Array


@dataclass
class Solution:
    """All that is printed of a game. What was not computed is None, and ``notes`` may say why."""

    game: Game
    equilibria: list[Equilibrium]
    #: For each way of being dominated, the indices of the actions that are.
    dominated_rows: dict[str, list[int]]
    dominated_cols: dict[str, list[int]]
    payoff_dominant: solvers.Selection
    risk_dominant: solvers.Selection
    degenerate: bool | None = None
    perfect: Array | None = None
    sets: list[EquilibriumSet] | None = None
    evolutionarily_stable: Array | None = None
    logit_limit: Profile | None = None
    correlated: Correlated | None = None
    #: The branches of logit equilibria that were traced, the principal one first.
    branches: list[solvers.Branch] = field(default_factory=list)
    traced_all: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        """Whether all extreme equilibria are listed, and not just one."""
        return self.degenerate is not None

    def results(self) -> dict[str, object]:
        """Return the fields of the JSON."""
        game = self.game
        return {
            "title": game.title,
            "players": game.players,
            "row_labels": game.row_labels,
            "col_labels": game.col_labels,
            "payoffs": game.fractions,
            "degenerate": self.degenerate,
            "equilibria": self.equilibria,
            "perfect": self.perfect,
            "dominated": {
                "row": _labelled_actions(self.dominated_rows, game.row_labels),
                "col": _labelled_actions(self.dominated_cols, game.col_labels),
            },
            "payoff_dominant": _labelled_selection(self.payoff_dominant, game),
            "risk_dominant": _labelled_selection(self.risk_dominant, game),
            "risk_criterion": RISK_CRITERION,
            "sets": self.sets,
            "evolutionarily_stable": self.evolutionarily_stable,
            "logit_limit": self.logit_limit,
            "correlated": self.correlated,
            "notes": self.notes,
        }


@progress_bar("Solving")
def find_one(game: Game) -> Solution:
    """Find one equilibrium, and what else needs no list of them all."""
    is_exact = _is_small(game)
    profile = solvers.lemke_howson(game, fractions=is_exact)
    return _basic_solution(game, game.fractions if is_exact else game.payoffs, [profile])


@progress_bar("Solving")
def find_all(game: Game, *, for_report: bool) -> Solution:
    """List the equilibria and their sets, and say which of them each criterion selects.

    The logit limit needs only the principal branch. A report draws the others too, if they are few.
    """
    try:
        found = solvers.nash_equilibria(game)
    except ValueError as error:
        raise ValueError(f"{error} Here, pass --one.") from None
    solution = _basic_solution(game, game.fractions, list(zip(*found.to_fractions())))
    solution.degenerate = bool(found.degenerate[0])
    solution.perfect = found.perfect

    with _noting_refusal("the sets of equilibria", solution.notes):
        solution.sets = _sets(found)
    with _noting_refusal("the stable strategies", solution.notes):
        solution.evolutionarily_stable = _stable_strategies(game)
    with _noting_refusal("the logit limit", solution.notes):
        if for_report and _can_draw_all_branches(solution):
            solution.branches = solvers.logit_branches(game)
            solution.traced_all = True
        else:
            solution.branches = [solvers.principal_branch(game)]
        solution.logit_limit = _limit_of(solution.branches[0])
    with _noting_refusal("the correlated equilibrium", solution.notes):
        solution.correlated = _correlated(game)
    return solution


def _is_small(game: Game) -> bool:
    return game.payoffs[0].size <= _MAX_EXACT_CELLS


def _basic_solution(game: Game, payoffs: Array, profiles: list[tuple[Array, Array]]) -> Solution:
    """Compute what any game allows. ``payoffs`` are the game's, as fractions or as floats."""
    by_mixtures = _is_small(game)
    payoffs_for_col = payoffs[::-1].mT
    return Solution(
        game,
        equilibria=[Equilibrium(row, col, row @ payoffs @ col) for row, col in profiles],
        dominated_rows=_dominated(payoffs, by_mixtures),
        dominated_cols=_dominated(payoffs_for_col, by_mixtures),
        payoff_dominant=solvers.payoff_dominant(game),
        risk_dominant=solvers.risk_dominant(game),
    )


@contextmanager
def _noting_refusal(what: str, notes: list[str]) -> Iterator[None]:
    """Turn the refusal of a solver with limits of its own into a note, so the others go on."""
    try:
        yield
    except (ValueError, ArithmeticError) as error:
        notes.append(f"Left out {what}: {error}")


def _dominated(payoffs: Array, by_mixtures: bool) -> dict[str, list[int]]:
    return {
        kind: np.flatnonzero(solvers.dominated_actions(payoffs, **settings)).tolist()
        for kind, settings in _DOMINANCE.items()
        if by_mixtures or not settings["mixed"]
    }


def _sets(found: solvers.Equilibria) -> list[EquilibriumSet]:
    sets = []
    for _, members in groupby(found.products(), key=lambda product: product.component):
        products = [Product(member.corners, member.perfect) for member in members]
        places = np.unique(np.concatenate([product.corners.ravel() for product in products]))
        sets.append(EquilibriumSet(places, products))
    return sets


def _stable_strategies(game: Game) -> Array | None:
    if not is_symmetric(game, any_unit=True):
        return None
    return solvers.evolutionarily_stable(game, fractions=True).strategy


def _can_draw_all_branches(solution: Solution) -> bool:
    n_actions = sum(solution.game.payoffs.shape[1:])
    return n_actions <= MAX_DRAWN_ACTIONS and len(solution.equilibria) <= _MAX_DRAWN_EQUILIBRIA


def _limit_of(branch: solvers.Branch) -> Profile:
    if branch.limit is None:
        raise ArithmeticError("The branch could not be followed to its end.")
    return Profile(*branch.limit)


def _correlated(game: Game) -> Correlated | None:
    if max(game.payoffs.shape[1:]) > _MAX_CORRELATED_ACTIONS:
        return None
    proba = solvers.correlated_equilibrium(game)
    terms = game.payoffs * proba
    payoffs = terms.sum(axis=(1, 2))
    is_only_rounding = np.abs(payoffs) < _ROUNDING * np.abs(terms).sum(axis=(1, 2))
    payoffs[is_only_rounding] = 0
    return Correlated(proba, payoffs)


def _labelled_actions(
    actions_by_kind: dict[str, list[int]], labels: tuple[str, ...]
) -> dict[str, list[str]]:
    return {kind: [labels[i] for i in actions] for kind, actions in actions_by_kind.items()}


def _labelled_selection(selection: solvers.Selection, game: Game) -> dict[str, object]:
    cells = [[game.row_labels[i], game.col_labels[j]] for i, j in np.argwhere(selection.cells)]
    return {"status": selection.status, "cells": cells}
