"""
Why do contributions to a public good decay?
============================================

Conditional cooperators in groups of four, who differ in how they respond to the others. If they
give a little less than they see, the group ends near nothing. Shades are the shares of each
contribution, and dots their mean.
"""

import matplotlib.pyplot as plt

from gamelearn.datasets import Design
from gamelearn.dynamics import ConditionalCooperation
from gamelearn.games import make_public_goods
from gamelearn.plotting import DistributionDisplay

game = make_public_goods(n_players=4, endowment=20, mpcr=0.4)
design = Design("fixed", n_players=24, n_sessions=10, n_periods=15)
people = ConditionalCooperation(base=0, persistence=0.5, spread=0.08, habits=True)

_, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for ax, slope in zip(axes, [0.5, 0.25]):
    model = people.with_values({"slope": slope, "sd(slope)": 0.1, "roundness": 0.5})
    runs = model.simulate(game, design=design, random_state=0)
    DistributionDisplay(runs.sum(axis=0), game.actions).plot(ax)
    ax.set(xlabel=f"Period, with a slope of {slope}", ylabel="Contribution")
plt.show()
