"""The report on one population."""

from math import prod
from pathlib import Path

import pandas as pd

from gamelearn import analysis, plotting
from gamelearn.cli._report import Picture, Section, write_report
from gamelearn.games import shape_name
from gamelearn.population import PopulationLearner
from gamelearn.sampling import GameSampler

_PICTURE_CELLS = 45_000  # 5,000 3x3 games
_MAX_MIXED_ACTIONS = 8  # beyond this, listing equilibria would slow the report


def describe(learner: PopulationLearner) -> str:
    """Say what was grown, in a sentence."""
    shapes = ", ".join(map(shape_name, learner.shapes_))
    sentence = (
        f"{len(learner.topologies_)} neural networks played {learner.n_generations_:,} "
        f"generations of random {shapes} games (seed {learner.random_state})."
    )
    if len(learner.shapes_) == 1:
        return sentence
    first = shape_name(learner.shapes_[0])
    return (
        f"{sentence} What they learned is measured in {first} games, unless a line says otherwise."
    )


def paper_note(summary: pd.DataFrame) -> str:
    """Say why the paper's figures differ from ours, or why they are absent."""
    if summary["paper"].isna().all():
        return "These settings are not the paper's, so its figures are not shown."
    return (
        "The paper is Spiliopoulos (2008). It has one run, and an approximate softmax gradient "
        "under which 3x3 games are learned more slowly."
    )


def picture_games(learner: PopulationLearner) -> object:
    """Return enough fresh games for a picture."""
    shape = learner.shapes_[0]
    return GameSampler(shape, random_state=0).sample(max(_PICTURE_CELLS // prod(shape), 1000))


def learning_curves(learner: PopulationLearner) -> list[Picture]:
    """Return the three panels of the paper's Figures 2-4."""
    captions = {
        "equilibria": "How often a pair meets in a pure equilibrium, by number of equilibria.",
        "dominant": "The same, by the number of players with a dominant action.",
        "payoff": "The mean payoff; random play earns 0.",
    }
    history = learner.history_
    return [(text, plotting.TrainingDisplay(history, kind=kind)) for kind, text in captions.items()]


def life_cycle(learner: PopulationLearner) -> list[Picture]:
    """Return the weight of each heuristic along the checkpoints."""
    rules = analysis.rule_history(learner, picture_games(learner))
    others = "minimax", "br_minimax", "maximax", "br_maximax", "br_dominant", "dominated"
    return [
        ("The rise and fall of level-k reasoning.", plotting.LifeCycleDisplay(rules)),
        ("The other heuristics.", plotting.LifeCycleDisplay(rules, heuristics=others)),
    ]


def mixed_density(learner: PopulationLearner) -> Picture:
    """Return the picture of play in games with one equilibrium, a mixed one."""
    play = analysis.mixed_play(learner, picture_games(learner))
    caption = "Play in games whose only equilibrium is mixed; the dashed line is equilibrium play."
    return caption, plotting.MixedDensityDisplay(play)


def write_population_report(path: Path, learner: PopulationLearner, summary: pd.DataFrame) -> None:
    """Write the page of ``gamelearn train``."""
    has_paper = summary["paper"].notna().any()
    rules = analysis.extract_rules(learner, picture_games(learner)).dropna(subset="coef")
    rules = rules.sort_values("coef", ascending=False)
    table = (summary if has_paper else summary.drop(columns="paper")).rename(columns=str.capitalize)
    pictures = life_cycle(learner)
    if max(learner.shapes_[0]) <= _MAX_MIXED_ACTIONS:
        pictures.append(mixed_density(learner))
    sections = [
        Section(
            "What it learned",
            "Expected values over fresh games; a dash means that there is no figure. "
            f"{paper_note(summary)}",
            [table],
        ),
        Section("Learning curves", "Play during training.", pictures=learning_curves(learner)),
        Section(
            "Its rules of thumb",
            f"The networks lean most toward {', '.join(rules['heuristic'][:3])}. A coefficient is "
            "a heuristic's pull with the others held fixed, in a conditional logit of their play; "
            "the heuristic that predicts best on its own can be another. "
            "Level 1 replies best to uniform play, level 2 to level 1, and so on; br stands for "
            "the best reply to a heuristic.",
            [rules[["heuristic", "coef", "std_err"]]],
            pictures,
        ),
    ]
    write_report(path, "A population that learned to play games", describe(learner), sections)
