"""Comparing the labels that people type."""

import unicodedata


def label_key(label: str) -> str:
    """Return the form in which labels are compared: "A" is "a", and "1.0" is "1"."""
    whole, _, decimals = label.partition(".")
    if whole.isdigit() and not decimals.strip("0"):
        return whole
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())
