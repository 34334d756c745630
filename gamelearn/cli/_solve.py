"""``gamelearn solve``."""

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._results import Answer, Results, with_results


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
    A long fraction is printed as a decimal of six digits; --json gives it exactly. Beyond 40x40,
    probabilities are not exact, and dominance by mixtures is not checked. With --out, writes
    equilibria.csv, report.html with pictures and, up to 30x30, branches.csv of logit equilibria.

    \b
    Example:
      gamelearn solve entry
      gamelearn solve stag_hunt --out solved --json
    """
    game = _inputs.read_game(source, matrix)
    from gamelearn.cli._solution import find_all, find_one
    from gamelearn.cli._solution_words import paragraphs

    solution = find_one(game) if one else find_all(game, for_report=results.folder is not None)
    if results.folder:
        from gamelearn.cli._solution_report import write_solution

        write_solution(results, solution)
    return solution.results() if results.as_json else paragraphs(solution)
