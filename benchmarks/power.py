"""Set predicted power beside real sessions, and time it.

Usage: python benchmarks/power.py reality DATA FOLDER
       python benchmarks/power.py speed

DATA and FOLDER are those of pretrain_dynamic.py, which must have run. A study's power is predicted
by values that were fitted without it, with the error that the other studies show.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from _repeated_studies import Treatment, read_treatments
from _timing import best_seconds, describe_cpu
from pretrain_dynamic import fit_errors, held_out_forecasts, held_out_model
from scipy import stats

from gamelearn.analysis import treatment_table
from gamelearn.datasets import Design
from gamelearn.dynamics import PretrainedDynamic
from gamelearn.dynamics._pretraining import shipped_pretraining
from gamelearn.planning import power, simulate_experiment

#: The studies that name several independent units in several treatments, and the sizes to try.
SIZES = {
    "dalbo2011": (4, 8),
    "cason2010": (4, 8),
    "bland2019": (8, 24),
    "montero2022": (6, 12),
    "hawkins2016": (12, 48),
    "wang2023": (6, 12),
    "coordination": (12, 48),
}
N_RESAMPLED = 2000
HUNTS = {"safe": [[9, 0], [7, 6]], "bold": [[9, 0], [5, 4]]}
DILEMMAS = {"low": [[32, 12], [50, 25]], "high": [[48, 12], [50, 25]]}


def one_unit(treatment: Treatment, n_units: int) -> Design:
    """Return the design with a session for each unit, which may be a lone pair."""
    design = replace(treatment.design, n_sessions=n_units)
    if design.matching != "fixed" or design.n_matches > 1:
        return design
    return replace(design, n_players=2 if len(design.sizes) == 1 else (1, 1))


def real_units(treatment: Treatment) -> np.ndarray:
    """Return each unit's share of the first action, among the row players if there are roles."""
    unit = "pair" if treatment.study == "coordination" else "auto"  # its subjects change pairs
    return treatment_table(treatment.play, unit=unit).units["mean"].to_numpy()


def rejections(first: np.ndarray, second: np.ndarray, n_units: int) -> float:
    """Draw real units with replacement, and count how often the permutation test rejects."""
    rng = np.random.default_rng(0)
    samples = [rng.choice(units, (N_RESAMPLED, n_units)) for units in (first, second)]
    result = stats.permutation_test(
        samples, lambda a, b, axis: a.sum(axis), n_resamples=999, batch=100, axis=-1, rng=rng
    )
    return np.mean(result.pvalue <= 0.05)


def reality(source: Path, folder: Path) -> pd.DataFrame:
    treatments = read_treatments(source / "repeated")
    forecasts = held_out_forecasts(treatments, folder)
    rows = []
    for study, sizes in SIZES.items():
        others = [pair for pair in zip(treatments, forecasts) if pair[0].study != study]
        model = held_out_model(folder, study)
        known = {"values": model.values(), "errors": fit_errors(*map(list, zip(*others)))}
        model.pretraining = partial(shipped_pretraining()._replace, **known)
        for pair in combinations([t for t in treatments if t.study == study], 2):
            real = [real_units(treatment) for treatment in pair]
            for n_units in sizes:
                games = {t.name: t.game for t in pair}
                answer = power(games, model, {t.name: one_unit(t, n_units) for t in pair})
                (predicted,) = answer.pairs.itertuples()
                rows.append(
                    {
                        "study": study,
                        "pair": " v ".join(games),
                        "units": n_units,
                        "difference": predicted.difference,
                        "real_difference": real[1].mean() - real[0].mean(),
                        "std": answer.means["std"].mean(),
                        "real_std": np.mean([units.std(ddof=1) for units in real]),
                        "power": predicted.power,
                        "if_exact": predicted.if_exact,
                        "real": rejections(*real, n_units),
                    }
                )
    return pd.DataFrame(rows)


def summarize(table: pd.DataFrame) -> None:
    figures = ["power", "if_exact", "real"]
    table = table.assign(miss=(table["power"] - table["real"]).abs())
    table["miss_if_exact"] = (table["if_exact"] - table["real"]).abs()
    columns = [*figures, "miss", "miss_if_exact", "std", "real_std"]
    by_study = table.groupby("study", sort=False)[columns].mean()
    print(by_study.round(3), by_study.mean().round(3), sep="\n")
    for predicted in "power", "if_exact":
        bins = pd.cut(table[predicted], [0, 0.2, 0.5, 0.8, 1], include_lowest=True)
        print(table.groupby(bins)[[predicted, "real"]].agg(["mean", "size", "min"]).round(2))
    print("correlation", table["power"].corr(table["real"]).round(2))


def by_hand(games: dict, design: Design, n_simulations: int) -> float:
    """The peer: simulate each experiment, average by session with pandas, and call scipy."""
    model, rng = PretrainedDynamic(), np.random.default_rng(0)
    pvalues = []
    for _ in range(n_simulations):
        samples = []
        for game in games.values():
            records = model.simulate_play(game, design=design, random_state=rng).records
            unit = (
                ["session", "pair"] if "pair" in records and "match" not in records else ["session"]
            )
            samples.append(records.assign(y=records["action"] == "1").groupby(unit)["y"].mean())
        result = stats.permutation_test(samples, lambda a, b, axis: a.sum(axis), n_resamples=999)
        pvalues.append(result.pvalue)
    return np.mean(np.array(pvalues) <= 0.05)


def speed() -> None:
    """Time a whole default curve, beside one point of it by hand, which is timed on 50 of 1,000."""
    print(describe_cpu())
    cases = [
        (HUNTS, Design(n_players=8, n_sessions=6, n_periods=20)),
        (HUNTS, Design("fixed", n_players=24, n_sessions=4, n_periods=100)),
        (DILEMMAS, Design(n_players=16, n_sessions=4, n_matches=30, continuation=0.75)),
        (DILEMMAS, Design(n_players=24, n_sessions=12, n_matches=20, continuation=0.9)),
    ]
    for games, design in cases:
        jobs = {
            "one core": partial(power, games, None, design),
            "two cores": partial(power, games, None, design, n_jobs=2),
            "by hand": partial(by_hand, games, design, 50),
        }
        seconds = best_seconds(jobs, rounds=1)
        seconds["by hand"] *= 20
        ratio = seconds["by hand"] / seconds["one core"]
        print(design, {name: round(s, 1) for name, s in seconds.items()}, f"{ratio:.0f} times")
    for n_sessions in 6, 2000:
        play = simulate_experiment(HUNTS, None, Design(n_sessions=n_sessions), random_state=0)
        seconds = best_seconds({"table": partial(treatment_table, play)}, rounds=3)["table"]
        print(f"treatment_table of {len(play.records):,} choices: {seconds:.3f} s")


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        speed()
    else:
        pairs = reality(*map(Path, sys.argv[2:]))
        print(pairs.round(2).to_string())
        summarize(pairs)
