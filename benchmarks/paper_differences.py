"""Three guesses at why Spiliopoulos (2008) reports other figures than ours. Nothing is tuned.

Every population follows the paper's equations, and is measured on fresh games.
"""

import numpy as np
import pandas as pd

from gamelearn import GameSampler, PopulationLearner, analysis
from gamelearn.replication import load_published

SEEDS = range(3)
NOISES = 0, 0.2, 0.3, 0.4
GENERATIONS = 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000
PUBLISHED = load_published("spiliopoulos").set_index(["table", "row", "column"])["published"]
PUBLISHED = PUBLISHED.sort_index()


def grown(n_actions: int, n_agents: int, seed: int) -> PopulationLearner:
    topologies = [(50, 50, 50)] * n_agents
    learner = PopulationLearner(topologies, softmax_gradient="diagonal", random_state=seed)
    return learner.fit(GameSampler(n_actions))


def reply_along_the_rows(outlook):
    """The opponent's rule, applied to the rows of their payoffs as if those were their actions."""

    def values(games):
        expected = outlook(games[:, 1], axis=2).argmax(axis=1)
        return games[np.arange(len(games)), 0, :, expected]

    return values


OTHER_AXIS = {
    "minimax": lambda games: games[:, 0].min(axis=1),
    "br_minimax": reply_along_the_rows(np.min),
    "maximax": lambda games: games[:, 0].max(axis=1),
    "br_maximax": reply_along_the_rows(np.max),
}


def hits(seen: analysis.Observation) -> pd.DataFrame:
    """Table XVIII, with the heuristics as defined and along the other axis."""
    columns = {}
    for name, heuristics in ("as defined", list(OTHER_AXIS)), ("other axis", OTHER_AXIS):
        table = analysis.heuristic_hits(seen, heuristics=heuristics)
        table["n_equilibria"] = table["n_equilibria"].astype(str)
        columns[name] = 100 * table.set_index(["heuristic", "n_equilibria"])["modal"]
    found = pd.DataFrame(columns)
    return found.assign(paper=[PUBLISHED["XVIII", count, name] for name, count in found.index])


def noisy_rules(seen: analysis.Observation) -> pd.DataFrame:
    """Table XV, if a share of the choices is made at random."""
    columns = {}
    for noise in NOISES:
        play = (1 - noise) * seen.row.mean(axis=0) + noise / 3
        rules = analysis.extract_rules(lambda games, play=play: play, seen.games)
        estimates = rules.set_index("heuristic")["coef"].to_dict()
        columns[f"{noise:.0%} noise"] = estimates | {"pseudo_r2": rules["pseudo_r2"][0]}
    found = pd.DataFrame(columns)
    return found.assign(paper=[PUBLISHED["XV", name, "any"] for name in found.index])


def shorter_runs(pair: PopulationLearner) -> pd.DataFrame:
    """The two-agent column of Tables XXXIV-XXXVIII, at earlier generations."""
    columns = {}
    for generation in GENERATIONS:
        seen = analysis.observe(pair.checkpoints_[generation])
        met = analysis.equilibrium_play(seen).set_index("n_equilibria")["probability"]
        dominant = analysis.equilibrium_play(seen, by="n_dominant").set_index("n_dominant")
        earned = analysis.mean_payoffs(seen).set_index("n_equilibria")["payoff"]
        selected = analysis.selection_play(seen).set_index("measure")["probability"]
        columns[generation] = {
            **{("XXXIV", str(count)): met[count] for count in (1, 2)},
            **{("XXXV", str(count)): 100 * dominant["probability"][count] for count in (1, 2)},
            ("XXXVI", "rd_share"): selected["rd_share"],
            **{("XXXVII", str(count)): earned[count] for count in (1, 2)},
            ("XXXVIII", "spearman"): analysis.mixed_correlation(seen)["spearman"][0],
        }
    found = pd.DataFrame(columns)
    return found.assign(paper=[PUBLISHED[table, row, "deep_2"] for table, row in found.index])


def show(tables: list[pd.DataFrame]) -> None:
    print((sum(tables) / len(tables)).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    observations = [analysis.observe(grown(3, 10, seed)) for seed in SEEDS]
    show([hits(seen) for seen in observations])
    show([noisy_rules(seen) for seen in observations])
    show([shorter_runs(grown(2, 2, seed)) for seed in SEEDS])
