"""A solved game in words."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.cli._output import wrap
from gamelearn.cli._solution import Solution
from gamelearn.games import LONGEST_RATIO, Game, readable

_MOST_PRODUCTS = 30  # that are printed of one set
_MOST_CORNERS = 8  # that are printed of one product, or as perfect
_MOST_CELLS = 12  # that are printed of a correlated equilibrium
_SIMPLE_DENOMINATOR = 1000
_ROUNDING = 1e-10  # relative; a float this near a simple ratio is printed as that


class Wording:
    """Writes strategies and equilibria in a game's own labels."""

    def __init__(self, game: Game, solution: Solution) -> None:
        self.solution = solution
        self.players = game.players
        self.rows, self.cols = _printable(game.row_labels), _printable(game.col_labels)

    def heading(self) -> str:
        """Count the equilibria."""
        n_corners, sets = len(self.solution["equilibria"]), self.solution["sets"]
        if self.solution["degenerate"] is None:
            return "One equilibrium"
        if sets is None:
            return f"Extreme equilibria ({n_corners}); there are more between them"
        n_isolated = sum(len(members["equilibria"]) == 1 for members in sets)
        if (n_sets := len(sets) - n_isolated) == 0:
            return f"Equilibria ({n_corners})"
        counted = "1 set" if n_sets == 1 else f"{n_sets} sets"
        if n_isolated:
            counted = f"{n_isolated} isolated, and {counted}"
        return f"Equilibria ({counted})"

    def equilibria(self) -> list[str]:
        """Return a line for each isolated equilibrium and each set, and indented details."""
        if self.solution["sets"] is None:
            return [self._point(place) for place in range(len(self.solution["equilibria"]))]
        lines = []
        for members in self.solution["sets"]:
            if len(members["equilibria"]) == 1:
                lines.append(self._point(members["equilibria"][0]))
            else:
                lines += self._set(members["equilibria"], members["products"])
        return lines

    def perfection(self) -> str:
        """Say what the lines leave unsaid about trembles."""
        if self.solution["degenerate"] is None:
            return ""
        if self.solution["degenerate"]:
            return "A set gives the row player's play first. What is perfect survives small errors."
        return "With no ties between best replies, each is trembling-hand perfect."

    def dominated(self) -> list[str]:
        """Return a line for each player and each way of being dominated."""
        lines = []
        for player, kinds in zip(self.players, self.solution["dominated"].values()):
            told: list[str] = []
            for kind, labels in kinds.items():
                if new := [label for label in labels if label not in told]:
                    how = kind.replace("_by_mixture", ", by a mixture")
                    lines.append(f"{player}: {', '.join(new)} ({how})")
                    told += new
        return lines

    def selections(self) -> dict[str, str]:
        """Return what each criterion picks."""
        picks = {}
        for name in ("payoff_dominant", "risk_dominant"):
            selection = self.solution[name]
            cells = ", ".join(f"({row}, {col})" for row, col in selection["cells"])
            verdict = {"selected": cells, "tie": f"a tie between {cells}", "none": "none"}
            picks[name.replace("_", " ").capitalize()] = verdict[selection["status"]]
        if (stable := self.solution["evolutionarily_stable"]) is not None:
            strategies = [mixture(strategy, self.rows) for strategy in stable]
            picks["Evolutionarily stable"] = "; ".join(strategies) or "none"
        if (limit := self.solution["logit_limit"]) is not None:
            picks["Limit of the logit equilibria"] = self.limit(**limit)
        if (correlated := self.solution["correlated"]) is not None:
            picks["Correlated, with the largest total payoff"] = self._correlated(**correlated)
        return picks

    def pair(self, row: Array, col: Array) -> str:
        """Write both strategies, as in "(Stag, 2/3 Stag + 1/3 Hare)"."""
        return f"({mixture(row, self.rows)}, {mixture(col, self.cols)})"

    def limit(self, row: Array, col: Array) -> str:
        """Write the end of a branch. Inside a set of equilibria, that is only known roughly."""
        shares = np.r_[row, col]
        corners = [np.r_[found["row"], found["col"]] for found in self.solution["equilibria"]]
        distances = np.abs(np.array(corners, dtype=float) - shares).max(axis=1)
        is_corner = distances.min() < _ROUNDING
        if is_corner or all(_simple_ratio(share) is not None for share in shares):
            return self.pair(row, col)
        write = "{:.3f}".format
        return f"about ({mixture(row, self.rows, write)}, {mixture(col, self.cols, write)})"

    def _point(self, place: int) -> str:
        found = self.solution["equilibria"][place]
        first, second = self.players
        parts = [
            f"{first}: {mixture(found['row'], self.rows)}",
            f"{second}: {mixture(found['col'], self.cols)}",
            f"payoffs {', '.join(map(number, found['payoffs']))}",
        ]
        if self.solution["degenerate"]:
            parts.append("perfect" if self.solution["perfect"][place] else "not perfect")
        return ";  ".join(parts)

    def _set(self, places: Array, products: list[dict[str, Any]]) -> list[str]:
        if len(products) == 1:
            lines = [f"A set: {self._product(**products[0])}"]
        else:
            lines = [f"A set of {len(products)} parts that touch:"]
            lines += [f"  {self._product(**product)}" for product in products[:_MOST_PRODUCTS]]
            if len(products) > _MOST_PRODUCTS:
                lines.append(f"  and {len(products) - _MOST_PRODUCTS} more, which --json lists")
        perfect = places[self.solution["perfect"][places]]
        if perfect.size and not all(product["perfect"] for product in products):
            found = self.solution["equilibria"]
            corners = [self.pair(found[place]["row"], found[place]["col"]) for place in perfect]
            if len(corners) > _MOST_CORNERS:
                corners[_MOST_CORNERS:] = [f"and {len(corners) - _MOST_CORNERS} more"]
            lines.append(f"  Its perfect corners: {', '.join(corners)}")
        return lines

    def _product(self, corners: Array, perfect: bool) -> str:
        found = self.solution["equilibria"]
        row = _any_mixture([found[place]["row"] for place in corners[:, 0]], self.rows)
        col = _any_mixture([found[place]["col"] for place in corners[0]], self.cols)
        payoffs = np.array([found[place]["payoffs"] for place in corners.flat])
        if perfect:
            verdict = "all perfect"
        elif self.solution["perfect"][corners].any():
            verdict = "partly perfect"
        else:
            verdict = "none perfect"
        return f"{row}, against {col};  payoffs {', '.join(map(_span, payoffs.T))};  {verdict}"

    def _correlated(self, proba: Array, payoffs: Array) -> str:
        cells = [f"({row}, {col})" for row in self.rows for col in self.cols]
        n_cells = np.count_nonzero(proba)
        draw = mixture(proba.ravel(), cells) if n_cells <= _MOST_CELLS else f"{n_cells} cells"
        return f"{draw};  payoffs {', '.join(map(number, payoffs))}"


def title(game: Game) -> str:
    """Name the game and its players."""
    first, second = game.players
    return f"{game.title or 'Game'} ({first} picks the row, {second} the column)"


def paragraphs(game: Game, solution: Solution) -> list[str]:
    """Return the text for the terminal."""
    words = Wording(game, solution)
    equilibria = [line for line in (*words.equilibria(), words.perfection()) if line]
    dominated = words.dominated()
    return [
        title(game),
        game.to_frame().to_string(max_rows=30, max_cols=16),
        _listed(words.heading(), equilibria),
        _listed("Dominated actions", dominated) if dominated else "Dominated actions: none",
        "\n".join(f"{name}: {pick}" for name, pick in words.selections().items()),
        *map(wrap, solution["notes"]),
    ]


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
    strategy: Iterable[Any], labels: Sequence[str], write: Callable[[Any], str] = number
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
    """Put labels in brackets if some could be taken for a chance."""
    if all(label and not label[0].isdigit() for label in labels):
        return labels
    return tuple(f"[{label or place}]" for place, label in enumerate(labels, 1))


def _listed(heading: str, lines: list[str]) -> str:
    return "\n  ".join([f"{heading}:", *lines])
