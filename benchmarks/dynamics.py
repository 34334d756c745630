"""Simulating repeated play, beside a loop over paths and beside the random draws alone."""

from functools import partial

from _timing import best_seconds, describe_cpu, run_apart, use_one_core, verdict

use_one_core()

import numpy as np  # noqa: E402

from gamelearn.dynamics import EWA, make_dynamics  # noqa: E402

GAME = np.array([[20.0, 0, 60], [0, 60, 0], [10, 25, 25]])
N_PATHS, N_PLAYERS, N_PERIODS, N_LOOPED = 100_000, 25, 12, 2_000


def ewa_by_loop(n_paths: int) -> np.ndarray:
    """EWA from a uniform first period, a path at a time."""
    ewa, rng = EWA(), np.random.default_rng(0)
    runs = np.empty((n_paths, N_PERIODS, 3), dtype=int)
    for run in runs:
        proba, attraction, experience = np.full(3, 1 / 3), np.zeros(3), ewa.n0
        for period in range(N_PERIODS):
            run[period] = counts = rng.multinomial(N_PLAYERS, proba)
            shares = counts / N_PLAYERS
            values = GAME @ shares
            earned = (N_PLAYERS * values - GAME.diagonal()) / (N_PLAYERS - 1)
            reward = ewa.delta * values + (1 - ewa.delta) * shares * earned
            attraction = ewa.phi * experience * attraction + reward
            experience = ewa.rho * experience + 1
            attraction /= experience
            weights = np.exp(ewa.lam * attraction)
            proba = (1 - ewa.eps) * weights / weights.sum() + ewa.eps / 3
    return runs


def draws_alone(proba: np.ndarray) -> None:
    rng = np.random.default_rng(0)
    for period in proba:
        rng.multinomial(N_PLAYERS, period)


if __name__ == "__main__":
    print(describe_cpu())
    for name, model in make_dynamics(["uniform"]).items():
        simulate = partial(model.simulate, GAME, N_PATHS, random_state=0)
        proba = model.predict_proba(GAME, simulate()[:1000]).swapaxes(0, 1)
        jobs = {"ours": simulate, "draws": partial(draws_alone, np.tile(proba, (1, 100, 1)))}
        seconds = best_seconds(jobs | {"loop": partial(ewa_by_loop, N_LOOPED)})
        cost = seconds["ours"] / seconds["draws"]
        line = f"{name:18} {seconds['ours']:.2f} s, {cost:.2f}x the draws"
        line += f" ({verdict(cost, 2, at_most=True)})"
        if isinstance(model, EWA):
            gain = seconds["loop"] / N_LOOPED * N_PATHS / seconds["ours"]
            line += f"; {gain:.0f}x the loop ({verdict(gain, 40)})"
        print(line)
    setup = (
        f"from gamelearn.dynamics import EWA\nrun = lambda n: EWA().simulate({GAME.tolist()}, n)"
    )
    for n_paths in 10, 100_000, 1_000_000:
        seconds, peak = run_apart(setup + "\nrun(10)", f"run({n_paths})")
        print(f"{n_paths:>9,} paths: {seconds:.2f} s, {peak:.0f} MB")
