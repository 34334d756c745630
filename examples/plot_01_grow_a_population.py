"""
Do networks that only play each other find equilibria?
======================================================

Six networks play 200,000 random 2x2 games. Each learns only the best reply to what its opponent
just did, yet pairs come to meet in an equilibrium far more often than chance would have it: 25% in
games with one pure equilibrium, and 50% in games with two.
"""

import matplotlib.pyplot as plt

from gamelearn import GameSampler, PopulationLearner
from gamelearn.plotting import TrainingDisplay

sampler = GameSampler(n_actions=2, random_state=0)
topologies = [(50, 50, 50)] * 6
learner = PopulationLearner(topologies, n_generations=200_000, random_state=0).fit(sampler)
print(f"On fresh games, pairs meet in an equilibrium {learner.score(sampler.sample(5000)):.0%}")

TrainingDisplay.from_estimator(learner)
plt.show()
