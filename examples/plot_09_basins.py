"""
Where does a group go from each start?
======================================

Game 16 of Haruvy and Stahl has two pure equilibria. Two dynamics draw the line between their basins
in different places, so the same first period can lead to different ends.
"""

import matplotlib.pyplot as plt

from gamelearn.datasets import load_haruvy_stahl_games
from gamelearn.dynamics import EWA, MentalReplicator
from gamelearn.plotting import PhaseDisplay

game = load_haruvy_stahl_games()["16"]

figure, axes = plt.subplots(1, 2, figsize=(8, 4.2), layout="constrained")
for dynamic, ax in zip((MentalReplicator(), EWA()), axes):
    PhaseDisplay.from_estimator(dynamic, game, ax=ax)
    ax.set_title(type(dynamic).__name__, y=-0.1)
plt.show()
