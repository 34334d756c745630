"""``gamelearn solve``."""

from typing import TYPE_CHECKING

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._results import Answer, Results, with_results

if TYPE_CHECKING:
    from gamelearn.games import GroupGame

_MOST_AS_A_PAIR = 15  # actions; with more, not all equilibria of a matrix can be listed


@click.command(short_help="List a game's equilibria, and say which matter.")
@_options.game
@with_results("equilibria.csv", "branches.csv", "report.html")
@_options.matrix
@click.option("--one", is_flag=True, help="Find one equilibrium, for a game too large to list all.")
def solve(
    source: str,
    results: Results,
    matrix: str | None,
    one: bool,
) -> Answer:
    """Print a game, its equilibria and their sets, dominated actions and selected equilibria.

    GAME is a Gambit .nfg file, a payoff table (.csv or .xlsx), or a name such as stag_hunt.
    A group game is NAME:KEY=VALUE,... with public_goods, minimum_effort, median_effort, volunteer,
    market_entry, cournot or beauty_contest, or FILE:n_players=N,statistic=group_min for a table
    of your own; it gets its symmetric equilibria.
    A long fraction is printed as a decimal of six digits; --json gives it exactly. Beyond 40x40,
    probabilities are not exact, and dominance by mixtures is not checked. With --out, writes
    equilibria.csv, report.html with pictures and, up to 30x30, branches.csv of logit equilibria.

    \b
    Example:
      gamelearn solve entry
      gamelearn solve volunteer:n_players=6,cost=0.2,nobody=0.2
      gamelearn solve stag_hunt --out solved --json
    """
    game = _inputs.read_game(source, matrix)
    from gamelearn.games import GroupGame

    if isinstance(game, GroupGame) and (game.n_players > 2 or len(game.actions) > _MOST_AS_A_PAIR):
        return _solve_group(game, results)
    from gamelearn.cli._solution import find_all, find_one
    from gamelearn.cli._solution_words import paragraphs

    pair = _inputs.as_pair(game)
    solution = find_one(pair) if one else find_all(pair, for_report=results.folder is not None)
    if results.folder:
        from gamelearn.cli._solution_report import write_solution

        write_solution(results, solution)
    return solution.results() if results.as_json else paragraphs(solution)


def _solve_group(game: "GroupGame", results: Results) -> Answer:
    from gamelearn.cli._group_solution import GroupSolution

    solution = GroupSolution.of(game)
    if results.folder:
        solution.write(results)
    return solution.results() if results.as_json else solution.paragraphs()
