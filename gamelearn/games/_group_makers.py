"""The games that laboratories run in groups."""

from collections.abc import Iterable

import numpy as np

from gamelearn._utils.checks import check_integer, check_real
from gamelearn.games._group import GroupGame


def make_public_goods(
    n_players: int = 4,
    *,
    endowment: float = 20,
    mpcr: float = 0.4,
    contributions: Iterable[float] | None = None,
    continuous: bool = False,
) -> GroupGame:
    """Return a linear public goods game: ``endowment - own + mpcr * the group's total``.

    Parameters
    ----------
    n_players : int, default=4
    endowment : float, default=20
    mpcr : float, default=0.4
        The marginal per capita return: the multiplier over the number of players.
    contributions : sequence of numbers, optional
        By default the whole numbers from 0 to the endowment.
    continuous : bool, default=False
        Whether people could give any amount; see :class:`GroupGame`.

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> make_public_goods(4, endowment=20, mpcr=0.4).realized([0, 10, 20, 20])
    array([40., 30., 20., 20.])
    """
    endowment, mpcr = _numbers(endowment=endowment, mpcr=mpcr)
    if contributions is None:
        contributions = range(int(endowment) + 1)
    return GroupGame(
        lambda own, total: endowment - own + mpcr * total,
        n_players=n_players,
        actions=contributions,
        statistic="group_sum",
        continuous=continuous,
        title="Public goods",
    )


def make_minimum_effort(
    n_players: int = 4,
    *,
    efforts: Iterable[float] = range(1, 8),
    benefit: float = 20,
    cost: float = 10,
    base: float = 60,
) -> GroupGame:
    """Return a minimum-effort game: ``base + benefit * the group's minimum - cost * own``.

    The default payoffs are those of Van Huyck, Battalio and Beil (1990), in cents.

    Parameters
    ----------
    n_players : int, default=4
    efforts : sequence of numbers, default=range(1, 8)
    benefit, cost, base : float, default=20, 10 and 60

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> make_minimum_effort(3).realized([2, 7, 7])
    array([80., 30., 30.])
    """
    benefit, cost, base = _numbers(benefit=benefit, cost=cost, base=base)
    return GroupGame(
        lambda own, minimum: base + benefit * minimum - cost * own,
        n_players=n_players,
        actions=efforts,
        statistic="group_min",
        title="Minimum effort",
    )


def make_median_effort(
    n_players: int = 9,
    *,
    efforts: Iterable[float] = range(1, 8),
    benefit: float = 10,
    cost: float = 5,
    base: float = 60,
) -> GroupGame:
    """Return a median-effort game: ``base + benefit * median - cost * (median - own) ** 2``.

    The median is the group's. The default payoffs are those of Van Huyck, Battalio and Beil
    (1991), in cents.

    Parameters
    ----------
    n_players : int, default=9
        An odd number.
    efforts : sequence of numbers, default=range(1, 8)
    benefit, cost, base : float, default=10, 5 and 60

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> make_median_effort(3).realized([2, 4, 7])
    array([ 80., 100.,  55.])
    """
    benefit, cost, base = _numbers(benefit=benefit, cost=cost, base=base)
    return GroupGame(
        lambda own, median: base + benefit * median - cost * (median - own) ** 2,
        n_players=n_players,
        actions=efforts,
        statistic="group_median",
        title="Median effort",
    )


def make_volunteer(
    n_players: int = 6, *, benefit: float = 1, cost: float = 0.2, nobody: float = 0
) -> GroupGame:
    """Return a volunteer's dilemma, in which action 1 volunteers and 0 does not.

    Parameters
    ----------
    n_players : int, default=6
    benefit : float, default=1
        What everyone gets if somebody volunteers.
    cost : float, default=0.2
        What each volunteer pays.
    nobody : float, default=0
        What everyone gets if nobody volunteers.

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> make_volunteer(3, benefit=1, cost=0.2, nobody=0.2).values([0.5, 0.5])
    array([0.8, 0.8])
    """
    benefit, cost, nobody = _numbers(benefit=benefit, cost=cost, nobody=nobody)
    return GroupGame(
        lambda own, n_volunteers: np.where(n_volunteers > 0, benefit, nobody) - cost * own,
        n_players=n_players,
        actions=[0, 1],
        statistic="group_sum",
        title="Volunteer's dilemma",
    )


def make_market_entry(
    n_players: int = 6,
    *,
    capacity: float = 3,
    outside: float = 0,
    gain: float = 1,
    loss: float = 1,
    slope: float | None = None,
) -> GroupGame:
    """Return an entry game, in which action 1 enters and 0 stays out.

    Parameters
    ----------
    n_players : int, default=6
    capacity : float, default=3
    outside : float, default=0
        What staying out pays.
    gain, loss : float, default=1
        An entrant gets ``gain`` more than that if no more than ``capacity`` enter, and otherwise
        ``loss`` less. This is the El Farol bar.
    slope : float, optional
        If given, an entrant gets ``outside + slope * (capacity - entrants)`` instead.

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> make_market_entry(4, capacity=2).realized([[1, 1, 0, 0], [1, 1, 1, 0]])
    array([[ 1.,  1.,  0.,  0.],
           [-1., -1., -1.,  0.]])
    """
    capacity, outside, gain, loss = _numbers(
        capacity=capacity, outside=outside, gain=gain, loss=loss
    )
    if slope is not None:
        _numbers(slope=slope)

    def payoff(own: float, n_entrants: float) -> object:
        if slope is None:
            return outside + own * np.where(n_entrants <= capacity, gain, -loss)
        return outside + own * slope * (capacity - n_entrants)

    return GroupGame(
        payoff, n_players=n_players, actions=[0, 1], statistic="group_sum", title="Market entry"
    )


def make_cournot(
    n_players: int = 4,
    *,
    intercept: float = 100,
    slope: float = 1,
    cost: float = 1,
    quantities: Iterable[float] = range(101),
) -> GroupGame:
    """Return a Cournot market: ``(price - cost) * own``.

    The price is ``intercept - slope * the group's total``, or 0 if that is negative. The game is
    ``continuous``.

    Parameters
    ----------
    n_players : int, default=4
    intercept, slope, cost : float, default=100, 1 and 1
    quantities : sequence of numbers, default=range(101)

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> make_cournot(3).realized([20, 25, 30])
    array([480., 600., 720.])
    """
    intercept, slope, cost = _numbers(intercept=intercept, slope=slope, cost=cost)
    return GroupGame(
        lambda own, total: (np.maximum(intercept - slope * total, 0) - cost) * own,
        n_players=n_players,
        actions=quantities,
        statistic="group_sum",
        continuous=True,
        title="Cournot",
    )


def make_beauty_contest(
    n_players: int = 15,
    *,
    factor: float = 2 / 3,
    guesses: Iterable[float] = range(101),
    power: int = 2,
) -> GroupGame:
    """Return a beauty contest: ``-abs(own - factor * the group's mean) ** power``.

    Players so aim at the target, as the literature's levels of reasoning do. A prize for the
    closest guess is :ref:`another payoff <contest>`. The game is ``continuous``.

    Parameters
    ----------
    n_players : int, default=15
    factor : float, default=2/3
    guesses : sequence of numbers, default=range(101)
    power : {1, 2}, default=2
        With 2, the best guess is the expected target, and the group's size costs no time.

    Returns
    -------
    GroupGame

    Examples
    --------
    >>> game = make_beauty_contest(15, factor=2 / 3)
    >>> int(game.values(np.full(101, 1 / 101)).argmax())
    33
    """
    factor = check_real(factor, "factor", 0)
    power = check_integer(power, "power", 1, 2)
    return GroupGame(
        lambda own, mean: -(np.abs(own - factor * mean) ** power),
        n_players=n_players,
        actions=guesses,
        statistic="group_mean",
        continuous=True,
        title="Beauty contest",
    )


#: The makers, by the names that commands take.
GROUP_MAKERS = {
    "public_goods": make_public_goods,
    "minimum_effort": make_minimum_effort,
    "median_effort": make_median_effort,
    "volunteer": make_volunteer,
    "market_entry": make_market_entry,
    "cournot": make_cournot,
    "beauty_contest": make_beauty_contest,
}


def _numbers(**given: float) -> list[float]:
    return [check_real(value, name, -np.inf) for name, value in given.items()]
