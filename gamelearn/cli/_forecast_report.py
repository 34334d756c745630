"""The forecast of ``gamelearn forecast``, in words and as a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gamelearn import plotting
from gamelearn.choice import PopulationChoiceModel
from gamelearn.cli._inputs import population_of_size
from gamelearn.cli._report import Section, write_report
from gamelearn.dynamics import (
    FORECASTING_INITIALS,
    Dynamic,
    by_region,
    forecast,
    is_symmetric,
    make_dynamics,
    region_threshold,
)
from gamelearn.games import Game
from gamelearn.plotting import Display, phase_paths

MODEL_GUIDE = (
    "A model is a dynamic and a first period. The dynamics are the mental replicator (mr), "
    "Erev-Roth, experience-weighted attraction (ewa), and logit best reply with inertia and "
    "adaptive expectations (lbriae). They are reconstructions, with parameters fitted to the "
    "tables of Haruvy and Stahl (2000) for 25 players in 3x3 games. The first period is uniform, "
    "level-1, their mixture of types (hs99), or the reply to a uniform period 0, which may be "
    "sampled."
)
_SHOWN = "ewa/hs99"


@dataclass(frozen=True)
class Outlook:
    """A game's forecast under every model."""

    game: Game
    models: dict[str, Dynamic]
    table: pd.DataFrame
    n_paths: int
    design: dict[str, Any]

    @classmethod
    def of(
        cls,
        game: Game,
        *,
        players: int,
        opponents: int | None,
        periods: int,
        paths: int,
        payoff_range: tuple[float, float] | None,
        population: Path | None,
        seed: int,
    ) -> Self:
        """Run the forecast that the command's options ask for."""
        initials: dict[str, Any] = {name: name for name in FORECASTING_INITIALS}
        if population is not None:
            saved = population_of_size(population, game.payoffs.shape[1:])
            initials["population"] = PopulationChoiceModel(saved)
        is_one_group = opponents is None and players > 1 and is_symmetric(game.payoffs)
        n_players = players if is_one_group else (players, opponents or players)
        design: dict[str, Any] = {
            "n_players": n_players,
            "n_periods": periods,
            "random_state": seed,
        }
        models = make_dynamics(initials, payoff_range=payoff_range)
        try:
            return cls(game, models, forecast(models, game, paths, **design), paths, design)
        except ValueError as error:
            raise ValueError(
                str(error).replace(
                    "payoff_range=(low, high)", "payoff_range (--payoff-range LOW HIGH)"
                )
            ) from None

    @property
    def lead(self) -> str:
        """Say what was simulated."""
        n = self.design["n_players"]
        stakes = "Payoffs are taken as they are, on a scale of 0-100; --payoff-range changes that."
        if payoff_range := self.models[_SHOWN].payoff_range:
            stakes = "Payoffs of {:g} to {:g} stand for 0-100.".format(*payoff_range)
        who = f"{n[0]} row and {n[1]} column players" if isinstance(n, tuple) else f"{n} players"
        return (
            f"{self.game.title or 'The game'}: {who}, {self.design['n_periods']} periods, "
            f"{self.n_paths:,} paths for each model. Monte Carlo errors are at most "
            f"{0.5 / self.n_paths**0.5:.3f}. {stakes}"
        )

    def verdict(self, player: str) -> str:
        """Say where one population most likely ends up."""
        chances = by_region(self.table, player)
        best = int(chances.mean().argmax())
        own, n_actions = chances.iloc[:, best], chances.shape[1] - 1
        who = "The group"
        if isinstance(self.design["n_players"], tuple):
            who = f"The {'row' if player == 'row' else 'column'} group"
        where = "in the central region" if best == n_actions else f"at {own.name}"
        return (
            f"{who} most likely ends {where}: the chance is {own.mean():.0%} on average, and "
            f"{own.min():.0%} to {own.max():.0%} across the models. A group ends at the most "
            f"played action if its share is above {region_threshold(n_actions):.0%}, and "
            "otherwise central."
        )

    def write_report(self, path: Path) -> None:
        """Write the page."""
        runs = self.models[_SHOWN].simulate(self.game, min(self.n_paths, 2000), **self.design)
        sides = zip(("row", "col"), runs if isinstance(runs, tuple) else [runs])
        sections = []
        for player, own in sides:
            chances, labels = by_region(self.table, player), getattr(self.game, f"{player}_labels")
            pictures: list[tuple[str, Display]] = [
                (
                    "The chances under each model.",
                    plotting.ForecastDisplay(self.table, player=player),
                ),
                (
                    f"Mean shares under {_SHOWN}; the bands hold 80% of the paths.",
                    plotting.SharesDisplay(own, labels=labels),
                ),
            ]
            if len(labels) == 3:
                pictures += [
                    (
                        f"Thirty paths under {_SHOWN}, from ring to dot.",
                        plotting.PathDisplay(own, labels=labels),
                    ),
                    (
                        f"Where {len(own):,} paths end.",
                        plotting.RegionDisplay(own[:, -1], labels=labels),
                    ),
                ]
            title = "Where play ends" + f", {player} players" * isinstance(runs, tuple)
            table = chances.reset_index(allow_duplicates=True)
            sections += [
                Section(title, self.verdict(player), pictures=pictures),
                Section("The chances in figures", tables=[table], folded=True),
            ]
        if not isinstance(runs, tuple) and len(self.game.row_labels) == 3:
            uniform = {n.split("/")[0]: m for n, m in self.models.items() if n.endswith("/uniform")}
            sections.append(basins(uniform, self.game, self.design["n_players"]))
        payoffs = (
            self.game.to_frame().iloc[:12, :12].rename_axis("").reset_index(allow_duplicates=True)
        )
        sections += [Section("The game", tables=[payoffs]), Section("The models", MODEL_GUIDE)]
        write_report(path, "Where will the group end up?", self.lead, sections)


def basins(dynamics: dict[str, Dynamic], game: Game, n_players: int, title: str = "") -> Section:
    """Return a phase diagram for each dynamic."""
    pictures = [
        (
            f"Under {name}.",
            plotting.PhaseDisplay(phase_paths(dynamic, game, n_players), labels=game.row_labels),
        )
        for name, dynamic in dynamics.items()
    ]
    text = "Paths with no sampling noise, from each first period. The black line is the separatrix."
    return Section(title or "Basins of attraction", text, pictures=pictures)
