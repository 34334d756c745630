"""What ``gamelearn power`` says."""

from math import ceil

import pandas as pd

from gamelearn._utils.checks import check_real
from gamelearn._utils.tables import write_csv
from gamelearn.cli._keywords import remarks
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Section, write_figure, write_report
from gamelearn.cli._results import Results
from gamelearn.planning import Power

_POINTS_PRINTED = 14


def check_payment(per_point: float, show_up_fee: float) -> None:
    """Refuse bad rates before the simulation, and not after it."""
    check_real(per_point, "--per-point", 0, ends="()")
    check_real(show_up_fee, "--show-up-fee", 0)


def paragraphs(answer: Power, payments: pd.DataFrame) -> list[str]:
    """Return what the command prints."""
    parts = ["\n".join(map(wrap, _designs(answer))), f"{answer.question}\n{wrap(answer.summary())}"]
    parts += [format_table(table) for table in _tables(answer)]
    return [
        *parts,
        format_table(_in_one_row(answer.curve)),
        wrap(_about(payments)),
        format_table(_in_cents(payments)),
        *map(wrap, remarks(answer.notes, answer.cautions)),
    ]


def results(answer: Power, payments: pd.DataFrame) -> dict[str, object]:
    """Return the fields of the JSON."""
    names = "question", "power", "std_err", "sessions_needed", "alpha", "target", "curve"
    return {
        **{name: getattr(answer, name) for name in names},
        "pairs": answer.pairs.astype(object).where(answer.pairs.notna(), None),
        "means": None if answer.means is None else answer.means.reset_index(),
        "payments": payments,
        "designs": {name: vars(design) for name, design in answer.designs.items()},
        "notes": remarks(answer.notes, answer.cautions),
    }


def write(folder: Results, answer: Power, payments: pd.DataFrame) -> None:
    """Write the tables, the figure and the page."""
    from gamelearn.plotting import PowerDisplay

    for name, table in {"curve": answer.curve, "pairs": answer.pairs, "payments": payments}.items():
        write_csv(table, folder.path(f"{name}.csv"))
    display = PowerDisplay(answer)
    write_figure(folder.path("figure.pdf"), display)
    caption = "The power by sessions, with two simulation errors on either side."
    method = " ".join(remarks(answer.notes, answer.cautions))
    sections = [
        Section("The design", lines=_designs(answer)),
        Section(answer.question, method, _tables(answer), [(caption, display)]),
        Section("Payments", _about(payments), [_in_cents(payments)]),
        Section("The curve", tables=[answer.curve], folded=True),
    ]
    write_report(folder.path("report.html"), "Power", answer.summary(), sections)


def _designs(answer: Power) -> list[str]:
    return [f"{name}: {design}" for name, design in answer.designs.items()]


def _tables(answer: Power) -> list[pd.DataFrame]:
    tables = [] if answer.means is None else [answer.means.reset_index()]
    if len(answer.pairs) > 1:
        needed = answer.pairs["sessions_needed"].astype(object).fillna("more")
        pairs = answer.pairs.rename(columns={"if_exact": "if the model were exact"})
        tables.append(pairs.assign(sessions_needed=needed))
    return tables


def _in_one_row(curve: pd.DataFrame) -> pd.DataFrame:
    """Lay out some of a curve's points, less those at which there is no power."""
    if curve["power"].any():
        curve = curve[curve["power"] > 0]
    step = ceil(len(curve) / _POINTS_PRINTED)
    points = curve.iloc[::step]
    powers = {str(n): [f"{power:.0%}"] for n, power in zip(points["n_sessions"], points["power"])}
    return pd.DataFrame({"sessions": ["power"], **powers})


def _about(payments: pd.DataFrame) -> str:
    return (
        f"Payments come to {payments['total'].sum():,.2f}, if all periods count. Below are a "
        "subject's mean, the range that holds 90% of subjects, and the total. --per-point and "
        "--show-up-fee turn payoffs into money."
    )


def _in_cents(payments: pd.DataFrame) -> pd.DataFrame:
    amounts = payments[["mean", "low", "high", "total"]].dropna(axis=1)
    texts = {name: cells.map("{:z,.2f}".format) for name, cells in amounts.items()}
    aligned = {name: cells.str.rjust(cells.str.len().max()) for name, cells in texts.items()}
    return payments[["treatment", "player", "n_subjects"]].assign(**aligned)
