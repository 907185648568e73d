"""Tables as people and spreadsheets save them: CSV with any separator, or XLSX."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from warnings import catch_warnings

import charset_normalizer

from hemalux_domain.errors import InputError

MAX_TABLE_BYTES = 200_000_000
MAX_ROWS = 1_000_000

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_MOST_COLUMNS = 200

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: Mapping[str, str]
    """By column. A column that the table lacks reads as empty."""
    as_written: tuple[str, ...]
    """Every cell, those of ignored columns too."""


@dataclass(frozen=True)
class Table:
    rows: list[TableRow]
    columns: dict[str, str]
    """What the table calls each column that was recognised."""
    ignored: list[str]


def read_table(
    path: Path,
    headings: Mapping[str, Collection[str]],
    chosen: Mapping[str, str] | None = None,
    vague: Collection[str] = (),
) -> Table:
    """`headings` gives each column's other names. The header is the row that has most of them.

    `chosen` is the user's word on what headings mean. A `vague` heading gives way to another.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name.")
    _check_size(path, path.stat().st_size)
    columns = {_bare(name): key for key, names in headings.items() for name in (key, *names)}
    columns |= {_bare(name): key for name, key in (chosen or {}).items()}

    def column_of(heading: str) -> str | None:
        key = columns.get(_bare(heading)) or columns.get(_bare(re.sub(r"[(\[].*", "", heading)))
        return key if key in headings else None

    candidates, workbook = [], zipfile.is_zipfile(path)
    for rows in _sheets(path) if workbook else _separated(path):
        top = list(islice(rows, _ROWS_ABOVE_HEADER))
        for place, (_, cells) in enumerate(top):
            known = len({column_of(cell) for cell in cells if not cell.endswith(":")} - {None})
            known = known or any(map(column_of, cells))
            candidates.append(((known, len(cells) > 1), cells, top[place + 1 :], rows))
    (known, _), header, first, rest = max(
        candidates, key=lambda c: c[0], default=((0, 0), [], [], iter(()))
    )
    if not known:
        return Table([], {}, max((cells for _, cells, _, _ in candidates), key=len, default=[]))

    tables = {
        id(rows)
        for (count, _), _, below, rows in candidates
        if count >= max(2, known - 1) and below
    }
    if workbook and len(tables) > 1:
        raise InputError(
            f"{path} has such a table on several sheets. Put them on one, or in two files."
        )
    keys = list(map(column_of, header))
    giving_way = set(map(_bare, vague)) - set(map(_bare, chosen or ()))
    firm = {key for key, name in zip(keys, header, strict=True) if _bare(name) not in giving_way}
    keys = [
        None if key in firm and _bare(name) in giving_way else key
        for key, name in zip(keys, header, strict=True)
    ]
    for key in headings:
        if keys.count(key) > 1:
            twins = " and ".join(
                f"'{name}'" for own, name in zip(keys, header, strict=True) if own == key
            )
            raise InputError(f"{path} has more than one column for {key}: {twins}. Rename one.")
    body = [*first, *islice(rest, MAX_ROWS)]
    if len(body) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Split it and try again.")
    if workbook:  # a note in the margin cannot shift a cell, as a stray separator does
        body = [(line, (cells + [""] * len(keys))[: len(keys)]) for line, cells in body]
    repeated = [cell.casefold() for cell in header]
    return Table(
        rows=[
            _named(path, row, keys, headings)
            for row in body
            if [c.casefold() for c in row[1]] != repeated
        ],
        columns={key: name for key, name in zip(keys, header, strict=True) if key},
        ignored=[name for key, name in zip(keys, header, strict=True) if name and not key],
    )


def _named(path: Path, row: _Row, keys: list[str | None], columns: Collection[str]) -> TableRow:
    line, cells = row
    if any(cells[len(keys) :]):
        raise InputError(
            f"{path}, line {line} has more cells than the header. "
            "Put quotation marks around any cell that holds the separator."
        )
    known = {key: cell for key, cell in zip(keys, cells, strict=False) if key}
    return TableRow(line, dict.fromkeys(columns, "") | known, tuple(cells))


def _separated(path: Path) -> Iterator[Iterator[_Row]]:
    def rows(separator: str) -> Iterator[_Row]:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            for line, cells in _filled((reader.line_num, cells) for cells in reader):
                if "\n" in cells[-1] and text.count('"') % 2:  # it has swallowed the rest
                    raise csv.Error
                yield line, cells
        except csv.Error:
            raise InputError(
                f"{path}, line {reader.line_num}: a cell never ends. Look for a lone quote."
            ) from None

    text = read_text(path)
    return map(rows, _SEPARATORS)


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, or else what Windows calls ANSI in the west."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    return str(charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1).best() or "")


def _sheets(path: Path) -> list[Iterator[_Row]]:
    import openpyxl

    def load(data_only: bool) -> list[list[tuple[object, ...]]]:
        with (
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, True, data_only=data_only)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()
            return [
                [
                    row[:_MOST_COLUMNS]
                    for row in islice(sheet.iter_rows(values_only=True), MAX_ROWS + 100)
                ]
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            ]

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with catch_warnings(action="ignore"):  # about styles and extensions that we do not need
            typed = load(data_only=False)
            formulas = any(str(c).startswith("=") for sheet in typed for row in sheet for c in row)
            computed = load(data_only=True) if formulas else typed
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"{path} is damaged or is not XLSX. Save it as XLSX or CSV.") from None
    # A formula that was never computed is what someone typed, such as a name that starts with "=".
    return [
        _filled(
            (
                line,
                [
                    _text(value if value is not None else raw)
                    for raw, value in zip(*pair, strict=False)
                ],
            )
            for line, pair in enumerate(zip(*sheets, strict=True), 1)
        )
        for sheets in zip(typed, computed, strict=True)
    ]


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():  # a telephone number, or an age
        return str(int(value))
    return "" if value is None else str(value)


def _filled(rows: Iterable[_Row]) -> Iterator[_Row]:
    for line, cells in rows:
        if any(letter.isalnum() for cell in cells for letter in cell):  # not a rule of dashes
            yield line, [re.sub(r"^(\d+)[.,]0$", r"\1", cell.strip()) for cell in cells]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} holds over {MAX_TABLE_BYTES // 10**6} MB. Split it and try again."
        )


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def csv_cells(values: Iterable[object]) -> list[object]:
    """Text that a spreadsheet would run as a formula gets an apostrophe. Numbers are left alone."""

    def cell(value: object) -> object:
        if isinstance(value, bool):
            return str(value).lower()
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    return list(map(cell, values))
