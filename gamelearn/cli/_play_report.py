"""What ``gamelearn fit`` says of repeated play."""

from pathlib import Path

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.cli import _estimates
from gamelearn.cli._output import counted, format_table, wrap
from gamelearn.cli._report import Picture, Section, write_report
from gamelearn.dynamics import Dynamic, PlayFit, Replay

_MATCHINGS = {
    "mean": "mean matching: each player is paid against the whole group, and sees its choices",
    "random": "random matching: each subject learns from their own opponents, who change",
    "fixed": "fixed matching: each subject learns from one partner, afresh in each match",
    "fixed and random": "fixed and random matching: each subject learns from their own opponents",
}
_PERIODS_PRINTED = 8
_LINES_PRINTED = 16
_ACTIONS_PRINTED = 3
_PICTURES = 12  # for each model


class PlayReport:
    """The results for the terminal, for JSON and for the folder."""

    def __init__(self, fit: PlayFit) -> None:
        self.fit = fit

    def paragraphs(self) -> list[str]:
        """Return what the command prints."""
        models = _estimates.model_table(self.fit)
        parts = [wrap(self._lead()), *_estimates.paragraphs(self.fit, wrap(self._guide()), models)]
        parts.append(wrap(self._about_the_ranking()))
        parts += map(format_table, self._ranking_tables())
        rules = self._simulated_rules()
        if rules:
            text = (
                "Shares in some periods, as observed and as simulated from the start under "
                f"{rules[0]}. With --out, periods.csv has every period, action and rule."
            )
            parts += [wrap(text), format_table(self._some_periods(rules[0]))]
        return parts

    def results(self) -> dict[str, object]:
        """Return the fields of the JSON."""
        return {
            "matching": self._matching(),
            "estimates": self.fit.estimates(),
            "models": _estimates.model_table(self.fit),
            "tests": self.fit.tests,
            "hold_out": self.fit.hold_out,
            "ranking": self.fit.ranking,
            "periods": self.fit.by_period(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the CSV files, beside those of the estimates and tests."""
        ranking = pd.DataFrame(columns=["model"]) if self.fit.ranking is None else self.fit.ranking
        return {"ranking.csv": ranking, "periods.csv": self.fit.by_period()}

    def write_page(self, path: Path) -> None:
        """Write the page."""
        sections = _estimates.sections(self.fit, self._guide(), _estimates.model_table(self.fit))
        sections.append(
            Section("Held-out ranking", self._about_the_ranking(), self._ranking_tables())
        )
        text = (
            "Open markers are the observed shares. Lines are the means of simulated experiments, "
            "which see none of the real play, and bands hold 80% of them. The parameters were "
            f"fitted in-sample. Up to {_PICTURES} conditions are drawn; periods.csv has all."
        )
        for rank, rule in enumerate(self._simulated_rules()):
            title = f"Period by period, under {rule}"
            sections.append(Section(title, text, pictures=self._pictures(rule), folded=rank > 0))
        write_report(path, "Estimates of learning", self._lead(), sections, self.fit.data)

    def _matching(self) -> str:
        return next(iter(self.fit.models.values())).design_["matching"]

    def _lead(self) -> str:
        data = self.fit.data
        choices = counted(data.weights.sum(), "choice")
        periods = counted(data.runs["n_periods"].max(), "period")
        sentences = [
            f"{choices} in {counted(len(data), 'run')} of up to {periods}.",
            f"The fit uses {_MATCHINGS[self._matching()]}.",
        ]
        return " ".join([*sentences, *_estimates.about_the_sample(self.fit, data)])

    def _guide(self) -> str:
        sentences = [
            "Intervals are 95%, and the estimates in-sample. A precision, lam or nu, is per unit "
            "of payoff."
        ]
        models = self.fit.models.values()
        held = {name: value for model in models for name, value in model.fixed_.items()}
        if held:
            values = " and ".join(f"{name} = {value:g}" for name, value in held.items())
            sentences.append(f"The published rules keep {values}; --free estimates them.")
        rules = [model for model in models if isinstance(model, Dynamic)]
        if rules:  # they all start alike
            sentences.append(f"The first period is {rules[0].initial}; --initial changes that.")
        return " ".join([*sentences, *_estimates.about_the_statuses(self.fit)])

    def _about_the_ranking(self) -> str:
        unit = self.fit.hold_out
        if self.fit.ranking is None:
            return f"There is no held-out ranking, since the data have only one {unit} to hold out."
        sentences = [
            f"The ranking on held-out {unit}s, with one set of parameters for all. nll is the loss "
            "per choice, and low to high the 95% interval of its gap to the best. Completeness is "
            "how much of the way from guessing to the history model, a flexible learner, a rule "
            "goes; it is left out if that does no better than guessing."
        ]
        if (self.fit.ranking["completeness"] > 1).any():
            sentences.append(
                "A rule beats the history model here, so completeness does not show how much is "
                "left to explain. That model needs many choices, and forgets between matches."
            )
        if unit == "run" and {"subject", "match"} <= set(self.fit.data.records):
            sentences.append(
                "A subject's other matches are among those fitted, which favours a mixture."
            )
        return " ".join(sentences)

    def _ranking_tables(self) -> list[pd.DataFrame]:
        """Return the ranking as it is shown, or nothing if there is none."""
        if self.fit.ranking is None:
            return []
        table = self.fit.ranking[["model", "nll", "gap", "low", "high", "completeness"]]
        return [table.dropna(axis="columns", how="all")]

    def _simulated_rules(self) -> list[str]:
        """Name the rules that were simulated, the best first."""
        if not self.fit.replays:
            return []
        ranked = self.fit.models if self.fit.ranking is None else self.fit.ranking["model"]
        return [name for name in ranked if name in self.fit.replays[0].simulated]

    def _condition(self, replay: Replay) -> str:
        """Name what sets a replay apart from the others."""
        parts = [
            f"{column} {label}"
            for column, label in replay.labels.items()
            if any(other.labels[column] != label for other in self.fit.replays)
        ]
        return ", ".join(parts) or "all"

    def _some_periods(self, rule: str) -> pd.DataFrame:
        """Return a short table of shares, with more of the early periods than of the late."""
        n_periods = max(len(replay.counts) for replay in self.fit.replays)
        periods = np.unique(np.geomspace(1, n_periods, _PERIODS_PRINTED).round().astype(int))
        lines = []
        for replay in self.fit.replays[:_LINES_PRINTED]:
            lines += self._share_lines(replay, rule, periods[periods <= len(replay.counts)])
        return pd.DataFrame(lines[:_LINES_PRINTED])

    def _share_lines(self, replay: Replay, rule: str, periods: Array) -> list[dict[str, object]]:
        """Return an observed and a simulated line for each of the most played actions."""
        condition = self._condition(replay)
        n_shown = min(len(replay.actions) - 1, _ACTIONS_PRINTED)  # the shares sum to 1
        most_played = np.argsort(-replay.counts.sum(axis=0))[:n_shown]
        sources = {"observed": replay.observed, "simulated": replay.simulated[rule].mean(axis=0)}
        lines = []
        for action in np.sort(most_played):
            for source, shares in sources.items():
                # "period:" stands in the header just before the periods' numbers.
                labels = {"of": condition, "action": replay.actions[action], "period:": source}
                figures = {str(period): shares[period - 1, action] for period in periods}
                lines.append({**labels, **figures})
        return lines

    def _pictures(self, rule: str) -> list[Picture]:
        from gamelearn.plotting import SharesDisplay

        replays = self.fit.replays[:_PICTURES]
        palette = [action for replay in replays for action in replay.actions]
        pictures: list[Picture] = []
        for replay in replays:
            display = SharesDisplay(
                replay.simulated[rule],
                observed=replay.observed,
                labels=replay.actions,
                palette=palette,
            )
            pictures.append((f"Choices of {self._condition(replay)}.", display))
        return pictures
