"""Numbers in sentences, and the width of printed ones."""

LINE_WIDTH = 100


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun, as in "1 game" or "1,200 games"."""
    digits = f"{number:,.0f}"
    return f"{digits} {noun}" if digits == "1" else f"{digits} {plural or noun + 's'}"


def percent_range(low: float, high: float) -> str:
    """Write two shares as in "38-78%"."""
    return f"{100 * low:.0f}-{high:.0%}"
