"""Reading a roster: an enrolment list or a lab's results, under its keeper's own headings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path

from hemalux_db.importing.dates import ambiguous, date_readings
from hemalux_db.importing.tables import Table, TableRow, read_table
from hemalux_domain.blood_group import RareGroup, is_missing
from hemalux_domain.errors import InputError
from hemalux_domain.ids import is_person_id, tidy_id
from hemalux_domain.person import (
    Details,
    Label,
    LabelSource,
    agreed_label,
    parse_age,
    parse_label,
    parse_sex,
    parse_source,
)
from hemalux_domain.progress import Progress, quietly, tracked

_WHO = ("volunteer", "participant", "donor", "subject", "patient", "student")
_NUMBER = ("no", "number")
HEADINGS: dict[str, tuple[str, ...]] = {
    "person_id": ("hemalux id", "slip", "slip id"),
    "reference": (
        *("id", "ref", "code", "roll no", "roll number", "record id", "study id", "sample id"),
        *(f"{who} {word}" for who in _WHO for word in ("id", "code", *_NUMBER)),
    ),
    "name": (
        *("full name", "person name", "nom", "nombre", "नाम"),
        *(form.format(who) for who in _WHO for form in ("{}", "{} name", "name of {}")),
    ),
    "first_name": ("given name", "forename"),
    "last_name": ("surname", "family name"),
    "phone": (
        *("contact", "mobile", "telephone", "tel", "cell"),
        *(f"{what} {word}" for what in ("contact", "phone", "mobile") for word in _NUMBER),
    ),
    "email": ("email address",),
    "age": ("age years", "age in years", "age yrs", "alter", "edad"),
    "born": ("date of birth", "dob", "birth date", "birthday"),
    "sex": ("gender", "m/f", "sexe", "sexo"),
    "blood_group": (
        *("blood", "blood gp"),
        "group",
        "blood type",
        "blood grp",
        "bg",
        "abo/rh",
        "abo/rhd",
        "result",
        "label",
    ),
    "abo": ("abo group", "abo type"),
    "rhd": ("rh", "rhesus", "rh factor", "rh type", "rh status"),
    "label_source": ("source",),
}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_VAGUE = ("id", "ref", "code", "sample id", "group", "result", "label", "contact", *_WHO)
_NAMELESS = {"-", "?", "n/a", "unknown", "anonymous"}
_IDENTIFYING = {"person_id", "reference", "name", "first_name", "last_name", "phone", "email"}
_ABOUT_THE_GROUP = ("blood_group", "abo", "rhd", "label_source")
_TOTAL = re.compile(r"(?i)(grand )?totals?\b[\W\d]*")
_PROSE = re.compile(r"(?i)[:*]|^\(|\b(notes?|by|session|page|continued)\b|(\S+\s+){5}")

# A roster says the same few things over and over.
_missing, _age, _sex = lru_cache(is_missing), lru_cache(parse_age), lru_cache(parse_sex)


@dataclass(frozen=True)
class RosterRow:
    line: int
    person_id: str
    """A Hemalux id, or empty."""
    details: Details
    label: Label | None
    as_written: tuple[str, ...]

    @property
    def has_id(self) -> bool:
        return bool(self.person_id or self.details.reference)


@dataclass(frozen=True)
class Roster:
    rows: list[RosterRow]
    problems: dict[int, str]
    """By line, or 0 for the whole file. Those rows are not in `rows`."""
    notes: dict[int, str]
    columns: dict[str, str]
    ignored: list[str]


def read_roster(
    path: Path,
    source: LabelSource,
    today: date,
    columns: Mapping[str, str] | None = None,
    progress: Progress = quietly,
) -> Roster:
    """`columns` says what any of the file's headings means: one of `HEADINGS`, or "ignore"."""
    for meaning in set((columns or {}).values()) - {*HEADINGS, "ignore"}:
        raise InputError(
            f"A column cannot be '{meaning}'. Choose from {', '.join(HEADINGS)}, ignore."
        )
    table = read_table(path, HEADINGS, columns, _VAGUE, progress)
    if not _IDENTIFYING & set(table.columns):
        whole_file = (
            "No column says who each row is. Name one Name or ID, or say which it is "
            "(--column 'HEADING=name')."
        )
        return Roster([], {0: whole_file}, {}, table.columns, table.ignored)
    roster = _read_rows(table, source, today, progress)
    if not roster.rows and not roster.problems:
        raise InputError(f"{path} has a header and no rows.")
    return roster


def _read_rows(table: Table, source: LabelSource, today: date, progress: Progress) -> Roster:
    roster = Roster([], {}, {}, table.columns, table.ignored)
    ages, dash_is_blank = _ages(table, today), _dash_is_blank(table)
    for row in tracked(table.rows, "Checking the rows", progress):
        filled = list(filter(None, row.cells.values()))
        if not filled or _TOTAL.fullmatch(filled[0]):
            continue
        if len(filled) == 1 < len(table.columns):
            if _is_note(row, filled[0]):
                roster.notes[row.line] = "Left out: it looks like a heading or a note."
                continue
            roster.notes[row.line] = (
                "It has one cell only. Check that it is a person, and not a note."
            )
        try:
            if row.cells["rhd"] == "-" and dash_is_blank:
                raise InputError("Its Rh of '-' could be negative or blank. Write neg, or nothing.")
            try:
                label = _label(*(row.cells[column] for column in _ABOUT_THE_GROUP), source)
            except RareGroup as error:
                label, roster.notes[row.line] = None, str(error)
            roster.rows.append(RosterRow(row.line, *_who(row.cells, ages), label, row.as_written))
        except InputError as error:
            roster.problems[row.line] = str(error)
    return roster


def _dash_is_blank(table: Table) -> bool:
    """Whether a dash stands for "nothing" in other columns, and no plus says otherwise for Rh."""
    others = set(table.columns) - {"rhd"}
    dashed = any(row.cells[column] == "-" for column in others for row in table.rows)
    return dashed and not any(row.cells["rhd"] == "+" for row in table.rows)


def _is_note(row: TableRow, only_cell: str) -> bool:
    """A spreadsheet pads a note with empty cells, so that only its words tell it from a person."""
    if len(row.as_written) == 1 or _PROSE.search(only_cell):
        return True
    numbered = any(map(str.isdigit, only_cell))
    if row.cells["reference"] or row.cells["person_id"]:
        return not numbered
    return numbered and bool(row.cells["name"] or row.cells["first_name"])


def _who(cells: Mapping[str, str], ages: Mapping[str, int | None]) -> tuple[str, Details]:
    ids = [cells[column] for column in ("person_id", "reference") if not _missing(cells[column])]
    for rounded in filter(_ROUNDED.fullmatch, (*ids, cells["phone"])):
        raise InputError(f"A spreadsheet has rounded '{rounded}'. Format its column as text.")
    age = _age(cells["age"])
    if age is None and not _missing(cells["born"]) and (age := ages[cells["born"]]) is None:
        raise InputError(f"'{cells['born']}' is not a date of birth. Write it as 1990-03-31.")
    name = "" if cells["name"].casefold() in _NAMELESS else cells["name"]
    first, last = (
        "" if part in name else part for part in (cells["first_name"], cells["last_name"])
    )
    details = Details(
        name=f"{first} {name} {last}",
        contact=", ".join(c for c in (cells["phone"], cells["email"]) if not _missing(c)),
        age=age,
        sex=_sex(cells["sex"]),
        reference=next((each for each in ids if not is_person_id(each)), ""),
    )
    person_id = next((tidy_id(each) for each in ids if is_person_id(each)), "")
    if not (person_id or details.name or details.contact or details.reference):
        raise InputError("It has no name, id or contact, so nobody could find this person again.")
    return person_id, details


@lru_cache
def _label(whole: str, abo: str, rhd: str, source_text: str, usual: LabelSource) -> Label | None:
    source = parse_source(source_text) or usual
    rhd = "" if _missing(rhd) and rhd != "-" else rhd
    found = []
    for group in (whole, abo):
        group = "O" if group == "0" and rhd else group  # which alone could stand for "nothing"
        if label := parse_label(group, source):
            found.append(label)
            if rhd:  # as its own column, which must agree with any sign in the group's
                found.append(parse_label(f"{label.group.abo} {rhd}", source) or label)
    if found and not agreed_label(found):
        raise InputError("Its columns give different blood groups. Correct one of them.")
    return agreed_label(found)


def _ages(table: Table, today: date) -> dict[str, int | None]:
    """Whether the day or the month comes first matters only if it changes someone's age."""

    def age(text: str, born: date | None) -> int | None:
        if re.fullmatch(r"(19|20)\d\d", text):  # the year alone
            born = date(int(text), 7, 1)
        if born is None or (born > today and str(born.year) in text):  # "55" may be read as 2055
            return None
        years = today.year - born.year - ((today.month, today.day) < (born.month, born.day))
        return years + 100 * (years < 0)

    written = {row.cells["born"] for row in table.rows if _missing(row.cells["age"])}
    first, *others = [
        {text: age(text, born) for text, born in way.items()} for way in date_readings(written)
    ]
    for text in sorted(written):
        if any(other[text] != first[text] for other in others):
            raise ambiguous(text)
    return first
