"""
Does a population go for safety or for payoff?
==============================================

In a stag hunt, both players prefer to hunt the stag, but the hare is safe. Once the hare pays more
than half of the stag, hunting it is risk dominant. The networks switch near that point, although
the stag is payoff dominant throughout.
"""

import matplotlib.pyplot as plt
import numpy as np

from gamelearn import GameSampler, PopulationLearner
from gamelearn.games import make_symmetric
from gamelearn.solvers import risk_dominant

learner = PopulationLearner(n_generations=300_000, random_state=0).fit(GameSampler(2))

hare = np.linspace(0.01, 0.99, 50)
hunts = 2 * make_symmetric([[[1, 0], [h, h]] for h in hare]) - 1  # payoffs from -1 to 1

figure, ax = plt.subplots(layout="constrained")
ax.plot(hare, learner.predict_proba(hunts)[:, 0], label="The population")
ax.plot(hare, risk_dominant(hunts).cells[:, 0, 0], "--", label="Risk dominance")
ax.axhline(1, color="gray", linestyle=":", label="Payoff dominance")
ax.set(xlabel="The hare's payoff, as a share of the stag's", ylabel="Chance of hunting the stag")
ax.legend()
plt.show()
