"""What a cell of a payoff table may be: a payoff, a pair of them, or a word."""

import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from gamelearn._utils.labels import label_key
from gamelearn._utils.numbers import is_amount, is_printed_float
from gamelearn._utils.typing import Array

_PAIR_MARKS = [re.compile(mark) for mark in (r"\s*[;|]\s*", r"\s*,\s+", r"\s*,\s*", r"\s+")]
_BRACKETED = re.compile(r"[(\[]\s*(.*?)\s*[)\]]")
# One number, although it has a comma or a space: "1,05", "2 000", "1,50 €" or "$1,200".
_ONE_AMOUNT = re.compile(r"\S?\d+[,\s]0\d+|[$€£¥]\s?-?\d+[,\s]\d+|-?\d+[,\s]\d+\s?[$€£¥]")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[,\s]\d{3}")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = re.compile(
    rf"\d{{1,4}}([-./])\d\d?\1\d{{1,4}}([ T]\d\d:\d\d\S*)?|\d\d?:\d\d(:\d\d)?"
    rf"|\d\d?[-. ]+{_MONTH}\b|\b{_MONTH}[-.]\d+",
    re.I,
)
DATE_ADVICE = "Spreadsheets turn 1/3 into one; format the cells as text, and type them again."
# What programs print in place of a number.
_NO_NUMBER = re.compile(r"#[A-Z/0]+[!?]|#?n/a|<na>|nan?|null|inf|infinity", re.I)
_STARTS_LIKE_A_NUMBER = re.compile(r"[\s(\[$€£¥+\N{MINUS SIGN}.-]*\d")
_TORN = re.compile(r"\d\s*[\t;|,]|[\t;|,]\s*\d")  # cells that another separator would split


def split_pair(text: str) -> list[str] | None:
    """Return the two numbers of a cell such as "(3, 1)"."""
    if bracketed := _BRACKETED.fullmatch(text):
        text = bracketed[1]
    elif _ONE_AMOUNT.fullmatch(text):
        return None
    for mark in _PAIR_MARKS:
        parts = mark.split(text, maxsplit=2)
        if len(parts) == 2 and all(map(is_amount, parts)):
            return parts
    return None


def is_pair(text: str) -> bool:
    """Say whether a cell may hold both players' payoffs."""
    return split_pair(text) is not None


def split_at_slash(text: str) -> list[str] | None:
    """Return the two numbers of a cell such as "4.5 / 3"."""
    parts = [part.strip() for part in text.split("/")]
    return parts if len(parts) == 2 and all(map(is_amount, parts)) else None


def is_payoff(text: str) -> bool:
    """Say whether a cell holds one payoff or two."""
    return is_amount(text) or is_pair(text)


def is_word(text: str) -> bool:
    """Say whether a cell is text that cannot be a payoff gone wrong, as "4*" or "NaN" can."""
    is_mangled = _STARTS_LIKE_A_NUMBER.match(text) or _TORN.search(text)
    is_stand_in = _NO_NUMBER.fullmatch(text) or DATE.fullmatch(text)
    return not (is_mangled or is_stand_in) and any(c.isalpha() for c in text)


def count_words(text: str) -> int:
    """Count the words of a line, apart from numbers."""
    return sum(map(is_word, re.split(r"[\s,;|]+", text)))


def label_keys(labels: Sequence[str]) -> list[str]:
    """Return labels in the form in which they are compared."""
    return [label_key(label) for label in labels]


def stem(label: str) -> str:
    """Return a label without the number at its end."""
    return label.rstrip("0123456789")


def is_series(labels: Sequence[str]) -> bool:
    """Say whether labels run as V1, V2, V3 or as A, B, C do.

    Such labels name actions. Others, even i, j, u, v or A1, A2, U1, U2, may head a tidy table.
    """
    has_one_stem = len(set(map(stem, labels))) == 1
    return has_one_stem or all(len(label) == 1 and label.isupper() for label in labels)


def as_payoffs(numbers: Sequence[Fraction], texts: Sequence[str]) -> Array:
    """Return a player's payoffs exactly or, if a program printed them from floats, as floats."""
    return np.array(numbers, dtype=float if any(map(is_printed_float, texts)) else object)
