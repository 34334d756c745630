"""
How much experience makes a network most like people?
=====================================================

``GridSearchCV`` runs over a population's checkpoints and the scale of the payoffs, and trains
nothing. The choices are the first periods of Haruvy and Stahl's five games. With so few, the best
cell is a rough guess.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV

from gamelearn import GameSampler, PopulationChoiceModel, PopulationLearner
from gamelearn.choice import GameKFold
from gamelearn.datasets import load_haruvy_stahl
from gamelearn.plotting import SearchDisplay

learner = PopulationLearner(n_generations=300_000, random_state=0).fit(GameSampler(3))
study = load_haruvy_stahl()

grid = {
    "generation": [1_000, 3_000, 10_000, 30_000, 100_000, 300_000],
    "scale": [0.2, 0.4, 0.6, 0.8, 1.0],
}
search = GridSearchCV(PopulationChoiceModel(learner), grid, cv=GameKFold(5))
print(search.fit(study.games, study.counts).best_params_)

SearchDisplay.from_estimator(search)
plt.show()
