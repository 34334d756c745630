"""The data that ship with the package, from Haruvy and Stahl (2000)."""

from importlib.resources import files

import pandas as pd

from gamelearn.datasets._experiment import Experiment, View, join_views
from gamelearn.games import Game, make_symmetric

_ACTIONS = "A", "B", "C"
_DESCRIPTION = """\
First-period choices in games 1, 13, 14, 16 and 19 of Haruvy and Stahl (2000), Robust initial
conditions for learning dynamics. The paper does not print these counts: they are recovered from
its Table 2, by solving its log-likelihoods backwards. They pool the runs of each game."""


def load_haruvy_stahl_games() -> dict[str, Game]:
    """Return the eight symmetric games of Haruvy and Stahl (2000), by name.

    Examples
    --------
    >>> list(load_haruvy_stahl_games())
    ['1', '13', '13-20', '13+20', '14', '16', '16+20', '19']
    """
    return {
        name: Game(
            make_symmetric(cells.pivot(index="row", columns="col", values="payoff")),
            row_labels=_ACTIONS,
            col_labels=_ACTIONS,
            title=f"Game {name}",
        )
        for name, cells in _read("games").groupby("game", sort=False)
    }


def load_haruvy_stahl() -> Experiment:
    """Return the first-period choices of Haruvy and Stahl (2000), recovered from their Table 2.

    Returns
    -------
    Experiment
        Its ``views`` also hold each game's ``n_runs``, and how many runs ended in each region:
        ``ended_A``, ``ended_B``, ``ended_C`` and ``ended_central`` (their Table 4).

    Examples
    --------
    >>> load_haruvy_stahl()
    <Experiment: 5 views (3x3), 794 choices>
    """
    games = load_haruvy_stahl_games()
    first = _read("first_period").set_index("game")
    views = [
        View("haruvystahl2000", name, "row", _ACTIONS, games[name].payoffs, counts.to_numpy())
        for name, counts in first[list(_ACTIONS)].iterrows()
    ]
    experiment = join_views(views, _DESCRIPTION)
    outcomes = _read("outcomes").set_index("game").loc[first.index]
    experiment.views["n_runs"] = outcomes.pop("runs").to_numpy()
    experiment.views[[f"ended_{region}" for region in outcomes]] = outcomes.to_numpy()
    return experiment


def _read(name: str) -> pd.DataFrame:
    with files(__package__).joinpath(f"data/haruvy_stahl_{name}.csv").open() as file:
        return pd.read_csv(file, dtype={"game": str})
