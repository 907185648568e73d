"""The rows of a CSV or XLSX file, as text, before anyone knows what its columns mean."""

import csv
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from warnings import catch_warnings

from hemalux_domain.errors import HemaluxError, InputError
from hemalux_domain.progress import Progress, tracked

MAX_TABLE_BYTES = 200_000_000
MAX_ROWS = 1_000_000
ROWS_ABOVE_HEADER = 30

FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""How text starts that is written with one more apostrophe in front, and read with one less."""

_SEPARATORS = ",;\t|"
_MOST_COLUMNS = 200
_ROWS_IN_A_SHEET = 2**20
_ROWS_PER_REPORT = 1000
_STEP = "Reading the table"
_FILLED = re.compile(r"[^\W_].*")  # not a rule of dashes
_DASHES = frozenset("−‐‑‒–—➖－")

Row = tuple[int, tuple[str, ...]]
"""Its line, and its cells."""


def check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} holds over {MAX_TABLE_BYTES // 10**6} MB. Split it and try again."
        )


def separated_rows(
    path: Path, text: str, fit: Callable[[list[Row]], tuple[int, int]], progress: Progress
) -> list[Row]:
    """The separator is the one that gives the first lines the best `fit`."""
    _check_rows(path, _FILLED.finditer(text))  # while that costs no memory
    lines = re.findall(r".*\n|.+", text)
    top = [
        line[: csv.field_size_limit()]
        for line in islice(filter(_FILLED.search, lines), ROWS_ABOVE_HEADER)
    ]
    try:
        separator = max(_SEPARATORS, key=lambda each: fit(_filled(enumerate(_reader(top, each)))))
    except csv.Error:
        raise InputError(f"{path} is not a table. Save it as CSV or XLSX.") from None
    return _filled(_separated(path, lines, separator, progress))


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separated(
    path: Path, lines: list[str], separator: str, progress: Progress
) -> Iterator[tuple[int, list[str]]]:
    reader, done = _reader(tracked(lines, _STEP, progress), separator), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:  # a lone quote swallows the rows up to the next one
                next(_reader(lines[done : reader.line_num], separator, strict=True))
            yield done + 1, cells
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"{path}, line {done + 1}: a cell never ends. Look for a lone quote."
        ) from None


def sheet_rows(path: Path, progress: Progress) -> dict[str, list[Row]]:
    """Each visible sheet's, by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with catch_warnings(action="ignore"):  # about styles and extensions that we do not need
            sheets = _values(path, progress, computed=False)
            if any(_has_formula(row) for sheet in sheets.values() for row in sheet.values()):
                _put_results(sheets, _values(path, progress, computed=True))
    except (HemaluxError, MemoryError):
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"{path} is damaged or is not XLSX. Save it as XLSX or CSV.") from None
    _check_rows(path, (line for sheet in sheets.values() for line in sheet))
    return {name: _filled(sheet.items()) for name, sheet in sheets.items()}


_Sheets = dict[str, dict[int, list[str]]]


def _values(path: Path, progress: Progress, *, computed: bool) -> _Sheets:
    import openpyxl

    with (
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=computed)) as book,
    ):
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return {sheet.title: dict(_sheet(sheet, progress)) for sheet in shown}


def _sheet(sheet: Any, progress: Progress) -> Iterator[tuple[int, list[str]]]:
    claimed = sheet.max_row or _ROWS_IN_A_SHEET
    sheet.reset_dimensions()  # some programs claim too few
    for line, values in enumerate(islice(sheet.values, _ROWS_IN_A_SHEET), 1):
        if line % _ROWS_PER_REPORT == 0:
            progress(_STEP, min(1.0, line / claimed))
        if any(cells := [_text(value) for value in values[:_MOST_COLUMNS]]):
            yield line, cells


def _has_formula(cells: list[str]) -> bool:
    return any(cell.startswith("=") for cell in cells)


def _put_results(typed: _Sheets, computed: _Sheets) -> None:
    """A formula with no result stays as typed: it may be a name that starts with "="."""
    for name, sheet in computed.items():
        for line, results in sheet.items():
            pairs = zip(results, typed[name][line], strict=True)
            typed[name][line] = [result or cell for result, cell in pairs]


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():  # a telephone number, or an age
        return str(int(value))
    return "" if value is None else str(value)


def _check_rows(path: Path, rows: Iterator[object]) -> None:
    if next(islice(rows, MAX_ROWS, None), None):
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Split it and try again.")


def _filled(rows: Iterable[tuple[int, list[str]]]) -> list[Row]:
    tidy = lru_cache(_ROWS_PER_REPORT)(_tidy)  # cells that repeat then share their memory too
    return [
        (line, tuple(map(tidy, cells))) for line, cells in rows if any(map(_FILLED.search, cells))
    ]


def _tidy(cell: str) -> str:
    """Without what a spreadsheet adds, or is given to make it leave a cell alone."""
    cell = unicodedata.normalize("NFC", cell.strip())
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    if wrapped := re.fullmatch(r'(\d+)[.,]0|="([^"]*)"', cell):
        return wrapped[1] or wrapped[2]
    return "-" if cell in _DASHES else cell
