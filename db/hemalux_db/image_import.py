"""Bringing an image set into a study: all of it or none, and harmless to repeat."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from sqlalchemy import select

from hemalux_db.dates import parse_dates
from hemalux_db.image_set import Entry, list_entries, number_days, tidy_labels
from hemalux_db.labels import add_labels, label_history
from hemalux_db.people import add_people
from hemalux_db.scans import encode_images, insert_scan
from hemalux_db.schema import person, scan
from hemalux_db.study import Study
from hemalux_db.trail import Change, buried_ids
from hemalux_db.verification import sha256
from hemalux_domain.blood_group import is_missing
from hemalux_domain.errors import InputError
from hemalux_domain.ids import derived_id, is_person_id
from hemalux_domain.images import read_picture, shrink
from hemalux_domain.person import Details, LabelSource, parse_label
from hemalux_domain.progress import Progress, quietly, tracked
from hemalux_domain.scan import CameraSettings, RigKind, RigSettings, Scan

_UNDATED = date(1970, 1, 1)


@dataclass
class ImportedImages:
    people: int = 0
    scans: int = 0
    frames: int = 0
    skipped: int = 0
    """Scans that were here already, or had been deleted or withdrawn."""


def import_images(
    study: Study, folder: Path, source: LabelSource, progress: Progress = quietly
) -> ImportedImages:
    entries = list_entries(folder)
    labels, blood_groups = tidy_labels({entry.label for entry in entries})
    if not blood_groups and not all(map(is_missing, labels)):
        raise InputError(
            f"A study holds blood groups, and the labels in {folder} are not. Train on it as it is."
        )
    names = {entry.day for entry in entries} - {""}
    # Days that are not dates stay apart and in order, which is all that training asks of them.
    numbers, dates = number_days(names), parse_dates(names)
    days = {
        name: dates[name] or date.fromordinal(_UNDATED.toordinal() + numbers[name])
        for name in names
    }
    visits: defaultdict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        visits[entry.person_id or str(entry.path), entry.scan_id, entry.day, entry.station].append(
            entry
        )

    done, ids = ImportedImages(), dict[str, str]()
    with study.trail.changing() as change:
        buried = buried_ids(change.connection)
        for own in tracked(visits.values(), "Importing", progress):
            first, taken = own[0], _scan(change, own, study.simulated)
            digest = sha256(taken.frames.tobytes())
            person_id = first.person_id
            if not is_person_id(person_id):  # person "1" of another set is someone else
                own_id = derived_id("P", study.id, f"images {person_id} {digest}")
                person_id = ids.setdefault(person_id or own_id, own_id)
            scan_id = derived_id("S", person_id, digest)
            if buried & {person_id, scan_id, first.scan_id}:
                done.skipped += 1
                continue
            if not change.connection.scalar(select(person.c.id).where(person.c.id == person_id)):
                add_people(
                    change,
                    {person_id: Details(age=first.age, sex=first.sex)},
                    "imported with images",
                )
                done.people += 1
            for text in {labels[entry.label] for entry in own if blood_groups} - {""}:
                _add_label(change, person_id, text, first.label_source or source)
            here = (scan.c.id == first.scan_id) | (
                (scan.c.frames_sha256 == digest) & (scan.c.person_id == person_id)
            )
            if change.connection.scalar(
                select(scan.c.id).where(here | (scan.c.id == scan_id)).limit(1)
            ):
                done.skipped += 1
                continue
            images, station = encode_images(taken, study.simulated), first.station or "imported"
            insert_scan(change, scan_id, person_id, taken, images, station, days.get(first.day))
            done.scans += 1
            done.frames += len(own)
    return done


def _add_label(change: Change, person_id: str, text: str, source: LabelSource) -> None:
    given = parse_label(text, source)
    if given not in [entry.label for entry in label_history(change.connection, person_id)]:
        add_labels(change, [(person_id, given)])


def _scan(change: Change, entries: list[Entry], simulated_study: bool) -> Scan:
    frames, whole = [], None
    for entry in entries:
        picture = read_picture(entry.path)
        if (entry.simulated or picture.simulated) and not simulated_study:
            raise InputError(f"{entry.path} is simulated, so a real study cannot take it.")
        frames.append(shrink(picture.pixels))
        whole = picture.pixels if whole is None else whole
    assert whole is not None
    camera = CameraSettings(whole.shape[1], whole.shape[0], fps=0.0)
    return Scan(
        started_at=change.at,
        hand=None,
        digit=None,
        rig=RigSettings(RigKind.IMPORTED, camera, imported_from=entries[0].rig),
        dark_frame=None,
        full_frames=(whole,),
        frames=np.stack(frames),
        times_s=np.zeros(0, np.float32),
        colours=np.zeros((0, 3), np.float32),
        detector_v=entries[0].detector_v,
    )
