"""Reading an image set: one subfolder a class, or any layout with a `metadata.csv`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PureWindowsPath

import numpy as np

from hemalux_db.importing.dates import parse_dates
from hemalux_db.importing.tables import read_table
from hemalux_domain.blood_group import Abo, RareGroup, is_missing, parse_blood_group
from hemalux_domain.cohort import Cohort, Member
from hemalux_domain.errors import InputError
from hemalux_domain.images import IMAGE_SUFFIXES, Pixels, read_picture, shrink
from hemalux_domain.person import LabelSource, Sex, parse_age, parse_sex, parse_source
from hemalux_domain.progress import Progress, quietly, tracked

METADATA = "metadata.csv"

_HEADINGS = {
    "file_name": ("file", "image", "path"),
    "label": ("class", "blood group", "grade"),
    "person_id": ("person", "subject", "subject id", "patient", "patient id", "participant id"),
    "day": ("date", "scan date", "collection date", "visit date", "session", "batch"),
    "station": ("site", "centre", "center", "clinic", "device", "location"),
    "scan_id": (),
    "label_source": (),
    "rig": (),
    "camera": (),
    "hand": (),
    "digit": ("finger",),
    "detector_v": ("voltage",),
    "sex": ("gender",),
    "age": ("age years", "age in years"),
    "simulated": (),
}
_HOLDS_A_GROUP = re.compile(r"(?i)(?<![a-z])(ab|a|b|o)[ _-]?(pos|neg|\+)")
_SPREADSHEET_ERROR = re.compile(r"#[A-ZА-Я/0]+[?!]|Err:\d+")
_YES = {"true", "yes", "y", "1", "1.0", "wahr", "vrai"}
_NO = {"false", "no", "n", "0", "0.0", "falsch", "faux", ""}


@dataclass(frozen=True)
class Entry:
    """One image of a set, and what the set says about it."""

    path: Path
    label: str
    person_id: str = ""
    day: str = ""
    station: str = ""
    sex: Sex | None = None
    age: int | None = None
    simulated: bool = False
    scan_id: str = ""
    label_source: LabelSource | None = None
    rig: str = ""
    detector_v: float | None = None

    def owner(self, folder: Path) -> str:
        return self.person_id or self.path.relative_to(folder).as_posix()

    def member(self, owner: str, label: str, frames: Pixels, days: Mapping[str, int]) -> Member:
        return Member(
            person_id=owner,
            label=label,
            frames=frames,
            day=days.get(self.day),
            station=self.station.casefold() or None,
            sex=self.sex,
            age=self.age,
            rig=self.rig or None,
            detector_v=self.detector_v,
        )


def read_image_set(folder: Path, progress: Progress = quietly) -> Cohort:
    """For the task `finger`, where a person has one label."""
    entries = list_entries(folder)
    labels, blood_groups = tidy_labels({entry.label for entry in entries})
    days = number_days({entry.day for entry in entries} - {""})

    def visit(entry: Entry) -> tuple[float, str, str]:
        return days.get(entry.day, np.inf), entry.station.casefold(), entry.rig

    people: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        people[entry.owner(folder)].append(entry)

    members, conflicts, simulated = [], {}, any(entry.simulated for entry in entries)
    for person_id, own in tracked(people.items(), "Reading images", progress):
        given = _distinct({labels[entry.label] for entry in own} - {""}, blood_groups)
        if len(given) > 1:
            conflicts[person_id] = given
        if len(given) != 1:
            continue
        own.sort(key=visit)
        frames = []
        for entry in own:
            picture = read_picture(entry.path)
            frames.append(shrink(picture.pixels))
            simulated |= picture.simulated
        members.append(
            replace(
                own[0].member(person_id, given[0], np.stack(frames), days),
                sex=next((entry.sex for entry in own if entry.sex), None),
                age=next((entry.age for entry in own if entry.age is not None), None),
                first_visit=sum(visit(entry) == visit(own[0]) for entry in own),
            )
        )
    identified = any(entry.person_id for entry in entries)
    unlabelled = len(people) - len(members) - len(conflicts)
    return Cohort(tuple(members), blood_groups, simulated, identified, unlabelled, conflicts)


def list_entries(folder: Path) -> list[Entry]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give a study or a folder of images.")
    metadata = next((path for path in folder.iterdir() if path.name.lower() == METADATA), None)
    if not metadata and (stray := next(folder.glob("[Mm]etadata*.*"), None)):
        raise InputError(f"{stray} would be ignored. Save it as {METADATA}, or move it away.")
    entries = _listed(folder, metadata) if metadata else _by_subfolder(folder)
    if not entries:
        raise InputError(
            f"{folder} is neither a study nor an image set. An image set has one subfolder of "
            f"pictures for each class, or a {METADATA} with the columns file_name and label."
        )
    return entries


def _by_subfolder(folder: Path) -> list[Entry]:
    entries = []
    for path in sorted(folder.glob("*/**/*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
        if path.suffix.lower() in IMAGE_SUFFIXES and not hidden:
            if len(parts) > 2 and parts[0].lower() in ("train", "test", "val", "validation"):
                raise InputError(
                    f"{folder} is split into folders such as '{parts[0]}', which are not classes. "
                    f"Give {folder / parts[0]} instead: Hemalux makes its own splits."
                )
            entries.append(Entry(path, parts[0]))
    return entries


def _listed(folder: Path, metadata: Path) -> list[Entry]:
    table = read_table(metadata, _HEADINGS)
    if not {"file_name", "label"} <= set(table.columns):
        raise InputError(f"{metadata} has no header row with file_name and label. Add one.")
    identified = any(row.cells["person_id"] for row in table.rows)
    entries = []
    for row in table.rows:
        with _at(f"{metadata}, line {row.line}"):
            entries.append(_entry(folder, row.cells))
            if identified and not row.cells["person_id"]:
                raise InputError("The person_id is empty, though other rows have one. Fill it in.")
    return entries


def _entry(folder: Path, cells: Mapping[str, str]) -> Entry:
    path = _image_path(folder, cells["file_name"])
    if cells["simulated"].casefold() not in _YES | _NO:
        raise InputError(f"'{cells['simulated']}' under simulated must be true or false.")
    if _SPREADSHEET_ERROR.fullmatch(cells["label"]):
        raise InputError(
            f"A spreadsheet took the label for a formula, and left '{cells['label']}'. "
            "Format the column as text, and type it again."
        )
    return Entry(
        path=path,
        label=cells["label"],
        person_id=cells["person_id"].upper(),
        day="" if is_missing(cells["day"]) else cells["day"],
        station=cells["station"],
        sex=parse_sex(cells["sex"]),
        age=parse_age(cells["age"]),
        simulated=cells["simulated"].casefold() in _YES,
        scan_id=cells["scan_id"],
        label_source=parse_source(cells["label_source"]),
        rig=" ".join(filter(None, map(cells.get, ("rig", "camera", "hand", "digit")))),
        detector_v=_volts(cells["detector_v"]),
    )


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _image_path(folder: Path, name: str) -> Path:
    written = PureWindowsPath(name)  # which takes both kinds of slash
    if written.anchor or ".." in written.parts:
        raise InputError(f"'{name}' is outside the set. Give a path from the set's own folder.")
    for form in ("NFC", "NFD"):  # files from a Mac have their accents as separate characters
        path = folder.joinpath(*(unicodedata.normalize(form, part) for part in written.parts))
        if path.is_file():
            return path
    raise InputError(f"There is no file '{name}' in the set. Correct or remove the row.")


def tidy_labels(written: Collection[str]) -> tuple[dict[str, str], bool]:
    """Each label's one spelling ("" for unknown), and whether they are blood groups."""
    groups, errors = {}, []
    for text in sorted(written):
        try:
            groups[text] = parse_blood_group(text)
        except RareGroup:
            groups[text] = None
        except InputError as error:
            errors.append(error)
    if not errors and any(groups.values()):
        return {text: str(group or "") for text, group in groups.items()}, True
    # "A" and "B" can be any classes. With "O+" about, a typo must not switch off the RhD rules.
    if any(group and (group.rhd or group.abo in (Abo.O, Abo.AB)) for group in groups.values()):
        raise InputError(f"The labels look like blood groups, but {errors[0]}")
    if errors and sum(bool(_HOLDS_A_GROUP.search(text)) for text in written) > len(written) / 2:
        raise InputError(f"The labels hold blood groups, but {errors[0]}")
    spellings: dict[str, str] = {}
    return {text: spellings.setdefault(text.casefold(), text) for text in sorted(written)}, False


def _distinct(labels: set[str], blood_groups: bool) -> tuple[str, ...]:
    if blood_groups:  # "B" agrees with "B+"
        labels = labels - {label.rstrip("+-") for label in labels if label[-1] in "+-"}
    return tuple(sorted(labels))


def _volts(text: str) -> float | None:
    if is_missing(text):
        return None
    if not (volts := re.fullmatch(r"(?i)(\d{1,2}([.,]\d+)?(e-\d\d|e\+00)?) ?v?", text)):
        raise InputError(f"'{text}' under detector_v is not a voltage. Give volts, such as 1.85.")
    return float(volts[1].replace(",", "."))


def number_days(written: Collection[str]) -> dict[str, int]:
    """Dates by the calendar. Other names, such as "day 2" and "day 10", in their natural order."""

    def order(text: str) -> tuple[date, str]:
        name = re.sub(r"\d+", lambda digits: digits[0].zfill(12), text.casefold())
        found = dates[text]
        return (found, "") if found else (date.max, name)

    dates = parse_dates(written)
    numbers = {key: number for number, key in enumerate(sorted({order(text) for text in written}))}
    return {text: numbers[order(text)] for text in written}
