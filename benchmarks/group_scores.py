"""Held-out scores on seven studies of games in groups.

    python benchmarks/group_scores.py FOLDER [--write]

FOLDER has a folder for each study. --write ships the hierarchy that is fitted to all seven, and
the error of the default forecast, whose intervals are therefore in-sample.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _group_studies import MAKERS, ONE_SHOT, load
from scipy.optimize import brentq

import gamelearn
from gamelearn.choice import CognitiveHierarchy, LevelK, LogitQRE, PoissonHierarchy, Uniform
from gamelearn.datasets import Experiment, RepeatedPlay
from gamelearn.dynamics import EWA, ConditionalCooperation, RepeatLast, make_outlook
from gamelearn.estimation import cross_validate

N_SIMULATED = 300  # sessions of each rule, in each game


def with_and_without_habits(kinds: dict[str, type]) -> dict[str, object]:
    plain = {name: kind() for name, kind in kinds.items()}
    return plain | {f"{name}, habits": kind(habits=True) for name, kind in kinds.items()}


def held_out(models: dict[str, object], data: Experiment | RepeatedPlay, unit: str) -> pd.Series:
    """Return the negative log-likelihood per choice, in up to five folds."""
    n_folds = min(5, data.records[unit].nunique())
    ranking = cross_validate(models, data, hold_out=unit, cv=n_folds, n_jobs=-1, progress=False)
    n_actions = np.array([len(game.actions) for game in data.games])[data.record_places]
    scores = ranking.set_index("model")["nll"][list(models)]
    return pd.Series({"guessing": np.log(n_actions).mean(), **scores})


def learning_scores(plays: dict[str, RepeatedPlay]) -> pd.DataFrame:
    kinds = {"EWA": EWA, "conditional": ConditionalCooperation}
    models = {"repeat": RepeatLast(), **with_and_without_habits(kinds)}
    units = {study: "session" if "session" in p.records else "group" for study, p in plays.items()}
    return pd.DataFrame({study: held_out(models, p, units[study]) for study, p in plays.items()}).T


def one_shot_scores(studies: dict[str, Experiment]) -> pd.DataFrame:
    kinds = {"QRE": LogitQRE, "level-k": LevelK, "hierarchy": CognitiveHierarchy}
    models = with_and_without_habits(kinds)
    units = {"nagel": "game", "drouvelis": "session"}
    return pd.DataFrame({name: held_out(models, studies[name], units[name]) for name in units}).T


def pooled_hierarchy(studies: list[Experiment]) -> CognitiveHierarchy:
    """Fit first choices, with the same weight on each study."""
    games = [game for study in studies for game in study.games]
    counts = [100 * in_game / study.weights.sum() for study in studies for in_game in study.counts]
    return CognitiveHierarchy(habits=True).fit(games, counts)


def new_study_scores(firsts: dict[str, Experiment]) -> pd.DataFrame:
    rows = {}
    for name, study in firsts.items():
        models = {
            "guessing": Uniform(),
            "hierarchy": pooled_hierarchy(
                [other for other in firsts.values() if other is not study]
            ),
            "Poisson, 1.5": PoissonHierarchy().with_values({"tau": 1.5}),
        }
        rows[name] = {title: -model.score(study) for title, model in models.items()}
    return pd.DataFrame(rows).T


def beside_forecasts(play: RepeatedPlay) -> dict[str, pd.DataFrame]:
    """Set each period's real shares and mean action, from 0 to 1, beside the default forecast."""
    shares, means = [], []
    for number, design in enumerate(play.conditions.designs):
        part = play.take(play.conditions.of_runs[play.record_places] == number)
        game = part.games[0]
        if game.n_players == 2:  # which the pretrained dynamic forecasts
            continue
        outlook = make_outlook(game, design=design, n_runs=N_SIMULATED)
        counts = np.zeros((design.most_periods, len(game.actions)))
        np.add.at(counts, (part.record_periods, part.record_actions), 1)
        sizes = counts.sum(axis=1, keepdims=True)
        real, n_choices = np.broadcast_arrays(counts / sizes, sizes)
        table = outlook.by_period.rename(columns={"share": "forecast"})
        shares.append(table.assign(real=real.ravel(), n=n_choices.ravel()))
        table = outlook.means[["mean", "low", "high"]].assign(real=real @ game.actions)
        table = (table - game.actions[0]) / np.ptp(game.actions)
        means.append(table.rename(columns={"mean": "forecast"}).assign(n=sizes))
    return {"share": pd.concat(shares), "mean": pd.concat(means)}


def relative_error(table: pd.DataFrame) -> float:
    """Return the variance of the miss, over the most that the forecast leaves room for."""
    room = table["forecast"] * (1 - table["forecast"])
    return (table["n"] @ (table["real"] - table["forecast"]) ** 2) / (table["n"] @ room)


def forecast_scores(tables: dict[str, pd.DataFrame]) -> dict[str, float]:
    """Return the miss of the mean action and the intervals' coverage, weighted by choices."""
    means = tables["mean"]
    scores = {
        "guessing": np.average((means["real"] - 0.5).abs(), weights=means["n"]),
        "forecast": np.average((means["real"] - means["forecast"]).abs(), weights=means["n"]),
    }
    for name, table in tables.items():
        is_inside = table["real"].between(table["low"], table["high"])
        scores[f"{name}s inside"] = np.average(is_inside, weights=table["n"])
    return scores


def ship(package: str, figures: dict[str, float]) -> None:
    rounded = {name: round(value, 4) for name, value in figures.items()}
    path = Path(gamelearn.__file__).parent / package / "data" / "groups.json"
    path.write_text(json.dumps(rounded, indent=2) + "\n")


def nagels_steps(nagel: Experiment) -> pd.DataFrame:
    """Estimate tau by the likelihood, and as Camerer, Ho and Chong do, by the mean guess."""
    by_game = CognitiveHierarchy(by="game").fit(nagel).conf_int()
    rows = {}
    for game, counts in zip(nagel.games, nagel.counts):
        mean = counts @ game.actions / counts.sum()

        def miss(tau: float, game=game, mean=mean) -> float:
            shares = PoissonHierarchy().with_values({"tau": tau}).predict_proba(game)
            return shares @ game.actions - mean

        fitted = by_game.loc[f"tau[{game.title}]", ["estimate", "low", "high"]]
        rows[game.title] = {"mean guess": mean, "by the mean": brentq(miss, 0.01, 5), **fitted}
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "These runs do not identify")

    studies = {study: load(options.folder, study) for study in MAKERS}
    plays = {name: data for name, data in studies.items() if name not in ONE_SHOT}
    firsts = studies | {name: play.first_period() for name, play in plays.items()}
    if options.write:
        ship("choice", pooled_hierarchy(list(firsts.values())).params_)
        misses = pd.DataFrame(map(beside_forecasts, plays.values())).map(relative_error)
        ship("dynamics", misses.mean().to_dict())

    errors = pd.DataFrame({n: forecast_scores(beside_forecasts(p)) for n, p in plays.items()}).T
    tables = {
        "Learning, one period ahead": learning_scores(plays),
        "One-shot choices": one_shot_scores(studies),
        "First choices of a study that was left out": new_study_scores(firsts),
        "Forecasts of the mean action": errors,
        "Steps of reasoning in Nagel's contests": nagels_steps(studies["nagel"]),
    }
    for title, table in tables.items():
        print(f"{title}\n{table.astype(float).round(3).to_string()}\n")
    print(CognitiveHierarchy().fit(studies["nagel"]).conf_int().round(2))


if __name__ == "__main__":
    main()
