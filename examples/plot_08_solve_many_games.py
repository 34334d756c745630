"""
How many equilibria does a game have?
=====================================

Without ties the number is always odd. With payoffs from 0 to 9, as in the lab, most 3x3 games are
degenerate, and an even number of extreme equilibria is common.
"""

import matplotlib.pyplot as plt
import numpy as np

from gamelearn.solvers import nash_equilibria

rng, shape = np.random.default_rng(0), (200_000, 2, 3, 3)
batches = {"Continuous payoffs": rng.random(shape), "Payoffs 0-9": rng.integers(0, 10, shape)}

figure, ax = plt.subplots(layout="constrained")
for (name, games), shift, hatch in zip(batches.items(), (-0.2, 0.2), ("", "//")):
    found = nash_equilibria(games)
    shares = np.bincount(found.counts, minlength=9)[1:9] / len(games)
    label = f"{name} ({found.degenerate.mean():.0%} degenerate)"
    ax.bar(np.arange(1, 9) + shift, shares, width=0.4, hatch=hatch, label=label)
ax.set(xlabel="Extreme equilibria", ylabel="Share of 3x3 games")
ax.legend()
plt.show()
