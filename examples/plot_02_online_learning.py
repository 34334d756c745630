"""
What happens when the games change?
===================================

``partial_fit`` goes on from where training stopped. This population grows up on games of all kinds,
and then meets only coordination games. It loses some of its skill at games with one equilibrium.
"""

import matplotlib.pyplot as plt

from gamelearn import GameSampler, PopulationLearner

tests = {n: GameSampler(2, mix=n, random_state=1).sample(2000) for n in (1, 2)}
learner = PopulationLearner([(20, 20)] * 10, random_state=0)
generations, scores = [], {n: [] for n in tests}
for mix in ["natural"] * 15 + [2] * 15:
    learner.partial_fit(GameSampler(2, mix=mix), n_generations=10_000)
    generations.append(learner.n_generations_)
    for n, games in tests.items():
        scores[n].append(learner.score(games))

figure, ax = plt.subplots(layout="constrained")
ax.plot(generations, scores[1], "o-", label="Games with one pure equilibrium")
ax.plot(generations, scores[2], "s--", label="Coordination games")
ax.axvline(150_000, color="gray", linestyle=":", label="The games change")
ax.set(xlabel="Generation", ylabel="Joint equilibrium play on fresh games")
ax.legend()
plt.show()
