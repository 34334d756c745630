"""Whatever a later numba changes, a user gets right results and one warning."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from gamelearn import GameSampler, PopulationLearner
from gamelearn._utils.compile import kernel
from gamelearn.population import Equivariant

WORK = """
import json, warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    {change}
    from gamelearn import GameSampler, PopulationLearner
    from gamelearn.population import Equivariant
    games = GameSampler(3, random_state=0).sample(5000)
    found = []
    for agents in [(3,)] * 2, [Equivariant((4,))] * 2:
        learner = PopulationLearner(agents, n_generations=20, random_state=0).fit(games)
        found.append(learner.predict_proba(games)[:5].tolist())
print(json.dumps([found, [str(w.message) for w in caught if w.category is UserWarning]]))
"""
CHANGES = {
    "numba does not load": "import sys; sys.modules['numba'] = None",
    "a class is gone": "from numba.core import caching; del caching.FunctionCache",
    "a module is gone": "import numba, sys; sys.modules['numba.core.ccallback'] = None",
    "a signature differs": "import numba.core.ccallback as c; c.CFunc.__init__ = lambda self: None",
    "an option is gone": "from numba.core.cpu import CPUTargetOptions as c;"
    " del c.__base__.no_cfunc_wrapper",
    "an intrinsic gives another result": "import gamelearn.population._simd as s;"
    " s._Code.muladd = lambda self, a, b, c: c",
    "memory is laid out otherwise": "import gamelearn.population._numba_engine as e; e.STRIP += 8",
}


@pytest.fixture(scope="module")
def by_numpy():
    games = GameSampler(3, random_state=0).sample(5000)
    learners = [
        PopulationLearner(agents, n_generations=20, engine="numpy", random_state=0).fit(games)
        for agents in ([(3,)] * 2, [Equivariant((4,))] * 2)
    ]
    return [learner.predict_proba(games[:5]) for learner in learners]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_costs_one_warning(change, by_numpy, tmp_path):
    environment = dict(os.environ)
    if "intrinsic" in change or "option" in change:  # or what was compiled before would be used
        environment["NUMBA_CACHE_DIR"] = str(tmp_path)
    script = WORK.format(change=CHANGES[change])
    output = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    found, messages = json.loads(output)
    np.testing.assert_allclose(found, by_numpy, atol=1e-7)
    assert len(messages) == 1
    assert "cannot use this version of numba" in messages[0]


def test_a_kernels_own_error_is_not_blamed_on_numba():
    @kernel
    def refusing(value):
        raise ValueError("no")

    with pytest.raises(ValueError, match="no"):
        refusing(1)
    assert refusing.compiled is not None
