"""A study's labelled scans, without names or contacts, in the formats that researchers use."""

from collections.abc import Iterator
from pathlib import Path

from hemalux_db.export import arrays, imagefolder, sheets
from hemalux_db.export.pictures import write_picture_set
from hemalux_db.export.record import ScanRecord, Tally, split_of
from hemalux_db.selection import Subjects, labelled_pictures
from hemalux_db.study import Study
from hemalux_domain.cohort import Exported, ExportFormat, Selection
from hemalux_domain.errors import InputError
from hemalux_domain.files import new_folder
from hemalux_domain.progress import Progress, quietly
from hemalux_domain.task import Task

_OLDEST_AGE_SHOWN = 90  # the very old are few enough to be recognised

_WRITERS = {
    ExportFormat.NPZ: arrays.write_npz,
    ExportFormat.CSV: sheets.write_csv,
    ExportFormat.XLSX: sheets.write_xlsx,
}


def export_study(
    study: Study,
    out: Path,
    kind: ExportFormat = ExportFormat.IMAGEFOLDER,
    selection: Selection | None = None,
    *,
    full_size: bool = False,
    progress: Progress = quietly,
) -> Exported:
    """`out` is a new folder, or for the other formats may be a file with the format's suffix."""
    subjects, tally = Subjects(study, selection or Selection(), "Exporting", progress), Tally()
    records = tally.counting(_records(study, subjects, full_size))
    if kind is ExportFormat.IMAGEFOLDER:
        with new_folder(out) as draft:
            imagefolder.write_dataset(draft, records, tally, study.simulated)
    elif out.suffix.lower() != f".{kind}":
        with new_folder(out) as draft:
            _WRITERS[kind](draft / f"scans.{kind}", records)
    elif out.exists():
        raise InputError(f"{out} already exists. Choose a new name.")
    else:
        _WRITERS[kind](out, records)
    study.trail.note("exported", f"{tally.scans} scans as {kind}")
    return Exported(len(tally.people), tally.scans, tally.frames, subjects.unlabelled)


def export_pictures(
    study: Study, out: Path, task: Task, selection: Selection, progress: Progress = quietly
) -> Exported:
    """Wells or tubes, as an image set."""
    pictures = labelled_pictures(study, task, selection, "Exporting", progress)
    with new_folder(out) as draft:
        done = write_picture_set(draft, pictures, study.simulated)
    study.trail.note("exported", f"{done.frames} pictures for {task}")
    return done


def _records(study: Study, subjects: Subjects, full_size: bool) -> Iterator[ScanRecord]:
    for index, subject in enumerate(subjects):
        for scan in subject.scans:
            yield ScanRecord(
                label=subject.label.group,
                person_id=subject.person_id,
                day=scan.day,
                station=scan.station,
                sex=subject.sex,
                age=subject.age and min(subject.age, _OLDEST_AGE_SHOWN),
                simulated=study.simulated,
                label_source=subject.label.source,
                split=split_of(subject.person_id) if index else "train",  # never an empty one
                scan_id=scan.id,
                hand=scan.hand,
                digit=scan.digit,
                rig=scan.rig.kind,
                camera=scan.rig.camera.size,
                exposure_ms=scan.rig.camera.exposure_ms,
                pulse_bpm=scan.pulse_bpm and round(scan.pulse_bpm, 1),
                detector_v=scan.detector_v,
                images=study.scans.full_size_pngs(scan.id) if full_size else list(scan.frames),
            )
