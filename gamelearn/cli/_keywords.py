"""The library's keywords in a message, written as the commands' options."""

import ast
import re
import shlex
from collections.abc import Iterator, Sequence

# A dict, which may hold others one level deep. Quoted text may hold braces.
_QUOTED = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
_INNER = rf"""\{{(?:{_QUOTED}|[^{{}}'"])*\}}"""
_DECLARATION = re.compile(rf"""(columns|values)=(\{{(?:{_QUOTED}|{_INNER}|[^{{}}'"])*\}})""")
_OPTIONS = {
    "ignore_rest=True": "--ignore-rest",
    "columns=": "--column",
    "values=": "--value",
    "habits=True": "--habits",
    "random=()": "--random none",
    "paired=False": "--unpaired",
    "unit='session'": "--unit session",
    "unit='choice'": "--unit choice",
    "by= can": "--by can",
    "model.with_exchange_rate(RATE)": "--exchange-rate RATE",
}
# These stay, and get a word on what they come to.
_HINTS = {
    "payoff_range=(low, high)": "payoff_range is --payoff-range LOW HIGH",
    "no data were given": "pass --data",
    "Name them in a dict": "add game=NAME to each group game",
    "with a GroupGame": "a group game is given as for solve",
    "matching='": "matching='x' is --matching x",
}


def with_options(message: str) -> str:
    """Put the options that a user can paste in place of the keywords that a message names."""
    message = message.replace("}, values={", "} values={")
    message = _DECLARATION.sub(lambda found: " ".join(_options(*found.groups())), message)
    for keyword, option in _OPTIONS.items():
        message = message.replace(keyword, option)
    hints = [hint for keyword, hint in _HINTS.items() if keyword in message]
    return f"{message} On the command line, {' and '.join(hints)}." if hints else message


def remarks(notes: Sequence[str], cautions: Sequence[str]) -> list[str]:
    """Return a result's method in one paragraph, and then each caution with its options."""
    return [" ".join(notes), *map(with_options, cautions)]


def _options(keyword: str, text: str) -> Iterator[str]:
    try:
        declared = ast.literal_eval(text)
    except (ValueError, SyntaxError):  # it only looks like one, as a user's cell may
        yield f"{keyword}={text}"
        return
    for ours, theirs in declared.items():
        if keyword == "values":
            for spelling, meaning in theirs.items():
                yield f"--value {shlex.quote(f'{ours}:{spelling}={meaning}')}"
            continue
        if theirs is ...:
            theirs = "NAME"
        names = theirs if isinstance(theirs, list) else [theirs]
        if ours == "payoffs":  # one option lists them all
            names = [",".join(names)]
        for name in names:
            yield f"--column {shlex.quote(f'{ours}={name}')}"
