"""The headline figures of one population."""

import pandas as pd

from gamelearn import analysis
from gamelearn.games import shape_name
from gamelearn.population import POPULATIONS, PopulationLearner
from gamelearn.replication._published import load_published

_PAPER_GENERATIONS, _PAPER_RATE = 1_000_000, 0.01
_PAPER_PARTS = {
    "solver": "sgd",
    "momentum": 0,
    "matching": "random",
    "turnover": None,
    "n_rounds": 1,
}

_JOINT = "Joint equilibrium play, games with {} pure equilibri{}"
_DOMINANT = "Plays its dominant action"
_ITERATED = "Best reply to a dominant action"
_RISK = "Risk-dominant share when risk and payoff dominance differ"
_PAYOFF = "Payoff, games with 1 pure equilibrium"
_ALIKE = "Mean Spearman correlation between agents"
_LEVEL2 = "Likeliest action is level-2's"
_FIRST, _LAST = f"{_ITERATED}, first agent", f"{_ITERATED}, last agent"


def _joint(count: int) -> str:
    return _JOINT.format(count, "um" if count == 1 else "a")


# Where the paper prints each figure, by population and game size.
_PLACES = {
    ("homogeneous", 2): {
        _joint(1): ("XXXIV", "1", "deep_10"),
        _joint(2): ("XXXIV", "2", "deep_10"),
        _DOMINANT: ("4.3", "all", "dominance"),
        _ITERATED: ("4.3", "all", "iterated_dominance"),
        _RISK: ("II", "2", "rd_share"),
        _PAYOFF: ("XXXVII", "1", "deep_10"),
    },
    ("homogeneous", 3): {
        **{_joint(count): ("IV", "joint_play", str(count)) for count in (1, 2, 3)},
        _DOMINANT: ("VIII", "all", "dominance"),
        _ITERATED: ("VIII", "all", "iterated_dominance"),
        _RISK: ("X", "2", "rd_share"),
        _PAYOFF: ("XII", "payoff", "1"),
        _ALIKE: ("III", "mean", "any"),
        _LEVEL2: ("XVIII", "any", "level2"),
    },
    **{
        ("heterogeneous", n): {
            _FIRST: (table, "psi1", "iterated_dominance"),
            _LAST: (table, "psi10", "iterated_dominance"),
        }
        for n, table in ((2, "XXXI"), (3, "IX"))
    },
}
_PLACES["heterogeneous", 3][_LEVEL2] = "XXV", "any", "level2"


def summarize(learner: PopulationLearner) -> pd.DataFrame:
    """Return what a population grown on uniform games learned, beside the paper's figures.

    Parameters
    ----------
    learner : fitted PopulationLearner

    Returns
    -------
    DataFrame
        Columns ``figure``, ``ours`` (an expected value over fresh games) and ``paper``. The last
        is NaN unless the settings are the paper's: one of its two populations, 2x2 or 3x3
        games, its rules of play and of learning, and a million generations. Of several shapes,
        all but the first get one line.
    """
    seen = analysis.observe(learner)
    met = analysis.equilibrium_play(seen).set_index("n_equilibria")["probability"]
    obeyed = analysis.dominance_play(seen, by_agent=True).set_index(["measure", "agent"])
    iterated = obeyed.loc["iterated", "probability"]
    selected = analysis.selection_play(seen).set_index(["n_equilibria", "measure"])
    hits = analysis.heuristic_hits(seen).set_index(["n_equilibria", "heuristic"])
    ours = {
        **{_joint(count): met[count] for count in met.index[: min(3, *learner.shapes_[0])]},
        _DOMINANT: obeyed.loc["dominant", "probability"].mean(),
        _ITERATED: iterated.mean(),
        _RISK: selected.loc[(2, "rd_share"), "probability"],
        _PAYOFF: analysis.mean_payoffs(seen).set_index("n_equilibria").loc[1, "payoff"],
        _ALIKE: analysis.agreement(seen).loc[0, "mean"],
        _LEVEL2: hits.loc[("any", "level2"), "modal"],
    }
    if any(topology != learner.topologies_[0] for topology in learner.topologies_):
        ours |= {_FIRST: iterated.iloc[0], _LAST: iterated.iloc[-1]}
    for shape in learner.shapes_[1:]:
        elsewhere = analysis.equilibrium_play(learner, analysis.uniform_games(shape))
        ours[f"{_joint(1)}, {shape_name(shape)}"] = elsewhere.loc[0, "probability"]
    table = pd.DataFrame({"figure": list(ours), "ours": list(ours.values())})
    return table.assign(paper=table["figure"].map(_paper_figures(learner)).astype(float))


def _paper_figures(learner: PopulationLearner) -> dict[str, float]:
    name = next((n for n, agents in POPULATIONS.items() if agents == learner.topologies_), "")
    has_parts = all(getattr(learner, part) == value for part, value in _PAPER_PARTS.items())
    if not has_parts or learner.shapes_ != ((learner.n_actions_,) * 2,):
        return {}
    if (learner.n_generations_, learner.learning_rate_) != (_PAPER_GENERATIONS, _PAPER_RATE):
        return {}
    published = load_published("spiliopoulos").set_index(["table", "row", "column"])["published"]
    return {
        figure: published[place] / (100 if figure == _LEVEL2 else 1)  # printed in percent
        for figure, place in _PLACES.get((name, learner.n_actions_), {}).items()
    }
