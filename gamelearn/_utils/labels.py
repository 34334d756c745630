"""Comparing the labels that people type."""

import re
import unicodedata
from decimal import Decimal

# How programs and people write a missing value. Stata also has .a to .z.
_MISSING = re.compile(r"|-|\.[a-z]?|#?n/?a|<na>|nan|null|none", re.IGNORECASE)
_WITH_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE]\+[01]\d")  # as R writes 100000, and Excel more
_FULL_STOP = re.compile(r"(?<=[^\W\d_]{2})\.$")  # after a word
_FULL_WIDTH_OFFSET = ord("\N{FULLWIDTH EXCLAMATION MARK}") - ord("!")
_FULL_WIDTH_TO_ASCII = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}


def label_key(label: str) -> str:
    """Return the form in which labels are compared: "A" is "a", and "1.0" is "1"."""
    if "+" in label and _WITH_EXPONENT.fullmatch(label):
        label = f"{Decimal(label):f}"
    whole, _, decimals = label.partition(".")
    if whole.removeprefix("-").isdigit() and not decimals.strip("0"):
        return "0" if whole == "-0" else unicodedata.normalize("NFKC", whole)
    words = unicodedata.normalize("NFC", label).translate(_FULL_WIDTH_TO_ASCII).casefold().split()
    return _FULL_STOP.sub("", " ".join(words))


def is_missing(text: str) -> bool:
    """Say whether a cell is empty, or holds what programs write for a missing value."""
    return _MISSING.fullmatch(text) is not None
