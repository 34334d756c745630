"""The files of ``gamelearn solve --out``."""

import numpy as np
import pandas as pd

from gamelearn import solvers
from gamelearn._utils.tables import write_csv
from gamelearn.cli._report import Picture, Section, game_section, write_report
from gamelearn.cli._results import Results
from gamelearn.cli._solution import MAX_DRAWN_ACTIONS, Solution
from gamelearn.cli._solution_words import Wording, mixture, title
from gamelearn.games import Game, is_symmetric
from gamelearn.plotting import (
    BranchDisplay,
    PhaseDisplay,
    flow_labels,
    has_phase_diagram,
    replicator_flow,
)

_MOST_EVOLVING_ACTIONS = 6  # of each player, in a game whose rest points are listed
_MOST_TURNS = 6  # that are listed of one branch
_MOST_LINES = 200  # of one list on the page


def write_solution(results: Results, solution: Solution) -> None:
    """Write the tables and the page."""
    game = solution.game
    words = Wording(solution)
    notes = list(solution.notes)
    try:
        branches = _branches(solution)
    except ValueError as error:
        branches = []
        notes.append(f"Left out the logit equilibria: {error}")

    write_csv(_equilibria_table(solution), results.path("equilibria.csv"))
    sections = [game_section(game), _equilibria_section(words), _selection_section(words)]
    if branches:
        write_csv(_branch_table(branches), results.path("branches.csv"))
        sections.append(_logit_section(game, words, branches))
    if max(game.payoffs.shape[1:]) <= _MOST_EVOLVING_ACTIONS:
        sections.append(_replicator_section(game, words))
    write_report(results.path("report.html"), title(game), " ".join(notes), sections)


def _branches(solution: Solution) -> list[solvers.Branch]:
    """Return the branches to draw. Under --one, none has been traced yet."""
    if sum(solution.game.payoffs.shape[1:]) > MAX_DRAWN_ACTIONS:
        return []
    return solution.branches or [solvers.principal_branch(solution.game)]


def _equilibria_table(solution: Solution) -> pd.DataFrame:
    """Return the extreme equilibria as decimals, since a spreadsheet reads 2/3 as a date."""
    equilibria = solution.equilibria
    row = np.array([found.row for found in equilibria], dtype=np.float64)
    col = np.array([found.col for found in equilibria], dtype=np.float64)
    payoffs = np.array([found.payoffs for found in equilibria], dtype=np.float64)
    table = pd.DataFrame(solvers.action_columns(row=row, col=col))
    table[["row_payoff", "col_payoff"]] = payoffs
    if solution.sets is not None:
        component = np.empty(len(table), dtype=int)
        for label, connected in enumerate(solution.sets):
            component[connected.equilibria] = label
        table["component"] = component
    if solution.perfect is not None:
        table["perfect"] = solution.perfect
    return table


def _branch_table(branches: list[solvers.Branch]) -> pd.DataFrame:
    tables = {number: branch.to_frame() for number, branch in enumerate(branches)}
    return pd.concat(tables, names=["branch"]).reset_index("branch")


def _equilibria_section(words: Wording) -> Section:
    lines = words.equilibria()
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], "The rest are in equilibria.csv."]
    return Section(words.heading(), words.perfection(), lines=lines)


def _selection_section(words: Wording) -> Section:
    dominated = "; ".join(words.dominated()) or "none"
    lines = [*words.selections(), f"Dominated actions: {dominated}"]
    return Section("Which of them matter", lines=lines)


def _logit_section(game: Game, words: Wording, branches: list[solvers.Branch]) -> Section:
    text = (
        "Players choose better actions more often, the higher their precision per unit of payoff. "
        "The principal branch, in bold, starts from guessing. A ring marks a turning point."
    )
    if not words.solution.traced_all:
        text += " Other branches were not traced."
    elif words.solution.degenerate:
        text += " The game has ties, so other branches may have been missed."
    lines = [_branch_line(branch, words) for branch in branches]

    sides = ("row", "row player", game.row_labels), ("col", "column player", game.col_labels)
    pictures: list[Picture] = [
        (f"The shares of the {who}.", BranchDisplay(branches, player=player, labels=labels))
        for player, who, labels in sides
    ]
    return Section("Logit quantal response equilibria", text, pictures=pictures, lines=lines)


def _branch_line(branch: solvers.Branch, words: Wording) -> str:
    start = "guessing" if branch.origin is None else words.limit(*branch.origin)
    end = "an end that was not reached" if branch.limit is None else words.limit(*branch.limit)
    turns = [f"{precision:.4g}" for precision in branch.precision[branch.turning]]
    if not turns:
        return f"From {start} to {end}"
    if len(turns) > _MOST_TURNS:
        return f"From {start} to {end}, turning {len(turns)} times"
    return f"From {start} to {end}, turning at precision {', '.join(turns)}"


def _replicator_section(game: Game, words: Wording) -> Section:
    """List the equilibria among the rest points. A symmetric 2x2 game gets them both ways."""
    text = (
        "Each action spreads at the rate by which it beats its population's mean payoff. Rest "
        "points that are not equilibria are all unstable, and are not listed."
    )
    heading = "The replicator equation"
    if not has_phase_diagram(game.payoffs):
        return Section(heading, text, [_rest_point_table(solvers.rest_points(game), words)])

    paths, points = replicator_flow(game)
    tables = [_rest_point_table(points, words)]
    if points.n_populations == 2 and is_symmetric(game, any_unit=True):
        tables.insert(0, _rest_point_table(solvers.rest_points(game, n_populations=1), words))
    display = PhaseDisplay(paths, labels=flow_labels(game), rest_points=points)
    who = "one population" if points.n_populations == 1 else "two populations"
    return Section(
        heading, text, tables, [(f"Paths, rest points and basins, with {who}.", display)]
    )


def _rest_point_table(points: solvers.RestPoints, words: Wording) -> pd.DataFrame:
    listed = np.flatnonzero(points.nash)[:_MOST_LINES]
    if points.n_populations == 1:
        column = {"One population": [mixture(points.row[i], words.rows) for i in listed]}
    else:
        column = {"Two populations": [words.pair(points.row[i], points.col[i]) for i in listed]}
    return pd.DataFrame({**column, "Stability": points.stability[listed]})
