"""
How many sessions does my experiment need?
==========================================

Two stag hunts, with eight strangers in a session. The forecast may be wrong about the size of the
effect, which more sessions cannot mend, so the power rises more slowly than if it were exact.
"""

import matplotlib.pyplot as plt

from gamelearn.datasets import Design
from gamelearn.planning import power
from gamelearn.plotting import PowerDisplay

hunts = {"safe": [[9, 0], [6.5, 5.5]], "bold": [[9, 0], [5.5, 4.5]]}
design = Design("random", n_players=8, n_periods=20, n_sessions=6)
result = power(hunts, "pretrained", design)
print(result)

PowerDisplay(result).plot()
plt.show()
