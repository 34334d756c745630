"""The speed of group games: growth with the group's size, a large contest, and pygambit's QRE.

pygambit is timed if it is installed.
"""

import itertools
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from _timing import best_seconds, describe_cpu, run_apart, use_one_core, verdict

from gamelearn import games
from gamelearn.solvers import find_symmetric, logit_qre

SIZES = 51, 201, 801
MAKERS = {
    "public goods": games.make_public_goods,
    "minimum effort": games.make_minimum_effort,
    "median effort": games.make_median_effort,
    "volunteer": games.make_volunteer,
    "Cournot, 21 quantities": partial(games.make_cournot, quantities=range(21)),
    "beauty contest": games.make_beauty_contest,
}
CONTEST = """
from gamelearn.choice import *
from gamelearn.dynamics import EWA
from gamelearn.games import make_beauty_contest
truth = CognitiveHierarchy().with_values({"tau": 1.5, "precision": 100})
counts = (1500 * truth.predict_proba(make_beauty_contest(1500))).round()
"""


def make_and_solve(make: Callable[[int], games.GroupGame], n_players: int) -> None:
    game = make(n_players)
    find_symmetric(game)
    logit_qre(game, 100 / np.ptp(game.payoffs))


def growth() -> None:
    print(f"Seconds to make a game and find its equilibria and a QRE, in groups of {SIZES}")
    for name, make in MAKERS.items():
        jobs = {str(n): partial(make_and_solve, make, n) for n in SIZES}
        seconds = list(best_seconds(jobs, rounds=3).values())
        power = np.log(seconds[-1] / seconds[-2]) / np.log(SIZES[-1] / SIZES[-2])
        times = ", ".join(f"{each:.3f}" for each in seconds)
        print(f"  {name}: {times}; power {power:.1f}, {verdict(power, 2, at_most=True)}")


def large_contest() -> None:
    print("Making and fitting a contest of 1,500 players with 101 guesses")
    for model in "CognitiveHierarchy", "PoissonHierarchy", "LevelK", "LogitQRE":
        seconds, peak = run_apart(CONTEST, f"{model}().fit(make_beauty_contest(1500), counts)")
        print(f"  {model}: {seconds:.1f} s, {peak:.0f} MB")
    setup = (
        f"{CONTEST}\nplay = EWA(payoff_range='own').simulate_play("
        "make_beauty_contest(1500), 1, n_periods=4, random_state=0)"
    )
    seconds, peak = run_apart(setup, "EWA(random=()).fit(play)")
    print(f"  EWA, on four periods: {seconds:.1f} s, {peak:.0f} MB")


def beside_gambit() -> None:
    import pygambit

    make, precision = partial(games.make_minimum_effort, 6), 0.05
    game = make()
    profiles = np.array(list(itertools.product(game.actions, repeat=game.n_players)))
    shape = [len(game.actions)] * game.n_players
    tables = [payoffs.reshape(shape) for payoffs in game.realized(profiles).astype(int).T]
    peer = pygambit.Game.from_arrays(*tables)
    found = {}

    def by_gambit() -> None:
        (found["qre"],) = pygambit.qre.logit_solve_lambda(peer, [precision])

    jobs = {"ours": lambda: logit_qre(make(), precision), "pygambit": by_gambit}
    seconds = best_seconds(jobs, rounds=1)
    theirs = [found["qre"].profile[action] for action in next(iter(peer.players)).strategies]
    gap = np.abs(logit_qre(game, precision)[0] - theirs).max()
    ratio = seconds["pygambit"] / seconds["ours"]
    print(
        f"A QRE of six players with seven actions: {1000 * seconds['ours']:.1f} ms, and pygambit "
        f"{seconds['pygambit']:.1f} s; {ratio:,.0f} times, {verdict(ratio, 100)}. "
        f"They differ by {gap:.0e}."
    )


if __name__ == "__main__":
    use_one_core()
    print(describe_cpu())
    growth()
    large_contest()
    if find_spec("pygambit"):
        beside_gambit()
