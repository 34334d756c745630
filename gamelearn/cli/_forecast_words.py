"""A forecast in words and small tables."""

import numpy as np
import pandas as pd

from gamelearn.cli._description import MATCHING_WORDS
from gamelearn.cli._output import counted, format_table, wrap
from gamelearn.dynamics import (
    Dynamic,
    Outlook,
    by_region,
    held_out_errors,
    region_threshold,
    usual_initials,
)

_MOST_NAMED = 4  # actions or outcomes in one sentence
_MOST_LINES = 10  # of a table
_SLIGHT_GAP = 0.03  # tied chances that lie closer than this are given as one figure
_WORTH_NAMING = 0.05  # the least chance at which a tie for second place gets a sentence
_WORTH_LISTING = 0.005  # the least chance that gets a place in a table
_LARGEST_STD = 0.5  # of a share, or of whether an outcome occurs


def paragraphs(outlook: Outlook) -> list[str]:
    """Return what the command prints."""
    tables = [f"{wrap(heading)}\n{format_table(table)}" for heading, table in main_tables(outlook)]
    return [
        wrap(answer(outlook)),
        *tables,
        wrap(assumptions(outlook)),
        *map(wrap, cautions(outlook)),
    ]


def details(outlook: Outlook) -> list[str]:
    """Return what --details adds: each model's own forecast."""
    tables = [
        f"The {player} players:\n{format_table(model_table(outlook, player))}"
        for player in outlook.regions["player"].unique()
    ]
    return [wrap(model_guide(outlook)), *tables]


def results(outlook: Outlook) -> dict[str, object]:
    """Return the fields of the JSON."""
    return {
        "title": outlook.game.title,
        "answer": answer(outlook),
        "cautions": cautions(outlook),
        "matching": outlook.matching,
        "pattern": outlook.pattern,
        "outcomes": outlook.outcomes,
        "shares": outlook.shares,
        "long_run": outlook.long_run,
        "forecast": outlook.regions,
    }


def has_two_populations(outlook: Outlook) -> bool:
    """Say whether row and column players are separate groups."""
    return isinstance(outlook.n_players, tuple)


def answer(outlook: Outlook) -> str:
    """Give the one answer, with its spread."""
    if outlook.pattern == "settles":
        sentences = [_likeliest(outlook)]
    else:
        does = "cycles" if outlook.pattern == "cycles" else "stays mixed"
        subject = "Under these rules, play" if outlook.can_settle else "Play"
        periods = f"periods {outlook.long_periods[0]}-{outlook.long_periods[-1]}"
        sentences = [
            f"{subject} does not settle: it {does}.",
            f"In the long run ({periods}), {_shares(outlook, outlook.long_run)}.",
        ]
        if outlook.can_settle:
            sentences.append(_likeliest(outlook))
    sentences.append(f"That is under {outlook.matching} matching.")
    if len(outlook.models) > 1:
        sentences.append(f"Brackets hold the range of the {len(outlook.models)} models.")
    return " ".join(sentences)


def assumptions(outlook: Outlook) -> str:
    """Say what was simulated."""
    if isinstance(outlook.n_players, tuple):
        n_rows, n_cols = outlook.n_players
        who = f"{n_rows:,} row and {counted(n_cols, 'column player')}"
    else:
        who = counted(outlook.n_players, "player")
    stakes = " ".join(dict.fromkeys(map(_stakes, outlook.models.values())))
    options = "--matching and --payoff-range change that. " if outlook.has_default_rules else ""
    periods = counted(outlook.n_periods, "period")
    paths = counted(outlook.n_runs, "path")
    if outlook.fewest_runs < outlook.n_runs:
        paths = f"{outlook.fewest_runs:,} to {paths}"
    return (
        f"{outlook.game.title or 'The game'}: {who}, {periods}. This assumes "
        f"{MATCHING_WORDS[outlook.matching]}. {stakes} {_first_periods(outlook)}{options}"
        f"With {paths} for each model, Monte Carlo errors are at most "
        f"{_LARGEST_STD / outlook.n_runs**0.5:.3f}."
    )


def cautions(outlook: Outlook) -> list[str]:
    """Say how far the forecast can be trusted."""
    texts = []
    if outlook.needs_reciprocity:
        texts.append(
            "The rules know no reciprocity: they never reward, punish or take turns. In this game "
            "partners can gain by that, so real pairs may cooperate or coordinate far more."
        )
    if not outlook.has_default_rules:
        texts.append(
            "The rules are your own. The forecast takes their estimates as exact, and has not been "
            "scored on play that they did not see."
        )
        return texts
    if outlook.matching != "mean" and outlook.can_settle and outlook.pattern != "settles":
        texts.append(
            "Real players may well settle on an equilibrium of this game. The rules are as noisy "
            "as the average study: they stay mixed in a stag hunt where most real pairs settled."
        )
    record = _track_record(outlook.matching)
    if outlook.matching != "mean" and _has_other_starts(outlook):
        record += " Those fits and figures are for a uniform first period."
    return [*texts, record]


def main_tables(outlook: Outlook) -> list[tuple[str, pd.DataFrame]]:
    """Return the tables behind the answer, each with its heading."""
    tables = []
    if outlook.can_settle:
        is_listed = outlook.outcomes["probability"] >= _WORTH_LISTING
        outcomes = outlook.outcomes[is_listed].head(_MOST_LINES)
        names = [_outcome(outlook, outcome) for _, outcome in outcomes.iterrows()]
        table = outcomes[["probability", "low", "high"]].copy()
        table.insert(0, "outcome", names)
        tables.append((_outcome_heading(outlook), table))
    shares = outlook.shares.rename(columns={"share": f"period {outlook.n_periods}"})
    shares["long run"] = outlook.long_run["share"]
    most_played = shares.nlargest(_MOST_LINES, "long run").sort_index()
    if not has_two_populations(outlook):
        most_played = most_played.drop(columns="player")
    tables.append(("Mean shares of the actions.", most_played))
    if len(outlook.models) == 1:  # it has no range
        return [(heading, table.drop(columns=["low", "high"])) for heading, table in tables]
    return tables


def model_guide(outlook: Outlook) -> str:
    """Explain the models' names and the regions."""
    table = (
        "The table has the chance that an action is clearly the most played in the last period, "
        "and otherwise play is central."
    )
    if not outlook.has_default_rules:
        return table
    rules = (
        "A model is a rule and a first period. The rules include the mental replicator (mr), "
        "experience-weighted attraction (ewa), and logit best reply with inertia and adaptive "
        "expectations (lbriae)."
    )
    if "ewa/period0" not in outlook.models:
        return f"{table} {rules}"
    return (
        f"{table} {rules} The first period is uniform, level-1, Haruvy and Stahl's mixture of "
        "types (hs99), or the reply to a uniform period 0, which may be sampled."
    )


def model_table(outlook: Outlook, player: str) -> pd.DataFrame:
    """Return one population's regions under each model; of many, only those that are reached."""
    chances = by_region(outlook.regions, player)
    if chances.shape[1] > _MOST_LINES:
        chances = chances.loc[:, (chances.max() > _WORTH_LISTING).to_numpy()]
    return chances.reset_index(allow_duplicates=True)


def _first_periods(outlook: Outlook) -> str:
    """Name the first periods, if they are not the usual ones."""
    if outlook.has_default_rules and not _has_other_starts(outlook):
        return ""
    names = map(_first_period, outlook.models.values())
    return f"The first period is {' or '.join(dict.fromkeys(names))}. "


def _first_period(rule: Dynamic) -> str:
    if not isinstance(rule.initial, str):
        return f"a {type(rule.initial).__name__}"
    if rule.initial == "auto" and (fitted := getattr(rule, "initial_", None)):
        return f"as estimated, in a game of the fit, and otherwise {fitted.elsewhere}"
    return rule.initial.replace("auto", "hs99")


def _has_other_starts(outlook: Outlook) -> bool:
    starts = {name.partition("/")[2] for name in outlook.models}
    return starts != set(usual_initials(outlook.matching))


def _stakes(model: Dynamic) -> str:
    if model.payoff_range == "own":
        return "Each player's lowest and highest payoffs stand for 0 and 100."
    if model.payoff_range is not None:
        return "Payoffs of {:g} to {:g} stand for 0-100.".format(*model.payoff_range)
    if hasattr(model, "params_"):
        return "Payoffs are taken as they are, in the unit of the fit or at the exchange rate."
    return "Payoffs are taken as they are, on a scale of 0-100."


def _likeliest(outlook: Outlook) -> str:
    """Name the likeliest outcome of the last period, and any tie at or just below the top."""
    outcomes = outlook.outcomes
    leaders = outcomes[outcomes["rank"] == 1]
    runners_up = outcomes[outcomes["rank"] == 2]
    when = f"In period {outlook.n_periods}"
    if len(leaders) > 1:
        return f"{when} the likeliest outcome is {_tie(outlook, leaders)}."
    leader = leaders.iloc[0]
    sentence = (
        f"{when} the likeliest outcome is that {_outcome(outlook, leader)}, with a chance of "
        f"{leader['probability']:.0%}{_spread(outlook, leader['low'], leader['high'])}."
    )
    if len(runners_up) > 1 and runners_up["probability"].mean() >= _WORTH_NAMING:
        sentence += f" Next comes {_tie(outlook, runners_up)}."
    return sentence


def _tie(outlook: Outlook, tied: pd.DataFrame) -> str:
    chances = tied["probability"]
    spread = _spread(outlook, tied["low"].min(), tied["high"].max())
    if np.ptp(chances) < _SLIGHT_GAP:
        tie = "a tie"
        how_likely = f"with a chance of {chances.mean():.0%} each{spread}"
    else:
        tie = "a tie, as far as so few paths can tell"
        how_likely = f"with chances from {chances.min():.0%} to {chances.max():.0%}{spread}"
    if len(tied) > _MOST_NAMED:
        return f"{tie}: any of {len(tied)} outcomes, {how_likely}"
    names = sorted(_outcome(outlook, outcome) for _, outcome in tied.iterrows())
    return f"{tie}: either {', or '.join(names)}, {how_likely}"


def _outcome(outlook: Outlook, outcome: pd.Series) -> str:
    """Put a row of ``outlook.outcomes`` into words."""
    row = outcome["row"]
    if outlook.is_of_pairs:
        col = outcome["col"]
        if row == col:
            return f"both of a pair play {row}"
        if has_two_populations(outlook):
            return f"a pair's row plays {row} and its column {col}"
        return f"one of a pair plays {row} and the other {col}"

    # A group ends in the region of one action, or in the central one, which no action is named as.
    game = outlook.game
    if not has_two_populations(outlook):
        return f"most play {row}" if row in game.row_labels else "the group is split"
    col = outcome["col"]
    rows_do = f"play {row}" if row in game.row_labels else "are split"
    cols_do = f"play {col}" if col in game.col_labels else "are split"
    if rows_do == cols_do:
        return f"both sides {rows_do}"
    return f"rows {rows_do} and columns {cols_do}"


def _outcome_heading(outlook: Outlook) -> str:
    ranges = ", with the lowest and highest model" if len(outlook.models) > 1 else ""
    heading = f"The outcomes of period {outlook.n_periods}{ranges}."
    if outlook.is_of_pairs:
        return heading
    thresholds = dict.fromkeys(f"{region_threshold(side.shape[2]):.0%}" for side in outlook.paths)
    return f"{heading} Players are split unless one action has over {' or '.join(thresholds)}."


def _shares(outlook: Outlook, table: pd.DataFrame) -> str:
    if has_two_populations(outlook):
        openings = {"row": "rows play", "col": "columns play"}
    else:
        openings = {"row": "players choose"}
    clauses = []
    for player, opening in openings.items():
        actions = table[table["player"] == player]
        most_played = actions.nlargest(_MOST_NAMED, "share").sort_index()
        shares = [
            f"{played.action} {played.share:.0%}{_spread(outlook, played.low, played.high)}"
            for played in most_played.itertuples()
        ]
        if len(actions) > len(most_played):
            shares.append(f"and other actions {1 - most_played['share'].sum():.0%}")
        clauses.append(f"{opening} {', '.join(shares)}")
    return "; ".join(clauses)


def _spread(outlook: Outlook, low: float, high: float) -> str:
    return f" ({100 * low:.0f}-{high:.0%})" if len(outlook.models) > 1 else ""


def _track_record(matching: str) -> str:
    if matching == "mean":
        return (
            "The rules are reconstructions, fitted to the tables of Haruvy and Stahl (2000) for 25 "
            "players in 3x3 games. They have not been scored on a study that was left out."
        )
    studies = held_out_errors()
    in_fixed_pairs = studies[studies["matching"] == "fixed"]
    alike = studies[studies["matching"] == matching]
    record = (
        "The rules' parameters were fitted to real play. With each study held out of that fit, "
        f"the forecast's mean error in an action's share was {_share_errors(alike)}."
    )
    quoted = alike
    if matching == "random":
        record += (
            " That is our only study with random matching, and an easy one. In fixed pairs the "
            f"error was {_share_errors(in_fixed_pairs)}."
        )
        quoted = studies
    wrong = quoted["outcome_error"]
    return (
        f"{record} It gave the wrong joint outcome to {100 * wrong.min():.0f}-{wrong.max():.0%} of "
        "a study's meetings."
    )


def _share_errors(studies: pd.DataFrame) -> str:
    return ", ".join(
        f"{100 * scores.share_error:.0f} points in the {scores.study} "
        f"(guessing: {100 * scores.share_error_of_guessing:.0f})"
        for scores in studies.itertuples()
    )
