"""The paper's populations, and the check of a user's own."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from gamelearn._utils.checks import check_integer, check_option
from gamelearn.population._network import Topology, count_weights

MAX_AGENTS = 10_000
MAX_WEIGHTS = 20_000_000

POPULATIONS: dict[str, tuple[Topology, ...]] = {
    "homogeneous": ((50, 50, 50),) * 10,
    "heterogeneous": ((), *((width,) * depth for width in (5, 20, 50) for depth in (1, 2, 3))),
}


def check_topologies(topologies: Any, n_actions: int) -> tuple[Topology, ...]:
    """Return one tuple of hidden layer sizes per agent."""
    if isinstance(topologies, str):
        check_option(topologies, "topologies", POPULATIONS)
        topologies = POPULATIONS[topologies]
    if not hasattr(topologies, "__len__") or not 2 <= len(topologies) <= MAX_AGENTS:
        size = f"{len(topologies):,}" if hasattr(topologies, "__len__") else repr(topologies)
        raise ValueError(
            f"topologies must list from 2 to {MAX_AGENTS:,} agents, such as "
            f"[(50, 50, 50)] * 10; got {size}."
        )
    checked = tuple(check_topology(topology) for topology in topologies)
    if (n_weights := count_weights(checked, n_actions)) > MAX_WEIGHTS:
        raise ValueError(
            f"These topologies have {n_weights:,} weights on {n_actions}x{n_actions} games; "
            f"the limit is {MAX_WEIGHTS:,}."
        )
    return checked


def check_topology(topology: Any) -> Topology:
    """Return one agent's hidden layer sizes."""
    if isinstance(topology, str | Integral) or not isinstance(topology, Iterable):
        raise ValueError(
            "topologies must hold one topology per agent: a tuple of hidden layer sizes, such as "
            f"(50, 50), (20,) or () for a linear agent; got {topology!r}."
        )
    name = f"Each layer size in the topology {topology!r}"
    return tuple(check_integer(width, name, 1) for width in topology)
