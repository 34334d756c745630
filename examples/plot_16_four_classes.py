"""
What does a population follow, once it is tuned to be like people?
==================================================================

The four main classes together. A sampler draws the games, a grid search tunes the learner against
people, and a featurizer says which rules of thumb the winner follows. The people are those of
Haruvy and Stahl's five games. The search has seen them all, so a paper would score the winner on
another study.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV

from gamelearn import GameSampler, HeuristicFeaturizer, HumanDataScorer, PopulationLearner
from gamelearn.choice import make_human_scorer
from gamelearn.datasets import load_haruvy_stahl

games = GameSampler(3, correlation=0.3, random_state=0).sample(40_000)
people = load_haruvy_stahl()

grid = {"topologies": [[()] * 4, [(30, 30)] * 4], "learning_rate": [0.003, 0.03]}
scoring = make_human_scorer(people, scoring="likelihood")
search = GridSearchCV(PopulationLearner(random_state=0), grid, scoring=scoring, cv=2).fit(games)
model = HumanDataScorer(search.best_estimator_, scoring="likelihood").fit(people)
print(search.best_params_, model, sep="\n")

rules = {
    "level 1": "level1",
    "level 2": "level2",
    "maximax": "maximax",
    "kind": lambda games: games[:, 1].mean(axis=2),  # what the opponent gets
}
featurizer = HeuristicFeaturizer(heuristics=rules).fit(games, model.predict_proba(games))

plt.barh(featurizer.heuristics_, featurizer.coef_)
plt.xlabel("Coefficient in a conditional logit of the population's play")
plt.show()
