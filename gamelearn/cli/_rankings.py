"""The rankings of ``gamelearn compare``, shape by shape, and their files."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gamelearn import plotting
from gamelearn._utils.typing import Array
from gamelearn.choice import MIN_GAMES, Comparison, compare_models, game_groups, make_models
from gamelearn.cli._inputs import population_for
from gamelearn.cli._report import Section, write_report
from gamelearn.datasets import Experiment
from gamelearn.population import Checkpoints

GUIDE = (
    "Figures are on held-out games. nll is the negative log-likelihood per choice; lower is "
    "better. gap is the excess over the best model, with its 95% interval from low to high: if "
    "that holds 0, these games cannot tell the two apart. completeness is the share of the way "
    "from uniform to each game's own shares. The published HS99 values were estimated on the games "
    "of Haruvy and Stahl (2007), so on those they are in-sample."
)
_POPULATION_MODELS = "population", "fine-tuned population"
_MAX_QRE_ACTIONS = 30
_FEW_GAMES = 10


class Ranking(NamedTuple):
    """The comparison on the games of one shape, or of all."""

    shape: str
    experiment: Experiment
    comparison: Comparison

    @property
    def heading(self) -> str:
        views = self.experiment.views
        n_games = len(views.drop_duplicates(["study", "game"]))
        shapes = ", ".join(views["shape"].unique()) if self.shape != "all" else "All shapes"
        return f"{shapes}: {n_games:,} games, {views['n_choices'].sum():,} choices"


def rank_by_shape(
    experiment: Experiment, saved: Checkpoints | None, seed: int, n_jobs: int
) -> tuple[list[Ranking], list[str]]:
    """Return the rankings, and a sentence on each thing that was left out or is doubtful."""
    sizes = pd.Series([tuple(sorted(game.shape[1:])) for game in experiment.games])
    if saved is not None and (n := saved.last.n_actions, n) not in set(sizes):
        found = ", ".join(experiment.views["shape"].unique())
        raise ValueError(f"The saved population plays {n}x{n} games, and these are {found}.")
    rankings, notes, too_few = [], [], []

    def rank(
        shape: str, part: Experiment, n_distinct: int, checkpoints: Checkpoints | None
    ) -> None:
        models = make_models(checkpoints, random_state=seed)
        if absent := [name for name in _POPULATION_MODELS if name not in models]:
            why = (
                "a population plays one square size, up to 5x5"
                if saved is None
                else "the saved population does not suit these games"
            )
            notes.append(f"Left out for {shape} games: {', '.join(absent)} ({why}).")
        if max(max(game.shape) for game in part.games) > _MAX_QRE_ACTIONS:
            del models["logit QRE"]
            notes.append(
                f"Left out for {shape} games: logit QRE (slow beyond {_MAX_QRE_ACTIONS} actions)."
            )
        comparison = compare_models(
            models, part.games, part.counts, random_state=seed, n_jobs=n_jobs, progress=True
        )
        rankings.append(Ranking(shape, part, comparison))
        if n_distinct < _FEW_GAMES:
            notes.append(
                f"With {n_distinct} distinct games, the ranking for {shape} games is rough and "
                "its intervals are too narrow."
            )

    groups = game_groups(experiment.games)
    for size in sizes.value_counts().index:
        has_size = (sizes == size).to_numpy()
        shape = "{}x{}".format(*size)
        n_distinct = len(set(groups[has_size]))
        if n_distinct < MIN_GAMES:
            too_few.append(shape)
        else:
            rank(shape, experiment[has_size], n_distinct, population_for(size, saved, seed))
    if too_few:
        notes.append(f"Too few distinct games to rank on their own: {', '.join(too_few)}.")
        rank("all", experiment, len(set(groups)), None)
    return rankings, notes


def ranking_table(rankings: list[Ranking]) -> pd.DataFrame:
    """Return all rankings in one table."""
    tables = {ranking.shape: ranking.comparison.table for ranking in rankings}
    return pd.concat(tables, names=["shape"]).reset_index("shape")


def prediction_table(rankings: list[Ranking]) -> pd.DataFrame:
    """Return each action's count, and its held-out share under each model."""
    tables = []
    for shape, experiment, comparison in rankings:
        views = experiment.views[["study", "game", "player", "actions"]].assign(
            count=list(experiment.counts), **{m: list(p) for m, p in comparison.predictions.items()}
        )
        lines = views.explode(list(views.columns[3:])).rename(columns={"actions": "action"})
        tables.append(lines.infer_objects().assign(ranking=shape))
    return pd.concat(tables)


def write_ranking_report(path: Path, rankings: list[Ranking], notes: list[str]) -> None:
    """Write the page."""
    sections = []
    for ranking in rankings:
        table, best = ranking.comparison.table, ranking.comparison.table["model"].iloc[0]
        proba = ranking.comparison.predictions[best]
        pictures = [
            ("The gap to the best model, with its 95% interval.", plotting.RankingDisplay(table)),
            (
                f"Held-out predictions of the best model, {best}.",
                plotting.CalibrationDisplay(ranking.comparison.counts, proba),
            ),
        ]
        shares = ranking.experiment.views[["study", "game", "player"]].assign(
            actions=[" / ".join(actions[:6]) for actions in ranking.experiment.views["actions"]],
            observed=[_shares(counts / counts.sum()) for counts in ranking.comparison.counts],
            predicted=[_shares(line) for line in proba],
        )
        shares = shares.drop(columns=[] if shares["study"].any() else "study")
        sections += [
            Section(ranking.heading, tables=[table], pictures=pictures),
            Section(
                f"Game by game, under {best}",
                "The first 6 actions of up to 200 views.",
                [shares[:200]],
                folded=True,
            ),
        ]
    if notes:
        sections.append(Section("Notes", " ".join(notes)))
    write_report(path, "Which model explains the choices?", GUIDE, sections)


def _shares(line: Array) -> str:
    return " / ".join(f"{share:.2f}" for share in line[:6])
