"""The values in an Excel workbook."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from gamelearn._utils.files import check_archive
from gamelearn._utils.typing import FilePath

#: A sheet's filled rows by number.
Rows: TypeAlias = dict[int, list[Any]]

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 30_000_000  # empty ones included, up to the last styled cell of each row
_MAX_ROWS = 1_048_576  # Excel's own limit
_ASKS_FOR_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


def read_workbook(path: FilePath) -> dict[str, Rows]:
    """Return each sheet's rows by its title. A formula gives the value that was saved with it."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_archive(archive, MAX_UNPACKED_BYTES)
                books = (name for name in archive.namelist() if name.endswith("workbook.xml"))
                is_stale = any(_ASKS_FOR_CALCULATION.search(archive.read(name)) for name in books)
            sheets = _as_typed(file)
            uncalculated = _fill_in_formulas(file, sheets, is_stale=is_stale)
        except MemoryError:
            raise
        except Exception as error:  # openpyxl has no error type of its own
            cause = str(error.__cause__ or error).rstrip(".")
            raise ValueError(
                f"{path} cannot be read as an Excel workbook: {cause}. Save the table as .csv, or "
                "copy its values to a new workbook."
            ) from None
    if uncalculated:
        raise ValueError(
            f"{path}, {uncalculated[0]} holds a formula that was never calculated. Open the "
            "workbook in a spreadsheet program, recalculate it and save it, or write values."
        )
    return sheets


def _worksheets(file: BinaryIO, *, data_only: bool) -> Iterator[Any]:
    import openpyxl

    book = openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # programs often state them wrongly
            yield sheet


def _as_typed(file: BinaryIO) -> dict[str, Rows]:
    """Read values, and formulas as they were typed."""
    sheets: dict[str, Rows] = {}
    n_cells = 0
    for sheet in _worksheets(file, data_only=False):
        rows: Rows = {}
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            n_cells += len(values)
            if n_cells > MAX_CELLS or number > _MAX_ROWS:
                raise ValueError(
                    f"it is past the limit of {MAX_CELLS:,} cells or {_MAX_ROWS:,} rows a sheet, "
                    "where empty cells count up to the last formatted one"
                )
            if values.count(None) < len(values):
                rows[number] = list(values)
        sheets[sheet.title] = rows
    return sheets


def _fill_in_formulas(file: BinaryIO, sheets: dict[str, Rows], *, is_stale: bool) -> list[str]:
    """Replace formulas by their saved values, and name the cells that have none.

    Programs that write formulas save nothing with them, or 0, and mark the workbook as stale.
    """
    all_rows = (row for rows in sheets.values() for row in rows.values())
    if not any(_is_formula(value) for row in all_rows for value in row):
        return []
    uncalculated = []
    for sheet in _worksheets(file, data_only=True):
        saved = {}
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            row = sheets[sheet.title].get(number, [])
            for place, cell in enumerate(cells[: len(row)]):
                if _is_formula(row[place]) and cell.value != row[place]:
                    is_empty_text = cell.value is None and cell.data_type == "str" and not is_stale
                    row[place] = "" if is_empty_text else cell.value
                    saved[f"sheet {sheet.title!r}, cell {cell.coordinate}"] = row[place]
        are_placeholders = is_stale and not any(saved.values())
        uncalculated += [cell for cell, value in saved.items() if value is None or are_placeholders]
    return uncalculated


def _is_formula(value: object) -> bool:
    is_array_formula = hasattr(value, "ref")
    return is_array_formula or (isinstance(value, str) and value.startswith("="))
