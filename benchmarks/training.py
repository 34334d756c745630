"""Training speed beside JAX, numpy and scikit-learn; with --scale, time and memory at size."""

import sys
from functools import partial

from _timing import best_seconds, describe_cpu, run_apart, use_one_core, verdict

use_one_core()

import numpy as np  # noqa: E402
from sklearn.neural_network import MLPClassifier  # noqa: E402

from gamelearn import GameSampler, PopulationLearner  # noqa: E402
from gamelearn.games import swap_players  # noqa: E402


def fit(n_generations: int, topologies: str = "homogeneous", engine: str = "numba") -> None:
    learner = PopulationLearner(topologies, n_generations=n_generations, engine=engine)
    learner.fit(GameSampler(3))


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
        jobs |= {
            "numpy engine": (partial(fit, engine="numpy"), 500),
            "scikit-learn": (fit_sklearn, 20),
        }
    seconds = best_seconds({name: partial(*job) for name, job in jobs.items()}, 7)
    micros = {name: 1e6 * seconds[name] / jobs[name][1] for name in jobs}
    for name, each in micros.items():
        print(f"{name:24} {each:10.1f} us a generation {each / micros['gamelearn']:8.2f}x")
    ratio = min(each for name, each in micros.items() if "JAX" in name) / micros["gamelearn"]
    print(f"The {population} population against JAX: {ratio:.2f}x ({verdict(ratio, 2.5)})")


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
    else:
        speed("homogeneous")
        speed("heterogeneous")
