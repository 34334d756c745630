"""Steps along a branch of logit equilibria (Turocy 2005).

A point is the logs of both players' probabilities, then the precision. The branch is followed
by arc length, so it may turn back in precision.
"""

import numpy as np

from gamelearn._utils.compile import kernel
from gamelearn._utils.typing import Array

_BIFURCATION_STEP, _SMALLEST_STEP = 1e-6, 1e-12  # times one plus the precision
_TOLERANCE = 1e-11
_MAX_STEPS = 100_000
_WORK_PER_CALL = 30_000_000
_STEP, _ORIENTATION, _N_DONE, _N_STEPS = range(4)


@kernel
def advance(
    payoffs: Array,
    n_rows: int,
    targets: Array,
    points: Array,
    tangents: Array,
    progress: Array,
    logs: Array,
    first: int,
) -> int:
    """Step along the branches for a while. Return the game to go on with, or -1 if stuck."""
    size = points.shape[1]
    system, along_precision = np.empty((size, size + 2)), np.zeros(size)
    trial, tangent, landing = np.empty(size), np.empty(size), np.empty(size)
    along_precision[-1] = 1.0
    work = 0
    for game in range(first, len(payoffs)):
        point, heading, state = points[game], tangents[game], progress[game]
        matrix, levels = payoffs[game], targets[game]
        if state[_STEP] == 0:
            state[_ORIENTATION] = correct(matrix, n_rows, point, along_precision, heading, system)
            state[_STEP] = 0.5
        while state[_N_DONE] < len(levels):
            if work > _WORK_PER_CALL:
                return game
            work += size**3 + 1000
            step, scale = state[_STEP], 1 + point[-1]
            state[_N_STEPS] += 1
            if step < _SMALLEST_STEP * scale or state[_N_STEPS] > _MAX_STEPS:
                return -1
            for i in range(size):
                trial[i] = landing[i] = point[i] + step * heading[i]
            orientation = correct(matrix, n_rows, trial, heading, tangent, system)
            cosine = miss = 0.0
            for i in range(size):
                cosine += heading[i] * tangent[i]
                miss = max(miss, abs(np.exp(trial[i]) - np.exp(landing[i])) if i < size - 1 else 0)
            # A flip of orientation is a jump to another branch, unless it survives tiny steps.
            jumped = orientation != state[_ORIENTATION] and step > _BIFURCATION_STEP * scale
            # A turning point is approached slowly if the next precision may lie on its tip.
            level = levels[int(state[_N_DONE])]
            on_tip = heading[-1] > 0 > tangent[-1] and point[-1] + step * heading[-1] > level
            is_rough = orientation == 0 or cosine < 0.98 or miss > 0.01
            if is_rough or jumped or (on_tip and step > _BIFURCATION_STEP * scale):
                state[_STEP] /= 2
                continue

            n_done = int(state[_N_DONE])
            while n_done < len(levels) and levels[n_done] <= trial[-1]:
                share = (levels[n_done] - point[-1]) / (trial[-1] - point[-1])
                for i in range(size):
                    landing[i] = point[i] + share * (trial[i] - point[i])
                if correct(matrix, n_rows, landing, along_precision, landing[:0], system) == 0:
                    break
                for i in range(size - 1):
                    logs[game, n_done, i] = landing[i]
                n_done += 1
            state[_N_DONE] = n_done
            if n_done < len(levels) and levels[n_done] <= trial[-1]:
                state[_STEP] /= 2
                continue
            for i in range(size):
                point[i], heading[i] = trial[i], tangent[i]
            state[_ORIENTATION] = orientation
            state[_STEP] *= 2.0 if cosine > 0.997 else 1.1
    return len(payoffs)


@kernel
def correct(
    payoffs: Array, n_rows: int, point: Array, normal: Array, tangent: Array, system: Array
) -> float:
    """Move ``point`` onto the branch at right angles to ``normal``, by Newton's method.

    Fill ``tangent`` unless it is empty, and return the orientation there, or 0 on failure.
    """
    size = len(point)
    for _ in range(8):
        residual = _linearise(payoffs, n_rows, point, normal, system)
        orientation = _eliminate(system)
        if residual < _TOLERANCE:
            length = np.sqrt(np.sum(system[:, size + 1] ** 2))
            for i in range(len(tangent)):
                tangent[i] = system[i, size + 1] / length
            return orientation if len(tangent) else 1.0
        for i in range(size):
            point[i] -= system[i, size]
    return 0.0


@kernel
def _linearise(payoffs: Array, n_rows: int, point: Array, normal: Array, system: Array) -> float:
    """Write the Jacobian, the residuals and the tangent's equation. Return the largest residual."""
    n, precision, largest = len(payoffs), point[-1], 0.0
    proba = np.exp(point[:n])
    system[:] = 0.0
    for start, stop in ((0, n_rows), (n_rows, n)):
        top = start + np.argmax(point[start:stop])  # log-odds are taken against the likeliest
        for i in range(start, stop):
            if i == top:
                for j in range(start, stop):
                    system[i, j] = proba[j]
                    system[i, n + 1] += proba[j]
                system[i, n + 1] -= 1
                error = abs(system[i, n + 1])
            else:
                lead = 0.0
                for j in range(n):
                    gain = (payoffs[i, j] - payoffs[top, j]) * proba[j]
                    system[i, j] = -precision * gain
                    lead += gain
                system[i, i] += 1.0
                system[i, top] -= 1.0
                system[i, n] = -lead
                system[i, n + 1] = point[i] - point[top] - precision * lead
                error = abs(system[i, n + 1]) / (1 + 1e-3 * abs(precision))
            largest = max(largest, error) if np.isfinite(error) else np.inf
    for j in range(n + 1):
        system[n, j] = normal[j]
    system[n, n + 2] = 1.0
    return largest


@kernel
def _eliminate(system: Array) -> float:
    """Solve for the last two columns in place. Return the sign of the determinant, or 0."""
    size, sign = len(system), 1.0
    for k in range(size):
        best = k + np.argmax(np.abs(system[k:, k]))
        pivot = system[best, k]
        if not abs(pivot) > 0:
            return 0.0
        sign *= np.sign(pivot) * (1 if best == k else -1)
        for j in range(k, size + 2):
            system[best, j], system[k, j] = system[k, j], system[best, j] / pivot
        for i in range(size):
            factor = system[i, k]
            if i != k and factor != 0:
                for j in range(k, size + 2):
                    system[i, j] -= factor * system[k, j]
    return sign
