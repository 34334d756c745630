"""Sets, stability, logit branches and correlated equilibria of 3x3 games, each beside a peer.

pygambit's branches are timed if it is installed.
"""

from importlib.util import find_spec

from _timing import best_seconds, describe_cpu, use_one_core, verdict


def report(name, ours, n_ours, peer_name, peer, n_peer, target=None) -> None:
    seconds = best_seconds({"ours": ours, "peer": peer}, 3)
    own, other = 1e6 * seconds["ours"] / n_ours, 1e6 * seconds["peer"] / n_peer
    print(
        f"{name:34} {own:9.2f} us a game; {peer_name} {other:9.2f} us, {other / own:.3g}x", end=""
    )
    print(f" ({verdict(other / own, target)})" if target else "")


def one_program_a_game(games) -> None:
    """The correlated equilibrium with the largest total, as one would write it with scipy."""
    import numpy as np
    from scipy.optimize import linprog

    for own, other in games:
        gains = np.zeros((2, 3, 3, 3, 3))  # by player, action told, action played, and cell
        for told in range(3):
            gains[0, told, :, told, :] = own - own[told]
            gains[1, told, :, :, told] = other.T - other.T[told]
        linprog(-(own + other).ravel(), gains.reshape(18, 9), np.zeros(18), np.ones((1, 9)), [1])


def main() -> None:
    import nashpy
    import numpy as np

    from gamelearn import solvers
    from gamelearn.games import make_symmetric

    rng = np.random.default_rng(0)
    games = rng.uniform(-1, 1, (100_000, 2, 3, 3))
    tied = rng.integers(0, 10, (10_000, 2, 3, 3))
    symmetric = make_symmetric(games[:, 0])

    def beside_listing(name, job, batch) -> None:
        def listing():
            return solvers.nash_equilibria(batch)

        report(name, lambda: job(batch), len(batch), "nash_equilibria", listing, len(batch))

    for kind, batch in ("no ties", games), ("payoffs 0-9", tied):
        beside_listing(f"component, {kind}", lambda g: solvers.nash_equilibria(g).component, batch)
        beside_listing(f"perfect, {kind}", lambda g: solvers.nash_equilibria(g).perfect, batch)
    beside_listing("evolutionarily_stable", solvers.evolutionarily_stable, symmetric)
    beside_listing("rest_points", solvers.rest_points, games[:500])

    start, times = np.array([0.5, 0.3, 0.2]), np.linspace(0, 50, 100)
    players = [nashpy.Game(game[0]) for game in symmetric[:100]]
    report(
        "replicator_paths",
        lambda: solvers.replicator_paths(symmetric[:5000], start, times=times),
        5000,
        "Nashpy",
        lambda: [game.replicator_dynamics(start, times) for game in players],
        len(players),
    )
    report(
        "correlated_equilibrium",
        lambda: solvers.correlated_equilibrium(games[:10_000]),
        10_000,
        "linprog",
        lambda: one_program_a_game(games[:300]),
        300,
    )
    if find_spec("pygambit"):
        import pygambit

        built = [pygambit.Game.from_arrays(*game) for game in games[:200]]
        report(
            "principal_branch",
            lambda: solvers.principal_branch(games[:200]),
            200,
            "pygambit",
            lambda: [pygambit.qre.logit_solve_branch(game) for game in built],
            200,
            target=2,
        )


if __name__ == "__main__":
    use_one_core()
    print(describe_cpu())
    main()
