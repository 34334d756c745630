"""A table of estimates in LaTeX."""

import re
import textwrap
from collections.abc import Sequence

import pandas as pd

_NOTE_WIDTH = 90  # characters, which fit on a page; LaTeX does not break a row
_GREEK = "beta", "delta", "gamma", "nu", "phi", "rho", "tau", "theta"
_SYMBOLS = {
    **{name: rf"$\{name}$" for name in _GREEK},
    "lam": r"$\lambda$",
    "eps": r"$\varepsilon$",
    "n0": "$N_0$",
}


def to_latex(
    frame: pd.DataFrame, notes: Sequence[str], caption: str | None, label: str | None
) -> str:
    """Lay out cells of text for booktabs, with the notes below them."""
    written = frame.map(_cell).rename(index=_row_name, columns=_escaped)
    layout = "l" + "c" * frame.shape[1]
    table = written.style.to_latex(column_format=layout, hrules=True, caption=caption, label=label)
    footer = "".join(
        rf"\multicolumn{{{len(layout)}}}{{l}}{{\footnotesize {_escaped(line)}}} \\" + "\n"
        for note in notes
        for line in textwrap.wrap(note, _NOTE_WIDTH)
    )
    return table.replace("\\bottomrule\n", "\\bottomrule\n" + footer)


def _row_name(name: str) -> str:
    """After the end of a row, LaTeX would take a bracket or a star for an option."""
    written = _parameter(name)
    return "{}" + written if written.startswith(("[", "*")) else written


def _parameter(name: str) -> str:
    """Write a parameter by its symbol, if it has one, and keep what is behind it."""
    if of_draws := re.fullmatch(r"(sd|corr)\((.*)\)(\[.*)?", name):
        kind, within, behind = of_draws.groups("")
        parts = re.split(r"(, | \| )", within)
        symbols = (
            part.replace("|", "$|$") if n % 2 else _parameter(part) for n, part in enumerate(parts)
        )
        return f"{kind}({''.join(symbols)}) {_escaped(behind)}".strip()
    plain = re.split(r"[\[ :]", name)[0]
    if plain not in _SYMBOLS:
        return _escaped(name)
    behind = name.removeprefix(plain)
    gap = " " if behind.startswith("[") else ""
    return _SYMBOLS[plain] + gap + _escaped(behind)


def _cell(text: str) -> str:
    if text.startswith("= "):  # a parameter that is tied to another
        return "= " + _parameter(text.removeprefix("= "))
    if text.startswith("-"):
        return "$-$" + _escaped(text.removeprefix("-"))
    return _escaped(text)


def _escaped(text: object) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    return unicode_to_latex(str(text), unknown_char_warning=False)
