"""Economists' games on a grid of actions, in floats as users build them or in fractions."""

from fractions import Fraction

import numpy as np


def cournot(own, other, unit):
    return own * (unit - own - other)


def bertrand(own, other, unit):
    profit = (own - unit / 5) * (unit - own)
    return np.where(own < other, profit, np.where(own == other, profit / 2, 0 * profit))


def tullock(own, other, unit):
    total = own + other
    return np.where(total > 0, unit * own / np.where(total > 0, total, unit), unit / 2) - own


def all_pay(own, other, unit):
    return np.where(own > other, unit - own, np.where(own == other, unit / 2 - own, -own))


def weakest_link(own, other, unit):
    return unit * 6 / 10 + 2 * np.minimum(own, other) - own


FAMILIES = cournot, bertrand, tullock, all_pay, weakest_link


def computed(family, n, unit=1.0, dtype=np.float64):
    """Each player's payoffs come from a calculation of their own."""
    actions = np.linspace(0, unit, n, dtype=dtype)
    rows, cols = np.meshgrid(actions, actions, indexing="ij")
    return np.array([family(rows, cols, dtype(unit)), family(cols, rows, dtype(unit))])


def exact(family, n):
    """The unit is 1; another would only multiply the payoffs."""
    actions = np.array([Fraction(step, n - 1) for step in range(n)])
    rows, cols = np.meshgrid(actions, actions, indexing="ij")
    return np.array([family(rows, cols, Fraction(1)), family(cols, rows, Fraction(1))])
