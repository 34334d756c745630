"""
Can twenty games tell the models apart?
=======================================

Forty simulated subjects follow a cognitive hierarchy in twenty random games. The comparison on
held-out games rules out equilibrium play, but the models that reason in steps stay close. For a
real study, get the games and counts from :func:`~gamelearn.datasets.read_experiment`.
"""

import matplotlib.pyplot as plt
import numpy as np

from gamelearn import GameSampler
from gamelearn.choice import CognitiveHierarchy, compare_models, make_models
from gamelearn.datasets import load_haruvy_stahl
from gamelearn.plotting import CalibrationDisplay, RankingDisplay

people = load_haruvy_stahl()
truth = CognitiveHierarchy().fit(people.games, people.counts)
games = GameSampler(n_actions=3, random_state=0).sample(20)
counts = np.random.default_rng(0).multinomial(40, truth.predict_proba(games))

names = "uniform", "noisy equilibrium", "logit QRE", "level-k", "cognitive hierarchy"
models = {name: make_models()[name] for name in names}
comparison = compare_models(models, games, counts)

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
RankingDisplay(comparison.table).plot(left)
CalibrationDisplay.from_comparison(comparison, ax=right)
plt.show()
