"""What ``gamelearn fit`` says of one-shot choices."""

from pathlib import Path

import pandas as pd

from gamelearn.choice import StudyFit
from gamelearn.cli import _estimates
from gamelearn.cli._output import counted, wrap
from gamelearn.cli._report import Section, write_report
from gamelearn.cli._views import EXTENT, counted_games, shares_by_view
from gamelearn.estimation import LikelihoodModel, Mixture


class StudyReport:
    """The results for the terminal, for JSON and for the folder."""

    def __init__(self, fit: StudyFit) -> None:
        self.fit = fit

    def paragraphs(self) -> list[str]:
        """Return what the command prints."""
        tables = _estimates.paragraphs(self.fit, wrap(self._guide()), self._models())
        return [wrap(self._lead()), *tables]

    def results(self) -> dict[str, object]:
        """Return the fields of the JSON."""
        return {
            "estimates": self.fit.estimates(),
            "models": self._models(),
            "tests": self.fit.tests,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the CSV files, beside those of the estimates and tests."""
        return {"fit.csv": self.fit.by_action()}

    def write_page(self, path: Path) -> None:
        """Write the page."""
        from gamelearn.plotting import CalibrationDisplay

        data = self.fit.data
        proba = {name: model.predict_proba(data) for name, model in self.fit.models.items()}
        pictures = [
            (f"Under {name}.", CalibrationDisplay(data.counts, shares))
            for name, shares in proba.items()
        ]
        text = f"In-sample. The table has the {EXTENT}; fit.csv has all."
        sections = _estimates.sections(self.fit, self._guide(), self._models())
        sections.append(Section("The fit by game", text, [shares_by_view(data, proba)], pictures))
        write_report(path, "Estimates of one-shot choice", self._lead(), sections, data)

    def _models(self) -> pd.DataFrame:
        table = _estimates.model_table(self.fit)
        table.insert(1, "utility", [_utility(model) for model in self.fit.models.values()])
        return table

    def _lead(self) -> str:
        data = self.fit.data
        size = f"{counted(data.weights.sum(), 'choice')} in {counted_games(data)}."
        return " ".join([size, *_estimates.about_the_sample(self.fit, data)])

    def _guide(self) -> str:
        units = (
            "Intervals are 95%, and all figures in-sample. A precision is per payoff range if the "
            "utility is rescaled, and otherwise per unit of utility."
        )
        return " ".join([units, *_estimates.about_the_statuses(self.fit)])


def _utility(model: LikelihoodModel) -> str:
    if isinstance(model, Mixture):
        return _utility(model.types["nash"])
    return str(model.utility)
