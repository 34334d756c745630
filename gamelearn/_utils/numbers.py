"""Numbers as people write them in tables."""

import re
from collections.abc import Iterable
from fractions import Fraction

from gamelearn._utils.tables import Sheet

_NUMBER = re.compile(r"[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})(e[+-]?\d{1,3})?", re.I | re.A)
_RATIO = re.compile(r"[+-]?\d{1,400}/\d{1,400}", re.A)
_CURRENCY = re.compile(r"\s*[$€£¥]\s*")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+(e[+-]?\d+)?", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")  # thousands, or three decimals
_PRINTED_DIGITS = range(13, 20)  # nobody types so many, and programs print floats with 15 to 19
# The sizes that a float holds, other than zero.
_SMALLEST = 1e-323
_LARGEST = 1.7e308


def parse_number(text: str) -> Fraction | None:
    """Read an integer, decimal or ratio exactly; return None if it is not one that floats hold."""
    text = _with_hyphens(text)
    if not (_NUMBER.fullmatch(text) or _RATIO.fullmatch(text)):
        return None
    try:
        number = Fraction(text)
    except ZeroDivisionError:
        return None
    return number if number == 0 or _SMALLEST < abs(number) < _LARGEST else None


def without_currency(text: str) -> str:
    """Return a cell without its currency signs."""
    return _CURRENCY.sub("", text)


def is_amount(text: str) -> bool:
    """Say whether a cell is spelled like one of a table's numbers."""
    text = _with_hyphens(without_currency(text))
    return any(form.fullmatch(text) for form in (_NUMBER, _RATIO, _DECIMAL_COMMA))


def is_printed_float(text: str) -> bool:
    """Say whether a number has the digits of a float that a program printed, rounding and all."""
    mantissa = text.lower().partition("e")[0]
    is_decimal = "." in mantissa or "," in mantissa
    significant_digits = re.sub(r"\D", "", mantissa).strip("0")
    return is_decimal and len(significant_digits) in _PRINTED_DIGITS


def parse_amount(text: str) -> Fraction | None:
    """Read a table's number, which may have a decimal comma or a currency sign."""
    text = _with_hyphens(without_currency(text))
    return parse_number(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)


def parse_numbers(
    cells: list[tuple[int, str]], sheet: Sheet, what: str, *, are_counts: bool = False
) -> list[Fraction]:
    """Read (line, text) cells that must all be numbers, with decimal points or decimal commas."""
    bare = {text: without_currency(text) for _, text in cells}
    cells = [(line, bare[text]) for line, text in cells]
    first_line = {text: line for line, text in reversed(cells)}
    marks = _decimal_marks(first_line)
    values = {}
    for text, line in reversed(first_line.items()):
        where = f"{sheet.name}, line {line}: the {what}"
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped["mark"]
            is_shown_by_others = marks == {mark}
            is_usual_point = mark == "." and sheet.separator != ";" and "," not in marks
            is_decimal = is_shown_by_others or (is_usual_point and not are_counts)
            if not is_decimal:
                raise ValueError(
                    f"{where} {text!r} is ambiguous. Write {text.replace(mark, '')} for "
                    f"thousands, or {text}0 for a decimal."
                )
        if not text:
            raise ValueError(f"{where} is missing.")
        value = parse_amount(text)
        if value is None:
            raise ValueError(f"{where} {text!r} is not a number.")
        values[text] = value
    return [values[text] for _, text in cells]


def parse_labels(labels: Iterable[str]) -> list[Fraction] | None:
    """Read labels as amounts or percentages. Return None if one is neither, or could be two."""
    texts = [without_currency(label).removesuffix("%").strip() for label in labels]
    marks = _decimal_marks(texts)
    for text in texts:
        grouped = _GROUPED.fullmatch(text)
        if grouped and marks != {grouped["mark"]}:
            return None  # 1,500 may be one and a half
    numbers = [number for number in map(parse_amount, texts) if number is not None]
    return numbers if len(numbers) == len(texts) else None


def _decimal_marks(texts: Iterable[str]) -> set[str]:
    """Return the points and commas that cannot be marks of thousands."""
    return {
        mark for text in texts for mark in ".," if mark in text and not _GROUPED.fullmatch(text)
    }


def _with_hyphens(text: str) -> str:
    return text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
