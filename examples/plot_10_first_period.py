"""
How much does the first period change a forecast?
=================================================

One dynamic, one game, five theories of the first period. In the lab, five of ten groups ended at A
and five at B. The starts with more diversity come closest.
"""

import matplotlib.pyplot as plt

from gamelearn.datasets import load_haruvy_stahl_games
from gamelearn.dynamics import EWA, forecast
from gamelearn.plotting import ForecastDisplay

game = load_haruvy_stahl_games()["16"]
initials = "hs99", "level1", "period0", "period0_sampled", "uniform"
table = forecast({name: EWA(initial=name) for name in initials}, game, n_runs=20_000)

ForecastDisplay(table).plot()
plt.show()
