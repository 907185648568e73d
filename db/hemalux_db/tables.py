"""Tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from hemalux_domain.errors import InputError

MAX_TABLE_BYTES = 200_000_000

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: Mapping[str, str]
    """By column. A column that the table lacks reads as empty."""


def read_table(
    path: Path, headings: Mapping[str, Collection[str]], required: Collection[str]
) -> list[TableRow]:
    """`headings` gives each column's other names. The header is the first row with `required`."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over {MAX_TABLE_BYTES // 10**6} MB. Split it and try again.")
    text = str(charset_normalizer.from_path(path).best() or "")
    columns = {_bare(name): key for key, names in headings.items() for name in (key, *names)}
    for separator in _SEPARATORS:
        rows = _rows(path, text, separator)
        for _, cells in islice(rows, _ROWS_ABOVE_HEADER):
            header = [columns.get(_bare(cell)) for cell in cells]
            if all(column in header for column in required):
                return _body(path, header, rows, headings)
    raise InputError(
        f"{path} has no header row with the columns {' and '.join(required)}. Add one."
    )


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error:
        raise InputError(
            f"{path}, line {reader.line_num}: a cell never ends. Look for a lone quotation mark."
        ) from None


def _body(
    path: Path,
    header: list[str | None],
    rows: Iterator[tuple[int, list[str]]],
    columns: Collection[str],
) -> list[TableRow]:
    for column in columns:
        if header.count(column) > 1:
            raise InputError(f"{path} has more than one column for {column}. Keep only one.")
    body = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line} has more cells than the header. "
                "Put quotation marks around any cell that holds the separator."
            )
        known = {column: cell for column, cell in zip(header, cells, strict=False) if column}
        body.append(TableRow(line, dict.fromkeys(columns, "") | known))
    return body


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())
