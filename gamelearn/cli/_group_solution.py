"""What ``gamelearn solve`` says of a group game."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamelearn._utils.tables import write_csv
from gamelearn._utils.typing import Array
from gamelearn._utils.words import counted
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Section, game_section, write_report
from gamelearn.cli._results import Results
from gamelearn.games import GroupGame
from gamelearn.solvers import SymmetricBranch, dominant_actions, find_symmetric, iterated_dominance

_SHARPNESS = np.array([0, 1, 3, 10, 30, 100, 300, 1000])  # precisions per payoff range
_EQUILIBRIA_PRINTED = 30
_ACTIONS_LISTED = 7
_NOBODY = 1e-9  # a share that is not worth listing


@dataclass(frozen=True, eq=False)
class GroupSolution:
    """A group game's symmetric equilibria, what dominance leaves, and its logit equilibria."""

    game: GroupGame
    equilibria: Array
    doubt: str
    dominant: list[str]
    undominated: list[str]
    n_rounds: int
    precisions: Array
    logit_equilibria: Array

    @classmethod
    def of(cls, game: GroupGame) -> "GroupSolution":
        """Solve a game."""
        labels = np.array(game.row_labels)
        elimination = iterated_dominance(game)
        branch = SymmetricBranch(game)
        precisions = _SHARPNESS / branch.span
        return cls(
            game,
            *find_symmetric(game),
            dominant=labels[dominant_actions(game)].tolist(),
            undominated=labels[elimination.rows].tolist(),
            n_rounds=int(elimination.n_rounds),
            precisions=precisions,
            logit_equilibria=branch.at(precisions),
        )

    def results(self) -> dict[str, object]:
        """Return the fields of the JSON."""
        return {
            "title": self.game.title,
            "n_players": self.game.n_players,
            "actions": self.game.actions,
            "equilibria": self._with_shares(self.equilibria),
            "is_complete": not self.doubt,
            "dominant": self.dominant,
            "undominated": self.undominated,
            "n_rounds": self.n_rounds,
            "logit_equilibria": self._branch(),
        }

    def paragraphs(self) -> list[str]:
        """Return what the command prints."""
        texts = [self._heading()]
        for section in self._sections():
            tables = map(format_table, section.tables)
            texts.append("\n".join([wrap(section.text), *tables]))
        return texts

    def write(self, folder: Results) -> None:
        """Write the tables and the page."""
        write_csv(self._with_shares(self.equilibria), folder.path("equilibria.csv"))
        write_csv(self._branch(), folder.path("branches.csv"))
        write_report(folder.path("report.html"), self._heading(), "", self._sections())

    def _heading(self) -> str:
        return f"{self.game.title or 'A game'}, in groups of {self.game.n_players:,}"

    def _sections(self) -> list[Section]:
        shown = self.equilibria[:_EQUILIBRIA_PRINTED]
        found = counted(len(self.equilibria), "symmetric equilibrium", "symmetric equilibria")
        cut = "" if len(shown) == len(self.equilibria) else f", of which {len(shown)} are shown"
        about_equilibria = (
            f"{found}{cut}. {self.doubt or 'There is no other.'} Equilibria in which the players "
            "differ are not looked for."
        )
        about_logit = (
            "The symmetric logit equilibrium on the principal branch, at some precisions per unit "
            "of payoff."
        )
        branch = self._in_short(self.logit_equilibria)
        branch.insert(0, "precision", [f"{precision:.3g}" for precision in self.precisions])
        return [
            game_section(self.game),
            Section("Equilibria", about_equilibria, [self._in_short(shown)]),
            Section("Dominance", self._about_dominance()),
            Section("Logit equilibria", about_logit, [branch]),
        ]

    def _about_dominance(self) -> str:
        if self.dominant:
            return f"The action {self.dominant[0]} is strictly dominant."
        if not self.n_rounds:
            return "No action is strictly dominated by another."
        left = ", ".join(self.undominated)
        if len(self.undominated) > _ACTIONS_LISTED:
            left = f"{len(self.undominated)}, from {self.undominated[0]} to {self.undominated[-1]}"
        rounds = counted(self.n_rounds, "round")
        return f"Removing strictly dominated actions takes {rounds}, and leaves {left}."

    def _branch(self) -> pd.DataFrame:
        table = self._with_shares(self.logit_equilibria)
        table.insert(0, "precision", self.precisions)
        return table

    def _summary(self, mixes: Array) -> pd.DataFrame:
        payoffs = [mix @ self.game.values(mix) for mix in mixes]
        return pd.DataFrame({"mean_action": mixes @ self.game.actions, "payoff": payoffs})

    def _with_shares(self, mixes: Array) -> pd.DataFrame:
        columns = [f"share_{label}" for label in self.game.row_labels]
        return self._summary(mixes).join(pd.DataFrame(mixes, columns=columns))

    def _in_short(self, mixes: Array) -> pd.DataFrame:
        return self._summary(mixes).assign(play=[self._in_words(mix) for mix in mixes])

    def _in_words(self, mix: Array) -> str:
        """Write a mix as in "0: 0.758, 1: 0.242"; of many actions, only the likeliest."""
        labels = self.game.row_labels
        played = np.flatnonzero(mix > _NOBODY)
        if len(played) == 1:
            return f"all choose {labels[played[0]]}"
        if np.ptp(mix) < _NOBODY:
            return "uniform"
        if len(played) <= _ACTIONS_LISTED:
            return ", ".join(f"{labels[action]}: {mix[action]:.3f}" for action in played)
        return f"the likeliest is {labels[mix.argmax()]}: {mix.max():.3f}"
