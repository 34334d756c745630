"""Training speed beside JAX, numpy and scikit-learn.

With --scale, time and memory at size. With --parts, the cost of each solver, matching and turnover.
With --learning, how well Equivariant agents play. With --peak, how near the kernel is to what the
processor can do.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from _timing import best_seconds, describe_cpu, run_apart, use_one_core, verdict

use_one_core()

import _numpy_peer  # noqa: E402
import numpy as np  # noqa: E402
from sklearn.neural_network import MLPClassifier  # noqa: E402

from gamelearn import GameSampler, PopulationLearner  # noqa: E402
from gamelearn.games import swap_players  # noqa: E402
from gamelearn.population import Equivariant, NetworkMatching, Solver  # noqa: E402
from gamelearn.population._seats import draw_seats  # noqa: E402

Jobs = dict[str, tuple[Callable[[int], object], int]]  # each with its number of generations


def fit(
    n_generations: int, topologies: Any = "homogeneous", n_actions: int = 3, **params: Any
) -> None:
    learner = PopulationLearner(topologies, n_generations=n_generations, **params)
    learner.fit(GameSampler(n_actions))


def fit_sklearn(n_generations: int) -> None:
    rng, classes = np.random.default_rng(0), np.arange(3)
    agents = [
        MLPClassifier((50, 50, 50), "tanh", solver="sgd", learning_rate_init=0.01, momentum=0)
        for _ in range(10)
    ]
    for agent in agents:
        agent.partial_fit(np.zeros((1, 18)), [0], classes=classes)
    for game in GameSampler(3).sample(n_generations):
        views = game, swap_players(game)
        for pair in rng.permutation(10).reshape(5, 2):
            seats = [(agents[agent], view) for agent, view in zip(pair, views)]
            played = [rng.choice(3, p=a.predict_proba(v.reshape(1, -1))[0]) for a, v in seats]
            for (agent, view), other in zip(seats, played[::-1]):
                agent.partial_fit(view.reshape(1, -1), [view[0, :, other].argmax()])


def speed(population: str) -> None:
    import _jax_peer

    peer = partial(_jax_peer.fit, population=population)
    forms = [(form, unroll) for form in ("einsum", "sum") for unroll in (1, 2, 4, 8)]
    trial = best_seconds({form: partial(peer, 5_000, *form) for form in forms}, 3)
    jobs = {"gamelearn": (partial(fit, topologies=population), 100_000)}
    for form, unroll in sorted(trial, key=trial.get)[:2]:
        jobs[f"JAX, {form}, unroll {unroll}"] = partial(peer, form=form, unroll=unroll), 40_000
    if population == "homogeneous":
        jobs["scikit-learn"] = fit_sklearn, 20
    report(population, jobs, target=2.5)


def numpy_speed() -> None:
    start, end, draws = trained_on_known_draws("homogeneous", engine="numpy")
    outputs = _numpy_peer.train(start, *draws)[-1]
    np.testing.assert_allclose(outputs, [network[-1][:-1] for network in end], atol=0.01)
    jobs = {
        "plain numpy, in one batch": (_numpy_peer.fit, 4_000),
        "numpy engine": (partial(fit, engine="numpy"), 4_000),
        "numpy engine, Adam": (partial(fit, engine="numpy", solver="adam"), 1_000),
        "numpy engine, heterogeneous": (
            partial(fit, topologies="heterogeneous", engine="numpy"),
            1_000,
        ),
    }
    micros = print_times(jobs)
    ratio = micros["numpy engine"] / micros["plain numpy, in one batch"]
    print(f"The numpy engine against plain numpy: {ratio:.2f}x ({verdict(ratio, 2, at_most=True)})")


def print_times(jobs: Jobs) -> dict[str, float]:
    """Print, and return, the microseconds of a generation, with ratios to the first job."""
    seconds = best_seconds({name: partial(*job) for name, job in jobs.items()}, 7)
    micros = {name: 1e6 * seconds[name] / jobs[name][1] for name in jobs}
    first = next(iter(micros.values()))
    for name, each in micros.items():
        print(f"{name:32} {each:10.1f} us a generation {each / first:8.2f}x")
    return micros


def report(population: str, jobs: Jobs, target: float) -> None:
    micros = print_times(jobs)
    ratio = min(each for name, each in micros.items() if "JAX" in name) / micros["gamelearn"]
    print(f"The {population} population against JAX: {ratio:.2f}x ({verdict(ratio, target)})")


def equivariant_speed() -> None:
    import _jax_equivariant as peer

    networks, end, draws = trained_on_known_draws("equivariant")
    for form in peer.FORMS:
        outputs = peer.train(form, networks, *draws)
        np.testing.assert_allclose(outputs, [network[-1] for network in end], atol=0.01)
    trial = best_seconds({form: partial(peer.fit, 1_000, form, networks) for form in peer.FORMS}, 3)
    jobs = {"gamelearn": (partial(fit, topologies="equivariant"), 30_000)}
    for form in sorted(trial, key=trial.get)[:2]:
        name = f"JAX, {', '.join(map(str, form))}"
        jobs[name] = partial(peer.fit, form=form, networks=networks), 8_000
    for solver in "adam", "variable_step", "conjugate_gradient":
        jobs[solver] = partial(fit, topologies="equivariant", solver=solver), 20_000
    jobs["numpy engine"] = partial(fit, topologies="equivariant", engine="numpy"), 50
    report("equivariant", jobs, target=2)


def trained_on_known_draws(population: str, engine: str = "numba") -> tuple[list, list, tuple]:
    """Return networks before and after training, and the draws, to check a peer against."""
    n_generations = 1_000
    games = GameSampler(3, random_state=0).sample(n_generations)
    learner = PopulationLearner(population, engine=engine, checkpoints=[0], random_state=0)
    start, end = (kept.networks for kept in learner.fit(games).checkpoints_.values())
    seating, uniforms = draw_seats(0, range(n_generations), n_agents=10, n_rounds=1)
    return start, end, (games, seating, uniforms[:, 0])


def peak() -> None:
    """Set the paper's population beside loops that only compute, or only move its weights."""
    import _peak

    sizes = [n_inputs * n_units for n_inputs, n_units in pairwise(_numpy_peer.WIDTHS)]
    n_weights = 10 * sum(sizes)
    n_products = 3 * n_weights - 10 * sizes[0]  # forward, update, and back to all but the inputs
    micros = print_times(
        {
            "gamelearn": (fit, 100_000),
            "its multiply-adds alone": (partial(_peak.multiply_add, n_products), 100_000),
            "its loads and stores alone": (partial(_peak.read_and_update, n_weights), 100_000),
        }
    )
    rate = n_products / micros["gamelearn"] / 1e3
    share = micros["its multiply-adds alone"] / micros["gamelearn"]
    print(f"{rate:.1f} billion multiply-adds a second, which is {share:.0%} of the peak")


def learning() -> None:
    """Joint play in fresh games with one pure equilibrium, over five seeds."""
    shapes = (3, 3), (2, 4), (5, 5)
    tests = [GameSampler(shape, mix=1, random_state=2008).sample(20_000) for shape in shapes]
    fit(10, "equivariant")  # compiles
    for n_generations in 100_000, 1_500_000:
        scores, seconds = [], []
        for seed in range(5):
            learner = PopulationLearner(
                "equivariant", n_generations=n_generations, random_state=seed
            )
            start = time.perf_counter()
            learner.fit(GameSampler(3))
            seconds.append(time.perf_counter() - start)
            scores.append([learner.score(games) for games in tests])
        print(f"{n_generations:,} generations, in {min(seconds):.1f} to {max(seconds):.1f} s:")
        for shape, in_shape in zip(shapes, zip(*scores)):
            print(f"  {shape}: {min(in_shape):.3f} to {max(in_shape):.3f}")


class SignSteps(Solver):
    """A solver of one's own, which trains in numpy."""

    def step(self, gradient: np.ndarray, state: Any, learning_rate: float) -> np.ndarray:
        return -learning_rate * np.sign(gradient)


def parts() -> None:
    """What each part costs the paper's population."""
    ring = NetworkMatching([(place, (place + 1) % 10) for place in range(10)])
    settings = {
        "no part": {},
        "Adam": {"solver": "adam"},
        "variable step": {"solver": "variable_step"},
        "conjugate gradients": {"solver": "conjugate_gradient"},
        "two rounds, with memory": {"n_rounds": 2, "memory": 1},
        "ring": {"matching": ring},
        "wealth": {"matching": "wealth"},
        "partner": {"matching": "partner"},
        "random death": {"turnover": "random"},
        "death by poverty": {"turnover": "poverty"},
    }
    jobs = {name: (partial(fit, **params), 20_000) for name, params in settings.items()}
    jobs["a solver of one's own"] = partial(fit, solver=SignSteps()), 1_000
    print_times(jobs)


def growth() -> None:
    """Whether the time of Equivariant agents is linear in generations, agents and cells."""
    sizes = [(10, 3, 10_000), (10, 3, 100_000), (100, 3, 3_000), (1000, 3, 1_000)]
    sizes += [(10, 6, 5_000), (10, 12, 2_000), (10, 48, 100)]
    jobs = {
        (n_agents, n, count): partial(fit, count, [Equivariant()] * n_agents, n, checkpoints=[])
        for n_agents, n, count in sizes
    }
    for (n_agents, n, count), seconds in best_seconds(jobs, 3).items():
        each = 1e9 * seconds / (count * n_agents * n**2)
        print(
            f"{n_agents:5} agents, {n}x{n}, {count:,} generations: {each:.0f} ns an agent, cell "
            "and generation"
        )


def scale() -> None:
    setup = (
        "from gamelearn import GameSampler, PopulationLearner\n"
        "PopulationLearner(n_generations=10).fit(GameSampler(3))"
    )
    for n_agents, n_generations in (10, 10**6), (10, 10**7), (30, 300_000), (100, 100_000):
        learner = f"PopulationLearner([(50, 50, 50)] * {n_agents}, n_generations={n_generations})"
        seconds, peak = run_apart(setup, f"{learner}.fit(GameSampler(3))")
        each = 1e6 * seconds / n_generations / n_agents
        print(
            f"{n_agents:4} agents, {n_generations:>10,} generations: {seconds:6.1f} s, {each:.2f} "
            f"us an agent and generation, {peak:.0f} MB ({verdict(peak, 600, at_most=True)})"
        )


if __name__ == "__main__":
    print(describe_cpu())
    if "--scale" in sys.argv:
        scale()
        growth()
    elif "--learning" in sys.argv:
        learning()
    elif "--peak" in sys.argv:
        peak()
    elif "--parts" in sys.argv:
        parts()
    else:
        speed("homogeneous")
        speed("heterogeneous")
        numpy_speed()
        equivariant_speed()
