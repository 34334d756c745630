"""Maximum likelihood for a few bounded parameters, with standard errors."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from gamelearn._utils.typing import Array

Values: TypeAlias = Mapping[str, float]

#: Probabilities are kept above this inside logarithms.
TINY = 1e-300
_STEP = 1e-3  # of the finite differences behind the standard errors, relative to the estimate


class Parameter(NamedTuple):
    """A parameter's usual value, which also sets its scale, and its bounds."""

    start: float
    low: float
    high: float


def log_likelihood(counts: Array, proba: Array) -> Array:
    """Return the log-likelihood of counts along the last axis, with no multinomial coefficient."""
    return (counts * np.log(np.maximum(proba, TINY))).sum(axis=-1)


def maximize(
    objective: Callable[[Values], float],
    parameters: Mapping[str, Parameter],
    n_choices: float,
    *,
    shares: Sequence[str] = (),
    n_starts: int = 3,
) -> pd.DataFrame:
    """Maximise a log-likelihood; the parameters named in ``shares`` sum to at most 1.

    Return each parameter's ``estimate``, ``std_err`` and ``status``. The status is "ok",
    "at bound" or "not identified", and the standard error is NaN unless it is "ok".
    """
    names = pd.Index(list(parameters), name="parameter")
    start, low, high = np.array(list(parameters.values()), dtype=float).reshape(-1, 3).T
    scale = np.maximum(np.abs(start), 0.01 * np.minimum(high - low, 1))
    is_share = names.isin(shares)

    def loss(values: Array) -> float:
        return -objective(dict(zip(parameters, values.tolist())))

    best, rng = start, np.random.default_rng(0)
    for attempt in range(n_starts if len(names) else 0):
        guess = np.clip(start * np.exp(rng.normal(0, 0.7, len(start)) * bool(attempt)), low, high)
        guess[is_share] /= max(1, 1.05 * guess[is_share].sum())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Values in x were outside bounds")
            found = minimize(
                lambda z: loss(z * scale) / n_choices,
                guess / scale,
                method="SLSQP",
                bounds=np.column_stack([low, high]) / scale[:, None],
                constraints={"type": "ineq", "fun": lambda z: 1 - (z * scale)[is_share].sum()},
                options={"ftol": 1e-11, "maxiter": 300},
            )
        best = min(best, np.clip(found.x * scale, low, high), key=loss)

    step = _STEP * np.maximum(np.abs(best), 0.1 * scale)
    at_bound = (best - 2 * step < low) | (best + 2 * step > high)
    at_bound |= is_share & (best[is_share].sum() + 2 * step[is_share].max(initial=0) > 1)
    best = np.where(np.abs(best) < 1e-12 * scale, 0.0, best)
    errors = np.full(len(names), np.nan)
    errors[~at_bound] = _standard_errors(loss, best, np.diag(step)[~at_bound])
    # An interval wider than all that is plausible says nothing about the parameter.
    is_vague = ~(errors < np.minimum((high - low) / 2, 2 * np.maximum(np.abs(best), scale)))
    status = np.select([at_bound, is_vague], ["at bound", "not identified"], "ok")
    errors[is_vague] = np.nan
    return pd.DataFrame({"estimate": best, "std_err": errors, "status": status}, index=names)


def _standard_errors(loss: Callable[[Array], float], best: Array, steps: Array) -> Array:
    """Invert the observed information. A flat direction gives its parameters a huge error."""
    curvature = np.empty((len(steps), len(steps)))
    for i, j in zip(*np.triu_indices(len(steps))):
        plus, minus = steps[i] + steps[j], steps[i] - steps[j]
        total = loss(best + plus) + loss(best - plus) - loss(best + minus) - loss(best - minus)
        curvature[i, j] = curvature[j, i] = total / 4
    values, vectors = np.linalg.eigh(curvature)
    # Below this, curvature is the error of the finite differences.
    is_flat = values <= max(1e-7 * values.max(initial=0), 1e-13 * abs(loss(best)))
    variances = vectors**2 @ (1 / np.where(is_flat, 1e-11, values))
    return np.sqrt(variances) * steps.sum(axis=1)
