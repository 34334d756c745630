"""Comparing the labels that people type."""

import re
import unicodedata
from decimal import Decimal

_WITH_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+[01]\d")  # as R writes 100000, and Excel more


def label_key(label: str) -> str:
    """Return the form in which labels are compared: "A" is "a", and "1.0" is "1"."""
    if "+" in label and _WITH_EXPONENT.fullmatch(label):
        label = f"{Decimal(label):f}"
    whole, _, decimals = label.partition(".")
    if whole.isdigit() and not decimals.strip("0"):
        return unicodedata.normalize("NFKC", whole)
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())
