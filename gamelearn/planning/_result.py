"""The answer of a power analysis."""

import textwrap
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_real
from gamelearn._utils.words import LINE_WIDTH, counted
from gamelearn.datasets import Design


class Findings(NamedTuple):
    """What either kind of test gives. ``curves`` has the number of each row's ``pair``."""

    question: str
    method: str
    pairs: pd.DataFrame
    curves: pd.DataFrame
    means: pd.DataFrame | None
    cautions: list[str]

    @property
    def weakest(self) -> pd.Series:
        """The pair with the lowest power."""
        return self.pairs.loc[self.pairs["power"].idxmin()]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Power:
    """The chance that a planned experiment gives a significant result. :func:`power` makes it.

    With more than two treatments, the first four figures are those of the weakest pair.
    :class:`~gamelearn.plotting.PowerDisplay` draws the curve.

    Attributes
    ----------
    power, std_err : float
        For the design, with the error of the simulation.
    curve : DataFrame
        The ``power`` and its ``std_err``, by the ``n_sessions`` of each treatment. For the
        first table's test, ``if_exact`` is the power if the model had no error of its own.
    sessions_needed : int or None
        In each treatment, for the ``target``. None if the curve does not get there.
    pairs : DataFrame
        Those figures for each ``baseline`` and ``treatment``, with the expected ``difference``.
    means : DataFrame or None
        By treatment: the outcome's expected ``mean``, its ``std`` between units, and ``n_units``.
    earnings : DataFrame
        What :meth:`payments` gives in the games' own unit.
    question : str
        What is tested.
    designs : dict of Design
    alpha, target : float
    notes, cautions : tuple of str
        The method, and how far to trust the answer.
    """

    question: str
    power: float
    std_err: float
    curve: pd.DataFrame
    sessions_needed: int | None
    pairs: pd.DataFrame
    means: pd.DataFrame | None
    earnings: pd.DataFrame
    designs: dict[Any, Design]
    alpha: float
    target: float
    notes: tuple[str, ...]
    cautions: tuple[str, ...]

    def payments(self, per_point: float = 1.0, show_up_fee: float = 0.0) -> pd.DataFrame:
        """Return what subjects can expect to be paid, if all periods count.

        Parameters
        ----------
        per_point : float, default=1
            The money that one unit of payoff is worth.
        show_up_fee : float, default=0

        Returns
        -------
        DataFrame
            For each ``treatment`` and ``player``: a subject's ``mean``, the range from ``low`` to
            ``high`` that holds 90% of them, and the ``total`` for all ``n_subjects``.
        """
        per_point = check_real(per_point, "per_point", 0, ends="()")
        show_up_fee = check_real(show_up_fee, "show_up_fee", 0)
        table = self.earnings.copy()
        table[["mean", "low", "high"]] = show_up_fee + per_point * table[["mean", "low", "high"]]
        return table.assign(total=table["n_subjects"] * table["mean"])

    def summary(self) -> str:
        """Say the answer in two sentences."""
        sessions = sorted({design.n_sessions for design in self.designs.values()})
        planned = "the planned sessions"
        if len(sessions) == 1:
            planned = f"{counted(sessions[0], 'session')} in each treatment"
        weakest = strongest = ""
        if len(self.pairs) > 1:
            weakest = " in the weakest pair"
            strongest = f", and {self.pairs['power'].max():.0%} in the strongest"
        needed = f"more than {counted(self.curve['n_sessions'].max(), 'session')}"
        if self.sessions_needed is not None:
            needed = counted(self.sessions_needed, "session")
        return (
            f"With {planned}, the power at the {100 * self.alpha:g}% level is "
            f"{self.power:.0%}{weakest} (simulation error {100 * self.std_err:.1f} points)"
            f"{strongest}. A power of {self.target:.0%}{weakest} takes {needed} in each."
        )

    def __repr__(self) -> str:
        paragraphs = self.summary(), " ".join(self.notes), *self.cautions
        return "\n".join([self.question, *(textwrap.fill(p, LINE_WIDTH) for p in paragraphs)])


def sessions_for(curve: pd.DataFrame, target: float) -> int | None:
    """Return where a curve first reaches the target, between its points if they lie apart."""
    sizes, powers = curve["n_sessions"].to_numpy(), curve["power"].to_numpy()
    if powers.max() < target:
        return None
    place = int(np.argmax(powers >= target))
    around = slice(max(place - 1, 0), place + 1)
    return ceil(np.interp(target, powers[around], sizes[around]))
