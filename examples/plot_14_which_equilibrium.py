"""
Which equilibrium matters?
==========================

This game has three equilibria. Only the pure one is evolutionarily stable. Yet the even mixture
attracts most populations under the replicator equation, and the logit equilibria select it too. The
pure equilibrium lies on a second branch, which exists only at high precision.
This is Zeeman's game.
"""

import matplotlib.pyplot as plt

from gamelearn.games import Game, make_symmetric
from gamelearn.plotting import BranchDisplay, PhaseDisplay
from gamelearn.solvers import evolutionarily_stable, nash_equilibria

game = Game(make_symmetric([[0, 6, -4], [-3, 0, 5], [-1, 3, 0]]), row_labels="ABC")
print(nash_equilibria(game).to_frame(fractions=True))
print(evolutionarily_stable(game).to_frame())

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")
PhaseDisplay.from_replicator(game, ax=left)
BranchDisplay.from_game(game, ax=right)
plt.show()
