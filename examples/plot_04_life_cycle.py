"""
Which heuristics rise, and which fall?
======================================

At each checkpoint, a conditional logit explains the networks' play by simple rules. Level 1 comes
first. Once it is common, the best reply to it, level 2, pays and takes over; then deeper levels
follow.
"""

import matplotlib.pyplot as plt

from gamelearn import GameSampler, PopulationLearner
from gamelearn.plotting import LifeCycleDisplay

sampler = GameSampler(n_actions=3, random_state=0)
learner = PopulationLearner(n_generations=400_000, random_state=0).fit(sampler)

LifeCycleDisplay.from_estimator(learner, sampler.sample(3000))
plt.show()
