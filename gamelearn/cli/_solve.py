"""``gamelearn solve``."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import show, show_json

if TYPE_CHECKING:
    from gamelearn.games import Game

_MAX_EXACT_CELLS = 40 * 40
_DOMINANCE = {
    "strictly": {"weak": False, "mixed": False},
    "strictly_by_mixture": {"weak": False, "mixed": True},
    "weakly": {"weak": True, "mixed": False},
    "weakly_by_mixture": {"weak": True, "mixed": True},
}


@click.command(short_help="List a game's equilibria and dominated actions.")
@click.argument("game")
@_options.matrix
@click.option("--one", is_flag=True, help="Find one equilibrium, for a game too large to list all.")
@_options.as_json
def solve(game: str, matrix: str | None, one: bool, as_json: bool) -> None:
    """Print a game, its equilibria as fractions, dominated actions and selected equilibria.

    GAME is a Gambit .nfg file, a payoff table (.csv or .xlsx), or a name such as stag_hunt.
    A long fraction is printed as a decimal of six digits; --json gives it exactly. Beyond 40x40,
    probabilities are decimals and dominance by mixtures is not checked.

    \b
    Example:
      gamelearn solve stag_hunt --json
    """
    table = _inputs.read_game(game, matrix)
    result = _solved(table, one)
    if as_json:
        show_json(result)
    else:
        show(*_paragraphs(table, result))


def _solved(game: "Game", one: bool) -> dict[str, Any]:
    import numpy as np

    from gamelearn import solvers

    degenerate, is_small = None, game.payoffs[0].size <= _MAX_EXACT_CELLS
    payoffs = game.fractions if is_small or not one else game.payoffs
    kinds = {name: how for name, how in _DOMINANCE.items() if is_small or not how["mixed"]}
    if one:
        profiles = [solvers.lemke_howson(game, fractions=is_small)]
    else:
        try:
            found = solvers.nash_equilibria(game)
        except ValueError as error:
            raise ValueError(f"{error} Here, pass --one.") from None
        profiles, degenerate = list(zip(*found.to_fractions())), found.degenerate[0]

    def dominated(view: Any, labels: tuple[str, ...]) -> dict[str, list[str]]:
        marks = {name: solvers.dominated_actions(view, **how) for name, how in kinds.items()}
        return {name: [labels[i] for i in np.flatnonzero(mark)] for name, mark in marks.items()}

    def selected(selection: solvers.Selection) -> dict[str, Any]:
        cells = [[game.row_labels[i], game.col_labels[j]] for i, j in np.argwhere(selection.cells)]
        return {"status": selection.status, "cells": cells}

    return {
        "title": game.title,
        "players": game.players,
        "row_labels": game.row_labels,
        "col_labels": game.col_labels,
        "payoffs": game.fractions,
        "degenerate": degenerate,
        "equilibria": [
            {"row": row, "col": col, "payoffs": row @ payoffs @ col} for row, col in profiles
        ],
        "dominated": {
            "row": dominated(payoffs, game.row_labels),
            "col": dominated(payoffs[::-1].mT, game.col_labels),
        },
        "payoff_dominant": selected(solvers.payoff_dominant(game)),
        "risk_dominant": selected(solvers.risk_dominant(game)),
    }


def _number(value: Fraction | float) -> str:
    from gamelearn.games import LONGEST_RATIO, readable

    if isinstance(value, float):
        return f"{value:.6g}"
    return str(value) if len(str(value)) <= LONGEST_RATIO else readable(value)


def _paragraphs(game: "Game", result: dict[str, Any]) -> list[str]:
    def mixture(strategy: Any, labels: tuple[str, ...]) -> str:
        played = [(share, label) for share, label in zip(strategy, labels) if share]
        return " + ".join(
            label if share == 1 else f"{_number(share)} {label}" for share, label in played
        )

    def is_numbered(labels: tuple[str, ...]) -> bool:
        return any(not label or label[0].isdigit() for label in labels)

    rows, cols = (
        tuple(f"[{label or i + 1}]" for i, label in enumerate(side)) if is_numbered(side) else side
        for side in (game.row_labels, game.col_labels)
    )
    first, second = game.players
    equilibria = [
        f"  {first}: {mixture(found['row'], rows)};  {second}: {mixture(found['col'], cols)};  "
        f"payoffs {', '.join(map(_number, found['payoffs']))}"
        for found in result["equilibria"]
    ]
    heading = {
        None: "One equilibrium:",
        False: f"Equilibria ({len(equilibria)}):",
        True: f"Extreme equilibria ({len(equilibria)}); the game is degenerate, so there may be "
        "more between them:",
    }[result["degenerate"]]

    dominated = []
    for player, kinds in zip(game.players, result["dominated"].values()):
        told: list[str] = []
        for kind, labels in kinds.items():
            if new := [label for label in labels if label not in told]:
                how = kind.replace("_by_mixture", ", by a mixture")
                dominated.append(f"  {player}: {', '.join(new)} ({how})")
                told += new

    selections = []
    for name in ("payoff_dominant", "risk_dominant"):
        cells = ", ".join(f"({row}, {col})" for row, col in result[name]["cells"])
        verdict = {"selected": cells, "tie": f"a tie between {cells}", "none": "none"}
        selections.append(
            f"{name.replace('_', ' ').capitalize()}: {verdict[result[name]['status']]}"
        )
    return [
        f"{game.title or 'Game'} ({first} picks the row, {second} the column)",
        game.to_frame().to_string(max_rows=30, max_cols=16),
        "\n".join([heading, *equilibria]),
        "\n".join(["Dominated actions:", *dominated]) if dominated else "Dominated actions: none",
        "\n".join(selections),
    ]
