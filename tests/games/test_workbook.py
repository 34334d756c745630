import datetime
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from gamelearn.games import read_table
from gamelearn.solvers import nash_equilibria

SHEET = "xl/worksheets/sheet1.xml"


def workbook(path, rows, edits=()):
    """Save rows, and then replace text in the archive's members, as other programs write them."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for name, old, new in edits:
        text = members[name].replace(" />", "/>").replace("<v></v>", "<v/>")
        assert old in text
        members[name] = text.replace(old, new, 1)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


CALCULATED = "xl/workbook.xml", 'fullCalcOnLoad="1"', ""
WITH_FORMULA = [[4, "=A1-A1"], [3, 2]]


@pytest.mark.parametrize("edits", [[], [CALCULATED], [(SHEET, "<v/>", "<v>0</v>")]])
def test_a_formula_that_was_never_calculated_is_refused(tmp_path, edits):
    with pytest.raises(ValueError, match="cell B1 holds a formula that was never calculated"):
        read_table(workbook(tmp_path / "g.xlsx", WITH_FORMULA, edits), matrix="zero_sum")


def test_a_calculated_formula_gives_its_value_even_if_that_is_zero_or_empty(tmp_path):
    edits = [
        CALCULATED,
        (SHEET, "<v/>", "<v>0</v>"),
        (SHEET, '<c r="A3">', '<c r="A3" t="str">'),
    ]
    path = workbook(tmp_path / "g.xlsx", [*WITH_FORMULA, ['=""']], edits)
    assert read_table(path, matrix="zero_sum").payoffs[0].tolist() == [[4, 0], [3, 2]]


DAY = datetime.date(2026, 1, 3)


@pytest.mark.parametrize(
    "rows",
    [
        [[DAY, DAY.replace(month=2)], [4, 0], [3, 2]],
        [[4, 0], [3, 2], [DAY, DAY]],
        [[DAY, 4, 0], [DAY.replace(month=2), 3, 2]],
        [[None, "L", "R"], ["U", 4, datetime.time(3, 1)], ["D", 3, 2]],
    ],
)
def test_a_date_among_payoffs_is_refused(tmp_path, rows):
    with pytest.raises(ValueError, match="is a date"):
        read_table(workbook(tmp_path / "g.xlsx", rows), matrix="zero_sum")


def test_floats_keep_the_ties_that_they_have_in_an_array(tmp_path):
    own, other = [[2, 0], [0, 1], [2 / 3, 2 / 3]], [[0, 1], [1, 0], [0.1 + 0.2, 0.3]]
    found = nash_equilibria(read_table(workbook(tmp_path / "g.xlsx", [*own, [], *other])))
    assert found.degenerate[0]
    assert found.to_frame().equals(nash_equilibria((own, other)).to_frame())


def test_a_style_that_openpyxl_rejects_gives_our_error(tmp_path):
    edits = [("xl/styles.xml", "</fills>", "<fill/></fills>")]
    with pytest.raises(ValueError, match="g.xlsx cannot be read as an Excel workbook"):
        read_table(workbook(tmp_path / "g.xlsx", [[1, 2]], edits))


def test_a_workbook_that_expands_hugely_is_refused(tmp_path):
    edits = [(SHEET, "</sheetData>", "<row/>" * 5_000_000 + "</sheetData>")]
    with pytest.raises(ValueError, match="unpacks to 30 MB, and the limit .* 20 MB"):
        read_table(workbook(tmp_path / "g.xlsx", [[1, 2]], edits))


def test_formatting_far_to_the_right_counts_toward_the_limit(tmp_path):
    book = openpyxl.Workbook()
    for row in range(1, 2001):
        book.active[f"XFD{row}"].font = Font(bold=True)
    book.save(tmp_path / "g.xlsx")
    with pytest.raises(ValueError, match="limit of 30,000,000 cells"):
        read_table(tmp_path / "g.xlsx")
