"""
What does sophistication buy?
=============================

The paper's heterogeneous population runs from a linear agent to three layers of fifty. Wider
networks earn more, and they are much better at foreseeing an opponent's dominant action.
"""

import matplotlib.pyplot as plt

from gamelearn import GameSampler, PopulationLearner, analysis

sampler = GameSampler(n_actions=3, random_state=0)
learner = PopulationLearner("heterogeneous", n_generations=500_000, random_state=0).fit(sampler)
seen = analysis.observe(learner, sampler.sample(20_000))
payoffs = analysis.mean_payoffs(seen, by_agent=True).query("n_equilibria == 'any'")
foresight = analysis.dominance_play(seen, by_agent=True).query("measure == 'iterated'")

names = [str(topology) if topology else "linear" for topology in learner.topologies_]
figure, (left, right) = plt.subplots(1, 2, sharey=True, layout="constrained")
left.barh(names, payoffs["payoff"])
left.set(xlabel="Mean payoff", ylabel="Hidden layers")
right.barh(names, foresight["probability"])
right.set(xlabel="Best reply to a dominant action")
plt.show()
