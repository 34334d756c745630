"""The shapes that a sampler draws."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from gamelearn._utils.checks import check_integer, check_real
from gamelearn.games import Shape

MAX_ACTIONS = 1_000


def check_shapes(n_actions: object) -> dict[Shape, float]:
    """Return the chance of each shape that a sampler's ``n_actions`` stands for."""
    if isinstance(n_actions, Mapping):
        entries = list(n_actions.items())
    elif isinstance(n_actions, list) and _is_pair(n_actions):
        a, b = n_actions
        raise ValueError(
            f"n_actions={n_actions} could be one shape or two sizes; write ({a}, {b}) or "
            f"[({a}, {a}), ({b}, {b})]."
        )
    elif isinstance(n_actions, list | tuple | range) and not _is_pair(n_actions):
        entries = [(shape, 1) for shape in n_actions]
    else:
        entries = [(n_actions, 1)]
    if not entries:
        raise ValueError(f"n_actions must name at least one shape; got {n_actions!r}.")
    weights: dict[Shape, float] = {}
    for entry, weight in entries:
        shape = _check_shape(entry)
        weight = check_real(weight, "Each weight in n_actions", 0, ends="()")
        weights[shape] = weights.get(shape, 0) + weight
    total = sum(weights.values())
    return {shape: weight / total for shape, weight in weights.items()}


def _is_pair(entry: Any) -> bool:
    if not isinstance(entry, list | tuple) or len(entry) != 2:
        return False
    return all(isinstance(count, Integral) for count in entry)


def _check_shape(entry: Any) -> Shape:
    n_rows, n_cols = entry if _is_pair(entry) else (entry, entry)
    return (
        check_integer(n_rows, "n_actions", 2, MAX_ACTIONS),
        check_integer(n_cols, "n_actions", 2, MAX_ACTIONS),
    )
