"""
Does what is learned in 3x3 games carry over?
=============================================

``Equivariant`` agents work on the cells of the matrix, so they can play shapes that they have never
seen. These grew on 3x3 games alone, and meet in equilibrium far more often than chance in all.
"""

import matplotlib.pyplot as plt

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import Equivariant

learner = PopulationLearner([Equivariant()] * 10, n_generations=100_000, random_state=0)
learner.fit(GameSampler(3))

shapes = [(2, 2), (2, 4), (3, 3), (4, 4), (5, 5), (8, 8)]
names = [f"{n_rows}x{n_cols}" for n_rows, n_cols in shapes]
scores = [learner.score(GameSampler(s, mix=1, random_state=0).sample(1000)) for s in shapes]

_, ax = plt.subplots()
ax.bar(names, scores, label="The agents")
ax.plot(names, [1 / (n_rows * n_cols) for n_rows, n_cols in shapes], "ko", label="Chance")
ax.set(xlabel="Games with one pure equilibrium", ylabel="Joint equilibrium play", ylim=(0, 1))
ax.legend()
plt.show()
