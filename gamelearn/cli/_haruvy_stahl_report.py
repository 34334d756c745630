"""The report on the replication of Haruvy and Stahl (2000)."""

from pathlib import Path

import pandas as pd

from gamelearn import plotting
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.tables import format_cell
from gamelearn.cli._forecast_report import basins
from gamelearn.cli._report import Section, write_report
from gamelearn.datasets import Data, load_haruvy_stahl_games
from gamelearn.dynamics import EWA, MentalReplicator

_N_PLAYERS = 25  # for whom the dynamics were reconstructed
_LEAD = (
    "The paper prints neither the dynamics' equations nor their parameters. Ours were "
    "reconstructed from its Tables 2 and 4, so agreement with those tables is in-sample: it "
    "checks the code, not the theory. Where a cell has two figures, ours comes first and the "
    "paper's is in brackets."
)
_ADDED = (
    "Added to the paper are period0_sampled, its conjecture in footnote 6; population, neural "
    "networks that have only played each other; and, given one-shot data, fine_tuned, those "
    "networks trained on other 3x3 games than these five and their copies."
)
_NO_RUNS = (
    "Table 3, and Table 2's RMSE, chi-square and actual initial conditions, need the 32 runs of "
    "the experiment, which were not found in public form. They are not replicated. Pass --runs "
    "to compute them for runs of your own."
)
_MODEL_GUIDE = (
    "A model is a dynamic and a first period. The dynamics are the mental replicator (mr), "
    "Erev-Roth, experience-weighted attraction (ewa), and logit best reply with inertia and "
    "adaptive expectations (lbriae). They are reconstructions, with parameters fitted to the "
    "tables of Haruvy and Stahl (2000) for 25 players in 3x3 games. The first period is uniform, "
    "level-1, their mixture of types (hs99), or the reply to a uniform period 0, which may be "
    "sampled."
)


@progress_bar("Drawing")
def write_haruvy_stahl_report(
    path: Path, comparison: pd.DataFrame, fits: pd.DataFrame | None, *read: Data | None
) -> None:
    """Write the page. ``fits`` measures the models on a user's runs."""
    table_2 = comparison[comparison["table"] == "2"]
    table_4 = comparison[comparison["table"] == "4"]
    sections = [
        Section(
            "Table 2: the first period",
            "The log-likelihood per run, from pooled counts that were recovered from this table.",
            [_grid(table_2, across="row")],
        ),
        Section(
            "Table 4: where the runs ended",
            "The base-10 log-likelihood per run of the regions in period 12. As in the paper, "
            f"game 13's central run is left out of the sum. {_ADDED}",
            [_grid(table_4[table_4["column"] == "ll"], across="row")],
        ),
        Section(
            "The same, counting every run",
            tables=[_grid(table_4[table_4["column"] == "ll_all_runs"], across="row")],
            folded=True,
        ),
    ]
    chances = table_4[~table_4["column"].str.startswith("ll")]
    sections += [
        Section(
            f"The chance of each region, {game}",
            tables=[_grid(cells, across="column")],
            folded=True,
        )
        for game, cells in chances.groupby("row", sort=False)
    ]
    if fits is None:
        sections.append(Section("Table 3", _NO_RUNS))
    else:
        text = "Your runs, not the paper's: one period ahead, under the default parameters."
        sections.append(Section("Tables 2 and 3 for your runs", text, [fits]))
    regions = [("Four regions of equal size.", plotting.RegionDisplay())]
    sections.append(Section("Figure 2: the regions", pictures=regions))
    games = load_haruvy_stahl_games()
    dynamics = {"mr": MentalReplicator(), "ewa": EWA()}
    for name in "16", "19":
        sections.append(basins(dynamics, games[name], _N_PLAYERS, f"Figure 3: game {name}"))
    sections.append(Section("The models", _MODEL_GUIDE))
    write_report(path, "Haruvy and Stahl (2000), replicated", _LEAD, sections, *read)


def _grid(cells: pd.DataFrame, across: str) -> pd.DataFrame:
    """Return a row for each model, and a column for each value of ``across``."""
    beside = cells["published"].map(lambda value: "" if pd.isna(value) else f" ({value:.3f})")
    texts = cells.assign(text=cells["ours"].map(format_cell) + beside)
    grid = texts.pivot_table(
        values="text", index="variant", columns=across, aggfunc="first", sort=False
    )
    return grid.rename_axis("model").reset_index()
