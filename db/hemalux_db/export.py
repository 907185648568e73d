"""Labelled frames on their way out of a study: to an image set, or to training.

Nothing here reads a name or a contact.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from hemalux_db.image_set import METADATA
from hemalux_db.study import Study
from hemalux_domain.blood_group import BloodGroup
from hemalux_domain.cohort import Cohort, Exported, Member
from hemalux_domain.errors import StudyError
from hemalux_domain.files import new_folder
from hemalux_domain.images import encode_png
from hemalux_domain.person import Label, Person, Sex
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_domain.scan import RigKind, StoredScan

_COLUMNS = (
    *("file_name", "label", "person_id", "day", "station", "sex", "age", "simulated"),
    *("label_source", "scan_id", "hand", "digit", "rig", "camera", "pulse_bpm", "detector_v"),
)


@dataclass(frozen=True)
class LabelledImages:
    """The images of one scan, with all that an image set says about them."""

    pngs: list[bytes]
    group: BloodGroup
    person_id: str
    scan_id: str
    day: date
    station: str
    sex: Sex | None
    age: int | None
    rig: RigKind
    label_source: str = ""
    hand: str = ""
    digit: str = ""
    camera: str = ""
    pulse_bpm: float | None = None
    detector_v: float | None = None


def write_image_set(folder: Path, scans: Iterable[LabelledImages], *, simulated: bool) -> Exported:
    people, scan_count, frame_count = set(), 0, 0
    with (
        new_folder(folder) as draft,
        (draft / METADATA).open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(_COLUMNS)
        for scan in scans:
            (draft / scan.group.slug).mkdir(exist_ok=True)
            for number, png in enumerate(scan.pngs):
                name = f"{scan.group.slug}/{scan.scan_id}_{number:02}.png"
                (draft / name).write_bytes(png)
                about = (scan.day, scan.station, scan.sex, scan.age, str(simulated).lower())
                origin = (
                    scan.label_source,
                    scan.scan_id,
                    scan.hand,
                    scan.digit,
                    scan.rig,
                    scan.camera,
                )
                measured = (scan.pulse_bpm and round(scan.pulse_bpm), scan.detector_v)
                table.writerow((name, scan.group, scan.person_id, *about, *origin, *measured))
            people.add(scan.person_id)
            scan_count += 1
            frame_count += len(scan.pngs)
    return Exported(len(people), scan_count, frame_count)


def export_study(
    study: Study, folder: Path, *, full_size: bool = False, progress: Progress = quietly
) -> Exported:
    scanned = _scanned(study)

    def pngs(scan: StoredScan) -> list[bytes]:
        if full_size:
            return study.scans.full_size_pngs(scan.id)
        return [encode_png(frame, simulated=study.simulated) for frame in scan.frames]

    written = write_image_set(
        folder,
        (
            LabelledImages(
                pngs=pngs(scan),
                group=label.group,
                person_id=person.id,
                scan_id=scan.id,
                day=scan.day,
                station=scan.station,
                sex=person.details.sex,
                age=person.details.age,
                rig=scan.rig.kind,
                label_source=label.source,
                hand=scan.hand,
                digit=scan.digit,
                camera=scan.rig.camera.size,
                pulse_bpm=scan.pulse_bpm,
                detector_v=scan.detector_v,
            )
            for person, label, scans in _labelled(study, scanned, "Exporting", progress)
            for scan in scans
        ),
        simulated=study.simulated,
    )
    return Exported(written.people, written.scans, written.frames, len(scanned) - written.people)


def study_cohort(study: Study, progress: Progress = quietly) -> Cohort:
    scanned = _scanned(study)
    members = tuple(
        _member(*each) for each in _labelled(study, scanned, "Reading the study", progress)
    )
    return Cohort(members, True, study.simulated, unlabelled=len(scanned) - len(members))


def _member(person: Person, label: Label, scans: list[StoredScan]) -> Member:
    def visit(scan: StoredScan) -> tuple[date, str, str]:
        return scan.day, scan.station, f"{scan.rig.kind} {scan.rig.camera.size}"

    first = visit(scans[0])
    ordered = sorted(scans, key=lambda scan: visit(scan) != first)
    return Member(
        person_id=person.id,
        label=str(label.group),
        frames=np.concatenate([scan.frames for scan in ordered]),
        day=first[0].toordinal(),
        station=first[1],
        sex=person.details.sex,
        age=person.details.age,
        rig=first[2],
        detector_v=scans[0].detector_v,
        first_visit=sum(len(scan.frames) for scan in scans if visit(scan) == first),
        enrolled_at=person.enrolled_at,
    )


def _scanned(study: Study) -> list[Person]:
    scanned = [person for person in reversed(study.people.find()) if person.scans]
    if not any(person.label for person in scanned):
        raise StudyError(
            "Nobody in this study has both a scan and a known blood group. "
            "Scan some volunteers, and record their groups."
        )
    return scanned


def _labelled(
    study: Study, people: list[Person], step: str, progress: Progress
) -> Iterator[tuple[Person, Label, list[StoredScan]]]:
    for person in tracked(people, step, progress):
        if person.label and (scans := study.scans.of(person.id)):
            yield person, person.label, scans
