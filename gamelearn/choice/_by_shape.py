"""Ranking all models on an experiment whose games may differ in size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Array, Seed
from gamelearn.choice._catalogue import POPULATION_MODELS, grow_for, make_models
from gamelearn.choice._comparison import MIN_GAMES, compare_models
from gamelearn.choice._for_groups import ONLY_FOR_PAIRS, group_models
from gamelearn.choice._pretrained import PretrainedModel
from gamelearn.datasets import Experiment
from gamelearn.estimation import Comparison
from gamelearn.games import shape_name
from gamelearn.population import Checkpoints

_MAX_QRE_ACTIONS = 30


@dataclass(frozen=True, eq=False, repr=False)
class Rankings:
    """A comparison of models for each size of game.

    Attributes
    ----------
    comparisons : dict of Comparison
        By shape, such as "2x3", which takes in the column players' 3x2 views; or "all".
    notes : list of str
        A sentence on each thing that was left out, and on scores that are in-sample.
    hold_out : str
        The unit that was held out.
    """

    comparisons: dict[str, Comparison]
    notes: list[str]
    hold_out: str = "game"

    @property
    def table(self) -> pd.DataFrame:
        """All rankings in one table."""
        tables = {shape: comparison.table for shape, comparison in self.comparisons.items()}
        return pd.concat(tables, names=["shape"]).reset_index("shape")

    def by_action(self) -> pd.DataFrame:
        """Return each action of each view, with its held-out share under each model."""
        tables = [
            comparison.by_action().assign(ranking=shape)
            for shape, comparison in self.comparisons.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        return "\n".join([self.table.round(3).to_string(index=False), *self.notes])


def compare_by_shape(
    data: Experiment,
    checkpoints: Checkpoints | None = None,
    *,
    subjects: str | None = None,
    hold_out: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Rankings:
    """Rank all of :func:`make_models`, size by size, as ``gamelearn compare`` does.

    The paper's networks play one size, so each size has its own ranking. If some size has too
    few games for one, there is also a ranking on all games, without populations. Group games
    have one ranking, of the models that can play them.

    Parameters
    ----------
    data : Experiment
    checkpoints : Checkpoints, optional
        By default a population is grown for each size that suits one.
    subjects : {"lab", "online"}, optional
        See :class:`PretrainedModel`.
    hold_out : str, optional
        By default games or, if there are fewer than three group games, subjects.
    random_state, n_jobs, progress
        See :func:`compare_models`.

    Returns
    -------
    Rankings
    """
    seed = resolve_seed(random_state)
    if data.is_of_groups:
        has_few_games = data.copies.max() + 1 < MIN_GAMES and "subject" in data.records
        unit = hold_out or ("subject" if has_few_games else "game")
        of_all = compare_models(
            group_models(data),
            data,
            hold_out=unit,
            random_state=seed,
            n_jobs=n_jobs,
            progress=progress,
        )
        return Rankings({"all": of_all}, [ONLY_FOR_PAIRS], unit)
    data = data.with_matrices("This")
    unit = hold_out or "game"
    sizes = dict(_views_by_size(data))
    if checkpoints is not None and not any(map(checkpoints.last.plays, sizes)):
        found = ", ".join(data.views["shape"].unique())
        raise ValueError(
            f"The saved population plays {shape_name(checkpoints.last.shape)} games, and these are "
            f"{found}."
        )
    comparisons: dict[str, Comparison] = {}
    notes: list[str] = []

    def rank(shape: str, views: Experiment, population: Checkpoints | None) -> None:
        models = make_models(population, subjects=subjects, random_state=seed)
        if absent := [name for name in POPULATION_MODELS if name not in models]:
            why = "the saved population does not suit these games"
            if checkpoints is None:
                why = "one is grown only for square games, up to 5x5"
            notes.append(f"Left out for {shape} games: {', '.join(absent)} ({why}).")
        if max(max(game.shape) for game in views.games) > _MAX_QRE_ACTIONS:
            del models["logit QRE"]
            notes.append(
                f"Left out for {shape} games: logit QRE (slow beyond {_MAX_QRE_ACTIONS} actions)."
            )
        if views.copies.max() == 0:
            del models["corrected hierarchy"], models["ensemble"]
            notes.append("Left out: corrected hierarchy, ensemble (they need two distinct games).")
        comparisons[shape] = compare_models(
            models, views, hold_out=unit, random_state=seed, n_jobs=n_jobs, progress=progress
        )

    too_few = []
    for size, has_size in sizes.items():
        if len(np.unique(data.copies[has_size])) < MIN_GAMES:
            too_few.append(shape_name(size))
            continue
        if checkpoints is None:
            population = grow_for(size, random_state=seed)
        else:
            population = checkpoints if checkpoints.last.plays(size) else None
        rank(shape_name(size), data[has_size], population)
    if too_few:
        notes.append(f"Too few distinct games to rank on their own: {', '.join(too_few)}.")
        rank("all", data, None)
    if n_seen := PretrainedModel().has_seen(data).sum():
        notes.append(
            f"The pretrained model learned from the games of {n_seen:,} of these {len(data):,} "
            "views (a view is one role in one game), so its score on those is in-sample."
        )
    return Rankings(comparisons, notes, unit)


def _views_by_size(data: Experiment) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Yield each size, the most common first, and a mask of the views of either role."""
    sizes = pd.Series([tuple(sorted(game.shape[1:])) for game in data.games])
    for size in sizes.value_counts().index:
        yield size, (sizes == size).to_numpy()
