"""A solved game in words."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn._utils.words import counted
from gamelearn.cli._output import wrap
from gamelearn.cli._solution import RISK_CRITERION, Correlated, EquilibriumSet, Product, Solution
from gamelearn.games import LONGEST_RATIO, Game, readable
from gamelearn.solvers import Selection

_MOST_ROWS, _MOST_COLS = 30, 16  # that are printed of the payoffs
_MOST_PRODUCTS = 30  # that are printed of one set
_MOST_CORNERS = 8  # that are printed of one product, or as perfect
_MOST_CELLS = 12  # that are printed of a correlated equilibrium
_SIMPLE_DENOMINATOR = 1000  # the largest of a simple ratio
_ROUNDING = 1e-10  # relative; a float this near a simple ratio is printed as that


class Wording:
    """Writes strategies and equilibria in a game's own labels."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self.players = solution.game.players
        self.rows = _printable(solution.game.row_labels)
        self.cols = _printable(solution.game.col_labels)

    def heading(self) -> str:
        """Count the equilibria."""
        if not self.solution.is_complete:
            return "One equilibrium"
        n_corners = len(self.solution.equilibria)
        sets = self.solution.sets
        if sets is None:
            return f"Extreme equilibria ({n_corners}); there are more between them"
        n_isolated = sum(len(connected.equilibria) == 1 for connected in sets)
        n_sets = len(sets) - n_isolated
        if n_sets == 0:
            return f"Equilibria ({n_corners})"
        counts = counted(n_sets, "set")
        if n_isolated:
            counts = f"{n_isolated} isolated, and {counts}"
        return f"Equilibria ({counts})"

    def equilibria(self) -> list[str]:
        """Return a line for each isolated equilibrium and each set, and indented details."""
        if self.solution.sets is None:
            return [self._point(place) for place in range(len(self.solution.equilibria))]
        lines = []
        for connected in self.solution.sets:
            if len(connected.equilibria) == 1:
                lines.append(self._point(connected.equilibria[0]))
            else:
                lines += self._set(connected)
        return lines

    def perfection(self) -> str:
        """Say what the lines leave unsaid about trembles."""
        if not self.solution.is_complete:
            return ""
        if self.solution.degenerate:
            return "A set gives the row player's play first. What is perfect survives small errors."
        return "With no ties between best replies, each is trembling-hand perfect."

    def dominated(self) -> list[str]:
        """Return a line for each player and each way of being dominated."""
        first, second = self.players
        return [
            *_dominance_lines(first, self.solution.dominated_rows, self.rows),
            *_dominance_lines(second, self.solution.dominated_cols, self.cols),
        ]

    def selections(self) -> list[str]:
        """Return a line for each criterion, with what it picks."""
        solution = self.solution
        is_2x2 = solution.game.payoffs.shape[1:] == (2, 2)
        criterion = "" if is_2x2 else f", by {RISK_CRITERION}"
        lines = [
            f"Payoff dominant: {self._selected(solution.payoff_dominant)}",
            f"Risk dominant{criterion}: {self._selected(solution.risk_dominant)}",
        ]
        if solution.evolutionarily_stable is not None:
            stable = [mixture(strategy, self.rows) for strategy in solution.evolutionarily_stable]
            lines.append(f"Evolutionarily stable: {'; '.join(stable) or 'none'}")
        if solution.logit_limit is not None:
            lines.append(f"Limit of the logit equilibria: {self.limit(*solution.logit_limit)}")
        if solution.correlated is not None:
            draw = self._correlated(solution.correlated)
            lines.append(f"Correlated, with the largest total payoff: {draw}")
        return lines

    def pair(self, row: Array, col: Array) -> str:
        """Write both strategies, as in "(Stag, 2/3 Stag + 1/3 Hare)"."""
        return f"({mixture(row, self.rows)}, {mixture(col, self.cols)})"

    def limit(self, row: Array, col: Array) -> str:
        """Write the end of a branch. Inside a set of equilibria, that is only known roughly."""
        shares = np.r_[row, col]
        corners = [np.r_[corner.row, corner.col] for corner in self.solution.equilibria]
        distances = np.abs(np.array(corners, dtype=float) - shares).max(axis=1)
        is_corner = distances.min() < _ROUNDING
        if is_corner or all(_simple_ratio(share) is not None for share in shares):
            return self.pair(row, col)
        roughly = "{:.3f}".format
        return f"about ({mixture(row, self.rows, roughly)}, {mixture(col, self.cols, roughly)})"

    def _point(self, place: int) -> str:
        equilibrium = self.solution.equilibria[place]
        first, second = self.players
        parts = [
            f"{first}: {mixture(equilibrium.row, self.rows)}",
            f"{second}: {mixture(equilibrium.col, self.cols)}",
            f"payoffs {', '.join(map(number, equilibrium.payoffs))}",
        ]
        if self.solution.degenerate:
            parts.append("perfect" if self._is_perfect(place) else "not perfect")
        return ";  ".join(parts)

    def _is_perfect(self, place: int) -> bool:
        return self.solution.perfect is not None and bool(self.solution.perfect[place])

    def _set(self, connected: EquilibriumSet) -> list[str]:
        products = connected.products
        if len(products) == 1:
            lines = [f"A set: {self._product(products[0])}"]
        else:
            lines = [f"A set of {len(products)} parts that touch:"]
            lines += [f"  {self._product(product)}" for product in products[:_MOST_PRODUCTS]]
            if len(products) > _MOST_PRODUCTS:
                lines.append(f"  and {len(products) - _MOST_PRODUCTS} more, which --json lists")
        perfect = [place for place in connected.equilibria if self._is_perfect(place)]
        if perfect and not all(product.perfect for product in products):
            shown = [self.solution.equilibria[place] for place in perfect[:_MOST_CORNERS]]
            corners = [self.pair(corner.row, corner.col) for corner in shown]
            if len(perfect) > _MOST_CORNERS:
                corners.append(f"and {len(perfect) - _MOST_CORNERS} more")
            lines.append(f"  Its perfect corners: {', '.join(corners)}")
        return lines

    def _product(self, product: Product) -> str:
        equilibria = self.solution.equilibria
        corners = product.corners  # by the row player's strategy, and by the column player's
        row = _any_mixture([equilibria[place].row for place in corners[:, 0]], self.rows)
        col = _any_mixture([equilibria[place].col for place in corners[0]], self.cols)
        payoffs = np.array([equilibria[place].payoffs for place in corners.flat])
        if product.perfect:
            verdict = "all perfect"
        elif any(map(self._is_perfect, corners.flat)):
            verdict = "partly perfect"
        else:
            verdict = "none perfect"
        return f"{row}, against {col};  payoffs {', '.join(map(_span, payoffs.T))};  {verdict}"

    def _selected(self, selection: Selection) -> str:
        if selection.status == "none":
            return "none"
        places = np.argwhere(selection.cells)
        cells = ", ".join(f"({self.rows[i]}, {self.cols[j]})" for i, j in places)
        return f"a tie between {cells}" if selection.status == "tie" else cells

    def _correlated(self, correlated: Correlated) -> str:
        n_cells = np.count_nonzero(correlated.proba)
        if n_cells > _MOST_CELLS:
            draw = f"{n_cells} cells"
        else:
            cells = [f"({row}, {col})" for row in self.rows for col in self.cols]
            draw = mixture(correlated.proba.ravel(), cells)
        return f"{draw};  payoffs {', '.join(map(number, correlated.payoffs))}"


def title(game: Game) -> str:
    """Name the game and its players."""
    first, second = game.players
    return f"{game.title or 'Game'} ({first} picks the row, {second} the column)"


def paragraphs(solution: Solution) -> list[str]:
    """Return the text for the terminal."""
    words = Wording(solution)
    equilibria = words.equilibria()
    if solution.is_complete:
        equilibria.append(words.perfection())
    dominated = words.dominated()
    return [
        title(solution.game),
        solution.game.to_frame().to_string(max_rows=_MOST_ROWS, max_cols=_MOST_COLS),
        _listed(words.heading(), equilibria),
        _listed("Dominated actions", dominated) if dominated else "Dominated actions: none",
        "\n".join(words.selections()),
        *map(wrap, solution.notes),
    ]


def _dominance_lines(
    player: str, actions_by_kind: dict[str, list[int]], labels: Sequence[str]
) -> list[str]:
    """Name each dominated action once, under the first way in which it is dominated."""
    lines = []
    named: set[int] = set()
    for kind, actions in actions_by_kind.items():
        new_labels = [labels[action] for action in actions if action not in named]
        if new_labels:
            how = kind.replace("_by_mixture", ", by a mixture")
            lines.append(f"{player}: {', '.join(new_labels)} ({how})")
        named.update(actions)
    return lines


def number(value: Fraction | float) -> str:
    """Write a short ratio as such, and any other number as a decimal."""
    if isinstance(value, float):
        ratio = _simple_ratio(value)
        return f"{value:.6g}" if ratio is None else number(ratio)
    return str(value) if len(str(value)) <= LONGEST_RATIO else readable(value)


def _simple_ratio(value: float) -> Fraction | None:
    ratio = Fraction(value).limit_denominator(_SIMPLE_DENOMINATOR)
    return ratio if abs(ratio - value) <= _ROUNDING * min(abs(value), 1) else None


def mixture(
    strategy: Array, labels: Sequence[str], write: Callable[[Fraction | float], str] = number
) -> str:
    """Write a strategy as in "2/3 Stag + 1/3 Hare"."""
    played = [(share, label) for share, label in zip(strategy, labels) if share]
    if len(played) == 1:
        return played[0][1]
    return " + ".join(f"{write(share)} {label}" for share, label in played)


def _any_mixture(corners: list[Array], labels: Sequence[str]) -> str:
    """Describe all that lies between some strategies."""
    if len(corners) == 1:
        return mixture(corners[0], labels)
    played = np.flatnonzero(np.any(np.array(corners) > 0, axis=0))
    are_pure = [corner.max() == 1 for corner in corners]
    if len(played) == 2 and not all(are_pure):
        first, second = played.tolist()
        chances = _span(np.array(corners)[:, first])
        otherwise = f" (else {labels[second]})" if len(labels) > 2 else ""
        return f"{labels[first]} with a chance from {chances}{otherwise}"
    if len(corners) > _MOST_CORNERS and not all(are_pure):
        actions = ", ".join(labels[action] for action in played.tolist())
        return f"some mixtures of {actions} (--json lists the {len(corners)} corners)"
    *others, last = (
        mixture(corner, labels) if is_pure else f"({mixture(corner, labels)})"
        for corner, is_pure in zip(corners, are_pure)
    )
    return f"any mixture of {', '.join(others)} and {last}"


def _span(values: Array) -> str:
    low, high = values.min(), values.max()
    return number(low) if low == high else f"{number(low)} to {number(high)}"


def _printable(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Put all of a player's labels in brackets if one is empty, or could be taken for a number."""
    if all(label and not _starts_with_number(label) for label in labels):
        return labels
    return tuple(f"[{label or place}]" for place, label in enumerate(labels, start=1))


def _starts_with_number(label: str) -> bool:
    return label.lstrip("+-.")[:1].isdigit()


def _listed(heading: str, lines: list[str]) -> str:
    return "\n  ".join([f"{heading}:", *lines])
