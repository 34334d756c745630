"""Growing and measuring all the populations of Spiliopoulos (2008)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

from gamelearn import analysis
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import FilePath
from gamelearn.datasets import Experiment
from gamelearn.population import DEFAULT_CHECKPOINTS, PopulationLearner
from gamelearn.replication import _spiliopoulos_tables as tables
from gamelearn.sampling import GameSampler

_VARIANTS = "exact", "diagonal"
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


def stahl_wilson(one_shot: Experiment) -> Experiment:
    """Return the twelve games of Stahl and Wilson (1995)."""
    study = one_shot[one_shot.views["study"].isin(["sw95", "stahlwilson1995"]).to_numpy()]
    if set(study.views["game"]) != {str(game) for game in range(1, 13)}:
        raise ValueError(
            "Table XXVIII needs games 1 to 12 of a study called sw95 or stahlwilson1995."
        )
    return study


def grow(
    folder: FilePath, n_generations: int, seeds: range, n_jobs: int | None, progress: bool
) -> pd.DataFrame:
    """Grow whatever the folder lacks, and list all runs."""
    short = min(n_generations, _ROBUSTNESS_GENERATIONS)
    # Appendix B.1: each replicate fixes the games, and the sweep varies the learner's seed.
    starts = [
        (f"starts_{seed}", {"n_generations": short}, GameSampler(3, random_state=seed))
        for seed in seeds
    ]
    sweeps = []
    for setups, own_seeds in (
        (list(_setups(n_generations, short)), seeds),
        (starts, range(_N_STARTS)),
    ):
        populations = {}
        for variant in _VARIANTS:
            usual: dict[str, Any] = {
                "n_generations": n_generations,
                "checkpoints": [],
                "softmax_gradient": variant,
            }
            for name, settings, sampler in setups:
                populations[f"{variant}/{name}"] = PopulationLearner(**usual | settings), sampler
        sweeps.append(
            analysis.sweep(populations, own_seeds, folder, n_jobs=n_jobs, progress=progress)
        )
    runs = pd.concat(sweeps, ignore_index=True)
    if runs["error"].notna().any():
        raise RuntimeError(f"A population failed to grow: {runs['error'].dropna().iloc[0]}")
    return runs


def measure(
    runs: pd.DataFrame, seeds: range, people: Experiment | None, n_jobs: int | None, progress: bool
) -> pd.DataFrame:
    """Return the mean and the range over replicates of every cell."""
    tasks = [
        joblib.delayed(_measure)(_paths(runs, variant, seed), variant, seed, people)
        for variant in _VARIANTS
        for seed in seeds
    ]
    measured = joblib.Parallel(n_jobs, return_as="generator")(tasks)
    cells = pd.concat(progress_bar(measured, "Measuring", len(tasks), disable=not progress))
    grouped = cells.groupby(["table", "row", "column", "variant"], sort=False)["value"]
    ours = grouped.agg(ours="mean", low="min", high="max").reset_index()
    return ours.assign(ours=ours["ours"].clip(ours["low"], ours["high"]))  # a mean can round past


def _setups(n_generations: int, short: int) -> Iterator[tuple[str, dict[str, Any], GameSampler]]:
    kept = sorted(g for g in {*tables.RULE_GENERATIONS, *DEFAULT_CHECKPOINTS} if g < n_generations)
    yield "homogeneous_3x3", {"checkpoints": kept}, GameSampler(3)
    for name, (topologies, mix) in _APPENDIX_E.items():
        settings = {"topologies": topologies, "checkpoints": kept if name == "deep_10" else []}
        yield name, settings, GameSampler(2, mix=mix)
    for n in (3, 2):
        yield f"heterogeneous_{n}x{n}", {"topologies": "heterogeneous"}, GameSampler(n)
    for rate in _LEARNING_RATES:
        yield f"rate_{rate}", {"n_generations": short, "learning_rate": rate}, GameSampler(3)


def _paths(runs: pd.DataFrame, variant: str, seed: int) -> dict[str, Path]:
    paths = {}
    for run in runs.itertuples():
        run_variant, name = run.population.split("/")
        if run_variant == variant and name == f"starts_{seed}":
            paths[f"start_{run.seed}"] = run.path
        elif run_variant == variant and run.seed == seed and not name.startswith("starts"):
            paths[name] = run.path
    return paths


def _measure(
    paths: dict[str, Path], variant: str, seed: int, people: Experiment | None
) -> pd.DataFrame:
    learners = {name: PopulationLearner.load(path) for name, path in paths.items()}
    with threadpool_limits(1):  # so that sums do not depend on the number of workers
        cells = list(_all_cells(learners, seed, people))
        if variant == "exact":  # that learner has no other gradient
            n_games = learners["homogeneous_3x3"].n_generations_ // 10
            cells += tables.sgroi_zizzo(min(max(n_games, 1_000), 20_000), seed)
    return pd.DataFrame(cells, columns=["table", "row", "column", "value"]).assign(variant=variant)


def _all_cells(
    learners: dict[str, PopulationLearner], seed: int, people: Experiment | None
) -> tables.Cells:
    main = learners["homogeneous_3x3"]
    n_games = min(max(main.n_generations_ // 2, 5_000), 60_000)  # a short run is only a trial

    def observe(name: str, mix: str = "natural") -> analysis.Observation:
        sampler = GameSampler(learners[name].n_actions_, mix=mix, random_state=seed)
        return analysis.observe(learners[name], sampler.sample(n_games))

    seen, several = observe("homogeneous_3x3"), observe("homogeneous_3x3", "balanced")
    yield from tables.homogeneous_3x3(seen, several, main.checkpoints_)
    yield from tables.heterogeneous_3x3(
        observe("heterogeneous_3x3"), observe("heterogeneous_3x3", "balanced")
    )
    yield from tables.heterogeneous_2x2(observe("heterogeneous_2x2"))
    for name, (_, mix) in _APPENDIX_E.items():
        variation = observe(name, mix)
        yield from tables.appendix_e(variation, name)
        if name == "deep_10":
            yield from tables.homogeneous_2x2(variation)
    for table, row, prefix in (
        ("B.1", "initial_weights", "start"),
        ("B.2", "learning_rates", "rate"),
    ):
        group = [learner for name, learner in learners.items() if name.startswith(prefix)]
        yield from tables.robustness(table, row, group, seen.games[:5_000])
    if people is not None:
        yield from tables.human_choices(main.checkpoints_, people)
