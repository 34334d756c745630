"""What ``gamelearn solve`` asks the solvers, in the form of its JSON."""

from collections.abc import Callable
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from gamelearn import solvers
from gamelearn._utils.typing import Array
from gamelearn.games import Game

Solution: TypeAlias = dict[str, Any]

_MAX_EXACT_CELLS = 40 * 40
_MAX_CORRELATED_ACTIONS = 15  # beyond this, its program may take longer than all the rest
_ROUNDING = 1e-9  # of a sum, relative to its terms
_DOMINANCE = {
    "strictly": {"weak": False, "mixed": False},
    "strictly_by_mixture": {"weak": False, "mixed": True},
    "weakly": {"weak": True, "mixed": False},
    "weakly_by_mixture": {"weak": True, "mixed": True},
}
_EXTRAS = {
    "sets": "the sets of equilibria",
    "evolutionarily_stable": "the stable strategies",
    "logit_limit": "the logit limit",
    "correlated": "the correlated equilibrium",
}


def solve_game(game: Game, one: bool) -> Solution:
    """Return all that is printed. What was not computed is None, and ``notes`` may say why."""
    is_small = game.payoffs[0].size <= _MAX_EXACT_CELLS
    payoffs = game.fractions if is_small or not one else game.payoffs
    found = None if one else _all_equilibria(game)
    if found is None:
        profiles = [solvers.lemke_howson(game, fractions=is_small)]
    else:
        profiles = list(zip(*found.to_fractions()))
    solution = {
        "title": game.title,
        "players": game.players,
        "row_labels": game.row_labels,
        "col_labels": game.col_labels,
        "payoffs": game.fractions,
        "degenerate": None if found is None else found.degenerate[0],
        "equilibria": [
            {"row": row, "col": col, "payoffs": row @ payoffs @ col} for row, col in profiles
        ],
        "perfect": None if found is None else found.perfect,
        "dominated": {
            "row": _dominated(payoffs, game.row_labels, is_small),
            "col": _dominated(payoffs[::-1].mT, game.col_labels, is_small),
        },
        "payoff_dominant": _selected(game, solvers.payoff_dominant(game)),
        "risk_dominant": _selected(game, solvers.risk_dominant(game)),
    }
    if found is None:
        return solution | dict.fromkeys(_EXTRAS) | {"notes": []}
    return solution | _extras(game, found)


def _extras(game: Game, found: solvers.Equilibria) -> Solution:
    """Compute what has limits of its own. A refusal becomes a note, and stops nothing else."""
    jobs: dict[str, Callable[[], Any]] = {
        "sets": lambda: _sets(found),
        "evolutionarily_stable": lambda: _stable(game),
        "logit_limit": lambda: _logit_limit(game),
        "correlated": lambda: _correlated(game),
    }
    extras, notes = dict.fromkeys(_EXTRAS), []
    for key, job in jobs.items():
        try:
            extras[key] = job()
        except (ValueError, ArithmeticError) as error:
            notes.append(f"Left out {_EXTRAS[key]}: {error}")
    return extras | {"notes": notes}


def _all_equilibria(game: Game) -> solvers.Equilibria:
    try:
        return solvers.nash_equilibria(game)
    except ValueError as error:
        raise ValueError(f"{error} Here, pass --one.") from None


def _sets(found: solvers.Equilibria) -> list[dict[str, Any]]:
    """Describe each connected set by the places of its extreme equilibria."""
    sets = []
    for _, members in groupby(found.products(), key=lambda product: product.component):
        products = list(members)
        places = np.unique(np.concatenate([product.corners.ravel() for product in products]))
        parts = [{"corners": product.corners, "perfect": product.perfect} for product in products]
        sets.append({"equilibria": places, "products": parts})
    return sets


def _dominated(view: Array, labels: tuple[str, ...], by_mixtures: bool) -> dict[str, list[str]]:
    return {
        name: [labels[i] for i in np.flatnonzero(solvers.dominated_actions(view, **how))]
        for name, how in _DOMINANCE.items()
        if by_mixtures or not how["mixed"]
    }


def _selected(game: Game, selection: solvers.Selection) -> dict[str, Any]:
    cells = [[game.row_labels[i], game.col_labels[j]] for i, j in np.argwhere(selection.cells)]
    return {"status": selection.status, "cells": cells}


def _stable(game: Game) -> Array | None:
    if not solvers.are_symmetric(game.payoffs[None])[0]:
        return None
    return solvers.evolutionarily_stable(game, fractions=True).strategy


def _logit_limit(game: Game) -> dict[str, Array]:
    if (limit := solvers.principal_branch(game).limit) is None:
        raise ArithmeticError("The branch could not be followed to its end.")
    return {"row": limit[0], "col": limit[1]}


def _correlated(game: Game) -> dict[str, Array] | None:
    if max(game.payoffs.shape[1:]) > _MAX_CORRELATED_ACTIONS:
        return None
    proba = solvers.correlated_equilibrium(game)
    terms = game.payoffs * proba
    payoffs = terms.sum(axis=(1, 2))
    payoffs[np.abs(payoffs) < _ROUNDING * np.abs(terms).sum(axis=(1, 2))] = 0
    return {"proba": proba, "payoffs": payoffs}
