"""The page of ``gamelearn forecast``."""

from pathlib import Path

from gamelearn import plotting
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.words import counted
from gamelearn.cli import _forecast_words as words
from gamelearn.cli._forecast_trust import assumptions, cautions
from gamelearn.cli._report import Picture, Section, game_section, write_report
from gamelearn.datasets import has_supergames
from gamelearn.dynamics import Dynamic, Outlook, each_population
from gamelearn.games import AnyGame
from gamelearn.plotting import phase_paths

_PATHS_SHOWN = 2000  # by where they end
_N_COLORS = 8  # that the displays have


@progress_bar("Drawing")
def write_forecast_report(path: Path, outlook: Outlook, seed: int) -> None:
    """Write the page."""
    palette = _palette(outlook)
    headings, tables = zip(*words.main_tables(outlook))
    sections = [
        Section("What was assumed", assumptions(outlook)),
        Section("How far to trust it", " ".join(cautions(outlook))),
        Section("In figures", " ".join(headings), tables),
        Section("Period by period", pictures=_share_pictures(outlook, palette)),
    ]
    shown = _model_shown(outlook)
    has_triangles = any(paths.shape[2] == 3 for paths in outlook.paths)
    is_one_match = not has_supergames(outlook.design.n_matches, outlook.design.continuation)
    if has_triangles and is_one_match and not outlook.is_of_pairs:
        triangles = _triangles(outlook, shown, palette, seed)
        sections.append(Section(f"Single groups, under {shown}", pictures=triangles))
    n_players = outlook.n_players
    if outlook.matching == "mean" and isinstance(n_players, int) and len(palette) == 3:
        sections.append(basins(_rules(outlook), outlook.game, n_players))
    for player, whose in _populations(outlook).items():
        bars = plotting.ForecastDisplay(outlook.regions, player=player, palette=palette)
        table = words.model_table(outlook, player)
        pictures = [("The same, as bars.", bars)]
        title = f"Each model{whose}"
        sections.append(Section(title, words.model_guide(outlook), [table], pictures, folded=True))
    sections.append(game_section(outlook.game))
    write_report(path, "Where will play go?", words.answer(outlook), sections)


def _populations(outlook: Outlook) -> dict[str, str]:
    """Return the words that tell each population apart in a title, or none for a lone one."""
    if words.has_two_populations(outlook):
        return {"row": ", for the row players", "col": ", for the column players"}
    return {"row": ""}


def _model_shown(outlook: Outlook) -> str:
    """Choose the model whose single paths are drawn: EWA if there is one, at best from HS99."""
    if "ewa/hs99" in outlook.models:
        return "ewa/hs99"
    of_ewa = [name for name in outlook.models if name.startswith("ewa/")]
    return of_ewa[0] if of_ewa else next(iter(outlook.models))


def _rules(outlook: Outlook) -> dict[str, Dynamic]:
    """Return the rules whose basins are drawn; the first period plays no part in those."""
    if not outlook.has_default_rules:
        return outlook.models
    rules: dict[str, Dynamic] = {}
    for name, model in outlook.models.items():
        rules.setdefault(name.split("/")[0], model)
    return rules


def _palette(outlook: Outlook) -> list[str]:
    """List the actions in the order of their colours. If colours run out, the most played lead."""
    actions = outlook.shares
    if actions["action"].nunique() > _N_COLORS:
        actions = actions.sort_values("share", ascending=False, kind="stable")
    return actions["action"].unique().tolist()


def _share_pictures(outlook: Outlook, palette: list[str]) -> list[Picture]:
    pictures: list[Picture] = []
    n_matches = outlook.design.n_matches
    views = [("period", 1, "")]
    if n_matches > 1:
        views = [
            ("match", 1, " as each match opens"),
            ("period", 1, " in the first match"),
            ("period", n_matches, " in the last match"),
        ]
    bands = f"Bands are 90% intervals for {counted(outlook.design.n_sessions, 'session')}"
    if not outlook.is_pretrained:
        bands += ", which leave out the rules' own error"
    for player, whose in _populations(outlook).items():
        for over, at, when in views:
            display = plotting.OutlookDisplay(
                outlook, over=over, at=at, player=player, palette=palette
            )
            pictures.append((f"Mean shares{when}{whose}. {bands}.", display))
    return pictures


def _triangles(outlook: Outlook, name: str, palette: list[str], seed: int) -> list[Picture]:
    """Draw single paths, for each population that has three actions."""
    runs = outlook.models[name].simulate(
        outlook.game,
        min(outlook.n_runs, _PATHS_SHOWN),
        design=outlook.design,
        random_state=seed,
    )
    sides = each_population(runs)
    labels = outlook.game.row_labels, outlook.game.col_labels
    pictures: list[Picture] = []
    for whose, side, names in zip(_populations(outlook).values(), sides, labels):
        if len(names) == 3:
            paths = plotting.PathDisplay(side, labels=names)
            ends = plotting.RegionDisplay(side[:, -1], labels=names, palette=palette)
            drawn = counted(len(paths.simulated), "path")
            pictures.append((f"{drawn}{whose}, from ring to dot.", paths))
            pictures.append((f"The last period of {counted(len(side), 'path')}{whose}.", ends))
    return pictures


def basins(
    dynamics: dict[str, Dynamic], game: AnyGame, n_players: int, title: str = "Basins of attraction"
) -> Section:
    """Return a phase diagram for each dynamic."""
    pictures = [
        (
            f"Under {name}.",
            plotting.PhaseDisplay(phase_paths(dynamic, game, n_players), labels=game.row_labels),
        )
        for name, dynamic in dynamics.items()
    ]
    text = "Paths with no sampling noise, from each first period. The black line is the separatrix."
    return Section(title, text, pictures=pictures)
