"""Write the files of model format 1, and what each model gave, with gamelearn at commit 27a92c6.

Usage, with that commit installed: python tests/data/models_v1/make.py
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from gamelearn import GameSampler, PopulationLearner, choice, dynamics, save_model
from gamelearn.datasets import read_experiment, read_repeated_play
from gamelearn.estimation import Mixture, equality_test
from gamelearn.games import Game, load_game, make_symmetric

FOLDER = Path(__file__).parent


def games():
    """Five random games, and a symmetric one that has asymmetric equilibria too."""
    chicken = make_symmetric([[0, 90, 10], [80, 70, 20], [5, 5, 5]])
    payoffs = [*np.random.default_rng(0).integers(0, 101, (5, 2, 3, 3)), chicken]
    return [Game(game, title=str(place + 1)) for place, game in enumerate(payoffs)]


def studies():
    study = read_experiment(*games(), FOLDER / "choices.csv")
    return study, read_repeated_play(load_game("prisoners_dilemma"), FOLDER / "play.csv")


def draw_studies():
    types = [kind.with_values({"precision": 8}) for kind in choice.make_types().values()]
    payoffs = np.array([game.payoffs for game in games()])
    records = choice.simulate_subjects(types[:3] * 8, payoffs, random_state=0).records
    records["treatment"] = np.where(records["subject"] % 2, "a", "b [x]")
    records.to_csv(FOLDER / "choices.csv", index=False)
    truth = dynamics.EWA(matching="fixed", payoff_range="own", lam=0.03)
    play = truth.simulate_play(load_game("prisoners_dilemma"), 3, n_players=8, n_periods=6)
    play.records.to_csv(FOLDER / "play.csv", index=False)


def models():
    learner = PopulationLearner([(), (2,)], n_generations=50, checkpoints=[0], random_state=0)
    checkpoints = learner.fit(GameSampler(3)).checkpoints_
    types = choice.make_types(["uniform", "level 1", "nash"])
    strategies = dynamics.make_strategies("Cooperate")
    return {
        "equilibrium": choice.NoisyEquilibrium(),
        "levels": choice.LevelK(2, utility="given", by="treatment"),
        "published": choice.HaruvyStahl(),
        "heuristics": choice.HeuristicLogit(1),
        "types_by_treatment": Mixture(types, by={"share": "treatment"}),
        "scorer": choice.HumanDataScorer(checkpoints, scales=[0.5, 1]),
        "tuned": choice.FineTunedPopulation(checkpoints, n_steps=5, random_state=0),
        "default_ewa": dynamics.EWA(),
        "fictitious": dynamics.FictitiousPlay(initial="uniform", fixed={"eps": 0}),
        "strategies": Mixture({n: strategies[n] for n in list(strategies)[:3]}, shared=["eps"]),
        "history": dynamics.HistoryModel(random_state=0),
    }


def figures(model, data):
    found = {"log_likelihood": float(np.sum(model.log_likelihoods(data)))}
    if hasattr(model, "summary_"):
        table = model.conf_int()
        found["intervals"] = json.loads(table.to_json(orient="index", double_precision=15))
        found |= {"in_sample": model.log_likelihood_, "aic": model.aic_, "bic": model.bic_}
    if getattr(model, "by", None) == "treatment":
        found["pvalue"] = equality_test(model, "share_1").pvalue
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if not (FOLDER / "play.csv").exists():
        draw_studies()
    study, play = studies()
    expected = {}
    for name, model in models().items():
        is_repeated = isinstance(model, dynamics.Dynamic) or name == "strategies"
        data = play if is_repeated else study
        save_model(model.fit(data), FOLDER / f"{name}.npz")
        expected[name] = {"is_repeated": is_repeated, **figures(model, data)}
    save_model(dynamics.EWA(lam=0.1), FOLDER / "unfitted.npz")
    given = choice.PlayerType("nash").with_values({"precision": 4})
    save_model(given, FOLDER / "given.npz")
    expected["given"] = {"is_repeated": False, **figures(given, study)}
    pd.Series(expected).to_json(FOLDER / "figures.json", double_precision=15)
