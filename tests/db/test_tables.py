import re
import zipfile

import openpyxl
import pytest

from hemalux_db.importing import table_files
from hemalux_db.importing.tables import read_table, read_text
from hemalux_domain.errors import InputError

HEADINGS = {"name": (), "age": ()}


def rows_of(path):
    return [(row.line, *row.cells.values()) for row in read_table(path, HEADINGS).rows]


def from_text(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return rows_of(tmp_path / "a.csv")


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_cell_may_span_lines_and_its_row_is_named_by_the_first(tmp_path, separator):
    text = 'Name,Age\r\n"One\r\nNorth",30\r\n5" Two,40'.replace(",", separator)
    assert from_text(tmp_path, text) == [(2, "One\nNorth", "30"), (4, '5" Two', "40")]


@pytest.mark.parametrize(
    ("written", "read"),
    [("'=1+1", "=1+1"), ("''-", "'-"), ("'t Hart", "'t Hart"), ('="007"', "007"), ("e\u0301", "é")],
)
def test_a_cell_is_read_without_what_guards_it_from_a_spreadsheet(tmp_path, written, read):
    assert from_text(tmp_path, f"Name,Age\n{written},30\n") == [(2, read, "30")]


def test_the_limit_counts_the_header_and_no_empty_row(tmp_path, monkeypatch):
    monkeypatch.setattr(table_files, "MAX_ROWS", 3)
    assert len(from_text(tmp_path, "Name,Age\n" + "One,30\n,\n\n" * 2)) == 2
    with pytest.raises(InputError, match="more than 3 rows"):
        from_text(tmp_path, "Name,Age\n" + "One,30\n" * 3)
    with pytest.raises(InputError, match="more than 3 rows"):
        rows_of(workbook(tmp_path / "a.xlsx", [["Name"], *[["One"]] * 3]))


def test_an_empty_form_on_another_sheet_does_not_hide_the_table(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["Name", "Age"]], [["Name", "Age"], ["One", 30]])
    assert rows_of(path) == [(2, "One", "30")]


def test_a_formula_reads_as_its_result_or_else_as_it_was_typed(tmp_path):
    typed = workbook(tmp_path / "typed.xlsx", [["Name", "Age"], ["=One", "=29+1"]])
    with zipfile.ZipFile(typed) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            content = re.sub(rb"(29\+1</f>)<v ?(/>|></v>)", rb"\1<v>30</v>", old.read(name))
            new.writestr(name, content)
    assert rows_of(tmp_path / "a.xlsx") == [(2, "=One", "30")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_text_reads_the_same_from_any_editor(tmp_path, encoding, end):
    text = "Café “Zoë” – 8 s\nI agree.\n"
    (tmp_path / "a.txt").write_bytes(text.replace("\n", end).encode(encoding))
    assert read_text(tmp_path / "a.txt") == text
