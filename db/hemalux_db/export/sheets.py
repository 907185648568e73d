"""A table with a row for each scan, and its data dictionary. There are no images in it."""

import csv
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from hemalux_db.export.record import COLUMNS, DICTIONARY, ScanRecord
from hemalux_db.importing.tables import csv_cells
from hemalux_domain.files import new_file


def write_csv(path: Path, records: Iterable[ScanRecord]) -> None:
    for target, rows in ((path, _rows(records)), (path.with_suffix(".dictionary.csv"), DICTIONARY)):
        with new_file(target) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(map(csv_cells, rows))


def write_xlsx(path: Path, records: Iterable[ScanRecord]) -> None:
    import xlsxwriter

    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with (
        new_file(path) as draft,
        xlsxwriter.Workbook(draft, {"constant_memory": True, **as_text}) as book,
    ):
        for title, rows in (("scans", _rows(records)), ("dictionary", DICTIONARY)):
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(COLUMNS), 18)
            for number, row in enumerate(rows):
                for place, value in enumerate(row):  # `write` would take "{=1}" for a formula
                    (sheet.write_string if isinstance(value, str) else sheet.write)(
                        number, place, value
                    )


def _rows(records: Iterable[ScanRecord]) -> Iterable[Iterable[object]]:
    return chain([list(COLUMNS)], (record.values() for record in records))
