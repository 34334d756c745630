"""All equilibria of many games, beside QuantEcon's and Nashpy's support enumeration.

pygambit's exact enumeration is timed if it is installed.
"""

import warnings
from functools import partial
from importlib.util import find_spec

from _timing import best_seconds, describe_cpu, run_apart, use_one_core, verdict

SETUP = """
import numpy as np
from gamelearn.solvers import nash_equilibria
games = np.random.default_rng(0).uniform(-1, 1, ({}))
nash_equilibria(games[:2000], n_jobs=2)  # fewer might not load the compiled code
"""


def at_size() -> None:
    seconds, peak = run_apart(SETUP.format("1_000_000, 2, 3, 3"), "nash_equilibria(games)")
    print(
        f"A million 3x3 games: {seconds:.2f} s, {peak:.0f} MB ({verdict(peak, 1000, at_most=True)})"
    )
    one, two = (
        run_apart(SETUP.format("30_000, 2, 8, 8"), f"nash_equilibria(games, n_jobs={n})")[0]
        for n in (1, 2)
    )
    print(f"30,000 8x8 games with n_jobs=2: {one / two:.2f}x one core")


def beside_peers() -> None:
    import nashpy
    import numpy as np
    from quantecon.game_theory import NormalFormGame, support_enumeration

    from gamelearn.solvers import nash_equilibria

    warnings.simplefilter("ignore")  # Nashpy warns on each degenerate game
    rng = np.random.default_rng(0)
    cases = {
        "2x2": (rng.uniform(-1, 1, (100_000, 2, 2, 2)), 500, None),
        "3x3": (rng.uniform(-1, 1, (100_000, 2, 3, 3)), 200, 50),
        "3x3, payoffs 0-9": (rng.integers(0, 10, (100_000, 2, 3, 3)).astype(float), 200, 10),
        "3x3, tied tenths": (rng.integers(0, 10, (100_000, 2, 3, 3)) / 10, 200, 1),
        "3x3, tied sevenths": (rng.integers(0, 10, (100_000, 2, 3, 3)) / 7, 200, 1),
        "5x5": (rng.uniform(-1, 1, (10_000, 2, 5, 5)), 20, None),
        "8x8": (rng.uniform(-1, 1, (200, 2, 8, 8)), 1, None),
    }
    for name, (games, n_nashpy, target) in cases.items():
        built = [NormalFormGame(np.moveaxis(game, 0, -1)) for game in games]
        few = [nashpy.Game(*game) for game in games[:n_nashpy]]
        jobs = {
            "ours": partial(nash_equilibria, games),
            "QuantEcon": lambda built=built: [support_enumeration(game) for game in built],
            "Nashpy": lambda few=few: [list(game.support_enumeration()) for game in few],
        }
        seconds = best_seconds(jobs, 3)
        ours, peer = (1e6 * seconds[job] / len(games) for job in ("ours", "QuantEcon"))
        slow = 1e6 * seconds["Nashpy"] / n_nashpy
        listed = np.array([len(found) for found in jobs["QuantEcon"]()])
        short = np.mean(listed < nash_equilibria(games).counts)
        print(
            f"{name:18} ours {ours:7.2f} us a game; QuantEcon {peer:9.1f} us, {peer / ours:5.1f}x, "
            f"fewer equilibria in {short:.0%}; Nashpy {slow:11,.0f} us, {slow / ours:7,.0f}x"
            + (f" ({verdict(peer / ours, target)})" if target else "")
        )


def beside_gambit() -> None:
    import numpy as np
    import pygambit

    from gamelearn.solvers import nash_equilibria

    games = np.random.default_rng(0).uniform(-1, 1, (100_000, 2, 3, 3))
    built = [pygambit.Game.from_arrays(*game) for game in games[:200]]
    jobs = {
        "ours": partial(nash_equilibria, games),
        "pygambit": lambda: [pygambit.nash.enummixed_solve(game) for game in built],
    }
    seconds = best_seconds(jobs, 3)
    ours = 1e6 * seconds["ours"] / len(games)
    peer = 1e6 * seconds["pygambit"] / len(built)
    print(f"3x3: ours {ours:.2f} us a game; pygambit {peer:,.0f} us, {peer / ours:,.0f}x")


if __name__ == "__main__":
    at_size()
    use_one_core()
    print(describe_cpu())
    beside_peers()
    if find_spec("pygambit"):
        beside_gambit()
