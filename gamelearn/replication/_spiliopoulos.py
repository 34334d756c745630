"""Growing and measuring all the populations of Spiliopoulos (2008)."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

from gamelearn import analysis
from gamelearn._utils.checks import check_integer
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import FilePath
from gamelearn.population import PopulationLearner
from gamelearn.population._learner import DEFAULT_CHECKPOINTS, MAX_GENERATIONS
from gamelearn.replication import _spiliopoulos_tables as tables
from gamelearn.replication._published import beside_published
from gamelearn.sampling import GameSampler

VARIANTS = "exact", "diagonal"
_DEEP = 50, 50, 50
_ROBUSTNESS_GENERATIONS = 100_000
_N_STARTS = 10
_LEARNING_RATES = 0.0025, 0.005, 0.01, 0.025, 0.05
_APPENDIX_E = {
    "deep_10": ([_DEEP] * 10, "natural"),
    "deep_2": ([_DEEP] * 2, "natural"),
    "linear_10_balanced": ([()] * 10, "balanced"),
    "linear_2_balanced": ([()] * 2, "balanced"),
    "deep_10_balanced": ([_DEEP] * 10, "balanced"),
}

Setup: TypeAlias = tuple[PopulationLearner, GameSampler]


@dataclass(frozen=True, eq=False)
class Replication:
    """Our figures beside those of Spiliopoulos (2008).

    Attributes
    ----------
    comparison : DataFrame
        Columns ``paper``, ``table``, ``row``, ``column``, ``variant`` (the softmax gradient),
        ``published``, ``ours`` (the mean over replicates), and their range ``low`` to ``high``.
    runs : DataFrame
        Every grown population, as :func:`~gamelearn.analysis.sweep` lists them.
    """

    comparison: pd.DataFrame
    runs: pd.DataFrame

    def load(self, population: str, variant: str = "exact") -> PopulationLearner:
        """Return the first replicate of a population, such as "homogeneous_3x3"."""
        chosen = self.runs[self.runs["population"] == f"{variant}/{population}"]
        return PopulationLearner.load(chosen["path"].iloc[0])


def replicate_spiliopoulos(
    folder: FilePath,
    *,
    n_generations: int = 1_000_000,
    n_replicates: int = 5,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Replication:
    """Grow the paper's populations under both softmax gradients, and compute its tables.

    Parameters
    ----------
    folder : path-like
        Keeps the populations, so that a second call does not grow them again.
    n_generations : int, default=1_000_000
    n_replicates : int, default=5
    n_jobs : int, optional
        The number of workers, as in joblib. It does not change the result.
    progress : bool, default=False
        Show progress bars.

    Returns
    -------
    Replication
    """
    check_integer(n_generations, "n_generations", 1, MAX_GENERATIONS)
    seeds = range(check_integer(n_replicates, "n_replicates", 1, 1000))

    def grow(setups: Mapping[str, Setup], learner_seeds: range) -> pd.DataFrame:
        runs = analysis.sweep(setups, learner_seeds, folder, n_jobs=n_jobs, progress=progress)
        if runs["error"].notna().any():
            raise RuntimeError(f"A population failed to grow: {runs['error'].dropna().iloc[0]}")
        return runs

    main = grow(_main_setups(n_generations), seeds)
    starts = grow(_start_setups(n_generations, seeds), range(_N_STARTS))
    runs = pd.concat([main, starts], ignore_index=True)
    tasks = [
        joblib.delayed(_measure)(variant, seed, _paths(runs, variant, seed), n_generations)
        for variant in VARIANTS
        for seed in seeds
    ]
    measured = joblib.Parallel(n_jobs, return_as="generator")(tasks)
    cells = pd.concat(progress_bar(measured, "Measuring", len(tasks), disable=not progress, unit="set"))
    grouped = cells.groupby(["table", "row", "column", "variant"], sort=False)["value"]
    ours = grouped.agg(ours="mean", low="min", high="max").reset_index()
    ours["ours"] = ours["ours"].clip(ours["low"], ours["high"])  # a mean can round past them
    return Replication(beside_published("spiliopoulos", ours), runs)


def _main_setups(n_generations: int) -> dict[str, Setup]:
    short = min(n_generations, _ROBUSTNESS_GENERATIONS)
    kept = sorted(g for g in {*tables.RULE_GENERATIONS, *DEFAULT_CHECKPOINTS} if g < n_generations)
    setups = {}
    for variant in VARIANTS:

        def learner(topologies: object, variant: str = variant, **changes: object) -> PopulationLearner:
            settings = {"n_generations": n_generations, "checkpoints": [], **changes}
            return PopulationLearner().set_params(
                topologies=topologies, softmax_gradient=variant, **settings
            )

        own = {"homogeneous_3x3": (learner("homogeneous", checkpoints=kept), GameSampler(3))}
        for name, (topologies, mix) in _APPENDIX_E.items():
            checkpoints = kept if name == "deep_10" else []  # for Figure 8
            own[name] = learner(topologies, checkpoints=checkpoints), GameSampler(2, mix=mix)
        for n in (3, 2):
            own[f"heterogeneous_{n}x{n}"] = learner("heterogeneous"), GameSampler(n)
        for rate in _LEARNING_RATES:
            brief = learner("homogeneous", n_generations=short, learning_rate=rate)
            own[f"rate_{rate}"] = brief, GameSampler(3)
        setups |= {f"{variant}/{name}": setup for name, setup in own.items()}
    return setups


def _start_setups(n_generations: int, seeds: range) -> dict[str, Setup]:
    """Appendix B.1: each replicate fixes the games, and the sweep varies the initial weights."""
    short = min(n_generations, _ROBUSTNESS_GENERATIONS)
    return {
        f"{variant}/starts_{seed}": (
            PopulationLearner(n_generations=short, softmax_gradient=variant, checkpoints=[]),
            GameSampler(3, random_state=seed),
        )
        for variant in VARIANTS
        for seed in seeds
    }


def _paths(runs: pd.DataFrame, variant: str, seed: int) -> dict[str, Path]:
    paths = {}
    for run in runs.itertuples():
        run_variant, name = run.population.split("/")
        if run_variant == variant and name == f"starts_{seed}":
            paths[f"start_{run.seed}"] = run.path
        elif run_variant == variant and run.seed == seed and not name.startswith("starts"):
            paths[name] = run.path
    return paths


def _measure(variant: str, seed: int, paths: dict[str, Path], n_generations: int) -> pd.DataFrame:
    learners = {name: PopulationLearner.load(path) for name, path in paths.items()}
    with threadpool_limits(1):  # so that sums do not depend on the number of workers
        cells = list(_all_cells(learners, seed, n_generations, variant))
    return pd.DataFrame(cells, columns=["table", "row", "column", "value"]).assign(variant=variant)


def _all_cells(
    learners: dict[str, PopulationLearner], seed: int, n_generations: int, variant: str
) -> tables.Cells:
    # A short run is a trial, and is measured on fewer games.
    n_games = min(max(n_generations, 10_000), 60_000)

    def games(n_actions: int, mix: str = "natural") -> object:
        return GameSampler(n_actions, mix=mix, random_state=seed).sample(n_games)

    def observe(name: str, mix: str = "natural") -> analysis.Observation:
        return analysis.observe(learners[name], games(learners[name].n_actions_, mix))

    seen, several = observe("homogeneous_3x3"), observe("homogeneous_3x3", "balanced")
    yield from tables.homogeneous_3x3(seen, several, learners["homogeneous_3x3"].checkpoints_)
    yield from tables.heterogeneous_3x3(
        observe("heterogeneous_3x3"), observe("heterogeneous_3x3", "balanced")
    )
    yield from tables.heterogeneous_2x2(observe("heterogeneous_2x2"))
    for name, (_, mix) in _APPENDIX_E.items():
        variation = observe(name, mix)
        yield from tables.appendix_e(variation, name)
        if name == "deep_10":
            yield from tables.homogeneous_2x2(variation)
    for table, row, prefix in (("B.1", "initial_weights", "start"), ("B.2", "learning_rates", "rate")):
        group = [learner for name, learner in learners.items() if name.startswith(prefix)]
        yield from tables.robustness(table, row, group, seen.games[:5_000])
    if variant == "exact":
        yield from tables.sgroi_zizzo(min(max(n_generations // 10, 1_000), 20_000), seed)
