"""The likelihood of single subjects under EWA, compiled. ``EWA.update`` is its oracle."""

from collections.abc import Sequence

import numpy as np

from gamelearn._utils.compile import kernel
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.dynamics._filter import Filter
from gamelearn.dynamics._responses import logs
from gamelearn.estimation import Values

_LARGEST_LEAD = 690.0  # its exponential is about 1 / TINY


def ewa_log_proba(follow: Filter, candidates: Sequence[Values]) -> Array:
    """Return what ``follow.log_proba`` would, for single subjects with no period 0."""
    # A block of single subjects has one side.
    side = follow.sides[0]
    cells = follow.cells[0]
    first = follow.first[0]
    values = follow.roles[0].payoffs @ side.other_shares
    first_logits = logs(first)
    step_ends = np.array([step.stop for step in cells.at_step])
    n_first = step_ends[0]  # the cells of the first step, before anything is learned
    n_actions = len(first)

    proba = np.empty((len(candidates), len(cells.agents)))
    proba[:, :n_first] = first[cells.actions[:n_first], cells.agents[:n_first]]
    leads = np.empty((n_actions - 1, len(cells.agents) - n_first))
    for place, candidate in enumerate(candidates):
        _find_leads(
            logits=first_logits.copy(order="C"),
            values=values,
            shares=side.shares,
            actions=cells.actions,
            agents=cells.agents,
            step_ends=step_ends,
            lam=float(candidate["lam"]),
            phi=float(candidate["phi"]),
            rho=float(candidate["rho"]),
            experience=float(candidate["n0"]),
            delta=float(candidate["delta"]),
            leads=leads,
        )
        odds_against = np.exp(leads, out=leads).sum(axis=0)
        eps = candidate["eps"]
        proba[place, n_first:] = (1 - eps) / (1 + odds_against) + eps / n_actions
    return np.log(np.maximum(proba, TINY, out=proba), out=proba)


@kernel
def _find_leads(
    logits: Array,
    values: Array,
    shares: Array,
    actions: Array,
    agents: Array,
    step_ends: Array,
    lam: float,
    phi: float,
    rho: float,
    experience: float,
    delta: float,
    leads: Array,
) -> None:
    """For each choice after the first step, write each other action's lead in logits over it.

    ``logits`` holds those of the first step, and is overwritten.
    """
    n_steps, n_actions, n_agents = values.shape
    for step in range(n_steps):
        grown = rho * experience + 1
        kept = phi * experience / grown
        gain = lam / grown
        experience = grown
        for action in range(n_actions):
            for agent in range(n_agents):
                weight = delta + (1 - delta) * shares[step, action, agent]
                reward = weight * values[step, action, agent]
                logits[action, agent] = kept * logits[action, agent] + gain * reward

        for cell in range(step_ends[step], step_ends[step + 1]):
            chosen = actions[cell]
            agent = agents[cell]
            for rival in range(n_actions - 1):
                action = rival if rival < chosen else rival + 1
                lead = logits[action, agent] - logits[chosen, agent]
                leads[rival, cell - step_ends[0]] = min(lead, _LARGEST_LEAD)
