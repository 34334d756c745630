"""The values of the known columns: their spellings, and whether they fit their column's name."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_labels, distinct, from_codes, keys_of, mark, respelled
from gamelearn._utils.headers import spelled
from gamelearn._utils.labels import is_missing, label_key
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import (
    ACTIONS,
    FLAGS,
    LABELS,
    PAIR_ACTIONS,
    TRUTHS,
    Declared,
)
from gamelearn.datasets._grouping import count_groups, group_by, lie_within
from gamelearn.datasets._lookup import (
    PLAIN_ROLES,
    action_keys,
    has_large_groups,
    has_two_roles,
    role_meanings,
)
from gamelearn.datasets._payoffs import Games
from gamelearn.datasets._runs import find_stretches
from gamelearn.datasets._units import count_twins

_ERROR_VALUE = re.compile(r"#[A-Z/0]+[!?]|-?inf", re.IGNORECASE)
_MAY_BE_WORDS = "none", "null", "na", "-"  # among other words, as the name of a treatment
_LARGEST_PERIOD = 10**15
_ROWS_SEEN = 1000  # enough to pass over most columns


def with_our_values(table: Tidy, declared: Declared, games: Games) -> Tidy:
    """Apply ``values=``, give each label one spelling, and set aside what does not fit its name."""
    if unknown := declared.values.keys() - {*table.known, "action"}:
        raise ValueError(
            f"values= spells the {unknown.pop()}, but no column is that; see columns=."
        )
    titles = {title for _, title in games} - {""}
    for name, cells in table.known.items():
        of_actions = declared.values.get("action") if name in (*ACTIONS, *PAIR_ACTIONS) else None
        meanings = declared.values.get(name, of_actions)
        if meanings and name not in FLAGS:
            cells = _translated(cells, meanings)
        if name in LABELS:
            cells = _as_labels(cells)
        elif name in ("game", "player", "period"):
            cells = as_labels(cells, lambda text: _is_gap(text) and label_key(text) not in titles)
        table = table.assign(**{name: cells})
    for name in list(table.known):
        is_declared = name in declared.naming.mapped or name in declared.values
        is_empty = name in LABELS and table[name].isna().all()
        is_spare = name in PAIR_ACTIONS and "action" in table
        if is_empty or is_spare or not (is_declared or _fits(table, name, games)):
            table = table.set_aside(name)
    if has_large_groups(games.values()):  # which have no roles
        return table.set_aside("player") if "player" in table else table
    return _with_role_column(table, declared)


def _translated(cells: pd.Series, meanings: Mapping[str, str]) -> pd.Series:
    return respelled(cells, lambda text: meanings.get(label_key(text), text))


def _is_gap(text: str) -> bool:
    return is_missing(text) or _ERROR_VALUE.fullmatch(text) is not None


def _as_labels(cells: pd.Series) -> pd.Series:
    """Blank what stands for a missing label. Among words, ``NA`` may be a label like any other."""
    labels = as_labels(cells, lambda text: _is_gap(text) and text.lower() != "none")
    names = labels.cat.categories
    if names.dtype.kind == "i" or not labels.hasnans or all(name[0].isdigit() for name in names):
        return labels
    return as_labels(cells, lambda text: _is_gap(text) and text.lower() not in _MAY_BE_WORDS)


def _fits(table: Tidy, name: str, games: Games) -> bool:
    """Say whether a column that nobody has mapped holds what its name means to us."""
    cells = table[name]
    if name in FLAGS:  # and not a trait of those who have had practice, or a session's time limit
        units = group_by(table, ["session", "subject"] if name == "practice" else ["session"])
        is_trait = count_groups(units) < len(table) / 2 and lie_within(units, cells)
        return is_flag(cells) and not is_trait
    if name == "executed":
        actions = action_keys(games.values())
        return mark(cells, lambda text: label_key(text) in actions or is_missing(text)).mean() > 0.5
    if name == "player":  # where roles matter, unknown ones are an error
        n_known = len(role_meanings(cells, list(games.values())))
        return 2 * n_known >= cells.nunique() or bool(has_two_roles(list(games.values())).any())
    if name == "match" and is_flag(cells) and cells.nunique() > 1:  # it may say if choices matched
        others = table.assign(match=None)
        stretches = find_stretches(others, cells)
        runs_on = stretches is not None and not stretches.return_to_a_value
        return runs_on or count_twins(others, []) > 0
    return True


def _with_role_column(table: Tidy, declared: Declared) -> Tidy:
    """Identify a column that says only row or column, in a table that has no ``player``."""

    def says_roles(cells: pd.Series) -> bool:
        keys = {spelled(key).replace("_", " ") for key in keys_of(cells) if not is_missing(key)}
        return bool(keys & PLAIN_ROLES.keys()) and keys <= {*PLAIN_ROLES, "r", "c"}

    if "player" in table:
        return table
    found = [
        cells
        for cells in table.columns(LABELS)
        if says_roles(cells[:_ROWS_SEEN])
        and says_roles(cells)
        and not declared.naming.ignores(cells.name)
    ]
    if len(found) > 1:
        raise ValueError(
            f"{table.name}: {found[0].name!r} and {found[1].name!r} could both be the role. Say "
            f"which it is, as in {declared.pasted(player=[found[0].name])}."
        )
    return table.assign(player=as_labels(found[0], _is_gap)) if found else table


def is_flag(cells: pd.Series) -> bool:
    """Say whether a column holds only truth values, such as 1 and 0, and gaps."""
    return _are_truths(keys_of(cells))


def _are_truths(keys: set[str]) -> bool:
    return all(key in TRUTHS or is_missing(key) for key in keys)


def mark_flagged(table: Tidy, name: str, declared: Declared) -> Array:
    """Mark the rows at which a known flag is set, or any of several that were joined."""
    if name not in table:
        return np.zeros(len(table), dtype=bool)
    codes, texts = distinct(table[name])
    parts = [[*map(label_key, text.split(", "))] for text in texts]
    keys = {key for of_text in parts for key in of_text}
    truths = {
        key: TRUTHS.get(label_key(meaning))
        for key, meaning in declared.values.get(name, {}).items()
    }
    if keys.isdisjoint(truths) and _are_truths(keys):
        truths = dict(TRUTHS)
    elif keys.isdisjoint(truths) or None in truths.values():
        raise ValueError(
            f"{table.name}: the {name}, {table[name].name!r}, must be 1 or 0 throughout. Or say "
            "which value marks it, as in "
            f"values={{{name!r}: {{{texts[np.bincount(codes).argmin()]!r}: 1}}}}."
        )
    return np.array([any(map(truths.get, of_text)) for of_text in parts])[codes]


def whole_periods(table: Tidy) -> pd.Series:
    """Return the periods as integers, however they are written."""
    if table["period"].cat.categories.dtype.kind == "i":
        return table["period"]
    codes, numbers = table.numbers("period")
    is_wrong = np.array([n.denominator > 1 or abs(n) > _LARGEST_PERIOD for n in numbers])[codes]
    if is_wrong.any():
        raise ValueError(
            f"{table.where(int(is_wrong.argmax()))}: the period must be a whole number."
        )
    return from_codes(codes, numbers.astype(np.int64), table["period"].name)
